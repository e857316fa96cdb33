//! Time, and two rate limiters.

/// A moment or a span. A year still has nanoseconds to spare.
pub type Seconds = f64;

/// The wire counts in jiffies, of a quarter of a millisecond.
pub(crate) const JIFFIES_PER_SECOND: f64 = 4000.0;

const SLOWEST_FRAME: Seconds = 0.25;

pub(crate) fn to_jiffies(time: Seconds) -> i64 {
    (time * JIFFIES_PER_SECOND).round() as i64
}

pub(crate) fn from_jiffies(jiffies: i64) -> Seconds {
    jiffies as f64 / JIFFIES_PER_SECOND
}

/// The nearest time that the wire can state.
pub(crate) fn to_wire_time(time: Seconds) -> Seconds {
    from_jiffies(to_jiffies(time))
}

/// The share of something with this half-life that is left after `elapsed`.
pub(crate) fn remaining(elapsed: Seconds, half_life: Seconds) -> f64 {
    if half_life > 0.0 { (-elapsed / half_life).exp2() } else { 0.0 }
}

/// One instant by both clocks. They are the same on a server.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Clocks {
    pub local: Seconds,
    pub server: Seconds,
}

impl Clocks {
    pub fn on_server(now: Seconds) -> Self {
        Self { local: now, server: now }
    }
}

/// The times of one update: a client's frame, or a server's tick.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct FrameTime {
    pub now: Seconds,
    /// When the previous frame began.
    pub before: Seconds,
    /// The best guess at when its packets arrived: halfway since the previous frame.
    pub arrival: Seconds,
}

impl FrameTime {
    /// The next frame. Time never runs backwards.
    pub fn next(self, now: Seconds) -> Self {
        let now = now.max(self.now);
        Self { now, before: self.now, arrival: (self.now + now) / 2.0 }
    }

    /// By how much this frame is later than even a slow one would be.
    pub fn stall(self) -> Seconds {
        (self.now - self.before - SLOWEST_FRAME).max(0.0)
    }
}

/// Lets something happen at most once a period on average, whatever the rate at which it is polled.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Throttle {
    ready_at: Seconds,
}

impl Default for Throttle {
    fn default() -> Self {
        Self { ready_at: f64::NEG_INFINITY }
    }
}

impl Throttle {
    pub fn is_ready(&self, now: Seconds) -> bool {
        now >= self.ready_at
    }

    /// Returns whether it is ready, and if so starts the next period.
    pub fn try_fire(&mut self, now: Seconds, period: Seconds) -> bool {
        let is_ready = self.is_ready(now);
        if is_ready {
            self.fire(now, period, 0.0);
        }
        is_ready
    }

    /// Starts the next period. After an idle time, that period may be up to `credit` shorter.
    pub fn fire(&mut self, now: Seconds, period: Seconds, credit: Seconds) {
        self.ready_at = self.ready_at.max(now - credit) + period;
    }
}

/// A token bucket.
#[derive(Debug, Clone, Copy)]
pub struct TokenBucket {
    per_s: f64,
    capacity: f64,
    level: f64,
    filled_at: Seconds,
}

impl TokenBucket {
    /// A full bucket.
    pub fn new(per_s: f64, capacity: f64) -> Self {
        Self { per_s, capacity, level: capacity, filled_at: 0.0 }
    }

    /// What it holds at `now`; negative while in debt.
    pub fn level(&self, now: Seconds) -> f64 {
        self.capacity.min(self.level + self.per_s * (now - self.filled_at).max(0.0))
    }

    /// Whether nothing has been taken that has not come back.
    pub fn is_full(&self, now: Seconds) -> bool {
        self.level(now) >= self.capacity
    }

    /// Changes its rate and capacity from `now` on.
    pub(crate) fn resize(&mut self, now: Seconds, per_s: f64, capacity: f64) {
        self.spend(now, 0.0);
        self.per_s = per_s;
        self.capacity = capacity;
    }

    /// Takes `amount`, going into debt if need be.
    pub fn spend(&mut self, now: Seconds, amount: f64) {
        self.level = self.level(now) - amount;
        self.filled_at = self.filled_at.max(now);
    }

    /// Takes `amount` if it is there.
    pub fn try_spend(&mut self, now: Seconds, amount: f64) -> bool {
        let enough = self.level(now) >= amount;
        if enough {
            self.spend(now, amount);
        }
        enough
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_throttle_keeps_its_rate_when_polled_at_any_other() {
        for polls_per_s in [30, 60, 144, 1000] {
            let mut throttle = Throttle::default();
            let mut firings = 0;
            for now in (0..10 * polls_per_s).map(|poll| f64::from(poll) / f64::from(polls_per_s)) {
                if throttle.is_ready(now) {
                    throttle.fire(now, 0.05, 0.025);
                    firings += 1;
                }
            }
            assert!((199..=201).contains(&firings), "{firings} at {polls_per_s} Hz");
        }
    }

    #[test]
    fn a_bucket_refills_to_its_capacity_and_no_further() {
        let mut bucket = TokenBucket::new(10.0, 20.0);
        assert!(bucket.try_spend(0.0, 20.0));
        assert!(!bucket.try_spend(0.5, 6.0));
        assert!(bucket.try_spend(0.5, 5.0));
        assert_eq!(bucket.level(100.0), 20.0);
    }
}
