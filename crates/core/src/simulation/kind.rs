//! One simulated kind: its ticks, and which of its leaves are what.

use panzer_schema::model::{Leaf, Quantity, Simulated, StructDef};

use crate::motion::{self, Motion};
use crate::publisher::tolerance;
use crate::riding;
use crate::time::{JIFFIES_PER_SECOND, Seconds, to_wire_time};
use crate::wire::input_changes::Inputs;
use crate::wire::leaf::round;
use crate::wire::motion_header::MotionHeader;
use crate::wire::sample::Sample;

/// Two ends whose functions round differently still agree to within this share of a value.
const ROUNDING: f64 = 1e-5;

#[derive(Debug, Clone, Copy)]
pub(crate) struct SimulatedKind<'a> {
    pub def: &'a StructDef,
    pub simulated: &'a Simulated,
}

impl<'a> SimulatedKind<'a> {
    pub fn of(def: &'a StructDef) -> Option<Self> {
        Some(Self { def, simulated: def.traits.simulated.as_ref()? })
    }

    pub fn group(self) -> usize {
        self.simulated.group
    }

    pub fn quantities(self) -> &'a [Quantity] {
        &self.def.groups[self.group()].quantities
    }

    /// The nearest number of ticks to a time or a span.
    pub fn ticks(self, time: Seconds) -> i64 {
        (time * self.simulated.hz).round() as i64
    }

    /// The first tick that has not begun by `time`.
    pub fn next_tick(self, time: Seconds) -> i64 {
        (time * self.simulated.hz).floor() as i64 + 1
    }

    /// The tick that is running at `time`. One that begins at that very time counts, even if the wire
    /// has rounded it.
    pub fn tick_at(self, time: Seconds) -> i64 {
        self.next_tick(time + 1.0 / JIFFIES_PER_SECOND) - 1
    }

    pub fn seconds(self, ticks: i64) -> Seconds {
        ticks as f64 / self.simulated.hz
    }

    /// The time of a sample that has the state before `tick`.
    pub fn sample_time(self, tick: i64) -> Seconds {
        to_wire_time(self.seconds(tick))
    }

    /// The count of teleports in a sample of the simulated group.
    pub fn teleport_count(self, sample: &Sample) -> u8 {
        MotionHeader::of(&self.def.groups[self.group()], &sample.payload).teleport_count
    }

    /// How much of a record the simulated group needs: all of its leaves are in so many bytes.
    pub fn state_len(self) -> usize {
        self.def.groups[self.group()].leaves.last().map_or(0, |&it| self.def.leaves[it].span().end)
    }

    pub fn inputs(self, record: &[u8]) -> Inputs {
        Inputs::of(self.def, self.simulated, record)
    }

    pub fn set_inputs(self, inputs: &Inputs, record: &mut [u8]) {
        inputs.write(self.def, self.simulated, record);
    }

    /// Rounds the inputs in a record as the wire does, so that every end runs the same.
    pub fn round_inputs(self, record: &mut [u8]) {
        for &leaf in &self.simulated.inputs {
            round(&self.def.leaves[leaf], &self.def.groups[self.group()], record);
        }
    }

    /// Whether the input with this index is a `@pulse`.
    pub fn is_pulse(self, index: usize) -> bool {
        self.simulated.pulses.contains(&self.simulated.inputs[index])
    }

    /// The same inputs a tick later, when each `@pulse` has ended.
    pub fn without_pulses(self, inputs: &Inputs) -> Inputs {
        let mut later = inputs.clone();
        for (value, leaf) in later.0.iter_mut().zip(&self.simulated.inputs) {
            if self.simulated.pulses.contains(leaf) {
                *value = self.def.leaves[*leaf].integer(&self.def.defaults) as i64;
            }
        }
        later
    }

    /// The inputs of a player who presses nothing. Angles stay, or the player would spin round.
    pub fn released(self, inputs: &Inputs) -> Inputs {
        let mut released = self.inputs(&self.def.defaults);
        for (index, &leaf) in self.simulated.inputs.iter().enumerate() {
            if self.def.leaves[leaf].wraps {
                released.0[index] = inputs.0[index];
            }
        }
        self.without_pulses(&released)
    }

    /// Whether the game would miss a press if the input with this index went from `before` to `after`
    /// without a tick at `value`.
    pub fn is_press(self, index: usize, [before, value, after]: [i64; 3]) -> bool {
        let leaf = self.simulated.inputs[index];
        let default = self.def.leaves[leaf].integer(&self.def.defaults) as i64;
        if self.is_pulse(index) {
            value != default
        } else if has_buttons(&self.def.leaves[leaf]) {
            (before ^ value) & (value ^ after) != 0
        } else {
            value != before && value != after && (before == after || before == default)
        }
    }

    pub fn copy(self, leaves: &[usize], from: &[u8], to: &mut [u8]) {
        leaves.iter().for_each(|&leaf| self.def.leaves[leaf].copy(from, to));
    }

    pub fn same(self, leaves: &[usize], a: &[u8], b: &[u8]) -> bool {
        leaves.iter().all(|&leaf| self.def.leaves[leaf].same(a, b))
    }

    /// Whether two states differ by no more than half a step, as a resting body's do from tick to tick.
    pub fn nearly_same(self, a: &[u8], b: &[u8]) -> bool {
        self.simulated.state.iter().map(|&leaf| &self.def.leaves[leaf]).all(|leaf| {
            let is_near = || {
                let [a, b] = [a, b].map(|record| leaf.number(record));
                (a - b).abs() <= leaf.step.map_or(ROUNDING * a.abs().max(1.0), |step| step / 2.0)
            };
            leaf.same(a, b) || leaf.is_float() && is_near()
        })
    }

    /// The leaves of the state in which two records differ at all.
    pub fn written(self, a: &[u8], b: &[u8]) -> Vec<usize> {
        self.simulated.state.iter().copied().filter(|&leaf| !self.same(&[leaf], a, b)).collect()
    }

    /// Dead reckoning, for where there is no function or no time to run it.
    pub fn coast(self, record: &mut [u8], ticks: i64) {
        motion::advance_group(
            self.def,
            self.group(),
            record,
            Default::default(),
            self.seconds(ticks),
        );
    }

    /// Whether two states move differently, by more than the tolerances.
    pub fn moves_apart(self, a: &[u8], b: &[u8]) -> bool {
        let is_state = |quantity: &&Quantity| !self.simulated.inputs.contains(&quantity.value[0]);
        !riding::same_parent(self.def, self.group(), a, b)
            || self.quantities().iter().filter(is_state).any(|quantity| {
                let [a, b] = [a, b].map(|record| Motion::read(self.def, quantity, record));
                let is_rounding = a.offset_from(&b).length() <= ROUNDING * a.value.length()
                    && a.rate.distance(b.rate) <= ROUNDING * a.rate.length();
                !is_rounding && tolerance::has_drifted(self.def, quantity, &a, &b)
            })
    }

    /// Whether two states differ by more than the tolerances and the wire's steps.
    pub fn differ(self, a: &[u8], b: &[u8]) -> bool {
        let moves = |leaf: usize| {
            self.quantities()
                .iter()
                .any(|it| it.value.contains(&leaf) || it.rate.contains(&Some(leaf)))
        };
        let carried =
            self.simulated.state.iter().filter(|&&leaf| !self.same(&[leaf], a, b) && !moves(leaf));
        self.moves_apart(a, b)
            || carried.map(|&leaf| &self.def.leaves[leaf]).any(|leaf| {
                let [a, b] = [a, b].map(|record| leaf.number(record));
                let rounding = if leaf.is_float() { ROUNDING * a.abs().max(1.0) } else { 0.0 };
                (a - b).abs() >= leaf.step.unwrap_or(0.0).max(rounding)
            })
    }

    /// Whether a write puts an entity further away than it could have gone in a moment.
    pub fn is_teleport(self, from: &[u8], to: &[u8]) -> bool {
        riding::same_parent(self.def, self.group(), from, to)
            && self.position().filter(|position| position.has_rate()).is_some_and(|position| {
                let [from, to] = [from, to].map(|record| Motion::read(self.def, position, record));
                self.is_leap(position, to.offset_from(&from).length(), self.reach(&from, &to))
            })
    }

    /// The position, if the function moves it.
    pub fn position(self) -> Option<&'a Quantity> {
        self.quantities().iter().find(|quantity| quantity.is_position)
    }

    /// Whether a position that has moved `distance` in one tick has leapt, if it `usually` moves so
    /// far.
    pub fn is_leap(self, position: &Quantity, distance: f64, usually: f64) -> bool {
        distance > 4.0 * usually
            && distance > 4.0 * usually + 40.0 * tolerance::tolerance(self.def, position, 0.0)
    }

    /// How far the faster of two velocities goes in a tick.
    pub fn reach(self, from: &Motion, to: &Motion) -> f64 {
        from.rate.length().max(to.rate.length()) * self.seconds(1)
    }
}

/// Whether each bit of an input may be a button: it is a `bool`, or a plain unsigned integer.
pub(crate) fn has_buttons(leaf: &Leaf) -> bool {
    let is_unsigned = !leaf.is_float() && leaf.integer_bounds().0 == 0;
    is_unsigned && !leaf.wraps && leaf.range.is_none_or(|(_, high)| high <= 1.0)
}
