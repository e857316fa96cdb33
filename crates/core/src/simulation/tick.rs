//! Handing a tick to the game's function, and checking what comes back.

use super::kind::SimulatedKind;
use super::track::DueTick;
use crate::EntityId;
use crate::time::Seconds;
use crate::wire::payload;

/// One tick of one entity, for the game's function to run.
#[derive(Debug, Clone)]
#[allow(missing_docs)]
pub struct Tick {
    pub id: EntityId,
    /// The index of its struct in the schema.
    pub struct_index: usize,
    /// When it begins, in server time.
    pub time: Seconds,
    pub dt: Seconds,
    pub replay: bool,
    /// The entity as C lays it out.
    pub state: Vec<u8>,
}

impl Default for Tick {
    fn default() -> Self {
        Self {
            id: EntityId::new(0),
            struct_index: 0,
            time: 0.0,
            dt: 0.0,
            replay: false,
            state: Vec::new(),
        }
    }
}

impl Tick {
    /// Becomes a copy of another, in its own memory.
    pub fn copy_from(&mut self, other: &Self) {
        let mut state = std::mem::take(&mut self.state);
        state.clone_from(&other.state);
        *self = Self { state, ..*other };
    }

    /// Fills it in. Its `state` must already have the fields that are not simulated. The position
    /// is still an offset from any parent.
    pub(crate) fn begin(
        &mut self,
        id: EntityId,
        sim: SimulatedKind,
        struct_index: usize,
        due: &DueTick,
    ) {
        self.id = id;
        self.struct_index = struct_index;
        self.replay = due.replay;
        self.time = sim.seconds(due.track.at);
        self.dt = sim.seconds(1);
        sim.copy(&sim.def.groups[sim.group()].leaves, &due.track.state, &mut self.state);
    }

    /// Checks what the function has made of it. Whatever is left in `result` can be used, though
    /// there may be a problem with the rest.
    pub(crate) fn judge(&self, sim: SimulatedKind, result: &mut Vec<u8>) -> Option<String> {
        let (def, name) = (sim.def, &sim.def.name);
        if let Err(error) = payload::prepare(def, result) {
            result.clone_from(&self.state);
            return Some(format!("the function for `{name}` went wrong: {error}"));
        }
        let is_stray = |leaf: &usize| {
            !sim.same(&[*leaf], result, &self.state) && !sim.simulated.state.contains(leaf)
        };
        let stray = (0..def.leaves.len()).find(is_stray)?;
        let fix = match sim.simulated.inputs.contains(&stray) {
            true => "which is an @input: keep what it must remember in a @carried field",
            false => "which it may not: add @carried to that field",
        };
        Some(format!("the function for `{name}` wrote `{}`, {fix}", def.leaves[stray].path))
    }
}
