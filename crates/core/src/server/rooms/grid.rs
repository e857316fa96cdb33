//! Finding the points near a point, in a world of no fixed size.
//!
//! Points are sorted by cell, row by row, so the three cells of a row that a query touches lie
//! side by side, and an empty cell costs nothing.

use glam::DVec3;

use crate::server::keys::EntityKey;

/// Layer, row and column.
type Cell = (i64, i64, i64);

#[derive(Debug, Default)]
pub(super) struct Grid {
    radius: f64,
    points: Vec<(Cell, DVec3, EntityKey)>,
}

impl Grid {
    pub fn rebuild(&mut self, radius: f64, points: impl Iterator<Item = (DVec3, EntityKey)>) {
        self.radius = radius;
        self.points.clear();
        self.points.extend(points.map(|(point, key)| (cell(point, radius), point, key)));
        self.points.sort_unstable_by_key(|&(cell, _, key)| (cell, key));
    }

    /// Calls `found` with the key of each point within the radius of `centre`.
    pub fn query(&self, centre: DVec3, mut found: impl FnMut(EntityKey)) {
        let (Some(first), Some(last)) = (self.points.first(), self.points.last()) else { return };
        let (layer, row, column) = cell(centre, self.radius);
        // A flat world has one layer, and needs a third of the searches.
        for layer in (layer - 1).max(first.0.0)..=(layer + 1).min(last.0.0) {
            for row in row - 1..=row + 1 {
                let start = self.points.partition_point(|point| point.0 < (layer, row, column - 1));
                let run = self.points[start..].iter();
                for &(_, point, key) in run.take_while(|point| point.0 <= (layer, row, column + 1))
                {
                    if point.distance_squared(centre) <= self.radius * self.radius {
                        found(key);
                    }
                }
            }
        }
    }
}

fn cell(point: DVec3, size: f64) -> Cell {
    let [x, y, z] = (point / size).floor().to_array().map(|axis| axis.clamp(-1e18, 1e18) as i64);
    (z, y, x)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_finds_what_brute_force_finds(
            points in prop::collection::vec(prop::array::uniform3(-50.0..50.0), 1..120),
            radius in 0.5..80.0,
            far in prop::sample::select(vec![0.0, -1e6, 1e12]),
            flat: bool,
        ) {
            let keep = DVec3::new(1.0, 1.0, if flat { 0.0 } else { 1.0 });
            let points: Vec<DVec3> = points.iter().map(|&point| (DVec3::from(point) + far) * keep).collect();
            let mut grid = Grid::default();
            let mut keyed = slotmap::SlotMap::with_key();
            grid.rebuild(radius, points.iter().map(|&point| (point, keyed.insert(point))));

            for &centre in &points {
                let mut found = Vec::new();
                grid.query(centre, |key| found.push(key));
                found.sort_unstable();
                let near = |&key: &EntityKey| keyed[key].distance_squared(centre) <= radius * radius;
                prop_assert_eq!(found, keyed.keys().filter(near).collect::<Vec<_>>());
            }
        }
    }
}
