//! Sends what the game has done and written, in an order that keeps its meaning.

use std::collections::BTreeSet;
use std::ops::{Bound, RangeBounds};

use super::entity::OwnedEntity;
use super::unconfirmed::Sent;
use super::{OwnedEntities, QueuedCommand};
use crate::EntityId;
use crate::channel::Channel;
use crate::groups::Groups;
use crate::limits::{BURST_S, PATCHED_BYTES_PER_S};
use crate::outbox::{BACKLOG, LONG_BACKLOG, MAX_MOVING_ENTITIES, Outbox, Writes};
use crate::time::{Clocks, Seconds, TokenBucket};
use crate::wire::catalog::Catalog;
use crate::wire::edit::{self, Edit};
use crate::wire::message::ToServer;
use crate::wire::ownership::{OwnershipRequest, Take};
use crate::wire::payload::Payload;
use crate::wire::rooms::RoomRequest;

/// When the lists that have changed are sent. They go in one message, so that an item which moves from one
/// to another is never in both or neither.
#[derive(Debug)]
pub(super) struct EditPacer {
    /// Whether any list's `@rate` has let a change through.
    is_due: bool,
    /// Half of what the server allows.
    allowance: TokenBucket,
    /// The stream offset at which the last edits end.
    last_end: u64,
}

impl Default for EditPacer {
    fn default() -> Self {
        let per_s = PATCHED_BYTES_PER_S / 2.0;
        Self {
            is_due: false,
            allowance: TokenBucket::new(per_s, per_s * BURST_S / 2.0),
            last_end: 0,
        }
    }
}

impl OwnedEntities {
    /// Sends the queued commands. This comes before any packet is read, which could undo them.
    /// Returns the entities that were released. `now` is local time.
    pub fn send_commands(&mut self, channel: &mut Channel, now: Seconds) -> BTreeSet<EntityId> {
        let clocks = Clocks { local: now, server: self.read_time.now };
        self.unconfirmed.confirm(channel);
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
                QueuedCommand::Event { message, reliable: None } => {
                    channel.send_event(&message, false)
                }
                QueuedCommand::Event { message, reliable: Some(event) } => {
                    self.unconfirmed.push(channel, || Sent::Message(event));
                    channel.send_event(&message, true);
                }
                QueuedCommand::Arrive => channel.send_as_barrier(&RoomRequest::Arrived.to_bytes()),
                QueuedCommand::AfterInputs(time) => {
                    channel.stream_out.push(&ToServer::AfterInputs(time).to_bytes())
                }
                QueuedCommand::Release(request) => self.send_release(request, channel, clocks),
                QueuedCommand::ChangeRoom(destination) => {
                    self.send_writes(Writes::All, channel, clocks);
                    self.send_message(ToServer::Room(RoomRequest::Change(destination)), channel);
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
            self.edits.is_due |=
                queue(owned, handle, groups, &mut self.outbox, channel, &self.catalog, clocks);
        }
        // A slow link skips to the newest values, but events cannot starve the lists.
        let stream = &channel.stream_out;
        let has_space = stream.unsent() < BACKLOG || self.edits.last_end <= stream.sent();
        if self.edits.is_due && has_space && self.edits.allowance.level(now) > 0.0 {
            self.send_edits(.., channel, clocks);
        }
    }

    fn send_edits(
        &mut self,
        ids: impl RangeBounds<EntityId>,
        channel: &mut Channel,
        clocks: Clocks,
    ) {
        self.edits.is_due &= ids.start_bound() != Bound::Unbounded;
        let mut edits = Vec::new();
        for (id, owned) in self.entities.range_mut(ids) {
            let cost =
                owned.take_edits(&self.catalog, id.handle_for(self.me), clocks.server, &mut edits);
            self.edits.allowance.spend(clocks.local, cost as f64);
        }
        self.push_edits(edits, channel);
    }

    /// Sends edits, each of which has its list's values before and after it.
    pub(super) fn push_edits(&mut self, edits: Vec<(Edit, [Payload; 2])>, channel: &mut Channel) {
        let (edits, values): (Vec<_>, Vec<_>) = edits.into_iter().unzip();
        for (&Edit { handle, kind, group, .. }, values) in edits.iter().zip(values) {
            let entity = EntityId::from_handle(handle, self.me);
            self.unconfirmed.push(channel, || Sent::Edit { entity, kind, group, values });
        }
        for message in edit::messages(&edits) {
            channel.stream_out.push(&message);
            self.edits.last_end = channel.stream_out.end();
        }
    }

    /// Sends a message that a restarted server would need again.
    pub(super) fn send_message(&mut self, message: ToServer, channel: &mut Channel) {
        let Some(bytes) = message.to_bytes_for(&self.catalog) else { return };
        let is_spawn = matches!(message, ToServer::Spawn { .. });
        self.unconfirmed.push(channel, || Sent::Message(message));
        if is_spawn { channel.send_as_barrier(&bytes) } else { channel.stream_out.push(&bytes) }
    }

    fn send_takes(&mut self, channel: &mut Channel) {
        for command in &self.commands {
            let &QueuedCommand::Take(request) = command else { continue };
            let owned = self.entities.get(&request.entity);
            let take = Take {
                request,
                seen: channel.stream_in.read(),
                sequence: channel.last_sequence(),
                overwritten: owned.and_then(|it| it.overwritten(&self.catalog, self.read_time.now)),
            };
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
        let (kind, (time, payloads)) = (owned.kind, owned.spawn_state(&self.catalog));
        self.send_message(ToServer::Spawn { entity, kind, time, payloads }, channel);
    }

    fn send_despawn(&mut self, entity: EntityId, channel: &mut Channel, clocks: Clocks) {
        let handle = entity.handle_for(self.me);
        self.send_writes(Writes::To(handle), channel, clocks);
        let time = self.entities.remove(&entity).map(|owned| owned.seen_at(self.read_time));
        self.outbox.forget(handle);
        self.send_message(ToServer::Despawn { entity, time }, channel);
    }

    fn send_release(&mut self, request: OwnershipRequest, channel: &mut Channel, clocks: Clocks) {
        let handle = request.entity.handle_for(self.me);
        if let Some(owned) = self.entities.get_mut(&request.entity) {
            let groups = owned.publish_last(self.catalog.def(owned.kind), clocks.server);
            self.edits.is_due |=
                queue(owned, handle, groups, &mut self.outbox, channel, &self.catalog, clocks);
        }
        self.send_writes(Writes::To(handle), channel, clocks);
        if let Some(OwnedEntity { kind, publisher, .. }) = self.entities.get(&request.entity) {
            let (entity, kind, def) = (request.entity, *kind, self.catalog.def(*kind));
            let known =
                Groups::of_owner(def).intersection(Groups::first(self.catalog.known_groups(kind)));
            let is_sent = |&group: &usize| {
                !def.groups[group].is_list()
                    && def.authoritative().is_none_or(|it| it.group != group)
            };
            for group in known.iter().filter(is_sent) {
                self.unconfirmed.push(channel, || Sent::LastSample {
                    entity,
                    kind,
                    group,
                    sample: publisher.sample(group).clone(),
                });
            }
        }
        self.send_message(ToServer::Release(request), channel);
    }

    /// Publishes an entity whatever its rates, and queues the updates.
    pub(super) fn queue_now(&mut self, id: EntityId, channel: &mut Channel, clocks: Clocks) {
        if let Some(owned) = self.entities.get_mut(&id) {
            let groups = owned.publish_now(self.catalog.def(owned.kind), clocks.server, true);
            self.edits.is_due |= queue(
                owned,
                id.handle_for(self.me),
                groups,
                &mut self.outbox,
                channel,
                &self.catalog,
                clocks,
            );
        }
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
            self.edits.is_due |=
                queue(owned, handle, groups, &mut self.outbox, channel, &self.catalog, clocks);
        }
        let is_keeping_up = channel.stream_backlog() < LONG_BACKLOG
            && self.edits.allowance.level(clocks.local) > 0.0;
        match writes {
            Writes::To(handle) if !is_keeping_up => {
                let id = EntityId::from_handle(handle, self.me);
                self.send_edits(id..=id, channel, clocks);
            }
            Writes::By(_) if !is_keeping_up => {}
            _ if self.edits.is_due => self.send_edits(.., channel, clocks),
            _ => {}
        }
        self.outbox.send_reliably(writes, channel, &self.catalog, clocks);
    }

    fn has_few_moving(&self) -> bool {
        let has_movement = |owned: &&OwnedEntity| owned.has_movement(self.catalog.def(owned.kind));
        self.entities.values().filter(has_movement).nth(MAX_MOVING_ENTITIES).is_none()
    }
}

/// Puts the samples of these groups into the outbox. Returns whether any is a list, which goes as an edit instead.
fn queue(
    owned: &OwnedEntity,
    handle: u64,
    groups: Groups,
    outbox: &mut Outbox,
    channel: &mut Channel,
    catalog: &Catalog,
    clocks: Clocks,
) -> bool {
    let def = catalog.def(owned.kind);
    let mut has_list = false;
    for group in groups.intersection(Groups::first(catalog.known_groups(owned.kind))).iter() {
        match def.groups[group].is_list() {
            true => has_list = true,
            false => {
                outbox.push((handle, group), owned.outgoing(def, group), channel, catalog, clocks)
            }
        }
    }
    has_list
}
