//! The input buffer: turns the inputs that a game writes in its frames into those of each tick.

use std::ops::Range;

use super::kind::SimulatedKind;
use crate::wire::input_changes::InputChange;

#[derive(Debug)]
pub(crate) struct InputBuffer {
    /// The first tick whose inputs are not yet decided.
    next: i64,
    /// As the game last wrote them.
    written: Vec<u8>,
    /// What the next tick gets. A press stays here until then, even if it has ended.
    pressed: Vec<u8>,
    /// What the last tick got.
    given: Vec<u8>,
}

impl InputBuffer {
    pub fn new(next: i64, inputs: &[u8]) -> Self {
        Self { next, written: inputs.to_vec(), pressed: inputs.to_vec(), given: inputs.to_vec() }
    }

    pub fn decided_until(&self) -> i64 {
        self.next
    }

    pub fn write(&mut self, sim: SimulatedKind, record: &[u8]) {
        sim.copy(&sim.simulated.inputs, record, &mut self.written);
    }

    /// Puts the inputs into a record, as the game last wrote them.
    pub fn read(&self, sim: SimulatedKind, record: &mut [u8]) {
        sim.copy(&sim.simulated.inputs, &self.written, record);
    }

    /// Decides the ticks before `until`, though none before `from`, and hands over each change.
    /// What is written at this moment counts for a tick at least.
    pub fn decide(
        &mut self,
        sim: SimulatedKind,
        Range { start: from, end: until }: Range<i64>,
        mut changed: impl FnMut(InputChange),
    ) {
        let inputs = &sim.simulated.inputs;
        for leaf in inputs.chunks(1).filter(|leaf| !sim.same(leaf, &self.written, &self.given)) {
            sim.copy(leaf, &self.written, &mut self.pressed);
        }
        // After a step of the clock, `next` may be anywhere.
        let first = if self.next > until + sim.ticks(1.0) { from } else { self.next.max(from) };
        for tick in (first..until).take(2) {
            if !sim.same(inputs, &self.pressed, &self.given) {
                self.given.copy_from_slice(&self.pressed);
                changed(InputChange { tick, inputs: self.given.clone() });
            }
            self.pressed.copy_from_slice(&self.written);
        }
        self.next = first.max(until);
    }
}
