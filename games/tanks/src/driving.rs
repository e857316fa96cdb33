//! How a tank answers its controls. Its owner works this out, so it answers at once.

use std::f32::consts::{PI, TAU};

use glam::Vec2;

use crate::TANK_RADIUS;
use crate::arena::keep_apart;
use crate::game::{self, Cover, Tank};

const TOP_SPEED: f32 = game::TANK_SPEED as f32;
const REVERSE_SHARE: f32 = 0.7;
const HULL_RATE: f32 = (game::HULL_DEGREES_PER_S as f32).to_radians();
const TURRET_RATE: f32 = (game::TURRET_DEGREES_PER_S as f32).to_radians();
/// A longer step could take a tank's centre into cover.
const LONGEST_STEP: f32 = 0.15;

/// What a player or a bot wants of its tank.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Controls {
    /// From −1, full reverse, to 1, full ahead.
    pub throttle: f32,
    /// From −1, hard left, to 1, hard right.
    pub steer: f32,
    /// The angle to turn the turret to.
    pub aim: Option<f32>,
    /// Whether to fire as soon as the gun is loaded.
    pub trigger: bool,
}

/// One's own tank.
#[derive(Debug, Clone, Copy, Default)]
pub struct OwnTank {
    /// The state that the others are told.
    pub tank: Tank,
    /// How fast the tracks run, which against a wall is not how fast the tank goes.
    speed: f32,
}

impl OwnTank {
    /// Takes over a tank.
    pub fn new(tank: Tank) -> Self {
        Self { tank, speed: tank.velocity().dot(Vec2::from_angle(tank.heading)) }
    }

    /// Drives for `dt` seconds, sliding along cover and round the tanks at `others`.
    pub fn step(&mut self, controls: Controls, covers: &[Cover], others: &[Vec2], dt: f32) {
        if dt <= 0.0 {
            return;
        }
        let dt = dt.min(LONGEST_STEP);
        self.turn(controls, dt);
        let most = game::TANK_ACCELERATION as f32 * dt;
        let wanted = controls.throttle.clamp(-REVERSE_SHARE, 1.0) * TOP_SPEED;
        self.speed += (wanted - self.speed).clamp(-most, most);

        let from = self.tank.position();
        let free_velocity = Vec2::from_angle(self.tank.heading) * self.speed;
        let free = from + free_velocity * dt;
        let jostled = others.iter().fold(free, |at, &by| keep_apart(at, by, 2.0 * TANK_RADIUS));
        // Even a shove must keep within the schema's `@max-speed`.
        let limited = from + (jostled - from).clamp_length_max(TOP_SPEED * dt);
        let to = covers.iter().fold(limited, |at, cover| cover.push_out(at));

        let velocity = if to.abs_diff_eq(free, 1e-4) { free_velocity } else { (to - from) / dt };
        (self.tank.x, self.tank.y) = to.into();
        (self.tank.vx, self.tank.vy) = velocity.clamp_length_max(TOP_SPEED).into();
    }

    fn turn(&mut self, controls: Controls, dt: f32) {
        let tank = &mut self.tank;
        tank.turn_rate = controls.steer.clamp(-1.0, 1.0) * HULL_RATE;
        tank.heading = wrap(tank.heading + tank.turn_rate * dt);
        let to_go = controls.aim.map_or(0.0, |aim| wrap(aim - tank.turret));
        tank.turret_rate = (to_go / dt).clamp(-TURRET_RATE, TURRET_RATE);
        tank.turret = wrap(tank.turret + tank.turret_rate * dt);
    }
}

/// The same angle, from −π to π.
pub fn wrap(angle: f32) -> f32 {
    (angle + PI).rem_euclid(TAU) - PI
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::arena;

    #[test]
    fn the_turret_turns_the_short_way_and_stops_on_its_aim() {
        let mut own = OwnTank::new(Tank { turret: 3.0, ..Tank::default() });
        let controls = Controls { aim: Some(-3.0), ..Controls::default() };
        own.step(controls, &[], &[], 0.01);
        assert_eq!(own.tank.turret_rate, TURRET_RATE);
        own.step(controls, &[], &[], 0.1);
        assert!((own.tank.turret + 3.0).abs() < 1e-5);
    }

    #[test]
    fn a_tank_stops_at_another() {
        let (mut own, other) = (OwnTank::default(), Vec2::new(9.0, 0.0));
        for _ in 0..200 {
            own.step(Controls { throttle: 1.0, ..Controls::default() }, &[], &[other], 0.02);
        }
        assert!((other.x - own.tank.x - 2.0 * TANK_RADIUS).abs() < 1e-3);
        assert!(own.tank.velocity().length() < 1e-3);
    }

    proptest! {
        #[test]
        fn no_driving_enters_cover_or_leaves_the_arena(
            legs in prop::collection::vec((-0.3..1.0f32, -0.4..0.4f32, 0.001..0.5f32), 1..20),
        ) {
            let (covers, mut own) = (arena::map().collect::<Vec<_>>(), OwnTank::default());
            for (throttle, steer, dt) in legs {
                for _ in 0..40 {
                    own.step(Controls { throttle, steer, ..Controls::default() }, &covers, &[], dt);
                    let at = own.tank.position();
                    prop_assert!(covers.iter().all(|cover| cover.distance(at) > TANK_RADIUS / 2.0));
                    prop_assert!(at.abs().cmplt(arena::HALF_SIZE).all());
                }
            }
        }
    }
}
