//! The time that each frame shows, and the packets that had arrived by then.

use std::collections::VecDeque;

use crate::clock::Clock;
use crate::replica::Frame;
use crate::time::{Seconds, remaining};
use crate::wire::message::{MAX_RECEIPTS, RECEIPT_LIFE};

/// While the server is silent, entities are dead reckoned for this long. Then the drawn time slows
/// to a stop.
const TRUSTED_SILENCE: Seconds = 0.7;
/// Stopping takes about this long.
const COAST: Seconds = 0.15;
/// How quickly the drawn time catches up when the link is back.
const CATCH_UP_HALF_LIFE: Seconds = 0.12;
/// Any more than this is skipped instead.
const MAX_CATCH_UP: Seconds = 1.5;

#[derive(Debug, Default)]
pub(super) struct Timeline {
    pub clock: Clock,
    /// Server time at the last frame.
    drawn_at: Seconds,
    /// The server time that the game reads. When the clock steps back, this stands still until it
    /// catches up.
    pub server_time: Seconds,
    /// The time that the last frame showed: less than that while the link is silent.
    pub shown: Seconds,
    receipts: VecDeque<(i64, Seconds)>,
}

impl Timeline {
    pub fn new(clock: Clock) -> Self {
        let now = clock.server_time();
        Self { clock, drawn_at: now, server_time: now, shown: now, receipts: VecDeque::new() }
    }

    /// Moves the clock on to local time `now`, and returns by how much it had to step.
    pub fn advance(&mut self, now: Seconds) -> Seconds {
        let step = self.clock.advance(now);
        if step != 0.0 {
            self.drawn_at += step;
            self.shown += step;
            self.receipts.clear();
        }
        step
    }

    pub fn next_frame(&mut self, silence: Seconds, half_life: Seconds) -> Frame {
        let now = self.clock.server_time().max(self.drawn_at);
        let elapsed = now - self.drawn_at;
        let overdue = (silence - TRUSTED_SILENCE).max(0.0);
        let held_back = overdue - COAST * (1.0 - (-overdue / COAST).exp());
        let catching_up =
            (self.drawn_at - self.shown).min(MAX_CATCH_UP) * remaining(elapsed, CATCH_UP_HALF_LIFE);

        self.drawn_at = now;
        self.server_time = now.max(self.server_time);
        self.shown = self.shown.max(now - held_back.max(catching_up));
        Frame { time: self.shown, elapsed, fade: remaining(elapsed, half_life) }
    }

    /// Notes that a packet with updates came since the last frame.
    pub fn note_receipt(&mut self, sequence: i64) {
        if self.receipts.len() == MAX_RECEIPTS {
            self.receipts.pop_front();
        }
        self.receipts.push_back((sequence, self.shown));
    }

    pub fn forget_receipts(&mut self) {
        self.receipts.clear();
    }

    pub fn receipts(&self) -> impl Iterator<Item = (i64, Seconds)> {
        self.receipts.iter().copied().filter(|&(_, time)| self.shown - time < RECEIPT_LIFE)
    }
}
