//! Rooms, sessions and views together: each change to an entity, passed on to those who see it.

use panzer_schema::Encode;

use super::counters::Counters;
use super::events::ServerEvent;
use super::interest::Interest;
use super::keys::{EntityKey, RoomKey, SessionKey};
use super::rooms::{Birth, Change, Rooms};
use super::sessions::Sessions;
use super::settings::Settings;
use crate::catalog::Catalog;
use crate::checks::check_room_name;
use crate::queue::EventQueue;
use crate::source::Source;
use crate::{ClientId, EntityId, Error, Reason};

pub(super) struct World {
    pub rooms: Rooms,
    pub sessions: Sessions,
    pub interest: Interest,
    pub events: EventQueue<ServerEvent>,
    pub counters: Counters,
    /// What the rules have spawned in this tick, and may still be setting up.
    own_spawns: Vec<EntityId>,
    scratch: Vec<u8>,
}

impl World {
    pub fn new(catalog: Catalog, settings: &Settings) -> Self {
        Self {
            rooms: Rooms::new(catalog, settings.fixed_tick),
            sessions: Sessions::default(),
            interest: Interest::new(settings.view_radius),
            events: EventQueue::default(),
            counters: Counters::default(),
            own_spawns: Vec::new(),
            scratch: Vec::new(),
        }
    }

    pub fn spawn(&mut self, room: &str, state: &dyn Encode) -> Result<EntityId, Error> {
        check_room_name(room)?;
        let catalog = self.rooms.catalog();
        let kind = catalog.encode(state, true, &mut self.scratch)?;
        let source = Source::new(catalog.def(kind), &self.scratch, self.rooms.now());
        let (id, room) = (self.rooms.next_id(), self.rooms.open(room, true));
        self.rooms.insert(Birth { id, kind, owner: None, source }, room);
        self.own_spawns.push(id);
        Ok(id)
    }

    pub fn set(&mut self, id: EntityId, state: &dyn Encode, teleport: bool) -> Result<(), Error> {
        let key = self.rooms.key(id)?;
        self.rooms.catalog().encode_as(state, self.rooms[key].kind(), &mut self.scratch)?;
        let change = self.rooms.edit(key).write(&self.scratch, teleport);
        self.publish(key);
        self.announce(key, change);
        Ok(())
    }

    pub fn transfer(&mut self, id: EntityId, owner: Option<ClientId>) -> Result<(), Error> {
        let key = self.rooms.key(id)?;
        let heir = owner.map(|client| self.sessions.key(client)).transpose()?;
        if heir.is_some_and(|heir| self.rooms.room_of(heir) != self.rooms[key].room()) {
            return Err(Error::Invalid(format!("entity {id} is not in its new owner's room")));
        }
        if self.rooms[key].owner_id() == owner {
            return Ok(());
        }
        // Its creator must hear of the transfer even if it would not otherwise have it in view.
        if self.rooms[key].owner().is_some() {
            self.reveal(id);
        }
        self.rooms.transfer(key, heir.map(|heir| self.sessions[heir].who()));
        self.interest.show_again(key, true, &mut self.sessions, &mut self.rooms);
        Ok(())
    }

    pub fn despawn(&mut self, id: EntityId) -> Result<(), Error> {
        let key = self.rooms.key(id)?;
        let room = self.rooms[key].room();
        self.remove(key);
        self.close_if_deserted(room);
        Ok(())
    }

    /// Carries out a client's despawn, unless the entity has changed hands meanwhile.
    pub fn despawn_for(&mut self, id: EntityId, client: ClientId) {
        if let Ok(key) = self.rooms.key(id)
            && self.rooms[key].owner_id() == Some(client)
        {
            self.remove_and_report(key);
        }
    }

    /// Lets a new entity be seen, if it is still there.
    pub fn reveal(&mut self, id: EntityId) {
        if let Ok(key) = self.rooms.key(id) {
            self.interest.reveal(key, &mut self.sessions, &mut self.rooms);
        }
    }

    pub fn reveal_own_spawns(&mut self) {
        std::mem::take(&mut self.own_spawns).into_iter().for_each(|id| self.reveal(id));
    }

    /// Announces whatever is news in the groups of an entity that the server writes.
    pub fn publish(&mut self, key: EntityKey) {
        let news = self.rooms.publish(key);
        self.announce(key, news.into());
    }

    /// Hands an entity's new samples to its viewers. An owner who is overruled is shown it again.
    pub fn announce(&mut self, key: EntityKey, change: Change) {
        let (entity, def, now) = (&self.rooms[key], self.rooms.def(key), self.rooms.now());
        for group in change.news.iter() {
            let writer = entity.owner().filter(|_| !def.groups[group].server);
            let (writer, news) = (writer.map(|writer| writer.session), entity.news(group));
            for &(viewer, slot) in entity.viewers() {
                let session = &mut self.sessions[viewer];
                if Some(viewer) != writer && session.viewer().knows(slot) {
                    session.link_mut().outbox.mark((slot.handle(), group), news.clone(), now);
                }
            }
        }
        if change.overruled {
            self.interest.show_again(key, false, &mut self.sessions, &mut self.rooms);
        }
    }

    /// Stops a silent client's entities where they have coasted to, or lets them carry on.
    pub fn set_halted(&mut self, session: SessionKey, halted: bool) {
        self.sessions[session].set_halted(halted);
        for key in self.rooms.owned(session).to_vec() {
            let mut entity = self.rooms.edit(key);
            let change = if halted { entity.halt() } else { entity.unhalt() };
            self.announce(key, change);
        }
    }

    /// Puts a new session into the room with this name, which is made if need be.
    pub fn add_client(&mut self, session: SessionKey, room: String) {
        if self.rooms.named(&room).is_none() {
            self.events.push(ServerEvent::RoomOpened { room: room.clone() });
        }
        let key = self.rooms.open(&room, false);
        self.rooms.join(session, key);
        self.counters.joins += 1;
        self.counters.clients_peak = self.counters.clients_peak.max(self.sessions.len());
        self.events.push(ServerEvent::Joined { client: self.sessions[session].id(), room });
    }

    /// Removes a client and all that it owns.
    pub fn remove_client(&mut self, key: SessionKey, reason: Reason) {
        let room = self.rooms.room_of(key);
        self.rooms.leave(key).into_iter().for_each(|entity| self.remove_and_report(entity));
        let Some(session) = self.sessions.close(key) else { return };
        for entity in session.viewer().entities() {
            self.rooms.edit(entity).entity.remove_viewer(key);
        }
        self.counters.count_parting(reason.cause());
        let name = self.rooms[room].name().to_owned();
        self.events.push(ServerEvent::Left { client: session.id(), room: name, reason });
        self.close_if_deserted(room);
    }

    fn close_if_deserted(&mut self, room: RoomKey) {
        if !self.rooms[room].is_deserted() {
            return;
        }
        for entity in self.rooms[room].entities().collect::<Vec<_>>() {
            self.remove_and_report(entity);
        }
        if let Some(room) = self.rooms.close(room).filter(|room| !room.is_made_by_server()) {
            self.events.push(ServerEvent::RoomClosed { room: room.name().to_owned() });
        }
    }

    fn remove_and_report(&mut self, key: EntityKey) {
        let (entity, kind) = (self.rooms[key].id(), self.rooms.def(key).name.clone());
        self.remove(key);
        self.events.push(ServerEvent::Despawned { entity, kind });
    }

    fn remove(&mut self, key: EntityKey) {
        let entity = &self.rooms[key];
        // A creator knows of its entity before it is shown.
        if let Some(owner) = entity.owner().filter(|_| !entity.is_revealed()) {
            self.sessions[owner.session].send_hide(entity.id(), true);
        }
        while let Some(&(viewer, slot)) = self.rooms[key].viewers().last() {
            self.sessions[viewer].evict(slot, true, &mut self.rooms);
        }
        self.rooms.remove(key);
    }
}
