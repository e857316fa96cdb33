//! What a room is like.

use std::ffi::{CString, c_char};

use panzer::RoomInfo;
use panzer::internal::core::bindings::look_up;

use crate::memory::{Text, c_string, need};
use crate::status::{count, free, value_or};

/// A copy of one room's facts. Its texts last until it is freed.
pub struct Room {
    numbers: [(&'static str, usize); 4],
    info: Vec<(CString, CString)>,
}

impl From<&RoomInfo> for Room {
    fn from(room: &RoomInfo) -> Self {
        Self {
            numbers: [
                ("clients", room.clients),
                ("max_clients", room.max_clients.unwrap_or(0)),
                ("locked", room.locked.into()),
                ("has_password", room.has_password.into()),
            ],
            info: room.info.iter().map(|(key, value)| (c_string(key), c_string(value))).collect(),
        }
    }
}

/// Its "clients", its "max_clients", which is 0 with no limit, or whether it is "locked" or "has_password".
#[unsafe(no_mangle)]
pub extern "C" fn panzer_room_number(room: Option<&Room>, name: Text) -> i32 {
    count(|| look_up(&need(room, "room")?.numbers, name.get("name")?, "a room has no number"))
}

/// The value that its "info" has under a key, or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_room_info(room: Option<&Room>, key: Text) -> *const c_char {
    value_or(std::ptr::null(), || {
        let key = key.get("key")?.as_bytes();
        let found = need(room, "room")?.info.iter().find(|(known, _)| known.as_bytes() == key);
        Ok(found.map_or(std::ptr::null(), |(_, value)| value.as_ptr()))
    })
}

/// The key of that at `index`, from 0, or NULL after the last.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_room_info_key(room: Option<&Room>, index: usize) -> *const c_char {
    room.and_then(|room| room.info.get(index)).map_or(std::ptr::null(), |(key, _)| key.as_ptr())
}

/// Frees it.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_room_free(room: Option<Box<Room>>) {
    free(room);
}
