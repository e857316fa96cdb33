//! What a simulating function is given, and how an endpoint keeps and runs such functions.

use std::cell::RefCell;
use std::fmt;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use panzer_core::{TickEntity, TickScope};

use crate::{Encode, EntityId, EntityRef, Error, Struct};

/// What a function can see besides its own entities.
pub(crate) trait Surroundings {
    fn entity_at(&self, scope: TickScope, id: EntityId) -> Option<EntityRef<'_>>;
    fn entities_at<'a>(
        &'a self,
        scope: TickScope,
        room: &str,
        kind: &'a str,
    ) -> Box<dyn Iterator<Item = EntityRef<'a>> + 'a>;
}

/// One tick, as the function given to `simulate` or `simulate_together` is told of it.
pub struct Tick<'a> {
    tick: &'a panzer_core::Tick,
    surroundings: &'a dyn Surroundings,
    emitted: RefCell<Vec<Box<dyn Encode>>>,
}

impl Tick<'_> {
    /// The entity. In a function for several kinds it is id 0, which names nothing.
    pub fn id(&self) -> EntityId {
        self.tick.id().unwrap_or(EntityId::new(0))
    }

    /// Its length in seconds, which is one over the `@simulated` rate.
    pub fn dt(&self) -> f64 {
        self.tick.dt
    }

    /// When it begins, in server time. It is the same at every end that runs it.
    pub fn time(&self) -> Duration {
        Duration::try_from_secs_f64(self.tick.time).unwrap_or_default()
    }

    /// Whether this end has run it before.
    pub fn is_replay(&self) -> bool {
        self.tick.replay
    }

    /// False only if the entities are exactly as the previous call for this room left them, but for
    /// their inputs. Otherwise a physics engine must be given their state again.
    pub fn is_rewound(&self) -> bool {
        self.tick.rewound
    }

    /// The name of its room. A server keeps one physics world for each.
    pub fn room(&self) -> &str {
        self.tick.room()
    }

    /// Emits a `@server` event. The rules and the event's audience get it exactly once, however often
    /// the tick is replayed. A mistake comes as a `SimulationFailed` event.
    pub fn emit<T: Struct + Clone + 'static>(&self, event: &T) {
        self.emitted.borrow_mut().push(Box::new(event.clone()));
    }

    /// Another entity as it was when this tick began, if it is a `T`.
    pub fn get<T: Struct>(&self, id: EntityId) -> Option<T> {
        self.surroundings.entity_at(self.tick.scope(), id)?.get()
    }

    /// Likewise every `T` in view, or on a server in this room.
    pub fn entities<T: Struct>(&self) -> impl Iterator<Item = (EntityId, T)> {
        let all = self.surroundings.entities_at(self.tick.scope(), self.room(), T::NAME);
        all.filter_map(|it| Some((it.id(), it.get()?)))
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

/// The entities that a function given to `simulate_together` steps. Get them, change them, and set them.
pub struct World<'a> {
    tick: &'a panzer_core::Tick,
    states: &'a mut [u8],
    mistake: Option<Error>,
}

impl World<'_> {
    /// Every `T`, in order of id.
    pub fn entities<T: Struct>(&self) -> Vec<(EntityId, T)> {
        let all = self.tick.entities.iter();
        all.filter_map(|entity| Some((entity.id, self.read(entity)?))).collect()
    }

    /// One entity, if it is among these and is a `T`.
    pub fn get<T: Struct>(&self, id: EntityId) -> Option<T> {
        self.read(self.tick.find(id)?)
    }

    /// Says what an entity is like when the tick ends. A mistake comes as a `SimulationFailed` event.
    pub fn set<T: Struct>(&mut self, id: EntityId, state: &T) {
        let outcome = match self.tick.find(id).filter(|entity| self.is_a::<T>(entity)) {
            Some(entity) => {
                let bytes = &mut self.states[entity.span.clone()];
                bytes.fill(0);
                state.write_bytes(bytes).map_err(Error::from)
            }
            None => Err(Error::Invalid(format!("it has no `{}` with the id {id}", T::NAME))),
        };
        self.mistake = self.mistake.take().or(outcome.err());
    }

    fn read<T: Struct>(&self, entity: &TickEntity) -> Option<T> {
        self.is_a::<T>(entity).then(|| T::read_bytes(&self.states[entity.span.clone()]))
    }

    fn is_a<T: Struct>(&self, entity: &TickEntity) -> bool {
        self.tick.def(entity).is_some_and(|def| def.name == T::NAME && def.size == T::SIZE)
    }
}

impl fmt::Debug for World<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.tick.entities.iter().map(|entity| entity.id)).finish()
    }
}

type Function = Box<dyn FnMut(&mut World, &Tick) + Send>;

/// An endpoint's functions, by the index of their first struct. `as_seen` runs them through `&self`.
#[derive(Default)]
pub(crate) struct Functions(Mutex<Vec<Option<Function>>>);

impl Functions {
    pub fn set(&mut self, index: usize, function: impl FnMut(&mut World, &Tick) + Send + 'static) {
        let functions = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        functions.resize_with(functions.len().max(index + 1), || None);
        functions[index] = Some(Box::new(function));
    }

    /// Like [`Self::set`], for a function of one entity.
    pub fn set_for_each<T: Struct>(
        &mut self,
        index: usize,
        mut function: impl FnMut(&mut T, &Tick) + Send + 'static,
    ) {
        self.set(index, move |world, tick| {
            if let Some(mut state) = world.get(tick.id()) {
                function(&mut state, tick);
                world.set(tick.id(), &state);
            }
        });
    }

    /// Runs a tick, and returns it with its result.
    pub fn run<'a>(
        &self,
        tick: &'a mut panzer_core::Tick,
        surroundings: &dyn Surroundings,
    ) -> Option<&'a panzer_core::Tick> {
        let mut functions = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let function = functions.get_mut(tick.function_index)?.as_mut()?;
        let mut states = std::mem::take(&mut tick.states);
        let mut world = World { tick, states: &mut states, mistake: None };
        let facts = Tick { tick, surroundings, emitted: RefCell::default() };
        function(&mut world, &facts);
        let (mistake, emitted) = (world.mistake, facts.emitted.into_inner());
        tick.states = states;
        let outcome = emitted.iter().try_for_each(|event| tick.emit(&**event));
        if let Some(mistake) = mistake.or(outcome.err()) {
            tick.fail(&mistake);
        }
        Some(tick)
    }
}
