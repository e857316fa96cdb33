//! What an owner writes to its entities.

use super::keys::{EntityKey, Who};
use super::rooms::Claim;
use super::world::World;
use crate::catalog::Kind;
use crate::replica::Received;
use crate::time::Seconds;
use crate::wire::items::Update;
use crate::wire::ownership::PROVISIONAL_EPOCH;
use crate::wire::patch::{Patch, digest};
use crate::wire::payload;
use crate::wire::sample::Sample;
use crate::{EntityId, Error, Reason};

/// How an update came.
#[derive(Debug, Clone, Copy)]
pub(super) struct Arrival {
    /// The packet that brought it, or the last before it if the stream `carried` it.
    pub sequence: i64,
    pub carried: bool,
    /// When its sender was heard before that.
    pub last_heard: Seconds,
}

/// A write that has had to wait.
pub(super) enum OwnerWrite {
    Update {
        handle: u64,
        kind: Kind,
        group: usize,
        epoch: Option<u32>,
        sample: Sample,
        arrival: Arrival,
    },
    Patch(Patch),
}

impl OwnerWrite {
    pub fn of(update: &Update, arrival: Arrival) -> Self {
        let &Update { handle, kind, group, epoch, time, payload } = update;
        Self::Update {
            handle,
            kind,
            group,
            epoch,
            sample: Sample { time, payload: payload.into() },
            arrival,
        }
    }
}

/// One client's writes.
pub(super) struct Claims<'a> {
    pub who: Who,
    pub world: &'a mut World,
    /// Where each update is decoded.
    pub record: &'a mut Vec<u8>,
}

impl Claims<'_> {
    /// Takes an update that is decoded already. Returns false if it may have overtaken its entity's
    /// spawn or take.
    pub fn update(&mut self, update: &Update, arrival: Arrival) -> bool {
        let &Update { handle, kind, group, epoch, time, payload } = update;
        let (id, epoch) =
            (EntityId::from_handle(handle, self.who.client), epoch.unwrap_or_default());
        let Ok(key) = self.world.rooms.key(id) else { return false };
        if !self.may_write(key, kind, group, epoch) {
            return epoch != PROVISIONAL_EPOCH;
        }
        let (world, Arrival { sequence, carried, last_heard }) = (&mut *self.world, arrival);
        let (def, room) = (world.rooms.def(key), world.rooms[key].room());
        let is_cycle = def.traits.parent.is_some_and(|it| def.groups[group].leaves.contains(&it))
            && matches!(
                world.rooms.anchor_for(id, kind, room, self.record),
                Err(Error::Invalid(_))
            );
        let boarding = world.rooms.boarding(key, group, self.record, time);
        let sample = Received { group, time, payload, record: self.record };
        let claim = Claim { sample, epoch, sequence, carried, last_heard, is_cycle, boarding };
        let change = world.rooms.take(key, claim);
        match is_cycle {
            true => world.announce(key, change),
            false => world.announce_claim(key, change),
        }
        true
    }

    /// An error is the reason why the client must go.
    pub fn patch(&mut self, patch: &Patch) -> Result<(), Reason> {
        let key = self.world.rooms.key(EntityId::from_handle(patch.handle, self.who.client)).ok();
        let key = key.filter(|&key| self.may_write(key, patch.kind, patch.group, patch.epoch));
        let (rooms, now) = (&self.world.rooms, self.world.rooms.now());
        let Some(last) = key.and_then(|key| rooms[key].patched_by(patch.group, patch.epoch)) else {
            return Ok(());
        };
        if patch.base.is_some_and(|base| base != digest(last)) {
            return Ok(());
        }
        let payload = patch.apply(rooms.catalog(), last, self.record)?;
        let size = rooms.catalog().def(patch.kind).size.max(payload.len());
        self.world.sessions[self.who.session].charge_patch(size, now)?;
        // The stream keeps patches in order, so each is the newest.
        self.update(
            &patch.update(&payload),
            Arrival { sequence: i64::MAX, carried: true, last_heard: now },
        );
        Ok(())
    }

    /// Likewise, for a write that has waited.
    pub fn owner_write(&mut self, owner_write: OwnerWrite) -> Result<(), Reason> {
        match owner_write {
            OwnerWrite::Patch(patch) => self.patch(&patch)?,
            OwnerWrite::Update {
                handle,
                kind,
                group,
                epoch,
                sample: Sample { time, payload },
                arrival,
            } => {
                let def = self.world.rooms.catalog().def(kind);
                self.record.resize(def.size, 0);
                payload::apply(def, group, &payload, self.record);
                self.update(
                    &Update { handle, kind, group, epoch, time, payload: &payload },
                    arrival,
                );
            }
        }
        Ok(())
    }

    fn may_write(&mut self, key: EntityKey, kind: Kind, group: usize, epoch: u32) -> bool {
        let (entity, def) = (&self.world.rooms[key], self.world.rooms.def(key));
        let may =
            entity.owner() == Some(self.who) && entity.kind() == kind && !def.groups[group].server;
        self.world.counters.refused_writes +=
            u64::from(!may && !entity.has_ended() && epoch != PROVISIONAL_EPOCH);
        may && !entity.has_ended()
    }
}
