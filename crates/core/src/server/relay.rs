//! Who gets an event.

use panzer_schema::Encode;
use panzer_schema::model::{Audience, Role};

use super::Server;
use super::interest::Optics;
use crate::catalog::Kind;
use crate::time::Seconds;
use crate::wire::message::ToClient;
use crate::wire::payload::{self, Payload};
use crate::{Cause, ClientId, EntityId, Error, GameEvent, Reason};

/// Who gets an event that the server sends.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum To<'a> {
    /// One client.
    Client(ClientId),
    /// Everyone in the room with this name.
    Room(&'a str),
    /// Everyone who has this entity in view, its owner included.
    Near(EntityId),
}

/// A client's event, on its way to the others.
pub(super) struct Relay {
    pub serial: u64,
    pub sender: ClientId,
    /// The entity by which the sender was seen when it sent this.
    pub avatar: Option<EntityId>,
    pub kind: Kind,
    pub payload: Payload,
    pub time: Seconds,
}

impl Server {
    /// Sends an event of the server's own.
    pub fn send(&mut self, to: To, event: &dyn Encode) -> Result<(), Error> {
        let kind = self.world.catalog.encode(event, false, &mut self.scratch)?;
        let payload =
            payload::encode(self.world.catalog.def(kind), 0, &self.scratch, Default::default());
        // The event may speak of an entity that the server has only just spawned.
        self.reveal_own_spawns();
        let recipients = match to {
            To::Client(client) => vec![self.session_key(client)?],
            To::Room(name) => {
                self.world.room(name).iter().flat_map(|room| room.members.clone()).collect()
            }
            To::Near(entity) => {
                self.reveal(entity);
                self.introduce(self.world.key(entity)?)
            }
        };
        let message = ToClient::Event { kind, payload, sender: None, time: self.world.now };
        self.deliver(&message, kind, &recipients);
        Ok(())
    }

    /// Keeps a client's event of this tick from the other clients.
    pub fn drop_event(&mut self, event: &GameEvent) {
        self.dropped.extend(event.origin.as_ref().map(|&(serial, _)| serial));
    }

    pub(super) fn relay(&mut self, relay: &Relay) {
        let &Relay { serial, sender, kind, time, .. } = relay;
        let Role::Event { to, reliable } = self.world.catalog.def(kind).role else { return };
        let Ok(me) = self.session_key(sender) else { return };
        if to == Audience::Server || self.dropped.contains(&serial) {
            return;
        }
        let watchers = relay
            .avatar
            .map(|avatar| self.world.key(avatar).map_or(Vec::new(), |key| self.introduce(key)));
        let mut recipients = match watchers {
            Some(watchers) if to == Audience::Near => watchers,
            _ => self.neighbours(me, to),
        };
        recipients.retain(|&other| other != me);
        let message =
            ToClient::Event { kind, payload: relay.payload.clone(), sender: Some(sender), time };
        let (bytes, now) = (self.deliver(&message, kind, &recipients), self.world.now);
        if reliable {
            let overloaded = recipients
                .iter()
                .filter(|&&other| !self.sessions[other].fair_share.receive(bytes, now));
            let overloaded = overloaded.count() > 0;
            if !self.sessions[me].fair_share.send(bytes, recipients.len(), now) && overloaded {
                let text = "sent more reliable events than the others can receive";
                self.expel(sender, Reason::new(Cause::Limit, text));
            }
        }
    }

    /// The sender's room. If it has no entity to be seen by, "near" goes by the two views.
    fn neighbours(&self, me: usize, to: Audience) -> Vec<usize> {
        let centre = |session: usize| self.sessions[session].viewer.centre;
        let hears = |&other: &usize| match (to, self.settings.view_radius) {
            (Audience::Near, Some(radius)) => {
                centre(me).zip(centre(other)).is_some_and(|(a, b)| a.distance(b) <= radius)
            }
            _ => true,
        };
        self.world.rooms[self.sessions[me].room].members.iter().copied().filter(hears).collect()
    }

    /// Makes sure that all who have an entity in view know of it, and returns their sessions.
    fn introduce(&mut self, key: usize) -> Vec<usize> {
        let optics = Optics { radius: self.settings.view_radius, filter: self.filter.as_ref() };
        let viewers = self.world.entities[key].viewers.clone().into_iter();
        let knows = |&(me, slot): &(usize, usize)| {
            optics.show_now(&mut self.sessions[me], me, slot, &mut self.world)
        };
        viewers.filter(knows).map(|(me, _)| me).collect()
    }

    pub(super) fn reveal_own_spawns(&mut self) {
        std::mem::take(&mut self.own_spawns).into_iter().for_each(|entity| self.reveal(entity));
    }

    /// Returns the bytes that it adds to each stream.
    fn deliver(&mut self, message: &ToClient, kind: Kind, recipients: &[usize]) -> usize {
        let reliable =
            matches!(self.world.catalog.def(kind).role, Role::Event { reliable: true, .. });
        let message = message.to_bytes();
        recipients.iter().for_each(|&me| self.sessions[me].link.send_event(&message, reliable));
        message.len() + 1
    }
}
