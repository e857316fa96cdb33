//! The rules' fixed steps.

use std::collections::BTreeMap;

use crate::Error;
use crate::checks::check_range;
use crate::limits::MAX_TIMERS;
use crate::time::Seconds;

/// A timer falls no further behind than this, unless its period is longer. Then it loses no step.
const MAX_OVERDUE: Seconds = 0.25;
/// A timer catches up for at most this long in one update, so that it does not hold up the clients.
const MAX_CATCH_UP: Seconds = 0.05;
/// A clock that is stepped by the same period must not miss a step by its rounding.
const ROUNDING: Seconds = 1e-5;

/// A fixed step that a server has been asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TimerId(u32);

impl TimerId {
    /// The id with this number.
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// Its number. No timer has 0.
    pub const fn get(self) -> u32 {
        self.0
    }
}

#[derive(Debug)]
struct Timer {
    period: Seconds,
    due: Seconds,
    /// How long its steps have taken in this update.
    spent: Seconds,
    /// Whether its further steps wait for the next update.
    is_paused: bool,
}

#[derive(Debug, Default)]
pub(super) struct Timers {
    timers: BTreeMap<TimerId, Timer>,
    last: u32,
    /// The step that the rules are running, and when it began by the real clock.
    running: Option<(TimerId, Seconds)>,
    /// The steps that have been skipped and not yet counted: less than one.
    skipped: f64,
}

impl Timers {
    pub fn start(&mut self, period: Seconds, now: Seconds) -> Result<TimerId, Error> {
        check_range("a step's length in seconds", period, 0.001..=86_400.0)?;
        if self.timers.len() == MAX_TIMERS {
            return Err(Error::Limit(format!(
                "a server has at most {MAX_TIMERS} timers: cancel some"
            )));
        }
        self.last = self.last % u32::MAX + 1;
        self.timers.insert(
            TimerId(self.last),
            Timer { period, due: now + period, spent: 0.0, is_paused: false },
        );
        Ok(TimerId(self.last))
    }

    pub fn cancel(&mut self, id: TimerId) {
        self.timers.remove(&id);
    }

    pub fn cancel_all(&mut self) {
        self.timers.clear();
    }

    /// Moves up the timers that are too far behind, and returns how many steps that skips. They move by
    /// any fraction of a step, so steps that overrun are still evenly spaced.
    pub fn begin_update(&mut self, now: Seconds) -> u64 {
        for timer in self.timers.values_mut() {
            timer.spent = 0.0;
            timer.is_paused = false;
            if timer.period <= MAX_OVERDUE {
                let excess = (now - MAX_OVERDUE - timer.due).max(0.0);
                timer.due += excess;
                self.skipped += excess / timer.period;
            }
        }
        let whole = self.skipped.floor();
        self.skipped -= whole;
        whole as u64
    }

    pub fn next_due(&self) -> Option<Seconds> {
        self.timers.values().map(|timer| timer.due).reduce(f64::min)
    }

    /// The earliest step that is due, and when it was.
    pub fn take_due(
        &mut self,
        now: Seconds,
        clock: impl Fn() -> Seconds,
    ) -> Option<(TimerId, Seconds)> {
        let ready = self.timers.iter_mut().filter(|(_, timer)| !timer.is_paused);
        let (&id, timer) = ready.min_by(|a, b| a.1.due.total_cmp(&b.1.due))?;
        let due = Some(timer.due).filter(|&due| due <= now + ROUNDING)?;
        timer.due += timer.period;
        self.running = Some((id, clock()));
        Some((id, due.min(now)))
    }

    /// Notes that the last step has ended. One that took longer than its period could never catch up.
    pub fn finish_step(&mut self, clock: Seconds) {
        if let Some((id, began)) = self.running.take()
            && let Some(timer) = self.timers.get_mut(&id)
        {
            timer.spent += clock - began;
            timer.is_paused = clock - began >= timer.period || timer.spent >= MAX_CATCH_UP;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timers<const N: usize>(periods: [Seconds; N]) -> Timers {
        let mut timers = Timers::default();
        for period in periods {
            timers.start(period, 0.0).unwrap();
        }
        timers
    }

    /// An update's steps. Those of the first timer each take `cost`.
    fn steps(timers: &mut Timers, now: Seconds, cost: Seconds) -> Vec<u32> {
        timers.begin_update(now);
        let step = || {
            let (id, _) = timers.take_due(now, || 0.0)?;
            timers.finish_step(if id.get() == 1 { cost } else { 0.0 });
            Some(id.get())
        };
        std::iter::from_fn(step).collect()
    }

    #[test]
    fn steps_come_in_the_order_of_their_times() {
        let timers = &mut timers([0.07, 0.1]);
        assert_eq!(steps(timers, 0.069, 0.0), []);
        assert_eq!(steps(timers, 0.21, 0.0), [1, 2, 1, 2, 1]);
    }

    #[test]
    fn after_a_stall_a_quarter_of_a_second_is_made_up_and_a_slow_timer_loses_nothing() {
        let after = steps(&mut timers([0.02, 3.0]), 10.005, 0.0);
        assert_eq!((&after[..4], after.len()), (&[2, 2, 2, 1][..], 3 + 13));
    }

    #[test]
    fn a_step_that_overruns_comes_once_an_update_and_the_others_keep_their_rate() {
        let timers = &mut timers([0.02, 0.02]);
        assert_eq!(steps(timers, 0.07, 0.021), [1, 2, 2, 2]);
        assert_eq!(steps(timers, 0.2, 0.019).iter().filter(|&&id| id == 1).count(), 3);
    }
}
