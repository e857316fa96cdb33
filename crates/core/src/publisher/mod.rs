//! The writer's side of dead reckoning.
//!
//! A [`Publisher`] keeps an entity's true state, and the samples that were last published. It
//! predicts from those samples as viewers do, and publishes a new one when the prediction drifts
//! too far.

mod motion_estimator;
mod polling;
pub(crate) mod tolerance;
mod write_detector;

use glam::DVec3;
use panzer_schema::model::{Quantity, Shape, StructDef};

use self::motion_estimator::MotionEstimator;
pub(crate) use self::write_detector::{ReadTime, WriteDetector, WriteTime};
use crate::groups::{Groups, copy_group, same_group};
use crate::motion::{self, Motion};
use crate::riding;
use crate::time::{Seconds, Throttle, to_wire_time};
use crate::wire::motion_header::MotionHeader;
use crate::wire::payload;
use crate::wire::sample::Sample;

/// The oldest that a spawn can be at the end of its frame. Nobody has seen it before then, so after
/// a longer frame a bullet would skip its flight, or its whole life.
const MAX_SPAWN_AGE: Seconds = 0.1;

#[derive(Debug, Clone)]
struct GroupState {
    sample: Sample,
    /// The time at which the stored true state was true.
    observed_at: Seconds,
    changed_at: Seconds,
    /// Whether the true state was observed since the last poll.
    is_fresh: bool,
    /// Whether the true state has changed since the last poll that the group's rate allowed.
    has_unchecked_write: bool,
    /// Whether it must be published even if it is unchanged, since viewers may not have the sample.
    is_forced: bool,
    /// Whether the sample is a teleport.
    is_teleport: bool,
    /// Whether viewers have the true state, and it is at rest.
    is_settled: bool,
    /// The sample's motion header.
    published_header: MotionHeader,
    /// The true state's motion header. It has a boost only if the true state was adopted from
    /// another end's sample.
    truth_header: MotionHeader,
    /// One for each quantity.
    estimators: Vec<MotionEstimator>,
    throttle: Throttle,
}

impl GroupState {
    fn set_sample(&mut self, def: &StructDef, group: usize, sample: Sample) {
        let header = MotionHeader::of(&def.groups[group], &sample.payload);
        self.is_teleport = header.teleport_count != self.published_header.teleport_count;
        self.has_unchecked_write = false;
        self.is_forced = false;
        self.published_header = header;
        self.sample = sample;
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Publisher {
    truth: Vec<u8>,
    /// The samples, decoded: what viewers predict from.
    published: Vec<u8>,
    groups: Vec<GroupState>,
}

impl Publisher {
    pub fn new(def: &StructDef, record: &[u8], now: Seconds) -> Self {
        let state = |group: usize| GroupState {
            sample: Sample { time: now, payload: Default::default() },
            observed_at: now,
            changed_at: now,
            is_fresh: false,
            has_unchecked_write: false,
            is_forced: false,
            is_teleport: false,
            is_settled: motion::is_group_at_rest(def, group, record),
            published_header: MotionHeader::default(),
            truth_header: MotionHeader::default(),
            estimators: vec![MotionEstimator::default(); def.groups[group].quantities.len()],
            throttle: Throttle::default(),
        };
        let groups = (0..def.groups.len()).map(state).collect();
        // Whatever the game had in the struct's padding stays out.
        let mut truth = vec![0; def.size];
        (0..def.groups.len()).for_each(|group| copy_group(def, group, record, &mut truth));
        let mut publisher = Self { published: truth.clone(), truth, groups };
        (0..def.groups.len()).for_each(|group| publisher.publish(def, group, now));
        publisher
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    pub fn sample(&self, group: usize) -> &Sample {
        &self.groups[group].sample
    }

    pub fn motion_header(&self, group: usize) -> MotionHeader {
        self.groups[group].published_header
    }

    /// Whether a group's sample is a teleport.
    pub fn is_teleport(&self, group: usize) -> bool {
        self.groups[group].is_teleport
    }

    pub fn observed_at(&self, group: usize) -> Seconds {
        self.groups[group].observed_at
    }

    pub fn changed_at(&self, group: usize) -> Seconds {
        self.groups[group].changed_at
    }

    /// Writes one group, as it is predicted to be at `now`, into `record`.
    pub fn read(&self, def: &StructDef, group: usize, now: Seconds, record: &mut [u8]) {
        copy_group(def, group, &self.truth, record);
        let state = &self.groups[group];
        motion::advance_group(
            def,
            group,
            record,
            state.truth_header.boost,
            now - state.observed_at,
        );
    }

    /// Like [`Self::read`] for every group, and faster.
    pub fn record(&self, def: &StructDef, now: Seconds) -> Vec<u8> {
        let mut record = self.truth.clone();
        for (group, state) in self.groups.iter().enumerate() {
            let boost = state.truth_header.boost;
            if !state.is_settled || boost != DVec3::ZERO {
                motion::advance_group(def, group, &mut record, boost, now - state.observed_at);
            }
        }
        record
    }

    /// The record of the published samples.
    pub fn published(&self) -> &[u8] {
        &self.published
    }

    pub fn motion(
        &self,
        def: &StructDef,
        group: usize,
        quantity: &Quantity,
        now: Seconds,
    ) -> Motion {
        let state = &self.groups[group];
        let truth = Motion::of_sample(def, quantity, &self.truth, state.truth_header.boost);
        truth.advanced(now - state.observed_at).confined(def, quantity)
    }

    pub fn is_moving(&self, def: &StructDef, group: usize) -> bool {
        self.motion_header(group).boost != DVec3::ZERO
            || !motion::is_group_at_rest(def, group, &self.published)
    }

    /// Whether the true state reads the same at any time.
    pub fn is_at_rest(&self, def: &StructDef) -> bool {
        self.groups.iter().enumerate().all(|(group, state)| {
            state.truth_header.boost == DVec3::ZERO
                && motion::is_group_at_rest(def, group, &self.truth)
        })
    }

    pub fn is_settled(&self, groups: Groups) -> bool {
        groups.iter().all(|group| self.groups[group].is_settled)
    }

    /// Adopts one group of `record` as the true state at `time`.
    pub fn observe(&mut self, def: &StructDef, group: usize, record: &[u8], time: Seconds) {
        let (state, mut is_teleport) = (&mut self.groups[group], false);
        // A change of parent changes what the position is relative to, and is not a teleport.
        let boards = !riding::same_parent(def, group, record, &self.truth);
        let lines =
            def.groups[group].quantities.iter().zip(&mut state.estimators).filter(|_| !boards);
        for (quantity, estimator) in lines.filter(|(quantity, _)| quantity.shape == Shape::Line) {
            let before = Motion::read(def, quantity, &self.truth);
            let after = Motion::read(def, quantity, record);
            let elapsed = (time - state.observed_at).max(0.0);
            is_teleport |= estimator.watch(def, quantity, before, after, elapsed);
        }
        if !same_group(def, group, record, &self.truth) || state.truth_header.boost != DVec3::ZERO {
            copy_group(def, group, record, &mut self.truth);
            state.changed_at = time;
            state.is_settled = false;
            state.has_unchecked_write = true;
        }
        state.observed_at = time;
        state.is_fresh = true;
        state.truth_header = state.truth_header.unboosted();
        if is_teleport {
            self.mark_teleport(def, group);
        }
    }

    /// Makes viewers snap to the group's next sample.
    pub fn mark_teleport(&mut self, def: &StructDef, group: usize) {
        let state = &mut self.groups[group];
        if !def.groups[group].quantities.is_empty() {
            state.truth_header = state.published_header.after_a_teleport();
            state.is_settled = false;
        }
    }

    /// Takes another end's sample as both the true state and the published one.
    pub fn adopt(&mut self, def: &StructDef, group: usize, sample: Sample) {
        payload::apply(def, group, &sample.payload, &mut self.published);
        copy_group(def, group, &self.published, &mut self.truth);
        let state = &mut self.groups[group];
        state.observed_at = sample.time;
        state.changed_at = sample.time;
        state.is_fresh = false;
        state.is_settled = false;
        state.set_sample(def, group, sample);
        state.truth_header = state.published_header;
    }

    /// Takes one group of `record` as the true state at `time`, however it got there, and publishes it.
    pub fn replace(&mut self, def: &StructDef, group: usize, record: &[u8], time: Seconds) {
        let payload = payload::encode(def, group, record, self.motion_header(group).unboosted());
        self.adopt(def, group, Sample { time: to_wire_time(time), payload });
        copy_group(def, group, record, &mut self.truth);
    }

    /// Like [`Self::adopt`], but changes only these leaves of the true state, as of `now`.
    pub fn amend(
        &mut self,
        def: &StructDef,
        group: usize,
        sample: Sample,
        leaves: &[usize],
        now: Seconds,
    ) {
        let (mut ours, mut theirs) = (self.truth.clone(), self.truth.clone());
        self.read(def, group, now, &mut ours);
        self.adopt(def, group, sample);
        self.read(def, group, now, &mut theirs);
        leaves.iter().for_each(|&leaf| def.leaves[leaf].copy(&theirs, &mut ours));
        copy_group(def, group, &ours, &mut self.truth);
        let state = &mut self.groups[group];
        state.observed_at = now;
        state.changed_at = now;
        state.truth_header = state.truth_header.unboosted();
        state.is_forced = true;
    }

    /// Has the next poll publish these groups, whatever viewers are thought to have.
    pub fn force(&mut self, groups: Groups) {
        for group in groups.iter() {
            self.groups[group].is_forced = true;
            self.groups[group].has_unchecked_write = true;
        }
    }

    /// Shifts all times after the clock has stepped. The entity does not move by that, so the
    /// groups that are in motion must be published again.
    pub fn shift(&mut self, def: &StructDef, step: Seconds) {
        for group in 0..self.group_count() {
            let (moving, state) = (self.is_moving(def, group), &mut self.groups[group]);
            for time in [&mut state.sample.time, &mut state.observed_at, &mut state.changed_at] {
                *time += step;
            }
            state.throttle = Throttle::default();
            state.is_forced = state.is_forced || moving;
        }
    }

    /// Dates a spawn later if its frame, which ends `now`, was long. Returns by how much.
    pub fn postpone(&mut self, def: &StructDef, now: Seconds) -> Option<Seconds> {
        let written = self.groups.iter().map(|it| it.observed_at).reduce(f64::max)?;
        let delay = Some(to_wire_time(now - MAX_SPAWN_AGE - written)).filter(|&it| it > 0.0)?;
        self.shift(def, delay);
        Some(delay)
    }

    /// Publishes a group's true state as of `time`.
    pub fn publish(&mut self, def: &StructDef, group: usize, time: Seconds) {
        self.publish_boosted(def, group, time, DVec3::ZERO);
    }

    fn publish_boosted(&mut self, def: &StructDef, group: usize, time: Seconds, boost: DVec3) {
        let state = &mut self.groups[group];
        copy_group(def, group, &self.truth, &mut self.published);
        motion::advance_group(
            def,
            group,
            &mut self.published,
            state.truth_header.boost,
            time - state.observed_at,
        );
        let payload = payload::encode(
            def,
            group,
            &self.published,
            MotionHeader { boost, ..state.truth_header },
        );
        payload::apply(def, group, &payload, &mut self.published);
        state.set_sample(def, group, Sample { time: to_wire_time(time), payload });
    }
}
