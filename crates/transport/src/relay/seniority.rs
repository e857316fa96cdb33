//! Which hosts get the places of a relay that has just restarted.
//!
//! The hosts that were waiting for a place ask as often as those that had one. So for a while the
//! relay notes what each address shows of its past, and a senior host takes a junior's place.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::time::Duration;

/// How long after the start this lasts.
const PERIOD: Duration = Duration::from_secs(10);
const MAX_ADDRESSES: usize = 1 << 17;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// Its first keep-alive had no token.
    #[default]
    New,
    /// It had a token from before the restart.
    Returning,
    /// It has sent datagrams for players with such a token.
    Playing,
}

pub(super) struct Seniority {
    ends_at: Duration,
    ranks: HashMap<SocketAddr, Rank>,
}

impl Seniority {
    pub fn new(now: Duration) -> Self {
        Self { ends_at: now + PERIOD, ranks: HashMap::new() }
    }

    /// Notes a datagram from a host that is not registered. One that was new stays so, since any token
    /// that it shows later is this relay's own.
    pub fn note(&mut self, host: SocketAddr, shown: Rank, now: Duration) {
        if now < self.ends_at && self.ranks.len() < MAX_ADDRESSES {
            let rank = self.ranks.entry(host).or_insert(shown);
            if *rank != Rank::New {
                *rank = shown.max(*rank);
            }
        }
    }

    /// The most junior of `hosts`, if it must give way to `newcomer`.
    pub fn displaced_by(
        &self,
        newcomer: SocketAddr,
        hosts: impl Iterator<Item = SocketAddr>,
    ) -> Option<SocketAddr> {
        let rank = |host: &SocketAddr| self.ranks.get(host).copied().unwrap_or_default();
        let own = *self.ranks.get(&newcomer)?;
        hosts.min_by_key(|host| (rank(host), *host)).filter(|host| rank(host) < own)
    }

    pub fn sweep(&mut self, now: Duration) {
        if now >= self.ends_at {
            self.ranks = HashMap::new();
        }
    }
}
