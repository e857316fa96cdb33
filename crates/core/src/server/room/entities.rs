//! Spawning, writing and despawning a room's entities.

use panzer_schema::Encode;

use super::state::{Change, Spawn};
use super::{Output, Room};
use crate::outbox::MAX_MOVING_ENTITIES;
use crate::publisher::{Publisher, WriteTime};
use crate::server::events::ServerEvent;
use crate::server::keys::EntityKey;
use crate::time::Seconds;
use crate::wire::catalog::Kind;
use crate::wire::message::RemoveCause;
use crate::{ClientId, EntityId, Error};

impl Room {
    /// Spawns an entity of the server's own, from a record in world space.
    pub fn spawn(&mut self, id: EntityId, kind: Kind, record: &mut [u8]) -> Result<(), Error> {
        self.state.localise(EntityId::new(0), kind, record)?;
        let publisher = Publisher::new(self.state.catalog().def(kind), record, self.state.now());
        self.insert(Spawn { id, kind, owner: None, publisher });
        self.pending_spawns.push(id);
        Ok(())
    }

    /// Applies what the rules write.
    pub fn set(
        &mut self,
        key: EntityKey,
        value: &dyn Encode,
        teleport: bool,
        at: WriteTime,
    ) -> Result<(), Error> {
        self.state.catalog().encode_as(value, self.state[key].kind(), &mut self.scratch)?;
        self.write_scratch(key, teleport, at)
    }

    /// Despawns an entity for the rules, who get no event for that.
    pub fn despawn(&mut self, key: EntityKey) {
        self.remove(key, None);
    }

    /// Despawns everything, as the room closes.
    pub fn despawn_all(&mut self) {
        for key in self.state.keys().collect::<Vec<_>>() {
            self.remove_and_report(key);
        }
    }

    /// Carries out a client's despawn as of `time`, unless the entity has changed hands meanwhile.
    pub fn despawn_for(&mut self, client: ClientId, id: EntityId, time: Option<Seconds>) {
        let Some(key) = self.state.key(id).filter(|&key| self.state[key].is_owned_by(client))
        else {
            return;
        };
        if let Some(time) = time {
            self.state.edit(key).set_despawn_time(time);
        }
        self.remove_and_report(key);
    }

    /// Lets clients see a pending spawn, unless it has gone or its owner has been disconnected.
    pub fn confirm_spawn(&mut self, id: EntityId) {
        if let Some(key) = self.state.key(id)
            && self.owner_of(key).is_none_or(|owner| !self.member(owner).is_closed)
        {
            self.announce_spawn(key);
        }
    }

    pub fn set_entity_layers(&mut self, key: EntityKey, layers: u32) {
        self.state.edit(key).visibility().layers = Some(layers);
        self.replication.rules.enable();
    }

    /// Shows or hides an entity for one client, or with `None` leaves that to the layers.
    /// `is_present` says which clients are still in the server.
    pub fn set_visibility(
        &mut self,
        key: EntityKey,
        client: ClientId,
        visible: Option<bool>,
        is_present: impl Fn(ClientId) -> bool,
    ) {
        let mut entity = self.state.edit(key);
        let exceptions = &mut entity.visibility().exceptions;
        let Some(visible) = visible else {
            exceptions.remove(&client);
            return;
        };
        // Each time that their number doubles, those of clients who have left are dropped.
        if exceptions.insert(client, visible).is_none() && exceptions.len().is_power_of_two() {
            exceptions.retain(|&client, _| is_present(client));
        }
        self.replication.rules.enable();
    }

    pub(super) fn insert(&mut self, spawn: Spawn) -> EntityKey {
        self.output.push_back(Output::EntityAdded(spawn.id));
        let key = self.state.insert(spawn);
        self.replication.add_entity(&self.state, key);
        key
    }

    pub(super) fn announce_spawn(&mut self, key: EntityKey) {
        if self.state[key].is_pending() {
            let groups = self.state.confirm_spawn(key);
            self.replication.record(&self.state, key, groups);
            self.replication.announce_spawn(&self.state, key);
        }
    }

    pub(super) fn confirm_pending_spawns(&mut self) {
        for id in std::mem::take(&mut self.pending_spawns) {
            self.confirm_spawn(id);
        }
    }

    /// Applies the record in `scratch`, which is in world space, as a write by the rules.
    pub(super) fn write_scratch(
        &mut self,
        key: EntityKey,
        teleport: bool,
        at: WriteTime,
    ) -> Result<(), Error> {
        let entity = &self.state[key];
        self.state.localise(entity.id(), entity.kind(), &mut self.scratch)?;
        let change = self.state.edit(key).write(&mut self.scratch, teleport, at);
        self.replication.record(&self.state, key, change.groups);
        // The server's own fields are published first, so that a correction includes them.
        self.publish(key);
        self.send_change(key, change);
        Ok(())
    }

    /// Replicates the groups of an entity that the server writes, if they need it.
    pub(super) fn publish(&mut self, key: EntityKey) {
        let groups = self.state.publish(key, self.settings.fixed_tick);
        self.replicate(key, groups.into());
    }

    /// Publishes what the rules have written, whatever the rates, so that a message can follow it.
    pub(super) fn publish_throttled(&mut self) {
        let throttled = self.state.take_throttled();
        let has_moved = |&&key: &&EntityKey| self.state[key].has_moved(self.state.def(key));
        let are_few_moving = throttled.iter().filter(has_moved).nth(MAX_MOVING_ENTITIES).is_none();
        for &key in &throttled {
            self.publish_now(key, are_few_moving);
        }
    }

    /// Records an edit's new samples, and sends them to the entity's viewers.
    pub(super) fn replicate(&mut self, key: EntityKey, change: Change) {
        self.replication.record(&self.state, key, change.groups);
        self.send_change(key, change);
    }

    /// Keeps the next message to each of an entity's viewers behind what `writer` has written.
    pub(super) fn send_writes_to_viewers(&mut self, key: EntityKey, writer: Option<ClientId>) {
        if writer.is_none() {
            self.publish_throttled();
        }
        self.publish_now(key, true);
        for (viewer, _) in self.replication.entities[key].viewers().collect::<Vec<_>>() {
            if !self.member(viewer).is_closed {
                self.replication.send_writes(&self.state, viewer, writer);
            }
        }
    }

    pub(super) fn remove_and_report(&mut self, key: EntityKey) {
        if !self.state[key].has_ended() {
            self.report_despawn(key);
        }
        self.remove(key, self.state[key].owner());
    }

    pub(super) fn report_despawn(&mut self, key: EntityKey) {
        let (entity, last) = (self.state[key].id(), self.state.read(key).record());
        self.emit(ServerEvent::Despawned { entity, kind: last.name().to_owned(), last });
    }

    /// Removes an entity. Its viewers first get the earlier writes of whoever despawned it.
    fn remove(&mut self, key: EntityKey, despawned_by: Option<ClientId>) {
        let id = self.state[key].id();
        if !self.state[key].has_ended() {
            self.send_writes_to_viewers(key, despawned_by);
            // A pending spawn is in no view, but the client that made it has it.
            if let Some(owner) = self.owner_of(key).filter(|_| self.state[key].is_pending()) {
                self.member_mut(owner).send_remove(id, RemoveCause::Refused, None);
            }
        }
        self.record_despawn(key);
        self.replication.remove_entity(&self.state, key);
        self.state.remove(key);
        self.output.push_back(Output::EntityRemoved(id));
    }

    fn publish_now(&mut self, key: EntityKey, moving: bool) {
        let change = self.state.edit(key).publish_now(moving);
        self.replicate(key, change);
    }

    fn send_change(&mut self, key: EntityKey, change: Change) {
        self.replication.broadcast(&self.state, key, change);
        if change.overruled {
            self.replication.resend_full_state(&self.state, key, false);
        }
    }
}
