//! ENet, set up to keep clear of its traps. No other module names `rusty_enet`.

mod attempt;
mod backlog;
mod express;
mod greeting;
mod host;
mod port;
mod sieve;
mod sizes;

pub use backlog::Backlog;
pub use host::{Host, Protocol};
pub use sizes::MAX_CONNECTIONS;
