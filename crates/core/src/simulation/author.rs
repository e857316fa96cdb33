//! A simulated entity at the end that has authority over it, and the rule for when to publish it.
//!
//! Viewers run the function on the last sample. This does the same on a *shadow* track, and publishes
//! when that drifts from the true state. Each new sample is tried on the shadow before it goes, and is
//! sent exactly if its rounding leads that astray.
//!
//! An entity that depends on others is also published at its `@rate` for as long as it changes, since
//! viewers may have those others wrong.

use super::functions::Coupling;
use super::kind::SimulatedKind;
use super::sampling::{self, NewSample, Precision};
use super::track::{DueTick, Track};
use crate::publisher::ReadTime;
use crate::time::{Seconds, Throttle};
use crate::wire::input_changes::InputChange;
use crate::wire::motion_header::MotionHeader;
use crate::wire::payload;
use crate::wire::sample::Sample;

/// A sample starts at any sudden change of input this recent, so that a viewer who missed it still runs
/// a short press.
const MEMORY: Seconds = 0.12;
/// For ends with no function: where dead reckoning is wrong, a sample goes this often.
const REFRESH: Seconds = 0.4;
/// Whatever has changed at all is sent this often.
const MAX_SILENCE: Seconds = 1.0;
/// After a stall, this much of it is run, and the rest has not happened.
pub(crate) const MAX_STALL: Seconds = 0.75;
/// Late presses wait for a tick each, up to this far ahead. Beyond that, the last is replaced.
const MAX_BACKLOG: Seconds = 10.0;
/// `@rate` is an average: after a quiet spell, samples may run this far ahead of it.
const BURST: Seconds = 0.1;

/// What viewers have not been sent.
#[derive(Debug, Default)]
struct Unsent {
    /// The tick of the first change of input.
    inputs_from: Option<i64>,
    /// Whether anything must go as soon as the rate allows, and not with the next regular sample.
    is_urgent: bool,
    /// Whether the state has been written from outside the function.
    is_amended: bool,
    is_teleport: bool,
}

#[derive(Debug)]
pub(crate) struct Author {
    truth: Track,
    /// What viewers make of the last sample. An entity that is stepped together with others has none,
    /// since its function cannot run it alone.
    shadow: Option<Track>,
    /// That sample's tick and state.
    published: (i64, Vec<u8>),
    /// The tick of the next sample, while that is tried on the shadow.
    on_trial: Option<i64>,
    /// The precision that is tried. Once rounding has led the shadow astray, it is probably at a wall.
    precision: Precision,
    unsent: Unsent,
    /// No sample starts before this tick, since a replay from there would go wrong.
    earliest_sample: i64,
    /// The tick by which the inputs that came late will have run. A sample is sent then, since their
    /// owner predicted them at other ticks.
    late_until: Option<i64>,
    /// The tick of the last leap that viewers have been told of.
    last_leap: Option<i64>,
    coupling: Coupling,
    until: i64,
    /// The first tick that this end has never run.
    first_new_tick: i64,
    now: Seconds,
    /// Whether this update begins a period of the group's `@rate`. Those are the same for all entities,
    /// so that their regular samples share a tick and a packet.
    is_regular_update: bool,
    throttle: Throttle,
}

impl Author {
    /// Starts from a track that viewers have.
    pub fn new(truth: Track, first_new_tick: i64) -> Self {
        Self {
            shadow: Some(truth.clone()),
            published: (truth.at(), truth.state().to_vec()),
            on_trial: None,
            precision: Precision::Rounded,
            unsent: Unsent::default(),
            earliest_sample: truth.at(),
            late_until: None,
            last_leap: None,
            coupling: Coupling::Alone,
            until: truth.at(),
            first_new_tick,
            now: f64::NEG_INFINITY,
            is_regular_update: false,
            throttle: Throttle::default(),
            truth,
        }
    }

    pub fn track(&self) -> &Track {
        &self.truth
    }

    pub fn into_track(self) -> Track {
        self.truth
    }

    /// Sets the tick that it is to be run to in this update.
    pub fn begin_simulation(
        &mut self,
        sim: SimulatedKind,
        until: i64,
        coupling: Coupling,
        time: ReadTime,
    ) {
        let period = |time: Seconds| (time * sim.def.groups[sim.group()].rate_hz).floor();
        self.is_regular_update = period(time.now) != period(time.before);
        self.now = time.now;
        self.until = until;
        self.coupling = coupling;
        self.shadow.take_if(|_| coupling == Coupling::Together);
        let stall = sim.ticks(MAX_STALL).max(1);
        if self.truth.at() < until - stall {
            self.skip_to(sim, until - stall);
        } else if self.truth.at() > until + stall {
            // The clock has stepped back.
            self.skip_to(sim, until);
            self.throttle = Throttle::default();
        }
    }

    /// Goes to another tick, as if no time had passed. The inputs that had not run come along.
    pub fn skip_to(&mut self, sim: SimulatedKind, tick: i64) {
        let at = self.truth.at();
        let waiting: Vec<_> = self.truth.inputs.after(at - 1).cloned().collect();
        self.truth.skip_to(sim, tick, false);
        if tick < at {
            self.truth.inputs.shift(tick - at);
        } else if !waiting.is_empty() {
            let inputs = self.truth.inputs.at(sim, at - 1);
            self.truth.inputs.push(InputChange { tick: at - 1, inputs });
            waiting.into_iter().for_each(|change| self.push_input(sim, change));
        }
        self.first_new_tick = tick;
        self.published.0 = tick;
        self.force_publish();
    }

    /// Skips the rest of this update's ticks.
    pub fn give_up(&mut self, sim: SimulatedKind) {
        if self.truth.at() < self.until {
            self.skip_to(sim, self.until);
        }
    }

    /// Adds a change of input. One that is too late for its tick runs at the next that is free. Of
    /// several that are late, only those with a press get a tick each, so the entity soon catches up.
    pub fn push_input(
        &mut self,
        sim: SimulatedKind,
        InputChange { tick: wanted, inputs }: InputChange,
    ) {
        let (mut tick, log) = (wanted.max(self.truth.at()), &mut self.truth.inputs);
        let last = log.last();
        if last.tick >= tick {
            let before = log.at(sim, last.tick - 1);
            let is_press = |index: usize| {
                sim.is_press(index, [&before, &last.inputs, &inputs].map(|it| it.0[index]))
            };
            let has_space = last.tick - tick < sim.ticks(MAX_BACKLOG);
            tick = last.tick + i64::from(has_space && (0..inputs.0.len()).any(is_press));
        }
        log.push(InputChange { tick, inputs });
        self.unsent.is_urgent |= log.is_sudden(sim, tick);
        self.unsent.inputs_from.get_or_insert(tick);
        self.on_trial = None;
        if tick > wanted {
            self.late_until = Some(tick + 1);
        }
    }

    /// Drops the inputs to come, and releases every key from the next tick on.
    pub fn release_inputs(&mut self, sim: SimulatedKind) {
        let (tick, log) = (self.truth.at(), &mut self.truth.inputs);
        log.push(InputChange { tick, inputs: sim.released(&log.at(sim, tick)) });
        self.force_publish();
    }

    /// Takes back the last change of input, unless it has been run. Returns whether it has done so.
    pub fn cancel_input(&mut self) -> bool {
        let is_waiting = self.truth.inputs.last().tick >= self.truth.at();
        if is_waiting {
            self.truth.inputs.pop();
            self.unsent.is_urgent = true;
        }
        is_waiting
    }

    /// Whether any input that came late has yet to run.
    pub fn has_late_inputs(&self) -> bool {
        self.late_until.is_some_and(|tick| tick > self.truth.at())
    }

    /// Takes leaves that were written to the state before the next tick.
    pub fn amend(
        &mut self,
        sim: SimulatedKind,
        leaves: &[usize],
        record: &[u8],
        is_teleport: bool,
    ) {
        self.truth.amend(sim, leaves, record);
        self.unsent.is_teleport |= is_teleport;
        self.force_publish();
    }

    /// Likewise, for an entity that this end draws. With `read`, which is what the game had read, a
    /// small move counts from there.
    pub fn amend_drawn(
        &mut self,
        sim: SimulatedKind,
        leaves: &[usize],
        read: Option<&[u8]>,
        record: &[u8],
        is_teleport: bool,
    ) {
        self.truth.amend_drawn(sim, leaves, read.filter(|_| !is_teleport), record);
        self.unsent.is_teleport |= is_teleport;
        self.force_publish();
    }

    /// Has the present state published exactly, whether or not it has drifted.
    pub fn force_publish(&mut self) {
        self.earliest_sample = self.truth.at();
        self.unsent.is_urgent = true;
        self.unsent.is_amended = true;
        self.on_trial = None;
    }

    pub fn due(&mut self, sim: SimulatedKind) -> Option<DueTick<'_>> {
        let at = self.truth.at();
        if at < self.until {
            return Some(DueTick { replay: at < self.first_new_tick, track: &mut self.truth });
        }
        self.note_results();
        if self.coupling == Coupling::Together || self.unsent.is_amended {
            return None;
        }
        if self.on_trial.is_none() && self.throttle.is_ready(self.now) && self.is_needed(sim) {
            let tick = self.sample_tick(sim);
            let header = MotionHeader::default();
            let trial = sampling::sample(sim, &self.truth, tick, self.precision, header);
            if !trial.has_exact {
                self.precision = Precision::Rounded;
            }
            self.shadow = Some(Track::of(sim, &trial.sample).0);
            self.on_trial = Some(tick);
        }
        // A shadow that lacks some inputs shows nothing, and will soon be replaced.
        let is_of_use = self.on_trial.is_some() || self.unsent.inputs_from.is_none();
        let shadow = self.shadow.as_mut().filter(|shadow| is_of_use && shadow.at() < at)?;
        Some(DueTick { track: shadow, replay: true })
    }

    /// A new sample, if one is needed and its rate allows it or the caller `ignores_rate`. The last
    /// sample had this `header`.
    pub fn publish(
        &mut self,
        sim: SimulatedKind,
        header: MotionHeader,
        ignores_rate: bool,
    ) -> Option<Sample> {
        let is_ready = self.throttle.is_ready(self.now);
        let is_needed = match ignores_rate || self.unsent.is_teleport {
            true => self.unsent.inputs_from.is_some() || self.is_needed(sim),
            false => is_ready && self.is_needed(sim),
        };
        if !is_needed && self.on_trial.is_none() {
            return None;
        }
        // Regular samples keep to the rate by themselves, and must not hold up an urgent one.
        if is_ready && !self.is_regular_update {
            self.throttle.fire(self.now, 1.0 / sim.def.groups[sim.group()].rate_hz, BURST);
        }
        let (tried, at) = (self.on_trial.take(), self.truth.at());
        let tick = tried.unwrap_or_else(|| self.sample_tick(sim));
        let precision = match self.coupling {
            _ if self.unsent.is_amended => Precision::Exact,
            Coupling::Together => Precision::StoppedAxes,
            _ if tried.is_none() => Precision::Exact,
            _ if self.has_drifted(sim) => {
                self.precision = Precision::StoppedAxes;
                Precision::Exact
            }
            _ => self.precision,
        };
        let header = match std::mem::take(&mut self.unsent).is_teleport {
            true => header.after_a_teleport(),
            false => header.unboosted(),
        };
        let NewSample { sample, is_whole, .. } =
            sampling::sample(sim, &self.truth, tick, precision, header);
        self.unsent.inputs_from = (!is_whole).then_some(at);
        self.published = (tick, self.truth.state_at(tick).to_vec());
        if self.coupling != Coupling::Together && precision == Precision::Exact {
            self.shadow = Some(Track::of(sim, &sample).0);
        }
        Some(sample)
    }

    /// Acts on what the ticks so far have done.
    fn note_results(&mut self) {
        if let Some(tick) = self.late_until.take_if(|tick| *tick <= self.truth.at()) {
            self.earliest_sample = self.earliest_sample.max(tick);
            self.unsent.is_urgent = true;
        }
        let leap = self.truth.last_leap().map(|leap| leap.tick);
        if let Some(tick) = leap.filter(|_| leap != self.last_leap) {
            self.last_leap = leap;
            // A write from outside the function says for itself whether it is a teleport.
            if tick >= self.earliest_sample {
                self.earliest_sample = tick + 1;
                self.unsent.is_teleport = true;
                self.unsent.is_urgent = true;
            }
        }
    }

    fn is_needed(&self, sim: SimulatedKind) -> bool {
        let has_changed = || !sim.nearly_same(self.truth.state(), &self.published.1);
        let is_regular =
            self.unsent.inputs_from.is_some() || self.coupling != Coupling::Alone && has_changed();
        self.unsent.is_urgent
            || self.is_regular_update && is_regular
            || self.unsent.inputs_from.is_none() && self.has_drifted(sim)
            || self.is_stale(sim)
    }

    fn has_drifted(&self, sim: SimulatedKind) -> bool {
        self.shadow.as_ref().is_some_and(|shadow| {
            shadow.at() == self.truth.at() && sim.differ(self.truth.state(), shadow.state())
        })
    }

    fn is_stale(&self, sim: SimulatedKind) -> bool {
        let (age, (_, published)) = (self.truth.at() - self.published.0, &self.published);
        if age < sim.ticks(REFRESH).max(2) {
            return false;
        }
        let mut coasted = published.clone();
        sim.coast(&mut coasted, age);
        let encode =
            |record| payload::encode(sim.def, sim.group(), record, MotionHeader::default());
        // An owner checks its predictions by these samples, so an authority is never silent.
        sim.moves_apart(self.truth.state(), &coasted)
            || age >= sim.ticks(MAX_SILENCE)
                && (sim.simulated.authoritative || encode(published) != encode(self.truth.state()))
    }

    /// The tick that the next sample starts at. That is usually the last, so that there is one to try.
    fn sample_tick(&self, sim: SimulatedKind) -> i64 {
        let (log, at) = (&self.truth.inputs, self.truth.at());
        let earliest = self.earliest_sample.max(self.published.0).max(self.truth.first());
        let recent = earliest.max(at - sim.ticks(MEMORY));
        let mut tick = at - 1;
        if let Some(unsent) = self.unsent.inputs_from {
            let sudden = log.after(recent - 1).map(|it| it.tick).find(|&it| log.is_sudden(sim, it));
            tick = tick.min(sudden.unwrap_or(at));
            // Viewers need every input of an entity that may have affected others.
            if self.coupling != Coupling::Alone {
                tick = tick.min(unsent.max(recent));
            }
        }
        tick.max(earliest).min(at)
    }
}
