//! The transport: ENet on a datagram socket, real or virtual.

mod address;
mod backlog;
mod batch;
mod conditioner;
mod enet;
mod express;
mod greeting;
mod port;
mod sieve;
mod throttle;
mod udp;

use std::net::SocketAddr;
use std::time::Duration;

pub(crate) use address::Lookup;
pub use address::resolve;
pub(crate) use backlog::Backlog;
pub(crate) use conditioner::Conditioner;
pub use enet::{Host, HostEvent, HostOptions};
pub use port::Traffic;
pub use udp::Udp;

/// All that Panzer takes from the world: datagrams, time and chance.
pub trait Socket: Send {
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
