//! What an owner writes to its entities: updates, and edits of lists.

use super::replication::Arrival;
use super::state::{Change, OwnerUpdate};
use super::{Output, OwnerWrite, Room};
use crate::replica::Received;
use crate::server::events::ServerEvent;
use crate::server::keys::{EntityKey, MemberKey};
use crate::wire::catalog::Kind;
use crate::wire::edit::{self, Edit, EditsApplied};
use crate::wire::items::Update;
use crate::wire::message::ToClient;
use crate::wire::ownership::PROVISIONAL_EPOCH;
use crate::wire::sample::Sample;
use crate::wire::{input_report, payload};
use crate::{ClientId, EntityId, Error, Reason};

/// An owner keeps its edits of a list until it is told that they have been applied, which is after this many.
const EDITS_PER_RECEIPT: u64 = 16;

impl Room {
    /// Applies an edit from the stream. An error is the reason to disconnect the member.
    pub fn receive_edit(&mut self, member: MemberKey, edit: Edit) -> Result<(), Reason> {
        let client = self.member(member).id();
        if self.takes.contains(EntityId::from_handle(edit.handle, client), client) {
            self.output.push_back(Output::DeferWrite(client, OwnerWrite::Edit(edit)));
            return Ok(());
        }
        self.apply_edit(member, &edit)
    }

    /// Applies a write that has waited for its take. An error is the reason to disconnect the member.
    pub fn apply_deferred_write(
        &mut self,
        member: MemberKey,
        write: OwnerWrite,
    ) -> Result<(), Reason> {
        match write {
            OwnerWrite::Edit(edit) => self.apply_edit(member, &edit)?,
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
        if !self.state[key].authority(group).is_present_owners(epoch) || def.groups[group].is_list()
        {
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

    fn apply_edit(&mut self, member: MemberKey, edit: &Edit) -> Result<(), Reason> {
        let (client, now, group) = (self.member(member).id(), self.state.now(), edit.group);
        let Some(key) = self.state.key(EntityId::from_handle(edit.handle, client)) else {
            return Ok(());
        };
        if !self.may_write(client, key, edit.kind, group, edit.epoch)
            || !self.state[key].authority(group).is_present_owners(edit.epoch)
        {
            return Ok(());
        }
        let values = edit.apply(self.state.catalog(), self.state[key].owners_list(group))?;
        let longest =
            values[0].len().max(values[1].len()).max(self.state[key].sample(group).payload.len());
        self.member_mut(member).rate_limits.charge_patch(edit::cost(longest), now)?;
        let (change, has_conflict) = self.state.edit(key).apply_edit(group, values, edit.time);
        self.replicate(key, change);
        let (entity, count) = (self.state[key].id(), self.state[key].edit_count(group).count);
        if has_conflict || count.is_multiple_of(EDITS_PER_RECEIPT) {
            let message =
                ToClient::EditsApplied(EditsApplied { entity, group, count, has_conflict });
            self.member_mut(member).channel_mut().stream_out.push(&message.to_bytes());
        }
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
