//! Motion estimation: comparing a quantity from frame to frame, to detect teleports and steady
//! acceleration.

use glam::DVec3;
use panzer_schema::model::{Quantity, StructDef};

use super::tolerance::tolerance;
use crate::motion::{BOOST_TIME, Motion};
use crate::time::{Seconds, remaining};

/// A move is a teleport if the recent speed could not cover it in the frame plus this time, even
/// with [`TELEPORT_TOLERANCES`] to spare.
const TELEPORT_TIME: Seconds = 0.3;
/// In tolerances of the quantity.
const TELEPORT_TOLERANCES: f64 = 40.0;
const SPEED_HALF_LIFE: Seconds = 0.2;
/// An acceleration is steady if it is within this share of the last frame's. That of a key press or
/// a shaky stick is not, and extrapolating it would only add error.
const STEADY: f64 = 0.15;

#[derive(Debug, Clone, Default)]
pub(super) struct MotionEstimator {
    /// The highest recent speed.
    recent_speed: f64,
    acceleration: DVec3,
    /// The velocity that it is about to gain, for the motion header.
    pub boost: DVec3,
}

impl MotionEstimator {
    /// Compares two observations of a line, and returns whether the second is a teleport.
    pub fn watch(
        &mut self,
        def: &StructDef,
        quantity: &Quantity,
        before: Motion,
        after: Motion,
        elapsed: Seconds,
    ) -> bool {
        let distance = after.offset_from(&before).length();
        let recent = self.recent_speed * remaining(elapsed, SPEED_HALF_LIFE);
        let speed = before.rate.length().max(after.rate.length()).max(recent);
        // A first step from rest counts as a teleport, but it sets the speed, so the second does
        // not.
        self.recent_speed = speed.max(distance / elapsed.max(TELEPORT_TIME / 10.0));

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
        distance
            > speed * (elapsed + TELEPORT_TIME)
                + TELEPORT_TOLERANCES * tolerance(def, quantity, 0.0)
    }
}

fn within_max_speed(quantity: &Quantity, rate: DVec3, boost: DVec3) -> DVec3 {
    quantity.max_speed.map_or(boost, |most| (rate + boost).clamp_length_max(most) - rate)
}
