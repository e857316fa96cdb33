//! What the rules read from their server.

use panzer_schema::Schema;

use super::keys::{EntityKey, MemberKey, RoomKey};
use super::room::State;
use super::{ClientRef, Counters, Server, Settings};
use crate::dropped::DropCounter;
use crate::simulation::TickScope;
use crate::time::Seconds;
use crate::{ClientId, EntityId, EntityRef, RoomInfo};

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

    /// For counting what the transport drops.
    pub fn dropped(&mut self) -> &mut DropCounter {
        &mut self.counters.dropped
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
        let has_no_players =
            if self.stopping.is_some() { self.has_stopped() } else { self.client_count() == 0 };
        has_no_players && self.connection_count() == 0
    }

    /// How many peers are connected, counting those on their way in or out.
    pub fn connection_count(&self) -> usize {
        self.gateway.connection_count()
    }

    /// An entity as it is now, or while a tick is out, as it was when that began.
    pub fn entity(&self, id: EntityId) -> Option<EntityRef<'_>> {
        match self.running_tick() {
            Some(scope) => self.entity_at(scope, id),
            None => self.state_with(id).map(|(state, key)| state.read(key)),
        }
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

    /// Like [`Self::entity`], for those in a room; of one kind only, if it is named.
    pub fn entities<'a>(
        &'a self,
        room: &str,
        kind: Option<&'a str>,
    ) -> impl Iterator<Item = EntityRef<'a>> + use<'a> {
        self.entities_at(self.running_tick(), room, kind)
    }

    /// Likewise as of the start of a tick, or with `None` as they are now.
    pub fn entities_at<'a>(
        &'a self,
        scope: Option<TickScope>,
        room: &str,
        kind: Option<&'a str>,
    ) -> impl Iterator<Item = EntityRef<'a>> + use<'a> {
        self.rooms.named(room).into_iter().flat_map(move |room| {
            let state = room.state();
            let is_wanted = move |&key: &EntityKey| {
                self.exists_for_rules(state, key)
                    && kind.is_none_or(|kind| state.def(key).name == kind)
            };
            state.keys().filter(is_wanted).filter_map(move |key| match scope {
                Some(scope) => room.entity_at(self.functions(), scope, state[key].id()),
                None => Some(state.read(key)),
            })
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

    pub fn room(&self, name: &str) -> Option<RoomInfo> {
        self.open_key(name).map(|key| self.rooms[key].describe())
    }

    pub fn is_draining(&self) -> bool {
        self.is_draining
    }

    pub fn client(&self, id: ClientId) -> Option<ClientRef<'_>> {
        let (room, member) = self.find_for_rules(id)?;
        Some(ClientRef::new(self.rooms[room].state(), self.rooms[room].member(member)))
    }

    pub fn clients(&self) -> impl Iterator<Item = ClientRef<'_>> {
        self.gateway.clients().filter_map(|id| self.client(id))
    }

    /// Finds a client, unless the rules have just kicked it.
    pub(super) fn find_for_rules(&self, client: ClientId) -> Option<(RoomKey, MemberKey)> {
        self.find_member(client).filter(|_| !self.gateway.departures.is_hidden(client))
    }

    fn state_with(&self, id: EntityId) -> Option<(&State, EntityKey)> {
        self.find_entity_as_of_event(id).ok().map(|(room, key)| (self.rooms[room].state(), key))
    }
}
