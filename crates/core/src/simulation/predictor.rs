//! Client-side prediction and reconciliation of an `@authoritative` entity. Its owner sends only
//! inputs, and predicts the server's result.

use std::collections::VecDeque;

use super::follower::{Follower, MAX_REPLAY};
use super::kind::SimulatedKind;
use super::track::{DueTick, Track};
use crate::time::{Seconds, Throttle};
use crate::wire::input_changes::{self, InputChange};
use crate::wire::motion_header::MotionHeader;
use crate::wire::payload;
use crate::wire::sample::Sample;

/// The server waits this long for an input, so each is repeated for as long.
pub(crate) const INPUT_WINDOW: Seconds = 0.5;
/// The server is told this often how far the inputs are decided, and at once of a change.
const REPORT_PERIOD: Seconds = 0.045;

#[derive(Debug)]
pub(crate) struct Predictor {
    pub follower: Follower,
    /// Every change of input that a replay may need. The first has the tick `i64::MIN`, so that
    /// every tick has inputs.
    log: VecDeque<InputChange>,
    /// The predicted state at each recent tick.
    history: VecDeque<(i64, Vec<u8>)>,
    has_new_inputs: bool,
    throttle: Throttle,
}

impl Predictor {
    pub fn new(sim: SimulatedKind, sample: &Sample, first_new_tick: i64) -> Self {
        let (track, mut follower) = (Track::of(sim, sample), Follower::default());
        let log = [InputChange { tick: i64::MIN, inputs: track.state.clone() }].into();
        follower.take_over(track, sim.teleport_count(sample));
        follower.has_run(first_new_tick);
        Self {
            follower,
            log,
            history: VecDeque::new(),
            has_new_inputs: false,
            throttle: Throttle::default(),
        }
    }

    pub fn push_input(&mut self, sim: SimulatedKind, change: InputChange) {
        while self
            .log
            .get(1)
            .is_some_and(|second| second.tick < change.tick - 2 * sim.ticks(MAX_REPLAY))
        {
            self.log.pop_front();
        }
        while self.log.pop_back_if(|last| last.tick >= change.tick).is_some() {}
        self.log[0].tick = i64::MIN;
        self.follower.tracks_mut().for_each(|track| track.input_changes.push_back(change.clone()));
        self.log.push_back(change);
        self.has_new_inputs = true;
    }

    pub fn due(&mut self, sim: SimulatedKind) -> Option<DueTick<'_>> {
        let due = self.follower.due(sim)?;
        let (at, history) = (due.track.at, &mut self.history);
        while history.pop_back_if(|(tick, _)| *tick >= at).is_some() {}
        let oldest = history.pop_front_if(|(tick, _)| *tick < at - sim.ticks(MAX_REPLAY));
        let mut state = oldest.map(|(_, state)| state).unwrap_or_default();
        state.clone_from(&due.track.state);
        history.push_back((at, state));
        Some(due)
    }

    /// Reconciliation: compares the server's sample with the prediction for that tick, and returns
    /// whether the prediction was wrong. If so, or if it is `overruled`, the later ticks are
    /// replayed from the sample. A correct prediction is kept, since it is more precise than the
    /// wire.
    pub fn reconcile(&mut self, sim: SimulatedKind, sample: &Sample, overruled: bool) -> bool {
        let (mut truth, teleport_count) = (Track::of(sim, sample), sim.teleport_count(sample));
        let present = self.follower.track().map(|(track, _)| (track.at, &track.state));
        let mut guesses = self.history.iter().map(|(tick, state)| (*tick, state)).chain(present);
        let is_wrong = guesses
            .find(|&(tick, _)| tick == truth.at)
            .map(|(_, guess)| sim.differ(guess, &truth.state));
        if is_wrong != Some(false) || overruled {
            truth.input_changes = self.since(truth.at).cloned().collect();
            self.history.clear();
            self.follower.take(truth, teleport_count);
        }
        is_wrong == Some(true)
    }

    /// A report of the recent inputs, if one is due. It is a sample that holds only inputs. Its
    /// last change marks `until`, the first tick whose inputs are not yet committed.
    pub fn publish(&mut self, sim: SimulatedKind, until: i64, now: Seconds) -> Option<Sample> {
        if !(std::mem::take(&mut self.has_new_inputs) || self.throttle.is_ready(now)) {
            return None;
        }
        self.throttle = Throttle::default();
        self.throttle.fire(now, REPORT_PERIOD, 0.0);
        let oldest = sim.next_tick(now) - sim.ticks(INPUT_WINDOW);
        let recent = self.log.iter().rev().take(input_changes::capacity(sim.def, sim.simulated));
        let from = recent.map(|change| change.tick).min().unwrap_or(oldest).max(oldest).min(until);
        let mut changes: Vec<InputChange> =
            self.since(from).filter(|change| change.tick < until).cloned().collect();
        changes.push(InputChange { tick: until, inputs: changes.last()?.inputs.clone() });
        changes.iter_mut().for_each(|change| change.tick = change.tick.max(from) - from);
        let mut record = sim.def.defaults.clone();
        sim.copy(&sim.simulated.inputs, &changes[0].inputs, &mut record);
        let payload = payload::encode_with_inputs(
            sim.def,
            sim.group(),
            &record,
            MotionHeader::default(),
            &changes[1..],
        );
        Some(Sample { time: sim.sample_time(from), payload })
    }

    /// The change that is in force at a tick, and all later ones.
    fn since(&self, tick: i64) -> impl Iterator<Item = &InputChange> {
        self.log.range(self.log.partition_point(|change| change.tick <= tick).saturating_sub(1)..)
    }
}
