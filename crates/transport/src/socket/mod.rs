//! Datagram sockets: the system's, one behind a pretend link, and those of a virtual network.

mod bottleneck;
mod candidates;
mod conditioner;
mod contract;
mod network;
mod udp;
mod wildcard;
#[cfg(windows)]
mod windows;

pub use candidates::Candidates;
pub use conditioner::Conditioner;
pub use contract::Socket;
pub use network::{Line, Network, VirtualSocket};
pub use udp::Udp;
