//! An entity as its writer has it: the truth, what viewers were last told, and the rule for when
//! the two differ enough to be news.

use panzer_schema::model::{Channel, Shape, StructDef};

use crate::catalog::{Groups, copy_group, same_group};
use crate::motion::{self, Motion};
use crate::time::{Gate, Seconds, from_ticks, remaining, to_ticks};
use crate::wire::message::Sample;
use crate::wire::payload;

/// A change of velocity is news if it would pass the tolerance this soon.
const LOOK_AHEAD: Seconds = 0.08;
/// `@rate` is an average: after a quiet spell, updates may run this far ahead of it.
const BURST: Seconds = 0.1;
/// With no `@tolerance`, a value may drift by as far as it moves in this time, in any unit.
const DEFAULT_TOLERANCE_TIME: Seconds = 0.005;
/// The default tolerance of angles and rotations: half a degree.
const DEFAULT_TOLERANCE_TURNS: f64 = 0.5 / 360.0;
/// A value that has rested this long is sent exactly, however small the difference.
const SETTLE_AFTER: Seconds = 0.25;
/// A move is a teleport if the recent speed would need this much longer for it…
const JUMP_TIME: Seconds = 0.3;
/// …beyond this many tolerances.
const JUMP_TOLERANCES: f64 = 40.0;

#[derive(Debug, Clone)]
struct Tracker {
    sample: Sample,
    /// When the truth was as it is stored.
    observed_at: Seconds,
    changed_at: Seconds,
    /// Whether the truth was observed since the last look for news.
    fresh: bool,
    /// Whether viewers have the truth, and it is not moving.
    settled: bool,
    jumps: u8,
    /// The highest recent speed of each channel, for telling a move from a teleport.
    paces: Vec<f64>,
    gate: Gate,
}

#[derive(Debug, Clone)]
pub(crate) struct Source {
    truth: Vec<u8>,
    /// The samples, decoded: what viewers predict from.
    told: Vec<u8>,
    trackers: Vec<Tracker>,
}

impl Source {
    pub fn new(def: &StructDef, record: &[u8], now: Seconds) -> Self {
        let tracker = |group: usize| Tracker {
            sample: Sample { time: now, payload: Default::default() },
            observed_at: now,
            changed_at: now,
            fresh: false,
            settled: false,
            jumps: 0,
            paces: vec![0.0; def.groups[group].channels.len()],
            gate: Gate::default(),
        };
        let trackers = (0..def.groups.len()).map(tracker).collect();
        let mut source = Self { truth: record.to_vec(), told: record.to_vec(), trackers };
        (0..def.groups.len()).for_each(|group| source.publish(def, group, now));
        source
    }

    pub fn sample(&self, group: usize) -> &Sample {
        &self.trackers[group].sample
    }

    /// Writes one group, as it is predicted to be at `now`, into `record`.
    pub fn read(&self, def: &StructDef, group: usize, now: Seconds, record: &mut [u8]) {
        copy_group(def, group, &self.truth, record);
        motion::advance_group(def, group, record, now - self.trackers[group].observed_at);
    }

    pub fn motion(&self, def: &StructDef, group: usize, channel: &Channel, now: Seconds) -> Motion {
        let elapsed = now - self.trackers[group].observed_at;
        Motion::read(def, channel, &self.truth).advanced(elapsed).confined(def, channel)
    }

    pub fn is_moving(&self, def: &StructDef, group: usize) -> bool {
        !motion::is_group_at_rest(def, group, &self.told)
    }

    pub fn is_settled(&self, groups: Groups) -> bool {
        groups.iter().all(|group| self.trackers[group].settled)
    }

    /// Takes one group of `record` as the truth at `time`.
    pub fn observe(&mut self, def: &StructDef, group: usize, record: &[u8], time: Seconds) {
        let jumped = self.measure_paces(def, group, record, time);
        let tracker = &mut self.trackers[group];
        if !same_group(def, group, record, &self.truth) {
            copy_group(def, group, record, &mut self.truth);
            (tracker.changed_at, tracker.settled) = (time, false);
        }
        (tracker.observed_at, tracker.fresh) = (time, true);
        if jumped {
            self.jump(def, group);
        }
    }

    /// Makes viewers snap to the group's next sample.
    pub fn jump(&mut self, def: &StructDef, group: usize) {
        let tracker = &mut self.trackers[group];
        if !def.groups[group].channels.is_empty() {
            tracker.jumps = (payload::jumps(&tracker.sample.payload) + 1) % 4;
            tracker.settled = false;
        }
    }

    /// Takes someone else's sample as both the truth and what viewers are told.
    pub fn adopt(&mut self, def: &StructDef, group: usize, sample: Sample) {
        payload::apply(def, group, &sample.payload, &mut self.told);
        copy_group(def, group, &self.told, &mut self.truth);
        let tracker = &mut self.trackers[group];
        (tracker.observed_at, tracker.changed_at) = (sample.time, sample.time);
        (tracker.fresh, tracker.settled) = (false, false);
        tracker.jumps = payload::jumps(&sample.payload);
        tracker.sample = sample;
    }

    /// Publishes those of `groups` that are news and within their rate, and returns them.
    /// With `fixed_tick`, everything is news.
    pub fn poll(
        &mut self,
        def: &StructDef,
        groups: Groups,
        now: Seconds,
        fixed_tick: bool,
    ) -> Groups {
        let publishes = |&group: &usize| {
            let tracker = &mut self.trackers[group];
            let time = if std::mem::take(&mut tracker.fresh) { tracker.observed_at } else { now };
            let due = tracker.gate.is_open(now)
                && ((fixed_tick && !is_text(def, group)) || self.is_news(def, group, time));
            if due {
                let period = 1.0 / def.groups[group].rate_hz;
                let credit = if fixed_tick { period / 2.0 } else { BURST };
                self.trackers[group].gate.pass(now, period, credit);
                self.publish(def, group, time);
            }
            due
        };
        groups.iter().filter(publishes).collect()
    }

    /// Makes the truth at `time` the group's sample.
    pub fn publish(&mut self, def: &StructDef, group: usize, time: Seconds) {
        let (tracker, time) = (&mut self.trackers[group], from_ticks(to_ticks(time)));
        copy_group(def, group, &self.truth, &mut self.told);
        motion::advance_group(def, group, &mut self.told, time - tracker.observed_at);
        let payload = payload::encode(def, group, &self.told, tracker.jumps);
        payload::apply(def, group, &payload, &mut self.told);
        tracker.sample = Sample { time, payload };
    }

    fn is_news(&mut self, def: &StructDef, group: usize, time: Seconds) -> bool {
        let (tracker, channels) = (&self.trackers[group], &def.groups[group].channels);
        if tracker.settled {
            return false;
        }
        let jumped =
            !channels.is_empty() && tracker.jumps != payload::jumps(&tracker.sample.payload);
        if jumped || channels.iter().any(|channel| self.has_drifted(def, group, channel, time)) {
            return true;
        }
        let resting = motion::is_group_at_rest(def, group, &self.truth)
            && time - tracker.changed_at >= SETTLE_AFTER;
        if !channels.is_empty() && !resting {
            return false;
        }
        let told =
            payload::encode(def, group, &self.truth, tracker.jumps) == tracker.sample.payload;
        self.trackers[group].settled = told;
        !told
    }

    fn has_drifted(&self, def: &StructDef, group: usize, channel: &Channel, time: Seconds) -> bool {
        let truth = self.motion(def, group, channel, time);
        let age = time - self.trackers[group].sample.time;
        let predicted = Motion::read(def, channel, &self.told).advanced(age).confined(def, channel);

        let drift = truth.offset_from(&predicted);
        let drift_soon = drift + (truth.rate - predicted.rate) * LOOK_AHEAD;
        let tolerance = tolerance(def, channel, truth.rate.length());
        // Sending again would not mend the rounding of the rate.
        let rate_step =
            channel.rate.iter().flatten().map(|&leaf| step(def, leaf)).fold(0.0, f64::max);
        drift.length() > tolerance || drift_soon.length() > tolerance + rate_step * LOOK_AHEAD
    }

    /// Returns whether a line of the group has moved too far since it was last observed to have
    /// travelled there.
    fn measure_paces(
        &mut self,
        def: &StructDef,
        group: usize,
        record: &[u8],
        time: Seconds,
    ) -> bool {
        let tracker = &mut self.trackers[group];
        let elapsed = (time - tracker.observed_at).max(0.0);
        let mut jumped = false;
        for (channel, pace) in def.groups[group].channels.iter().zip(&mut tracker.paces) {
            if channel.shape != Shape::Line {
                continue;
            }
            let [before, after] =
                [&self.truth, record].map(|bytes| Motion::read(def, channel, bytes));
            let distance = after.offset_from(&before).length();
            let speed =
                before.rate.length().max(after.rate.length()).max(*pace * remaining(elapsed, 0.2));
            let slack = JUMP_TOLERANCES * tolerance(def, channel, 0.0);
            jumped |= distance > speed * (elapsed + JUMP_TIME) + slack;
            // After a first step from rest the pace is known, though that step was a snap.
            *pace = speed.max(distance / elapsed.max(JUMP_TIME / 10.0));
        }
        jumped
    }
}

fn is_text(def: &StructDef, group: usize) -> bool {
    let is_text =
        |&leaf: &usize| matches!(def.leaves[leaf].ty, panzer_schema::model::LeafType::Text(_));
    def.groups[group].leaves.iter().all(is_text)
}

fn step(def: &StructDef, leaf: usize) -> f64 {
    let leaf = &def.leaves[leaf];
    leaf.step.unwrap_or(if leaf.is_float() { 0.0 } else { 1.0 })
}

/// How far a channel may drift. It is never finer than the wire, or sending would not mend it.
fn tolerance(def: &StructDef, channel: &Channel, speed: f64) -> f64 {
    let step = channel.value.iter().map(|&leaf| step(def, leaf)).fold(0.0, f64::max);
    let (default, finest) = match channel.shape {
        Shape::Line => (speed * DEFAULT_TOLERANCE_TIME, step),
        Shape::Angle { turn } => (turn * DEFAULT_TOLERANCE_TURNS, step),
        Shape::Quaternion => (std::f64::consts::TAU * DEFAULT_TOLERANCE_TURNS, 2.0 * step),
    };
    channel.tolerance.unwrap_or(default).max(finest)
}
