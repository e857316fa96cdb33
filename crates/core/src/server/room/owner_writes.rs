//! What an owner writes to its entities: updates, and patches of lists.

use super::replication::Arrival;
use super::state::{Change, OwnerUpdate};
use super::{Output, OwnerWrite, Room};
use crate::replica::Received;
use crate::server::events::ServerEvent;
use crate::server::keys::{EntityKey, MemberKey};
use crate::wire::catalog::Kind;
use crate::wire::items::Update;
use crate::wire::ownership::PROVISIONAL_EPOCH;
use crate::wire::patch::{Patch, digest};
use crate::wire::sample::Sample;
use crate::wire::{input_report, payload};
use crate::{ClientId, EntityId, Error, Reason};

impl Room {
    /// Applies a patch from the stream. An error is the reason to disconnect the member.
    pub fn receive_patch(&mut self, member: MemberKey, patch: Patch) -> Result<(), Reason> {
        let client = self.member(member).id();
        if self.takes.contains(EntityId::from_handle(patch.handle, client), client) {
            self.output.push_back(Output::DeferWrite(client, OwnerWrite::Patch(patch)));
            return Ok(());
        }
        self.apply_patch(member, &patch)
    }

    /// Applies a write that has waited for its take. An error is the reason to disconnect the member.
    pub fn apply_deferred_write(
        &mut self,
        member: MemberKey,
        write: OwnerWrite,
    ) -> Result<(), Reason> {
        match write {
            OwnerWrite::Patch(patch) => self.apply_patch(member, &patch)?,
            OwnerWrite::Update { handle, kind, group, epoch, sample, arrival } => {
                let def = self.state.catalog().def(kind);
                self.scratch.resize(def.size, 0);
                if input_report::of_group(def, group).is_none() {
                    payload::apply(def, group, &sample.payload, &mut self.scratch);
                }
                let update = Update {
                    handle,
                    kind,
                    group,
                    epoch,
                    time: sample.time,
                    payload: &sample.payload,
                };
                self.apply_update(self.member(member).id(), &update, arrival);
            }
        }
        Ok(())
    }

    /// Applies an update that is decoded in `scratch`. Returns false if it may have overtaken its
    /// entity's spawn or take, and so must be sent again.
    pub(super) fn receive_update(
        &mut self,
        client: ClientId,
        update: &Update,
        arrival: Arrival,
    ) -> bool {
        if !self.takes.contains(EntityId::from_handle(update.handle, client), client) {
            return self.apply_update(client, update, arrival);
        }
        let &Update { handle, kind, group, epoch, time, payload } = update;
        let sample = Sample { time, payload: payload.into() };
        let write = OwnerWrite::Update { handle, kind, group, epoch, sample, arrival };
        self.output.push_back(Output::DeferWrite(client, write));
        true
    }

    /// Replicates the result of a speed check. If that has overruled the owner, the rules are told.
    pub(super) fn replicate_speed_checked(&mut self, key: EntityKey, change: Change) {
        if let Some(owner) = self.state[key].owner().filter(|_| change.overruled) {
            self.emit(ServerEvent::TooFast { entity: self.state[key].id(), owner });
        }
        self.replicate(key, change);
    }

    fn apply_update(&mut self, client: ClientId, update: &Update, arrival: Arrival) -> bool {
        let &Update { handle, kind, group, epoch, time, payload } = update;
        let (id, epoch) = (EntityId::from_handle(handle, client), epoch.unwrap_or_default());
        let Some(key) = self.state.key(id) else { return false };
        if !self.may_write(client, key, kind, group, epoch) {
            return epoch != PROVISIONAL_EPOCH;
        }
        let (def, record) = (self.state.def(key), &self.scratch);
        if !self.state[key].authority(group).is_present_owners(epoch) {
            return true;
        } else if input_report::of_group(def, group).is_some() {
            // Inputs are dated by their ticks, so the order of the packets does not matter.
            let change = self.state.apply_inputs(key, time, payload);
            self.replicate(key, change);
            return true;
        } else if !self.replication.entities[key].accept_if_newest(group, arrival) {
            return true;
        }
        let is_cycle =
            def.traits.parent.is_some_and(|leaf| def.groups[group].leaves.contains(&leaf))
                && matches!(self.state.parent_frame(id, kind, record), Err(Error::Invalid(_)));
        let update = OwnerUpdate {
            sample: Received { group, time, payload, record },
            epoch,
            last_heard: arrival.last_heard,
            is_cycle,
            boarding: self.state.boarding(key, group, record, time),
        };
        let change = self.state.apply_owner_update(key, update);
        match is_cycle {
            true => self.replicate(key, change),
            false => self.replicate_speed_checked(key, change),
        }
        true
    }

    fn apply_patch(&mut self, member: MemberKey, patch: &Patch) -> Result<(), Reason> {
        let (client, now) = (self.member(member).id(), self.state.now());
        let Some(key) = self.state.key(EntityId::from_handle(patch.handle, client)) else {
            return Ok(());
        };
        if !self.may_write(client, key, patch.kind, patch.group, patch.epoch) {
            return Ok(());
        }
        // A patch means nothing unless the server has the value that it was made from.
        let last = &self.state[key].sample(patch.group).payload;
        if !self.state[key].authority(patch.group).is_current(patch.epoch)
            || patch.base.is_some_and(|base| base != digest(last))
        {
            return Ok(());
        }
        let payload = patch.apply(self.state.catalog(), last, &mut self.scratch)?;
        let size = self.state.def(key).size.max(payload.len());
        self.member_mut(member).rate_limits.charge_patch(size, now)?;
        // The stream keeps patches in order, so each is the newest.
        let arrival = Arrival { sequence: i64::MAX, is_reliable: true, last_heard: now };
        self.apply_update(client, &patch.update(&payload), arrival);
        Ok(())
    }

    /// Whether a client may write this group. If not, the refusal is counted, unless the client
    /// could not have known.
    fn may_write(
        &mut self,
        client: ClientId,
        key: EntityKey,
        kind: Kind,
        group: usize,
        epoch: u32,
    ) -> bool {
        let entity = &self.state[key];
        if entity.has_ended() {
            return false;
        }
        let may = entity.is_owned_by(client)
            && entity.kind() == kind
            && !self.state.def(key).groups[group].server;
        if !may && epoch != PROVISIONAL_EPOCH {
            self.output.push_back(Output::RefusedWrite);
        }
        may
    }
}
