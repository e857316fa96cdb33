//! When and how a replica is drawn.

use crate::time::Seconds;

/// How one kind of entity is drawn in one frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Extrapolated,
    Interpolated { lag: Seconds },
    Classic,
}

impl Style {
    pub fn lag(self) -> Seconds {
        match self {
            Self::Interpolated { lag } => lag,
            Self::Extrapolated | Self::Classic => 0.0,
        }
    }
}

/// One frame.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Frame {
    /// The server time that it shows.
    pub time: Seconds,
    pub elapsed: Seconds,
    /// The share of each error that is left after this frame.
    pub fade: f64,
}

/// The times at which an entity that this client drew as its own becomes a replica.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Handoff {
    /// The time that the last frame showed for replicas.
    pub shown: Seconds,
    /// The time of the entity's own drawn state.
    pub now: Seconds,
}

/// What a viewer had on screen when a sample came.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Screen {
    pub style: Style,
    /// The server time of its last frame.
    pub shown: Seconds,
}
