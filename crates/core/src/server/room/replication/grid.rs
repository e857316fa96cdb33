//! A spatial hash grid, which finds the points near a point. Only the cells that hold any cost
//! anything.

use glam::DVec3;
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;

/// A cell's coordinates. Points with no position share the cell `None`.
type Cell = Option<[i64; 3]>;

#[derive(Debug)]
pub(super) struct Grid<K: slotmap::Key> {
    /// With `None`, everything is near everything.
    radius: Option<f64>,
    cells: FxHashMap<Cell, Vec<(DVec3, K)>>,
    /// Each point's cell, and its index there.
    locations: SecondaryMap<K, (Cell, usize)>,
    /// The lowest and highest z of any cell so far. A flat world needs a third of the lookups.
    z_range: (i64, i64),
}

impl<K: slotmap::Key> Grid<K> {
    pub fn new(radius: Option<f64>) -> Self {
        let (cells, locations) = Default::default();
        Self { radius, cells, locations, z_range: (i64::MAX, i64::MIN) }
    }

    /// Adds or moves a point. One with no `position` is near everything.
    pub fn put(&mut self, key: K, position: Option<DVec3>) {
        let (cell, point) = (self.locate(position), (position.unwrap_or_default(), key));
        if let Some(&(_, index)) = self.locations.get(key).filter(|location| location.0 == cell) {
            if let Some(points) = self.cells.get_mut(&cell) {
                points[index] = point;
            }
            return;
        }
        self.remove(key);
        let points = self.cells.entry(cell).or_default();
        self.locations.insert(key, (cell, points.len()));
        points.push(point);
        if let Some([.., cell_z]) = cell {
            self.z_range = (self.z_range.0.min(cell_z), self.z_range.1.max(cell_z));
        }
    }

    pub fn remove(&mut self, key: K) {
        let Some((cell, index)) = self.locations.remove(key) else { return };
        let Some(points) = self.cells.get_mut(&cell) else { return };
        points.swap_remove(index);
        match points.get(index) {
            Some(&(_, moved)) => self.locations[moved].1 = index,
            None if index == 0 => _ = self.cells.remove(&cell),
            None => {}
        }
    }

    /// Adds to `found` the points that are within the radius of `centre`, and those with no
    /// position.
    pub fn query(&self, centre: Option<DVec3>, found: &mut Vec<K>) {
        let points = |cell| self.cells.get(&cell).into_iter().flatten();
        found.extend(points(None).map(|&(_, key)| key));
        let (Some([x, y, z]), Some(centre), Some(radius)) =
            (self.locate(centre), centre, self.radius)
        else {
            return;
        };
        for cell_z in (z - 1).max(self.z_range.0)..=(z + 1).min(self.z_range.1) {
            for index in 0..9 {
                let near = points(Some([x + index % 3 - 1, y + index / 3 - 1, cell_z]))
                    .filter(|(point, _)| point.distance_squared(centre) <= radius * radius);
                found.extend(near.map(|&(_, key)| key));
            }
        }
    }

    fn locate(&self, position: Option<DVec3>) -> Option<[i64; 3]> {
        Some(
            (position? / self.radius?)
                .floor()
                .to_array()
                .map(|axis| axis.clamp(-1e18, 1e18) as i64),
        )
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
            let keep = DVec3::new(1.0, 1.0, if flat { 0.0 } else { 1.0 });
            let mut grid = Grid::new(Some(radius));
            let mut places = SlotMap::<EntityKey, Option<Option<DVec3>>>::with_key();
            let keys: Vec<_> = (0..40).map(|_| places.insert(None)).collect();
            for (index, action, point) in moves {
                let (key, centre) = (keys[index], (DVec3::from(point) + far) * keep);
                places[key] = (action > 0).then_some((action > 1).then_some(centre));
                match places[key] {
                    Some(position) => grid.put(key, position),
                    None => grid.remove(key),
                }
                let mut found = Vec::new();
                grid.query(Some(centre), &mut found);
                found.sort_unstable();
                let is_near = |position: DVec3| position.distance_squared(centre) <= radius * radius;
                let near = |&key: &EntityKey| places[key].is_some_and(|it| it.is_none_or(is_near));
                prop_assert_eq!(found, places.keys().filter(near).collect::<Vec<_>>());
            }
            keys.into_iter().for_each(|key| grid.remove(key));
            prop_assert!(grid.cells.is_empty());
        }
    }
}
