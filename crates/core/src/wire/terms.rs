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
    /// All that this build can do.
    pub const OURS: Self = Self(Self::CARRY.0 | Self::FIELD_CORRECTIONS.0 | Self::PIECES.0);

    pub fn has(self, term: Self) -> bool {
        self.0 & term.0 == term.0
    }

    /// What this build and a peer that offers these can both do.
    pub fn agreed(self) -> Self {
        Self(self.0 & Self::OURS.0)
    }
}
