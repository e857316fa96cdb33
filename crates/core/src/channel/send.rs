//! When a channel needs a packet, and how the packet's space is shared out.

use super::{Channel, Delays, UpdateSpace};
use crate::time::{Clocks, Seconds};
use crate::transport::{Delivery, Outgoing};
use crate::wire::control::Control;
use crate::wire::header::{self, MAX_HEADER_LEN};
use crate::wire::packet::{segment_overhead, write_segment};

impl Channel {
    /// Whether any message has yet to be sent for the first time.
    pub fn has_unsent(&self) -> bool {
        self.stream_out.unsent() > 0 || self.unreliable.has_unsent()
    }

    /// Whether any message could be sent now.
    pub fn has_sendable(&self) -> bool {
        self.sendable_bytes() > 0 || self.unreliable.has_unsent()
    }

    /// When its last packet left.
    pub fn sent_at(&self) -> Seconds {
        self.sent_at
    }

    /// When it next needs a packet, unless something happens before then. That may be in the past.
    pub fn next_send_at(&self, delays: Delays) -> Seconds {
        let is_low_priority =
            self.stream_out.end() == self.low_priority_end && self.retransmitter.lost_bytes() == 0;
        let stream = match (self.sendable_bytes(), is_low_priority) {
            (0, _) => f64::INFINITY,
            (_, true) => self.low_priority_since + delays.max_wait,
            (_, false) => f64::NEG_INFINITY,
        };
        let events = if self.unreliable.has_unsent() { f64::NEG_INFINITY } else { f64::INFINITY };
        (self.sent_at + delays.keep_alive)
            .min(stream)
            .min(events)
            .min(self.ack_owed_since.map_or(f64::INFINITY, |since| since + delays.ack))
            .min(self.retransmitter.timeout_at(self.meter.ack_timeout()))
    }

    /// Sends one packet, and returns how many bytes of the stream it has: at most `stream_limit`.
    ///
    /// `write_updates` appends updates, and returns whether their acknowledgement can wait.
    /// `has_updates` says whether to leave it any space.
    pub fn send_packet(
        &mut self,
        clocks: Clocks,
        stream_limit: usize,
        has_updates: bool,
        out: &mut Outgoing,
        write_updates: impl FnOnce(UpdateSpace, &mut Vec<u8>) -> bool,
    ) -> usize {
        let (Some(to), now) = (self.connection, clocks.local) else { return 0 };
        if now >= self.retransmitter.timeout_at(self.meter.ack_timeout()) {
            self.retransmitter.time_out(now);
        }
        // The stream may reserve up to three quarters of the packet. It also gets what is left over.
        let space = self.budget.available(now).unwrap_or(0).min(self.path.datagram_space);
        let sendable = self.sendable_bytes().min(stream_limit);
        let overhead = if sendable > 0 { 2 * segment_overhead(self.stream_out.sent()) } else { 0 };
        let reserved = (sendable + overhead).min(space * 3 / 4);
        let item_space = (space - reserved).saturating_sub(MAX_HEADER_LEN);

        let mut stream_bytes = 0;
        let length = out.send(to, Delivery::Unreliable, |packet| {
            let start = packet.len();
            self.acks.next_header(clocks, self.stream_in.acknowledged()).write(packet);
            let update_space = self.write_events(item_space, has_updates, packet);
            let ack_can_wait = write_updates(update_space, packet);
            stream_bytes = self.write_segments(sendable, start + space, now, packet);
            if ack_can_wait && stream_bytes == 0 {
                header::mark_ack_can_wait(&mut packet[start..]);
            }
        });

        let bytes = length + self.path.datagram_overhead;
        self.meter.bytes_out(bytes);
        self.loss.sent(bytes, now);
        self.budget.spend(bytes, now);
        self.sent_at = now;
        self.ack_owed_since = None;
        self.delayed_acks = 0;
        stream_bytes
    }

    /// Before a goodbye, has the transport deliver all of the stream that is in flight, and up to
    /// `most` bytes more.
    pub fn drain_stream(&mut self, most: usize, out: &mut Outgoing) {
        if self.connection.is_none() {
            return;
        }
        let step = self.path.datagram_space / 2;
        let end = self.stream_out.take(self.stream_out.unsent().min(most)).end;
        for offset in (self.stream_out.acknowledged()..end).step_by(step) {
            let bytes = &self.stream_out.read(offset..end.min(offset + step as u64));
            self.send_control(&Control::Drain { offset, bytes }, out);
        }
    }

    /// The bytes of the stream that could be sent now.
    fn sendable_bytes(&self) -> usize {
        self.retransmitter.lost_bytes() + self.stream_out.sendable()
    }

    /// Appends unreliable events, and returns what they leave of `space`.
    ///
    /// They get half of it if there are updates too. An event that is too big for that goes in a
    /// packet with an even number, so that neither events nor updates can shut the other out.
    fn write_events(
        &mut self,
        space: usize,
        has_updates: bool,
        packet: &mut Vec<u8>,
    ) -> UpdateSpace {
        let (sequence, largest) = (self.acks.last_sent(), self.largest_item());
        let event_space = if has_updates { space / 2 } else { space };
        let space_for_one = if has_updates && sequence % 2 == 1 { 0 } else { largest };
        let used = self.unreliable.write(event_space, space_for_one, packet);
        UpdateSpace { sequence, bytes: space.saturating_sub(used), bytes_for_first: largest - used }
    }

    /// Appends up to `most` bytes of the stream to a packet that may grow to `end`, and counts them.
    /// Lost segments go first.
    fn write_segments(
        &mut self,
        most: usize,
        end: usize,
        now: Seconds,
        packet: &mut Vec<u8>,
    ) -> usize {
        let mut written = 0;
        loop {
            let overhead = segment_overhead(self.stream_out.sent());
            let count = end.saturating_sub(packet.len() + overhead).min(most - written);
            if count == 0 {
                return written;
            }
            let segment =
                self.retransmitter.take_lost(count).unwrap_or_else(|| self.stream_out.take(count));
            let bytes = self.stream_out.read(segment.clone());
            write_segment(segment.start, &bytes, packet);
            self.retransmitter.sent(segment, self.acks.last_sent(), now);
            written += bytes.len();
        }
    }
}
