//! An authoritative entity at its owner, which sends only inputs and guesses at the outcome.

use std::collections::VecDeque;

use super::beat::Beat;
use super::follower::{Follower, MOST_CATCH_UP};
use super::track::{Due, Track};
use crate::time::{Gate, Seconds};
use crate::wire::lead::Lead;
use crate::wire::message::Sample;
use crate::wire::payload;
use crate::wire::script::{self, Change};

/// The server waits this long for an input, so each is repeated for as long.
pub(crate) const INPUTS_LAST: Seconds = 0.5;
/// The server is told this often how far the inputs are decided, and at once of a change.
const REPORT_PERIOD: Seconds = 0.045;

#[derive(Debug)]
pub(crate) struct Predictor {
    pub follower: Follower,
    /// Every change of input that may be needed again. The first is in force from long ago.
    log: VecDeque<Change>,
    /// What it made of each recent tick.
    history: VecDeque<(i64, Vec<u8>)>,
    has_news: bool,
    gate: Gate,
}

impl Predictor {
    pub fn new(beat: Beat, sample: &Sample, fresh: i64) -> Self {
        let (track, mut follower) = (Track::of(beat, sample), Follower::default());
        let log = [Change { tick: i64::MIN, inputs: track.state.clone() }].into();
        follower.take_over(track, Lead::of(&beat.def.groups[beat.group()], &sample.payload).jumps);
        follower.has_run(fresh);
        Self { follower, log, history: VecDeque::new(), has_news: false, gate: Gate::default() }
    }

    pub fn steer(&mut self, beat: Beat, change: Change) {
        while self
            .log
            .get(1)
            .is_some_and(|second| second.tick < change.tick - 2 * beat.ticks(MOST_CATCH_UP))
        {
            self.log.pop_front();
        }
        while self.log.pop_back_if(|last| last.tick >= change.tick).is_some() {}
        self.log[0].tick = i64::MIN;
        self.follower.tracks_mut().for_each(|track| track.script.push_back(change.clone()));
        self.log.push_back(change);
        self.has_news = true;
    }

    pub fn due(&mut self, beat: Beat) -> Option<Due<'_>> {
        let due = self.follower.due(beat)?;
        let (at, history) = (due.track.at, &mut self.history);
        while history.pop_back_if(|(tick, _)| *tick >= at).is_some() {}
        let oldest = history.pop_front_if(|(tick, _)| *tick < at - beat.ticks(MOST_CATCH_UP));
        let mut state = oldest.map(|(_, state)| state).unwrap_or_default();
        state.clone_from(&due.track.state);
        history.push_back((at, state));
        Some(due)
    }

    /// Takes the server's word, and returns whether it had guessed wrong. Unless `overruled`, a
    /// guess that was right is kept, since it is finer than the wire.
    pub fn confirm(&mut self, beat: Beat, sample: &Sample, overruled: bool) -> bool {
        let (mut truth, jumps) = (
            Track::of(beat, sample),
            Lead::of(&beat.def.groups[beat.group()], &sample.payload).jumps,
        );
        let present = self.follower.track().map(|(track, _)| (track.at, &track.state));
        let mut guesses = self.history.iter().map(|(tick, state)| (*tick, state)).chain(present);
        let is_wrong = guesses
            .find(|&(tick, _)| tick == truth.at)
            .map(|(_, guess)| beat.differ(guess, &truth.state));
        if is_wrong != Some(false) || overruled {
            truth.script = self.since(truth.at).cloned().collect();
            self.history.clear();
            self.follower.take(truth, jumps);
        }
        is_wrong == Some(true)
    }

    /// The recent inputs, which are decided up to the tick `until`, if it is time to send them.
    /// They travel as a sample of nothing else, whose last change marks that tick.
    pub fn publish(&mut self, beat: Beat, until: i64, now: Seconds) -> Option<Sample> {
        if !(std::mem::take(&mut self.has_news) || self.gate.is_open(now)) {
            return None;
        }
        self.gate = Gate::default();
        self.gate.pass(now, REPORT_PERIOD, 0.0);
        let oldest = beat.after(now) - beat.ticks(INPUTS_LAST);
        let recent = self.log.iter().rev().take(script::capacity(beat.def, beat.simulated));
        let from = recent.map(|change| change.tick).min().unwrap_or(oldest).max(oldest).min(until);
        let mut changes: Vec<Change> =
            self.since(from).filter(|change| change.tick < until).cloned().collect();
        changes.push(Change { tick: until, inputs: changes.last()?.inputs.clone() });
        changes.iter_mut().for_each(|change| change.tick = change.tick.max(from) - from);
        let mut record = beat.def.defaults.clone();
        beat.copy(&beat.simulated.inputs, &changes[0].inputs, &mut record);
        let payload = payload::encode_scripted(
            beat.def,
            beat.group(),
            &record,
            Lead::default(),
            &changes[1..],
        );
        Some(Sample { time: beat.date(from), payload })
    }

    /// The change that is in force at a tick, and all later ones.
    fn since(&self, tick: i64) -> impl Iterator<Item = &Change> {
        self.log.range(self.log.partition_point(|change| change.tick <= tick).saturating_sub(1)..)
    }
}
