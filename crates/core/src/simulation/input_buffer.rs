//! The input buffer: turns the inputs that a game writes in its frames into those of each tick.
//!
//! A frame is not a tick. So each press waits here until it has had a tick, however short it was.

use std::collections::VecDeque;
use std::ops::Range;

use panzer_schema::model::Leaf;

use super::kind::{SimulatedKind, has_buttons};
use crate::wire::input_changes::{InputChange, Inputs};

/// The most values of one button or `@pulse` that wait for a tick. Beyond that, the last is replaced.
const MAX_WAITING_PRESSES: usize = 16;
/// The same for an input that may be analogue, and so must not lag.
const MAX_WAITING_VALUES: usize = 2;

#[derive(Debug)]
pub(crate) struct InputBuffer {
    /// The first tick whose inputs are not yet decided.
    next: i64,
    /// As the game last wrote them, with no pulse.
    written: Inputs,
    /// For each input, the values that the next ticks get, rounded as on the wire.
    waiting: Vec<VecDeque<i64>>,
    /// For each input, whether it cannot be analogue: it is a `bool` or a `@pulse`, or has been tapped.
    is_button: Vec<bool>,
    /// What the last tick got, with no pulse.
    given: Inputs,
}

impl InputBuffer {
    /// Starts with the inputs in a record, but not its pulses.
    pub fn new(sim: SimulatedKind, record: &[u8]) -> Self {
        let written = sim.without_pulses(&sim.inputs(record));
        let is_bit = |leaf: &Leaf| !leaf.is_float() && leaf.integer_bounds() == (0, 1);
        let is_button =
            |(index, &leaf): (usize, &usize)| sim.is_pulse(index) || is_bit(&sim.def.leaves[leaf]);
        Self {
            is_button: sim.simulated.inputs.iter().enumerate().map(is_button).collect(),
            next: i64::MIN,
            waiting: vec![VecDeque::new(); written.0.len()],
            given: rounded(sim, &written),
            written,
        }
    }

    /// Says that the ticks are decided from `tick` on, and that the one before had these inputs.
    pub fn start(&mut self, sim: SimulatedKind, tick: i64, inputs: &Inputs) {
        self.next = tick;
        self.given = sim.without_pulses(inputs);
    }

    /// Takes what the game has written, and clears the pulses in `record`.
    pub fn write(&mut self, sim: SimulatedKind, record: &mut [u8]) {
        let inputs = sim.inputs(record);
        let held = sim.without_pulses(&inputs);
        for (index, &leaf) in sim.simulated.inputs.iter().enumerate() {
            let (earlier, value) = (self.written.0[index], inputs.0[index]);
            // A button went down and up again in this frame. Any other value that the game overwrites
            // may be only a step in its arithmetic, as in `run = 0; if left then run = -1 end`.
            let held_before = self.last_queued(index);
            let is_tap = !sim.is_pulse(index)
                && has_buttons(&sim.def.leaves[leaf])
                && earlier & held_before == held_before
                && earlier & !(held_before | value) != 0;
            if is_tap {
                self.is_button[index] = true;
                self.queue(sim, index, earlier);
                self.queue(sim, index, value);
            } else if value != held.0[index] {
                self.queue(sim, index, rounded(sim, &inputs).0[index]);
            }
        }
        sim.set_inputs(&held, record);
        self.written = held;
    }

    /// Puts the inputs into a record, as the game last wrote them.
    pub fn read(&self, sim: SimulatedKind, record: &mut [u8]) {
        sim.set_inputs(&self.written, record);
    }

    /// The tick by which all that has been written will have had one, unless it has already.
    pub fn last_undecided(&self, sim: SimulatedKind) -> Option<i64> {
        let written = rounded(sim, &self.written);
        let count = |index: usize| {
            let is_queued = sim.is_pulse(index) || written.0[index] == self.last_queued(index);
            self.waiting[index].len() + usize::from(!is_queued)
        };
        let most = (0..self.waiting.len()).map(count).max().filter(|&count| count > 0)?;
        Some(self.next + most as i64 - 1)
    }

    /// Decides the ticks before `until`, though none before `from`, and hands over each change.
    pub fn decide(
        &mut self,
        sim: SimulatedKind,
        Range { start: from, end: until }: Range<i64>,
        mut changed: impl FnMut(InputChange),
    ) {
        if self.written != self.given || self.waiting.iter().any(|values| !values.is_empty()) {
            for (index, &value) in rounded(sim, &self.written).0.iter().enumerate() {
                if !sim.is_pulse(index) && value != self.last_queued(index) {
                    self.queue(sim, index, value);
                }
            }
        }
        // After a step of the clock, `next` may be anywhere.
        let first = if self.next > until + sim.ticks(1.0) { from } else { self.next.max(from) };
        for tick in first..until {
            if self.waiting.iter().all(VecDeque::is_empty) {
                break;
            }
            let mut inputs = self.given.clone();
            for (value, waiting) in inputs.0.iter_mut().zip(&mut self.waiting) {
                *value = waiting.pop_front().unwrap_or(*value);
            }
            if inputs != self.given {
                self.given = sim.without_pulses(&inputs);
                changed(InputChange { tick, inputs });
            }
        }
        self.next = first.max(until);
    }

    /// Has an input take a value after those that wait. It replaces the last, unless that is a press.
    fn queue(&mut self, sim: SimulatedKind, index: usize, value: i64) {
        let most = if self.is_button[index] { MAX_WAITING_PRESSES } else { MAX_WAITING_VALUES };
        let waiting = &mut self.waiting[index];
        if let Some(&last) = waiting.back() {
            let before = waiting.iter().nth_back(1).copied().unwrap_or(self.given.0[index]);
            if waiting.len() >= most || !sim.is_press(index, [before, last, value]) {
                waiting.pop_back();
            }
        }
        waiting.push_back(value);
    }

    fn last_queued(&self, index: usize) -> i64 {
        self.waiting[index].back().copied().unwrap_or(self.given.0[index])
    }
}

/// The inputs as other ends will get them.
fn rounded(sim: SimulatedKind, inputs: &Inputs) -> Inputs {
    let mut record = smallvec::SmallVec::<[u8; 128]>::from_elem(0, sim.state_len());
    sim.set_inputs(inputs, &mut record);
    sim.round_inputs(&mut record);
    sim.inputs(&record)
}
