//! A server's clients.

use std::ffi::c_char;

use panzer::{ClientRef, Error};

use crate::memory::{Outcome, Text, need, write_ids, write_items, write_point, write_text};
use crate::server::{Server, change};
use crate::status::{Status, count, value_or};
use crate::{ClientId, EntityId, stats};
use panzer::internal::core::bindings::look_up;

type Describe = fn(ClientRef<'_>) -> String;

const TEXTS: &[(&str, Describe)] = &[
    ("room", |client| client.room().into()),
    ("player", |client| client.player().unwrap_or_default().into()),
    ("address", |client| client.address().to_string()),
];

fn find(server: Option<&Server>, client: ClientId) -> Outcome<ClientRef<'_>> {
    let id = panzer::ClientId::new(client);
    need(server, "server")?.inner.client(id).ok_or(Error::NoSuchClient(id))
}

/// Lets in a client that has made a JOIN_REQUEST.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_accept(server: Option<&mut Server>, client: ClientId) -> Status {
    change(server, |server| server.accept(panzer::ClientId::new(client)))
}

/// Refuses a client's JOIN_REQUEST, and tells it the reason. One that asked to change room stays
/// where it is.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_deny(
    server: Option<&mut Server>,
    client: ClientId,
    reason: Text,
) -> Status {
    change(server, |server| {
        server.deny(panzer::ClientId::new(client), &need(reason.lossy(), "reason")?)
    })
}

/// Disconnects a client, even one that waits for approval, and tells it the reason.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_kick(
    server: Option<&mut Server>,
    client: ClientId,
    reason: Text,
) -> Status {
    change(server, |server| {
        server.kick(panzer::ClientId::new(client), &need(reason.lossy(), "reason")?)
    })
}

/// Lists the clients in a room, or in all rooms if `room` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_clients(
    server: Option<&Server>,
    room: Text,
    clients: *mut ClientId,
    capacity: usize,
) -> i32 {
    count(|| {
        let (all, room) = (need(server, "server")?.inner.clients(), room.lossy());
        let chosen = all.filter(|client| room.as_ref().is_none_or(|room| client.room() == room));
        let mut ids: Vec<ClientId> = chosen.map(|client| client.id().get()).collect();
        ids.sort_unstable();
        // SAFETY: the header asks for `capacity` ids.
        Ok(unsafe { write_items(ids, clients, capacity) })
    })
}

/// Writes a client's "room", "address" or "player" (which is empty without a token), and returns
/// the length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_client_text(
    server: Option<&Server>,
    client: ClientId,
    name: Text,
    text: *mut c_char,
    capacity: usize,
) -> i32 {
    count(|| {
        let describe = look_up(TEXTS, name.get("name")?, "a client has no text")?;
        // SAFETY: the header asks for `capacity` bytes.
        Ok(unsafe { write_text(&describe(find(server, client)?), text, capacity) })
    })
}

/// A figure of a client's link, as for panzer_client_stat, or its "budget_pressure": the share
/// of its recent packets that had no room for all that was due. NaN on failure.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_client_stat(
    server: Option<&Server>,
    client: ClientId,
    name: Text,
) -> f64 {
    value_or(f64::NAN, || match (find(server, client)?, name.get("name")?) {
        (client, "budget_pressure") => Ok(client.budget_pressure()),
        (client, name) => stats::of_link(&client.stats(), name),
    })
}

/// The version of the schema that a client plays at, or 0 if there is no such client.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_client_schema_version(
    server: Option<&Server>,
    client: ClientId,
) -> u16 {
    value_or(0, || Ok(find(server, client)?.schema_version()))
}

/// Lists the entities that a client owns, longest owned first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_client_owned(
    server: Option<&Server>,
    client: ClientId,
    ids: *mut EntityId,
    capacity: usize,
) -> i32 {
    count(|| {
        let owned = find(server, client)?.owned().map(panzer::EntityId::get);
        // SAFETY: the header asks for `capacity` ids.
        Ok(unsafe { write_items(owned, ids, capacity) })
    })
}

/// Lists the entities that a client has in view, its own included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_client_in_view(
    server: Option<&Server>,
    client: ClientId,
    ids: *mut EntityId,
    capacity: usize,
) -> i32 {
    // SAFETY: the header asks for `capacity` ids.
    count(|| Ok(unsafe { write_ids(find(server, client)?.in_view(), ids, capacity) }))
}

/// Writes the centre of a client's view as three numbers, or returns false if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_client_view_centre(
    server: Option<&Server>,
    client: ClientId,
    xyz: *mut f64,
) -> bool {
    // SAFETY: the header asks for three numbers.
    value_or(false, || Ok(unsafe { write_point(find(server, client)?.view_centre(), xyz) }))
}
