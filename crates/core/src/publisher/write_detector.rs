//! Write detection: whether the game moves a position itself, or leaves it to its velocity.
//!
//! A game writes whole structs, so its intent must be inferred from the values. If it writes a
//! position back as it read it, dead reckoning moves the position. If it adds `vx * dt`, the game
//! is *stepping* the position. Until the next step is overdue, the position then reads as it was
//! written. Otherwise the game would add its step on top of dead reckoning. The same goes for
//! angles and rotations.

use glam::DVec3;
use panzer_schema::model::{Quantity, Shape, StructDef};

use super::Publisher;
use crate::groups::Groups;
use crate::motion::Motion;
use crate::time::Seconds;

/// The shortest and the longest step that a game is taken to make.
const SHORTEST_STEP: Seconds = 0.0005;
pub(super) const MAX_STEP: Seconds = 0.3;
/// A step is overdue after this many times its length.
const OVERDUE: f64 = 1.5;
/// A game that stops stepping but goes on writing has either finished stepping or met a wall. To
/// find out, it is shown this much of the movement, which is too little to see. A game at a wall
/// undoes that.
const PROBE: Seconds = 0.001;

/// The frame or tick in which a game reads an entity.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ReadTime {
    pub now: Seconds,
    /// The previous frame. A step is overdue only as of that, so that one long frame does not end
    /// the stepping.
    pub before: Seconds,
}

impl ReadTime {
    pub fn shifted(self, step: Seconds) -> Self {
        Self { now: self.now + step, before: self.before + step }
    }
}

/// When a game writes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct WriteTime {
    /// The frame in which it read what it writes.
    pub read_time: ReadTime,
    /// The time at which a position that it has stepped is true.
    pub step_time: Seconds,
    /// The time at which anything else that it writes is true.
    pub time: Seconds,
}

impl WriteTime {
    /// For a write that is all true at the time of the read.
    pub fn at(read_time: ReadTime) -> Self {
        Self { read_time, step_time: read_time.now, time: read_time.now }
    }
}

/// Tracks whether the game is stepping one quantity.
#[derive(Debug, Clone, Copy)]
struct StepTracker {
    /// The frame in which the game last changed the value.
    moved_at: Seconds,
    /// The time between the game's steps, or 0 if it is not stepping.
    step_period: Seconds,
    /// The period when it last was stepping. It is expected to step again as soon as it sets a
    /// velocity.
    last_step_period: Seconds,
    /// The frame in which the game, while stepping, last wrote the value unchanged.
    unchanged_at: Seconds,
    /// Whether the game has undone a movement, as at a wall. Writing the value unchanged then means
    /// "stay here".
    is_pinned: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Stepping {
    Active,
    /// Its step is overdue, but it still writes. See [`PROBE`].
    Uncertain,
    Idle,
}

impl StepTracker {
    const IDLE: Self = Self {
        moved_at: f64::NEG_INFINITY,
        step_period: 0.0,
        last_step_period: 0.0,
        unchanged_at: f64::NEG_INFINITY,
        is_pinned: false,
    };

    fn stepping(&self, read_time: ReadTime) -> Stepping {
        let lasts = |since: Seconds| {
            self.step_period > 0.0 && read_time.before < since + OVERDUE * self.step_period
        };
        match (lasts(self.moved_at), lasts(self.unchanged_at)) {
            (true, _) => Stepping::Active,
            (false, true) => Stepping::Uncertain,
            (false, false) => Stepping::Idle,
        }
    }

    fn steps_every_frame(&self, read_time: ReadTime) -> bool {
        self.stepping(read_time) == Stepping::Active
            && self.step_period <= OVERDUE * (read_time.now - read_time.before)
    }

    /// Handles a write that leaves the value as it was read, and may give it a velocity from rest.
    /// Returns whether the value is to stay where it is.
    fn note_unchanged(&mut self, read_time: ReadTime, starts_moving: bool) -> bool {
        match self.stepping(read_time) {
            // If no step follows, the game is not expected to step the next time.
            _ if starts_moving && self.last_step_period > 0.0 => {
                *self = Self {
                    moved_at: read_time.now,
                    step_period: self.last_step_period,
                    ..Self::IDLE
                }
            }
            Stepping::Active if self.is_pinned => self.moved_at = read_time.now,
            Stepping::Active => self.unchanged_at = read_time.now,
            Stepping::Uncertain | Stepping::Idle => {
                *self = Self {
                    moved_at: self.moved_at,
                    last_step_period: self.last_step_period,
                    ..Self::IDLE
                }
            }
        }
        self.is_pinned
    }

    /// Handles a write that changes the value. Returns whether it is a step.
    fn note_changed(&mut self, change: ValueChange, read_time: ReadTime) -> bool {
        let (since, step) = (read_time.now - self.moved_at, change.step());
        let is_stepping = self.stepping(read_time) != Stepping::Idle;
        let step_period = match step {
            _ if is_stepping && since == 0.0 => self.step_period.max(step.unwrap_or(0.0)),
            _ if is_stepping => since.max(step.unwrap_or(0.0)),
            _ if change.repeats_last_write && since < MAX_STEP => since,
            Some(step) if self.moved_at >= read_time.before || change.outruns_velocity(step) => {
                step
            }
            Some(_) | None => 0.0,
        };
        let (step_period, is_pinned) = (step_period.min(MAX_STEP), change.repeats_last_write);
        let last_step_period = if step_period > 0.0 && !is_pinned {
            step.unwrap_or(self.last_step_period)
        } else {
            self.last_step_period
        };
        *self = Self {
            moved_at: read_time.now,
            step_period,
            last_step_period,
            is_pinned,
            ..Self::IDLE
        };
        is_stepping || step.is_some()
    }
}

/// One write that changes a quantity's value.
#[derive(Clone, Copy)]
struct ValueChange {
    seen: Motion,
    written: Motion,
    /// Where its velocity would have taken it by the time that a step ends.
    predicted: Motion,
    /// Whether the value is the one that the game wrote last time.
    repeats_last_write: bool,
}

impl ValueChange {
    /// The `dt` for which the change looks like `velocity * dt`, if it does.
    fn step(&self) -> Option<Seconds> {
        let change = self.written.offset_from(&self.seen);
        // Along a wall, it is stepped on one axis alone.
        let rate = DVec3::select(change.cmpeq(DVec3::ZERO), DVec3::ZERO, self.written.rate);
        let step = change.dot(rate) / rate.length_squared();
        let is_along = (change - rate * step).length() < 0.5 * change.length();
        // Moving it back out of a wall is no step, though it is along the rebound.
        (is_along && change.dot(self.seen.rate) >= 0.0)
            .then_some(step)
            .filter(|it| (SHORTEST_STEP..=MAX_STEP).contains(it))
    }

    /// Whether the game has added its step on top of dead reckoning. A game that keeps its own copy
    /// of the value has not.
    fn outruns_velocity(&self, step: Seconds) -> bool {
        let rate = self.written.rate;
        self.written.offset_from(&self.predicted).dot(rate) > 0.25 * step * rate.length_squared()
    }
}

#[derive(Debug)]
pub(crate) struct WriteDetector {
    /// Each quantity as the game last moved it.
    written: Vec<u8>,
    /// One for each of [`with_velocity`].
    trackers: Vec<StepTracker>,
    seen: Vec<u8>,
}

impl WriteDetector {
    pub fn new(def: &StructDef, record: &[u8]) -> Self {
        let trackers = with_velocity(def).map(|_| StepTracker::IDLE).collect();
        Self { written: record.to_vec(), trackers, seen: record.to_vec() }
    }

    /// Has `publisher` observe some groups of `record`. Whatever the game has left alone is first
    /// dead reckoned, in `record`. Returns whether the game has moved anything other than by a step.
    pub fn write(
        &mut self,
        def: &StructDef,
        publisher: &mut Publisher,
        groups: Groups,
        record: &mut [u8],
        at: WriteTime,
    ) -> bool {
        let mut seen = std::mem::take(&mut self.seen);
        groups.iter().for_each(|group| publisher.read(def, group, at.read_time.now, &mut seen));
        self.overlay(def, at.read_time, &mut seen);

        let mut has_jumped = false;
        for group in groups.iter() {
            // A bit for each of the group's quantities.
            let (mut left, mut step, mut last_step) = (0u64, None, None);
            let quantities =
                || with_velocity(def).enumerate().filter(|(_, (of, _))| *of == group).enumerate();
            let is_rate =
                |leaf| quantities().any(|(_, (_, (_, it)))| it.rate.contains(&Some(leaf)));
            let mut changed = def.groups[group]
                .leaves
                .iter()
                .filter(|&&leaf| !def.leaves[leaf].same(record, &seen));
            let is_stepping =
                |index: usize| self.trackers[index].stepping(at.read_time) != Stepping::Idle;
            // Between two of the game's steps, what it writes is still true of the last.
            let is_between_steps = quantities().any(|(_, (index, _))| is_stepping(index))
                && changed.all(|&leaf| is_rate(leaf));
            for (bit, (index, (_, quantity))) in quantities() {
                let is_as_in = |other: &[u8]| {
                    quantity.value.iter().all(|&leaf| def.leaves[leaf].same(record, other))
                };
                let tracker = &mut self.trackers[index];
                let (moved, stepped) = if is_as_in(&seen) {
                    let [before, after] =
                        [&seen, &*record].map(|it| Motion::read(def, quantity, it).is_at_rest());
                    let has_turned = quantity
                        .rate
                        .iter()
                        .flatten()
                        .any(|&it| !def.leaves[it].same(record, &seen));
                    // It has stepped by nothing, as at a wall.
                    let is_blocked = tracker.steps_every_frame(at.read_time)
                        && !before
                        && (has_turned || !is_between_steps);
                    let stays = tracker.note_unchanged(at.read_time, before && !after);
                    if is_between_steps
                        && !before
                        && tracker.stepping(at.read_time) != Stepping::Idle
                    {
                        last_step = Some(publisher.observed_at(group));
                    }
                    (stays, stays || is_blocked)
                } else {
                    let [seen, written] =
                        [&seen, &*record].map(|bytes| Motion::read(def, quantity, bytes));
                    let predicted = publisher.motion(def, group, quantity, at.step_time);
                    (
                        true,
                        tracker.note_changed(
                            ValueChange {
                                seen,
                                written,
                                predicted,
                                repeats_last_write: is_as_in(&self.written),
                            },
                            at.read_time,
                        ),
                    )
                };
                let leaves = quantity
                    .value
                    .iter()
                    .filter(|_| moved || tracker.moved_at == at.read_time.now)
                    .chain(quantity.rate.iter().flatten());
                leaves.for_each(|&leaf| def.leaves[leaf].copy(record, &mut self.written));
                step = step.or(stepped.then_some(at.step_time));
                has_jumped |= moved && !stepped;
                left |= u64::from(!stepped) << bit;
            }
            let time = step.or(last_step).unwrap_or(at.time);
            for (_, (_, (_, quantity))) in quantities().filter(|(bit, _)| left >> bit & 1 == 1) {
                dead_reckon(
                    def,
                    quantity,
                    publisher.motion(def, group, quantity, time),
                    &seen,
                    record,
                );
            }
            publisher.observe(def, group, record, time);
        }
        self.seen = seen;
        has_jumped
    }

    /// Overwrites, in a dead-reckoned record, the values that the game is stepping.
    pub fn overlay(&self, def: &StructDef, read_time: ReadTime, record: &mut [u8]) {
        for ((_, quantity), tracker) in with_velocity(def).zip(&self.trackers) {
            let stepping = tracker.stepping(read_time);
            if stepping != Stepping::Idle {
                predicted_leaves(quantity)
                    .for_each(|leaf| def.leaves[leaf].copy(&self.written, record));
            }
            if stepping == Stepping::Uncertain {
                Motion::read(def, quantity, record).advanced(PROBE).write(def, quantity, record);
            }
        }
    }

    /// Whether the game is stepping nothing.
    pub fn is_idle(&self, read_time: ReadTime) -> bool {
        self.trackers.iter().all(|tracker| tracker.stepping(read_time) == Stepping::Idle)
    }

    /// Forgets that the game was stepping any quantity of which another end has `changed` a leaf.
    pub fn reset(&mut self, def: &StructDef, changed: impl Fn(usize) -> bool) {
        for ((_, quantity), tracker) in with_velocity(def).zip(&mut self.trackers) {
            if predicted_leaves(quantity).any(&changed) {
                *tracker = StepTracker::IDLE;
            }
        }
    }

    /// Shifts all times after the clock has stepped.
    pub fn shift(&mut self, step: Seconds) {
        for tracker in &mut self.trackers {
            tracker.moved_at += step;
            tracker.unchanged_at += step;
        }
    }
}

/// The quantities that have a velocity, each with its group.
fn with_velocity(def: &StructDef) -> impl Iterator<Item = (usize, &Quantity)> {
    let groups = def.groups.iter().enumerate();
    let quantities =
        groups.flat_map(|(index, group)| group.quantities.iter().map(move |it| (index, it)));
    quantities.filter(|(_, quantity)| quantity.has_rate())
}

/// The leaves that prediction changes: the value, and a velocity that is steered.
fn predicted_leaves(quantity: &Quantity) -> impl Iterator<Item = usize> {
    let is_steered = quantity.steer.iter().any(Option::is_some);
    quantity.value.iter().chain(quantity.rate.iter().flatten().filter(move |_| is_steered)).copied()
}

/// Writes the `predicted` values into those leaves of a quantity that the game has left alone.
fn dead_reckon(
    def: &StructDef,
    quantity: &Quantity,
    predicted: Motion,
    seen: &[u8],
    record: &mut [u8],
) {
    let is_left = |leaf: &usize| def.leaves[*leaf].same(record, seen);
    if predicted.is_at_rest()
        || (quantity.shape != Shape::Line && !quantity.value.iter().all(is_left))
    {
        return;
    }
    let mut motion = Motion::read(def, quantity, record);
    for axis in (0..quantity.value.len()).filter(|&axis| is_left(&quantity.value[axis])) {
        motion.value[axis] = predicted.value[axis];
    }
    if quantity.value.iter().chain(quantity.rate.iter().flatten()).all(is_left) {
        motion.rate = predicted.rate;
    }
    motion.write(def, quantity, record);
}

#[cfg(test)]
mod tests;
