//! A model of a TCP connection on an emulated link.
//!
//! It has what decides when a thin stream arrives: order, delayed and selective acknowledgements, loss
//! detection by time (RFC 8985) and a congestion window. It has no handshake, and knows its round trip.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use panzer::LinkProfile;
use panzer::internal::core::emulation::DelayLine;
use panzer::internal::transport::{Delivery, Traffic};

// These are Linux's.
const ACK_DELAY: Duration = Duration::from_millis(40);
const TIMEOUT_BEYOND_RTT: Duration = Duration::from_millis(200);
const FIRST_WINDOW: f64 = 10.0;
const WINDOW_AFTER_LOSS: f64 = 0.7;
const LARGEST_PAYLOAD: usize = 1448;

/// IPv4, and TCP with timestamps.
const SEGMENT_OVERHEAD: usize = 52;
/// TLS, a WebSocket's frame and our own byte.
const MESSAGE_OVERHEAD: usize = 27;

pub(super) type Message = (Delivery, Vec<u8>);

struct Segment {
    /// With its number. A bare acknowledgement has none.
    payload: Option<(u64, Vec<Message>)>,
    next_expected: u64,
    received_early: Vec<u64>,
}

/// One end of a connection.
#[derive(Default)]
pub(super) struct End {
    pub unsent: VecDeque<Message>,
    /// In order, for the program to read.
    pub received: Vec<Message>,
    pub traffic: Traffic,
    outgoing: DelayLine<Segment>,
    next_number: u64,
    /// By their number, with when they were last sent.
    unacked: BTreeMap<u64, (Duration, Vec<Message>)>,
    /// When the latest segment that is known to have arrived was sent.
    latest_acked: Duration,
    /// In segments.
    window: f64,
    /// The window shrinks again only for the loss of a segment with this number or more.
    recovery_end: u64,
    next_expected: u64,
    received_early: BTreeMap<u64, Vec<Message>>,
    ack_due: Option<Duration>,
}

impl End {
    pub fn new() -> Self {
        Self { window: FIRST_WINDOW, ..Self::default() }
    }

    /// Takes in all that has arrived from the other end.
    pub fn receive_from(&mut self, other: &mut End, now: Duration) {
        while let Some((segment, _)) = other.outgoing.pop(now) {
            self.traffic.bytes_in += segment.size();
            self.note_acks(&segment);
            let Some((number, messages)) = segment.payload else { continue };
            let is_in_order = number == self.next_expected && self.received_early.is_empty();
            let may_wait = is_in_order && self.ack_due.is_none();
            self.ack_due = Some(if may_wait { now + ACK_DELAY } else { now });
            if number >= self.next_expected {
                self.received_early.insert(number, messages);
            }
            while let Some(messages) = self.received_early.remove(&self.next_expected) {
                self.received.extend(messages);
                self.next_expected += 1;
            }
        }
    }

    /// Sends what is overdue, what the window has room for, and any acknowledgement that is due.
    pub fn transmit(&mut self, link: &LinkProfile, now: Duration, rng: &mut fastrand::Rng) {
        let mut numbers = self.lost(link.rtt(), now);
        if numbers.iter().any(|&number| number >= self.recovery_end) {
            self.window = (self.window * WINDOW_AFTER_LOSS).max(2.0);
            self.recovery_end = self.next_number;
        }
        while !self.unsent.is_empty() && (self.unacked.len() as f64) < self.window {
            let messages = self.take_payload();
            self.unacked.insert(self.next_number, (now, messages));
            numbers.push(self.next_number);
            self.next_number += 1;
        }
        let mut payloads = Vec::new();
        for (&number, (sent_at, messages)) in &mut self.unacked {
            if numbers.contains(&number) {
                *sent_at = now;
                payloads.push(Some((number, messages.clone())));
            }
        }
        if payloads.is_empty() && self.ack_due.is_some_and(|due| due <= now) {
            payloads.push(None);
        }
        for payload in payloads {
            let received_early = self.received_early.keys().copied().collect();
            let segment = Segment { payload, next_expected: self.next_expected, received_early };
            self.traffic.bytes_out += segment.size();
            self.outgoing.push(link, now, rng, (segment, &[]));
            self.ack_due = None;
        }
    }

    fn note_acks(&mut self, segment: &Segment) {
        let has_arrived = |number: &u64, _: &mut _| {
            *number < segment.next_expected || segment.received_early.contains(number)
        };
        for (_, (sent_at, _)) in self.unacked.extract_if(.., has_arrived) {
            self.latest_acked = self.latest_acked.max(sent_at);
            self.window += 1.0 / self.window;
        }
    }

    fn lost(&self, rtt: Duration, now: Duration) -> Vec<u64> {
        let is_lost = |sent_at: Duration| match sent_at < self.latest_acked {
            true => now > sent_at + rtt + rtt / 4,
            false => now > sent_at + rtt + TIMEOUT_BEYOND_RTT,
        };
        let lost = self.unacked.iter().filter(|(_, (sent_at, _))| is_lost(*sent_at));
        lost.map(|(&number, _)| number).collect()
    }

    /// As many messages as fit a segment, and at least one.
    fn take_payload(&mut self) -> Vec<Message> {
        let sizes = self.unsent.iter().scan(0, |total, message| {
            *total += size_of_message(message);
            Some(*total)
        });
        let count = sizes.take_while(|&total| total <= LARGEST_PAYLOAD).count();
        self.unsent.drain(..count.max(1)).collect()
    }
}

impl Segment {
    fn size(&self) -> u64 {
        let messages = self.payload.iter().flat_map(|(_, messages)| messages);
        (SEGMENT_OVERHEAD + messages.map(size_of_message).sum::<usize>()) as u64
    }
}

pub(super) fn size_of_message((_, packet): &Message) -> usize {
    MESSAGE_OVERHEAD + packet.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_arrives_once_and_in_order_on_a_bad_link() {
        let (mut sender, mut receiver) = (End::new(), End::new());
        let mut rng = fastrand::Rng::with_seed(1);
        let sent: Vec<_> = (0..=255).map(|byte| (Delivery::Unreliable, vec![byte; 50])).collect();
        for ms in 0..30_000 {
            let now = Duration::from_millis(ms as u64);
            sender.unsent.extend(sent.get(ms / 50).filter(|_| ms % 50 == 0).cloned());
            sender.receive_from(&mut receiver, now);
            receiver.receive_from(&mut sender, now);
            sender.transmit(&LinkProfile::BAD, now, &mut rng);
            receiver.transmit(&LinkProfile::BAD, now, &mut rng);
        }
        assert_eq!(receiver.received, sent);
        assert!(sender.unacked.is_empty());
        assert!(sender.traffic.bytes_out > receiver.traffic.bytes_in, "nothing was lost");
    }
}
