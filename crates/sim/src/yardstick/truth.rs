//! Where every player really is, at any instant. Poses are made as time passes and are not kept,
//! so a long trial takes no more memory than a short one.

use std::cell::RefCell;
use std::time::Duration;

use super::{Trial, WARM_UP};
use crate::pose::TICK;
use crate::{Motion, Mover, Pose};

/// The side of the square in which players start, unless they are a crowd.
const START_SIDE: f64 = 200.0;

/// The times that it is asked about must never go back.
pub(super) struct Truth {
    cursors: Vec<RefCell<PoseCursor>>,
    /// When each player's frames fall. Its game's ticks have the same phase.
    pub phases: Vec<Duration>,
    /// Recorded poses, and those that hit things, do not lead to one another by their velocities, so they are joined up.
    recorded: bool,
    /// When the players start to move.
    start: f64,
}

/// One player's poses, generated up to some tick.
struct PoseCursor {
    /// Seconds by which it starts after the first of all.
    late_by: f64,
    tick: u64,
    pose: Pose,
    next: Option<Pose>,
    rest: Box<dyn Iterator<Item = Pose>>,
}

impl PoseCursor {
    fn new(start: f64, mut poses: impl Iterator<Item = Pose> + 'static) -> RefCell<Self> {
        let (pose, next) = (poses.next().unwrap_or_default(), poses.next());
        let late_by = (start / TICK).round() * TICK;
        RefCell::new(Self { late_by, tick: 0, pose, next, rest: Box::new(poses) })
    }

    /// The poses at `tick` and after it, unless the track ends first.
    fn advance_to(&mut self, tick: u64) -> Option<(&Pose, &Pose)> {
        debug_assert!(tick >= self.tick, "time went back");
        while self.tick < tick {
            (self.tick, self.pose, self.next) = (self.tick + 1, self.next?, self.rest.next());
        }
        Some((&self.pose, self.next.as_ref()?))
    }
}

impl Truth {
    pub fn new(trial: &Trial) -> Self {
        let mut rng = fastrand::Rng::with_seed(trial.seed);
        let phases =
            (0..trial.players).map(|_| Duration::from_secs_f64(rng.f64() / 30.0)).collect();
        let cursor = |player: usize| {
            if let Motion::Trace(trace) = &trial.motion {
                let track = &trace.tracks[player % trace.tracks.len()];
                return PoseCursor::new(track.start, track.poses());
            }
            let side = trial.crowd.map_or(START_SIDE, |(side, _)| side);
            let mut mover =
                Mover::new(trial.motion.clone(), side, trial.crowd.is_some(), rng.u64(..));
            let next = move |_| {
                let pose = mover.pose;
                mover.tick();
                pose
            };
            PoseCursor::new(0.0, (0..((WARM_UP + trial.duration) / TICK) as usize + 2).map(next))
        };
        let (cursors, recorded) = (
            (0..trial.players).map(cursor).collect(),
            matches!(trial.motion, Motion::Trace(_) | Motion::Jumper),
        );
        Self { cursors, phases, recorded, start: f64::INFINITY }
    }

    /// With these poses for each player instead, one for each tick.
    pub fn following<I: Iterator<Item = Pose> + 'static>(self, poses: impl Fn(usize) -> I) -> Self {
        let cursors = (0..self.cursors.len()).map(|player| PoseCursor::new(0.0, poses(player)));
        Self { cursors: cursors.collect(), recorded: true, ..self }
    }

    /// `time` must be a whole number of ticks.
    pub fn start_at(&mut self, time: f64) {
        self.start = time;
    }

    /// A player's pose, while its track lasts.
    pub fn at(&self, player: usize, time: f64) -> Option<Pose> {
        let mut cursor = self.cursors[player].borrow_mut();
        let ticks = (time - self.start - self.phases[player].as_secs_f64() - cursor.late_by) / TICK;
        // A frame that falls on a tick sees that tick's inputs, whatever the rounding.
        let tick = Some((ticks + 1e-3).floor()).filter(|&tick| tick >= 0.0)?;
        let (pose, next) = cursor.advance_to(tick as u64)?;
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
            let Pose { position, heading, turret, .. } = self.cursors[player].borrow().pose;
            Pose { position, heading, turret, ..Pose::default() }
        })
    }
}

#[cfg(test)]
mod tests {
    use panzer::LinkProfile;

    use super::*;

    #[test]
    fn the_longest_trial_starts_with_little_memory() {
        let trial = Trial { duration: 15_000.0, ..Trial::new(Motion::Tank, LinkProfile::LAN) };
        let used = allocation_counter::measure(|| {
            let mut truth = Truth::new(&trial);
            truth.start_at(0.0);
            assert!(truth.at(31, 600.0).is_some());
        });
        assert!(used.bytes_max < 100_000, "{used:?}");
    }
}
