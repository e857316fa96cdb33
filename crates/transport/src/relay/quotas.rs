//! What a relay allows, and what it counts.

use std::time::Duration;

use panzer_core::dropped::Dropped;
use panzer_core::server::Settings;
use panzer_core::time::TokenBucket;

use crate::transport::UDP_OVERHEAD;

/// What a relay allows.
#[derive(Debug, Clone, Copy)]
pub struct Quotas {
    /// Hosts in all.
    pub hosts: usize,
    /// Hosts at one IPv4 address or IPv6 /64.
    pub hosts_per_address: usize,
    /// Players of one host.
    pub players_per_host: usize,
    /// What one host may send. Its players together may send as much, and each an eighth of that.
    pub bytes_per_s: u32,
}

impl Default for Quotas {
    /// A host may send each of its players a server's default budget, and a quarter more for bursts.
    fn default() -> Self {
        let players_per_host = 64;
        let bytes_per_s = players_per_host as u32 * Settings::default().budget_bytes_per_s / 4 * 5;
        Self { hosts: 1024, hosts_per_address: 16, players_per_host, bytes_per_s }
    }
}

const OVER_QUOTA: Dropped = Dropped {
    name: "datagrams",
    warning: "datagrams were dropped, since they were over a host's quota: see --host-budget",
};
const HOSTS: Dropped = Dropped {
    name: "hosts",
    warning: "hosts were refused: see --max-hosts and --max-hosts-per-address",
};
const PLAYERS: Dropped =
    Dropped { name: "players", warning: "players were refused: see --max-players-per-host" };

/// What a relay holds, and what it has done. Bytes include 28 a datagram for UDP and IP.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct RelayStats {
    pub hosts: usize,
    pub hosts_peak: usize,
    pub players: usize,
    pub datagrams_forwarded: u64,
    pub bytes_forwarded: u64,
    pub datagrams_over_quota: u64,
    /// Each attempt counts, here and below.
    pub hosts_refused: u64,
    pub players_refused: u64,
    pub throttled_connections: u64,
    pub send_errors: u64,
}

impl RelayStats {
    /// Counts a datagram as forwarded if every quota has room for it, and returns whether they have.
    pub(super) fn charge<const N: usize>(
        &mut self,
        quotas: [&mut TokenBucket; N],
        now: Duration,
        datagram: &[u8],
    ) -> bool {
        let size = datagram.len() + UDP_OVERHEAD;
        let fits = quotas.into_iter().all(|quota| quota.try_spend(now.as_secs_f64(), size as f64));
        self.datagrams_forwarded += u64::from(fits);
        self.bytes_forwarded += if fits { size as u64 } else { 0 };
        self.datagrams_over_quota += u64::from(!fits);
        fits
    }

    /// The total of each kind of work that has been dropped.
    pub(super) fn dropped(&self) -> [(Dropped, u64); 5] {
        [
            (OVER_QUOTA, self.datagrams_over_quota),
            (HOSTS, self.hosts_refused),
            (PLAYERS, self.players_refused),
            (Dropped::CONNECTIONS, self.throttled_connections),
            (Dropped::DATAGRAMS, self.send_errors),
        ]
    }
}
