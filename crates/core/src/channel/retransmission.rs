//! Retransmission: which segments of the reliable stream are in flight, and which must be sent again.
//!
//! QUIC's own streams would know nothing of the budget, and would not outlive their connection.

use std::collections::VecDeque;
use std::ops::Range;

use super::loss::{Verdict, Verdicts};
use crate::time::Seconds;

/// The timeout doubles at most this many times.
const MAX_DOUBLINGS: i32 = 2;

#[derive(Debug)]
struct Segment {
    bytes: Range<u64>,
    /// The packet that has it, and when that left.
    sequence: i64,
    sent_at: Seconds,
}

#[derive(Debug, Default)]
pub(super) struct Retransmitter {
    /// In the order in which they left.
    segments: VecDeque<Segment>,
    /// The earliest first.
    lost: VecDeque<Range<u64>>,
    /// The end of the last segment that was lost.
    lost_until: u64,
    /// How many timeouts there have been in a row.
    timeouts: i32,
    timed_out_at: Seconds,
}

impl Retransmitter {
    pub fn lost_bytes(&self) -> usize {
        self.lost.iter().map(|bytes| (bytes.end - bytes.start) as usize).sum()
    }

    /// Up to `most` of the earliest bytes that must be sent again.
    pub fn take_lost(&mut self, most: usize) -> Option<Range<u64>> {
        let Range { start, end } = self.lost.pop_front()?;
        let cut = end.min(start + most as u64);
        if cut < end {
            self.lost.push_front(cut..end);
        }
        Some(start..cut)
    }

    /// Whether a peer that has so many bytes may still be waiting for some that were lost.
    pub fn has_gap(&self, received: u64) -> bool {
        received < self.lost_until
    }

    pub fn sent(&mut self, bytes: Range<u64>, sequence: i64, now: Seconds) {
        self.segments.push_back(Segment { bytes, sequence, sent_at: now });
    }

    /// Applies the verdicts of a header, from a peer that has the first `received` bytes.
    pub fn acknowledged(&mut self, verdicts: &Verdicts, received: u64) {
        let verdict = |segment: &Segment| verdicts.on(segment.sequence, segment.sent_at);
        let count = self.segments.len();
        self.segments
            .retain_mut(|it| trim(&mut it.bytes, received) && verdict(it) != Verdict::Delivered);
        if self.segments.len() < count {
            self.timeouts = 0;
        }
        while let Some(segment) = self.segments.pop_front_if(|it| verdict(it) == Verdict::Lost) {
            self.lose(segment);
        }
        self.lost.retain_mut(|bytes| trim(bytes, received));
    }

    /// When the oldest segment times out, if no later packet is acknowledged by then.
    pub fn timeout_at(&self, wait: Seconds) -> Seconds {
        let wait = wait * 2f64.powi(self.timeouts.min(MAX_DOUBLINGS));
        self.segments
            .front()
            .map_or(f64::INFINITY, |oldest| oldest.sent_at.max(self.timed_out_at) + wait)
    }

    /// Declares the oldest segment lost. The acknowledgement of its copy gives the verdicts on
    /// the others.
    pub fn time_out(&mut self, now: Seconds) {
        self.timeouts = self.timeouts.saturating_add(1);
        self.timed_out_at = now;
        if let Some(segment) = self.segments.pop_front() {
            self.lose(segment);
        }
    }

    fn lose(&mut self, Segment { bytes, .. }: Segment) {
        self.lost_until = self.lost_until.max(bytes.end);
        self.lost.insert(self.lost.partition_point(|other| other.start < bytes.start), bytes);
    }
}

/// Leaves out what has been received, and returns whether anything is left.
fn trim(bytes: &mut Range<u64>, received: u64) -> bool {
    bytes.start = bytes.start.max(received);
    !bytes.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_segment_that_is_well_overtaken_or_long_unanswered_is_sent_again() {
        let mut retransmitter = Retransmitter::default();
        (1..=4).for_each(|at| retransmitter.sent(10 * at..10 * at + 10, at as i64, at as f64));
        retransmitter.acknowledged(&Verdicts::only(2), 0);
        assert_eq!(retransmitter.lost_bytes(), 0);
        retransmitter.acknowledged(&Verdicts::only(3), 0);
        assert_eq!(
            [6, 6, 6].map(|most| retransmitter.take_lost(most)),
            [Some(10..16), Some(16..20), None]
        );
        assert_eq!(retransmitter.timeout_at(1.0), 5.0);
        retransmitter.time_out(5.1);
        assert_eq!(retransmitter.take_lost(99), Some(40..50));
    }
}
