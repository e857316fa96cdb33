//! The rules' fixed steps.

use std::collections::BTreeMap;

use crate::Error;
use crate::checks::check_range;
use crate::limits::MAX_TIMERS;
use crate::time::Seconds;

/// Steps that are longer overdue than this are skipped.
const MAX_OVERDUE: Seconds = 0.25;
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
}

#[derive(Debug, Default)]
pub(super) struct Timers {
    timers: BTreeMap<TimerId, Timer>,
    last: u32,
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
        self.timers.insert(TimerId(self.last), Timer { period, due: now + period });
        Ok(TimerId(self.last))
    }

    pub fn cancel(&mut self, id: TimerId) {
        self.timers.remove(&id);
    }

    /// Skips the steps that a stall has left too far behind, but never a timer's last.
    pub fn begin_update(&mut self, now: Seconds) {
        for Timer { period, due } in self.timers.values_mut() {
            let late = now - *due;
            let skipped = ((late - MAX_OVERDUE) / *period).ceil().min((late / *period).floor());
            *due += skipped.max(0.0) * *period;
        }
    }

    pub fn next_due(&self) -> Option<Seconds> {
        self.timers.values().map(|timer| timer.due).reduce(f64::min)
    }

    /// The earliest step that is due, and when it was.
    pub fn take_due(&mut self, now: Seconds) -> Option<(TimerId, Seconds)> {
        let (&id, timer) = self.timers.iter_mut().min_by(|a, b| a.1.due.total_cmp(&b.1.due))?;
        let due = Some(timer.due).filter(|&due| due <= now + ROUNDING)?;
        timer.due += timer.period;
        Some((id, due.min(now)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(timers: &mut Timers, now: Seconds) -> Vec<u32> {
        timers.begin_update(now);
        std::iter::from_fn(|| timers.take_due(now)).map(|(id, _)| id.get()).collect()
    }

    #[test]
    fn steps_come_in_the_order_of_their_times() {
        let mut timers = Timers::default();
        [0.07, 0.1].into_iter().for_each(|period| _ = timers.start(period, 0.0));
        assert_eq!(steps(&mut timers, 0.069), []);
        assert_eq!(steps(&mut timers, 0.21), [1, 2, 1, 2, 1]);
    }

    #[test]
    fn after_a_stall_a_quarter_of_a_second_is_made_up_and_a_slow_timer_steps_once() {
        let mut timers = Timers::default();
        [0.02, 3.0].into_iter().for_each(|period| _ = timers.start(period, 0.0));
        let after = steps(&mut timers, 10.005);
        assert_eq!((after[0], after.len()), (2, 14));
    }
}
