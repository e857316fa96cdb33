//! What an owner learns by watching a quantity from one frame to the next: whether it has
//! teleported, and whether it is speeding up steadily enough to say so.

use glam::DVec3;
use panzer_schema::model::{Quantity, StructDef};

use super::tolerance::tolerance;
use crate::motion::{BOOST_TIME, Motion};
use crate::time::{Seconds, remaining};

/// A move is a teleport if the recent speed would need this much longer for it…
const JUMP_TIME: Seconds = 0.3;
/// …beyond this many tolerances.
const JUMP_TOLERANCES: f64 = 40.0;
const PACE_HALF_LIFE: Seconds = 0.2;
/// An acceleration is steady if it is within this share of the last frame's. A key press or a
/// shaky stick is not, and to carry it on would only add error.
const STEADY: f64 = 0.15;

#[derive(Debug, Clone, Default)]
pub(super) struct Gait {
    /// The highest recent speed.
    pace: f64,
    acceleration: DVec3,
    /// What viewers should be told that it is about to gain.
    pub boost: DVec3,
}

impl Gait {
    /// Takes two observations of a line, and returns whether the second is a teleport.
    pub fn watch(
        &mut self,
        def: &StructDef,
        quantity: &Quantity,
        [before, after]: [Motion; 2],
        elapsed: Seconds,
    ) -> bool {
        let distance = after.offset_from(&before).length();
        let recent = self.pace * remaining(elapsed, PACE_HALF_LIFE);
        let speed = before.rate.length().max(after.rate.length()).max(recent);
        // After a first step from rest the pace is known, though that step was a snap.
        self.pace = speed.max(distance / elapsed.max(JUMP_TIME / 10.0));

        if quantity.is_position && elapsed > 0.0 {
            let acceleration = (after.rate - before.advanced(elapsed).rate) / elapsed;
            let change =
                acceleration.distance(std::mem::replace(&mut self.acceleration, acceleration));
            let boost = acceleration * BOOST_TIME;
            let matters =
                boost.length() * BOOST_TIME > 4.0 * tolerance(def, quantity, after.rate.length());
            self.boost = match change < STEADY * acceleration.length() && matters {
                true => within_max_speed(quantity, after.rate, boost),
                false => DVec3::ZERO,
            };
        }
        distance > speed * (elapsed + JUMP_TIME) + JUMP_TOLERANCES * tolerance(def, quantity, 0.0)
    }
}

fn within_max_speed(quantity: &Quantity, rate: DVec3, boost: DVec3) -> DVec3 {
    quantity.max_speed.map_or(boost, |most| (rate + boost).clamp_length_max(most) - rate)
}
