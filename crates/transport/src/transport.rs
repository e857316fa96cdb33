//! What every transport on a socket shares.

use std::net::SocketAddr;

pub use panzer_core::transport::{Traffic, Transport};

use crate::socket::Socket;

/// IPv4 and UDP headers.
pub(crate) const UDP_OVERHEAD: usize = 28;
/// No peer of ours sends more at once.
pub(crate) const LARGEST_DATAGRAM: usize = 1500;
/// The most datagrams that one poll reads, so that a flood cannot keep us from sending.
pub(crate) const READ_QUOTA: usize = 8192;

/// Sends a datagram, and counts it.
pub(crate) fn send_counted(
    traffic: &mut Traffic,
    socket: &mut dyn Socket,
    to: SocketAddr,
    datagram: &[u8],
) {
    if socket.send(to, datagram) {
        traffic.datagrams_out += 1;
        traffic.bytes_out += (datagram.len() + UDP_OVERHEAD) as u64;
    } else {
        traffic.send_errors += 1;
    }
}

pub(crate) fn count_received(traffic: &mut Traffic, length: usize) {
    traffic.datagrams_in += 1;
    traffic.bytes_in += (length + UDP_OVERHEAD) as u64;
}
