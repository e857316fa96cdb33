//! An authoritative entity at its owner, which sends only inputs and guesses at the outcome.

use std::collections::VecDeque;

use super::beat::Beat;
use super::follower::{Follower, MOST_CATCH_UP};
use super::track::{Due, Track};
use crate::time::{Seconds, Throttle};
use crate::wire::input_changes::{self, InputChange};
use crate::wire::message::Sample;
use crate::wire::motion_header::MotionHeader;
use crate::wire::payload;

/// The server waits this long for an input, so each is repeated for as long.
pub(crate) const INPUTS_LAST: Seconds = 0.5;
/// The server is told this often how far the inputs are decided, and at once of a change.
const REPORT_PERIOD: Seconds = 0.045;

#[derive(Debug)]
pub(crate) struct Predictor {
    pub follower: Follower,
    /// Every change of input that may be needed again. The first is in force from long ago.
    log: VecDeque<InputChange>,
    /// What it made of each recent tick.
    history: VecDeque<(i64, Vec<u8>)>,
    has_news: bool,
    throttle: Throttle,
}

impl Predictor {
    pub fn new(beat: Beat, sample: &Sample, fresh: i64) -> Self {
        let (track, mut follower) = (Track::of(beat, sample), Follower::default());
        let log = [InputChange { tick: i64::MIN, inputs: track.state.clone() }].into();
        follower.take_over(
            track,
            MotionHeader::of(&beat.def.groups[beat.group()], &sample.payload).teleport_count,
        );
        follower.has_run(fresh);
        Self {
            follower,
            log,
            history: VecDeque::new(),
            has_news: false,
            throttle: Throttle::default(),
        }
    }

    pub fn steer(&mut self, beat: Beat, change: InputChange) {
        while self
            .log
            .get(1)
            .is_some_and(|second| second.tick < change.tick - 2 * beat.ticks(MOST_CATCH_UP))
        {
            self.log.pop_front();
        }
        while self.log.pop_back_if(|last| last.tick >= change.tick).is_some() {}
        self.log[0].tick = i64::MIN;
        self.follower.tracks_mut().for_each(|track| track.input_changes.push_back(change.clone()));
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
        let (mut truth, teleport_count) = (
            Track::of(beat, sample),
            MotionHeader::of(&beat.def.groups[beat.group()], &sample.payload).teleport_count,
        );
        let present = self.follower.track().map(|(track, _)| (track.at, &track.state));
        let mut guesses = self.history.iter().map(|(tick, state)| (*tick, state)).chain(present);
        let is_wrong = guesses
            .find(|&(tick, _)| tick == truth.at)
            .map(|(_, guess)| beat.differ(guess, &truth.state));
        if is_wrong != Some(false) || overruled {
            truth.input_changes = self.since(truth.at).cloned().collect();
            self.history.clear();
            self.follower.take(truth, teleport_count);
        }
        is_wrong == Some(true)
    }

    /// The recent inputs, which are decided up to the tick `until`, if it is time to send them.
    /// They travel as a sample of nothing else, whose last change marks that tick.
    pub fn publish(&mut self, beat: Beat, until: i64, now: Seconds) -> Option<Sample> {
        if !(std::mem::take(&mut self.has_news) || self.throttle.is_ready(now)) {
            return None;
        }
        self.throttle = Throttle::default();
        self.throttle.fire(now, REPORT_PERIOD, 0.0);
        let oldest = beat.after(now) - beat.ticks(INPUTS_LAST);
        let recent = self.log.iter().rev().take(input_changes::capacity(beat.def, beat.simulated));
        let from = recent.map(|change| change.tick).min().unwrap_or(oldest).max(oldest).min(until);
        let mut changes: Vec<InputChange> =
            self.since(from).filter(|change| change.tick < until).cloned().collect();
        changes.push(InputChange { tick: until, inputs: changes.last()?.inputs.clone() });
        changes.iter_mut().for_each(|change| change.tick = change.tick.max(from) - from);
        let mut record = beat.def.defaults.clone();
        beat.copy(&beat.simulated.inputs, &changes[0].inputs, &mut record);
        let payload = payload::encode_with_inputs(
            beat.def,
            beat.group(),
            &record,
            MotionHeader::default(),
            &changes[1..],
        );
        Some(Sample { time: beat.date(from), payload })
    }

    /// The change that is in force at a tick, and all later ones.
    fn since(&self, tick: i64) -> impl Iterator<Item = &InputChange> {
        self.log.range(self.log.partition_point(|change| change.tick <= tick).saturating_sub(1)..)
    }
}
