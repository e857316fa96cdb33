//! One run of an entity through its ticks.

use std::collections::VecDeque;

use glam::DVec3;

use super::kind::SimulatedKind;
use crate::motion::Motion;
use crate::riding;
use crate::time::Seconds;
use crate::wire::input_changes::InputChange;
use crate::wire::payload;
use crate::wire::sample::Sample;

/// A write that moves a thing by more than this many times its lead puts it in a new place.
const LITTLE: f64 = 8.0;

/// A track whose next tick is to be run now.
pub(crate) struct DueTick<'a> {
    pub track: &'a mut Track,
    /// Whether this end has run that tick of this entity before.
    pub replay: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Track {
    /// The next tick to run.
    pub at: i64,
    /// A record with the simulated group as it is before that tick…
    pub state: Vec<u8>,
    /// …and as it was before the last.
    previous: Vec<u8>,
    /// The changes of input to come, in order.
    pub input_changes: VecDeque<InputChange>,
}

impl Track {
    pub fn of(sim: SimulatedKind, sample: &Sample) -> Self {
        let (at, mut state) = (sim.ticks(sample.time), sim.def.defaults.clone());
        let input_changes =
            payload::apply_with_inputs(sim.def, sim.group(), &sample.payload, &mut state);
        let input_changes = input_changes
            .into_iter()
            .map(|change| InputChange { tick: at + change.tick, ..change })
            .collect();
        Self { at, previous: state.clone(), state, input_changes }
    }

    /// Takes up the inputs of the next tick, and returns whether they are new.
    pub fn cue(&mut self, sim: SimulatedKind) -> bool {
        let mut changed = false;
        while let Some(change) = self.input_changes.pop_front_if(|change| change.tick <= self.at) {
            changed |= !sim.same(&sim.simulated.inputs, &change.inputs, &self.state);
            sim.copy(&sim.simulated.inputs, &change.inputs, &mut self.state);
        }
        changed
    }

    /// Ends the next tick, with what the function made of it.
    pub fn complete(&mut self, sim: SimulatedKind, result: &[u8]) {
        self.previous.copy_from_slice(&self.state);
        sim.copy(&sim.simulated.state, result, &mut self.state);
        self.at += 1;
    }

    /// Overwrites some leaves, from outside the function.
    pub fn amend(&mut self, sim: SimulatedKind, leaves: &[usize], record: &[u8]) {
        sim.copy(leaves, record, &mut self.state);
        sim.copy(leaves, record, &mut self.previous);
    }

    /// Likewise, for a game that `read` the entity at another time than this track is at. A small move
    /// is applied as an offset: if the game adds 2 to `x`, the simulated `x` grows by 2. Otherwise
    /// each write would add or lose the distance travelled between the two times.
    pub fn nudge(&mut self, sim: SimulatedKind, leaves: &[usize], read: &[u8], record: &[u8]) {
        let def = sim.def;
        for kept in [&mut self.state, &mut self.previous] {
            let mut moved = record.to_vec();
            let is_comparable =
                [read, kept].iter().all(|it| riding::same_parent(def, sim.group(), it, record));
            for quantity in sim.quantities().iter().filter(|_| is_comparable) {
                let [read, written, kept] =
                    [read, record, kept].map(|it| Motion::read(def, quantity, it));
                let way = kept.offset_from(&read);
                if written.offset_from(&read).length() < LITTLE * way.length() {
                    written.shifted(way).write(def, quantity, &mut moved);
                }
            }
            sim.copy(leaves, &moved, kept);
        }
    }

    /// Goes to another tick without running those between, by dead reckoning if it `coasts`.
    pub fn skip_to(&mut self, sim: SimulatedKind, tick: i64, coasts: bool) {
        if coasts {
            sim.coast(&mut self.state, tick - self.at);
        }
        self.input_changes.iter_mut().for_each(|change| change.tick += (tick - self.at).min(0));
        self.previous.copy_from_slice(&self.state);
        self.at = tick;
    }

    /// Writes the group as it is at `time`, within the last tick. Each quantity is off by its error.
    pub fn draw(&self, sim: SimulatedKind, time: Seconds, errors: &[DVec3], record: &mut [u8]) {
        let (def, group) = (sim.def, sim.group());
        let still_to_come = (self.at as f64 - time * sim.simulated.hz).clamp(0.0, 1.0);
        sim.copy(&def.groups[group].leaves, &self.state, record);
        for (index, quantity) in sim.quantities().iter().enumerate() {
            let [from, to] =
                [&self.previous, &self.state].map(|it| Motion::read(def, quantity, it));
            let is_unbroken = !sim.leaps(quantity, &from, &to)
                && riding::same_parent(def, group, &self.previous, &self.state);
            let back =
                if is_unbroken { from.offset_from(&to) * still_to_come } else { DVec3::ZERO };
            let offset = back + errors.get(index).copied().unwrap_or_default();
            if offset != DVec3::ZERO {
                to.shifted(offset).write(def, quantity, record);
            }
        }
    }
}
