//! Rate limits on what a client may send.

use crate::limits::{
    BURST_S, BYTES_PER_S, PACKETS_PER_S, PATCHED_BYTES_PER_S, RELIABLE_BYTES_PER_S,
    TAKEN_BYTES_PER_S,
};
use crate::time::{Seconds, TokenBucket};
use crate::transport::Delivery;
use crate::{Cause, Reason};

const LIMITS: [(f64, &str); 4] = [
    (PACKETS_PER_S, "packets"),
    (BYTES_PER_S, "bytes"),
    (RELIABLE_BYTES_PER_S, "reliable bytes"),
    (PATCHED_BYTES_PER_S, "bytes of lists"),
];

#[derive(Debug)]
pub(super) struct RateLimits {
    buckets: [TokenBucket; 4],
    takes: TokenBucket,
}

impl Default for RateLimits {
    fn default() -> Self {
        let bucket = |per_s| TokenBucket::new(per_s, per_s * BURST_S);
        Self { buckets: LIMITS.map(|(per_s, _)| bucket(per_s)), takes: bucket(TAKEN_BYTES_PER_S) }
    }
}

impl RateLimits {
    /// Counts a packet from the client against its limits.
    pub fn charge(&mut self, delivery: Delivery, bytes: usize, now: Seconds) -> Result<(), Reason> {
        self.spend([1, bytes, if delivery == Delivery::Reliable { bytes } else { 0 }, 0], now)
    }

    /// Whether it may take an entity of this size, which everyone who sees it is then sent again.
    pub fn may_take(&mut self, size: usize, now: Seconds) -> bool {
        self.takes.try_spend(now, size as f64 + 64.0)
    }

    /// Counts so many packets, bytes, reliable bytes and bytes of patched lists.
    pub fn spend(&mut self, amounts: [usize; 4], now: Seconds) -> Result<(), Reason> {
        for ((bucket, amount), (limit, unit)) in self.buckets.iter_mut().zip(amounts).zip(LIMITS) {
            if !bucket.try_spend(now, amount as f64) {
                let text = format!("sent more than {limit} {unit} a second");
                return Err(Reason::new(Cause::Limit, text));
            }
        }
        Ok(())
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
                .find_map(|_| rate_limits.charge(delivery, bytes, 0.0).err())
                .unwrap()
                .to_string()
        };
        assert!(refusal(Delivery::Unreliable, 1).contains("400 packets"));
        assert!(refusal(Delivery::Unreliable, 1000).contains("131072 bytes"));
        assert!(refusal(Delivery::Reliable, 1000).contains("32768 reliable bytes"));
    }
}
