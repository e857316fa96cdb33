//! How the server's parts refer to what the others hold.

use crate::ClientId;

slotmap::new_key_type! {
    pub(super) struct SessionKey;
    pub(super) struct RoomKey;
    pub(super) struct EntityKey;
}

/// An entity's place in one client's view, and its name in that client's updates.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Slot(pub u16);

impl Slot {
    pub fn from_handle(handle: u64) -> Self {
        Self(handle as u16)
    }

    pub fn handle(self) -> u64 {
        self.0.into()
    }
}

/// A client, as both the game and the server name it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Who {
    pub client: ClientId,
    pub session: SessionKey,
}
