//! Reaching a host behind a home router. The host keeps a path open to a relay, which forwards
//! QUIC datagrams between it and its players, and can read none of them.

mod bookings;
mod proof;
mod quotas;
mod seniority;
mod service;
mod uplink;

pub use panzer_invite::DEFAULT_RELAY_PORT;
pub use quotas::{Quotas, RelayStats};
pub use service::{Relay, is_answering};
pub use uplink::Uplink;
