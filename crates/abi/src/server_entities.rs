//! A server's entities, now and as a client saw them.

use std::ffi::{c_char, c_void};

use panzer::{EntityRef, Error};

use crate::event::{Event, game};
use crate::memory::{
    Outcome, RawStruct, StructOut, Text, need, write_ids, write_point, write_text,
};
use crate::server::{Server, change};
use crate::status::{Status, count, duration, status, value_or};
use crate::{ClientId, EntityId, client_number, entity};

fn find(server: Option<&Server>, id: EntityId) -> Outcome<EntityRef<'_>> {
    let Server { inner, rewound_tick, .. } = need(server, "server")?;
    let found = match *rewound_tick {
        Some(scope) => inner.core().entity_at(scope, entity(id)),
        None => inner.entity(entity(id)),
    };
    found.ok_or(Error::NoSuchEntity(entity(id)))
}

/// Makes an entity that the server owns, and returns its id. 0 on failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_spawn(
    server: Option<&mut Server>,
    room: Text,
    kind: Text,
    state: *const c_void,
    size: usize,
) -> EntityId {
    value_or(0, || {
        // SAFETY: the header asks for `size` bytes.
        let state = unsafe { RawStruct::new(&kind, state, size) }?;
        Ok(need(server, "server")?.inner.spawn(&need(room.lossy(), "room")?, &state)?.get())
    })
}

/// Says what any entity is like as of the last update. For a client's entity, get it, change it
/// and set it within one tick: its owner keeps the fields that you left alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_set(
    server: Option<&mut Server>,
    id: EntityId,
    kind: Text,
    state: *const c_void,
    size: usize,
) -> Status {
    // SAFETY: the header asks for `size` bytes.
    change(server, |server| server.set(entity(id), &unsafe { RawStruct::new(&kind, state, size) }?))
}

/// Like panzer_server_set, but clients see it snap there, however near.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_teleport(
    server: Option<&mut Server>,
    id: EntityId,
    kind: Text,
    state: *const c_void,
    size: usize,
) -> Status {
    change(server, |server| {
        // SAFETY: the header asks for `size` bytes.
        server.teleport(entity(id), &unsafe { RawStruct::new(&kind, state, size) }?)
    })
}

/// Says that what is set from here to the next update was true this many seconds ago, at most 1.
/// Rules with a fixed step of their own give the time left over.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_as_of(server: Option<&mut Server>, seconds_ago: f64) -> Status {
    change(server, |server| server.as_of(duration(seconds_ago, "the age of a write")?))
}

/// Gives an entity to a client in its room, or with 0 to the server.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_transfer(
    server: Option<&mut Server>,
    id: EntityId,
    owner: ClientId,
) -> Status {
    let owner = (owner != 0).then_some(panzer::ClientId::new(owner));
    change(server, |server| server.transfer(entity(id), owner))
}

/// Removes any entity.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_despawn(server: Option<&mut Server>, id: EntityId) -> Status {
    change(server, |server| server.despawn(entity(id)))
}

/// Lists the entities in a room: those of one kind, or all if `kind` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_entities(
    server: Option<&Server>,
    room: Text,
    kind: Text,
    ids: *mut EntityId,
    capacity: usize,
) -> i32 {
    count(|| {
        let server = need(server, "server")?;
        let (core, kind) = (server.inner.core(), server.schema.optional_kind(&kind)?);
        let scope = server.rewound_tick.or(core.running_tick());
        let chosen = core.entities_at(scope, &need(room.lossy(), "room")?, kind).map(|it| it.id());
        // SAFETY: the header asks for `capacity` ids.
        Ok(unsafe { write_ids(chosen, ids, capacity) })
    })
}

/// Copies out an entity. One that the server simulates has its true state, and any other is predicted
/// to be so now. While a tick is out, it is as it was when that began.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_get(
    server: Option<&Server>,
    id: EntityId,
    kind: Text,
    state: *mut c_void,
    size: usize,
) -> Status {
    // SAFETY: the header asks for `size` bytes.
    status(|| unsafe { StructOut::new(&kind, state, size) }?.fill_from(find(server, id)?))
}

/// Copies out an entity as its owner last reported it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_newest(
    server: Option<&Server>,
    id: EntityId,
    kind: Text,
    state: *mut c_void,
    size: usize,
) -> Status {
    status(|| {
        let newest = need(server, "server")?.inner.newest(entity(id));
        // SAFETY: the header asks for `size` bytes.
        let out = unsafe { StructOut::new(&kind, state, size) }?;
        out.fill_from(newest.ok_or(Error::NoSuchEntity(entity(id)))?)
    })
}

/// The name of an entity's struct, which lasts as long as the server. NULL if there is no entity.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_kind(server: Option<&Server>, id: EntityId) -> *const c_char {
    value_or(std::ptr::null(), || Ok(need(server, "server")?.schema.kind_of(&find(server, id)?)))
}

/// An entity's owner. 0 if that is the server, or if there is no such entity.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_owner(server: Option<&Server>, id: EntityId) -> ClientId {
    value_or(0, || Ok(client_number(find(server, id)?.owner())))
}

/// Writes an entity's @position as three numbers, or returns false if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_position(
    server: Option<&Server>,
    id: EntityId,
    xyz: *mut f64,
) -> bool {
    // SAFETY: the header asks for three numbers.
    value_or(false, || Ok(unsafe { write_point(find(server, id)?.position(), xyz) }))
}

/// Writes the name of the room that an entity is in, and returns the length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_room_of(
    server: Option<&Server>,
    id: EntityId,
    text: *mut c_char,
    capacity: usize,
) -> i32 {
    count(|| {
        let room = need(server, "server")?.inner.room_of(entity(id));
        let room = room.ok_or(Error::NoSuchEntity(entity(id)))?;
        // SAFETY: the header asks for `capacity` bytes.
        Ok(unsafe { write_text(room, text, capacity) })
    })
}

/// Copies out an entity where the sender of a game event had it on screen when it sent the event.
/// PANZER_NO_SUCH_ENTITY if it was not in view. Call it in the tick in which the event comes.
/// Positions are rounded, so allow a margin when checking a claimed hit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_as_seen(
    server: Option<&Server>,
    event: Option<&Event>,
    id: EntityId,
    kind: Text,
    state: *mut c_void,
    size: usize,
) -> Status {
    status(|| {
        let (Server { inner, rewinding, .. }, event) = (need(server, "server")?, game(event)?);
        let (core, rewinding) = (inner.core(), rewinding.take().filter(|it| it.id() == entity(id)));
        let seen =
            rewinding.or_else(|| core.rewind(event, entity(id))).and_then(|it| core.rewound(it));
        // SAFETY: the header asks for `size` bytes.
        let out = unsafe { StructOut::new(&kind, state, size) }?;
        out.fill_from(seen.ok_or(Error::NoSuchEntity(entity(id)))?)
    })
}

/// Lists what the sender of a game event had in view: entities of one kind, or all if `kind` is
/// NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_all_as_seen(
    server: Option<&Server>,
    event: Option<&Event>,
    kind: Text,
    ids: *mut EntityId,
    capacity: usize,
) -> i32 {
    count(|| {
        let server = need(server, "server")?;
        let (kind, seen) =
            (server.schema.optional_kind(&kind)?, server.inner.core().seen_by_sender(game(event)?));
        let chosen = seen.filter(|it| kind.is_none_or(|kind| it.kind() == kind)).map(|it| it.id());
        // SAFETY: the header asks for `capacity` ids.
        Ok(unsafe { write_ids(chosen, ids, capacity) })
    })
}
