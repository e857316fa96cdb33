//! The map, and what its cover does to tanks and shells.

use glam::{Vec2, vec2};
use panzer::Sweep;

use crate::TANK_RADIUS;
use crate::game::{ARENA_HEIGHT, ARENA_WIDTH, CONTAINER, Cover, HOUSE, WALL};

/// From the centre of the arena to its corner.
pub const HALF_SIZE: Vec2 = vec2(ARENA_WIDTH as f32 / 2.0, ARENA_HEIGHT as f32 / 2.0);
/// No cover is thinner than this.
pub const THINNEST: f32 = 2.0;

/// Half of the map, as look, centre and size. The other half is the same, turned about the centre.
const HALF_MAP: [(u32, [f32; 2], [f32; 2]); 16] = [
    (WALL, [0.0, HALF_SIZE.y + 1.0], [2.0 * HALF_SIZE.x + 4.0, THINNEST]),
    (WALL, [HALF_SIZE.x + 1.0, 0.0], [THINNEST, 2.0 * HALF_SIZE.y]),
    (WALL, [9.0, -9.0], [10.0, THINNEST]),
    (WALL, [13.0, -5.5], [THINNEST, 5.0]),
    (CONTAINER, [8.0, 9.0], [6.5, 2.8]),
    (HOUSE, [27.0, 13.0], [10.0, 7.0]),
    (CONTAINER, [27.0, -10.0], [2.8, 6.5]),
    (HOUSE, [15.0, -27.0], [9.0, 7.0]),
    (WALL, [12.0, 25.0], [12.0, THINNEST]),
    (CONTAINER, [38.0, -27.0], [6.5, 2.8]),
    (CONTAINER, [39.5, -24.2], [6.5, 2.8]),
    (WALL, [45.0, -9.0], [THINNEST, 9.0]),
    (HOUSE, [54.0, -33.0], [8.0, 10.0]),
    (WALL, [50.0, 14.0], [10.0, THINNEST]),
    (CONTAINER, [32.0, 33.0], [2.8, 6.5]),
    (HOUSE, [50.0, 32.0], [10.0, 7.0]),
];

const HALF_OF_THE_STARTS: [[f32; 2]; 6] =
    [[56.0, 0.0], [41.0, 24.0], [20.0, 37.0], [0.0, 36.0], [28.0, -36.0], [35.0, 0.0]];

/// All the cover, the outer walls included.
pub fn map() -> impl Iterator<Item = Cover> {
    HALF_MAP.into_iter().flat_map(|(look, [x, y], [width, height])| {
        [1.0, -1.0].map(|side| Cover { x: x * side, y: y * side, width, height, look: look as u8 })
    })
}

/// The places where tanks are deployed.
pub fn starts() -> impl Iterator<Item = Vec2> {
    HALF_OF_THE_STARTS.into_iter().map(Vec2::from).flat_map(|start| [start, -start])
}

/// A disc on its way across the arena.
pub fn sweep(from: Vec2, to: Vec2, radius: f32) -> Sweep {
    Sweep::sphere(point(from), point(to), radius.into())
}

/// A point of the arena, as Panzer takes it.
pub fn point(at: Vec2) -> [f64; 3] {
    [at.x.into(), at.y.into(), 0.0]
}

/// How far a disc gets from `from` towards `to` before it touches cover.
pub fn clearance(covers: &[Cover], from: Vec2, to: Vec2, radius: f32) -> f32 {
    let (path, length) = (sweep(from, to, radius), from.distance(to));
    let middle = (from + to) / 2.0;
    let touch = |cover: &Cover| {
        path.hits_box(point(cover.centre()), point(cover.size() / 2.0), [0.0, 0.0, 0.0, 1.0])
    };
    let near = covers.iter().filter(|cover| cover.distance(middle) <= length / 2.0 + radius);
    length * near.filter_map(touch).fold(1.0, f64::min) as f32
}

impl Cover {
    /// Its centre.
    pub fn centre(&self) -> Vec2 {
        vec2(self.x, self.y)
    }

    /// Its width and height.
    pub fn size(&self) -> Vec2 {
        vec2(self.width, self.height)
    }

    /// How far a point is from it, or 0 inside it.
    pub fn distance(&self, point: Vec2) -> f32 {
        self.nearest(point).distance(point)
    }

    /// Where a tank at `centre` is once it no longer overlaps this.
    pub fn push_out(&self, centre: Vec2) -> Vec2 {
        keep_apart(centre, self.nearest(centre), TANK_RADIUS)
    }

    fn nearest(&self, point: Vec2) -> Vec2 {
        point.max(self.centre() - self.size() / 2.0).min(self.centre() + self.size() / 2.0)
    }
}

/// `point`, moved straight away from `obstacle` until it is at least `gap` from it.
pub fn keep_apart(point: Vec2, obstacle: Vec2, gap: f32) -> Vec2 {
    let away = point - obstacle;
    if away.length() >= gap { point } else { obstacle + away.normalize_or(Vec2::X) * gap }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_start_has_room_for_a_tank() {
        for start in starts() {
            assert!(map().all(|cover| cover.distance(start) > TANK_RADIUS), "{start}");
            assert!(start.abs().cmplt(HALF_SIZE).all());
        }
    }

    #[test]
    fn a_line_is_clear_up_to_the_first_cover() {
        let wall = |x| Cover { x, y: 0.0, width: 2.0, height: 2.0, look: 0 };
        let walls = [wall(20.0), wall(10.0)];
        assert!((clearance(&walls, Vec2::ZERO, vec2(30.0, 0.0), 0.0) - 9.0).abs() < 1e-3);
        assert_eq!(clearance(&walls, Vec2::ZERO, vec2(0.0, 30.0), 0.0), 30.0);
    }
}
