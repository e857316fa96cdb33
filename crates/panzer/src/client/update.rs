//! A client's update, and the ticks that are run in the middle of it.

use panzer_core::driver::Endpoint;

use super::Client;
use crate::tick::{Surroundings, Tick};
use crate::{EntityId, EntityRef, Error, Struct};

impl Client {
    /// Says how a `@simulated` kind moves. `function` changes one entity by one tick.
    ///
    /// It is run during [`update`](Self::update), for this client's entities and everyone else's,
    /// and may write only motion and `@carried` fields. Steer your own by [`set`](Self::set)ting
    /// its `@input` fields. Any mistake comes as a
    /// [`SimulationFailed`](crate::ClientEvent::SimulationFailed) event.
    pub fn simulate<T: Struct>(
        &mut self,
        function: impl FnMut(&mut T, &Tick<'_>) + Send + 'static,
    ) -> Result<(), Error> {
        self.simulate_by_polling(T::NAME)?;
        self.functions.set(self.schema().struct_index(T::NAME)?, function);
        Ok(())
    }

    /// Receives, brings every entity to this instant, and sends any updates. Call it once a
    /// frame, after moving your own entities and before drawing.
    pub fn update(&mut self) {
        self.begin_update();
        let mut result = std::mem::take(&mut self.tick_result);
        while self.next_tick().is_some() {
            let tick = Tick { tick: self.driver.tick(), surroundings: self };
            let state = self.functions.run(&tick, &mut result);
            self.finish_tick(state);
        }
        self.tick_result = result;
    }

    /// For bindings: has [`Self::next_tick`] hand out the ticks of a kind.
    #[doc(hidden)]
    pub fn simulate_by_polling(&mut self, kind: &str) -> Result<(), Error> {
        self.core.simulate(kind)
    }

    /// For bindings: the first half of an update. It ends when [`Self::next_tick`] has no more.
    #[doc(hidden)]
    pub fn begin_update(&mut self) {
        self.finish_lookup();
        if let Some(transport) = self.transport.as_deref_mut() {
            self.driver.begin_update(&mut self.core, transport);
        }
    }

    /// An entity that may have changed or gone since it was last given. The first call starts the list.
    #[doc(hidden)]
    pub fn take_changed(&mut self) -> Option<EntityId> {
        self.core.take_changed()
    }

    #[doc(hidden)]
    pub fn next_tick(&mut self) -> Option<&panzer_core::Tick> {
        self.driver.next_tick(&mut self.core, self.transport.as_deref_mut()?)
    }

    #[doc(hidden)]
    pub fn finish_tick(&mut self, result: Option<&[u8]>) {
        self.core.finish_tick(result);
    }

    /// Draws and sends, if an update is open.
    pub(super) fn end_update(&mut self) {
        if let Some(transport) = self.transport.as_deref_mut() {
            self.driver.end_update(&mut self.core, transport);
        }
    }
}

impl Surroundings for Client {
    fn entity(&self, id: EntityId) -> Option<EntityRef<'_>> {
        self.entity(id)
    }

    fn around<'a>(
        &'a self,
        _: EntityId,
        _: &'a str,
    ) -> Box<dyn Iterator<Item = EntityRef<'a>> + 'a> {
        Box::new(self.all_entities())
    }
}
