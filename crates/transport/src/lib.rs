//! Internal to Panzer: how packets get from one state machine to another.
//!
//! A [`Transport`] makes connections out of a [`Socket`]'s datagrams. A server's is a [`Listener`]
//! and a client's a [`Dialler`], which both speak QUIC. A listener may take a [`websocket`] too. [`enet`] is for plain clients and the
//! `classic` baseline.

mod clock;
pub mod enet;
mod fixed_length;
mod identity;
mod listener;
mod lookup;
mod origins;
mod quic;
pub mod relay;
mod relay_protocol;
pub mod socket;
mod throttle;
mod transport;
pub mod websocket;

pub use identity::Identity;
pub use listener::{Listener, SPARE_CONNECTIONS};
pub use lookup::{Lookup, listen, resolve};
pub use origins::Origins;
pub use panzer_core::emulation::LinkProfile;
pub use panzer_core::transport::{Command, Connection, ConnectionId, Delivery, Incoming};
pub use panzer_invite::{Code, DEFAULT_PORT, HostPort, Key, Pin, Target, Trust, WebSocketUrl};
pub use quic::{Dialler, Request};
pub use socket::Socket;
pub use transport::{Traffic, Transport};
