//! Internal to Panzer: how packets get from one state machine to another.
//!
//! A [`Transport`] makes connections out of a [`Socket`]'s datagrams. Each transport is a folder
//! here, and [`listen`] and [`towards`] choose among them.

mod address;
pub mod enet;
mod link_profile;
pub mod socket;
mod throttle;
mod transport;

use std::net::SocketAddr;

pub use address::{DEFAULT_PORT, Lookup, resolve, resolve_all};
pub use link_profile::LinkProfile;
pub use panzer_core::transport::{Command, Connection, ConnectionId, Delivery, Incoming};
pub use socket::Socket;
pub use transport::{Traffic, Transport};

use self::enet::{Host, Protocol};

/// The most clients that one server can have.
pub const MAX_CLIENTS: usize = enet::MAX_CONNECTIONS;
/// Connections beyond the most clients, for those who are joining, resuming or being refused.
const SPARE_CONNECTIONS: usize = 512;

/// A server's transport, for so many clients.
pub fn listen(socket: Box<dyn Socket>, clients: usize) -> Box<dyn Transport> {
    Box::new(Host::listen(socket, clients + SPARE_CONNECTIONS, Protocol::Panzer))
}

/// A client's transport, which connects to `server` whenever it is told to dial.
pub fn towards(socket: Box<dyn Socket>, server: SocketAddr) -> Box<dyn Transport> {
    Box::new(Host::towards(socket, server, Protocol::Panzer))
}
