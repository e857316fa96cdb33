//! An entity at the end whose word is its truth, and the rule for when that is news.
//!
//! Viewers run the function on the last sample, so this does too, and speaks when that drifts.

use std::collections::VecDeque;

use super::beat::Beat;
use super::track::{Due, Track};
use crate::time::{Seconds, Throttle};
use crate::wire::input_changes::{self, InputChange};
use crate::wire::message::Sample;
use crate::wire::motion_header::MotionHeader;
use crate::wire::payload;

/// A sample starts at any change of input this recent, so that a viewer who missed it still runs
/// a short press.
const MEMORY: Seconds = 0.12;
/// For ends with no function: where dead reckoning is wrong, a sample goes this often.
const REFRESH: Seconds = 0.4;
/// Whatever has changed at all is sent this often.
const LONGEST_SILENCE: Seconds = 1.0;
/// After a stall, this much of it is run, and the rest has not happened.
const MOST_CATCH_UP: Seconds = 0.75;
/// `@rate` is an average: after a quiet spell, samples may run this far ahead of it.
const BURST: Seconds = 0.1;

/// A tick that has been run.
#[derive(Debug)]
struct Past {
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
    told: (i64, Vec<u8>),
    recent: VecDeque<Past>,
    until: i64,
    /// The first tick that this end has never run.
    fresh: i64,
    has_news: bool,
    is_teleport: bool,
    throttle: Throttle,
}

impl Author {
    pub fn new(beat: Beat, sample: &Sample, fresh: i64) -> Self {
        let truth = Track::of(beat, sample);
        let (shadow, told, until) = (truth.clone(), (truth.at, truth.state.clone()), truth.at);
        Self {
            truth,
            shadow,
            told,
            recent: VecDeque::new(),
            until,
            fresh,
            has_news: false,
            is_teleport: false,
            throttle: Throttle::default(),
        }
    }

    pub fn track(&self) -> &Track {
        &self.truth
    }

    /// Sets the tick that it is to be run to.
    pub fn aim(&mut self, beat: Beat, until: i64) {
        self.until = until;
        let first = until - beat.ticks(MOST_CATCH_UP);
        if !(first..until + beat.ticks(MOST_CATCH_UP)).contains(&self.truth.at) {
            let tick = if self.truth.at < first { first } else { until };
            self.truth.skip_to(beat, tick, false);
            (self.shadow, self.told.0, self.fresh, self.throttle) =
                (self.truth.clone(), tick, tick, Throttle::default());
            self.start_afresh();
        }
    }

    pub fn steer(&mut self, change: InputChange) {
        self.truth.input_changes.push_back(change);
        self.has_news = true;
    }

    /// Takes leaves that were written outside the function, by a game that had `read` these.
    pub fn amend(
        &mut self,
        beat: Beat,
        leaves: &[usize],
        [read, record]: [&[u8]; 2],
        is_teleport: bool,
    ) {
        match is_teleport {
            true => self.truth.amend(beat, leaves, record),
            false => self.truth.nudge(beat, leaves, [read, record]),
        }
        self.is_teleport |= is_teleport;
        self.start_afresh();
    }

    /// Takes leaves that the server has overruled.
    pub fn overrule(&mut self, beat: Beat, leaves: &[usize], record: &[u8]) {
        self.truth.amend(beat, leaves, record);
        self.start_afresh();
    }

    pub fn due(&mut self, beat: Beat) -> Option<Due<'_>> {
        let Self { truth, shadow, recent, .. } = self;
        if truth.at < self.until {
            let has_new_inputs = truth.cue(beat);
            if recent.back().is_none_or(|past| past.tick < truth.at) {
                let oldest = recent.pop_front_if(|past| past.tick < truth.at - beat.ticks(MEMORY));
                let mut state = oldest.map(|past| past.state).unwrap_or_default();
                state.clone_from(&truth.state);
                recent.push_back(Past { tick: truth.at, state, has_new_inputs });
            }
            return Some(Due { replay: truth.at < self.fresh, track: truth });
        }
        shadow.cue(beat);
        (shadow.at < truth.at).then_some(Due { track: shadow, replay: true })
    }

    /// A sample, if there is news that its rate allows, or any if `hurried`. The last had `header`.
    pub fn publish(
        &mut self,
        beat: Beat,
        header: MotionHeader,
        now: Seconds,
        hurried: bool,
    ) -> Option<Sample> {
        if !(self.throttle.is_ready(now) || hurried || self.is_teleport) {
            return None;
        }
        let drifted =
            self.shadow.at == self.truth.at && beat.differ(&self.truth.state, &self.shadow.state);
        if !(self.has_news || drifted || self.is_stale(beat)) {
            return None;
        }
        if self.throttle.is_ready(now) {
            self.throttle.fire(now, 1.0 / beat.def.groups[beat.group()].rate_hz, BURST);
        }
        let header = if std::mem::take(&mut self.is_teleport) {
            header.after_a_teleport()
        } else {
            header.unboosted()
        };
        let sample = self.sample(beat, header);
        self.shadow = Track::of(beat, &sample);
        (self.told, self.has_news) = ((self.shadow.at, self.shadow.state.clone()), false);
        Some(sample)
    }

    /// Makes the truth exactly what the last sample says, if that was of the present tick.
    pub fn round(&mut self, beat: Beat) {
        if self.told.0 == self.truth.at {
            self.truth.amend(beat, &beat.simulated.state, &self.told.1);
        }
    }

    /// Makes the truth as it is now news.
    pub fn start_afresh(&mut self) {
        self.recent.clear();
        self.has_news = true;
    }

    fn is_stale(&self, beat: Beat) -> bool {
        let (age, (_, told)) = (self.truth.at - self.told.0, &self.told);
        if age < beat.ticks(REFRESH) {
            return false;
        }
        let mut coasted = told.clone();
        beat.coast(&mut coasted, age);
        let encode =
            |record| payload::encode(beat.def, beat.group(), record, MotionHeader::default());
        // An owner checks its predictions by these samples, so an authority is never silent.
        beat.moves_apart(&self.truth.state, &coasted)
            || age >= beat.ticks(LONGEST_SILENCE)
                && (beat.simulated.authoritative || encode(told) != encode(&self.truth.state))
    }

    fn sample(&self, beat: Beat, header: MotionHeader) -> Sample {
        let spare = input_changes::capacity(beat.def, beat.simulated)
            .saturating_sub(self.truth.input_changes.len());
        let changes =
            || self.recent.iter().filter(|past| past.has_new_inputs && past.tick >= self.told.0);
        // Whatever has made it drift may have come after those changes, and would not be replayed.
        let first = changes().rev().take(spare + 1).last().filter(|_| self.has_news);
        let base = first.or(self.recent.back()).filter(|past| past.tick >= self.told.0);
        let (tick, state) =
            base.map_or((self.truth.at, &self.truth.state), |past| (past.tick, &past.state));
        let run = changes().filter(|past| past.tick > tick).map(|past| (past.tick, &past.state));
        let input_changes =
            run.chain(self.truth.input_changes.iter().map(|change| (change.tick, &change.inputs)));
        let input_changes: Vec<_> = input_changes
            .map(|(at, inputs)| InputChange { tick: at - tick, inputs: inputs.clone() })
            .collect();
        Sample {
            time: beat.date(tick),
            payload: payload::encode_with_inputs(
                beat.def,
                beat.group(),
                state,
                header,
                &input_changes,
            ),
        }
    }
}
