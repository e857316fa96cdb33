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

use crate::origins::Origins;
pub use dialler::Dialler;
pub(crate) use host::Host;
pub use request::Request;

/// Sends one datagram.
pub(crate) type SendDatagram<'a> = &'a mut dyn FnMut(std::net::SocketAddr, &[u8]);
