//! Running again what a viewer made of an entity's samples, frame by frame, to see what it drew.

use std::collections::VecDeque;

use super::follower::Follower;
use super::kind::SimulatedKind;
use super::track::{DueTick, Track};
use crate::time::{Seconds, remaining};
use crate::wire::sample::Sample;

#[derive(Debug)]
pub(crate) struct Rerun {
    follower: Follower,
    /// Each sample with its count of teleports, and the frame that was drawn before the next came.
    samples: VecDeque<(Track, u8, Seconds)>,
    /// The frame that is being run to, and the one before it.
    frames: [Seconds; 2],
    half_life: Seconds,
}

impl Rerun {
    /// Takes each sample with the frame before it came, and the frame that is wanted.
    pub fn new<'a>(
        sim: SimulatedKind,
        came: impl Iterator<Item = (&'a Sample, Seconds)> + Clone,
        time: Seconds,
        half_life: Seconds,
    ) -> Self {
        let next_frames = came.clone().skip(1).map(|(_, frame)| frame).chain([time]);
        // A sample that was replaced before any frame showed it leaves no trace.
        let shown =
            came.zip(next_frames).filter(|&((_, before), after)| after > before || after == time);
        let samples = shown
            .map(|((sample, _), frame)| (Track::of(sim, sample), sim.teleport_count(sample), frame))
            .collect();
        Self { follower: Follower::default(), samples, frames: [f64::NEG_INFINITY; 2], half_life }
    }

    pub fn due(&mut self, sim: SimulatedKind) -> Option<DueTick<'_>> {
        while self.follower.due(sim).is_none() {
            let [frame, before] = self.frames;
            self.follower.fade(if frame > before {
                remaining(frame - before, self.half_life)
            } else {
                1.0
            });
            self.frames[1] = frame;
            let (track, teleport_count, next) = self.samples.pop_front()?;
            self.frames[0] = next.max(frame);
            self.follower.take(track, teleport_count);
            self.follower.begin_simulation(sim, self.frames[0]);
        }
        self.follower.due(sim).map(|due| DueTick { replay: true, ..due })
    }

    /// Writes what was drawn, once nothing is due.
    pub fn draw(&self, sim: SimulatedKind, record: &mut [u8]) {
        self.follower.draw(sim, self.frames[0], record);
    }
}
