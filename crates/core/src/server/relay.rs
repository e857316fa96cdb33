//! Who gets an event.

use panzer_schema::Encode;
use panzer_schema::model::{Audience, Role};

use super::keys::SessionKey;
use super::world::World;
use crate::catalog::Kind;
use crate::time::Seconds;
use crate::wire::message::ToClient;
use crate::wire::payload::{self, Payload};
use crate::{Cause, ClientId, EntityId, Error, Reason};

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

/// Sends an event of the server's own.
pub(super) fn send(world: &mut World, to: To, event: &dyn Encode) -> Result<(), Error> {
    let (catalog, mut record) = (world.rooms.catalog(), Vec::new());
    let kind = catalog.encode(event, false, &mut record)?;
    let payload = payload::encode(catalog.def(kind), 0, &record, Default::default());
    // The event may speak of an entity that the server has only just spawned.
    world.reveal_own_spawns();
    let recipients = match to {
        To::Client(client) => vec![world.sessions.key(client)?],
        To::Room(name) => world.rooms.named(name).iter().flat_map(|room| room.members()).collect(),
        To::Near(entity) => {
            world.reveal(entity);
            viewers(world, entity)?
        }
    };
    let message = ToClient::Event { kind, payload, sender: None, time: world.rooms.now() };
    deliver(world, &message, kind, &recipients);
    Ok(())
}

/// Passes on a client's event. An error is the reason why its sender must go.
pub(super) fn pass_on(world: &mut World, relay: Relay) -> Result<(), Reason> {
    let Relay { sender, avatar, kind, payload, time, .. } = relay;
    let Role::Event { to, reliable } = world.rooms.catalog().def(kind).role else { return Ok(()) };
    let Some(me) = world.sessions.key(sender).ok().filter(|_| to != Audience::Server) else {
        return Ok(());
    };
    let mut recipients = match avatar.map(|avatar| viewers(world, avatar).unwrap_or_default()) {
        Some(viewers) if to == Audience::Near => viewers,
        _ => neighbours(world, me, to),
    };
    recipients.retain(|&other| other != me);
    let message = ToClient::Event { kind, payload, sender: Some(sender), time };
    let (bytes, now) = (deliver(world, &message, kind, &recipients), world.rooms.now());
    if reliable {
        let sessions = &mut world.sessions;
        let overloaded =
            recipients.iter().filter(|&&other| !sessions[other].fair_share().receive(bytes, now));
        let overloaded = overloaded.count() > 0;
        if !sessions[me].fair_share().send(bytes, recipients.len(), now) && overloaded {
            let text = "sent more reliable events than the others can receive";
            return Err(Reason::new(Cause::Limit, text));
        }
    }
    Ok(())
}

/// Those who have an entity in view, each of whom now knows of it.
fn viewers(world: &mut World, entity: EntityId) -> Result<Vec<SessionKey>, Error> {
    let key = world.rooms.key(entity)?;
    Ok(world.interest.introduce(key, &mut world.sessions, &mut world.rooms))
}

/// The sender's room. If it has no entity to be seen by, "near" goes by the two views.
fn neighbours(world: &World, me: SessionKey, to: Audience) -> Vec<SessionKey> {
    let centre = |session| world.sessions[session].viewer().centre();
    let hears = |&other: &SessionKey| match (to, world.interest.radius()) {
        (Audience::Near, Some(radius)) => {
            centre(me).zip(centre(other)).is_some_and(|(a, b)| a.distance(b) <= radius)
        }
        _ => true,
    };
    world.rooms[world.rooms.room_of(me)].members().filter(hears).collect()
}

/// Returns the bytes that it adds to each stream.
fn deliver(world: &mut World, message: &ToClient, kind: Kind, recipients: &[SessionKey]) -> usize {
    let role = world.rooms.catalog().def(kind).role;
    let (message, reliable) =
        (message.to_bytes(), matches!(role, Role::Event { reliable: true, .. }));
    for &recipient in recipients {
        world.sessions[recipient].link_mut().send_event(&message, reliable);
    }
    message.len() + 1
}
