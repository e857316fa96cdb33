//! Internal to Panzer: the client and server as state machines. Only what the `panzer` crate
//! re-exports is stable.
//!
//! Nothing here opens a socket, reads a clock or starts a thread. Time and packets go in through
//! `begin_*` and `handle_*`; packets come out through [`Outgoing`], and events through
//! `poll_event`.

#![forbid(unsafe_code)]

mod catalog;
pub mod client;
mod clock;
mod entity_ref;
mod error;
mod game_event;
mod ids;
pub mod limits;
mod link;
mod motion;
mod outgoing;
mod queue;
mod reason;
mod replica;
pub mod server;
mod source;
pub mod time;
mod view;
pub mod wire;

pub use entity_ref::EntityRef;
pub use error::Error;
pub use game_event::GameEvent;
pub use ids::{ClientId, EntityId};
pub use link::LinkStats;
pub use outgoing::{Command, Delivery, Outgoing};
pub use reason::{Cause, Reason};
pub use view::View;
