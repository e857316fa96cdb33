//! An entity that another end has authority over: its samples, run on to the present.
//!
//! A sample or an input that differs from what was assumed rewinds the track, and the ticks since are
//! replayed. The difference that this makes on screen is kept as an error that fades.

use std::collections::VecDeque;

use glam::DVec3;

use super::kind::SimulatedKind;
use super::track::{DueTick, HISTORY, Track};
use crate::motion::Motion;
use crate::riding;
use crate::time::Seconds;
use crate::wire::input_changes::InputChange;
use crate::wire::leaf::quantise;
use crate::wire::sample::Sample;

/// After a gap longer than [`HISTORY`], this much is run, and the rest is left to dead reckoning.
const RUN_UP: Seconds = 0.25;
/// The most samples that it keeps.
const MAX_CONFIRMED: usize = 64;
/// An error this small is dropped, so that a resting value comes out exact.
const FADED: f64 = 1e-6;

/// The state that a sample gives for the start of a tick.
#[derive(Debug)]
struct Confirmed {
    tick: i64,
    state: Vec<u8>,
    /// The leaves that are not rounded to their `@step`.
    exact: Vec<usize>,
}

impl Confirmed {
    /// Whether a state rounds to this one. It is then kept, since it is more precise.
    fn agrees_with(&self, sim: SimulatedKind, state: &[u8]) -> bool {
        let group = &sim.def.groups[sim.group()];
        sim.simulated.state.iter().all(|index| {
            let leaf = &sim.def.leaves[*index];
            leaf.same(state, &self.state)
                || !self.exact.contains(index)
                    && quantise(leaf, group, state) == quantise(leaf, group, &self.state)
        })
    }
}

#[derive(Debug)]
pub(crate) struct Follower {
    track: Track,
    /// In order of tick. A replay passes through each again.
    confirmed: VecDeque<Confirmed>,
    /// The newest sample.
    sample: Sample,
    /// The tick that the last frame reached. `None` if there is nothing to fade from, as after a teleport.
    drawn_tick: Option<i64>,
    /// The state that the track had at that tick, if it has been rewound since.
    replaced: Option<Vec<u8>>,
    /// Whether any tick has changed since the last frame.
    is_rewound: bool,
    /// For each quantity.
    errors: Vec<DVec3>,
    until: i64,
    /// The first tick that has never been run.
    first_new_tick: i64,
}

impl Follower {
    pub fn new(sim: SimulatedKind, sample: &Sample) -> Self {
        let (track, exact) = Track::of(sim, sample);
        let confirmed = Confirmed { tick: track.at(), state: track.state().to_vec(), exact };
        Self {
            confirmed: [confirmed].into(),
            drawn_tick: None,
            is_rewound: true,
            first_new_tick: 0,
            ..Self::continuing(track, sample)
        }
    }

    /// Carries on from a track that this end has had authority over, and the last sample of that.
    pub fn continuing(track: Track, sample: &Sample) -> Self {
        Self {
            confirmed: VecDeque::new(),
            sample: sample.clone(),
            drawn_tick: Some(track.at()),
            replaced: None,
            is_rewound: false,
            errors: Vec::new(),
            until: track.at(),
            first_new_tick: track.at(),
            track,
        }
    }

    pub fn track(&self) -> &Track {
        &self.track
    }

    /// The newest sample.
    pub fn sample(&self) -> &Sample {
        &self.sample
    }

    pub fn first_new_tick(&self) -> i64 {
        self.first_new_tick
    }

    /// Notes that the ticks before `first_new_tick` have been run at this end.
    pub fn has_run(&mut self, first_new_tick: i64) {
        self.first_new_tick = self.first_new_tick.max(first_new_tick);
    }

    /// Applies a newer sample of someone else's entity, with its inputs.
    pub fn receive(&mut self, sim: SimulatedKind, sample: &Sample) {
        if *sample != self.sample {
            let (newer, exact) = Track::of(sim, sample);
            self.confirm(sim, sample, &newer, exact);
            let oldest = newer.at() - sim.ticks(2.0 * HISTORY);
            if let Some(tick) = self.track.inputs.splice(sim, newer.inputs) {
                self.rewind(tick);
            }
            self.track.inputs.forget_before(oldest);
        }
    }

    /// Reconciliation: applies a newer sample of an entity whose inputs this end knows better. Returns
    /// whether the prediction for that tick was wrong by more than the tolerances.
    pub fn reconcile(&mut self, sim: SimulatedKind, sample: &Sample) -> bool {
        if *sample == self.sample {
            return false;
        }
        let (newer, exact) = Track::of(sim, sample);
        let is_wrong = (self.track.first()..=self.track.at()).contains(&newer.at())
            && sim.teleport_count(sample) == sim.teleport_count(&self.sample)
            && sim.differ(self.track.state_at(newer.at()), newer.state());
        self.confirm(sim, sample, &newer, exact);
        is_wrong
    }

    /// Adds one of this end's own changes of input.
    pub fn push_input(&mut self, change: InputChange) {
        self.rewind(change.tick);
        self.track.inputs.push(change);
    }

    /// Has it run with the inputs of another track of its entity.
    pub fn use_inputs_of(&mut self, other: &Track) {
        self.track.inputs = other.inputs.clone();
    }

    /// Sets the time that it is to be run to.
    pub fn begin_simulation(&mut self, sim: SimulatedKind, time: Seconds) {
        self.until = sim.next_tick(time);
        if (self.track.at() - self.until).abs() > sim.ticks(HISTORY) {
            self.skip_to(sim, self.until - sim.ticks(RUN_UP));
            self.drawn_tick = None;
            self.first_new_tick = self.first_new_tick.min(self.until);
        }
    }

    pub(super) fn until(&self) -> i64 {
        self.until
    }

    /// Whether any tick has changed since the last frame.
    pub(super) fn is_rewound(&self) -> bool {
        self.is_rewound
    }

    /// The tick of the newest sample.
    pub(super) fn newest_tick(&self, sim: SimulatedKind) -> i64 {
        sim.ticks(self.sample.time)
    }

    /// Has the ticks from this one on run again.
    pub(super) fn rewind(&mut self, tick: i64) {
        if tick.max(self.track.first()) < self.track.at() {
            self.note_replaced();
            self.track.rewind(tick);
        }
    }

    /// Goes to a tick by dead reckoning, from the last sample before it if that is ahead of the track.
    pub(super) fn skip_to(&mut self, sim: SimulatedKind, tick: i64) {
        let passed = self.confirmed.iter().rfind(|confirmed| confirmed.tick <= tick);
        if let Some(passed) =
            passed.filter(|it| it.tick >= self.track.at() || tick < self.track.at())
        {
            self.track.restart(passed.tick, &passed.state);
        }
        self.track.skip_to(sim, tick, self.track.at() < tick);
    }

    pub fn due(&mut self, sim: SimulatedKind) -> Option<DueTick<'_>> {
        let at = self.track.at();
        if self.drawn_tick == Some(at)
            && let Some(old) = self.replaced.take()
        {
            self.add_error(sim, &old);
        }
        if at >= self.until {
            return None;
        }
        let index = self.confirmed.binary_search_by_key(&at, |confirmed| confirmed.tick);
        if let Ok(confirmed) = index.map(|index| &self.confirmed[index])
            && !confirmed.agrees_with(sim, self.track.state())
        {
            let old = self.track.state().to_vec();
            self.track.amend(sim, &sim.simulated.state, &confirmed.state);
            // In a replay, the difference is measured where that ends.
            if self.drawn_tick.is_some_and(|tick| tick <= at) {
                self.add_error(sim, &old);
            }
        }
        Some(DueTick { replay: at < self.first_new_tick, track: &mut self.track })
    }

    /// Ends a frame, which this share of each error outlives.
    pub fn fade(&mut self, share: f64) {
        self.has_run(self.track.at().min(self.until));
        self.drawn_tick = Some(self.track.at());
        self.replaced = None;
        self.is_rewound = false;
        for error in &mut self.errors {
            *error *= if error.length_squared() < FADED * FADED { 0.0 } else { share };
        }
    }

    pub fn draw(&self, sim: SimulatedKind, time: Seconds, record: &mut [u8]) {
        self.track.draw(sim, time, &self.errors, record);
    }

    /// Takes the state of a sample, which is the start of the `newer` track.
    fn confirm(&mut self, sim: SimulatedKind, sample: &Sample, newer: &Track, exact: Vec<usize>) {
        let confirmed = Confirmed { tick: newer.at(), state: newer.state().to_vec(), exact };
        let (tick, track) = (confirmed.tick, &self.track);
        let is_teleport = sim.teleport_count(sample) != sim.teleport_count(&self.sample);
        let is_known = (track.first()..=track.at()).contains(&tick);
        let agrees = is_known && confirmed.agrees_with(sim, track.state_at(tick));
        let mut supersedes_later = false;
        while let Some(older) = self.confirmed.pop_back_if(|older| older.tick >= tick) {
            supersedes_later |= older.tick > tick;
        }

        if is_teleport && !agrees {
            // It shows at once, even if it is ahead of the track.
            self.rewind(tick);
            match is_known {
                true => self.track.amend_drawn(sim, &sim.simulated.state, None, &confirmed.state),
                false => self.track.restart(tick, &confirmed.state),
            }
            self.is_rewound = true;
            self.drawn_tick = None;
            self.errors.clear();
        } else if tick < self.track.first() {
            self.note_replaced();
            self.track.restart(tick, &confirmed.state);
        } else if !agrees || supersedes_later {
            self.rewind(tick);
        }

        let oldest = self.track.first().min(tick);
        while self.confirmed.len() >= MAX_CONFIRMED
            || self.confirmed.front().is_some_and(|it| it.tick < oldest)
        {
            self.confirmed.pop_front();
        }
        self.confirmed.push_back(confirmed);
        self.sample = sample.clone();
    }

    /// Remembers what is on screen, ahead of the first rewind since the last frame.
    fn note_replaced(&mut self) {
        if !std::mem::replace(&mut self.is_rewound, true) {
            self.replaced = Some(self.track.state().to_vec());
        }
    }

    /// Keeps the picture where the `old` state at the present tick had it, unless the entity has leapt.
    fn add_error(&mut self, sim: SimulatedKind, old: &[u8]) {
        let (tick, new) = (self.track.at(), self.track.state());
        if !riding::same_parent(sim.def, sim.group(), old, new) {
            return;
        }
        self.errors.resize(sim.quantities().len(), DVec3::ZERO);
        for (quantity, error) in sim.quantities().iter().zip(&mut self.errors) {
            let [old, new] = [old, new].map(|it| Motion::read(sim.def, quantity, it));
            let difference = old.offset_from(&new);
            let is_from_leap = quantity.is_position && {
                let recent =
                    self.track.last_leap().filter(|it| tick - it.tick < sim.ticks(HISTORY));
                let mut leaps = recent.into_iter().chain(self.track.leap(sim, tick - 1));
                leaps.any(|leap| difference.length() > leap.distance / 2.0)
            };
            *error = if is_from_leap { DVec3::ZERO } else { *error + difference };
        }
    }
}
