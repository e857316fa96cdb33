//! Rate limits on what a client may send.

use crate::limits::{
    BURST_S, BYTES_PER_S, PACKETS_PER_S, PATCHED_BYTES_PER_S, RELIABLE_BYTES_PER_S,
    TAKEN_BYTES_PER_S,
};
use crate::time::{Seconds, TokenBucket};
use crate::transport::Delivery;
use crate::{Cause, Reason};

/// A take counts as its entity's size and this many bytes more.
const TAKE_OVERHEAD: f64 = 64.0;

/// A limit that a client is disconnected for passing.
#[derive(Debug)]
struct Limit {
    bucket: TokenBucket,
    per_s: f64,
    unit: &'static str,
}

impl Limit {
    fn new(per_s: f64, unit: &'static str) -> Self {
        Self { bucket: TokenBucket::new(per_s, per_s * BURST_S), per_s, unit }
    }

    fn charge(&mut self, amount: usize, now: Seconds) -> Result<(), Reason> {
        if self.bucket.try_spend(now, amount as f64) {
            return Ok(());
        }
        Err(Reason::new(
            Cause::Limit,
            format!("sent more than {} {} a second", self.per_s, self.unit),
        ))
    }
}

#[derive(Debug)]
pub(crate) struct RateLimits {
    packets: Limit,
    bytes: Limit,
    reliable_bytes: Limit,
    patched_bytes: Limit,
    taken_bytes: TokenBucket,
}

impl Default for RateLimits {
    fn default() -> Self {
        Self {
            packets: Limit::new(PACKETS_PER_S, "packets"),
            bytes: Limit::new(BYTES_PER_S, "bytes"),
            reliable_bytes: Limit::new(RELIABLE_BYTES_PER_S, "reliable bytes"),
            patched_bytes: Limit::new(PATCHED_BYTES_PER_S, "bytes of lists"),
            taken_bytes: TokenBucket::new(TAKEN_BYTES_PER_S, TAKEN_BYTES_PER_S * BURST_S),
        }
    }
}

impl RateLimits {
    pub fn charge_packet(
        &mut self,
        delivery: Delivery,
        bytes: usize,
        now: Seconds,
    ) -> Result<(), Reason> {
        self.packets.charge(1, now)?;
        self.bytes.charge(bytes, now)?;
        match delivery {
            Delivery::Reliable => self.charge_stream(bytes, now),
            Delivery::Unreliable => Ok(()),
        }
    }

    /// Counts new bytes of the reliable stream.
    pub fn charge_stream(&mut self, bytes: usize, now: Seconds) -> Result<(), Reason> {
        self.reliable_bytes.charge(bytes, now)
    }

    /// Counts an edit of a list.
    pub fn charge_patch(&mut self, bytes: usize, now: Seconds) -> Result<(), Reason> {
        self.patched_bytes.charge(bytes, now)
    }

    /// Counts the take of an entity of this size, if the limit allows it. Each take has the entity's
    /// full state sent to all its viewers.
    pub fn try_take(&mut self, size: usize, now: Seconds) -> bool {
        self.taken_bytes.try_spend(now, size as f64 + TAKE_OVERHEAD)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_refused_by_the_limit_that_it_passes() {
        let refusal = |delivery, bytes| {
            let mut rate_limits = RateLimits::default();
            (0..2000)
                .find_map(|_| rate_limits.charge_packet(delivery, bytes, 0.0).err())
                .unwrap()
                .to_string()
        };
        assert!(refusal(Delivery::Unreliable, 1).contains("400 packets"));
        assert!(refusal(Delivery::Unreliable, 1000).contains("131072 bytes"));
        assert!(refusal(Delivery::Reliable, 1000).contains("32768 reliable bytes"));
    }
}
