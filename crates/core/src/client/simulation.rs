//! A client's ticks: its own entities' and the remote ones', on one timeline.

use std::ops::{Deref, DerefMut};

use super::owned::{EventKey, OwnedEntities, PredictionTime};
use super::scene::{PastEntity, Scene};
use super::{Client, ClientEvent, Smoothing};
use crate::limits::MAX_INPUT_DELAY_S;
use crate::replica::Frame;
use crate::riding::ParentFrame;
use crate::simulation::{
    DueTick, Emitted, Follower, Functions, MAX_LAG, PastStates, REPORT_PERIOD, SimulatedEntities,
    SimulatedKind, Tick, TickScope, Ticker, roll_back,
};
use crate::time::Seconds;
use crate::wire;
use crate::wire::catalog::{Catalog, Kind};
use crate::{EntityId, EntityRef, Error, GameEvent};

const NOT_AUTHORITATIVE: &str = "emitted an event, which only the server's own entities and \
    @authoritative ones can: add that beside its @simulated, or `send` the event after the update";

/// Borrows a client's entities, for its ticker.
macro_rules! entities_of {
    ($client:expr) => {
        &mut ClientEntities {
            catalog: &$client.catalog,
            functions: &$client.functions,
            scene: &mut $client.scene,
            owned: &mut $client.owned,
        }
    };
}

#[allow(missing_docs)]
impl Client {
    /// From now on, ticks of each entity of this kind are handed out.
    pub fn simulate(&mut self, kind: &str) -> Result<(), Error> {
        self.functions.add(&self.catalog, kind)
    }

    /// From now on, ticks of all the entities of these kinds are handed out together.
    pub fn simulate_together(&mut self, kinds: &[&str]) -> Result<(), Error> {
        for kind in self.functions.add_together(&self.catalog, kinds)? {
            self.scene.set_smoothing(kind, Smoothing::Extrapolated);
        }
        Ok(())
    }

    /// An entity as it was when a tick began.
    pub(super) fn entity_at(&self, scope: TickScope, id: EntityId) -> Option<EntityRef<'_>> {
        let Self { catalog, functions, scene, owned, .. } = self;
        let (kind, record) =
            ClientEntities { catalog, functions, scene, owned }.world_at(id, scope.time)?;
        if scope.entity != Some(id) {
            functions.note_read(scope.function, catalog.def(kind));
        }
        scene.with_bytes(id, record)
    }

    /// Rolls back what new samples and inputs affect, and queues the ticks up to this frame.
    pub(super) fn queue_ticks(&mut self, frame: Frame) {
        if self.ticker.room() != self.room_state.room {
            self.ticker = Ticker::new(self.catalog.clone(), &self.room_state.room);
        }
        let time = PredictionTime {
            read_time: self.owned.read_time(),
            shown: frame.time,
            input_delay: self.settings.input_delay,
            link_delay: self.link_delay(),
        };
        self.simulated.clear();
        self.owned.begin_simulation(&self.functions, time, &self.scene, &mut self.simulated);
        if !self.functions.is_empty() {
            self.scene.begin_simulation(frame.time, &self.functions, &mut self.simulated);
        }
        let entities = entities_of!(self);
        roll_back(&self.catalog, &self.functions, &self.simulated, entities);
        for &id in &self.simulated {
            self.ticker.queue(id, &self.functions, entities);
        }
    }

    pub(super) fn next_queued_tick(&mut self, clock: Seconds, tick: &mut Tick) -> bool {
        self.ticker.next(&self.functions, entities_of!(self), Some(clock), tick)
    }

    pub(super) fn apply_tick(&mut self, result: Option<&Tick>) {
        for emitted in self.ticker.finish(&self.functions, entities_of!(self), result) {
            self.predict_event(emitted);
        }
    }

    /// Dead reckons the ticks that are left, and tells the game of any `failure` of its function.
    pub(super) fn end_ticks(&mut self, failure: Option<&str>) {
        let left = self.ticker.end(&self.functions, failure);
        self.ticker.coast_all(left, entities_of!(self));
        let failure = self.ticker.take_failure(self.frame_time.now);
        if let Some((entity, reason)) = failure.filter(|_| !self.is_closed()) {
            self.events.push(ClientEvent::SimulationFailed { entity, reason });
        }
    }

    /// Gives the game an event of one of this client's own entities.
    pub(super) fn deliver_emitted(
        &mut self,
        EventKey { kind, time, .. }: EventKey,
        payload: &[u8],
    ) {
        let def = self.catalog.def(kind);
        let (bytes, me) = (wire::event::decode(def, payload), self.id());
        self.scene.note_event(kind, payload, me, time);
        let event = GameEvent::new(&self.catalog, kind, bytes, me, time);
        self.events.push_game(ClientEvent::Game(event), def.size);
    }

    /// An entity's owner hears its event at once. All others wait for the server's.
    fn predict_event(&mut self, Emitted { entity, time, kind, payload, replay }: Emitted) {
        let Some((entity, (entity_kind, true))) =
            entity.and_then(|id| Some((id, self.scene.simulated(id)?)))
        else {
            return;
        };
        let key = EventKey { entity, kind, time };
        if self.catalog.def(entity_kind).authoritative().is_none() {
            if !replay {
                self.ticker.fail(entity, entity_kind, NOT_AUTHORITATIVE);
            }
        } else if self.owned.predicted_events.predict(key, replay) {
            if let Some(predictor) = self.owned.predictor(entity) {
                predictor.hurry(i64::MIN);
            }
            self.has_predicted_event = true;
            self.deliver_emitted(key, &payload);
        }
    }

    /// On a very slow link, inputs are delayed so that they still reach the server before their ticks.
    fn link_delay(&self) -> Seconds {
        let stats = self.stats();
        let trip = stats.rtt.as_secs_f64() / 2.0 + stats.jitter.as_secs_f64();
        (trip + REPORT_PERIOD - MAX_LAG).clamp(0.0, MAX_INPUT_DELAY_S)
    }
}

struct ClientEntities<'a, S, O> {
    catalog: &'a Catalog,
    functions: &'a Functions,
    scene: S,
    owned: O,
}

impl<S: Deref<Target = Scene>, O: Deref<Target = OwnedEntities>> PastStates
    for ClientEntities<'_, S, O>
{
    fn catalog(&self) -> &Catalog {
        self.catalog
    }

    fn local_at(&self, id: EntityId, time: Seconds) -> Option<(Kind, Vec<u8>)> {
        let PastEntity { kind, mut record, own, time: since } =
            self.scene.past(id, time, self.functions)?;
        self.owned.read_moving(id, own, since, &mut record);
        self.owned.read_simulated(id, time, &mut record).then_some((kind, record))
    }

    fn lost_parent_frame(&self, rider: EntityId) -> ParentFrame {
        self.scene.last_parent_frame(rider)
    }
}

impl<S: DerefMut<Target = Scene>, O: DerefMut<Target = OwnedEntities>> SimulatedEntities
    for ClientEntities<'_, S, O>
{
    fn kind(&self, id: EntityId) -> Option<Kind> {
        self.scene.simulated(id).map(|(kind, _)| kind)
    }

    fn due(&mut self, id: EntityId, sim: SimulatedKind) -> Option<DueTick<'_>> {
        match self.scene.simulated(id)? {
            (_, true) => self.owned.due(id, sim),
            (_, false) => self.scene.follower(id)?.due(sim),
        }
    }

    fn read(&self, id: EntityId, records: &mut Vec<u8>) {
        records.extend_from_slice(self.scene.local(id).unwrap_or_default());
    }

    fn follower(&mut self, id: EntityId) -> Option<&mut Follower> {
        match self.scene.simulated(id)? {
            (_, true) => Some(&mut self.owned.predictor(id)?.follower),
            (_, false) => self.scene.follower(id),
        }
    }
}
