//! A server's totals.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::Cause;

/// What a server holds now, and what it has done since it started.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ServerStats {
    /// Clients now.
    pub clients: usize,
    /// The most clients at once.
    pub clients_peak: usize,
    /// Rooms now.
    pub rooms: usize,
    /// Entities now.
    pub entities: usize,
    /// Datagrams received.
    pub datagrams_in: u64,
    /// Datagrams sent.
    pub datagrams_out: u64,
    /// Bytes received, with 28 for each datagram's UDP and IP headers.
    pub bytes_in: u64,
    /// Bytes sent, likewise.
    pub bytes_out: u64,
    /// Datagrams that the system would not send.
    pub send_errors: u64,
    /// Connection attempts ignored because their address made too many.
    pub throttled_connections: u64,
    /// Clients admitted.
    pub joins: u64,
    /// Times that a client came back on a new connection.
    pub reconnects: u64,
    /// Times that a restarted game came back by its ticket.
    pub rejoins: u64,
    /// Clients that were refused or have gone, by cause.
    pub disconnects: BTreeMap<Cause, u64>,
    /// Spawns refused because their owner had too many entities.
    pub refused_spawns: u64,
    /// Updates ignored because they were for a `@server` field or someone else's entity.
    pub refused_writes: u64,
    /// Times that an owner was put back under `@max-speed`.
    pub speed_corrections: u64,
    /// Work that was dropped, skipped or refused because of load or a limit, by its kind.
    pub dropped: BTreeMap<&'static str, u64>,
    /// Calls of `update`.
    pub ticks: u64,
    /// The time spent in them.
    pub tick_time: Duration,
}
