//! QUIC, tuned for games. No other module names `quinn_proto`.
//!
//! Unreliable packets are QUIC datagrams. Reliable ones go on the one stream that the client opens,
//! each after its length. A browser does the same inside a WebTransport session.

mod browser;
mod dialler;
mod handshake_resends;
mod host;
mod link;
mod links;
mod request;
mod tls;
mod tuning;

pub use dialler::Dialler;
pub(crate) use host::Host;
pub use request::{Origins, Request};

/// Set in the first byte of every QUIC datagram. It tells them from a relay's own messages.
const FIXED_BIT: u8 = 0x40;

pub(crate) fn is_quic(datagram: &[u8]) -> bool {
    datagram.first().is_some_and(|first| first & FIXED_BIT != 0)
}

/// Sends one datagram.
pub(crate) type Wire<'a> = &'a mut dyn FnMut(std::net::SocketAddr, &[u8]);
