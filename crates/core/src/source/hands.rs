//! Who moves an entity between writes: the game, or its velocity.
//!
//! A game writes whole structs, so what it means must be read from the values. A position that it
//! writes back as it read it has been left alone, and carries on. One that it steps along its
//! velocity is in its hands: until the next step is overdue it reads as it was written, or the game
//! would add its step to ours. The same goes for angles and rotations.

use glam::DVec3;
use panzer_schema::model::{Quantity, Shape, StructDef};

use super::Source;
use crate::catalog::Groups;
use crate::motion::Motion;
use crate::time::Seconds;

/// The shortest and the longest step that a game is taken to make.
const SHORTEST_STEP: Seconds = 0.0005;
const LONGEST_STEP: Seconds = 0.3;
/// A step is overdue after this many times its length.
const OVERDUE: f64 = 1.5;
/// A game that stops stepping but goes on writing has either let go or met a wall. It is shown
/// this much of the movement, too little to see, and tells which by keeping or undoing it.
const NUDGE: Seconds = 0.001;

/// The frame or tick in which a game reads.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Reading {
    pub now: Seconds,
    /// The one before it. A grip is judged by this, so that a long frame does not end it.
    pub before: Seconds,
}

impl Reading {
    pub fn shifted(self, step: Seconds) -> Self {
        Self { now: self.now + step, before: self.before + step }
    }
}

/// When a game writes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Writing {
    /// What it had read by then.
    pub reading: Reading,
    /// When a step of its own ends.
    pub step_time: Seconds,
    /// When anything else that it writes is true.
    pub time: Seconds,
}

/// The game's hold on one quantity.
#[derive(Debug, Clone, Copy)]
struct Grip {
    /// The frame in which it last moved it.
    moved_at: Seconds,
    /// The time between its steps, or 0 if it is not stepping.
    pace: Seconds,
    /// The same, when it last was. It is expected to step again as soon as it sets a velocity.
    habit: Seconds,
    /// The frame in which it last wrote it unchanged while holding it.
    idled_at: Seconds,
    /// Whether it has put it back where it was, so that writing it unchanged means "stay".
    pinned: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Hold {
    Firm,
    Doubtful,
    None,
}

impl Grip {
    const LOOSE: Self = Self {
        moved_at: f64::NEG_INFINITY,
        pace: 0.0,
        habit: 0.0,
        idled_at: f64::NEG_INFINITY,
        pinned: false,
    };

    fn hold(&self, reading: Reading) -> Hold {
        let lasts =
            |since: Seconds| self.pace > 0.0 && reading.before < since + OVERDUE * self.pace;
        match (lasts(self.moved_at), lasts(self.idled_at)) {
            (true, _) => Hold::Firm,
            (false, true) => Hold::Doubtful,
            (false, false) => Hold::None,
        }
    }

    /// Takes a write that leaves the value as it was read. It `sets_off` if it gives it a velocity from
    /// rest. Returns whether it is to stay there.
    fn idle(&mut self, reading: Reading, sets_off: bool) -> bool {
        match self.hold(reading) {
            // If no step follows, the habit is over.
            _ if sets_off && self.habit > 0.0 => {
                *self = Self { moved_at: reading.now, pace: self.habit, ..Self::LOOSE }
            }
            Hold::Firm if self.pinned => self.moved_at = reading.now,
            Hold::Firm => self.idled_at = reading.now,
            Hold::Doubtful | Hold::None => {
                *self = Self { moved_at: self.moved_at, habit: self.habit, ..Self::LOOSE }
            }
        }
        self.pinned
    }

    /// Takes a write that changes the value. Returns whether it is a step.
    fn moved(&mut self, stroke: Stroke, reading: Reading) -> bool {
        let (since, step) = (reading.now - self.moved_at, stroke.step());
        let in_hand = self.hold(reading) != Hold::None;
        let pace = match step {
            _ if in_hand && since == 0.0 => self.pace.max(step.unwrap_or(0.0)),
            _ if in_hand => since.max(step.unwrap_or(0.0)),
            _ if stroke.puts_back && since < LONGEST_STEP => since,
            Some(step) if self.moved_at >= reading.before || stroke.outruns_velocity(step) => step,
            Some(_) | None => 0.0,
        };
        let (pace, pinned) = (pace.min(LONGEST_STEP), stroke.puts_back);
        let habit = if pace > 0.0 && !pinned { step.unwrap_or(self.habit) } else { self.habit };
        *self = Self { moved_at: reading.now, pace, habit, pinned, ..Self::LOOSE };
        in_hand || step.is_some()
    }
}

/// One write that changes a quantity's value.
#[derive(Clone, Copy)]
struct Stroke {
    seen: Motion,
    written: Motion,
    /// Where its velocity would have taken it by the time that a step ends.
    coasted: Motion,
    /// Whether the value is the one that the game wrote last time.
    puts_back: bool,
}

impl Stroke {
    /// For how long it would have to go at its velocity, if that is what the change looks like.
    fn step(&self) -> Option<Seconds> {
        let change = self.written.offset_from(&self.seen);
        // Along a wall, it is stepped on one axis alone.
        let rate = DVec3::select(change.cmpeq(DVec3::ZERO), DVec3::ZERO, self.written.rate);
        let step = change.dot(rate) / rate.length_squared();
        let is_along = (change - rate * step).length() < 0.5 * change.length();
        // Moving it back out of a wall is no step, though it is along the rebound.
        (is_along && change.dot(self.seen.rate) >= 0.0)
            .then_some(step)
            .filter(|it| (SHORTEST_STEP..=LONGEST_STEP).contains(it))
    }

    /// Whether the game has added its step to ours. One that keeps its own copy has not.
    fn outruns_velocity(&self, step: Seconds) -> bool {
        let rate = self.written.rate;
        self.written.offset_from(&self.coasted).dot(rate) > 0.25 * step * rate.length_squared()
    }
}

#[derive(Debug)]
pub(crate) struct Hands {
    /// Each quantity as the game last moved it.
    held: Vec<u8>,
    /// One for each of [`coasting`].
    grips: Vec<Grip>,
    seen: Vec<u8>,
}

impl Hands {
    pub fn new(def: &StructDef, record: &[u8]) -> Self {
        let grips = coasting(def).map(|_| Grip::LOOSE).collect();
        Self { held: record.to_vec(), grips, seen: record.to_vec() }
    }

    /// Has `source` observe some groups of `record`, in which whatever the game has left alone is
    /// first brought up to date. Returns whether the game has moved anything itself.
    pub fn write(
        &mut self,
        def: &StructDef,
        source: &mut Source,
        groups: Groups,
        record: &mut [u8],
        at: Writing,
    ) -> bool {
        let mut seen = std::mem::take(&mut self.seen);
        groups.iter().for_each(|group| source.read(def, group, at.reading.now, &mut seen));
        self.overlay(def, at.reading, &mut seen);

        let mut moved_any = false;
        for group in groups.iter() {
            // A bit for each of the group's quantities.
            let (mut time, mut left) = (at.time, 0u64);
            let quantities =
                || coasting(def).enumerate().filter(|(_, (of, _))| *of == group).enumerate();
            for (bit, (index, (_, quantity))) in quantities() {
                let is_as_in = |other: &[u8]| {
                    quantity.value.iter().all(|&leaf| def.leaves[leaf].same(record, other))
                };
                let grip = &mut self.grips[index];
                let (moved, stepped) = if is_as_in(&seen) {
                    let [before, after] =
                        [&seen, &*record].map(|it| Motion::read(def, quantity, it).is_at_rest());
                    let stays = grip.idle(at.reading, before && !after);
                    (stays, stays)
                } else {
                    let [seen, written] =
                        [&seen, &*record].map(|bytes| Motion::read(def, quantity, bytes));
                    let coasted = source.motion(def, group, quantity, at.step_time);
                    (
                        true,
                        grip.moved(
                            Stroke { seen, written, coasted, puts_back: is_as_in(&self.held) },
                            at.reading,
                        ),
                    )
                };
                let leaves = quantity
                    .value
                    .iter()
                    .filter(|_| moved || grip.moved_at == at.reading.now)
                    .chain(quantity.rate.iter().flatten());
                leaves.for_each(|&leaf| def.leaves[leaf].copy(record, &mut self.held));
                time = if stepped { at.step_time } else { time };
                (moved_any, left) = (moved_any || moved, left | u64::from(!stepped) << bit);
            }
            for (_, (_, (_, quantity))) in quantities().filter(|(bit, _)| left >> bit & 1 == 1) {
                carry_on(def, quantity, source.motion(def, group, quantity, time), &seen, record);
            }
            source.observe(def, group, record, time);
        }
        self.seen = seen;
        moved_any
    }

    /// Puts what the game holds back into a record that has been brought to the present.
    pub fn overlay(&self, def: &StructDef, reading: Reading, record: &mut [u8]) {
        for ((_, quantity), grip) in coasting(def).zip(&self.grips) {
            let hold = grip.hold(reading);
            if hold != Hold::None {
                held_leaves(quantity).for_each(|leaf| def.leaves[leaf].copy(&self.held, record));
            }
            if hold == Hold::Doubtful {
                Motion::read(def, quantity, record).advanced(NUDGE).write(def, quantity, record);
            }
        }
    }

    /// Whether the game holds nothing back.
    pub fn is_loose(&self, reading: Reading) -> bool {
        self.grips.iter().all(|grip| grip.hold(reading) == Hold::None)
    }

    /// Ends the game's hold on whatever has a leaf that someone else has `changed`.
    pub fn let_go(&mut self, def: &StructDef, changed: impl Fn(usize) -> bool) {
        for ((_, quantity), grip) in coasting(def).zip(&mut self.grips) {
            if held_leaves(quantity).any(&changed) {
                *grip = Grip::LOOSE;
            }
        }
    }

    /// Follows a step of the clock.
    pub fn shift(&mut self, step: Seconds) {
        for grip in &mut self.grips {
            (grip.moved_at, grip.idled_at) = (grip.moved_at + step, grip.idled_at + step);
        }
    }
}

/// The quantities that have a velocity, each with its group.
fn coasting(def: &StructDef) -> impl Iterator<Item = (usize, &Quantity)> {
    let groups = def.groups.iter().enumerate();
    let quantities =
        groups.flat_map(|(index, group)| group.quantities.iter().map(move |it| (index, it)));
    quantities.filter(|(_, quantity)| quantity.rate != [None; 3])
}

/// The leaves that prediction changes: the value, and a velocity that is steered.
fn held_leaves(quantity: &Quantity) -> impl Iterator<Item = usize> {
    let is_steered = quantity.steer.iter().any(Option::is_some);
    quantity.value.iter().chain(quantity.rate.iter().flatten().filter(move |_| is_steered)).copied()
}

/// Writes where a quantity has `coasted` to into those of its leaves that the game has left alone.
fn carry_on(def: &StructDef, quantity: &Quantity, coasted: Motion, seen: &[u8], record: &mut [u8]) {
    let is_left = |leaf: &usize| def.leaves[*leaf].same(record, seen);
    if coasted.is_at_rest()
        || (quantity.shape != Shape::Line && !quantity.value.iter().all(is_left))
    {
        return;
    }
    let mut motion = Motion::read(def, quantity, record);
    for axis in (0..quantity.value.len()).filter(|&axis| is_left(&quantity.value[axis])) {
        motion.value[axis] = coasted.value[axis];
    }
    if quantity.value.iter().chain(quantity.rate.iter().flatten()).all(is_left) {
        motion.rate = coasted.rate;
    }
    motion.write(def, quantity, record);
}

#[cfg(test)]
mod tests;
