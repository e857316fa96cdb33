//! What a peer may not send.

use crate::{Cause, Reason};

/// The peer sent this, which the protocol does not allow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Malformed(pub &'static str);

impl From<Malformed> for Reason {
    fn from(Malformed(what): Malformed) -> Self {
        Reason::new(Cause::Protocol, format!("protocol error: received {what}"))
    }
}
