//! A client's update, and the ticks that are run in the middle of it.

use super::Client;
use crate::tick::{NOT_POLLED, Surroundings, Tick};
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

    /// Receives, brings every entity to this instant, and sends what is news. Call it once a
    /// frame, after moving your own entities and before drawing.
    pub fn update(&mut self) {
        self.begin_update();
        let mut result = std::mem::take(&mut self.round.result);
        while self.next_tick().is_some() {
            let tick = Tick { tick: &self.round.tick, surroundings: self };
            let state = self.functions.run(&tick, &mut result);
            self.finish_tick(state);
        }
        self.round.result = result;
    }

    /// For bindings: has [`Self::next_tick`] hand out the ticks of a kind.
    #[doc(hidden)]
    pub fn simulate_by_polling(&mut self, kind: &str) -> Result<(), Error> {
        self.core.simulate(kind)
    }

    /// For bindings: the first half of an update. It ends when [`Self::next_tick`] has no more.
    #[doc(hidden)]
    pub fn begin_update(&mut self) {
        self.end_update(Some(NOT_POLLED));
        self.finish_lookup();
        let (Some(transport), core) = (&mut self.transport, &mut self.core) else { return };
        core.begin_frame(transport.now().as_secs_f64());
        transport.poll(&mut |incoming| core.handle(incoming));
        transport.failure().into_iter().for_each(|reason| core.end(reason));
        core.begin_simulation();
        self.round.began = Some(transport.now());
    }

    /// An entity that may have changed or gone since it was last given. The first call starts the list.
    #[doc(hidden)]
    pub fn take_changed(&mut self) -> Option<EntityId> {
        self.core.take_changed()
    }

    #[doc(hidden)]
    pub fn next_tick(&mut self) -> Option<&panzer_core::Tick> {
        self.round.began?;
        let tick = self.core.next_tick().map(|tick| self.round.tick.copy_from(tick));
        let overrun = tick.and(self.transport.as_ref()).and_then(|it| self.round.overrun(it.now()));
        if tick.is_none() || overrun.is_some() {
            self.end_update(overrun);
            return None;
        }
        Some(&self.round.tick)
    }

    #[doc(hidden)]
    pub fn finish_tick(&mut self, result: Option<&[u8]>) {
        self.core.finish_tick(result);
    }

    /// No time can pass on a virtual network while a client is dropped, so nothing could be sent
    /// again. Its last words go in one piece, over a perfect link.
    pub(super) fn part_at_once(&mut self) {
        self.set_link(None);
        self.begin_update();
        self.core.part();
        self.end_update(None);
    }

    /// Draws and sends, if an update is open.
    pub(super) fn end_update(&mut self, failure: Option<&str>) {
        let (Some(_), Some(transport)) = (self.round.began.take(), &mut self.transport) else {
            return;
        };
        self.core.end_frame(failure);
        self.core.outgoing().drain(|command| transport.run(command));
        transport.flush();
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
