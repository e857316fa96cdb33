//! Internal to Panzer: the client and server as state machines. Only what the `panzer` crate
//! re-exports is stable.
//!
//! Nothing here opens a socket, reads a clock or starts a thread. A [`driver::Driver`] feeds an
//! endpoint with time and packets from a [`transport::Transport`]. `docs/architecture.md` is the
//! map.

#![forbid(unsafe_code)]

mod authority;
pub mod bindings;
mod changes;
mod channel;
pub mod checks;
pub mod client;
mod clock;
pub mod driver;
pub mod dropped;
pub mod emulation;
mod entity_ref;
mod error;
mod game_event;
mod groups;
mod ids;
pub mod limits;
mod merge;
mod motion;
mod outbox;
mod publisher;
mod queue;
mod reason;
pub mod recording;
mod replica;
mod riding;
mod room_info;
mod room_options;
pub mod save;
pub mod server;
mod simulation;
mod sweep;
#[cfg(test)]
mod testing;
pub mod time;
pub mod transport;
mod view;
pub mod wire;

pub use channel::LinkStats;
pub use entity_ref::EntityRef;
pub use error::Error;
pub use game_event::GameEvent;
pub use ids::{ClientId, EntityId, RequestId};
pub use reason::{Cause, Reason};
pub use room_info::{Info, RoomInfo};
pub use simulation::{Tick, TickEntity, TickScope};
pub use sweep::Sweep;
pub use view::View;
