//! How long ticks take.

use std::time::Duration;

/// The upper bounds of the histogram's buckets, in seconds.
const BOUNDS: [f64; 10] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, f64::INFINITY];

#[derive(Debug, Clone, Default)]
pub struct Ticks {
    /// The server's own totals, as last seen.
    pub count: u64,
    pub time: Duration,
    counts: [u64; BOUNDS.len()],
    /// The longest tick of this second of server time, and of the one before.
    longest: [Duration; 2],
    second: u64,
}

impl Ticks {
    /// Takes in the server's totals. Ticks that were not seen one by one count as their mean.
    pub fn record(&mut self, now: Duration, (count, time): (u64, Duration)) {
        let new = count.saturating_sub(self.count);
        if new == 0 {
            return;
        }
        let each = time.saturating_sub(self.time).div_f64(new as f64);
        (self.count, self.time) = (count, time);
        self.counts[BOUNDS.partition_point(|&bound| bound < each.as_secs_f64())] += new;
        if now.as_secs() != self.second {
            (self.second, self.longest) = (now.as_secs(), [Duration::ZERO, self.longest[0]]);
        }
        self.longest[0] = self.longest[0].max(each);
    }

    /// The longest tick of the last second or two.
    pub fn longest(&self) -> Duration {
        self.longest[0].max(self.longest[1])
    }

    /// Each bucket's upper bound, and the ticks that fell in it.
    pub fn buckets(&self) -> Vec<(f64, u64)> {
        BOUNDS.into_iter().zip(self.counts).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_tick_stays_in_the_histogram_and_fades_from_the_longest() {
        let (mut ticks, ms) = (Ticks::default(), Duration::from_millis);
        ticks.record(ms(900), (1, ms(200)));
        ticks.record(ms(1100), (3, ms(204)));
        assert_eq!(ticks.longest(), ms(200));

        ticks.record(ms(2100), (4, ms(206)));
        assert!(ticks.longest() < ms(3));
        let used: Vec<_> = ticks.buckets().into_iter().filter(|&(_, count)| count > 0).collect();
        assert_eq!(used, [(0.0025, 3), (f64::INFINITY, 1)]);
    }
}
