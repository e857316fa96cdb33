//! A room, as the rules read it and as a client is told of it.

use std::collections::BTreeMap;

/// A room's public information, such as its mode and its map.
pub type Info = BTreeMap<String, String>;

/// One of a server's rooms.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RoomInfo {
    /// Its name.
    pub name: String,
    /// How many clients are in it.
    pub clients: usize,
    /// How many it takes, if it or the server has a limit for that.
    pub max_clients: Option<usize>,
    /// Whether only the rules can put a client into it.
    pub locked: bool,
    /// Whether a client needs a password for it.
    pub has_password: bool,
    /// What the rules say of it, or the quick join that opened it. It may hold a player's text.
    pub info: BTreeMap<String, String>,
}
