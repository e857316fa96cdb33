//! From the inputs that a game writes in its frames to those of each tick.

use super::beat::Beat;
use crate::wire::input_changes::InputChange;

#[derive(Debug)]
pub(crate) struct Schedule {
    /// The first tick whose inputs are not yet decided.
    next: i64,
    /// As the game last wrote them.
    written: Vec<u8>,
    /// What the next tick gets. A press stays here until then, even if it has ended.
    pressed: Vec<u8>,
    /// What the last tick got.
    given: Vec<u8>,
}

impl Schedule {
    pub fn new(next: i64, inputs: &[u8]) -> Self {
        Self { next, written: inputs.to_vec(), pressed: inputs.to_vec(), given: inputs.to_vec() }
    }

    pub fn decided_until(&self) -> i64 {
        self.next
    }

    pub fn write(&mut self, beat: Beat, record: &[u8]) {
        beat.copy(&beat.simulated.inputs, record, &mut self.written);
    }

    /// Puts the inputs into a record, as the game last wrote them.
    pub fn read(&self, beat: Beat, record: &mut [u8]) {
        beat.copy(&beat.simulated.inputs, &self.written, record);
    }

    /// Decides the ticks before `until`, though none before `from`, and hands over each change.
    /// What is written at this moment counts for a tick at least.
    pub fn decide(
        &mut self,
        beat: Beat,
        [from, until]: [i64; 2],
        mut changed: impl FnMut(InputChange),
    ) {
        let inputs = &beat.simulated.inputs;
        for leaf in inputs.chunks(1).filter(|leaf| !beat.same(leaf, &self.written, &self.given)) {
            beat.copy(leaf, &self.written, &mut self.pressed);
        }
        // After a step of the clock, `next` may be anywhere.
        let first = if self.next > until + beat.ticks(1.0) { from } else { self.next.max(from) };
        for tick in (first..until).take(2) {
            if !beat.same(inputs, &self.pressed, &self.given) {
                self.given.copy_from_slice(&self.pressed);
                changed(InputChange { tick, inputs: self.given.clone() });
            }
            self.pressed.copy_from_slice(&self.written);
        }
        self.next = first.max(until);
    }
}
