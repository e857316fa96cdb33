//! Entities that clients take, give back and leave behind.

use panzer_schema::model::Tenure;

use super::deferred::DeferredCommands;
use super::events::ServerEvent;
use super::keys::{EntityKey, SessionKey, Who};
use super::settings::Settings;
use super::world::World;
use crate::wire::message::ToClient;
use crate::wire::ownership::{OwnershipRequest, OwnershipResult, Take};

/// One client's takes and releases.
pub(super) struct Sharing<'a> {
    pub who: Who,
    pub settings: &'a Settings,
    pub world: &'a mut World,
    pub deferred: &'a mut DeferredCommands,
}

impl Sharing<'_> {
    /// Puts a take to the rules, unless it is hopeless. The next tick decides it.
    pub fn ask(&mut self, take: Take) {
        let (Who { client, session }, now) = (self.who, self.world.rooms.now());
        let size = self.takeable(take).map(|key| self.world.rooms.def(key).size);
        let may = size.is_some_and(|size| self.world.sessions[session].may_take(size, now));
        if may {
            self.world
                .events
                .push(ServerEvent::TakeRequest { entity: take.request.entity, client });
        }
        self.deferred.push_take(client, take, !may);
    }

    pub fn decide(&mut self, take: Take) {
        let won = self
            .takeable(take)
            .filter(|_| self.deferred.is_winning(take.request.entity, self.who.client));
        self.answer(
            take.request,
            if won.is_some() { OwnershipResult::Granted } else { OwnershipResult::Refused },
        );
        match won {
            Some(key) => self.world.hand_over(key, Some(self.who.session), Some(take.sequence)),
            None => self.show_again(take.request),
        }
    }

    pub fn release(&mut self, request: OwnershipRequest) {
        let rooms = &self.world.rooms;
        let held = self.world.find(request.entity).ok().filter(|&key| {
            rooms.owned(self.who.session).contains(&key)
                && rooms.def(key).traits.tenure >= Tenure::Persistent
        });
        self.answer(request, OwnershipResult::Released);
        match held {
            Some(key) => self.world.hand_over(key, None, None),
            None => self.show_again(request),
        }
    }

    /// The entity, if the client has it in view and may have it. One that has changed hands behind
    /// its back is refused, since what it has written would undo the other's work.
    fn takeable(&self, Take { request, seen, .. }: Take) -> Option<EntityKey> {
        let (rooms, me) = (&self.world.rooms, self.who.session);
        let key = self.world.find(request.entity).ok()?;
        let (entity, tenure) = (&rooms[key], rooms.def(key).traits.tenure);
        let is_free = entity.owner().is_none() || tenure == Tenure::Stealable;
        let is_as_seen = entity
            .slot_in(me)
            .is_some_and(|it| self.world.sessions[me].viewer().knows_owner(it, seen));
        let has_space = self.settings.may_own_another(entity.kind(), me, rooms);
        let may = entity.is_owned_by(me) || (is_free && has_space && is_as_seen);
        (may && tenure >= Tenure::Shared && !self.world.sessions[me].is_dismissed()).then_some(key)
    }

    fn answer(&mut self, request: OwnershipRequest, result: OwnershipResult) {
        let stream = &mut self.world.sessions[self.who.session].link_mut().channel.stream_out;
        stream.push(&ToClient::Answer { request, result }.to_bytes());
    }

    /// Lets the client know how things really stand.
    fn show_again(&mut self, request: OwnershipRequest) {
        let World { rooms, sessions, .. } = &mut *self.world;
        let key = rooms.key(request.entity).ok().filter(|&key| !rooms[key].has_ended());
        if let Some(slot) = key.and_then(|key| rooms[key].slot_in(self.who.session)) {
            sessions[self.who.session].viewer_mut().owe(slot);
        }
    }
}

/// Gives the server the persistent entities of a client that is leaving its room.
pub(super) fn inherit(world: &mut World, from: SessionKey) {
    for key in world.rooms.owned(from).to_vec() {
        if world.rooms.outlasts_owner(key) {
            world.rooms.edit(key).abandon();
            world.hand_over(key, None, None);
        }
    }
}
