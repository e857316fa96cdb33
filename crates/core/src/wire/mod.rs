//! The bytes on the wire. `docs/protocol.md` is the standard that this implements.

mod bits;
pub(crate) mod bytes;
pub(crate) mod control;
pub(crate) mod lead;
mod malformed;
pub(crate) mod message;
pub mod payload;
pub(crate) mod script;
pub(crate) mod state;
pub(crate) mod terms;

#[cfg(test)]
mod golden;

pub(crate) use malformed::Malformed;
