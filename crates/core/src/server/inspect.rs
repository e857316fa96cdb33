//! Reading the server's state.

use std::fmt;
use std::net::SocketAddr;

use panzer_schema::Schema;

use super::session::Session;
use super::world::World;
use super::{Server, Settings};
use crate::time::Seconds;
use crate::{ClientId, EntityId, EntityRef, Error, LinkStats};

/// A client, as the server knows it.
#[derive(Clone, Copy)]
pub struct ClientRef<'a> {
    world: &'a World,
    session: &'a Session,
}

impl<'a> ClientRef<'a> {
    /// Its id.
    pub fn id(&self) -> ClientId {
        self.session.id
    }

    /// The name of its room.
    pub fn room(&self) -> &'a str {
        &self.world.rooms[self.session.room].name
    }

    /// The player that its token names, on a server that checks tokens.
    pub fn player(&self) -> Option<&'a str> {
        self.session.player.as_deref()
    }

    /// Where it last connected from.
    pub fn address(&self) -> SocketAddr {
        self.session.address
    }

    /// How its link is doing.
    pub fn stats(&self) -> LinkStats {
        self.session.link.stats()
    }

    /// The share of its recent packets that had no room for all that was due, from 0 to 1.
    pub fn budget_pressure(&self) -> f64 {
        self.session.pressure
    }

    /// The entities that it owns, longest owned first.
    pub fn owned(&self) -> impl Iterator<Item = EntityId> + use<'a> {
        let entities = &self.world.entities;
        self.session.owned.iter().map(move |&key| entities[key].id)
    }

    /// The entities that it has in view, its own included.
    pub fn in_view(&self) -> impl Iterator<Item = EntityId> + use<'a> {
        let entities = &self.world.entities;
        self.session.viewer.shown().map(move |key| entities[key].id)
    }

    /// The centre of its view, once it has one.
    pub fn view_centre(&self) -> Option<[f64; 3]> {
        self.session.viewer.centre.map(Into::into)
    }
}

impl fmt::Debug for ClientRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientRef")
            .field("id", &self.id())
            .field("room", &self.room())
            .finish_non_exhaustive()
    }
}

/// A question for the server's filter: may this client see this entity?
pub struct Sight<'a> {
    pub(super) world: &'a World,
    pub(super) session: &'a Session,
    pub(super) key: usize,
}

impl<'a> Sight<'a> {
    /// The client that would see.
    pub fn client(&self) -> ClientRef<'a> {
        ClientRef { world: self.world, session: self.session }
    }

    /// The id of the entity that would be seen. This costs less than [`Self::entity`].
    pub fn entity_id(&self) -> EntityId {
        self.world.entities[self.key].id
    }

    /// The entity that would be seen.
    pub fn entity(&self) -> EntityRef<'a> {
        self.world.view(self.key)
    }

    /// The entity with a `@position` that the client has owned longest.
    pub fn avatar(&self) -> Option<EntityRef<'a>> {
        self.session.avatar(self.world).map(|key| self.world.view(key))
    }
}

impl fmt::Debug for Sight<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sight")
            .field("client", &self.session.id)
            .field("entity", &self.entity_id())
            .finish()
    }
}

impl Server {
    /// Its schema.
    pub fn schema(&self) -> &Schema {
        &self.world.catalog.schema
    }

    /// Its settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The time of this tick.
    pub fn now(&self) -> Seconds {
        self.world.now
    }

    /// Whether it has been told to shut down.
    pub fn is_shutting_down(&self) -> bool {
        self.farewell.is_some()
    }

    /// One entity, as it is now.
    pub fn entity(&self, id: EntityId) -> Option<EntityRef<'_>> {
        self.world.key(id).ok().map(|key| self.world.view(key))
    }

    /// The room that an entity is in.
    pub fn room_of(&self, id: EntityId) -> Option<&str> {
        let key = self.world.key(id).ok()?;
        Some(&self.world.rooms[self.world.entities[key].room].name)
    }

    /// The entities in a room, as they are now; of one kind only, if it is named.
    pub fn entities<'a>(
        &'a self,
        room: &str,
        kind: Option<&'a str>,
    ) -> impl Iterator<Item = EntityRef<'a>> + use<'a> {
        let keys = self.world.room(room).into_iter().flat_map(|room| &room.entities);
        keys.filter(move |&&key| kind.is_none_or(|kind| self.world.def(key).name == kind))
            .map(|&key| self.world.view(key))
    }

    /// How many entities there are in all rooms.
    pub fn entity_count(&self) -> usize {
        self.world.entities.len()
    }

    /// The names of the rooms, in order.
    pub fn rooms(&self) -> impl ExactSizeIterator<Item = &str> {
        self.world.room_keys.keys().map(String::as_str)
    }

    /// One client.
    pub fn client(&self, id: ClientId) -> Option<ClientRef<'_>> {
        let session = &self.sessions[self.session_key(id).ok()?];
        Some(ClientRef { world: &self.world, session })
    }

    /// Every client.
    pub fn clients(&self) -> impl ExactSizeIterator<Item = ClientRef<'_>> {
        self.sessions.iter().map(|(_, session)| ClientRef { world: &self.world, session })
    }

    pub(super) fn session_key(&self, client: ClientId) -> Result<usize, Error> {
        self.session_keys.get(&client).copied().ok_or(Error::NoSuchClient(client))
    }
}
