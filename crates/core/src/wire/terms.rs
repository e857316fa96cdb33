//! The optional features that a link uses.

/// A set of capabilities, one to a bit. The client offers its own in the hello, and the server
/// answers in the welcome with those that both have. They hold for the session, resumes included.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Terms(pub u64);

impl Terms {
    /// The stream may carry updates, so that a message follows what was written before it.
    pub const CARRY: Self = Self(1);
    /// A show tells an owner which fields are overruled, and the owner keeps the others.
    pub const FIELD_CORRECTIONS: Self = Self(2);
    /// The stream travels in state packets, and we resend what is lost ourselves.
    pub const PIECES: Self = Self(4);
    /// A client is told its room's leader, and can change and list rooms.
    pub const ROOMS: Self = Self(8);
    /// State packets have the short header, and the server's updates may be deltas.
    pub const COMPACT: Self = Self(16);
    /// All that this build can do: each of the above.
    pub const OURS: Self = Self(2 * Self::COMPACT.0 - 1);

    pub fn has(self, term: Self) -> bool {
        self.0 & term.0 == term.0
    }

    /// What this build and a peer that offers these can both do.
    pub fn agreed(self) -> Self {
        Self(self.0 & Self::OURS.0)
    }
}
