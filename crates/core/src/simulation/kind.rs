//! One simulated kind: its ticks, and which of its leaves are what.

use panzer_schema::model::{Quantity, Simulated, StructDef};

use crate::motion::{self, Motion};
use crate::publisher::tolerance;
use crate::riding;
use crate::time::{Seconds, to_wire_time};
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

    pub fn copy(self, leaves: &[usize], from: &[u8], to: &mut [u8]) {
        leaves.iter().for_each(|&leaf| self.def.leaves[leaf].copy(from, to));
    }

    pub fn same(self, leaves: &[usize], a: &[u8], b: &[u8]) -> bool {
        leaves.iter().all(|&leaf| self.def.leaves[leaf].same(a, b))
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
            && self.quantities().iter().any(|quantity| {
                let [from, to] = [from, to].map(|record| Motion::read(self.def, quantity, record));
                self.leaps(quantity, &from, &to)
            })
    }

    /// Whether a quantity has moved further in one tick than its speed can explain.
    pub fn leaps(self, quantity: &Quantity, from: &Motion, to: &Motion) -> bool {
        let reach = 4.0 * from.rate.length().max(to.rate.length()) * self.seconds(1);
        quantity.is_position
            && quantity.has_rate()
            && to.offset_from(from).length()
                > reach + 40.0 * tolerance::tolerance(self.def, quantity, 0.0)
    }
}
