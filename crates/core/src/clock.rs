//! Clock synchronisation: a client's estimate of server time.
//!
//! Every packet from the server has a timestamp and acknowledges one of ours. That gives a sample
//! of the clock's offset, which is wrong by half the difference between the two one-way delays. We
//! average the samples with the shorter round trips, and slew towards the result.

use std::collections::VecDeque;

use crate::time::Seconds;

/// For this long after a join, both ends send a packet whenever they can, to set the client's clock.
pub(crate) const WARM_UP: Seconds = 1.0;
/// Longer averages more noise away; shorter follows drift more closely.
const WINDOW: Seconds = 8.0;
const MAX_SAMPLES: usize = 512;
/// The clock slews quickly while it has fewer samples than this, or an error above
/// [`FAST_SLEW_ABOVE`].
const WARM_UP_SAMPLES: usize = 30;
const FAST_SLEW_ABOVE: Seconds = 0.04;
/// A clock that is this far behind is stepped forward at once.
const STEP_ABOVE: Seconds = 0.25;
/// A clock that is this far ahead is stepped back. That happens only after the server's clock has
/// slept.
const STEP_BACK_ABOVE: Seconds = 0.35;
/// After this many outliers in a row, the estimate starts again.
const MAX_OUTLIERS: u32 = 3;
/// A packet that seems to come from this far in the future shows that our clock has slept.
const FUTURE: Seconds = 0.05;

#[derive(Debug, Clone, Copy)]
struct ClockSample {
    at: Seconds,
    offset: Seconds,
    round_trip: Seconds,
}

#[derive(Debug, Default)]
pub(crate) struct Clock {
    local: Seconds,
    offset: Seconds,
    target: Seconds,
    samples: VecDeque<ClockSample>,
    sample_count: usize,
    outliers: u32,
    /// The usual time between two reads of the socket.
    frame: Seconds,
    round_trips: Vec<Seconds>,
}

impl Clock {
    /// Starts from a first guess that it is `server_time` at `local`.
    pub fn new(local: Seconds, server_time: Seconds) -> Self {
        let offset = server_time - local;
        Self { local, offset, target: offset, ..Self::default() }
    }

    pub fn server_time(&self) -> Seconds {
        self.local + self.offset
    }

    /// Notes the time at which a packet left the server. The server's time is at least that.
    pub fn check_not_behind(&mut self, sent: Seconds) {
        if sent - self.local > self.target + FUTURE {
            self.reset(sent - self.local);
        }
    }

    /// Handles a packet that left the server at `sent` and came at `arrival`, local time.
    pub fn observe(&mut self, sent: Seconds, arrival: Seconds, round_trip: Seconds) {
        while self.samples.len() >= MAX_SAMPLES
            || self.samples.front().is_some_and(|oldest| arrival - oldest.at > WINDOW)
        {
            self.samples.pop_front();
        }
        let offset = sent + round_trip / 2.0 - arrival;
        self.outliers = if self.is_outlier(offset, round_trip) { self.outliers + 1 } else { 0 };
        match self.outliers {
            0 => {}
            1..MAX_OUTLIERS => return,
            _ => self.reset(offset),
        }
        self.samples.push_back(ClockSample { at: arrival, offset, round_trip });
        self.sample_count += 1;
        // One sample among hundreds changes little, so most need no new estimate.
        if self.sample_count.is_multiple_of(1 + self.samples.len() / 16) {
            self.target = self.estimate();
        }
    }

    /// Handles a welcome that left the server at `sent` and has just come.
    pub fn check(&mut self, sent: Seconds, round_trip: Seconds) {
        if self.is_outlier(sent + round_trip / 2.0 - self.local, round_trip) {
            self.reset(sent - self.local);
        }
    }

    /// Moves on to local time `local`. Returns by how much the clock had to step, which is nearly
    /// always 0.
    pub fn advance(&mut self, local: Seconds) -> Seconds {
        let elapsed = local - self.local;
        self.local = local;
        self.frame += (elapsed.min(0.1) - self.frame) * 0.1;

        let error = self.target - self.offset;
        if !(-STEP_BACK_ABOVE..=STEP_ABOVE).contains(&error) {
            self.offset = self.target;
            self.reset(self.target);
            return error;
        }
        let is_fast = self.sample_count < WARM_UP_SAMPLES || error.abs() > FAST_SLEW_ABOVE;
        let (settle_time, most_per_s) = if is_fast { (0.1, 0.3) } else { (0.3, 0.05) };
        let most = most_per_s * elapsed;
        self.offset += (error * (elapsed / settle_time).min(1.0)).clamp(-most, most);
        0.0
    }

    fn is_outlier(&self, offset: Seconds, round_trip: Seconds) -> bool {
        (offset - self.target).abs() > round_trip.max(0.0) / 2.0 + STEP_BACK_ABOVE
    }

    fn reset(&mut self, target: Seconds) {
        self.samples.clear();
        self.target = target;
        self.sample_count = 0;
        self.outliers = 0;
    }

    /// Queueing delays one direction only, so slow round trips are left out. But a round trip is
    /// known only to within a frame, and a cut-off finer than that would bias the result.
    fn estimate(&mut self) -> Seconds {
        self.round_trips.clear();
        self.round_trips.extend(self.samples.iter().map(|sample| sample.round_trip));
        let count = self.round_trips.len();
        let mut quantile =
            |index| *self.round_trips.select_nth_unstable_by(index, f64::total_cmp).1;
        let slowest = quantile(count / 2).max(quantile(count / 4) + self.frame);

        let trusted = self.samples.iter().filter(|sample| sample.round_trip <= slowest);
        let (sum, count) = trusted.fold((0.0, 0.0), |(sum, count), sample| {
            (sum + (sample.offset - self.target), count + 1.0)
        });
        self.target + sum / count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a clock for 30 s against a server 100 s ahead, and returns its worst late error.
    fn worst_error(first_guess_off_by: Seconds, mut delays: impl FnMut(f64) -> (f64, f64)) -> f64 {
        let mut clock = Clock::new(0.0, 100.0 + first_guess_off_by);
        let mut worst = 0.0f64;
        for local in (1..1800).map(|frame| f64::from(frame) / 60.0) {
            let before = clock.server_time();
            clock.advance(local);
            assert!(clock.server_time() > before, "the clock stopped or ran backwards");
            let (up, down) = delays(local);
            clock.observe(100.0 + local - down, local, up + down);
            if local > 3.0 {
                worst = worst.max((clock.server_time() - 100.0 - local).abs());
            }
        }
        worst
    }

    #[test]
    fn a_bad_first_guess_is_mended_without_running_backwards() {
        for off_by in [-2.0, -0.1, 0.1, 0.3] {
            assert!(worst_error(off_by, |_| (0.02, 0.02)) < 0.001, "{off_by}");
        }
    }

    #[test]
    fn it_is_right_within_a_second_of_either_clock_sleeping() {
        for slept in [-5.0, -0.5, 0.1, 0.2, 0.8, 5.0] {
            let mut clock = Clock::new(0.0, 100.0);
            let server = |local: Seconds| 100.0 + local + if local > 20.0 { slept } else { 0.0 };
            for local in (1..=21 * 60).map(|frame| f64::from(frame) / 60.0) {
                clock.advance(local);
                clock.check_not_behind(server(local) - 0.02);
                clock.observe(server(local) - 0.02, local, 0.04);
            }
            assert!((clock.server_time() - server(21.0)).abs() < 0.025, "{slept}");
        }
    }

    #[test]
    fn queueing_in_one_direction_does_not_shift_it() {
        let mut rng = fastrand::Rng::with_seed(1);
        let queued = |_| (0.02, if rng.f64() < 0.3 { 0.05 + 0.2 * rng.f64() } else { 0.02 });
        assert!(worst_error(0.0, queued) < 0.001);
    }

    #[test]
    fn a_step_in_the_round_trip_does_not_shift_it() {
        let step = |local| if local < 10.0 { (0.025, 0.025) } else { (0.1, 0.1) };
        assert!(worst_error(0.0, step) < 0.001);
    }
}
