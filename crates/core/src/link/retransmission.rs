//! Retransmission: which segments of the reliable stream are in flight, and which must be sent again.
//!
//! QUIC's own streams would know nothing of the budget, and would not outlive their connection.

use std::collections::VecDeque;
use std::ops::Range;

use super::acks::Acknowledged;
use crate::time::Seconds;

/// The wait for an answer doubles this many times, and no more.
const MOST_DOUBLINGS: i32 = 2;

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
    troubled_until: u64,
    /// How often in a row the wait for an answer has run out, and when it last did.
    timeouts: (i32, Seconds),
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
    pub fn is_troubled(&self, received: u64) -> bool {
        received < self.troubled_until
    }

    pub fn sent(&mut self, bytes: Range<u64>, sequence: i64, now: Seconds) {
        self.segments.push_back(Segment { bytes, sequence, sent_at: now });
    }

    /// Takes a header from a peer that has the first `received` bytes. A segment is lost if a packet
    /// that left more than `reordering` after it has come.
    pub fn acknowledged(&mut self, header: &Acknowledged, received: u64, reordering: Seconds) {
        let count = self.segments.len();
        self.segments.retain_mut(|it| {
            trim(&mut it.bytes, received) && !header.packets.contains(it.sequence)
        });
        if self.segments.len() < count {
            self.timeouts.0 = 0;
        }
        let is_overtaken = |it: &mut Segment| {
            it.sequence < header.packets.newest() && header.sent_at - it.sent_at > reordering
        };
        while let Some(segment) = self.segments.pop_front_if(is_overtaken) {
            self.lose(segment);
        }
        self.lost.retain_mut(|bytes| trim(bytes, received));
    }

    /// When the oldest segment will have gone unanswered for too long, with nothing later to tell of it.
    pub fn overdue_at(&self, wait: Seconds) -> Seconds {
        let (count, last) = self.timeouts;
        let wait = wait * 2f64.powi(count.min(MOST_DOUBLINGS));
        self.segments.front().map_or(f64::INFINITY, |oldest| oldest.sent_at.max(last) + wait)
    }

    /// Gives up on the oldest segment. The answer to its copy will tell of the others.
    pub fn time_out(&mut self, now: Seconds) {
        self.timeouts = (self.timeouts.0.saturating_add(1), now);
        self.segments.pop_front().into_iter().for_each(|segment| self.lose(segment));
    }

    fn lose(&mut self, Segment { bytes, .. }: Segment) {
        self.troubled_until = self.troubled_until.max(bytes.end);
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
    use crate::link::acks::Window;

    fn acknowledge(retransmitter: &mut Retransmitter, sequence: i64) {
        let mut packets = Window::default();
        packets.insert(sequence);
        let header =
            Acknowledged { sequence: 1, advance: 1, packets, sent_at: sequence as f64, echo: None };
        retransmitter.acknowledged(&header, 0, 1.5);
    }

    #[test]
    fn only_a_segment_that_is_well_overtaken_or_long_unanswered_is_sent_again() {
        let mut retransmitter = Retransmitter::default();
        (1..=4).for_each(|at| retransmitter.sent(10 * at..10 * at + 10, at as i64, at as f64));
        acknowledge(&mut retransmitter, 2);
        assert_eq!(retransmitter.lost_bytes(), 0);
        acknowledge(&mut retransmitter, 3);
        assert_eq!(
            [6, 6, 6].map(|most| retransmitter.take_lost(most)),
            [Some(10..16), Some(16..20), None]
        );
        assert_eq!(retransmitter.overdue_at(1.0), 5.0);
        retransmitter.time_out(5.1);
        assert_eq!(retransmitter.take_lost(99), Some(40..50));
    }
}
