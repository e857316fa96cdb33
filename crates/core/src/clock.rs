//! A client's estimate of server time.
//!
//! Every packet from the server is timestamped and answers one of ours, which gives a reading of
//! the offset that is wrong by half the difference between the two one-way delays. We average
//! the readings of the quicker round trips, and slew towards the result.

use std::collections::VecDeque;

use crate::time::Seconds;

/// Longer averages more noise away; shorter follows drift more closely.
const WINDOW: Seconds = 8.0;
const MAX_READINGS: usize = 512;
/// With fewer readings than this, or a larger error than that, the clock slews boldly.
const WARM_UP_READINGS: usize = 30;
const BOLD_ABOVE: Seconds = 0.04;
/// Being this far behind is mended at once…
const STEP_ABOVE: Seconds = 0.25;
/// …and being this far ahead, which only comes of the server's clock having slept.
const STEP_BACK_ABOVE: Seconds = 0.35;
/// After this many readings in a row that the estimate cannot explain, it starts afresh.
const STRAYS: u32 = 3;
/// A packet that seems to come from this far in the future shows that our clock has slept.
const FUTURE: Seconds = 0.05;

#[derive(Debug, Clone, Copy)]
struct Reading {
    at: Seconds,
    offset: Seconds,
    round_trip: Seconds,
}

#[derive(Debug, Default)]
pub(crate) struct Clock {
    local: Seconds,
    offset: Seconds,
    target: Seconds,
    readings: VecDeque<Reading>,
    readings_ever: usize,
    strays: u32,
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

    /// Takes the time at which a packet left the server. The server's time is at least that.
    pub fn witness(&mut self, sent: Seconds) {
        if sent - self.local > self.target + FUTURE {
            self.start_afresh(sent - self.local);
        }
    }

    /// Takes a packet that left the server at `sent` and came at `arrival`, local time.
    pub fn observe(&mut self, sent: Seconds, arrival: Seconds, round_trip: Seconds) {
        while self.readings.len() >= MAX_READINGS
            || self.readings.front().is_some_and(|oldest| arrival - oldest.at > WINDOW)
        {
            self.readings.pop_front();
        }
        let offset = sent + round_trip / 2.0 - arrival;
        self.strays = if self.is_stray(offset, round_trip) { self.strays + 1 } else { 0 };
        match self.strays {
            0 => {}
            1..STRAYS => return,
            _ => self.start_afresh(offset),
        }
        self.readings.push_back(Reading { at: arrival, offset, round_trip });
        self.readings_ever += 1;
        // One reading among hundreds changes little, so most need no new estimate.
        if self.readings_ever.is_multiple_of(1 + self.readings.len() / 16) {
            self.target = self.estimate();
        }
    }

    /// Takes the answer to a greeting, which left at `sent` and has just come.
    pub fn check(&mut self, sent: Seconds, round_trip: Seconds) {
        if self.is_stray(sent + round_trip / 2.0 - self.local, round_trip) {
            self.start_afresh(sent - self.local);
        }
    }

    /// Moves on to `local`, and returns how far it had to step besides.
    pub fn advance(&mut self, local: Seconds) -> Seconds {
        let elapsed = local - self.local;
        self.local = local;
        self.frame += (elapsed.min(0.1) - self.frame) * 0.1;

        let error = self.target - self.offset;
        if !(-STEP_BACK_ABOVE..=STEP_ABOVE).contains(&error) {
            self.offset = self.target;
            self.start_afresh(self.target);
            return error;
        }
        let bold = self.readings_ever < WARM_UP_READINGS || error.abs() > BOLD_ABOVE;
        let (settle_time, most_per_s) = if bold { (0.1, 0.3) } else { (0.3, 0.05) };
        let most = most_per_s * elapsed;
        self.offset += (error * (elapsed / settle_time).min(1.0)).clamp(-most, most);
        0.0
    }

    fn is_stray(&self, offset: Seconds, round_trip: Seconds) -> bool {
        (offset - self.target).abs() > round_trip.max(0.0) / 2.0 + STEP_BACK_ABOVE
    }

    fn start_afresh(&mut self, target: Seconds) {
        self.readings.clear();
        (self.target, self.readings_ever, self.strays) = (target, 0, 0);
    }

    /// Queueing delays one direction only, so slow round trips are left out. But a round trip is
    /// only known to within a frame, and cutting inside that blur would bias the rest.
    fn estimate(&mut self) -> Seconds {
        self.round_trips.clear();
        self.round_trips.extend(self.readings.iter().map(|reading| reading.round_trip));
        let count = self.round_trips.len();
        let mut quantile =
            |index| *self.round_trips.select_nth_unstable_by(index, f64::total_cmp).1;
        let slowest = quantile(count / 2).max(quantile(count / 4) + self.frame);

        let trusted = self.readings.iter().filter(|reading| reading.round_trip <= slowest);
        let (sum, count) = trusted.fold((0.0, 0.0), |(sum, count), reading| {
            (sum + (reading.offset - self.target), count + 1.0)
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
                clock.witness(server(local) - 0.02);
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
