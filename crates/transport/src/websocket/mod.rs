//! A server's TCP port, for browsers that cannot use UDP.
//!
//! Each packet is one binary message, after a byte that is 1 if it is reliable and 0 if it is not.

mod handshake;
mod host;
mod link;
mod replay;
mod stream;
#[cfg(test)]
mod tests;

pub use self::host::{Front, Host};
pub use self::link::PATH;
pub use self::replay::replay;
pub use self::stream::MOST_UNSENT;
