//! Internal to Panzer: how packets get from one state machine to another.
//!
//! A [`Transport`] makes connections out of a [`Socket`]'s datagrams. A server's is a [`Listener`]
//! and a client's a [`Dialler`], which both speak QUIC. [`enet`] is for plain clients and the
//! `classic` baseline.

mod clock;
pub mod enet;
mod fixed_length;
mod identity;
mod listener;
mod lookup;
mod quic;
pub mod relay;
mod relay_protocol;
pub mod socket;
mod throttle;
mod transport;

pub use identity::Identity;
pub use listener::Listener;
pub use lookup::{Lookup, listen, resolve};
pub use panzer_core::emulation::LinkProfile;
pub use panzer_core::transport::{Command, Connection, ConnectionId, Delivery, Incoming};
pub use panzer_invite::{Code, DEFAULT_PORT, HostPort, Key, Pin, Target, Trust};
pub use quic::{Dialler, Origins, Request};
pub use socket::Socket;
pub use transport::{Traffic, Transport};
