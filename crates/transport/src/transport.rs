//! What every transport does.

use std::net::SocketAddr;
use std::time::Duration;

use panzer_core::Reason;
use panzer_core::transport::{Command, Incoming};

use crate::socket::Socket;

/// IPv4 and UDP headers.
pub(crate) const UDP_OVERHEAD: usize = 28;
/// No peer of ours sends more at once.
pub(crate) const LARGEST_DATAGRAM: usize = 1500;
/// The most datagrams that one poll reads, so that a flood cannot keep us from sending.
pub(crate) const READ_QUOTA: usize = 8192;

/// One end of any number of connections, each of which carries reliable and unreliable packets.
/// Only [`wait`](Self::wait) blocks.
pub trait Transport: Send {
    /// Its socket's time.
    fn now(&self) -> Duration;
    /// Reports all that has come, within a bound, and resends what is overdue.
    fn poll(&mut self, handle: &mut dyn FnMut(Incoming));
    /// Why a client should stop dialling, once a poll has found a reason.
    fn failure(&mut self) -> Option<Reason> {
        None
    }
    /// Queues a command. One for a connection that has gone does nothing.
    fn run(&mut self, command: Command<&[u8]>);
    /// Sends what has been queued, in as few datagrams as it fits.
    fn flush(&mut self);
    /// See [`Socket::wait`].
    fn wait(&mut self, most: Duration) -> bool;
    /// What has passed through its socket.
    fn traffic(&self) -> Traffic;
}

/// What has passed through a socket. Bytes include 28 a datagram for UDP and IP.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Traffic {
    pub datagrams_in: u64,
    pub datagrams_out: u64,
    pub bytes_in: u64,
    pub bytes_out: u64,
    pub send_errors: u64,
    pub throttled_connections: u64,
}

impl Traffic {
    /// Sends a datagram, and counts it.
    pub(crate) fn send(&mut self, socket: &mut dyn Socket, to: SocketAddr, datagram: &[u8]) {
        if socket.send(to, datagram) {
            self.datagrams_out += 1;
            self.bytes_out += (datagram.len() + UDP_OVERHEAD) as u64;
        } else {
            self.send_errors += 1;
        }
    }

    pub(crate) fn count_received(&mut self, length: usize) {
        self.datagrams_in += 1;
        self.bytes_in += (length + UDP_OVERHEAD) as u64;
    }
}
