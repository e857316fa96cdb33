//! Interest management between scans: new entities, changes of owner, and what the rules hide.

use super::Replication;
use super::entity::ReplicatedEntities;
use super::member::Member;
use super::visibility::VisibilityRules;
use crate::ClientId;
use crate::outbox::Writes;
use crate::riding::MAX_DEPTH;
use crate::server::keys::{EntityKey, MemberKey, Slot};
use crate::server::room::state::State;

impl Replication {
    /// Sends a new entity to the members who can see it, without waiting for a scan.
    pub fn announce_spawn(&mut self, state: &State, key: EntityKey) {
        self.positions.locate(key, &mut self.entities, state);
        for near in self.members_near(state, key) {
            let member = &mut self.members[near];
            let is_owner = state[key].is_owned_by(member.id());
            let radius = self.positions.radius;
            if (member.view.is_active() || is_owner)
                && let Some(distance) =
                    member.distance_if_visible(key, radius, &self.rules, &self.entities, state)
                && let Some(slot) = member.add_to_view(key, distance, &mut self.entities)
                && (is_owner || member.is_keeping_up(state.now()))
            {
                member.send_with_parents(slot, &self.rules, &mut self.entities, state);
            }
        }
    }

    /// Sends an entity's full state to its owner again. With `to_all`, everyone else who knows of the
    /// entity gets it too.
    pub fn resend_full_state(&mut self, state: &State, key: EntityKey, to_all: bool) {
        if state[key].is_pending() {
            return;
        }
        if let Some(owner) = state[key].owner().and_then(|owner| self.members.key(owner))
            && self.entities[key].slot_in(owner).is_none()
        {
            self.members[owner].add_to_view(key, 0.0, &mut self.entities);
        }
        for (viewer, slot) in self.entities[key].viewers().collect::<Vec<_>>() {
            let member = &mut self.members[viewer];
            let is_owner = state[key].is_owned_by(member.id());
            if !self.rules.allow(member, key, state) {
                member.exit_view(slot, &mut self.entities, state);
            } else if is_owner && !to_all && !member.has_stream_space() {
                // Rules that correct an owner at every update must not flood its stream.
                member.view.request_full_state(slot);
            } else if is_owner || (to_all && member.view.entered_at(slot).is_some()) {
                member.send_with_parents(slot, &self.rules, &mut self.entities, state);
            }
        }
    }

    /// Makes sure that every member who has an entity in view has its full state, and returns them.
    pub fn ensure_viewers_have_full_state(
        &mut self,
        state: &State,
        key: EntityKey,
    ) -> Vec<MemberKey> {
        let mut viewers: Vec<_> = self.entities[key].viewers().collect();
        viewers.retain(|&(viewer, slot)| {
            self.members[viewer].send_if_needed(slot, &self.rules, &mut self.entities, state)
        });
        viewers.into_iter().map(|(viewer, _)| viewer).collect()
    }

    /// Sends a member the full state of an entity that is in its view, unless it has had that.
    pub fn ensure_full_state(&mut self, state: &State, member: MemberKey, key: EntityKey) {
        let member = &mut self.members[member];
        if member.view.has_waiting()
            && let Some(slot) = self.entities[key].slot_in(member.key())
        {
            member.send_if_needed(slot, &self.rules, &mut self.entities, state);
        }
    }

    /// Copies the unacknowledged updates of one writer, a client or the server, into a member's
    /// stream, so that its next reliable message cannot overtake them.
    pub fn send_writes(&mut self, state: &State, member: MemberKey, writer: Option<ClientId>) {
        let member = &mut self.members[member];
        // Updates of hidden entities must not be copied. Dropping them may bring the rest under the
        // outbox's limit on movement updates, so that more are chosen: hence the loop.
        while self.rules.is_used() {
            let handles =
                member.downlink.outbox.handles_by(writer, &member.downlink.channel, state.now());
            if !member.drop_if_hidden(handles, &self.rules, &mut self.entities, state) {
                break;
            }
        }
        member.send_reliably(Writes::By(writer), state);
    }

    /// Puts what a member owns into its view, at whatever distance.
    pub fn add_owned_to_view(&mut self, state: &State, member: MemberKey) {
        let member = &mut self.members[member];
        for &key in state.owned(member.id()) {
            if self.entities[key].slot_in(member.key()).is_none() {
                member.add_to_view(key, 0.0, &mut self.entities);
            }
        }
    }

    /// Empties the view of a member that is leaving the room.
    pub fn clear_view(&mut self, state: &State, member: MemberKey) {
        self.positions.views.remove(member);
        let member = &mut self.members[member];
        for slot in member.view.slots() {
            member.exit_view(slot, &mut self.entities, state);
        }
        member.view.deactivate();
    }

    /// An entity's owner, and the members whose views are near enough to it.
    fn members_near(&self, state: &State, key: EntityKey) -> Vec<MemberKey> {
        let position = self.entities[key].position;
        if position.is_none() || self.positions.radius.is_none() {
            return self.members.keys().collect();
        }
        let mut found =
            Vec::from_iter(state[key].owner().and_then(|owner| self.members.key(owner)));
        self.positions.views.query(position, &mut found);
        found.sort_unstable();
        found.dedup();
        found
    }
}

impl Member {
    /// An entity's distance from the view's centre, if it is within `radius` and the rules allow it.
    #[inline]
    pub(super) fn distance_if_visible(
        &self,
        key: EntityKey,
        radius: Option<f64>,
        rules: &VisibilityRules,
        entities: &ReplicatedEntities,
        state: &State,
    ) -> Option<f64> {
        let distance = match (entities[key].position, self.view.centre()) {
            _ if state[key].is_owned_by(self.id()) => 0.0,
            (Some(position), Some(centre)) => position.distance(centre),
            (Some(_), None) if radius.is_some() => return None,
            _ => 0.0,
        };
        let is_in_range = radius.is_none_or(|radius| distance <= radius);
        (is_in_range && rules.allow(self, key, state)).then_some(distance)
    }

    /// What an entity rides on, nearest first, as far as this member may see that.
    pub(super) fn visible_parents(
        &self,
        key: EntityKey,
        rules: &VisibilityRules,
        state: &State,
    ) -> Vec<EntityKey> {
        let known_parent = |&key: &EntityKey| {
            let def = state.def(key);
            let is_secret = def.traits.parent.is_some_and(|leaf| def.is_secret(leaf));
            state.parent(key).filter(|_| !is_secret || state[key].is_owned_by(self.id()))
        };
        std::iter::successors(known_parent(&key), known_parent)
            .take(MAX_DEPTH)
            .take_while(|&key| !state[key].is_pending() && rules.allow(self, key, state))
            .collect()
    }

    /// Sends a slot's full state if it needs one, unless the rules now hide its entity. Returns
    /// whether the client knows of the entity afterwards.
    pub(super) fn send_if_needed(
        &mut self,
        slot: Slot,
        rules: &VisibilityRules,
        entities: &mut ReplicatedEntities,
        state: &State,
    ) -> bool {
        let Some(key) = self.view.entity(slot) else { return false };
        let is_allowed = rules.allow(self, key, state);
        if !is_allowed {
            self.exit_view(slot, entities, state);
        } else if self.view.needs_full_state(slot) {
            self.send_with_parents(slot, rules, entities, state);
        }
        is_allowed
    }

    /// Keeps the client from being sent updates of what the rules have hidden since the last scan.
    pub fn drop_hidden(
        &mut self,
        rules: &VisibilityRules,
        entities: &mut ReplicatedEntities,
        state: &State,
    ) {
        if rules.is_used() {
            self.drop_if_hidden(self.downlink.outbox.handles().collect(), rules, entities, state);
        }
    }

    /// Takes those of these entities that the rules hide out of view. Returns whether there were any.
    fn drop_if_hidden(
        &mut self,
        handles: Vec<u64>,
        rules: &VisibilityRules,
        entities: &mut ReplicatedEntities,
        state: &State,
    ) -> bool {
        let mut has_dropped = false;
        for slot in handles.into_iter().map(Slot::from_handle) {
            if self.view.entity(slot).is_some_and(|key| !rules.allow(self, key, state)) {
                self.exit_view(slot, entities, state);
                has_dropped = true;
            }
        }
        has_dropped
    }

    /// Sends an entity's full state, after that of whatever it rides on.
    fn send_with_parents(
        &mut self,
        slot: Slot,
        rules: &VisibilityRules,
        entities: &mut ReplicatedEntities,
        state: &State,
    ) {
        let Some(key) = self.view.entity(slot) else { return };
        for parent in self.visible_parents(key, rules, state).into_iter().rev() {
            let slot = entities[parent]
                .slot_in(self.key())
                .or_else(|| self.add_to_view(parent, 0.0, entities));
            if let Some(slot) = slot.filter(|&slot| self.view.entered_at(slot).is_none()) {
                self.send_full_state(slot, entities, state);
            }
        }
        self.send_full_state(slot, entities, state);
    }
}
