//! An entity that someone else moves: its newest sample, run on to the present.
//!
//! When a sample bends the path, the difference is kept as an error that fades.

use std::collections::VecDeque;

use glam::DVec3;

use super::kind::SimulatedKind;
use super::track::{DueTick, Track};
use crate::motion::Motion;
use crate::riding;
use crate::time::Seconds;

/// No more than this is ever run at once. A sample is older only if nothing has changed since.
pub(super) const MAX_REPLAY: Seconds = 1.5;
/// After a longer gap, this much is run, and the rest is left to dead reckoning.
const RUN_UP: Seconds = 0.25;
/// The most samples that wait for their tick to be drawn.
const MAX_WAITING: usize = 32;
/// An error this small is dropped, so that a resting value comes out exact.
const FADED: f64 = 1e-6;

#[derive(Debug, Default)]
pub(crate) struct Follower {
    /// With its count of teleports.
    track: Option<(Track, u8)>,
    waiting: VecDeque<(Track, u8)>,
    /// Where the path that is being replaced had got to.
    replaced: Option<(i64, Vec<u8>)>,
    /// For each quantity.
    errors: Vec<DVec3>,
    until: i64,
    /// The first tick that has never been run.
    first_new_tick: i64,
}

impl Follower {
    /// Applies a newer sample of the entity, which counts from its own tick on.
    pub fn take(&mut self, track: Track, teleport_count: u8) {
        while self.waiting.pop_back_if(|(waiting, _)| waiting.at >= track.at).is_some() {}
        if self.waiting.len() == MAX_WAITING {
            self.waiting.pop_front();
        }
        self.waiting.push_back((track, teleport_count));
    }

    /// Carries on from a track that was run elsewhere at this end.
    pub fn take_over(&mut self, track: Track, teleport_count: u8) {
        *self = Self {
            first_new_tick: track.at,
            track: Some((track, teleport_count)),
            ..Self::default()
        };
    }

    pub fn track(&self) -> Option<(&Track, u8)> {
        self.track
            .as_ref()
            .or(self.waiting.back())
            .map(|(track, teleport_count)| (track, *teleport_count))
    }

    /// Every track that may yet be run.
    pub(super) fn tracks_mut(&mut self) -> impl Iterator<Item = &mut Track> {
        self.track.iter_mut().chain(&mut self.waiting).map(|(track, _)| track)
    }

    pub fn first_new_tick(&self) -> i64 {
        self.first_new_tick
    }

    /// Notes that the ticks before `first_new_tick` have been run at this end.
    pub fn has_run(&mut self, first_new_tick: i64) {
        self.first_new_tick = self.first_new_tick.max(first_new_tick);
    }

    /// Sets the time that it is to be run to.
    pub fn begin_simulation(&mut self, sim: SimulatedKind, time: Seconds) {
        self.until = sim.next_tick(time);
    }

    pub fn due(&mut self, sim: SimulatedKind) -> Option<DueTick<'_>> {
        self.take_up(sim);
        let (track, _) = self.track.as_mut()?;
        if (track.at - self.until).abs() > sim.ticks(MAX_REPLAY) {
            track.skip_to(sim, self.until - sim.ticks(RUN_UP), track.at < self.until);
            self.replaced = None;
            self.first_new_tick = self.first_new_tick.min(self.until);
        }
        if let Some((_, old)) = self.replaced.take_if(|(at, _)| *at <= track.at)
            && riding::same_parent(sim.def, sim.group(), &old, &track.state)
        {
            self.errors.resize(sim.quantities().len(), DVec3::ZERO);
            for (quantity, error) in sim.quantities().iter().zip(&mut self.errors) {
                let [old, new] = [&old, &track.state].map(|it| Motion::read(sim.def, quantity, it));
                *error += old.offset_from(&new);
            }
        }
        if track.at >= self.until {
            self.replaced = None;
            return None;
        }
        track.cue(sim);
        Some(DueTick { replay: track.at < self.first_new_tick, track })
    }

    /// Ends a frame, which this share of each error outlives.
    pub fn fade(&mut self, share: f64) {
        self.has_run(self.track.as_ref().map_or(0, |(track, _)| track.at));
        for error in &mut self.errors {
            *error *= if error.length_squared() < FADED * FADED { 0.0 } else { share };
        }
    }

    pub fn draw(&self, sim: SimulatedKind, time: Seconds, record: &mut [u8]) {
        if let Some((track, _)) = &self.track {
            track.draw(sim, time, &self.errors, record);
        }
    }

    /// Like [`Self::draw`], with no error.
    pub fn draw_truth(&self, sim: SimulatedKind, time: Seconds, record: &mut [u8]) {
        if let Some((track, _)) = &self.track {
            track.draw(sim, time, &[], record);
        }
    }

    /// Has the next sample count at once, whatever its tick.
    pub fn forget_tracks(&mut self) {
        *self = Self { first_new_tick: self.first_new_tick, ..Self::default() };
    }

    /// Changes to the newest sample that the present track has reached, or at once to a teleport.
    fn take_up(&mut self, sim: SimulatedKind) {
        let is_near = |track: &Track| (track.at - self.until).abs() <= sim.ticks(MAX_REPLAY);
        let reached =
            self.track.as_ref().filter(|(track, _)| is_near(track)).map(|(track, _)| track.at);
        let teleports =
            self.waiting.back().zip(self.track.as_ref()).is_some_and(|(new, old)| new.1 != old.1);
        let is_ready = |(track, _): &mut (Track, u8)| {
            teleports || reached.is_none_or(|reached| track.at <= reached && track.at < self.until)
        };
        let Some((track, teleport_count)) =
            std::iter::from_fn(|| self.waiting.pop_front_if(is_ready)).last()
        else {
            return;
        };
        match self.track.replace((track, teleport_count)) {
            Some((old, old_teleport_count))
                if old_teleport_count == teleport_count && reached.is_some() =>
            {
                self.replaced.get_or_insert((old.at, old.state));
            }
            _ => (self.replaced, self.errors) = (None, Vec::new()),
        }
    }
}
