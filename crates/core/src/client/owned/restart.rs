//! What becomes of this client's entities and messages when the server restarts.
//!
//! After a clean stop, the game's own writes stand and all that the server missed is sent again. After a
//! crash the room has gone back a few seconds. Its data must then go back as a whole, or an item could be in
//! two places. So only the game's movement stands, and what does not outlast it.

use std::collections::{BTreeMap, BTreeSet};

use panzer_schema::model::Tenure;

use super::entity::OwnedEntity;
use super::send::EditPacer;
use super::unconfirmed::Sent;
use super::{OwnedEntities, QueuedCommand};
use crate::channel::Channel;
use crate::outbox::{Outbox, Writes};
use crate::time::{Clocks, Seconds};
use crate::wire::catalog::Catalog;
use crate::wire::control::Restart;
use crate::wire::edit::{Before, Edit};
use crate::wire::items::Update;
use crate::wire::message::{FullState, ReliableUpdates, ToServer, ViewState};
use crate::wire::ownership::OwnershipRequest;
use crate::wire::patch::steps;
use crate::{EntityId, RequestId, authority};

/// From a restarted server's welcome until it has sent all that this client owns.
#[derive(Debug)]
pub(super) struct Restarting {
    restart: Restart,
    /// The epochs of each entity that the server has said is ours, or whose spawn will be sent again.
    epochs: BTreeMap<EntityId, Vec<u32>>,
}

impl OwnedEntities {
    /// While this holds, nothing of the game's can be sent.
    pub fn is_restarting(&self) -> bool {
        self.restarting.is_some()
    }

    /// Chooses what to send again. Returns the entities whose takes have had no answer, and now get none.
    pub fn begin_restart(
        &mut self,
        catalog: &Catalog,
        restart: Restart,
        has_moved: bool,
    ) -> Vec<EntityId> {
        self.catalog = catalog.clone();
        self.revoked.clear();
        self.reports_in_flight.clear();
        self.last_barrier = f64::NEG_INFINITY;
        self.unconfirmed.hold(restart.read);

        let is_taken = |(_, owned): &(&EntityId, &OwnedEntity)| owned.as_taken.is_some();
        let taken: Vec<_> = self.entities.iter().filter(is_taken).map(|(&id, _)| id).collect();
        let mut epochs = BTreeMap::new();
        for sent in self.unconfirmed.iter().filter(|_| !has_moved) {
            if let &Sent::Message(ToServer::Spawn { entity, kind, .. }) = sent
                && (restart.is_complete || catalog.def(kind).traits.tenure == Tenure::Owned)
            {
                epochs.insert(entity, vec![0; catalog.def(kind).groups.len()]);
            }
        }
        self.unconfirmed.retain(|sent| match (sent, sent.entity()) {
            (Sent::Message(ToServer::Room(_)), _) => true,
            _ if has_moved => false,
            (_, Some(entity)) if epochs.contains_key(&entity) => true,
            (_, Some(entity)) if taken.contains(&entity) => false,
            (Sent::Message(ToServer::Spawn { .. }), _) => false,
            (Sent::Message(_), _) => true,
            (Sent::Edit { .. } | Sent::LastSample { .. }, _) => restart.is_complete,
        });
        // Any other despawn has been carried out, or has been undone with the rest of the room.
        let despawning: BTreeSet<_> = self.unconfirmed.iter().filter_map(Sent::entity).collect();
        self.despawned.retain(|entity| despawning.contains(entity));
        self.restarting = Some(Box::new(Restarting { restart, epochs }));
        taken
    }

    pub fn will_spawn(&self) -> impl Iterator<Item = EntityId> {
        self.unconfirmed.iter().filter(|it| it.is_spawn()).filter_map(Sent::entity)
    }

    /// The last of the releases of an entity that will be sent again.
    pub fn last_release(&self, entity: EntityId) -> Option<OwnershipRequest> {
        let releases = self.unconfirmed.iter().filter_map(|sent| match *sent {
            Sent::Message(ToServer::Release(request)) if request.entity == entity => Some(request),
            _ => None,
        });
        releases.last()
    }

    pub fn will_request(&self, id: RequestId) -> bool {
        self.unconfirmed.iter().any(|it| matches!(it, Sent::Message(ToServer::Event { request, .. }) if *request == Some(id)))
    }

    /// Handles the full state of an entity that is ours. If it is the first from a restarted server, and we
    /// have the entity, this returns whether any of the game's writes are overruled.
    pub fn resume(&mut self, full_state: &FullState) -> Option<bool> {
        let (id, Restarting { restart, epochs }) =
            (full_state.entity, &mut **self.restarting.as_mut()?);
        let is_first =
            epochs.insert(id, full_state.groups.iter().map(|it| it.0).collect()).is_none();
        let edits_of = |list| {
            let values = self.unconfirmed.iter().filter_map(|sent| match sent {
                Sent::Edit { entity, group, values, .. } if (*entity, *group) == (id, list) => {
                    Some(values.clone())
                }
                _ => None,
            });
            values.collect()
        };
        let (owned, def) =
            (self.entities.get_mut(&id).filter(|_| is_first)?, self.catalog.def(full_state.kind));
        Some(owned.resume(def, full_state, restart.is_complete, edits_of, self.read_time.now))
    }

    /// Sends the present state of our entities, and then all that the old server missed. Returns the
    /// entities that the server does not have as ours. `now` is local time.
    pub fn finish_restart(
        &mut self,
        channel: &mut Channel,
        now: Seconds,
        view_state: ViewState,
        is_open: impl Fn(RequestId) -> bool,
    ) -> Vec<EntityId> {
        let Some(Restarting { restart, epochs }) = self.restarting.take().map(|it| *it) else {
            return Vec::new();
        };
        let (missed, clocks) =
            (self.unconfirmed.take(), Clocks { local: now, server: self.read_time.now });
        self.outbox = Outbox::default();
        self.edits = EditPacer::default();
        self.last_saved_spawn = restart.last_spawned;
        self.despawned.retain(|entity| epochs.contains_key(entity));

        let unspawned: BTreeSet<_> =
            missed.iter().filter(|it| it.is_spawn()).filter_map(Sent::entity).collect();
        for id in self.ids().filter(|id| epochs.contains_key(id)).collect::<Vec<_>>() {
            self.entities.entry(id).and_modify(OwnedEntity::force_publish);
            if !unspawned.contains(&id) {
                self.queue_now(id, channel, clocks);
            }
        }
        self.outbox.send_reliably(Writes::All, channel, &self.catalog, clocks);

        let mut edits = Vec::new();
        for sent in missed {
            let epochs = sent.entity().and_then(|entity| epochs.get(&entity));
            // The edits that were made together go in one message.
            if !matches!(sent, Sent::Edit { .. }) {
                self.push_edits(std::mem::take(&mut edits), channel);
            }
            match (sent, epochs) {
                (Sent::Message(ToServer::Event { request: Some(request), .. }), _)
                    if !is_open(request) => {}
                (Sent::Message(ToServer::Event { kind, payload, request, .. }), _) => {
                    let view_state = Some(view_state.clone());
                    self.send_message(
                        ToServer::Event { kind, payload, view_state, request },
                        channel,
                    );
                }
                (Sent::Message(message), _) => self.send_message(message, channel),
                (Sent::Edit { entity, kind, group, values }, Some(epochs)) => {
                    let (before, steps) =
                        (Before::Whole(steps(&[], &values[0])), steps(&values[0], &values[1]));
                    let (handle, epoch, time) =
                        (entity.handle_for(self.me), epochs[group], clocks.server);
                    edits.push((Edit { handle, kind, group, epoch, time, before, steps }, values));
                }
                (Sent::LastSample { entity, kind, group, sample }, Some(epochs)) => {
                    let (handle, epoch, time) =
                        (entity.handle_for(self.me), Some(epochs[group]), clocks.server);
                    let mut message = ReliableUpdates {
                        sequence: channel.last_sequence(),
                        time,
                        updates: Vec::new(),
                    };
                    let update = Update {
                        handle,
                        kind,
                        group,
                        epoch,
                        time: sample.time,
                        payload: &sample.payload,
                    };
                    update.write(None, &self.catalog, time, &mut message.updates);
                    self.unconfirmed.push(channel, || Sent::LastSample {
                        entity,
                        kind,
                        group,
                        sample,
                    });
                    channel.stream_out.push(&ToServer::ReliableUpdates(message).to_bytes());
                }
                (Sent::Edit { .. } | Sent::LastSample { .. }, None) => {}
            }
        }
        self.push_edits(edits, channel);
        self.ids().filter(|id| !epochs.contains_key(id)).collect()
    }

    /// Whether an entity is one that the game spawned after the server's last save, and that is nothing without
    /// its owner, as a player's body is.
    pub fn may_respawn(&self, id: EntityId) -> bool {
        let traits = self.kind(id).map(|kind| &self.catalog.def(kind).traits);
        id.is_made_by(self.me)
            && Some(id) > self.last_saved_spawn
            && traits.is_some_and(|it| it.tenure == Tenure::Owned && it.lifetime.is_none())
    }

    pub fn respawn(&mut self, id: EntityId, mut record: Vec<u8>) {
        if let Some(owned) = self.entities.get_mut(&id) {
            let def = self.catalog.def(owned.kind);
            authority::reset_carried(def, &mut record);
            *owned = OwnedEntity::spawned(def, owned.kind, &mut record, self.read_time.now);
            self.commands.push_front(QueuedCommand::Spawn(id));
        }
    }
}
