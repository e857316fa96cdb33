//! Sequence numbers and acknowledgements of state packets.

use crate::time::{Clocks, Seconds, from_jiffies, to_jiffies};
use crate::wire::Malformed;
use crate::wire::bytes::unwrap;
use crate::wire::header::{Header, MAX_ACK_DELAY_JIFFIES, SEQUENCE_BITS};

/// How many of our packets' send times are remembered: two seconds' worth.
const SENT_TIMES: usize = 128;

/// A set of recent sequence numbers. They start at 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Window {
    newest: i64,
    /// Bit n stands for `newest - n`.
    bits: u64,
}

impl Window {
    pub fn insert(&mut self, sequence: i64) {
        if sequence > self.newest {
            self.bits = self.aligned_to(sequence);
            self.newest = sequence;
        }
        self.bits |= Self { newest: sequence, bits: 1 }.aligned_to(self.newest);
    }

    pub fn overlaps(self, other: Self) -> bool {
        let newest = self.newest.max(other.newest);
        self.aligned_to(newest) & other.aligned_to(newest) != 0
    }

    pub fn newest(self) -> i64 {
        self.newest
    }

    pub fn contains(self, sequence: i64) -> bool {
        self.overlaps(Self { newest: sequence, bits: 1 })
    }

    /// Whether `sequence` is neither in the set nor too old to tell.
    fn lacks(self, sequence: i64) -> bool {
        sequence > self.newest - 64 && !self.contains(sequence)
    }

    fn aligned_to(self, newest: i64) -> u64 {
        self.bits.unbounded_shl((newest - self.newest).min(64) as u32)
    }
}

/// What a new packet's header says.
#[derive(Debug)]
pub(super) struct Acknowledged {
    pub sequence: i64,
    /// By how much the newest sequence number grew: more than 1 if packets are missing.
    pub advance: i64,
    pub packets: Window,
    /// The round trip of the newest of them, without the time for which the peer delayed its ack.
    pub round_trip: Option<Seconds>,
}

#[derive(Debug)]
pub(super) struct Acks {
    last_sent: i64,
    sent_at: [Seconds; SENT_TIMES],
    /// Our newest packet that is acknowledged.
    answered: i64,
    /// The count of received stream bytes that we last stated, and the first packet that stated it.
    stated: u64,
    stated_in: i64,
    seen: Window,
    accepted: Window,
    newest_accepted_at: Seconds,
}

impl Default for Acks {
    fn default() -> Self {
        Self {
            last_sent: 0,
            sent_at: [0.0; SENT_TIMES],
            answered: 0,
            stated: 0,
            stated_in: 0,
            seen: Window::default(),
            accepted: Window::default(),
            newest_accepted_at: f64::NEG_INFINITY,
        }
    }
}

impl Acks {
    pub fn last_sent(&self) -> i64 {
        self.last_sent
    }

    pub fn unanswered(&self) -> i64 {
        self.last_sent - self.answered
    }

    pub fn has_heard(&self) -> bool {
        self.seen.newest > 0
    }

    pub fn next_header(&mut self, clocks: Clocks, received: u64) -> Header {
        let now = clocks.local;
        self.last_sent += 1;
        if self.stated != received {
            self.stated = received;
            self.stated_in = self.last_sent;
        }
        let is_known = self.stated_in <= self.answered;
        self.sent_at[self.last_sent as usize % SENT_TIMES] = now;
        let ack_delay = to_jiffies(now - self.newest_accepted_at).max(0) as usize;
        Header {
            sequence: self.last_sent as u16,
            time: to_jiffies(clocks.server) as u32,
            ack: self.accepted.newest as u16,
            earlier: (self.accepted.bits >> 1) as u16,
            received: (!is_known).then_some(received as u16),
            ack_delay: ack_delay.min(MAX_ACK_DELAY_JIFFIES),
            ack_can_wait: false,
        }
    }

    /// `None` for a duplicate, or a packet so late that it might be one.
    pub fn read(
        &mut self,
        header: &Header,
        arrival: Seconds,
    ) -> Result<Option<Acknowledged>, Malformed> {
        let sequence = unwrap(header.sequence.into(), SEQUENCE_BITS, self.seen.newest);
        if sequence < 1 || !self.seen.lacks(sequence) {
            return Ok(None);
        }
        let advance = (sequence - self.seen.newest).max(0);
        self.seen.insert(sequence);

        let ack = self.last_sent
            - (self.last_sent - i64::from(header.ack)).rem_euclid(1 << SEQUENCE_BITS);
        if ack < 0 {
            return Err(Malformed("an acknowledgement of a packet that was never sent"));
        }
        self.answered = self.answered.max(ack);
        let packets = Window { newest: ack, bits: u64::from(header.earlier) << 1 | 1 };
        let timed = header.ack_delay < MAX_ACK_DELAY_JIFFIES
            && ack > (self.last_sent - SENT_TIMES as i64).max(0);
        let round_trip = timed.then(|| {
            arrival
                - self.sent_at[ack as usize % SENT_TIMES]
                - from_jiffies(header.ack_delay as i64)
        });
        Ok(Some(Acknowledged { sequence, advance, packets, round_trip }))
    }

    /// Has a packet acknowledged, so that the peer stops sending what was in it.
    pub fn accept(&mut self, sequence: i64, arrival: Seconds) {
        if sequence > self.accepted.newest {
            self.newest_accepted_at = arrival;
        }
        self.accepted.insert(sequence);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::bytes::Reader;

    fn only(sequence: i64) -> Window {
        Window { newest: sequence, bits: 1 }
    }

    /// The header that `from` sends next, as its peer reads it.
    fn header(from: &mut Acks, now: Seconds, received: u64) -> Header {
        let mut bytes = Vec::new();
        from.next_header(Clocks { local: now, server: 0.0 }, received).write(&mut bytes);
        Header::read(&mut Reader(&bytes)).unwrap()
    }

    #[test]
    fn accepted_packets_are_acknowledged_and_timed_across_the_wrap() {
        let (mut a, mut b) = (Acks::default(), Acks::default());
        for sequence in 1..70_000 {
            let now = sequence as f64;
            let there = b.read(&header(&mut a, now, 0), now + 0.02);
            let accepted = sequence % 3 != 0;
            if accepted {
                b.accept(there.unwrap().unwrap().sequence, now + 0.02);
            }
            let back = a.read(&header(&mut b, now + 0.1, 0), now + 0.12);
            let back = back.unwrap().unwrap();
            assert_eq!(back.packets.overlaps(only(sequence)), accepted);
            assert_eq!(back.round_trip.is_some(), accepted);
            assert!(back.round_trip.is_none_or(|time| (time - 0.04).abs() < 1e-6));
        }
    }

    #[test]
    fn a_late_packet_is_taken_once() {
        let (mut a, mut b) = (Acks::default(), Acks::default());
        let [first, second] = [(); 2].map(|()| header(&mut a, 0.0, 0));
        let taken = [second, first, first, second].map(|h| b.read(&h, 0.0).unwrap().is_some());
        assert_eq!(taken, [true, true, false, false]);
    }

    #[test]
    fn the_streams_progress_is_stated_until_the_peer_has_heard_it() {
        let (mut a, mut b) = (Acks::default(), Acks::default());
        let stated = [0, 7, 7].map(|received| header(&mut a, 0.0, received).received);
        assert_eq!(stated, [None, Some(7), Some(7)]);
        for (heard, stated) in [(1, Some(7)), (3, None)] {
            b.accept(heard, 0.0);
            a.read(&header(&mut b, 0.0, 0), 0.0).unwrap();
            assert_eq!(header(&mut a, 0.0, 7).received, stated);
        }
    }
}
