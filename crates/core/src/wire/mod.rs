//! The bytes on the wire. `docs/protocol.md` is the standard that this implements.

pub(crate) mod baselines;
mod bits;
pub(crate) mod bytes;
mod code;
pub(crate) mod control;
pub(crate) mod delta;
pub(crate) mod header;
pub(crate) mod lead;
mod list;
mod malformed;
pub(crate) mod message;
pub(crate) mod patch;
pub mod payload;
pub(crate) mod places;
pub(crate) mod script;
pub(crate) mod secret;
pub(crate) mod sharing;
pub(crate) mod state;

#[cfg(test)]
mod golden;

pub(crate) use malformed::Malformed;
