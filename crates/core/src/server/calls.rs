//! What the rules do to their server, and read from it.

use panzer_schema::{Encode, Schema};

use super::sessions::Session;
use super::{
    ClientRef, Counters, Filter, Rewinding, Server, Settings, TimerId, To, membership, relay,
};
use crate::checks::check_as_of;
use crate::publisher::WriteTime;
use crate::time::Seconds;
use crate::{Cause, ClientId, EntityId, EntityRef, Error, GameEvent, Reason};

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
        let (read_time, clock) = (self.world.rooms.read_time(), clock.max(self.frame_time.now));
        let stated = self.as_of.map(|ago| clock - ago).or(self.step);
        let (step_time, time) = (stated.unwrap_or(clock), stated.unwrap_or(read_time.now));
        self.world.set(id, state, teleport, WriteTime { read_time, step_time, time })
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
            self.deferred.drop_event(serial);
        }
    }

    pub fn refuse_take(&mut self, id: EntityId, client: ClientId) {
        self.deferred.refuse_take(id, client);
    }

    pub fn change_room(&mut self, client: ClientId, room: &str) -> Result<(), Error> {
        self.door().moves().order(client, room)
    }

    /// Starts a timer while the clock reads `clock`.
    pub fn every(&mut self, period: Seconds, clock: Seconds) -> Result<TimerId, Error> {
        self.timers.start(period, clock.max(self.frame_time.now))
    }

    pub fn cancel(&mut self, timer: TimerId) {
        self.timers.cancel(timer);
    }

    pub fn accept(&mut self, client: ClientId) -> Result<(), Error> {
        self.door().accept(client)?;
        self.just_accepted = Some(client);
        Ok(())
    }

    pub fn deny(&mut self, client: ClientId, text: &str) -> Result<(), Error> {
        let reason = Reason::new(Cause::Denied, text);
        if self.just_accepted == Some(client) {
            return self.door().kick(client, reason);
        }
        self.door().deny(client, reason)
    }

    pub fn set_handles_join_requests(&mut self, handles: bool) {
        self.settings.handles_join_requests = handles;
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
        self.frame_time.now
    }

    /// When the next step is due.
    pub fn next_step(&self) -> Option<Seconds> {
        self.timers.next_due()
    }

    pub fn leader(&self, room: &str) -> Option<ClientId> {
        Some(membership::leader(&self.world, self.world.rooms.room_key(room)?)?.client)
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

    pub fn is_position_secret(&self, id: EntityId) -> bool {
        self.world.find(id).is_ok_and(|key| self.world.rooms.is_position_secret(key))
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
        let hidden = self.world.departures.hidden().flat_map(|it| self.world.rooms.owned(it));
        self.world.rooms.entity_count() - hidden.filter(|&&key| !self.world.is_there(key)).count()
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
