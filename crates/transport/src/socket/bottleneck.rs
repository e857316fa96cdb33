//! The slowest hop of a pretend link, with its queue.

use std::time::Duration;

/// The headers of UDP and IPv4.
const HEADERS: usize = 28;

#[derive(Debug)]
pub(super) struct Bottleneck {
    bytes_per_s: f64,
    /// What would wait longer than this is dropped.
    queue: Duration,
    free_at: Duration,
    /// The bytes that have come to it, and those that it has passed.
    pub counts: [usize; 2],
}

impl Bottleneck {
    pub fn new(bytes_per_s: f64, queue: Duration) -> Self {
        Self { bytes_per_s, queue, free_at: Duration::ZERO, counts: [0; 2] }
    }

    /// When a datagram that comes `at` that time is through, if it ever is.
    pub fn pass(&mut self, at: Duration, length: usize) -> Option<Duration> {
        self.counts[0] += length + HEADERS;
        if self.free_at > at + self.queue {
            return None;
        }
        self.counts[1] += length + HEADERS;
        self.free_at = self.free_at.max(at)
            + Duration::from_secs_f64((length + HEADERS) as f64 / self.bytes_per_s);
        Some(self.free_at)
    }
}
