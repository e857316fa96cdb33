//! The reliable events that a room sends while a client has yet to resume after a restart.

use crate::wire::message::ToClient;

/// The most bytes of them for one client.
const MAX_BYTES: usize = 256 << 10;

#[derive(Debug, Default)]
pub(crate) struct MissedEvents {
    /// They are encoded once the client's version of the schema is known.
    pub(super) messages: Vec<ToClient>,
    bytes: usize,
}

impl MissedEvents {
    /// Returns whether there is space for a message of this size.
    pub fn keep(&mut self, message: &ToClient, size: usize) -> bool {
        let fits = self.bytes + size <= MAX_BYTES;
        if fits {
            self.bytes += size;
            self.messages.push(message.clone());
        }
        fits
    }
}
