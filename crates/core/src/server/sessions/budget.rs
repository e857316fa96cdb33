//! What a client may be sent.

use crate::link::Flushed;
use crate::time::{Bucket, Seconds};
use crate::transport::Path;

/// With less than this, a datagram would be mostly headers, so it waits.
const LEAST_BYTES: f64 = 200.0;

#[derive(Debug)]
pub(super) struct Budget {
    bucket: Bucket,
    /// The share of recent packets that left updates behind.
    pressure: f64,
}

impl Budget {
    pub fn new(bytes_per_s: f64, path: Path) -> Self {
        let capacity = (bytes_per_s / 10.0).max(path.datagram_space as f64);
        Self { bucket: Bucket::new(bytes_per_s, capacity), pressure: 0.0 }
    }

    /// The bytes that may be sent now, if they are worth a datagram.
    pub fn available(&self, now: Seconds) -> Option<usize> {
        Some(self.bucket.level(now)).filter(|&level| level >= LEAST_BYTES).map(|it| it as usize)
    }

    pub fn spend(&mut self, flushed: Flushed, now: Seconds) {
        self.bucket.spend(now, flushed.bytes as f64);
        self.pressure += (f64::from(u8::from(flushed.crowded)) - self.pressure) * 0.05;
    }

    pub fn pressure(&self) -> f64 {
        self.pressure
    }
}
