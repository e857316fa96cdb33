//! A clock that skips our own stalls, so that they do not count towards a peer's timeout.

use std::time::Duration;

/// The most that it moves on from one reading to the next.
const MAX_STEP: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(crate) struct WakingClock {
    read_at: Duration,
    stalled: Duration,
}

impl WakingClock {
    pub fn new(now: Duration) -> Self {
        Self { read_at: now, stalled: Duration::ZERO }
    }

    /// Its time, given the socket's.
    pub fn read(&mut self, now: Duration) -> Duration {
        self.stalled += now.saturating_sub(std::mem::replace(&mut self.read_at, now) + MAX_STEP);
        now - self.stalled
    }
}
