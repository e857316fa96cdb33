//! What the game's rules do to entities.

use panzer_schema::Encode;

use super::world::check_room_name;
use super::{Server, ServerEvent};
use crate::catalog::{Groups, same_group};
use crate::source::Source;
use crate::wire::message::ToClient;
use crate::{ClientId, EntityId, Error};

impl Server {
    /// Makes an entity that the server owns, in a room that is made if need be.
    pub fn spawn(&mut self, room: &str, state: &dyn Encode) -> Result<EntityId, Error> {
        check_room_name(room)?;
        let kind = self.world.catalog.encode(state, true, &mut self.scratch)?;
        let source = Source::new(self.world.catalog.def(kind), &self.scratch, self.world.now);
        let (id, room) = (self.world.next_server_id(), self.world.open_room(room, true));
        self.world.insert((id, kind), room, None, source);
        self.own_spawns.push(id);
        Ok(id)
    }

    /// Writes an entity. Of the groups that a client writes, only those that differ are taken.
    pub fn set(&mut self, id: EntityId, state: &dyn Encode, teleport: bool) -> Result<(), Error> {
        let (key, now) = (self.world.key(id)?, self.world.now);
        self.world.catalog.encode_as(state, self.world.entities[key].kind, &mut self.scratch)?;
        let (entity, def) = self.world.entity_mut(key);
        let own = entity.server_groups(def);

        let mut taken = Groups::default();
        if entity.owner.is_some() {
            let mut present = entity.record(def, now);
            crate::wire::payload::prepare(def, &mut present).ok();
            taken = Groups::matching(def, |group| {
                !own.contains(group) && !same_group(def, group, &present, &self.scratch)
            });
        }
        for group in own.iter().chain(taken.iter()) {
            entity.source.observe(def, group, &self.scratch, now);
            if teleport {
                entity.source.jump(def, group);
            }
        }
        taken.iter().for_each(|group| entity.source.publish(def, group, now));
        // Nobody has seen it yet, so its first state costs nothing against its rate.
        let unseen = if entity.revealed { Groups::default() } else { own };
        unseen.iter().for_each(|group| entity.source.publish(def, group, now));

        unseen.iter().for_each(|group| self.announce(key, group));
        self.publish(key);
        if !taken.is_empty() {
            self.overrule(key, taken);
        }
        Ok(())
    }

    /// Announces samples that the server has put in place of the owner's, and tells the owner.
    pub(super) fn overrule(&mut self, key: usize, groups: Groups) {
        for group in groups.iter() {
            let ledger = &mut self.world.entities[key].ledgers[group];
            (ledger.epoch, ledger.halted) = (ledger.epoch.wrapping_add(1), None);
            self.announce(key, group);
        }
        self.show_again(key, false);
    }

    /// Gives an entity to a client in its room, or to the server.
    pub fn transfer(&mut self, id: EntityId, owner: Option<ClientId>) -> Result<(), Error> {
        let key = self.world.key(id)?;
        let heir = owner.map(|client| self.session_key(client)).transpose()?;
        if heir.is_some_and(|heir| self.sessions[heir].room != self.world.entities[key].room) {
            return Err(Error::Invalid(format!("entity {id} is not in its new owner's room")));
        }
        if self.world.entities[key].owner == owner {
            return Ok(());
        }
        // Its creator must hear of the transfer even if it would not otherwise have it in view.
        if self.world.entities[key].owner.is_some() {
            self.reveal(id);
        }
        self.disown(key);
        if let Some(heir) = heir {
            self.sessions[heir].owned.push(key);
        }

        let now = self.world.now;
        let (entity, def) = self.world.entity_mut(key);
        let groups = Groups::of_owner(def);
        entity.owner = owner;
        for group in groups.iter() {
            entity.source.publish(def, group, now);
            entity.note_sample(def, group, now);
            let ledger = &mut entity.ledgers[group];
            (ledger.epoch, ledger.sequence, ledger.halted) =
                (ledger.epoch.wrapping_add(1), 0, None);
        }
        self.world.restless.insert(key);
        self.show_again(key, true);
        Ok(())
    }

    /// Removes any entity.
    pub fn despawn(&mut self, id: EntityId) -> Result<(), Error> {
        let key = self.world.key(id)?;
        let room = self.world.entities[key].room;
        self.remove(key);
        self.close_if_empty(room);
        Ok(())
    }

    /// Carries out a client's despawn, unless the entity has changed hands meanwhile.
    pub(super) fn despawn_for(&mut self, id: EntityId, client: ClientId) {
        if let Ok(key) = self.world.key(id)
            && self.world.entities[key].owner == Some(client)
        {
            self.remove_and_report(key);
        }
    }

    pub(super) fn remove_and_report(&mut self, key: usize) {
        let (entity, kind) = (self.world.entities[key].id, self.world.def(key).name.clone());
        self.remove(key);
        self.events.push(ServerEvent::Despawned { entity, kind });
    }

    fn remove(&mut self, key: usize) {
        let owner = self.disown(key);
        let entity = &self.world.entities[key];
        // A creator knows of its entity before it is shown.
        if let Some(owner) = owner.filter(|_| !entity.revealed) {
            let hide = ToClient::Hide { entity: entity.id, despawned: true };
            self.sessions[owner].link.stream_out.push(&hide.to_bytes());
        }
        while let Some(&(me, slot)) = self.world.entities[key].viewers.last() {
            self.sessions[me].evict(me, slot, true, &mut self.world);
        }
        self.world.remove(key);
    }

    /// Takes an entity off its owner's list, and returns that owner's session.
    fn disown(&mut self, key: usize) -> Option<usize> {
        let me = self.session_key(self.world.entities[key].owner?).ok()?;
        self.sessions[me].owned.retain(|&owned| owned != key);
        Some(me)
    }
}
