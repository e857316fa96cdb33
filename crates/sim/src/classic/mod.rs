//! The baseline: the posts' relay and client, as printed, on the same ENet.
//!
//! It is treated kindly: sends are unreliable, late packets are dropped, both ends know the true
//! round-trip time, and nothing is echoed to its sender.

mod client;
mod packet;
mod relay;

pub use client::ClassicClient;
pub use relay::ClassicRelay;
