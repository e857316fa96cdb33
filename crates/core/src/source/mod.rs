//! An entity as its writer has it: the truth, what viewers were last told, and the rule for when
//! the two differ enough to be news.

mod gait;
mod tolerance;

use glam::DVec3;
use panzer_schema::model::{Channel, LeafType, Shape, StructDef};

use self::gait::Gait;
use crate::catalog::{Groups, copy_group, same_group};
use crate::motion::{self, Motion};
use crate::time::{Gate, Seconds, to_wire_time};
use crate::wire::lead::Lead;
use crate::wire::message::Sample;
use crate::wire::payload;

/// `@rate` is an average: after a quiet spell, updates may run this far ahead of it.
const BURST: Seconds = 0.1;
/// A value that has rested this long is sent exactly, however small the difference.
const SETTLE_AFTER: Seconds = 0.25;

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
    /// The sample's lead.
    told: Lead,
    /// The truth's. It has a boost only while the truth is someone else's sample.
    truth: Lead,
    /// One for each channel.
    gaits: Vec<Gait>,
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
            told: Lead::default(),
            truth: Lead::default(),
            gaits: vec![Gait::default(); def.groups[group].channels.len()],
            gate: Gate::default(),
        };
        let trackers = (0..def.groups.len()).map(tracker).collect();
        let mut source = Self { truth: record.to_vec(), told: record.to_vec(), trackers };
        (0..def.groups.len()).for_each(|group| source.publish(def, group, now));
        source
    }

    pub fn group_count(&self) -> usize {
        self.trackers.len()
    }

    pub fn sample(&self, group: usize) -> &Sample {
        &self.trackers[group].sample
    }

    pub fn lead(&self, group: usize) -> Lead {
        self.trackers[group].told
    }

    /// Writes one group, as it is predicted to be at `now`, into `record`.
    pub fn read(&self, def: &StructDef, group: usize, now: Seconds, record: &mut [u8]) {
        copy_group(def, group, &self.truth, record);
        let tracker = &self.trackers[group];
        motion::advance_group(def, group, record, tracker.truth.boost, now - tracker.observed_at);
    }

    pub fn motion(&self, def: &StructDef, group: usize, channel: &Channel, now: Seconds) -> Motion {
        let tracker = &self.trackers[group];
        let truth = Motion::of_sample(def, channel, &self.truth, tracker.truth.boost);
        truth.advanced(now - tracker.observed_at).confined(def, channel)
    }

    pub fn is_moving(&self, def: &StructDef, group: usize) -> bool {
        self.lead(group).boost != DVec3::ZERO || !motion::is_group_at_rest(def, group, &self.told)
    }

    pub fn is_settled(&self, groups: Groups) -> bool {
        groups.iter().all(|group| self.trackers[group].settled)
    }

    /// Takes one group of `record` as the truth at `time`.
    pub fn observe(&mut self, def: &StructDef, group: usize, record: &[u8], time: Seconds) {
        let (tracker, mut jumped) = (&mut self.trackers[group], false);
        let lines = def.groups[group].channels.iter().zip(&mut tracker.gaits);
        for (channel, gait) in lines.filter(|(channel, _)| channel.shape == Shape::Line) {
            let motions = [&self.truth, record].map(|bytes| Motion::read(def, channel, bytes));
            jumped |= gait.watch(def, channel, motions, (time - tracker.observed_at).max(0.0));
        }
        if !same_group(def, group, record, &self.truth) || tracker.truth.boost != DVec3::ZERO {
            copy_group(def, group, record, &mut self.truth);
            (tracker.changed_at, tracker.settled) = (time, false);
        }
        (tracker.observed_at, tracker.fresh, tracker.truth) =
            (time, true, tracker.truth.unboosted());
        if jumped {
            self.jump(def, group);
        }
    }

    /// Makes viewers snap to the group's next sample.
    pub fn jump(&mut self, def: &StructDef, group: usize) {
        let tracker = &mut self.trackers[group];
        if !def.groups[group].channels.is_empty() {
            (tracker.truth, tracker.settled) = (tracker.told.after_a_jump(), false);
        }
    }

    /// Takes someone else's sample as both the truth and what viewers are told.
    pub fn adopt(&mut self, def: &StructDef, group: usize, sample: Sample) {
        payload::apply(def, group, &sample.payload, &mut self.told);
        copy_group(def, group, &self.told, &mut self.truth);
        let tracker = &mut self.trackers[group];
        (tracker.observed_at, tracker.changed_at) = (sample.time, sample.time);
        (tracker.fresh, tracker.settled) = (false, false);
        tracker.told = Lead::of(&def.groups[group], &sample.payload);
        tracker.truth = tracker.told;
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
            let fresh = std::mem::take(&mut tracker.fresh);
            let time = if fresh { tracker.observed_at } else { now };
            let due = tracker.gate.is_open(now)
                && ((fixed_tick && !is_text(def, group)) || self.is_news(def, group, time));
            if due {
                let (tracker, period) =
                    (&mut self.trackers[group], 1.0 / def.groups[group].rate_hz);
                tracker.gate.pass(now, period, if fixed_tick { period / 2.0 } else { BURST });
                let boosts =
                    tracker.gaits.iter().filter(|_| fresh && !fixed_tick).map(|gait| gait.boost);
                let boost = boosts.sum();
                self.publish_boosted(def, group, time, boost);
            }
            due
        };
        groups.iter().filter(publishes).collect()
    }

    /// Makes the truth at `time` the group's sample.
    pub fn publish(&mut self, def: &StructDef, group: usize, time: Seconds) {
        self.publish_boosted(def, group, time, DVec3::ZERO);
    }

    fn publish_boosted(&mut self, def: &StructDef, group: usize, time: Seconds, boost: DVec3) {
        let (tracker, time) = (&mut self.trackers[group], to_wire_time(time));
        copy_group(def, group, &self.truth, &mut self.told);
        motion::advance_group(
            def,
            group,
            &mut self.told,
            tracker.truth.boost,
            time - tracker.observed_at,
        );
        let payload = payload::encode(def, group, &self.told, Lead { boost, ..tracker.truth });
        payload::apply(def, group, &payload, &mut self.told);
        tracker.told = Lead::of(&def.groups[group], &payload);
        tracker.sample = Sample { time, payload };
    }

    fn is_news(&mut self, def: &StructDef, group: usize, time: Seconds) -> bool {
        let (tracker, channels) = (&self.trackers[group], &def.groups[group].channels);
        if tracker.settled {
            return false;
        }
        let has_drifted = |channel| {
            let told = Motion::of_sample(def, channel, &self.told, tracker.told.boost);
            let predicted = told.advanced(time - tracker.sample.time).confined(def, channel);
            tolerance::has_drifted(
                def,
                channel,
                &self.motion(def, group, channel, time),
                &predicted,
            )
        };
        if tracker.truth.jumps != tracker.told.jumps || channels.iter().any(has_drifted) {
            return true;
        }
        let resting = motion::is_group_at_rest(def, group, &self.truth)
            && time - tracker.changed_at >= SETTLE_AFTER;
        if !channels.is_empty() && !resting {
            return false;
        }
        let told =
            payload::encode(def, group, &self.truth, tracker.truth) == tracker.sample.payload;
        self.trackers[group].settled = told;
        !told
    }
}

fn is_text(def: &StructDef, group: usize) -> bool {
    let is_text = |&leaf: &usize| matches!(def.leaves[leaf].ty, LeafType::Text(_));
    def.groups[group].leaves.iter().all(is_text)
}
