//! What a relay, a host and a player say to each other, around the QUIC datagrams that they forward.

pub mod alias;
pub mod fragments;
pub mod message;
pub mod visit;
