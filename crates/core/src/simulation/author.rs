//! A simulated entity at the end that has authority over it, and the rule for when to publish it.
//!
//! Viewers run the function on the last sample. This does the same, and publishes when that result
//! drifts from the true state.

use std::collections::VecDeque;

use super::kind::SimulatedKind;
use super::track::{DueTick, Track};
use crate::time::{Seconds, Throttle};
use crate::wire::input_changes::{self, InputChange};
use crate::wire::motion_header::MotionHeader;
use crate::wire::payload;
use crate::wire::sample::Sample;

/// A sample starts at any change of input this recent, so that a viewer who missed it still runs
/// a short press.
const MEMORY: Seconds = 0.12;
/// For ends with no function: where dead reckoning is wrong, a sample goes this often.
const REFRESH: Seconds = 0.4;
/// Whatever has changed at all is sent this often.
const MAX_SILENCE: Seconds = 1.0;
/// After a stall, this much of it is run, and the rest has not happened.
const MAX_STALL: Seconds = 0.75;
/// `@rate` is an average: after a quiet spell, samples may run this far ahead of it.
const BURST: Seconds = 0.1;

/// A tick that has been run.
#[derive(Debug)]
struct PastTick {
    tick: i64,
    /// As it began.
    state: Vec<u8>,
    has_new_inputs: bool,
}

#[derive(Debug)]
pub(crate) struct Author {
    truth: Track,
    /// What viewers make of the last sample.
    shadow: Track,
    /// That sample's tick and state.
    published: (i64, Vec<u8>),
    recent: VecDeque<PastTick>,
    until: i64,
    /// The first tick that this end has never run.
    first_new_tick: i64,
    has_changed: bool,
    is_teleport: bool,
    throttle: Throttle,
}

impl Author {
    pub fn new(sim: SimulatedKind, sample: &Sample, first_new_tick: i64) -> Self {
        let truth = Track::of(sim, sample);
        let (shadow, published, until) = (truth.clone(), (truth.at, truth.state.clone()), truth.at);
        Self {
            truth,
            shadow,
            published,
            recent: VecDeque::new(),
            until,
            first_new_tick,
            has_changed: false,
            is_teleport: false,
            throttle: Throttle::default(),
        }
    }

    pub fn track(&self) -> &Track {
        &self.truth
    }

    /// Sets the tick that it is to be run to.
    pub fn begin_simulation(&mut self, sim: SimulatedKind, until: i64) {
        self.until = until;
        let first = until - sim.ticks(MAX_STALL);
        if !(first..until + sim.ticks(MAX_STALL)).contains(&self.truth.at) {
            let tick = if self.truth.at < first { first } else { until };
            self.truth.skip_to(sim, tick, false);
            self.shadow = self.truth.clone();
            self.published.0 = tick;
            self.first_new_tick = tick;
            self.throttle = Throttle::default();
            self.force_publish();
        }
    }

    pub fn push_input(&mut self, change: InputChange) {
        self.truth.input_changes.push_back(change);
        self.has_changed = true;
    }

    /// Takes leaves that were written outside the function, by a game that had `read` these.
    pub fn amend(
        &mut self,
        sim: SimulatedKind,
        leaves: &[usize],
        read: &[u8],
        record: &[u8],
        is_teleport: bool,
    ) {
        match is_teleport {
            true => self.truth.amend(sim, leaves, record),
            false => self.truth.nudge(sim, leaves, read, record),
        }
        self.is_teleport |= is_teleport;
        self.force_publish();
    }

    /// Takes leaves that the server has overruled.
    pub fn overrule(&mut self, sim: SimulatedKind, leaves: &[usize], record: &[u8]) {
        self.truth.amend(sim, leaves, record);
        self.force_publish();
    }

    pub fn due(&mut self, sim: SimulatedKind) -> Option<DueTick<'_>> {
        let Self { truth, shadow, recent, .. } = self;
        if truth.at < self.until {
            let has_new_inputs = truth.cue(sim);
            if recent.back().is_none_or(|past| past.tick < truth.at) {
                let oldest = recent.pop_front_if(|past| past.tick < truth.at - sim.ticks(MEMORY));
                let mut state = oldest.map(|past| past.state).unwrap_or_default();
                state.clone_from(&truth.state);
                recent.push_back(PastTick { tick: truth.at, state, has_new_inputs });
            }
            return Some(DueTick { replay: truth.at < self.first_new_tick, track: truth });
        }
        shadow.cue(sim);
        (shadow.at < truth.at).then_some(DueTick { track: shadow, replay: true })
    }

    /// A new sample, if one is needed and its rate allows it or the caller `ignores_rate`. The last sample
    /// had this `header`.
    pub fn publish(
        &mut self,
        sim: SimulatedKind,
        header: MotionHeader,
        now: Seconds,
        ignores_rate: bool,
    ) -> Option<Sample> {
        if !(self.throttle.is_ready(now) || ignores_rate || self.is_teleport) {
            return None;
        }
        let drifted =
            self.shadow.at == self.truth.at && sim.differ(&self.truth.state, &self.shadow.state);
        if !(self.has_changed || drifted || self.is_stale(sim)) {
            return None;
        }
        if self.throttle.is_ready(now) {
            self.throttle.fire(now, 1.0 / sim.def.groups[sim.group()].rate_hz, BURST);
        }
        let header = if std::mem::take(&mut self.is_teleport) {
            header.after_a_teleport()
        } else {
            header.unboosted()
        };
        let sample = self.sample(sim, header);
        self.shadow = Track::of(sim, &sample);
        self.published = (self.shadow.at, self.shadow.state.clone());
        self.has_changed = false;
        Some(sample)
    }

    /// Makes the truth exactly what the last sample says, if that was of the present tick.
    pub fn round(&mut self, sim: SimulatedKind) {
        if self.published.0 == self.truth.at {
            self.truth.amend(sim, &sim.simulated.state, &self.published.1);
        }
    }

    /// Has the present state published, whether or not it has drifted.
    pub fn force_publish(&mut self) {
        self.recent.clear();
        self.has_changed = true;
    }

    fn is_stale(&self, sim: SimulatedKind) -> bool {
        let (age, (_, published)) = (self.truth.at - self.published.0, &self.published);
        if age < sim.ticks(REFRESH) {
            return false;
        }
        let mut coasted = published.clone();
        sim.coast(&mut coasted, age);
        let encode =
            |record| payload::encode(sim.def, sim.group(), record, MotionHeader::default());
        // An owner checks its predictions by these samples, so an authority is never silent.
        sim.moves_apart(&self.truth.state, &coasted)
            || age >= sim.ticks(MAX_SILENCE)
                && (sim.simulated.authoritative || encode(published) != encode(&self.truth.state))
    }

    fn sample(&self, sim: SimulatedKind, header: MotionHeader) -> Sample {
        let spare = input_changes::capacity(sim.def, sim.simulated)
            .saturating_sub(self.truth.input_changes.len());
        let changes = || {
            self.recent.iter().filter(|past| past.has_new_inputs && past.tick >= self.published.0)
        };
        // Whatever has made it drift may have come after those changes, and would not be replayed.
        let first = changes().rev().take(spare + 1).last().filter(|_| self.has_changed);
        let base = first.or(self.recent.back()).filter(|past| past.tick >= self.published.0);
        let (tick, state) =
            base.map_or((self.truth.at, &self.truth.state), |past| (past.tick, &past.state));
        let run = changes().filter(|past| past.tick > tick).map(|past| (past.tick, &past.state));
        let input_changes =
            run.chain(self.truth.input_changes.iter().map(|change| (change.tick, &change.inputs)));
        let input_changes: Vec<_> = input_changes
            .map(|(at, inputs)| InputChange { tick: at - tick, inputs: inputs.clone() })
            .collect();
        Sample {
            time: sim.sample_time(tick),
            payload: payload::encode_with_inputs(
                sim.def,
                sim.group(),
                state,
                header,
                &input_changes,
            ),
        }
    }
}
