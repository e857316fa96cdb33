//! What the peers of a gateway have in common.

use super::dialect::Dialect;
use super::ids::Ids;

/// What a gateway holds, and what it has done.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GatewayStats {
    /// Peers that are connected now.
    pub peers: usize,
    /// Peers that the server has let in.
    pub joins: u64,
    /// Peers that were disconnected because the server refused or removed them.
    pub refused: u64,
    /// Peers that were disconnected for passing a limit of the gateway's.
    pub over_limit: u64,
    /// Packets that were short, unknown, not finite or not allowed.
    pub dropped_packets: u64,
    /// Bytes from peers, with 28 a datagram for UDP and IP.
    pub bytes_in: u64,
    /// Bytes to peers, likewise.
    pub bytes_out: u64,
}

/// What all the peers of a gateway share.
pub(super) struct Shared {
    pub dialect: Dialect,
    pub ids: Ids,
    pub stats: GatewayStats,
}
