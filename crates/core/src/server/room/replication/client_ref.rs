//! A client as the rules read it.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use super::member::Member;
use crate::server::room::state::State;
use crate::{ClientId, EntityId, LinkStats};

/// A client, as the server knows it.
#[derive(Clone, Copy)]
pub struct ClientRef<'a> {
    state: &'a State,
    member: &'a Member,
}

impl<'a> ClientRef<'a> {
    pub(crate) fn new(state: &'a State, member: &'a Member) -> Self {
        Self { state, member }
    }

    /// Its id.
    pub fn id(&self) -> ClientId {
        self.member.id()
    }

    /// The name of its room.
    pub fn room(&self) -> &'a str {
        self.state.name()
    }

    /// The player that its token names, on a server that checks tokens.
    pub fn player(&self) -> Option<&'a str> {
        self.member.player()
    }

    /// The version of the schema that it plays at: the lower of its own and the server's.
    pub fn schema_version(&self) -> u16 {
        self.member.catalog().version()
    }

    /// Where it last connected from.
    pub fn address(&self) -> SocketAddr {
        self.member.address()
    }

    /// How its link is doing.
    pub fn stats(&self) -> LinkStats {
        self.member.channel().stats()
    }

    /// How long ago it was last heard from.
    #[doc(hidden)]
    pub fn silence(&self) -> Duration {
        Duration::from_secs_f64((self.state.now() - self.member.channel().heard_at).max(0.0))
    }

    /// The share of its recent packets that had no room for all that was due, from 0 to 1.
    pub fn budget_pressure(&self) -> f64 {
        self.member.pressure
    }

    /// The entities that it owns, longest owned first.
    pub fn owned(&self) -> impl Iterator<Item = EntityId> + use<'a> {
        let state = self.state;
        state.owned(self.member.id()).iter().map(move |&key| state[key].id())
    }

    /// The entities that it has in view, its own included.
    pub fn in_view(&self) -> impl Iterator<Item = EntityId> + use<'a> {
        let state = self.state;
        self.member
            .view
            .entered()
            .filter(|&key| !state[key].has_ended())
            .map(move |key| state[key].id())
    }

    /// Whether its view may give away an `@owner-only` position. A game may centre the view on one
    /// by itself, so owning one is enough.
    #[doc(hidden)]
    pub fn is_view_secret(&self) -> bool {
        let owned = self.state.owned(self.member.id());
        self.member.view.is_centre_secret()
            || owned.iter().any(|&key| self.state.is_position_secret(key))
    }

    /// The centre of its view, once it has one.
    pub fn view_centre(&self) -> Option<[f64; 3]> {
        self.member.view.centre().map(Into::into)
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
