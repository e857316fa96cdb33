//! The server. Each tick: [`Server::begin_tick`], then [`Server::handle`] for whatever came, then
//! [`Server::begin_ticks`] and each [`Server::next_tick`], then [`Server::end_tick`], then carry
//! out [`Server::outgoing`].
//!
//! A client's spawns and events reach the others one tick after they reach the server's events.
//! In between, the game's rules can change them, hide them or drop them.
//!
//! The folders hold the state, each behind one type. The files beside them join those parts, and
//! `Server` only hands each the parts that it needs.

mod admission;
mod agenda;
mod client_ref;
mod counters;
mod departures;
mod door;
mod events;
mod flush;
mod intake;
mod interest;
mod keys;
mod liveness;
mod relay;
mod rewind;
mod rewinding;
mod rooms;
mod sessions;
mod settings;
mod world;

use panzer_schema::{Encode, Schema};

use self::admission::Admission;
pub use self::admission::{Doorman, Pass};
use self::agenda::{Agenda, Deferred};
pub use self::client_ref::ClientRef;
pub use self::counters::Counters;
use self::door::Door;
pub use self::events::{JoinRequest, ServerEvent};
use self::flush::Flusher;
use self::intake::Intake;
pub use self::interest::{DEFAULT_LAYER, Filter, Sight};
use self::liveness::Liveness;
pub use self::relay::To;
pub use self::rewinding::Rewinding;
use self::sessions::Session;
pub use self::settings::Settings;
use self::world::World;
use crate::catalog::Catalog;
use crate::checks::check_as_of;
use crate::simulation::{Tick, Ticker};
use crate::source::Writing;
use crate::time::{Seconds, Turn};
use crate::transport::{ConnectionId, Delivery, Incoming, Outgoing};
use crate::{Cause, ClientId, EntityId, EntityRef, Error, GameEvent, Reason};

/// The server's state machine. `panzer::Server` documents the calls that it shares.
pub struct Server {
    catalog: Catalog,
    settings: Settings,
    turn: Turn,
    admission: Admission,
    world: World,
    agenda: Agenda,
    flusher: Flusher,
    liveness: Liveness,
    ticker: Ticker,
    /// How long ago what the rules write in this tick was true, if they have said.
    as_of: Option<Seconds>,
    scratch: Vec<u8>,
    outgoing: Outgoing,
}

/// Being driven.
impl Server {
    /// An empty server at time 0, with settings that have been checked.
    pub fn new(schema: Schema, settings: Settings, doorman: Doorman) -> Self {
        let catalog = Catalog::new(schema);
        Self {
            turn: Turn::default(),
            admission: Admission::new(doorman),
            world: World::new(catalog.clone(), &settings),
            agenda: Agenda::default(),
            flusher: Flusher::new(settings.flush_hz),
            liveness: Liveness::new(settings.timeout),
            ticker: Ticker::default(),
            as_of: None,
            scratch: Vec::new(),
            outgoing: Outgoing::default(),
            catalog,
            settings,
        }
    }

    /// Moves time on, and lets what clients did in the last tick take effect.
    pub fn begin_tick(&mut self, now: Seconds) {
        self.turn = self.turn.next(now);
        self.as_of = None;
        self.world.rooms.advance(self.turn.now);
        self.world.events.begin_turn(self.turn.now);
        self.admission.excuse(self.turn.stall());
        self.liveness.begin_tick(self.turn, &mut self.world);
        self.door().begin_tick();
        while let Some(deferred) = self.agenda.pop() {
            self.carry_out(deferred);
        }
        self.world.reveal_own_spawns();
        self.world.end_lifetimes();
        self.world.dismount_the_stranded();
    }

    /// Takes what the transport reports.
    pub fn handle(&mut self, incoming: Incoming) {
        match incoming {
            Incoming::Connected(connection) => self.admission.connect(connection, self.turn.now),
            Incoming::Disconnected(id) => match self.world.sessions.on(id) {
                Some(session) => _ = self.world.sessions.detach(session),
                None => self.admission.forget(id),
            },
            Incoming::Packet(id, delivery, packet) => self.handle_packet(id, delivery, packet),
        }
    }

    /// Finds out which ticks of simulated entities are due.
    pub fn begin_ticks(&mut self) {
        self.world.rooms.aim(&mut self.ticker);
    }

    /// The next tick for the game's function to run, and then to hand to [`Self::finish_tick`].
    pub fn next_tick(&mut self) -> Option<&Tick> {
        self.ticker.next(&self.catalog, &mut self.world.rooms)
    }

    /// Takes what the function made of that tick, or `None` if it failed.
    pub fn finish_tick(&mut self, result: Option<&[u8]>) {
        self.ticker.finish(&self.catalog, &mut self.world.rooms, result);
    }

    /// Does what time has made due, and sends. Any ticks that are left are dead reckoned, and the
    /// game is told of this `failure` of its function.
    pub fn end_tick(&mut self, failure: Option<&str>) {
        let now = self.turn.now;
        self.ticker.give_up(&self.catalog, &mut self.world.rooms, failure);
        if let Some((entity, reason)) = self.ticker.take_failure(now) {
            self.world.events.push(ServerEvent::SimulationFailed { entity, reason });
        }
        self.world.publish_simulated();
        if self.liveness.is_due(now) {
            for (id, reason) in self.admission.tend(now, &mut self.outgoing) {
                self.door().turn_away(id, &reason);
            }
            for (session, reason) in self.liveness.tend(&mut self.world, &mut self.outgoing) {
                self.door().expel(session, reason);
            }
        }
        self.world.rein_in_dashes();
        self.flusher.publish(&mut self.world);
        self.world.interest.scan(&mut self.world.sessions, &mut self.world.rooms);
        self.flusher.flush(&mut self.world, &mut self.outgoing);
    }

    /// What the transport should do next.
    pub fn outgoing(&mut self) -> &mut Outgoing {
        &mut self.outgoing
    }

    /// The next thing that happened.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.door().poll_event()
    }

    fn handle_packet(&mut self, id: ConnectionId, delivery: Delivery, packet: &[u8]) {
        if let Some(session) = self.world.sessions.on(id) {
            let Self { settings, world, agenda, ticker, scratch: record, .. } = self;
            let (who, turn) = (world.sessions[session].who(), self.turn);
            let mut intake = Intake { who, turn, settings, world, agenda, ticker, record };
            if let Err(reason) = intake.packet(delivery, packet, &mut self.outgoing) {
                self.door().expel(session, reason);
            }
        } else if let (Some(connection), Delivery::Reliable) =
            (self.admission.ungreeted(id), delivery)
        {
            self.door().greet(connection, packet);
        }
    }

    fn carry_out(&mut self, deferred: Deferred) {
        let world = &mut self.world;
        match deferred {
            Deferred::FirstLook(client) => {
                if let Ok(session) = world.sessions.key(client) {
                    world.interest.first_look(&mut world.sessions[session], &mut world.rooms);
                }
            }
            Deferred::Reveal(entity) => world.reveal(entity),
            Deferred::Relay(relay) => relay::pass_on(world, relay),
            Deferred::Despawn { entity, by, time } => world.despawn_for(entity, by, time),
            Deferred::Leave(client) => {
                if let Ok(session) = world.sessions.key(client) {
                    self.door().expel(session, Reason::new(Cause::Left, "left the server"));
                }
            }
        }
    }

    fn door(&mut self) -> Door<'_> {
        let Self { settings, admission, world, agenda, flusher, outgoing: out, .. } = self;
        Door { settings, admission, world, agenda, flusher, out }
    }
}

/// What the rules do.
#[allow(missing_docs)]
impl Server {
    pub fn spawn(&mut self, room: &str, state: &dyn Encode) -> Result<EntityId, Error> {
        self.world.spawn(room, state)
    }

    /// Writes an entity while the clock reads `clock`, which is later than the tick began.
    pub fn set(
        &mut self,
        id: EntityId,
        state: &dyn Encode,
        teleport: bool,
        clock: Seconds,
    ) -> Result<(), Error> {
        let (reading, clock) = (self.world.rooms.reading(), clock.max(self.turn.now));
        let step_time = clock - self.as_of.unwrap_or(0.0);
        let time = if self.as_of.is_some() { step_time } else { reading.now };
        self.world.set(id, state, teleport, Writing { reading, step_time, time })
    }

    pub fn as_of(&mut self, ago: Seconds) -> Result<(), Error> {
        check_as_of(ago).map(|()| self.as_of = Some(ago))
    }

    pub fn transfer(&mut self, id: EntityId, owner: Option<ClientId>) -> Result<(), Error> {
        self.world.transfer(id, owner)
    }

    pub fn despawn(&mut self, id: EntityId) -> Result<(), Error> {
        self.world.despawn(id)
    }

    pub fn send(&mut self, to: To, event: &dyn Encode) -> Result<(), Error> {
        relay::send(&mut self.world, to, event)
    }

    pub fn drop_event(&mut self, event: &GameEvent) {
        if let Some((serial, _)) = event.origin {
            self.agenda.drop_event(serial);
        }
    }

    pub fn accept(&mut self, client: ClientId) -> Result<(), Error> {
        self.door().accept(client)
    }

    pub fn kick(&mut self, client: ClientId, text: &str) -> Result<(), Error> {
        self.door().kick(client, Reason::new(Cause::Kicked, text))
    }

    pub fn shut_down(&mut self, text: &str) {
        self.door().shut_down(&Reason::new(Cause::Shutdown, text));
    }

    /// From now on, ticks of this kind are handed out.
    pub fn simulate(&mut self, kind: &str) -> Result<(), Error> {
        self.ticker.add_function(&self.catalog, kind)
    }

    pub fn set_filter(&mut self, filter: Filter) {
        self.world.interest.set_filter(filter);
    }

    pub fn set_kind_layers(&mut self, kind: &str, layers: u32) -> Result<(), Error> {
        let kind = self.world.rooms.catalog().entity_kind(kind)?;
        self.world.interest.layers().set_kind(kind, layers);
        Ok(())
    }

    pub fn set_entity_layers(&mut self, id: EntityId, layers: u32) -> Result<(), Error> {
        self.world.find(id).map(|_| self.world.interest.layers().set_entity(id, layers))
    }

    pub fn set_client_layers(&mut self, id: ClientId, layers: u32) -> Result<(), Error> {
        self.world.find_staying(id).map(|_| self.world.interest.layers().set_client(id, layers))
    }

    pub fn set_visibility(
        &mut self,
        client: ClientId,
        entity: EntityId,
        visible: Option<bool>,
    ) -> Result<(), Error> {
        self.world.find_staying(client).and(self.world.find(entity))?;
        self.world.interest.layers().set_exception(client, entity, visible);
        Ok(())
    }
}

/// What the rules read.
#[allow(missing_docs)]
impl Server {
    pub fn schema(&self) -> &Schema {
        &self.world.rooms.catalog().schema
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn counters(&self) -> &Counters {
        &self.world.counters
    }

    pub fn now(&self) -> Seconds {
        self.turn.now
    }

    pub fn is_shutting_down(&self) -> bool {
        self.admission.is_closed()
    }

    pub fn is_empty(&self) -> bool {
        self.client_count() == 0 && self.admission.is_empty()
    }

    pub fn entity(&self, id: EntityId) -> Option<EntityRef<'_>> {
        self.world.find(id).ok().map(|key| self.world.rooms.view(key))
    }

    pub fn newest(&self, id: EntityId) -> Option<EntityRef<'_>> {
        self.world.find(id).ok().map(|key| self.world.rooms.newest(key))
    }

    pub fn room_of(&self, id: EntityId) -> Option<&str> {
        let rooms = &self.world.rooms;
        Some(rooms[rooms[self.world.find(id).ok()?].room()].name())
    }

    /// The entities in a room, as they are now; of one kind only, if it is named.
    pub fn entities<'a>(
        &'a self,
        room: &str,
        kind: Option<&'a str>,
    ) -> impl Iterator<Item = EntityRef<'a>> + use<'a> {
        let rooms = &self.world.rooms;
        let keys = rooms.named(room).into_iter().flat_map(|room| room.entities());
        keys.filter(|&key| self.world.is_there(key))
            .filter(move |&key| kind.is_none_or(|kind| rooms.def(key).name == kind))
            .map(|key| rooms.view(key))
    }

    pub fn entity_count(&self) -> usize {
        let hidden = self.world.departures.hidden().map(|it| self.world.rooms.owned(it).len());
        self.world.rooms.entity_count() - hidden.sum::<usize>()
    }

    pub fn client_count(&self) -> usize {
        self.world.sessions.len() - self.world.departures.hidden().count()
    }

    pub fn rooms(&self) -> impl ExactSizeIterator<Item = &str> {
        self.world.rooms.names()
    }

    pub fn client(&self, id: ClientId) -> Option<ClientRef<'_>> {
        Some(ClientRef { rooms: &self.world.rooms, session: self.session(id)? })
    }

    pub fn clients(&self) -> impl Iterator<Item = ClientRef<'_>> {
        self.world
            .sessions
            .iter()
            .filter(|it| !self.world.departures.is_hidden(it.key()))
            .map(|session| ClientRef { rooms: &self.world.rooms, session })
    }

    /// Starts to work out an entity as the sender of `event` saw it.
    pub fn rewind(&self, event: &GameEvent, id: EntityId) -> Option<Rewinding> {
        let rooms = &self.world.rooms;
        let key =
            rooms.key(id).ok().filter(|&key| self.world.is_there(key) || rooms[key].has_ended())?;
        Rewinding::new(rooms, &self.ticker, self.session(event.sender()?)?, event, key)
    }

    pub fn rewound(&self, rewinding: Rewinding) -> Option<EntityRef<'_>> {
        rewinding.finish(&self.world.rooms)
    }

    /// The entities that the sender of `event` may have had on screen.
    pub fn shown_to_sender(&self, event: &GameEvent) -> impl Iterator<Item = EntityId> + use<'_> {
        let sender = event.sender().and_then(|sender| self.session(sender));
        sender.into_iter().flat_map(|it| it.viewer().shown()).map(|key| self.world.rooms[key].id())
    }

    fn session(&self, id: ClientId) -> Option<&Session> {
        let key = self.world.sessions.key(id).ok()?;
        (!self.world.departures.is_hidden(key)).then(|| &self.world.sessions[key])
    }
}
