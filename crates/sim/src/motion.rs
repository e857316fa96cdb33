//! The ways in which simulated players move. `docs/results.md` defines each.

use std::f64::consts::{FRAC_PI_4, PI, TAU};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use fastrand_contrib::RngExt;
use glam::{DVec2, DVec3};

use crate::jumper::{self, Jumper};
use crate::pose::{Pose, TICK};
use crate::trace::{Poses, Track};
use crate::{Error, Trace};

/// The original game's speeds.
const TANK_SPEED: f64 = 11.667;
const HULL_RATE: f64 = 35.0 * PI / 180.0;
const TURRET_RATE: f64 = 44.0 * PI / 180.0;
const TANK_HOLD: f64 = 1.5;
const AGILE_SPEED: f64 = 7.0;
const AGILE_ACCELERATION: f64 = 40.0;
const AGILE_HOLD: f64 = 0.4;
const RUN_HOLD: f64 = 0.6;
const JUMP_HOLD: f64 = 0.5;

/// A way to move.
#[derive(Debug, Clone)]
pub enum Motion {
    /// A tank on a keyboard.
    Tank,
    /// A tank on analogue sticks.
    Stick,
    /// Someone on foot who changes direction all the time.
    Agile,
    /// Someone who runs and jumps among ledges and walls, with y up.
    Jumper,
    /// Recorded tracks.
    Trace(Arc<Trace>),
}

impl Motion {
    /// `tank`, `stick`, `agile`, `jumper`, or the path of a CSV file.
    pub fn from_name(name: &str) -> Result<Self, Error> {
        match name.to_ascii_lowercase().as_str() {
            "tank" => Ok(Self::Tank),
            "stick" => Ok(Self::Stick),
            "agile" => Ok(Self::Agile),
            "jumper" => Ok(Self::Jumper),
            _ if name.contains(['.', '/', '\\']) || Path::new(name).exists() => {
                Ok(Self::Trace(Arc::new(Trace::load(Path::new(name))?)))
            }
            _ => Err(Error::Input(format!(
                "{name:?} is not a motion: use tank, stick, agile, jumper or a CSV file"
            ))),
        }
    }

    pub(crate) fn top_speed(&self) -> f64 {
        match self {
            Self::Tank | Self::Stick => TANK_SPEED,
            Self::Agile => AGILE_SPEED,
            Self::Jumper => jumper::SPEED.hypot(2.0 * jumper::JUMP_SPEED),
            Self::Trace(trace) => {
                let poses = trace.tracks.iter().flat_map(Track::poses);
                poses.map(|pose| pose.velocity.length()).fold(0.0, f64::max)
            }
        }
    }
}

impl fmt::Display for Motion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Tank => "tank",
            Self::Stick => "stick",
            Self::Agile => "agile",
            Self::Jumper => "jumper",
            Self::Trace(trace) => &trace.name,
        })
    }
}

impl Pose {
    /// Gives a tank the rates of its throttle, turn and turret, each from −1 to 1.
    pub(crate) fn drive(&mut self, sticks: DVec3) {
        self.velocity =
            (DVec2::from_angle(self.heading).perp() * sticks.x * TANK_SPEED).extend(0.0);
        (self.turn_rate, self.turret_rate) = (sticks.y * HULL_RATE, sticks.z * TURRET_RATE);
    }
}

/// One simulated player.
#[derive(Debug, Clone)]
pub struct Mover {
    motion: Motion,
    rng: fastrand::Rng,
    /// Its pose at the last tick.
    pub pose: Pose,
    /// Where the player wants the throttle, the turn and the turret; for agile, the velocity; for
    /// a jumper, the run and the jump.
    pub(crate) target: DVec3,
    /// Where the sticks are.
    sticks: DVec3,
    jumper: Jumper,
    /// It turns back when it is outside the square from 0 to this.
    fence: Option<f64>,
    /// On a trace: its track, and what is left of this lap of it.
    cursor: (usize, Option<Poses>),
}

impl Mover {
    /// A player somewhere in the square from 0 to `side`, which it keeps to if `fenced`.
    pub fn new(motion: Motion, side: f64, fenced: bool, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let position = DVec3::new(rng.f64(), rng.f64(), 0.0) * side;
        let jumper = Jumper {
            at: DVec2::X * (position.x / side.max(1e-9)) * jumper::WIDTH,
            grounded: true,
            ..Jumper::default()
        };
        let heading =
            if matches!(motion, Motion::Agile | Motion::Jumper) { 0.0 } else { rng.f64() * TAU };
        let (pose, cursor) =
            (Pose { position, heading, ..Pose::default() }, (rng.u32(..) as usize, None));
        let (target, sticks, fence) = (DVec3::ZERO, DVec3::ZERO, fenced.then_some(side));
        let mut mover = Self { motion, rng, pose, target, sticks, jumper, fence, cursor };
        mover.steer(f64::INFINITY);
        mover
    }

    /// Moves on by one tick, and takes its new inputs.
    pub fn tick(&mut self) {
        self.pose = self.pose.advanced(TICK);
        self.steer(TICK);
    }

    /// Each input is redrawn with the probability that `elapsed` gives it.
    fn steer(&mut self, elapsed: f64) {
        match &self.motion {
            Motion::Tank => self.drive(elapsed, false),
            Motion::Stick => self.drive(elapsed, true),
            Motion::Agile => self.run(elapsed),
            Motion::Jumper => self.hop(elapsed),
            Motion::Trace(trace) => {
                let (index, lap) = &mut self.cursor;
                let track = &trace.tracks[*index % trace.tracks.len()];
                let next = lap.as_mut().and_then(Poses::next);
                self.pose = next.or_else(|| lap.insert(track.poses()).next()).unwrap_or_default();
                self.pose.position += track.origin;
            }
        }
    }

    fn drive(&mut self, elapsed: f64, analogue: bool) {
        for input in 0..3 {
            if self.rng.f64() < elapsed / TANK_HOLD {
                self.target[input] = self.draw_input(input == 0, analogue);
            }
        }
        let forward = DVec2::from_angle(self.pose.heading).perp();
        let mut target = self.target;
        if let Some(home) = self.way_home() {
            let off_course = forward.angle_to(home);
            (target.x, target.y) =
                (1.0, if off_course.abs() > 0.8 { off_course.signum() } else { 0.0 });
        }
        self.sticks = if analogue {
            let noise = DVec3::from([(); 3].map(|()| self.rng.f64_normal(0.0, 0.01)));
            (self.sticks + 0.1 * (target - self.sticks) + noise).clamp(DVec3::NEG_ONE, DVec3::ONE)
        } else {
            target
        };
        self.pose.drive(self.sticks);
    }

    fn draw_input(&mut self, throttle: bool, analogue: bool) -> f64 {
        let chance = self.rng.f64();
        let three_way = |up: f64, neutral: f64| match chance {
            _ if chance < up => 1.0,
            _ if chance < up + neutral => 0.0,
            _ => -1.0,
        };
        match (throttle, analogue) {
            (true, false) => three_way(0.7, 0.2),
            (true, true) => three_way(0.7, 0.2) * (0.5 + 0.5 * self.rng.f64()),
            (false, false) => three_way(0.25, 0.5),
            (false, true) => 2.0 * chance - 1.0,
        }
    }

    fn run(&mut self, elapsed: f64) {
        if self.rng.f64() < elapsed / AGILE_HOLD {
            let direction = match (self.way_home(), self.rng.u8(..9)) {
                (Some(home), _) => home.normalize(),
                (None, 8) => DVec2::ZERO,
                (None, eighths) => DVec2::from_angle(f64::from(eighths) * FRAC_PI_4),
            };
            self.target = (direction * AGILE_SPEED).extend(0.0);
        }
        self.pose.velocity =
            self.pose.velocity.move_towards(self.target, AGILE_ACCELERATION * TICK);
    }

    fn hop(&mut self, elapsed: f64) {
        if self.rng.f64() < elapsed / RUN_HOLD {
            self.target.x = [-1.0, -1.0, 0.0, 1.0, 1.0][self.rng.usize(..5)];
        }
        if self.rng.f64() < elapsed / JUMP_HOLD {
            self.target.y = f64::from(u8::from(self.rng.f64() < 0.4));
        }
        self.jumper.step(self.target.x, self.target.y > 0.0, TICK);
        (self.pose.position, self.pose.velocity) =
            (self.jumper.at.extend(0.0), self.jumper.velocity.extend(0.0));
    }

    /// The way to the middle, if it has strayed past the fence.
    fn way_home(&self) -> Option<DVec2> {
        let half = self.fence? / 2.0;
        let home = DVec2::splat(half) - self.pose.position.truncate();
        (home.abs().max_element() > half).then_some(home)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn poses(motion: Motion, fenced: bool) -> Vec<Pose> {
        let mut mover = Mover::new(motion, 200.0, fenced, 3);
        let next = |_| {
            mover.tick();
            mover.pose
        };
        (0..300_000).map(next).collect()
    }

    #[test]
    fn a_tank_moves_and_changes_its_turn_as_often_as_defined() {
        let poses = poses(Motion::Tank, false);
        let moving =
            poses.iter().filter(|pose| pose.velocity.length() > 11.6).count() as f64 / 300_000.0;
        let turns = poses.windows(2).filter(|pair| pair[0].turn_rate != pair[1].turn_rate).count()
            as f64
            / 5000.0;
        assert!((moving - 0.8).abs() < 0.03, "{moving}");
        assert!((turns - 0.625 / 1.5).abs() < 0.03, "{turns}");
    }

    #[test]
    fn fenced_players_stay_near_their_arena() {
        for motion in [Motion::Tank, Motion::Stick, Motion::Agile] {
            let from_middle = |pose: &Pose| (pose.position.truncate() - 100.0).abs().max_element();
            assert!(poses(motion, true).iter().all(|pose| from_middle(pose) < 150.0));
        }
    }
}
