//! An entity as its writer has it: the truth, and what viewers were last told.

mod gait;
mod hands;
mod news;
pub(crate) mod tolerance;

use glam::DVec3;
use panzer_schema::model::{Quantity, Shape, StructDef};

use self::gait::Gait;
pub(crate) use self::hands::{Hands, Reading, Writing};
use crate::catalog::{Groups, copy_group, same_group};
use crate::motion::{self, Motion};
use crate::riding;
use crate::time::{Gate, Seconds, to_wire_time};
use crate::wire::message::Sample;
use crate::wire::motion_header::MotionHeader;
use crate::wire::payload;

/// The most that a spawn ages before the end of its frame. Nobody has seen it until then, so after
/// a longer frame a bullet would skip its flight, or its whole life.
const HEAD_START: Seconds = 0.1;

#[derive(Debug, Clone)]
struct Tracker {
    sample: Sample,
    /// When the truth was as it is stored.
    observed_at: Seconds,
    changed_at: Seconds,
    /// Whether the truth was observed since the last look for news.
    fresh: bool,
    /// Whether it has changed since the last look that its rate allowed.
    unexamined: bool,
    /// Whether it is news whatever its value, since viewers may not have the sample.
    owed: bool,
    /// Whether the sample is a teleport.
    jumped: bool,
    /// Whether viewers have the truth, and it is not moving.
    settled: bool,
    /// The sample's lead.
    told: MotionHeader,
    /// The truth's. It has a boost only while the truth is someone else's sample.
    truth: MotionHeader,
    /// One for each quantity.
    gaits: Vec<Gait>,
    gate: Gate,
}

impl Tracker {
    fn tell(&mut self, def: &StructDef, group: usize, sample: Sample) {
        let told = MotionHeader::of(&def.groups[group], &sample.payload);
        (self.jumped, self.unexamined, self.owed) =
            (told.teleport_count != self.told.teleport_count, false, false);
        (self.told, self.sample) = (told, sample);
    }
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
            unexamined: false,
            owed: false,
            jumped: false,
            settled: motion::is_group_at_rest(def, group, record),
            told: MotionHeader::default(),
            truth: MotionHeader::default(),
            gaits: vec![Gait::default(); def.groups[group].quantities.len()],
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

    pub fn motion_header(&self, group: usize) -> MotionHeader {
        self.trackers[group].told
    }

    /// Whether a group's sample is a teleport.
    pub fn has_jumped(&self, group: usize) -> bool {
        self.trackers[group].jumped
    }

    pub fn observed_at(&self, group: usize) -> Seconds {
        self.trackers[group].observed_at
    }

    /// Writes one group, as it is predicted to be at `now`, into `record`.
    pub fn read(&self, def: &StructDef, group: usize, now: Seconds, record: &mut [u8]) {
        copy_group(def, group, &self.truth, record);
        let tracker = &self.trackers[group];
        motion::advance_group(def, group, record, tracker.truth.boost, now - tracker.observed_at);
    }

    /// Each group as viewers were last told it.
    pub fn told(&self) -> &[u8] {
        &self.told
    }

    pub fn motion(
        &self,
        def: &StructDef,
        group: usize,
        quantity: &Quantity,
        now: Seconds,
    ) -> Motion {
        let tracker = &self.trackers[group];
        let truth = Motion::of_sample(def, quantity, &self.truth, tracker.truth.boost);
        truth.advanced(now - tracker.observed_at).confined(def, quantity)
    }

    pub fn is_moving(&self, def: &StructDef, group: usize) -> bool {
        self.motion_header(group).boost != DVec3::ZERO
            || !motion::is_group_at_rest(def, group, &self.told)
    }

    /// Whether the truth will read the same at any time.
    pub fn is_at_rest(&self, def: &StructDef) -> bool {
        self.trackers.iter().enumerate().all(|(group, tracker)| {
            tracker.truth.boost == DVec3::ZERO && motion::is_group_at_rest(def, group, &self.truth)
        })
    }

    pub fn is_settled(&self, groups: Groups) -> bool {
        groups.iter().all(|group| self.trackers[group].settled)
    }

    /// Takes one group of `record` as the truth at `time`.
    pub fn observe(&mut self, def: &StructDef, group: usize, record: &[u8], time: Seconds) {
        let (tracker, mut jumped) = (&mut self.trackers[group], false);
        // Boarding changes what the position counts from, and is no teleport.
        let boards = !riding::same_parent(def, group, record, &self.truth);
        let lines = def.groups[group].quantities.iter().zip(&mut tracker.gaits).filter(|_| !boards);
        for (quantity, gait) in lines.filter(|(quantity, _)| quantity.shape == Shape::Line) {
            let motions = [&self.truth, record].map(|bytes| Motion::read(def, quantity, bytes));
            jumped |= gait.watch(def, quantity, motions, (time - tracker.observed_at).max(0.0));
        }
        if !same_group(def, group, record, &self.truth) || tracker.truth.boost != DVec3::ZERO {
            copy_group(def, group, record, &mut self.truth);
            (tracker.changed_at, tracker.settled, tracker.unexamined) = (time, false, true);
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
        if !def.groups[group].quantities.is_empty() {
            (tracker.truth, tracker.settled) = (tracker.told.after_a_teleport(), false);
        }
    }

    /// Takes someone else's sample as both the truth and what viewers are told.
    pub fn adopt(&mut self, def: &StructDef, group: usize, sample: Sample) {
        payload::apply(def, group, &sample.payload, &mut self.told);
        copy_group(def, group, &self.told, &mut self.truth);
        let tracker = &mut self.trackers[group];
        (tracker.observed_at, tracker.changed_at) = (sample.time, sample.time);
        (tracker.fresh, tracker.settled) = (false, false);
        tracker.tell(def, group, sample);
        tracker.truth = tracker.told;
    }

    /// Like [`Self::adopt`], but of the truth it changes only some leaves, as of `now`.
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
        let tracker = &mut self.trackers[group];
        (tracker.observed_at, tracker.changed_at) = (now, now);
        (tracker.truth, tracker.owed) = (tracker.truth.unboosted(), true);
    }

    /// Makes these groups news, whatever viewers are thought to have.
    pub fn owe(&mut self, groups: Groups) {
        for group in groups.iter() {
            (self.trackers[group].owed, self.trackers[group].unexamined) = (true, true);
        }
    }

    /// Follows a step of the clock. Nothing moves by it, so viewers must be told anew of what moves.
    pub fn shift(&mut self, def: &StructDef, step: Seconds) {
        for group in 0..self.group_count() {
            let (moving, tracker) = (self.is_moving(def, group), &mut self.trackers[group]);
            for time in
                [&mut tracker.sample.time, &mut tracker.observed_at, &mut tracker.changed_at]
            {
                *time += step;
            }
            (tracker.gate, tracker.owed) = (Gate::default(), tracker.owed || moving);
        }
    }

    /// Dates a spawn later if its frame, which ends `now`, was long. Returns by how much.
    pub fn postpone(&mut self, def: &StructDef, now: Seconds) -> Option<Seconds> {
        let written = self.trackers.iter().map(|it| it.observed_at).reduce(f64::max)?;
        let delay = Some(to_wire_time(now - HEAD_START - written)).filter(|&it| it > 0.0)?;
        self.shift(def, delay);
        Some(delay)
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
        let payload =
            payload::encode(def, group, &self.told, MotionHeader { boost, ..tracker.truth });
        payload::apply(def, group, &payload, &mut self.told);
        tracker.tell(def, group, Sample { time, payload });
    }
}
