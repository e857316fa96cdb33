//! Who gets an event.

use panzer_schema::Encode;
use panzer_schema::model::{Audience, LeafType, Role, Scalar, StructDef};

use super::keys::{RoomKey, SessionKey};
use super::sessions::Session;
use super::world::World;
use crate::catalog::{Kind, is_reliable};
use crate::limits::MAX_QUEUED_FOR_CLIENT;
use crate::outbox::Writes;
use crate::time::Seconds;
use crate::wire::message::ToClient;
use crate::wire::payload::{self, Payload};
use crate::{ClientId, EntityId, Error};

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
    /// The room that it was meant for, which its sender may have left since.
    pub room: RoomKey,
    /// The entity by which the sender was seen when it sent this.
    pub avatar: Option<EntityId>,
    pub kind: Kind,
    pub payload: Payload,
    pub time: Seconds,
    pub named: Vec<EntityId>,
}

/// Sends an event of the server's own.
pub(super) fn send(world: &mut World, to: To, event: &dyn Encode) -> Result<(), Error> {
    let (catalog, mut record) = (world.rooms.catalog(), Vec::new());
    let kind = catalog.encode(event, false, &mut record)?;
    let payload = payload::encode(catalog.def(kind), 0, &record, Default::default());
    let (reliable, named) = (is_reliable(catalog.def(kind)), named_in(catalog.def(kind), &record));
    // The event may speak of an entity that the server has only just spawned.
    world.reveal_own_spawns();
    let recipients = match to {
        To::Client(client) => vec![world.find_staying(client)?],
        To::Room(name) => world.rooms.named(name).iter().flat_map(|room| room.members()).collect(),
        To::Near(entity) => {
            let key = world.find(entity)?;
            world.reveal(entity);
            world.interest.introduce(key, &mut world.sessions, &mut world.rooms)
        }
    };
    if reliable {
        recipients.iter().try_for_each(|&recipient| check_space(&world.sessions[recipient]))?;
        world.hurry();
    }
    let message = ToClient::Event { kind, payload, sender: None, time: world.rooms.now() };
    deliver(
        world,
        &Parcel { message: message.to_bytes(), sender: None, reliable, named },
        &recipients,
    );
    Ok(())
}

/// Passes on a client's event. If that swamps anyone, the sender is held back.
pub(super) fn pass_on(world: &mut World, relay: Relay) {
    let Relay { sender, room, avatar, kind, payload, time, named, .. } = relay;
    let Role::Event { to, reliable } = world.rooms.catalog().def(kind).role else { return };
    let Some(me) = world.find_staying(sender).ok().filter(|_| to != Audience::Server) else {
        return;
    };
    let mut recipients = match avatar.map(|avatar| viewers(world, avatar)) {
        _ if world.rooms.room_of(me) != room => world
            .rooms
            .get(room)
            .filter(|_| to == Audience::All)
            .iter()
            .flat_map(|it| it.members())
            .collect(),
        Some(viewers) if to == Audience::Near => viewers,
        _ => neighbours(world, me, to),
    };
    recipients.retain(|&other| other != me);
    let message = ToClient::Event { kind, payload, sender: Some(sender), time }.to_bytes();
    deliver(world, &Parcel { message, sender: Some(sender), reliable, named }, &recipients);
    let is_swamped = |&other: &SessionKey| world.sessions[other].is_swamped();
    if reliable
        && !world.sessions[me].link().channel.stream_in.is_paused()
        && recipients.iter().any(is_swamped)
    {
        world.sessions[me].link_mut().channel.stream_in.pause();
    }
}

/// The ids that an event's 64-bit fields may be. Its receivers should know of those entities first.
pub(super) fn named_in(def: &StructDef, record: &[u8]) -> Vec<EntityId> {
    let wide =
        def.leaves.iter().filter(|it| matches!(it.ty, LeafType::Number(Scalar::U64 | Scalar::I64)));
    wide.map(|leaf| EntityId::new(leaf.integer(record) as u64)).filter(|id| id.is_valid()).collect()
}

fn check_space(session: &Session) -> Result<(), Error> {
    if session.link().channel.stream_out.unacknowledged() <= MAX_QUEUED_FOR_CLIENT
        || session.is_dismissed()
    {
        return Ok(());
    }
    Err(Error::Limit(format!(
        "over {MAX_QUEUED_FOR_CLIENT} bytes of reliable data are waiting for client {}: send less, \
         raise the budget, or kick it",
        session.id()
    )))
}

/// Those who have an entity in view, each of whom now knows of it.
fn viewers(world: &mut World, entity: EntityId) -> Vec<SessionKey> {
    let Ok(key) = world.rooms.key(entity) else { return Vec::new() };
    world.interest.introduce(key, &mut world.sessions, &mut world.rooms)
}

/// The sender's room. If it has no entity to be seen by, "near" goes by the two views.
fn neighbours(world: &World, me: SessionKey, to: Audience) -> Vec<SessionKey> {
    let centre = |session| world.sessions[session].viewer().centre();
    let hears = |&other: &SessionKey| match (to, world.interest.radius()) {
        // Who hears a sender must not depend on its secret position.
        (Audience::Near, Some(radius)) if !world.sessions[me].viewer().is_centre_secret() => {
            centre(me).zip(centre(other)).is_some_and(|(a, b)| a.distance(b) <= radius)
        }
        _ => true,
    };
    world.rooms[world.rooms.room_of(me)].members().filter(hears).collect()
}

/// An event, ready to go.
struct Parcel {
    message: Vec<u8>,
    sender: Option<ClientId>,
    reliable: bool,
    named: Vec<EntityId>,
}

fn deliver(world: &mut World, parcel: &Parcel, recipients: &[SessionKey]) {
    let World { sessions, rooms, interest, .. } = world;
    let named: Vec<_> = parcel.named.iter().filter_map(|&id| rooms.key(id).ok()).collect();
    for &recipient in recipients {
        let session = &mut sessions[recipient];
        if session.is_dismissed() {
            continue;
        }
        for &key in &named {
            if let Some(slot) =
                session.viewer().has_unshown().then(|| rooms[key].slot_in(recipient)).flatten()
            {
                interest.settle(session, slot, rooms);
            }
        }
        if parcel.reliable {
            interest.drop_the_hidden_of(parcel.sender, session, rooms);
            session.carry(Writes::By(parcel.sender), rooms);
        }
        session.link_mut().channel.send_event(&parcel.message, parcel.reliable);
        if parcel.reliable && parcel.sender.is_some() {
            session.note_relayed(parcel.message.len());
        }
    }
}
