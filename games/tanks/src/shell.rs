//! A shell's trajectory, which every client and the server work out alike from its `fire` event.

use glam::{Vec2, vec2};

use crate::game::{Cover, Fire, SHELL_RANGE, SHELL_SPEED};
use crate::{TANK_RADIUS, arena};

/// A straight flight at a steady speed, as far as the first cover.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Trajectory {
    /// Which of its shooter's shells this is.
    pub shell: u16,
    /// The way that it flies, as a unit vector.
    pub direction: Vec2,
    /// The server time at which it was fired, in seconds.
    pub fired_at: f64,
    origin: Vec2,
    reach: f32,
}

impl Trajectory {
    /// The flight that `fire` starts.
    pub fn new(fire: &Fire, fired_at: f64, covers: &[Cover]) -> Self {
        let (origin, direction) = (vec2(fire.x, fire.y), Vec2::from_angle(fire.angle));
        let reach = arena::clearance(covers, origin, origin + direction * SHELL_RANGE as f32, 0.0);
        Self { shell: fire.shell, direction, fired_at, origin, reach }
    }

    /// How far it has flown by `time`.
    pub fn flown(&self, time: f64) -> f32 {
        ((time - self.fired_at).max(0.0) as f32 * SHELL_SPEED as f32).min(self.reach)
    }

    /// Where it is at `time`.
    pub fn position(&self, time: f64) -> Vec2 {
        self.origin + self.direction * self.flown(time)
    }

    /// Whether it has met cover or fallen by `time`.
    pub fn has_landed(&self, time: f64) -> bool {
        self.flown(time) >= self.reach
    }

    /// Where, between two times, it first comes within `slack` of the tank at `centre`.
    pub fn meets(&self, (from, to): (f64, f64), centre: Vec2, slack: f32) -> Option<Vec2> {
        if self.has_landed(from) {
            return None;
        }
        let (start, end) = (self.position(from), self.position(to));
        let path = arena::sweep(start, end, slack);
        let share = path.hits_sphere(arena::point(centre), TANK_RADIUS.into())?;
        Some(start.lerp(end, share as f32))
    }
}
