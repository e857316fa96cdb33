//! A room, as a client is told of it.

/// One of a server's rooms.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RoomInfo {
    /// Its name.
    pub name: String,
    /// How many clients are in it.
    pub clients: usize,
}
