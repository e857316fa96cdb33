//! Where every player really is, at any instant.

use std::time::Duration;

use super::{Trial, WARM_UP};
use crate::motion::TICK;
use crate::trace::Track;
use crate::{Motion, Mover, Pose};

/// The side of the square in which players start, unless they are a crowd.
const START_SIDE: f64 = 200.0;

pub(super) struct Truth {
    tracks: Vec<Track>,
    /// When each player's frames fall. Its game's ticks fall on the same beat.
    pub phases: Vec<Duration>,
    /// Recorded poses do not lead to one another by their velocities, so they are joined up.
    recorded: bool,
    /// When the players start to move.
    start: f64,
}

impl Truth {
    pub fn new(trial: &Trial) -> Self {
        let mut rng = fastrand::Rng::with_seed(trial.seed);
        let phases =
            (0..trial.players).map(|_| Duration::from_secs_f64(rng.f64() / 30.0)).collect();
        let simulate = |_| {
            let side = trial.crowd.map_or(START_SIDE, |(side, _)| side);
            let mut mover =
                Mover::new(trial.motion.clone(), side, trial.crowd.is_some(), rng.u64(..));
            let next = |_| {
                let pose = mover.pose;
                mover.tick();
                pose
            };
            Track {
                start: 0.0,
                poses: (0..((WARM_UP + trial.duration) / TICK) as usize + 2).map(next).collect(),
            }
        };
        let (tracks, recorded) = match &trial.motion {
            Motion::Trace(trace) => (trace.tracks[..trial.players].to_vec(), true),
            _ => ((0..trial.players).map(simulate).collect(), false),
        };
        Self { tracks, phases, recorded, start: f64::INFINITY }
    }

    /// `time` must be a whole number of ticks.
    pub fn start_at(&mut self, time: f64) {
        self.start = time;
    }

    /// A player's pose, while its track lasts.
    pub fn at(&self, player: usize, time: f64) -> Option<Pose> {
        let poses = &self.tracks[player].poses;
        // A frame that falls on a tick sees that tick's inputs, whatever the rounding.
        let ticks = self.age(player, time) / TICK;
        let tick = Some((ticks + 1e-3).floor()).filter(|&tick| tick >= 0.0)?;
        let (pose, next) = (poses.get(tick as usize)?, poses.get(tick as usize + 1)?);
        Some(match self.recorded {
            true => Pose {
                position: pose.position.lerp(next.position, ticks - tick),
                heading: pose.heading + (next.heading - pose.heading) * (ticks - tick),
                ..*pose
            },
            false => pose.advanced((ticks - tick) * TICK),
        })
    }

    /// Like [`Self::at`], but standing still at either end of its track.
    pub fn reported(&self, player: usize, time: f64) -> Pose {
        self.at(player, time).unwrap_or_else(|| {
            let poses = &self.tracks[player].poses;
            let Pose { position, heading, turret, .. } =
                poses[if self.age(player, time) < 0.0 { 0 } else { poses.len() - 1 }];
            Pose { position, heading, turret, ..Pose::default() }
        })
    }

    fn age(&self, player: usize, time: f64) -> f64 {
        let late_by = (self.tracks[player].start / TICK).round() * TICK;
        time - self.start - self.phases[player].as_secs_f64() - late_by
    }
}
