//! Internal to Panzer: where a server is, and how a client knows it. An invite is an address and a
//! key, a code is the start of the key's hash, and a browser's certificates follow from the key.
//!
//! Native clients and browsers share this. Nothing here opens a socket or reads a clock.

#![forbid(unsafe_code)]

mod address;
pub mod certificate;
mod invite;
mod key;
mod websocket_url;

pub use address::{DEFAULT_PORT, DEFAULT_RELAY_PORT, HostPort};
pub use invite::{Target, Trust};
pub use key::{Code, Key, Pin};
pub use websocket_url::WebSocketUrl;
