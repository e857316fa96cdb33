//! An entity's inputs over time, as a list of changes.

use std::collections::VecDeque;

use super::kind::{SimulatedKind, has_buttons};
use crate::time::Seconds;
use crate::wire::input_changes::{InputChange, Inputs};

/// An analogue input that has changed within this time is in mid-movement.
const MOVING_TIME: Seconds = 0.1;

/// In order of tick, and never empty. The first change also stands for all earlier ticks.
#[derive(Debug, Clone)]
pub(crate) struct InputLog(VecDeque<InputChange>);

impl InputLog {
    pub fn new(first: InputChange) -> Self {
        Self([first].into())
    }

    /// The inputs of a tick.
    pub fn at(&self, sim: SimulatedKind, tick: i64) -> Inputs {
        let change = &self.0[self.first_after(tick).saturating_sub(1)];
        match change.tick == tick || sim.simulated.pulses.is_empty() {
            true => change.inputs.clone(),
            false => sim.without_pulses(&change.inputs),
        }
    }

    pub fn last(&self) -> &InputChange {
        &self.0[self.0.len() - 1]
    }

    /// The changes at later ticks than this.
    pub fn after(&self, tick: i64) -> impl DoubleEndedIterator<Item = &InputChange> {
        self.0.range(self.first_after(tick).max(1)..)
    }

    /// The later changes, with their ticks counted from this one, as the wire has them.
    pub fn relative_to(&self, tick: i64) -> impl Iterator<Item = InputChange> {
        let later = self.0.range(self.first_after(tick)..);
        later.map(move |change| InputChange { tick: change.tick - tick, ..change.clone() })
    }

    /// Adds a change, in place of any at its tick or later.
    pub fn push(&mut self, change: InputChange) {
        self.0.truncate(self.first_after(change.tick - 1));
        self.0.push_back(change);
    }

    /// Takes back the last change, unless it is the only one.
    pub fn pop(&mut self) {
        self.0.truncate((self.0.len() - 1).max(1));
    }

    /// Replaces all from the start of `newer` on. Returns the first tick whose inputs that changes.
    pub fn splice(&mut self, sim: SimulatedKind, newer: Self) -> Option<i64> {
        let from = newer.0[0].tick;
        let changes = self.0.range(self.first_after(from - 1)..).chain(&newer.0);
        // The end of a pulse cannot differ unless the pulse does.
        let differs = |&tick: &i64| self.at(sim, tick) != newer.at(sim, tick);
        let first_difference = changes.map(|change| change.tick).filter(differs).min();
        newer.0.into_iter().for_each(|change| self.push(change));
        first_difference
    }

    /// Drops the changes that no tick from this one on needs.
    pub fn forget_before(&mut self, tick: i64) {
        self.0.drain(..self.first_after(tick).saturating_sub(1));
    }

    /// Of the changes before a tick, keeps only the first, the last, and at most `most` that have a press.
    pub fn keep_presses_before(&mut self, sim: SimulatedKind, tick: i64, most: usize) {
        let mut index = 1;
        while self.0.get(index + 1).is_some_and(|next| next.tick < tick) {
            let [before, change, after] =
                [index - 1, index, index + 1].map(|it| &self.0[it].inputs);
            let is_press =
                |input| sim.is_press(input, [before, change, after].map(|it| it.0[input]));
            if index <= most && (0..change.0.len()).any(is_press) {
                index += 1;
            } else {
                self.0.remove(index);
            }
        }
    }

    /// Moves every change by so many ticks.
    pub fn shift(&mut self, ticks: i64) {
        self.0.iter_mut().for_each(|change| change.tick += ticks);
    }

    /// Whether the change at a tick is sudden, as a key's is, and so should be sent at once. The next
    /// small step of a mouse or a stick is not.
    pub fn is_sudden(&self, sim: SimulatedKind, tick: i64) -> bool {
        let earlier = tick - 1 - sim.ticks(MOVING_TIME).max(1);
        let [now, before] = [tick, tick - 1].map(|tick| self.at(sim, tick));
        let was_still = |index: usize| {
            let mut recent = self
                .0
                .range(self.first_after(earlier).saturating_sub(1)..self.first_after(tick - 1));
            recent.all(|change| change.inputs.0[index] == before.0[index])
        };
        now != sim.without_pulses(&now)
            || sim.simulated.inputs.iter().enumerate().any(|(index, &leaf)| {
                let (leaf, from, to) = (&sim.def.leaves[leaf], before.0[index], now.0[index]);
                let is_key = !leaf.is_float()
                    && !leaf.wraps
                    && (has_buttons(leaf) || from.unsigned_abs().max(to.unsigned_abs()) <= 1);
                from != to && (is_key || was_still(index))
            })
    }

    fn first_after(&self, tick: i64) -> usize {
        match self.0.back() {
            Some(last) if last.tick <= tick => self.0.len(),
            _ => self.0.partition_point(|change| change.tick <= tick),
        }
    }
}
