//! Sends what the game has done and written, in an order that keeps its meaning.

use std::collections::BTreeSet;

use super::entity::OwnedEntity;
use super::{OwnedEntities, QueuedCommand};
use crate::EntityId;
use crate::channel::Channel;
use crate::groups::Groups;
use crate::outbox::{ListVersion, MAX_MOVING_ENTITIES, Outbox, Writes};
use crate::time::{Clocks, Seconds};
use crate::wire::catalog::Catalog;
use crate::wire::message::ToServer;
use crate::wire::ownership::{OwnershipRequest, Take};
use crate::wire::rooms::RoomRequest;

impl OwnedEntities {
    /// Sends the queued commands. This comes before any packet is read, which could undo them.
    /// Returns the entities that were released. `now` is local time.
    pub fn send_commands(&mut self, channel: &mut Channel, now: Seconds) -> BTreeSet<EntityId> {
        let clocks = Clocks { local: now, server: self.read_time.now };
        // Takes go first, since the writes that are sent below may be to entities just taken.
        self.send_takes(channel);
        self.send_last_inputs(channel, clocks);
        let mut has_sent_writes = false;
        while let Some(command) = self.commands.pop_front() {
            if command.follows_writes() && !has_sent_writes {
                self.send_writes(Writes::By(None), channel, clocks);
                has_sent_writes = true;
            }
            match command {
                QueuedCommand::Spawn(entity) => self.send_spawn(entity, channel),
                QueuedCommand::Take(..) => {}
                QueuedCommand::Despawn(entity) => self.send_despawn(entity, channel, clocks),
                QueuedCommand::Event { message, reliable } => {
                    channel.send_event(&message, reliable)
                }
                QueuedCommand::Arrive => channel.send_as_barrier(&RoomRequest::Arrived.to_bytes()),
                QueuedCommand::AfterInputs(time) => {
                    channel.stream_out.push(&ToServer::AfterInputs(time).to_bytes())
                }
                QueuedCommand::Release(request) => self.send_release(request, channel, clocks),
                QueuedCommand::ChangeRoom(room) => {
                    self.send_writes(Writes::All, channel, clocks);
                    channel.stream_out.push(&RoomRequest::Change(room).to_bytes());
                }
                QueuedCommand::Leave => self.send_writes(Writes::All, channel, clocks),
            }
        }
        self.command_bytes = 0;
        self.despawned_this_frame = 0;
        std::mem::take(&mut self.released)
    }

    /// Queues an update for each group that needs one. `now` is local time.
    pub fn publish(&mut self, channel: &mut Channel, now: Seconds, fixed_tick: bool) {
        let clocks = Clocks { local: now, server: self.read_time.now };
        for (id, owned) in &mut self.entities {
            let groups = owned.publish(self.catalog.def(owned.kind), clocks.server, fixed_tick);
            let handle = id.handle_for(self.me);
            queue(owned, handle, groups, &mut self.outbox, channel, &self.catalog, clocks);
        }
    }

    fn send_takes(&mut self, channel: &mut Channel) {
        for command in &self.commands {
            let &QueuedCommand::Take(request, ref lists) = command else { continue };
            for (group, version) in lists {
                let key = (request.entity.handle_for(self.me), *group);
                self.outbox.lists.rebase(key, Some(version.clone()));
            }
            let take =
                Take { request, seen: channel.stream_in.read(), sequence: channel.last_sequence() };
            channel.stream_out.push(&ToServer::Take(take).to_bytes());
        }
    }

    /// Reports the inputs of the entities that are about to be despawned or released. This goes ahead of
    /// any message that waits for those inputs.
    fn send_last_inputs(&mut self, channel: &mut Channel, clocks: Clocks) {
        let is_leaving = |id: &&EntityId| self.despawned.contains(id) || self.released.contains(id);
        for id in self.steered.iter().filter(is_leaving).copied().collect::<Vec<_>>() {
            if let Some(owned) = self.entities.get_mut(&id) {
                owned.end_inputs(self.catalog.def(owned.kind));
                self.send_writes(Writes::To(id.handle_for(self.me)), channel, clocks);
            }
        }
    }

    fn send_spawn(&mut self, entity: EntityId, channel: &mut Channel) {
        let Some(owned) = self.entities.get_mut(&entity) else { return };
        let (kind, def) = (owned.kind, self.catalog.def(owned.kind));
        let (time, payloads) = owned.spawn_state(def);
        for group in Groups::lists(def).iter() {
            let key = (entity.handle_for(self.me), group);
            self.outbox.lists.rebase(key, Some(ListVersion::new(&payloads[group])));
        }
        channel.send_as_barrier(&ToServer::Spawn { entity, kind, time, payloads }.to_bytes());
    }

    fn send_despawn(&mut self, entity: EntityId, channel: &mut Channel, clocks: Clocks) {
        let handle = entity.handle_for(self.me);
        self.send_writes(Writes::To(handle), channel, clocks);
        let time = self.entities.remove(&entity).map(|owned| owned.seen_at(self.read_time));
        self.outbox.forget(handle);
        channel.stream_out.push(&ToServer::Despawn { entity, time }.to_bytes());
    }

    fn send_release(&mut self, request: OwnershipRequest, channel: &mut Channel, clocks: Clocks) {
        let handle = request.entity.handle_for(self.me);
        if let Some(owned) = self.entities.get_mut(&request.entity) {
            let groups = owned.publish_last(self.catalog.def(owned.kind), clocks.server);
            queue(owned, handle, groups, &mut self.outbox, channel, &self.catalog, clocks);
        }
        self.send_writes(Writes::To(handle), channel, clocks);
        channel.stream_out.push(&ToServer::Release(request).to_bytes());
    }

    /// Publishes these writes whatever their rates, and puts them ahead of the next message.
    fn send_writes(&mut self, writes: Writes, channel: &mut Channel, clocks: Clocks) {
        let moving = writes != Writes::By(None) || self.has_few_moving();
        let entities = match writes {
            Writes::To(handle) => {
                let id = EntityId::from_handle(handle, self.me);
                self.entities.range_mut(id..=id)
            }
            Writes::By(_) | Writes::All => self.entities.range_mut(..),
        };
        for (id, owned) in entities {
            let groups = owned.publish_now(self.catalog.def(owned.kind), clocks.server, moving);
            let handle = id.handle_for(self.me);
            queue(owned, handle, groups, &mut self.outbox, channel, &self.catalog, clocks);
        }
        self.outbox.send_reliably(writes, channel, &self.catalog, clocks);
    }

    fn has_few_moving(&self) -> bool {
        let has_movement = |owned: &&OwnedEntity| owned.has_movement(self.catalog.def(owned.kind));
        self.entities.values().filter(has_movement).nth(MAX_MOVING_ENTITIES).is_none()
    }
}

/// Puts the samples of these groups into the outbox.
fn queue(
    owned: &OwnedEntity,
    handle: u64,
    groups: Groups,
    outbox: &mut Outbox,
    channel: &mut Channel,
    catalog: &Catalog,
    clocks: Clocks,
) {
    let def = catalog.def(owned.kind);
    for group in groups.iter() {
        match def.groups[group].is_list() {
            true => outbox.lists.insert((handle, group), owned.outgoing_list(group)),
            false => {
                outbox.push((handle, group), owned.outgoing(def, group), channel, catalog, clocks)
            }
        }
    }
}
