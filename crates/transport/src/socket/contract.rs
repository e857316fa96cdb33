//! What a socket does.

use std::net::SocketAddr;
use std::time::Duration;

/// All that Panzer needs from the system: datagrams, time and randomness.
pub trait Socket: Send + Sync {
    /// A monotonic time that starts near zero.
    fn now(&self) -> Duration;
    /// Sends a datagram, and returns whether the system took it.
    fn send(&mut self, to: SocketAddr, datagram: &[u8]) -> bool;
    /// Reads a datagram into `buffer` if one is waiting, and returns its sender and length.
    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)>;
    /// Fills `bytes` with what nobody else can guess.
    fn random(&mut self, bytes: &mut [u8]);
    /// Blocks for up to `most`, or until a datagram comes. Returns false if time cannot pass
    /// while it waits, as on a virtual network.
    fn wait(&mut self, most: Duration) -> bool;
}
