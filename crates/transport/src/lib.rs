//! Internal to Panzer: how packets get from one state machine to another.
//!
//! A [`Transport`] makes connections out of a [`Socket`]'s datagrams. Each transport is a folder
//! here. A [`Listener`] takes all of them on one port, and [`towards`] chooses a client's.

mod batch;
mod clock;
pub mod enet;
mod identity;
mod listener;
mod lookup;
mod quic;
pub mod relay;
pub mod socket;
mod throttle;
mod transport;

use std::net::SocketAddr;

pub use identity::Identity;
pub use listener::Listener;
pub use lookup::{Lookup, resolve};
use panzer_core::Error;
pub use panzer_core::transport::{Command, Connection, ConnectionId, Delivery, Incoming};
pub use panzer_route::{Code, DEFAULT_PORT, HostPort, Key, LinkProfile, Pin, Target, Trust};
pub use quic::{Origins, Request};
pub use socket::Socket;
pub use transport::{Traffic, Transport};

/// The most clients that one server can have.
pub const MAX_CLIENTS: usize = enet::MAX_CONNECTIONS;

/// A client's transport, which connects to `server` whenever it is told to dial. With a `trust` it
/// is encrypted, and never falls back.
pub fn towards(
    socket: Box<dyn Socket>,
    server: SocketAddr,
    trust: Option<Trust>,
) -> Result<Box<dyn Transport>, Error> {
    Ok(match trust {
        Some(trust) => Box::new(quic::Dialler::new(socket, server, trust)?),
        None => Box::new(enet::Host::towards(socket, server, enet::Protocol::Panzer)),
    })
}
