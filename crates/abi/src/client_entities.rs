//! The entities that a client owns and sees.

use std::ffi::{c_char, c_void};

use panzer::{EntityRef, Error};

use crate::client::{Client, change};
use crate::memory::{Outcome, RawStruct, StructOut, Text, need, write_ids, write_point};
use crate::status::{Status, count, duration, status, value_or};
use crate::{ClientId, EntityId, client_number, entity};

fn find(client: Option<&Client>, id: EntityId) -> Outcome<EntityRef<'_>> {
    need(client, "client")?.inner.entity(entity(id)).ok_or(Error::NoSuchEntity(entity(id)))
}

/// Makes an entity that this client owns, and returns its id. 0 on failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_client_spawn(
    client: Option<&mut Client>,
    kind: Text,
    state: *const c_void,
    size: usize,
) -> EntityId {
    value_or(0, || {
        // SAFETY: the header asks for `size` bytes.
        let state = unsafe { RawStruct::new(&kind, state, size) }?;
        Ok(need(client, "client")?.inner.spawn(&state)?.get())
    })
}

/// Says what one of its entities is like as of the next update. Only changes are sent, and @server
/// fields are ignored. A position that is left as it was read, or not set again, carries on by its
/// velocity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_client_set(
    client: Option<&mut Client>,
    id: EntityId,
    kind: Text,
    state: *const c_void,
    size: usize,
) -> Status {
    // SAFETY: the header asks for `size` bytes.
    change(client, |client| client.set(entity(id), &unsafe { RawStruct::new(&kind, state, size) }?))
}

/// Like panzer_client_set, but the others see it snap there, however near.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_client_teleport(
    client: Option<&mut Client>,
    id: EntityId,
    kind: Text,
    state: *const c_void,
    size: usize,
) -> Status {
    change(client, |client| {
        // SAFETY: the header asks for `size` bytes.
        client.teleport(entity(id), &unsafe { RawStruct::new(&kind, state, size) }?)
    })
}

/// Says that all that is set in this frame was true this many seconds before the next update, at
/// most 1. A game with a fixed step of its own gives the time left over.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_as_of(client: Option<&mut Client>, seconds_ago: f64) -> Status {
    change(client, |client| client.as_of(duration(seconds_ago, "the age of a write")?))
}

/// Removes one of its entities. An `@authoritative` one must be one that it spawned.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_despawn(client: Option<&mut Client>, id: EntityId) -> Status {
    change(client, |client| client.despawn(entity(id)))
}

/// Makes a @shared entity its own at once, provisionally. TRANSFERRED follows if it wins, and REFUSED if
/// not. It fails with PANZER_NOT_OWNER, and REFUSED follows, if it is known to be in vain.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_take(client: Option<&mut Client>, id: EntityId) -> Status {
    change(client, |client| {
        client.take(entity(id))?.then_some(()).ok_or(Error::NotOwner(entity(id)))
    })
}

/// Gives one of its @shared or @persistent entities to the server, with the values last set.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_release(client: Option<&mut Client>, id: EntityId) -> Status {
    change(client, |client| client.release(entity(id)))
}

/// Lists the entities in view, its own included: those of one kind, or all if `kind` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_client_entities(
    client: Option<&Client>,
    kind: Text,
    ids: *mut EntityId,
    capacity: usize,
) -> i32 {
    count(|| {
        let client = need(client, "client")?;
        let chosen =
            client.inner.entities_named(client.schema.optional_kind(&kind)?).map(|it| it.id());
        // SAFETY: the header asks for `capacity` ids.
        Ok(unsafe { write_ids(chosen, ids, capacity) })
    })
}

/// Like panzer_client_entities, for those that it owns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_client_owned(
    client: Option<&Client>,
    kind: Text,
    ids: *mut EntityId,
    capacity: usize,
) -> i32 {
    count(|| {
        let client = need(client, "client")?;
        let kind = client.schema.optional_kind(&kind)?;
        let chosen =
            client.inner.all_owned().filter(|it| kind.is_none_or(|kind| it.kind() == kind));
        // SAFETY: the header asks for `capacity` ids.
        Ok(unsafe { write_ids(chosen.map(|it| it.id()), ids, capacity) })
    })
}

/// Copies out an entity, smoothed for this frame. While a tick is out, it is as it was when that began.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_client_get(
    client: Option<&Client>,
    id: EntityId,
    kind: Text,
    state: *mut c_void,
    size: usize,
) -> Status {
    // SAFETY: the header asks for `size` bytes.
    status(|| unsafe { StructOut::new(&kind, state, size) }?.fill_from(find(client, id)?))
}

/// Copies out an entity as it was last received, neither predicted nor smoothed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_client_newest(
    client: Option<&Client>,
    id: EntityId,
    kind: Text,
    state: *mut c_void,
    size: usize,
) -> Status {
    status(|| {
        let newest = need(client, "client")?.inner.newest(entity(id));
        // SAFETY: the header asks for `size` bytes.
        let out = unsafe { StructOut::new(&kind, state, size) }?;
        out.fill_from(newest.ok_or(Error::NoSuchEntity(entity(id)))?)
    })
}

/// The name of an entity's struct, which lasts as long as the client. NULL if it is not in view.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_kind(client: Option<&Client>, id: EntityId) -> *const c_char {
    value_or(std::ptr::null(), || Ok(need(client, "client")?.schema.kind_of(&find(client, id)?)))
}

/// An entity's owner. 0 if that is the server, or if it is not in view.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_owner(client: Option<&Client>, id: EntityId) -> ClientId {
    value_or(0, || Ok(client_number(find(client, id)?.owner())))
}

/// Writes an entity's @position as three numbers, or returns false if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_client_position(
    client: Option<&Client>,
    id: EntityId,
    xyz: *mut f64,
) -> bool {
    // SAFETY: the header asks for three numbers.
    value_or(false, || Ok(unsafe { write_point(find(client, id)?.position(), xyz) }))
}
