//! How far a client is behind with reliable events.
//!
//! Those may not be dropped, so when they come faster than a client can take them, something must
//! give. It is their senders who are made to wait. The receiver goes only if it has all but stopped
//! reading, since it would otherwise hold up its room for ever.

use std::collections::VecDeque;

use crate::limits::MAX_QUEUED_FOR_CLIENT;
use crate::time::Seconds;
use crate::{Cause, Reason};

/// With more than this of other clients' events waiting, their senders are held back.
const HIGH_WATER: usize = 256 << 10;
/// A client that is that far behind must take this much in each spell: 2,000 bytes a second, or
/// a quarter of its budget.
const LEAST_PER_S: f64 = 2000.0;
const SPELL: Seconds = 10.0;
/// Held back, senders can still each add a window. This is for hundreds of them.
const MOST: usize = 4 * MAX_QUEUED_FOR_CLIENT;

#[derive(Debug, Default)]
pub(super) struct Backlog {
    /// The end in the stream, and the size, of each event from another client.
    relayed: VecDeque<(u64, usize)>,
    relayed_bytes: usize,
    /// While it is far behind: when the present spell began, and what it had taken by then.
    spell: Option<(Seconds, u64)>,
}

/// How a client's stream stands.
#[derive(Debug, Clone, Copy)]
pub(super) struct Progress {
    pub taken: u64,
    pub waiting: usize,
    pub budget_per_s: f64,
    /// A stall may last this long, so each spell is that much longer.
    pub timeout: Seconds,
}

impl Backlog {
    pub fn note_relayed(&mut self, end: u64, bytes: usize) {
        self.relayed.push_back((end, bytes));
        self.relayed_bytes += bytes;
    }

    pub fn is_swamped(&self) -> bool {
        self.relayed_bytes > HIGH_WATER
    }

    /// An error is the reason why the client must go.
    pub fn review(&mut self, progress: Progress, now: Seconds) -> Result<(), Reason> {
        let Progress { taken, waiting, budget_per_s, timeout } = progress;
        while let Some((_, bytes)) = self.relayed.pop_front_if(|(end, _)| *end <= taken) {
            self.relayed_bytes -= bytes;
        }
        let least = (LEAST_PER_S.min(budget_per_s / 4.0) * SPELL) as u64;
        self.spell =
            self.spell.filter(|&(_, before)| taken < before + least).or(Some((now, taken)));
        self.spell = self.spell.filter(|_| waiting > HIGH_WATER);
        if waiting > MOST || self.spell.is_some_and(|(began, _)| now - began > SPELL + timeout) {
            let text =
                format!("fell {waiting} bytes of reliable data behind, and was not catching up");
            return Err(Reason::new(Cause::Limit, text));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_that_is_far_behind_stays_for_as_long_as_it_keeps_reading() {
        let goes_after = |per_s: u64| {
            let mut backlog = Backlog::default();
            let progress =
                |taken| Progress { taken, waiting: 8 << 20, budget_per_s: 64e3, timeout: 10.0 };
            (0..600).find(|&now| backlog.review(progress(per_s * now), now as f64).is_err())
        };
        assert_eq!([goes_after(100), goes_after(2000)], [Some(21), None]);
    }
}
