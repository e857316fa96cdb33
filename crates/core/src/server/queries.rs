//! What the rules read from their server.

use panzer_schema::Schema;

use super::keys::{EntityKey, MemberKey, RoomKey};
use super::room::State;
use super::{ClientRef, Counters, Rewinding, Server, Settings};
use crate::time::Seconds;
use crate::{ClientId, EntityId, EntityRef, GameEvent};

#[allow(missing_docs)]
impl Server {
    pub fn schema(&self) -> &Schema {
        &self.catalog.schema
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn counters(&self) -> &Counters {
        &self.counters
    }

    pub fn now(&self) -> Seconds {
        self.frame_time.now
    }

    /// When the next step is due.
    pub fn next_step(&self) -> Option<Seconds> {
        self.timers.next_due()
    }

    /// A leader that the rules have just kicked has been replaced already.
    pub fn leader(&self, room: &str) -> Option<ClientId> {
        let room = self.rooms.named(room)?;
        let leader = room.leader().filter(|&it| !self.gateway.departures.is_hidden(it));
        leader.or_else(|| room.longest_staying())
    }

    pub fn is_shutting_down(&self) -> bool {
        self.gateway.is_shutting_down()
    }

    pub fn is_empty(&self) -> bool {
        self.client_count() == 0 && !self.gateway.has_connections()
    }

    pub fn entity(&self, id: EntityId) -> Option<EntityRef<'_>> {
        self.state_with(id).map(|(state, key)| state.read(key))
    }

    pub fn newest(&self, id: EntityId) -> Option<EntityRef<'_>> {
        self.state_with(id).map(|(state, key)| state.read_newest(key))
    }

    pub fn is_position_secret(&self, id: EntityId) -> bool {
        self.state_with(id).is_some_and(|(state, key)| state.is_position_secret(key))
    }

    pub fn room_of(&self, id: EntityId) -> Option<&str> {
        self.state_with(id).map(|(state, _)| state.name())
    }

    /// The entities in a room, as they are now; of one kind only, if it is named.
    pub fn entities<'a>(
        &'a self,
        room: &str,
        kind: Option<&'a str>,
    ) -> impl Iterator<Item = EntityRef<'a>> + use<'a> {
        self.rooms.named(room).into_iter().flat_map(move |room| {
            let state = room.state();
            let is_wanted = move |&key: &EntityKey| {
                self.exists_for_rules(state, key)
                    && kind.is_none_or(|kind| state.def(key).name == kind)
            };
            state.keys().filter(is_wanted).map(|key| state.read(key))
        })
    }

    pub fn entity_count(&self) -> usize {
        let gone_with = |client| {
            let state = self.rooms[self.find_member(client)?.0].state();
            Some(
                state
                    .owned(client)
                    .iter()
                    .filter(|&&key| !self.exists_for_rules(state, key))
                    .count(),
            )
        };
        let living: usize = self.rooms.iter().map(|room| room.state().living_count()).sum();
        living - self.gateway.departures.hidden().filter_map(gone_with).sum::<usize>()
    }

    pub fn client_count(&self) -> usize {
        self.gateway.admitted_count() - self.gateway.departures.hidden().len()
    }

    pub fn rooms(&self) -> impl ExactSizeIterator<Item = &str> {
        self.rooms.names()
    }

    pub fn client(&self, id: ClientId) -> Option<ClientRef<'_>> {
        let (room, member) = self.find_for_rules(id)?;
        Some(ClientRef::new(self.rooms[room].state(), self.rooms[room].member(member)))
    }

    pub fn clients(&self) -> impl Iterator<Item = ClientRef<'_>> {
        self.gateway.clients().filter_map(|id| self.client(id))
    }

    /// Starts to work out an entity as the sender of `event` saw it.
    pub fn rewind(&self, event: &GameEvent, id: EntityId) -> Option<Rewinding> {
        let (room, member) = self.find_for_rules(event.sender()?)?;
        let (room, state) = (&self.rooms[room], self.rooms[room].state());
        let key = state
            .key(id)
            .filter(|&key| state[key].has_ended() || self.exists_for_rules(state, key))?;
        Rewinding::new(room, &self.ticker, member, event, key)
    }

    pub fn rewound(&self, rewinding: Rewinding) -> Option<EntityRef<'_>> {
        let (id, record) = rewinding.finish()?;
        let (room, key) = self.rooms.locate(id)?;
        Some(self.rooms[room].state().with_bytes(key, record))
    }

    /// The entities that the sender of `event` may have had on screen.
    pub fn shown_to_sender(&self, event: &GameEvent) -> impl Iterator<Item = EntityId> + use<'_> {
        let sender = event.sender().and_then(|sender| self.find_for_rules(sender));
        sender.into_iter().flat_map(|(room, member)| {
            let room = &self.rooms[room];
            room.member(member).view.entered().map(|key| room.state()[key].id())
        })
    }

    /// Finds a client, unless the rules have just kicked it.
    fn find_for_rules(&self, client: ClientId) -> Option<(RoomKey, MemberKey)> {
        self.find_member(client).filter(|_| !self.gateway.departures.is_hidden(client))
    }

    fn state_with(&self, id: EntityId) -> Option<(&State, EntityKey)> {
        self.find_entity(id).ok().map(|(room, key)| (self.rooms[room].state(), key))
    }
}
