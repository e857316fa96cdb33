//! What a simulating function is told, and how an endpoint keeps and runs such functions.

use std::cell::RefCell;
use std::fmt;
use std::time::Duration;

use crate::{EntityId, EntityRef, Struct};

/// What a function can see besides its own entity.
pub(crate) trait Surroundings {
    fn entity(&self, id: EntityId) -> Option<EntityRef<'_>>;
    fn around<'a>(
        &'a self,
        id: EntityId,
        kind: &'a str,
    ) -> Box<dyn Iterator<Item = EntityRef<'a>> + 'a>;
}

/// One tick of one entity, as the function given to `simulate` is told of it.
pub struct Tick<'a> {
    pub(crate) tick: &'a panzer_core::Tick,
    pub(crate) surroundings: &'a dyn Surroundings,
}

impl Tick<'_> {
    /// The entity.
    pub fn id(&self) -> EntityId {
        self.tick.id
    }

    /// Its length in seconds, which is one over the `@simulated` rate.
    pub fn dt(&self) -> f64 {
        self.tick.dt
    }

    /// When it begins, in server time. It is the same at every end that runs it.
    pub fn time(&self) -> Duration {
        Duration::try_from_secs_f64(self.tick.time).unwrap_or_default()
    }

    /// Whether this end has run it before. Play a sound only if not.
    pub fn is_replay(&self) -> bool {
        self.tick.replay
    }

    /// Another entity as it was last drawn, or on a server as it is now, if it is a `T`.
    pub fn get<T: Struct>(&self, id: EntityId) -> Option<T> {
        self.surroundings.entity(id)?.get()
    }

    /// Likewise every `T` in view, or on a server in this entity's room.
    pub fn entities<T: Struct>(&self) -> impl Iterator<Item = (EntityId, T)> {
        self.surroundings.around(self.id(), T::NAME).filter_map(|it| Some((it.id(), it.get()?)))
    }
}

impl fmt::Debug for Tick<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tick")
            .field("id", &self.id())
            .field("time", &self.time())
            .finish_non_exhaustive()
    }
}

/// Returns whether it has filled in the new state.
type Function = Box<dyn FnMut(&Tick, &mut [u8]) -> bool + Send>;

/// An endpoint's functions, by the index of their struct. `as_seen` runs them through `&self`.
#[derive(Default)]
pub(crate) struct Functions(RefCell<Vec<Option<Function>>>);

impl Functions {
    pub fn set<T: Struct>(
        &mut self,
        index: usize,
        mut function: impl FnMut(&mut T, &Tick) + Send + 'static,
    ) {
        let functions = self.0.get_mut();
        functions.resize_with(functions.len().max(index + 1), || None);
        functions[index] = Some(Box::new(move |tick, result| {
            let Ok(mut state) = T::from_bytes(&tick.tick.state) else { return false };
            function(&mut state, tick);
            state.write_bytes(result).is_ok()
        }));
    }

    /// Runs a tick, and returns the new state, which is in `result`.
    pub fn run<'a>(&self, tick: &Tick, result: &'a mut Vec<u8>) -> Option<&'a [u8]> {
        let mut functions = self.0.borrow_mut();
        result.clear();
        result.resize(tick.tick.state.len(), 0);
        functions.get_mut(tick.tick.struct_index)?.as_mut()?(tick, result).then_some(result)
    }
}
