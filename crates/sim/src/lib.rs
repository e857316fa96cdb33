//! Internal to Panzer: the real client, server and ENet on a virtual network, and the
//! measurements that are made there. Nothing here is stable.

mod network;
mod stage;

pub use network::{Line, Network, VirtualSocket};
pub use stage::{Player, Stage, Turn};
