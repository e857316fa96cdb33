//! The bytes that a channel may send: a token bucket, whose rate congestion control sets.

use super::congestion::CongestionControl;
use super::loss::Feedback;
use crate::time::{Seconds, TokenBucket};

/// A packet with less than this would be mostly headers, so it waits.
const MIN_PACKET_BYTES: f64 = 200.0;
/// The bucket always holds a whole packet.
const MIN_BURST_BYTES: f64 = 1120.0;

#[derive(Debug)]
pub(crate) struct Budget {
    bucket: TokenBucket,
    congestion: CongestionControl,
    /// For how long the budget can be saved up.
    burst: Seconds,
}

impl Budget {
    /// For a sender that sends at most `send_hz` times a second.
    pub fn new(max_bytes_per_s: f64, send_hz: f64, now: Seconds) -> Self {
        let burst = (1.5 / send_hz).max(0.1);
        Self {
            bucket: TokenBucket::new(
                max_bytes_per_s,
                (max_bytes_per_s * burst).max(MIN_BURST_BYTES),
            ),
            congestion: CongestionControl::new(max_bytes_per_s, now),
            burst,
        }
    }

    /// The bytes that may be sent now, if they are worth a packet.
    pub fn available(&self, now: Seconds) -> Option<usize> {
        let level = self.bucket.level(now);
        (level >= MIN_PACKET_BYTES).then_some(level as usize)
    }

    /// The bytes a second at present.
    pub fn bytes_per_s(&self) -> f64 {
        self.congestion.bytes_per_s()
    }

    /// The bytes a second on a link that is not congested.
    pub fn max_bytes_per_s(&self) -> f64 {
        self.congestion.max_bytes_per_s()
    }

    pub(super) fn spend(&mut self, bytes: usize, now: Seconds) {
        self.bucket.spend(now, bytes as f64);
    }

    pub(super) fn adapt(&mut self, feedback: Feedback, rtt: Seconds, now: Seconds) {
        self.congestion.adapt(feedback, rtt, now);
        let bytes_per_s = self.bytes_per_s();
        self.bucket.resize(now, bytes_per_s, (bytes_per_s * self.burst).max(MIN_BURST_BYTES));
    }
}
