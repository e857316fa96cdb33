//! A client's update, and the ticks that are run in the middle of it.

use panzer_core::TickScope;
use panzer_core::driver::Endpoint;

use super::Client;
use crate::tick::{Surroundings, Tick, World};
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
        self.functions.set_for_each(self.schema().struct_index(T::NAME)?, function);
        Ok(())
    }

    /// Says how several kinds move that push each other. `function` changes all of their entities by one
    /// tick. The kinds, such as `[Car::NAME, Ball::NAME]`, must be `@authoritative` at one rate.
    ///
    /// When the server's result differs for any of them, all are rolled back and replayed.
    pub fn simulate_together(
        &mut self,
        kinds: &[&str],
        function: impl FnMut(&mut World<'_>, &Tick<'_>) + Send + 'static,
    ) -> Result<(), Error> {
        self.simulate_together_by_polling(kinds)?;
        self.functions.set(self.schema().struct_index(kinds[0])?, function);
        Ok(())
    }

    /// Receives, brings every entity to this instant, and sends any updates. Call it once a
    /// frame, after moving your own entities and before drawing.
    pub fn update(&mut self) {
        self.begin_update();
        let mut tick = std::mem::take(&mut self.tick);
        while self.next_tick(&mut tick) {
            let result = self.functions.run(&mut tick, self);
            self.finish_tick(result);
        }
        self.tick = tick;
    }

    /// For bindings: has [`Self::next_tick`] hand out the ticks of a kind.
    #[doc(hidden)]
    pub fn simulate_by_polling(&mut self, kind: &str) -> Result<(), Error> {
        self.core.simulate(kind)
    }

    /// For bindings: likewise for several kinds together.
    #[doc(hidden)]
    pub fn simulate_together_by_polling(&mut self, kinds: &[&str]) -> Result<(), Error> {
        self.core.simulate_together(kinds)
    }

    /// For bindings, in which a replay is a client.
    #[doc(hidden)]
    pub fn core(&self) -> &panzer_core::client::Client {
        &self.core
    }

    #[doc(hidden)]
    pub fn core_mut(&mut self) -> &mut panzer_core::client::Client {
        &mut self.core
    }

    /// For bindings: the first half of an update. It ends when [`Self::next_tick`] has no more.
    #[doc(hidden)]
    pub fn begin_update(&mut self) {
        self.finish_lookup();
        self.local.take_if(|_| self.core.is_closed());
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
    pub fn next_tick(&mut self, tick: &mut panzer_core::Tick) -> bool {
        let transport = self.transport.as_deref_mut();
        transport.is_some_and(|transport| self.driver.next_tick(&mut self.core, transport, tick))
    }

    #[doc(hidden)]
    pub fn finish_tick(&mut self, result: Option<&panzer_core::Tick>) {
        self.core.finish_tick(result);
    }

    /// Like [`Self::all_entities`]; of one kind only, if it is named.
    #[doc(hidden)]
    pub fn entities_named<'a>(
        &'a self,
        kind: Option<&'a str>,
    ) -> impl Iterator<Item = EntityRef<'a>> {
        self.core.entities(kind)
    }

    /// Draws and sends, if an update is open.
    pub(super) fn end_update(&mut self) {
        if let Some(transport) = self.transport.as_deref_mut() {
            self.driver.end_update(&mut self.core, transport);
        }
    }
}

/// While a tick is out, a client gives every entity as of that tick.
impl Surroundings for Client {
    fn entity_at(&self, _: TickScope, id: EntityId) -> Option<EntityRef<'_>> {
        self.entity(id)
    }

    fn entities_at<'a>(
        &'a self,
        _: TickScope,
        _: &str,
        kind: &'a str,
    ) -> Box<dyn Iterator<Item = EntityRef<'a>> + 'a> {
        Box::new(self.core.entities(Some(kind)))
    }
}
