//! A link's round-trip time, jitter, loss and traffic.

use std::time::Duration;

use crate::time::Seconds;

/// The health of one client's link, as one end sees it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct LinkStats {
    /// The round-trip time, without the time that packets wait at either end.
    pub rtt: Duration,
    /// How far a round trip usually is from `rtt`.
    pub jitter: Duration,
    /// The share of packets to this end that were lost over the last few seconds, from 0 to 1.
    pub loss: f64,
    /// Traffic from the server over the last second, with the transport's, UDP's and IP's headers.
    pub down_bytes_per_s: f64,
    /// Traffic to the server, likewise.
    pub up_bytes_per_s: f64,
}

/// Sums over whole seconds.
#[derive(Debug, Default, Clone, Copy)]
struct Period {
    bytes_in: usize,
    bytes_out: usize,
    packets_expected: f64,
    packets_in: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Meter {
    rtt: Seconds,
    jitter: Seconds,
    round_trips: u32,
    /// The last few, newest first.
    recent: [Seconds; 4],
    period_start: Seconds,
    period: Period,
    in_per_s: f64,
    out_per_s: f64,
    loss: f64,
}

impl Meter {
    pub fn new(now: Seconds) -> Self {
        Self { period_start: now, ..Self::default() }
    }

    pub fn rtt(&self) -> Seconds {
        self.rtt.max(0.0)
    }

    /// By how long one packet may plausibly overtake another.
    pub fn reordering(&self) -> Seconds {
        0.02 + 2.0 * self.jitter.min(0.1)
    }

    /// How long an acknowledgement may plausibly take, including the peer's wait for its next frame
    /// or flush.
    pub fn ack_timeout(&self) -> Seconds {
        let rtt = self.recent_rtt().map_or(0.3, |recent| recent.max(self.rtt));
        rtt + 3.0 * self.jitter + 0.08
    }

    /// The least of the last few round trips, which jitter hardly moves but a queue does.
    pub fn recent_rtt(&self) -> Option<Seconds> {
        let recent = self.recent.iter().take(self.round_trips as usize);
        recent.map(|rtt| rtt.max(0.0)).reduce(f64::min)
    }

    pub fn round_trip(&mut self, rtt: Seconds) {
        self.recent.rotate_right(1);
        self.recent[0] = rtt;
        // A plain average at first, so that the figure is usable at once.
        self.round_trips = (self.round_trips + 1).min(16);
        let share = 1.0 / f64::from(self.round_trips);
        self.rtt += (rtt - self.rtt) * share;
        self.jitter += ((rtt - self.rtt).abs() - self.jitter) * share;
    }

    pub fn packet_in(&mut self, sequence_advance: i64) {
        self.period.packets_in += 1.0;
        self.period.packets_expected += sequence_advance as f64;
    }

    pub fn bytes_in(&mut self, bytes: usize) {
        self.period.bytes_in += bytes;
    }

    pub fn bytes_out(&mut self, bytes: usize) {
        self.period.bytes_out += bytes;
    }

    pub fn advance(&mut self, now: Seconds) {
        let elapsed = now - self.period_start;
        if elapsed < 1.0 {
            return;
        }
        let Period { bytes_in, bytes_out, packets_expected, packets_in } = self.period;
        self.in_per_s = bytes_in as f64 / elapsed;
        self.out_per_s = bytes_out as f64 / elapsed;
        if packets_expected > 0.0 {
            self.loss += (1.0 - packets_in / packets_expected - self.loss) * 0.3;
        }
        (self.period_start, self.period) = (now, Period::default());
    }

    pub fn stats(&self, at_client: bool) -> LinkStats {
        let (down_bytes_per_s, up_bytes_per_s) = if at_client {
            (self.in_per_s, self.out_per_s)
        } else {
            (self.out_per_s, self.in_per_s)
        };
        LinkStats {
            rtt: Duration::from_secs_f64(self.rtt()),
            jitter: Duration::from_secs_f64(self.jitter),
            loss: self.loss.clamp(0.0, 1.0),
            down_bytes_per_s,
            up_bytes_per_s,
        }
    }
}
