//! The bytes on the wire. `docs/protocol.md` is the standard that this implements.

mod bits;
pub(crate) mod bytes;
pub(crate) mod control;
pub(crate) mod lead;
pub(crate) mod message;
pub mod payload;
pub(crate) mod state;

#[cfg(test)]
mod golden;

use crate::{Cause, Reason};

/// The peer sent this, which the protocol does not allow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Malformed(pub &'static str);

impl From<Malformed> for Reason {
    fn from(Malformed(what): Malformed) -> Self {
        Reason::new(Cause::Protocol, format!("protocol error: received {what}"))
    }
}
