//! Takes of an entity that another client owns.
//!
//! That owner may have writes on their way, such as the removal of an item that it has kept. So it is
//! asked to release the entity first, and the grant follows its last writes. Until then the taker's later
//! messages wait. An entity that has only motion is granted at once.

use super::Room;
use crate::dropped::Dropped;
use crate::groups::Groups;
use crate::server::keys::{EntityKey, MemberKey};
use crate::time::Seconds;
use crate::wire::message::ToClient;
use crate::wire::ownership::{Overwritten, Take};
use crate::{ClientId, EntityId};

/// A take is refused if the owner has not answered within this time.
const MAX_WAIT: Seconds = 1.5;

/// A take that the rules have allowed, and that waits for the owner's release.
#[derive(Debug)]
pub(super) struct Steal {
    taker: ClientId,
    owner: ClientId,
    take: Take,
    /// What the taker has overwritten, with the values that those fields had when the wait began.
    overwritten: Option<Overwritten>,
    since: Seconds,
}

impl Room {
    /// Whether a client has a take that waits for another client, or is about to.
    pub fn is_stealing(&self, client: ClientId) -> bool {
        self.takes.has_steal(client) || self.steals.values().any(|steal| steal.taker == client)
    }

    /// The member whose last writes a client's take must wait for, if any.
    pub(super) fn victim(&self, taker: ClientId, key: EntityKey) -> Option<MemberKey> {
        let def = self.state.def(key);
        let has_data = !Groups::of_owner(def).intersection(Groups::still(def)).is_empty();
        self.owner_of(key).filter(|&owner| has_data && self.member(owner).id() != taker)
    }

    /// Whether the fields that a taker has overwritten still have the values that it found.
    pub(super) fn is_unchanged(&self, key: EntityKey, overwritten: Option<&Overwritten>) -> bool {
        overwritten
            .is_none_or(|it| it.in_record(self.state.def(key), self.state[key].newest()) == *it)
    }

    /// Asks the owner to release an entity, unless it could not answer.
    pub(super) fn begin_steal(
        &mut self,
        member: MemberKey,
        victim: MemberKey,
        key: EntityKey,
        take: Take,
    ) {
        let (taker, owner, entity) =
            (self.member(member).id(), self.member(victim).id(), take.request.entity);
        if self.member(victim).is_halted || self.member(victim).is_closed {
            self.count_dropped(Dropped::TAKES, 1);
            return self.refuse(member, take.request);
        } else if self.waits_for(owner, taker) {
            return self.refuse(member, take.request);
        }
        self.member_mut(victim)
            .channel_mut()
            .stream_out
            .push(&ToClient::Revoke { entity, taker }.to_bytes());
        let overwritten = take
            .overwritten
            .as_ref()
            .map(|it| it.in_record(self.state.def(key), self.state[key].newest()));
        self.steals
            .insert(entity, Steal { taker, owner, take, overwritten, since: self.state.now() });
    }

    /// Gives an entity that its owner is releasing to the client that waits for it. Returns whether it has.
    pub(super) fn finish_steal(&mut self, key: EntityKey) -> bool {
        let Some(steal) = self.steals.remove(&self.state[key].id()) else { return false };
        let Some(member) = self.member_key(steal.taker) else { return false };
        let succeeds = self.state[key].is_owned_by(steal.owner)
            && !self.member(member).is_closed
            && self.has_space_for(steal.taker, key)
            && self.is_unchanged(key, steal.overwritten.as_ref());
        match succeeds {
            true => self.grant(member, key, &steal.take),
            false => self.refuse(member, steal.take.request),
        }
        succeeds
    }

    /// Refuses the steals that have waited too long, or whose entity has gone or changed hands. With a
    /// `leaver`, its own are refused too.
    pub(super) fn cancel_steals(&mut self, leaver: Option<ClientId>) {
        let (state, deadline) = (&self.state, self.state.now() - MAX_WAIT);
        let is_over = |&entity: &EntityId, steal: &mut Steal| {
            let is_as_it_was =
                state.living(entity).is_some_and(|key| state[key].is_owned_by(steal.owner));
            !is_as_it_was || steal.since < deadline || Some(steal.taker) == leaver
        };
        for (_, steal) in self.steals.extract_if(.., is_over).collect::<Vec<_>>() {
            self.count_dropped(Dropped::TAKES, usize::from(steal.since < deadline));
            if let Some(member) = self.member_key(steal.taker) {
                self.refuse(member, steal.take.request);
            }
        }
    }

    /// Whether a client's messages wait for another's, directly or through others.
    fn waits_for(&self, client: ClientId, other: ClientId) -> bool {
        let mut waiting = vec![client];
        for index in 0.. {
            let Some(&next) = waiting.get(index) else { break };
            for steal in self.steals.values().filter(|steal| steal.taker == next) {
                if !waiting.contains(&steal.owner) {
                    waiting.push(steal.owner);
                }
            }
        }
        waiting.contains(&other)
    }
}
