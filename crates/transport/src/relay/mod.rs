//! Reaching a host behind a home router. The host keeps a path open to a relay, which forwards
//! QUIC datagrams between it and its players, and can read none of them.

mod alias;
mod bookings;
mod message;
mod proof;
mod service;
mod uplink;
mod visit;

pub(crate) use alias::true_address;
pub use panzer_invite::DEFAULT_RELAY_PORT;
pub use service::{Quotas, Relay, RelayStats, is_answering};
pub use uplink::Uplink;
pub(crate) use visit::Visit;
