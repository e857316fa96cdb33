//! The optional features that a link uses.

/// A set of capabilities, one to a bit. The client offers its own in the hello, and the server
/// answers in the welcome with those that both have. They hold for the session, resumes included.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Terms(pub u64);

impl Terms {
    /// All that this build can do.
    pub const OURS: Self = Self(0);

    /// What this build and a peer that offers these can both do.
    pub fn agreed(self) -> Self {
        Self(self.0 & Self::OURS.0)
    }
}
