//! One tick, as the game's function is given it and as it comes back.

use std::ops::Range;
use std::sync::Arc;

use panzer_schema::Encode;
use panzer_schema::model::{LeafType, StructDef};

use super::kind::SimulatedKind;
use crate::limits::MAX_EMITS_PER_TICK;
use crate::time::Seconds;
use crate::wire::catalog::{Catalog, Kind};
use crate::wire::payload::{self, Payload};
use crate::{EntityId, Error, wire};

/// What all the ticks of one room share.
#[derive(Debug)]
pub(super) struct TickContext {
    pub catalog: Catalog,
    pub room: String,
}

/// One of a tick's entities.
#[derive(Debug, Clone, PartialEq)]
pub struct TickEntity {
    /// Its id.
    pub id: EntityId,
    /// The index of its struct in the schema.
    pub struct_index: usize,
    /// Where it is in the tick's `states`.
    pub span: Range<usize>,
    pub(super) kind: Kind,
}

/// What an endpoint must know of a running tick, to give its function other entities as of that tick.
#[derive(Debug, Clone, Copy)]
pub struct TickScope {
    pub(crate) time: Seconds,
    /// The key of its function.
    pub(crate) function: Kind,
    /// Its entity, unless it steps several together.
    pub(crate) entity: Option<EntityId>,
}

/// One tick, for the game's function to run: of one entity, or of all that are stepped together.
#[derive(Debug, Default)]
pub struct Tick {
    /// When it begins, in server time.
    pub time: Seconds,
    /// Its length.
    pub dt: Seconds,
    /// Whether this end has run it before.
    pub replay: bool,
    /// False only if the entities are exactly as the function's previous call for this room left them.
    pub rewound: bool,
    /// Whether its function steps several kinds together.
    pub is_together: bool,
    /// The index in the schema of the first struct that its function is for.
    pub function_index: usize,
    /// In order of id.
    pub entities: Vec<TickEntity>,
    /// The entities as C lays them out, one after another. The function changes these.
    pub states: Vec<u8>,
    pub(super) function: Kind,
    pub(super) context: Option<Arc<TickContext>>,
    pub(super) emitted: Vec<(Kind, Payload)>,
    pub(super) problem: Option<String>,
}

impl Tick {
    /// Its entity, unless it steps several together.
    pub fn id(&self) -> Option<EntityId> {
        self.entities.first().filter(|_| !self.is_together).map(|entity| entity.id)
    }

    /// The name of its room.
    pub fn room(&self) -> &str {
        self.context.as_ref().map_or("", |context| &context.room)
    }

    /// What an endpoint must know of it, to give other entities as of its start.
    pub fn scope(&self) -> TickScope {
        TickScope { time: self.time, function: self.function, entity: self.id() }
    }

    /// One of its entities.
    pub fn find(&self, id: EntityId) -> Option<&TickEntity> {
        let index = self.entities.binary_search_by_key(&id, |entity| entity.id).ok()?;
        Some(&self.entities[index])
    }

    /// Its entities of one kind, or with `None` all of them.
    pub fn entities_of(
        &self,
        kind: Option<&str>,
    ) -> Result<impl Iterator<Item = &TickEntity>, Error> {
        let kind = kind
            .zip(self.context.as_ref())
            .map(|(name, it)| it.catalog.entity_kind(name))
            .transpose()?;
        Ok(self.entities.iter().filter(move |entity| kind.is_none_or(|kind| entity.kind == kind)))
    }

    /// The struct of one of its entities.
    pub fn def(&self, entity: &TickEntity) -> Option<&StructDef> {
        Some(self.context.as_ref()?.catalog.def(entity.kind))
    }

    /// Adds an event to its result.
    pub fn emit(&mut self, event: &dyn Encode) -> Result<(), Error> {
        let Some(context) = &self.context else {
            return Err(Error::Invalid("only a running tick can emit an event".into()));
        };
        let mut record = Vec::new();
        let kind = context.catalog.encode(event, false, &mut record)?;
        let def = context.catalog.def(kind);
        if !def.traits.server_only {
            return Err(Error::Invalid(format!(
                "`{}` must be @server to be emitted, so that no client can forge it: add that beside its @event",
                def.name
            )));
        } else if self.emitted.len() == MAX_EMITS_PER_TICK {
            return Err(Error::Limit(format!("a tick emits at most {MAX_EMITS_PER_TICK} events")));
        }
        self.emitted.push((kind, wire::event::encode(def, &record)));
        Ok(())
    }

    /// Discards its result, for a mistake that the function could not return. The game is told.
    pub fn fail(&mut self, mistake: &Error) {
        self.problem.get_or_insert_with(|| format!("went wrong: {mistake}"));
    }

    /// Becomes a copy of another, in its own memory.
    pub(super) fn copy_from(&mut self, other: &Self) {
        self.time = other.time;
        self.dt = other.dt;
        self.replay = other.replay;
        self.rewound = other.rewound;
        self.is_together = other.is_together;
        self.function_index = other.function_index;
        self.entities.clone_from(&other.entities);
        self.states.clone_from(&other.states);
        self.function = other.function;
        self.context.clone_from(&other.context);
        self.emitted.clear();
        self.problem = None;
    }
}

/// Checks what a function has made of an entity that was given to it as `before`. Whatever is left in
/// `result` can be used, though there may be a problem with the rest.
pub(super) fn check_result(sim: SimulatedKind, before: &[u8], result: &mut [u8]) -> Option<String> {
    let def = sim.def;
    if result == before {
        return None;
    }
    let mut stray = None;
    for (index, leaf) in def.leaves.iter().enumerate() {
        if leaf.same(result, before) {
            continue;
        } else if !sim.simulated.state.contains(&index) {
            stray = stray.or(Some(index));
            leaf.copy(before, result);
        } else if let Err(error) =
            payload::prepare_leaf(def, &def.groups[sim.group()], index, result)
        {
            result.copy_from_slice(before);
            return Some(format!("went wrong: {error}"));
        }
    }
    let fix = match sim.simulated.inputs.contains(&stray?) {
        true => "which is an @input: keep what it must remember in a @carried field",
        false if matches!(def.leaves[stray?].ty, LeafType::Text(_)) => {
            "which it may not: a text cannot be simulated"
        }
        false => "which it may not: add @carried to that field",
    };
    Some(format!("wrote `{}`, {fix}", def.leaves[stray?].path))
}
