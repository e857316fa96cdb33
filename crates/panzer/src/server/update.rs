//! A server's update, the ticks that are run in the middle of it, and those that rewinding needs.

use panzer_core::driver::Endpoint;
use panzer_core::server::Rewinding;
use panzer_transport::Transport;

use super::Server;
use crate::tick::{Surroundings, Tick};
use crate::{EntityId, EntityRef, Error, GameEvent, Struct};

impl Server {
    /// Says how a `@simulated` kind moves, as [`Client::simulate`](crate::Client::simulate) does.
    ///
    /// It moves the server's own entities, whose `@input` fields the rules set, and those that are
    /// `@authoritative`. It also keeps what the rules read of any others out of walls.
    pub fn simulate<T: Struct>(
        &mut self,
        function: impl FnMut(&mut T, &Tick<'_>) + Send + 'static,
    ) -> Result<(), Error> {
        self.simulate_by_polling(T::NAME)?;
        self.functions.set(self.schema().struct_index(T::NAME)?, function);
        Ok(())
    }

    /// Receives, passes on what clients did before the last call, and sends. It never blocks.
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

    /// An entity where the sender of `event` had it on screen when it sent the event, or `None`
    /// if it was not in view or has been despawned. Fields that neither move nor are `@timed` have
    /// their present values.
    ///
    /// Call it in the tick in which the event comes: the server remembers one second.
    pub fn as_seen(&self, event: &GameEvent, id: EntityId) -> Option<EntityRef<'_>> {
        let (mut rewinding, mut result) = (self.rewind(event, id)?, Vec::new());
        while let Some(tick) = rewinding.next_tick() {
            let state = self.functions.run(&Tick { tick, surroundings: self }, &mut result);
            rewinding.finish_tick(state);
        }
        self.rewound(rewinding)
    }

    /// Like [`as_seen`](Self::as_seen), for all that the sender had in view.
    pub fn all_as_seen(&self, event: &GameEvent) -> impl Iterator<Item = EntityRef<'_>> {
        self.core.shown_to_sender(event).filter_map(|id| self.as_seen(event, id))
    }

    /// For bindings: has [`Self::next_tick`] hand out the ticks of a kind.
    #[doc(hidden)]
    pub fn simulate_by_polling(&mut self, kind: &str) -> Result<(), Error> {
        self.core.simulate(kind)
    }

    /// For bindings: the first half of an update. It ends when [`Self::next_tick`] has no more.
    #[doc(hidden)]
    pub fn begin_update(&mut self) {
        // An update that was left open ends now.
        let was_open = self.driver.is_updating();
        self.driver.begin_update(&mut self.core, &mut self.transport);
        if was_open {
            self.after_update();
        }
        self.written_at = None;
    }

    /// An entity that may have changed or gone since it was last given. The first call starts the list.
    #[doc(hidden)]
    pub fn take_changed(&mut self) -> Option<EntityId> {
        self.core.take_changed()
    }

    #[doc(hidden)]
    pub fn next_tick(&mut self) -> Option<&panzer_core::Tick> {
        if !self.driver.is_updating() {
            return None;
        }
        if self.driver.next_tick(&mut self.core, &mut self.transport).is_none() {
            self.after_update();
            return None;
        }
        Some(self.driver.tick())
    }

    #[doc(hidden)]
    pub fn finish_tick(&mut self, result: Option<&[u8]>) {
        self.core.finish_tick(result);
    }

    #[doc(hidden)]
    pub fn rewind(&self, event: &GameEvent, id: EntityId) -> Option<Rewinding> {
        self.core.rewind(event, id)
    }

    #[doc(hidden)]
    pub fn rewound(&self, rewinding: Rewinding) -> Option<EntityRef<'_>> {
        self.core.rewound(rewinding)
    }

    /// Like [`Self::all_as_seen`], without running any function.
    #[doc(hidden)]
    pub fn all_dead_reckoned(&self, event: &GameEvent) -> impl Iterator<Item = EntityRef<'_>> {
        self.core.shown_to_sender(event).filter_map(|id| self.rewound(self.rewind(event, id)?))
    }

    /// Sends, if an update is open.
    pub(super) fn end_update(&mut self) {
        self.driver.end_update(&mut self.core, &mut self.transport);
    }

    /// Counts an update that has ended, and answers the monitor.
    fn after_update(&mut self) {
        self.ticks += 1;
        self.tick_time += self.transport.now().saturating_sub(self.time());
        #[cfg(feature = "monitor")]
        if let Some(mut monitor) = self.monitor.take() {
            monitor.update(self);
            self.monitor = Some(monitor);
        }
    }
}

impl Surroundings for Server {
    fn entity(&self, id: EntityId) -> Option<EntityRef<'_>> {
        self.entity(id)
    }

    fn around<'a>(
        &'a self,
        id: EntityId,
        kind: &'a str,
    ) -> Box<dyn Iterator<Item = EntityRef<'a>> + 'a> {
        Box::new(self.core.entities(self.room_of(id).unwrap_or_default(), Some(kind)))
    }
}
