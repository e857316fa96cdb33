//! Loss detection: which sent packets were delivered, and which lost. Congestion control reads the result.

use std::collections::VecDeque;

use super::acks::Window;
use crate::time::Seconds;

/// A header speaks of this many packets before its newest.
const REACH: i64 = 16;
/// A packet is lost if this many have come ahead of it, and no later header can say otherwise.
const OVERTAKERS: i64 = 8;
const MAX_OPEN: usize = 4096;
/// The rate of loss is that of about this many packets.
const LOSS_MEMORY: i64 = 256;

/// What has been learnt since the last time of asking.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Feedback {
    /// Delivered or lost.
    pub packets: u32,
    pub bytes: u32,
    pub delivered_bytes: u32,
    /// Runs of lost packets. An outage is one, however long.
    pub gaps: u32,
}

#[derive(Debug)]
struct Open {
    sent_at: Seconds,
    bytes: u32,
    /// What the headers so far suggest, or `None` if none has spoken of it.
    lost: Option<bool>,
}

#[derive(Debug, Default)]
pub(super) struct LossDetector {
    /// The packets after `settled`.
    open: VecDeque<Open>,
    settled: i64,
    in_gap: bool,
    feedback: Feedback,
    loss: f64,
}

impl LossDetector {
    /// Counts the next packet.
    pub fn sent(&mut self, bytes: usize, now: Seconds) {
        if self.open.len() == MAX_OPEN {
            self.settle_oldest();
        }
        self.open.push_back(Open { sent_at: now, bytes: bytes as u32, lost: None });
    }

    /// A packet is lost once one that left more than `reordering` after it has come.
    pub fn acknowledged(&mut self, packets: Window, reordering: Seconds) {
        let newest = packets.newest();
        let index = usize::try_from(newest - self.settled - 1).ok();
        let Some(newest_at) = index.and_then(|index| self.open.get(index)).map(|it| it.sent_at)
        else {
            return;
        };
        let mut waiting = false;
        for sequence in self.settled + 1..=newest {
            let open = &mut self.open[(sequence - self.settled - 1) as usize];
            if newest - sequence <= REACH {
                let (missing, overdue) =
                    (!packets.contains(sequence), newest_at - open.sent_at > reordering);
                open.lost = Some(missing && (overdue || newest - sequence >= OVERTAKERS));
                waiting |= missing && !overdue;
            }
            if !waiting {
                self.settle_oldest();
            }
        }
    }

    /// The share of recent packets that were lost.
    pub fn loss(&self) -> f64 {
        self.loss
    }

    pub fn take_feedback(&mut self) -> Feedback {
        std::mem::take(&mut self.feedback)
    }

    fn settle_oldest(&mut self) {
        let Some(Open { bytes, lost, .. }) = self.open.pop_front() else { return };
        self.settled += 1;
        // Either it was lost in a long run, or the headers about it were.
        let Some(lost) = lost else { return };
        let (feedback, was_in_gap) =
            (&mut self.feedback, std::mem::replace(&mut self.in_gap, lost));
        self.loss += (f64::from(u8::from(lost)) - self.loss)
            / self.settled.clamp(LOSS_MEMORY / 4, LOSS_MEMORY) as f64;
        feedback.packets = feedback.packets.saturating_add(1);
        feedback.bytes = feedback.bytes.saturating_add(bytes);
        feedback.gaps = feedback.gaps.saturating_add((lost && !was_in_gap).into());
        feedback.delivered_bytes =
            feedback.delivered_bytes.saturating_add(if lost { 0 } else { bytes });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends ten packets `spacing` apart, and has them acknowledged in this order.
    fn feedback(spacing: Seconds, arrivals: &[i64]) -> Feedback {
        let (mut loss_detector, mut window) = (LossDetector::default(), Window::default());
        (0..10).for_each(|index| loss_detector.sent(100, f64::from(index) * spacing));
        for &sequence in arrivals {
            window.insert(sequence);
            loss_detector.acknowledged(window, 0.04);
        }
        loss_detector.take_feedback()
    }

    #[test]
    fn a_run_of_losses_is_one_gap_and_a_late_packet_is_none() {
        let with =
            |delivered_bytes, gaps| Feedback { packets: 10, bytes: 1000, delivered_bytes, gaps };
        assert_eq!(feedback(0.05, &[1, 5, 6, 8, 9, 10]), with(600, 2));
        assert_eq!(feedback(0.001, &[1, 3, 4, 2, 10, 5, 6, 7, 8, 9]), with(1000, 0));
    }

    #[test]
    fn packets_that_no_header_speaks_of_do_not_count_as_delivered() {
        let (mut loss_detector, mut window) = (LossDetector::default(), Window::default());
        (0..40).for_each(|index| loss_detector.sent(100, f64::from(index) * 0.05));
        window.insert(40);
        loss_detector.acknowledged(window, 0.04);
        assert_eq!(loss_detector.take_feedback().delivered_bytes, 100);
    }
}
