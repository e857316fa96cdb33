//! The keys by which the server's parts refer to what the others hold.

slotmap::new_key_type! {
    pub(crate) struct RoomKey;
    /// An entity, within its room.
    pub(crate) struct EntityKey;
    /// A client, within its room.
    pub(crate) struct MemberKey;
}

/// An entity's index in one client's view. Updates to that client name the entity by it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Slot(pub u16);

impl Slot {
    pub fn from_handle(handle: u64) -> Self {
        Self(handle as u16)
    }

    pub fn handle(self) -> u64 {
        self.0.into()
    }
}
