//! ENet, for plain clients and the `classic` baseline. It is set up to keep clear of its traps, which
//! `docs/architecture.md` lists. No other module names `rusty_enet`.

mod backlog;
mod filter;
mod host;
mod port;
mod sizes;

pub use backlog::Backlog;
pub use host::Host;
