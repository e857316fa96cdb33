//! The recipients of an event that the rules send.

use crate::{ClientId, EntityId};

/// Who gets an event that the server sends.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum To<'a> {
    /// One client.
    Client(ClientId),
    /// Everyone in the room with this name.
    Room(&'a str),
    /// Everyone who has this entity in view, its owner included.
    Near(EntityId),
}
