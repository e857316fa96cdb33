//! Where a simulated player is, and how it moves between ticks.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3};

/// Every motion is simulated at 60 Hz.
pub(crate) const TICK: f64 = 1.0 / 60.0;

/// What a player reports of itself. z is up, and at heading 0 forward is +y.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Pose {
    pub position: DVec3,
    pub velocity: DVec3,
    pub heading: f64,
    pub turn_rate: f64,
    pub turret: f64,
    pub turret_rate: f64,
}

impl Pose {
    /// A `share` of the way to `other`, turning the shorter way round, and with `other`'s rates.
    pub(crate) fn towards(&self, other: &Self, share: f64) -> Self {
        let turned = |from: f64, to: f64| from + ((to - from + PI).rem_euclid(TAU) - PI) * share;
        Self {
            position: self.position.lerp(other.position, share),
            heading: turned(self.heading, other.heading),
            turret: turned(self.turret, other.turret),
            ..*other
        }
    }

    /// Where it is `elapsed` later with the same inputs: along an exact arc.
    pub fn advanced(mut self, elapsed: f64) -> Self {
        let half = self.turn_rate * elapsed / 2.0;
        let mut chord = self.velocity;
        if half.abs() > 1e-12 {
            let half_turn = DVec2::from_angle(half);
            let midway = half_turn.rotate(self.velocity.truncate());
            chord = (midway * half_turn.y / half).extend(self.velocity.z);
            self.velocity = half_turn.rotate(midway).extend(self.velocity.z);
        }
        self.position += chord * elapsed;
        self.heading += self.turn_rate * elapsed;
        self.turret += self.turret_rate * elapsed;
        self
    }
}
