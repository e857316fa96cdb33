//! Loss detection: the one place that decides what became of a packet.
//!
//! Each incoming header gives [`Verdicts`]. Retransmission and congestion control wait for
//! [`Verdict::Lost`], since a false alarm costs them much. Updates and delta baselines act on
//! [`Verdict::Missing`] already, since it costs them a few bytes.

use std::collections::VecDeque;

use super::acks::Window;
use crate::time::Seconds;

/// A header covers this many packets before its newest.
const ACK_RANGE: i64 = 16;
/// When a missing packet drops out of that range, it counts as lost if this many had overtaken it.
const PACKET_THRESHOLD: i64 = 8;
const MAX_IN_FLIGHT: usize = 4096;
/// The loss rate is an average over about this many packets.
const RATE_WINDOW: i64 = 256;

/// What became of one of our packets.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    /// No later packet is acknowledged either.
    InFlight,
    Delivered,
    /// A later packet has arrived, and this one has not. It may only have been overtaken.
    Missing,
    /// It is missing, and reordering cannot explain that.
    Lost,
}

/// What one header says about our packets.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Verdicts {
    pub delivered: Window,
    /// When the newest packet that was delivered was sent.
    newest_sent_at: Seconds,
    /// By how long one packet may overtake another on this link.
    reordering: Seconds,
}

impl Verdicts {
    /// The verdict on the packet with this number, which left at `sent_at`.
    pub fn on(&self, sequence: i64, sent_at: Seconds) -> Verdict {
        if self.delivered.contains(sequence) {
            Verdict::Delivered
        } else if sequence > self.delivered.newest() {
            Verdict::InFlight
        } else if self.newest_sent_at - sent_at > self.reordering {
            Verdict::Lost
        } else {
            Verdict::Missing
        }
    }

    /// For tests: one packet has arrived, on a link that reorders by up to a second. Packet n left
    /// at time n.
    #[cfg(test)]
    pub fn only(sequence: i64) -> Self {
        let mut delivered = Window::default();
        delivered.insert(sequence);
        Self { delivered, newest_sent_at: sequence as f64, reordering: 1.0 }
    }
}

/// Totals for congestion control, of the packets whose outcome has become known.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Feedback {
    pub packets: u32,
    pub bytes: u32,
    pub delivered_bytes: u32,
    /// Runs of lost packets. An outage is one, however long.
    pub gaps: u32,
}

#[derive(Debug)]
struct SentPacket {
    sent_at: Seconds,
    bytes: u32,
    /// What the headers so far suggest, or `None` if none has covered it.
    is_lost: Option<bool>,
}

#[derive(Debug, Default)]
pub(super) struct LossDetector {
    /// The packets after number `settled`, whose outcome is still open.
    in_flight: VecDeque<SentPacket>,
    settled: i64,
    newest_sent_at: Seconds,
    in_gap: bool,
    feedback: Feedback,
    rate: f64,
}

impl LossDetector {
    /// Records the next packet.
    pub fn sent(&mut self, bytes: usize, now: Seconds) {
        if self.in_flight.len() == MAX_IN_FLIGHT {
            self.settle_oldest();
        }
        self.in_flight.push_back(SentPacket { sent_at: now, bytes: bytes as u32, is_lost: None });
    }

    /// Handles the packets that a header acknowledges.
    pub fn acknowledged(&mut self, delivered: Window, reordering: Seconds) -> Verdicts {
        let newest = delivered.newest();
        let index = usize::try_from(newest - self.settled - 1).ok();
        if let Some(packet) = index.and_then(|index| self.in_flight.get(index)) {
            self.newest_sent_at = packet.sent_at;
        }
        let verdicts = Verdicts { delivered, newest_sent_at: self.newest_sent_at, reordering };

        let mut is_waiting = false;
        for sequence in self.settled + 1..=newest {
            let packet = &mut self.in_flight[(sequence - self.settled - 1) as usize];
            if newest - sequence <= ACK_RANGE {
                let verdict = verdicts.on(sequence, packet.sent_at);
                let is_far_behind =
                    verdict == Verdict::Missing && newest - sequence >= PACKET_THRESHOLD;
                packet.is_lost = Some(verdict == Verdict::Lost || is_far_behind);
                is_waiting |= verdict == Verdict::Missing;
            }
            if !is_waiting {
                self.settle_oldest();
            }
        }
        verdicts
    }

    /// The share of recent packets that were lost.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// The totals since the last call.
    pub fn take_feedback(&mut self) -> Feedback {
        std::mem::take(&mut self.feedback)
    }

    fn settle_oldest(&mut self) {
        let Some(SentPacket { bytes, is_lost, .. }) = self.in_flight.pop_front() else { return };
        self.settled += 1;
        // No header covered it: either it was lost in a long run, or those headers were.
        let Some(is_lost) = is_lost else { return };
        let starts_gap = is_lost && !self.in_gap;
        self.in_gap = is_lost;
        let window = self.settled.clamp(RATE_WINDOW / 4, RATE_WINDOW);
        self.rate += (f64::from(u8::from(is_lost)) - self.rate) / window as f64;

        let feedback = &mut self.feedback;
        feedback.packets = feedback.packets.saturating_add(1);
        feedback.bytes = feedback.bytes.saturating_add(bytes);
        feedback.gaps = feedback.gaps.saturating_add(starts_gap.into());
        if !is_lost {
            feedback.delivered_bytes = feedback.delivered_bytes.saturating_add(bytes);
        }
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
    fn a_missing_packet_is_lost_only_once_reordering_cannot_explain_it() {
        use Verdict::*;
        let verdicts = [1, 2, 3, 4].map(|sequence| Verdicts::only(3).on(sequence, sequence as f64));
        assert_eq!(verdicts, [Lost, Missing, Delivered, InFlight]);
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
