//! Finding a room, and coming back to it after a restart.

use super::Client;
use crate::client_config::to_info;
use crate::{Error, RoomInfo};

impl Client {
    /// Asks to move to another room, on the same connection and with the same id. A
    /// [`RoomChanged`](crate::ClientEvent::RoomChanged) or [`RoomRefused`](crate::ClientEvent::RoomRefused) event
    /// tells how it went, unless it is there already. Until then it is in its old room, where all
    /// that it owns stays behind.
    pub fn change_room(&mut self, room: &str) -> Result<(), Error> {
        self.core.change_room(room, "")
    }

    /// Like [`change_room`](Self::change_room), for a room that has a password.
    pub fn change_room_with_password(&mut self, room: &str, password: &str) -> Result<(), Error> {
        self.core.change_room(room, password)
    }

    /// Like [`change_room`](Self::change_room), to the fullest other room whose information has these entries.
    /// It skips those that are full, locked, unlisted or have a password, and those with no information that no
    /// quick join opened. If there is none, the server opens one.
    pub fn quick_join(&mut self, info: &[(&str, &str)]) -> Result<(), Error> {
        self.core.quick_join(to_info(info))
    }

    /// The server's rooms as last heard, in the order of their names, if it
    /// [lists them](crate::ServerConfig::list_rooms). At first there are none. They are fetched twice
    /// a second for as long as this is being called.
    pub fn rooms(&mut self) -> &[RoomInfo] {
        self.core.rooms()
    }

    /// A secret text for the game to store, from the join until it disconnects. With it as its
    /// [setting](crate::ClientConfig::ticket), a later run of the game is this client again.
    ///
    /// Once this has been called, dropping the client keeps its place until the server's timeout.
    /// [`close`](Self::close) still leaves for good.
    pub fn ticket(&mut self) -> Option<String> {
        self.core.ticket()
    }
}
