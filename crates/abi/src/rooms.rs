//! Changing and listing rooms, and their leaders.

use std::ffi::c_char;

use panzer::{Error, RoomInfo};

use crate::client::{self, Client};
use crate::memory::{Outcome, Text, need, write_text};
use crate::server::{self, Server};
use crate::status::{Status, count};
use crate::{ClientId, client_number};

/// Asks to move to another room, keeping the connection and the id. A ROOM_CHANGED or ROOM_REFUSED
/// event tells how it went, unless it is there already. All that it owns stays behind.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_change_room(client: Option<&mut Client>, room: Text) -> Status {
    client::change(client, |client| client.change_room(&need(room.lossy(), "room")?))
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
