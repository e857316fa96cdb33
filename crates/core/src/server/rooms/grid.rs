//! Finding the points near a point, in rooms of no fixed size. Only cells that hold any cost anything.

use glam::DVec3;
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;

use crate::server::keys::RoomKey;

/// A room, and a cell's place in it. What is at no place has a cell to itself.
type Cell = (RoomKey, Option<[i64; 3]>);

#[derive(Debug)]
pub(super) struct Grid<K: slotmap::Key> {
    /// With `None`, everything is near everything.
    radius: Option<f64>,
    cells: FxHashMap<Cell, Vec<(DVec3, K)>>,
    /// Each point's cell, and its index there.
    spots: SecondaryMap<K, (Cell, usize)>,
    /// The lowest and highest layer that there has been. A flat world needs a third of the searches.
    layers: (i64, i64),
}

impl<K: slotmap::Key> Grid<K> {
    pub fn new(radius: Option<f64>) -> Self {
        let (cells, spots) = Default::default();
        Self { radius, cells, spots, layers: (i64::MAX, i64::MIN) }
    }

    /// Adds or moves a point. One at no `place` is near any other in its room.
    pub fn put(&mut self, key: K, room: RoomKey, place: Option<DVec3>) {
        let (cell, point) = ((room, self.locate(place)), (place.unwrap_or_default(), key));
        if let Some(&(_, index)) = self.spots.get(key).filter(|spot| spot.0 == cell) {
            self.cells.entry(cell).and_modify(|points| points[index] = point);
            return;
        }
        self.remove(key);
        let points = self.cells.entry(cell).or_default();
        self.spots.insert(key, (cell, points.len()));
        points.push(point);
        if let Some([.., layer]) = cell.1 {
            self.layers = (self.layers.0.min(layer), self.layers.1.max(layer));
        }
    }

    pub fn remove(&mut self, key: K) {
        let Some((cell, index)) = self.spots.remove(key) else { return };
        let Some(points) = self.cells.get_mut(&cell) else { return };
        points.swap_remove(index);
        match points.get(index) {
            Some(&(_, moved)) => self.spots[moved].1 = index,
            None if index == 0 => _ = self.cells.remove(&cell),
            None => {}
        }
    }

    /// Adds to `found` the points of a room that are within the radius of `centre`, or at no place.
    pub fn query(&self, room: RoomKey, centre: Option<DVec3>, found: &mut Vec<K>) {
        let points = |cell| self.cells.get(&(room, cell)).into_iter().flatten();
        found.extend(points(None).map(|&(_, key)| key));
        let (Some([x, y, z]), Some(centre), Some(radius)) =
            (self.locate(centre), centre, self.radius)
        else {
            return;
        };
        for layer in (z - 1).max(self.layers.0)..=(z + 1).min(self.layers.1) {
            for index in 0..9 {
                let near = points(Some([x + index % 3 - 1, y + index / 3 - 1, layer]))
                    .filter(|(point, _)| point.distance_squared(centre) <= radius * radius);
                found.extend(near.map(|&(_, key)| key));
            }
        }
    }

    fn locate(&self, place: Option<DVec3>) -> Option<[i64; 3]> {
        Some((place? / self.radius?).floor().to_array().map(|axis| axis.clamp(-1e18, 1e18) as i64))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use slotmap::SlotMap;

    use super::*;
    use crate::server::keys::EntityKey;

    proptest! {
        #[test]
        fn after_any_moves_it_finds_what_brute_force_finds(
            moves in prop::collection::vec((0..40usize, 0..8, prop::array::uniform3(-50.0..50.0)), 1..200),
            radius in 0.5..80.0,
            far in prop::sample::select(vec![0.0, -1e6, 1e12]),
            flat: bool,
        ) {
            let (room, keep) = (RoomKey::default(), DVec3::new(1.0, 1.0, if flat { 0.0 } else { 1.0 }));
            let mut grid = Grid::new(Some(radius));
            let mut places = SlotMap::<EntityKey, Option<Option<DVec3>>>::with_key();
            let keys: Vec<_> = (0..40).map(|_| places.insert(None)).collect();
            for (index, deed, point) in moves {
                let (key, centre) = (keys[index], (DVec3::from(point) + far) * keep);
                places[key] = (deed > 0).then_some((deed > 1).then_some(centre));
                match places[key] {
                    Some(place) => grid.put(key, room, place),
                    None => grid.remove(key),
                }
                let mut found = Vec::new();
                grid.query(room, Some(centre), &mut found);
                found.sort_unstable();
                let is_near = |place: DVec3| place.distance_squared(centre) <= radius * radius;
                let near = |&key: &EntityKey| places[key].is_some_and(|it| it.is_none_or(is_near));
                prop_assert_eq!(found, places.keys().filter(near).collect::<Vec<_>>());
            }
            keys.into_iter().for_each(|key| grid.remove(key));
            prop_assert!(grid.cells.is_empty());
        }
    }
}
