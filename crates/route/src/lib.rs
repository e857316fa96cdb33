//! Internal to Panzer: the way to a server, as both native clients and browsers know it. Nothing
//! here opens a socket or reads a clock.

#![forbid(unsafe_code)]

mod address;
pub mod certificate;
mod delay;
mod invite;
mod key;
mod link_profile;

pub use address::{DEFAULT_PORT, DEFAULT_RELAY_PORT, HostPort};
pub use delay::DelayLine;
pub use invite::{Target, Trust};
pub use key::{Code, Key, Pin};
pub use link_profile::{Lane, LinkProfile};
