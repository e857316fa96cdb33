//! A server's update, the ticks that are run in the middle of it, and those that rewinding needs.

use panzer_core::TickScope;
use panzer_core::driver::Endpoint;
use panzer_core::dropped::Dropped;
use panzer_transport::Transport;

use super::Server;
use crate::tick::{Surroundings, Tick, World};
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
        self.functions.set_for_each(self.schema().struct_index(T::NAME)?, function);
        Ok(())
    }

    /// Says how several kinds move that push each other, as
    /// [`Client::simulate_together`](crate::Client::simulate_together) does. Each call is for one room.
    pub fn simulate_together(
        &mut self,
        kinds: &[&str],
        function: impl FnMut(&mut World<'_>, &Tick<'_>) + Send + 'static,
    ) -> Result<(), Error> {
        self.simulate_together_by_polling(kinds)?;
        self.functions.set(self.schema().struct_index(kinds[0])?, function);
        Ok(())
    }

    /// Receives, passes on what clients did before the last call, and sends. It never blocks.
    pub fn update(&mut self) {
        self.begin_update();
        let mut tick = std::mem::take(&mut self.tick);
        while self.next_tick(&mut tick) {
            let result = self.functions.run(&mut tick, self);
            self.finish_tick(result);
        }
        self.tick = tick;
    }

    /// An entity where the sender of `event` had it on screen when it sent or emitted the event, or `None`
    /// if it was not in view or has been despawned. Fields that neither move nor are `@timed` have
    /// their present values. Positions are rounded, so allow a margin when checking a claimed hit.
    ///
    /// Call it in the tick in which the event comes: the server remembers one second.
    pub fn as_seen(&self, event: &GameEvent, id: EntityId) -> Option<EntityRef<'_>> {
        let (mut rewinding, mut tick) = (self.core.rewind(event, id)?, Default::default());
        while self.core.next_rewound_tick(&mut rewinding, &mut tick) {
            self.core.finish_rewound_tick(&mut rewinding, self.functions.run(&mut tick, self));
        }
        self.core.rewound(rewinding)
    }

    /// Like [`as_seen`](Self::as_seen), for all that the sender had in view.
    pub fn all_as_seen(&self, event: &GameEvent) -> impl Iterator<Item = EntityRef<'_>> {
        self.core.seen_by_sender(event).filter_map(|entity| self.as_seen(event, entity.id()))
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

    /// For bindings: the first half of an update. It ends when [`Self::next_tick`] has no more.
    #[doc(hidden)]
    pub fn begin_update(&mut self) {
        // An update that was left open ends now.
        let (was_open, had_stopped) = (self.driver.is_updating(), self.core.has_stopped());
        if let Some(state) = &mut self.state {
            state.update(&mut self.core);
        }
        self.driver.begin_update(&mut self.core, &mut self.transport);
        if self.core.has_stopped() && !had_stopped {
            self.save_state();
        }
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
    pub fn next_tick(&mut self, tick: &mut panzer_core::Tick) -> bool {
        let was_open = self.driver.is_updating();
        let has_tick = self.driver.next_tick(&mut self.core, &mut self.transport, tick);
        if was_open && !has_tick {
            self.after_update();
        }
        has_tick
    }

    #[doc(hidden)]
    pub fn finish_tick(&mut self, result: Option<&panzer_core::Tick>) {
        self.core.finish_tick(result);
    }

    /// For bindings, which run the ticks of lag compensation themselves.
    #[doc(hidden)]
    pub fn core(&self) -> &panzer_core::server::Server {
        &self.core
    }

    /// Sends, if an update is open.
    pub(super) fn end_update(&mut self) {
        self.driver.end_update(&mut self.core, &mut self.transport);
    }

    /// Counts an update that has ended, and answers the monitor.
    fn after_update(&mut self) {
        let (traffic, dropped) = (self.transport.traffic(), self.core.dropped());
        dropped.set(Dropped::CONNECTIONS, traffic.throttled_connections);
        dropped.set(Dropped::DATAGRAMS, traffic.send_errors);
        dropped.set(Dropped::RELAYED, traffic.dropped_by_relay);
        let (present, now) = (self.transport.identity(), self.transport.now());
        if let Some(renewed) = self.certificate.as_mut().and_then(|it| it.renewal(present, now)) {
            self.transport.set_identity(renewed);
        }
        self.recordings.update(&mut self.core);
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
    fn entity_at(&self, scope: TickScope, id: EntityId) -> Option<EntityRef<'_>> {
        self.core.entity_at(scope, id)
    }

    fn entities_at<'a>(
        &'a self,
        scope: TickScope,
        room: &str,
        kind: &'a str,
    ) -> Box<dyn Iterator<Item = EntityRef<'a>> + 'a> {
        Box::new(self.core.entities_at(Some(scope), room, Some(kind)))
    }
}
