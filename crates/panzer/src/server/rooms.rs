//! What the rules do to rooms.

use super::Server;
use crate::{ClientId, Error, RoomInfo, RoomOptions};

impl Server {
    /// Opens a room. It is an [`Error::Limit`] if one has that name already, or the server opens no more.
    pub fn open_room(&mut self, name: &str, options: RoomOptions) -> Result<(), Error> {
        self.core.open_room(name, options)
    }

    /// Changes those of a room's options that are given.
    pub fn set_room(&mut self, name: &str, options: RoomOptions) -> Result<(), Error> {
        self.core.set_room(name, options)
    }

    /// Closes a room with all that is in it, and kicks its clients with this reason. Those that have
    /// just been moved to another room go there.
    pub fn close_room(&mut self, name: &str, reason: &str) -> Result<(), Error> {
        self.core.close_room(name, reason)
    }

    /// One room, if it is open.
    pub fn room(&self, name: &str) -> Option<RoomInfo> {
        self.core.room(name)
    }

    /// The names of the rooms, in order.
    pub fn rooms(&self) -> impl Iterator<Item = &str> {
        self.core.rooms()
    }

    /// Moves a client to another room, which is made if need be. It leaves and then joins, with
    /// those events; an entity of that room can be transferred to it at once.
    ///
    /// A lock or a password does not stop it. A full room, or one that its token forbids, is an [`Error::Limit`].
    pub fn change_room(&mut self, client: ClientId, room: &str) -> Result<(), Error> {
        self.core.change_room(client, room)
    }

    /// The client that has been in a room longest.
    pub fn leader(&self, room: &str) -> Option<ClientId> {
        self.core.leader(room)
    }

    /// Opens no more rooms from now on, so that the matches in progress are the last. Clients can still
    /// join and rejoin those.
    pub fn drain(&mut self) {
        self.core.drain();
    }

    /// Whether it is [draining](Self::drain).
    pub fn is_draining(&self) -> bool {
        self.core.is_draining()
    }
}
