//! Finding, changing, opening and closing rooms.

use std::ffi::c_char;

use panzer::{Error, RoomInfo};

use crate::client::{self, Client};
use crate::config::{self, Config};
use crate::memory::{Outcome, Text, entries, need, write_text};
use crate::room_info::Room;
use crate::server::{self, Server};
use crate::status::{Status, count, handle};
use crate::{ClientId, client_number};

/// Asks to move to another room, keeping the connection and the id. A ROOM_CHANGED or ROOM_REFUSED
/// event tells how it went, unless it is there already. All that it owns stays behind.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_change_room(client: Option<&mut Client>, room: Text) -> Status {
    client::change(client, |client| client.change_room(&need(room.lossy(), "room")?))
}

/// Like panzer_client_change_room, for a room that has a password.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_change_room_with_password(
    client: Option<&mut Client>,
    room: Text,
    password: Text,
) -> Status {
    client::change(client, |client| {
        client.change_room_with_password(
            &need(room.lossy(), "room")?,
            &need(password.lossy(), "password")?,
        )
    })
}

/// Like panzer_client_change_room, to the fullest other room whose "info" has these entries, or else to a new
/// one. `texts` has a key and then a value for each of `count` entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_client_quick_join(
    client: Option<&mut Client>,
    texts: *const Text,
    count: usize,
) -> Status {
    client::change(client, |client| {
        // SAFETY: the header asks for two texts for each entry.
        let info = unsafe { entries(texts, count) }?;
        client.quick_join(&Vec::from_iter(
            info.iter().map(|(key, value)| (key.as_str(), value.as_str())),
        ))
    })
}

/// Writes a secret text for the game to store, and returns the length. With it as the setting "ticket", a later
/// run of the game is this client again. From now on, freeing the client keeps its place until the
/// server's timeout, unless it has been closed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_client_ticket(
    client: Option<&mut Client>,
    text: *mut c_char,
    capacity: usize,
) -> i32 {
    count(|| {
        let ticket = need(client, "client")?.inner.ticket().ok_or(Error::NotJoined)?;
        // SAFETY: the header asks for `capacity` bytes.
        Ok(unsafe { write_text(&ticket, text, capacity) })
    })
}

/// The client that has been in its room longest, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_leader(client: Option<&Client>) -> ClientId {
    client_number(client.and_then(|client| client.inner.leader()))
}

/// How many rooms it has heard of, from a server with "list_rooms". They are fetched twice a second
/// for as long as this is being called.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_rooms(client: Option<&mut Client>) -> i32 {
    count(|| Ok(need(client, "client")?.inner.rooms().len()))
}

fn listed(client: Option<&mut Client>, index: usize) -> Outcome<&RoomInfo> {
    let room = need(client, "client")?.inner.rooms().get(index);
    room.ok_or_else(|| Error::Invalid(format!("there is no room {index}")))
}

/// Writes the name of the one of those rooms at `index`, from 0, and returns the length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_client_rooms_name(
    client: Option<&mut Client>,
    index: usize,
    text: *mut c_char,
    capacity: usize,
) -> i32 {
    // SAFETY: the header asks for `capacity` bytes.
    count(|| Ok(unsafe { write_text(&listed(client, index)?.name, text, capacity) }))
}

/// How many clients the one of those rooms at `index` has.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_rooms_clients(client: Option<&mut Client>, index: usize) -> i32 {
    count(|| Ok(listed(client, index)?.clients))
}

/// All the facts of the one of those rooms at `index`, to be freed. NULL on failure.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_rooms_get(
    client: Option<&mut Client>,
    index: usize,
) -> Option<Box<Room>> {
    handle(|| listed(client, index).map(Room::from))
}

/// The facts of a room, to be freed. NULL if it is not open.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_get_room(server: Option<&Server>, room: Text) -> Option<Box<Room>> {
    handle(|| {
        let name = need(room.lossy(), "room")?;
        let found = need(server, "server")?.inner.room(&name);
        found.as_ref().map(Room::from).ok_or_else(|| Error::NoSuchRoom(name.into()))
    })
}

/// Opens a room. `options` may be NULL, or have "max_clients", "password", "locked", "listed", "keep" and "info".
/// It fails with PANZER_LIMIT if a room has that name already, or the server opens no more.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_open_room(
    server: Option<&mut Server>,
    room: Text,
    options: Option<&Config>,
) -> Status {
    server::change(server, |server| {
        server.open_room(&need(room.lossy(), "room")?, config::for_room(options)?)
    })
}

/// Changes those of a room's options that are given.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_set_room(
    server: Option<&mut Server>,
    room: Text,
    options: Option<&Config>,
) -> Status {
    server::change(server, |server| {
        server.set_room(&need(room.lossy(), "room")?, config::for_room(options)?)
    })
}

/// Closes a room with all that is in it, and kicks its clients. The reason may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_close_room(
    server: Option<&mut Server>,
    room: Text,
    reason: Text,
) -> Status {
    server::change(server, |server| {
        server.close_room(
            &need(room.lossy(), "room")?,
            &reason.lossy().unwrap_or("the room has closed".into()),
        )
    })
}

/// Opens no more rooms from now on. Clients can still join and rejoin those that are open.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_drain(server: Option<&mut Server>) -> Status {
    server::change(server, |server| {
        server.drain();
        Ok(())
    })
}

/// Whether it is draining.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_is_draining(server: Option<&Server>) -> bool {
    server.is_some_and(|server| server.inner.is_draining())
}

/// Moves a client to another room: it leaves, and then joins. It fails with PANZER_LIMIT if the
/// room is full, or the client's token forbids it.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_change_room(
    server: Option<&mut Server>,
    client: ClientId,
    room: Text,
) -> Status {
    server::change(server, |server| {
        server.change_room(panzer::ClientId::new(client), &need(room.lossy(), "room")?)
    })
}

/// The client that has been in a room longest, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_leader(server: Option<&Server>, room: Text) -> ClientId {
    client_number(server.zip(room.lossy()).and_then(|(server, room)| server.inner.leader(&room)))
}
