//! Whether the server is fit to take players. It can be read without the help of a tick.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A server that has not ticked for this long has stalled.
const STALL: Duration = Duration::from_secs(3);

pub struct Health {
    epoch: Instant,
    /// In milliseconds from `epoch`.
    stalls_at: AtomicU64,
    is_shutting_down: AtomicBool,
}

impl Default for Health {
    fn default() -> Self {
        Self { epoch: Instant::now(), stalls_at: 0.into(), is_shutting_down: false.into() }
    }
}

impl Health {
    pub fn beat(&self, now: Instant, is_shutting_down: bool) {
        self.stalls_at.store(self.millis(now + STALL), Relaxed);
        self.is_shutting_down.store(is_shutting_down, Relaxed);
    }

    /// What is wrong, if anything.
    pub fn fault(&self, now: Instant) -> Option<&'static str> {
        if self.is_shutting_down.load(Relaxed) {
            return Some("the server is shutting down");
        }
        (self.millis(now) >= self.stalls_at.load(Relaxed)).then_some("the server is not ticking")
    }

    fn millis(&self, instant: Instant) -> u64 {
        instant.duration_since(self.epoch).as_millis() as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn health_lasts_only_while_ticks_come() {
        let (health, now) = (Health::default(), Instant::now());
        assert_eq!(health.fault(now), Some("the server is not ticking"));
        health.beat(now, false);
        assert_eq!(health.fault(now + STALL / 2), None);
        assert_eq!(health.fault(now + STALL), Some("the server is not ticking"));
    }
}
