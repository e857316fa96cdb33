//! A client as the rules read it.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use super::rooms::Rooms;
use super::sessions::Session;
use crate::{ClientId, EntityId, LinkStats};

/// A client, as the server knows it.
#[derive(Clone, Copy)]
pub struct ClientRef<'a> {
    pub(super) rooms: &'a Rooms,
    pub(super) session: &'a Session,
}

impl<'a> ClientRef<'a> {
    /// Its id.
    pub fn id(&self) -> ClientId {
        self.session.id()
    }

    /// The name of its room.
    pub fn room(&self) -> &'a str {
        self.rooms[self.rooms.room_of(self.session.key())].name()
    }

    /// The player that its token names, on a server that checks tokens.
    pub fn player(&self) -> Option<&'a str> {
        self.session.player()
    }

    /// Where it last connected from.
    pub fn address(&self) -> SocketAddr {
        self.session.address()
    }

    /// How its link is doing.
    pub fn stats(&self) -> LinkStats {
        self.session.link().channel.stats()
    }

    /// How long ago it was last heard from.
    #[doc(hidden)]
    pub fn silence(&self) -> Duration {
        Duration::from_secs_f64((self.rooms.now() - self.session.link().channel.heard_at).max(0.0))
    }

    /// The share of its recent packets that had no room for all that was due, from 0 to 1.
    pub fn budget_pressure(&self) -> f64 {
        self.session.pressure()
    }

    /// The entities that it owns, longest owned first.
    pub fn owned(&self) -> impl Iterator<Item = EntityId> + use<'a> {
        let rooms = self.rooms;
        rooms.owned(self.session.key()).iter().map(move |&key| rooms[key].id())
    }

    /// The entities that it has in view, its own included.
    pub fn in_view(&self) -> impl Iterator<Item = EntityId> + use<'a> {
        let rooms = self.rooms;
        self.session
            .viewer()
            .shown()
            .filter(|&key| !rooms[key].has_ended())
            .map(move |key| rooms[key].id())
    }

    /// Whether its view may give away an `@owner-only` position. A game may centre the view on one
    /// by itself, so owning one is enough.
    #[doc(hidden)]
    pub fn is_view_secret(&self) -> bool {
        let owned = self.rooms.owned(self.session.key());
        self.session.viewer().is_centre_secret()
            || owned.iter().any(|&key| self.rooms.is_position_secret(key))
    }

    /// The centre of its view, once it has one.
    pub fn view_centre(&self) -> Option<[f64; 3]> {
        self.session.viewer().centre().map(Into::into)
    }
}

impl fmt::Debug for ClientRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientRef")
            .field("id", &self.id())
            .field("room", &self.room())
            .finish_non_exhaustive()
    }
}
