//! The bytes on the wire. `docs/protocol.md` is the standard that this implements.

pub(crate) mod baselines;
mod bits;
pub(crate) mod bytes;
pub(crate) mod catalog;
mod code;
pub(crate) mod control;
pub(crate) mod delta;
pub(crate) mod edit;
pub(crate) mod event;
pub(crate) mod header;
pub(crate) mod input_changes;
pub(crate) mod input_report;
pub(crate) mod items;
pub(crate) mod leaf;
pub(crate) mod list;
mod malformed;
pub(crate) mod message;
pub(crate) mod motion_header;
mod outline;
pub(crate) mod ownership;
pub(crate) mod packet;
pub(crate) mod patch;
pub mod payload;
pub(crate) mod rooms;
pub(crate) mod sample;
pub(crate) mod secret;
pub(crate) mod tail;

#[cfg(test)]
mod golden;

pub(crate) use malformed::Malformed;
