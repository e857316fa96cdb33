//! Changes of owner: the rules' transfers, clients' takes and releases, and what a leaver leaves behind.

use panzer_schema::model::Tenure;

use super::Room;
use crate::dropped::Dropped;
use crate::server::events::ServerEvent;
use crate::server::keys::{EntityKey, MemberKey};
use crate::wire::message::ToClient;
use crate::wire::ownership::{OwnershipRequest, OwnershipResult, Take};
use crate::{ClientId, EntityId};

impl Room {
    /// Gives an entity to a member, or to the server.
    pub fn transfer(&mut self, key: EntityKey, owner: Option<ClientId>) {
        if self.state[key].owner() != owner {
            self.change_owner(key, owner, None);
        }
    }

    /// Puts a take to the rules, unless it cannot succeed. The next update decides it.
    pub fn request_take(&mut self, member: MemberKey, take: &Take) {
        let (client, entity, now) =
            (self.member(member).id(), take.request.entity, self.state.now());
        self.takes.insert(entity, client);
        let Some(key) = self.takeable(member, take) else {
            return self.takes.refuse(entity, client);
        };
        let (size, is_steal) = (self.state.def(key).size, self.victim(client, key).is_some());
        if !self.has_space_for(client, key)
            || !self.member_mut(member).rate_limits.try_take(size, now)
        {
            self.takes.refuse(entity, client);
            self.count_dropped(Dropped::TAKES, 1);
        } else if is_steal && !self.is_unchanged(key, take.overwritten.as_ref()) {
            self.takes.refuse(entity, client);
        } else {
            if is_steal {
                self.takes.note_steal(client);
            }
            self.emit(ServerEvent::TakeRequest { entity, client });
        }
    }

    pub fn refuse_take(&mut self, entity: EntityId, client: ClientId) {
        self.takes.refuse(entity, client);
    }

    /// Whether a client's take is the earliest of that entity's that has not been refused.
    pub fn is_winning_take(&self, entity: EntityId, client: ClientId) -> bool {
        self.takes.is_winning(entity, client)
    }

    pub fn decide_take(&mut self, member: MemberKey, take: Take) {
        let client = self.member(member).id();
        // An owner's take has cancelled its release. It stays the owner whatever the answer is, and only a
        // grant tells it which of its writes count.
        let is_kept = |&key: &EntityKey| {
            self.state[key].is_owned_by(client)
                && self.state.def(key).traits.tenure >= Tenure::Shared
        };
        let key = self.state.living(take.request.entity).filter(is_kept).or_else(|| {
            self.takeable(member, &take).filter(|&key| {
                self.has_space_for(client, key)
                    && self.takes.is_winning(take.request.entity, client)
            })
        });
        match key.map(|key| (key, self.victim(client, key))) {
            Some((key, Some(victim))) => self.begin_steal(member, victim, key, take),
            Some((key, None)) => self.grant(member, key, &take),
            None => self.refuse(member, take.request),
        }
    }

    pub(super) fn grant(&mut self, member: MemberKey, key: EntityKey, take: &Take) {
        self.answer(member, take.request, OwnershipResult::Granted);
        self.change_owner(key, Some(self.member(member).id()), Some(take.sequence));
    }

    pub(super) fn refuse(&mut self, member: MemberKey, request: OwnershipRequest) {
        self.answer(member, request, OwnershipResult::Refused);
        self.request_full_state(member, request.entity);
    }

    pub fn release(&mut self, member: MemberKey, request: OwnershipRequest) {
        let (client, is_closed) = (self.member(member).id(), self.member(member).is_closed);
        let releasable = self.state.living(request.entity).filter(|&key| {
            // A release must not keep the pending spawn of a client that the rules have just kicked.
            self.state.owned(client).contains(&key)
                && self.state.def(key).traits.tenure >= Tenure::Persistent
                && (!is_closed || self.state.outlasts_owner(key))
        });
        self.answer(member, request, OwnershipResult::Released);
        match releasable {
            Some(key) if self.finish_steal(key) => {}
            Some(key) => self.change_owner(key, None, None),
            None => self.request_full_state(member, request.entity),
        }
    }

    /// Gives the server the persistent entities of a client that is leaving.
    pub(super) fn inherit_from(&mut self, member: MemberKey) {
        let (client, known_until) = (self.member(member).id(), self.member(member).known_until());
        for key in self.state.owned(client).to_vec() {
            if self.state.outlasts_owner(key) {
                let groups = self.state.edit(key).abandon(known_until);
                self.replication.record(&self.state, key, groups);
                self.change_owner(key, None, None);
            }
        }
    }

    /// For a take, `taken_after` is the new owner's last packet before it.
    pub(super) fn change_owner(
        &mut self,
        key: EntityKey,
        owner: Option<ClientId>,
        taken_after: Option<i64>,
    ) {
        let old_owner = self.owner_of(key);
        // The client that spawned it must be told, so the spawn can no longer wait.
        if old_owner.is_some() {
            self.announce_spawn(key);
        }
        self.send_writes_to_viewers(key, None);
        let groups = self.state.transfer(key, owner, taken_after.is_some());
        self.replication.record(&self.state, key, groups);
        self.replication.entities[key].reset_owner_sequence(taken_after.unwrap_or(0));
        self.replication.resend_full_state(&self.state, key, true);

        // A take fails if the taker had not heard of this change. That does not apply to the new
        // owner, or to an owner that has only handed the entity to the server.
        let exempt = self.owner_of(key).or(old_owner);
        for (viewer, slot) in
            self.replication.entities[key].viewers().filter(|it| Some(it.0) != exempt)
        {
            let member = &mut self.replication.members[viewer];
            member.view.note_owner_change(slot, member.downlink.channel.stream_out.end());
        }
    }

    /// The entity, if the member has it in view and may have it. A take of one that has changed hands
    /// without the member knowing is refused, since its writes would undo the other owner's.
    fn takeable(&self, member: MemberKey, &Take { request, seen, .. }: &Take) -> Option<EntityKey> {
        let key = self.state.living(request.entity)?;
        let (entity, tenure, taker) =
            (&self.state[key], self.state.def(key).traits.tenure, self.member(member));
        let is_free = entity.owner().is_none() || tenure == Tenure::Stealable;
        let slot = self.replication.entities[key].slot_in(member);
        let is_as_seen = slot.is_some_and(|slot| taker.view.knows_owner(slot, seen));
        let may = entity.is_owned_by(taker.id()) || (is_free && is_as_seen);
        let is_promised = self.steals.contains_key(&request.entity);
        (may && tenure >= Tenure::Shared && !taker.is_closed && !is_promised).then_some(key)
    }

    pub(super) fn has_space_for(&self, client: ClientId, key: EntityKey) -> bool {
        self.state[key].is_owned_by(client) || self.may_own_another(client, self.state[key].kind())
    }

    fn answer(&mut self, member: MemberKey, request: OwnershipRequest, result: OwnershipResult) {
        let message = ToClient::Answer { request, result }.to_bytes();
        self.member_mut(member).channel_mut().stream_out.push(&message);
    }

    /// Every answer is followed by the entity's full state, which names its true owner.
    fn request_full_state(&mut self, member: MemberKey, entity: EntityId) {
        let key = self.state.living(entity);
        if let Some(slot) = key.and_then(|key| self.replication.entities[key].slot_in(member)) {
            self.member_mut(member).view.request_full_state(slot);
        }
    }
}
