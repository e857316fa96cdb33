//! What a client may be sent.

use super::congestion::CongestionControl;
use crate::link::{Feedback, Flushed};
use crate::time::{Seconds, TokenBucket};

/// With less than this, a datagram would be mostly headers, so it waits.
const LEAST_BYTES: f64 = 200.0;

#[derive(Debug)]
pub(super) struct Budget {
    bucket: TokenBucket,
    congestion: CongestionControl,
    /// For how long it can be saved up, and the least that it can be saved up to.
    saving: (Seconds, f64),
    /// The share of recent flushes that left updates behind.
    pressure: f64,
}

impl Budget {
    pub fn new(bytes_per_s: f64, flush_hz: f64, datagram_space: usize, now: Seconds) -> Self {
        let saving = ((1.5 / flush_hz).max(0.1), datagram_space as f64);
        let bucket = TokenBucket::new(bytes_per_s, (bytes_per_s * saving.0).max(saving.1));
        Self { bucket, congestion: CongestionControl::new(bytes_per_s, now), saving, pressure: 0.0 }
    }

    /// The bytes that may be sent now, if they are worth a datagram.
    pub fn available(&self, now: Seconds) -> Option<usize> {
        Some(self.bucket.level(now)).filter(|&level| level >= LEAST_BYTES).map(|it| it as usize)
    }

    pub fn spend(&mut self, flushed: Flushed, now: Seconds) {
        self.bucket.spend(now, flushed.bytes as f64);
    }

    /// Counts a flush, which may have left updates behind.
    pub fn note_flush(&mut self, crowded: bool) {
        self.pressure += (f64::from(u8::from(crowded)) - self.pressure) * 0.05;
    }

    /// Follows what the link can take.
    pub fn tune(&mut self, feedback: Feedback, rtt: Seconds, now: Seconds) {
        self.congestion.tune(feedback, rtt, now);
        let per_s = self.per_s();
        self.bucket.resize(now, per_s, (per_s * self.saving.0).max(self.saving.1));
    }

    /// The bytes a second at present.
    pub fn per_s(&self) -> f64 {
        self.congestion.per_s()
    }

    /// The bytes a second on a link that can take them.
    pub fn most_per_s(&self) -> f64 {
        self.congestion.most_per_s()
    }

    pub fn pressure(&self) -> f64 {
        self.pressure
    }
}
