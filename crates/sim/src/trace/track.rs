//! One player's recorded movement, and its poses at 60 Hz, which are made as they are needed.

use std::sync::Arc;

use glam::DVec3;

use crate::Pose;
use crate::pose::TICK;
use crate::spline::Spline;

/// Below this speed, in metres a second, the direction of travel is mostly noise.
const STANDING: f64 = 0.5;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Track {
    /// Seconds from the start of the trace to its first pose.
    pub start: f64,
    /// The place in the file's coordinates from which its poses are measured.
    pub origin: DVec3,
    path: Arc<Spline>,
}

impl Track {
    /// A track through `knots`, in a trace that starts at the time `first`.
    pub(super) fn new(knots: Vec<(f64, DVec3)>, first: f64, origin: DVec3) -> Self {
        Self { start: knots[0].0 - first, origin, path: Arc::new(Spline::through(knots)) }
    }

    pub fn end(&self) -> f64 {
        self.start + self.ticks() as f64 * TICK
    }

    /// One for each tick, and at least one.
    pub fn poses(&self) -> Poses {
        Poses { path: self.path.clone(), ticks: 0..=self.ticks(), last: Pose::default() }
    }

    fn ticks(&self) -> u64 {
        let [(start, _), (end, _)] = self.path.ends();
        ((end - start) / TICK + 1e-6) as u64
    }
}

/// Velocity and turn rate come from past positions only, as they would in a game.
#[derive(Debug, Clone)]
pub(crate) struct Poses {
    path: Arc<Spline>,
    ticks: std::ops::RangeInclusive<u64>,
    last: Pose,
}

impl Iterator for Poses {
    type Item = Pose;

    fn next(&mut self) -> Option<Pose> {
        let [(start, position), _] = self.path.ends();
        self.last = match self.ticks.next()? {
            0 => Pose { position, ..Pose::default() },
            tick => moved(self.last, self.path.at(start + tick as f64 * TICK)),
        };
        Some(self.last)
    }
}

/// The pose that gets from `last` to `position` in one tick.
fn moved(last: Pose, position: DVec3) -> Pose {
    let velocity = (position - last.position) / TICK;
    let (before, after) = (last.velocity.truncate(), velocity.truncate());
    let is_moving = before.length().min(after.length()) > STANDING;
    let turned = if is_moving { before.angle_to(after) } else { 0.0 };
    Pose { position, velocity, heading: last.heading + turned, turn_rate: turned / TICK, ..last }
}
