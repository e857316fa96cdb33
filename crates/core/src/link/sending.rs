//! When a link wants a datagram, and what goes into it.

use super::Link;
use super::outbox::{self, Key, News};
use crate::catalog::Catalog;
use crate::time::Seconds;
use crate::transport::{Delivery, Outgoing};
use crate::wire::control::Control;
use crate::wire::state::{self, MAX_HEADER_LEN};
use crate::wire::terms::Terms;

/// When one end sends a packet that holds no news.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Patience {
    pub keep_alive: Seconds,
    /// How long an acknowledgement waits for company.
    pub ack: Seconds,
    /// How long a copy of an unacknowledged update does.
    pub resend: Seconds,
}

/// What one datagram may hold.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Flush {
    pub now: Seconds,
    pub server_time: Seconds,
    /// The bytes that it should keep to. Its first item may pass this.
    pub space: usize,
    /// How many of them the stream may have.
    pub stream_space: usize,
}

/// What a datagram took.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Flushed {
    pub bytes: usize,
    pub stream_bytes: usize,
}

impl Link {
    pub fn has_unsent(&self) -> bool {
        self.stream_out.unsent() > 0 || !self.loose_out.is_empty()
    }

    /// Whether the last datagram left anything behind that could go now.
    pub fn has_more(&self) -> bool {
        self.sendable() > 0 || !self.loose_out.is_empty() || self.outbox.is_crowded()
    }

    pub fn is_quiet_for(&self, period: Seconds, now: Seconds) -> bool {
        now - self.sent_at >= period
    }

    pub fn wants_packet(&self, now: Seconds, patience: Patience) -> bool {
        self.is_quiet_for(patience.keep_alive, now)
            || self.ack_owed_since.is_some_and(|since| now - since >= patience.ack)
            || self.sendable() > 0
            || self.flight.is_overdue(now, self.meter.longest_answer())
            || !self.loose_out.is_empty()
            || self.outbox.wants_packet(now, patience.resend)
    }

    /// Sends one datagram's worth. Of each handle, `ready` says whether its updates may go yet, and
    /// `weight` how much they matter.
    pub fn flush(
        &mut self,
        flush: Flush,
        catalog: &Catalog,
        ready: impl Fn(u64) -> bool,
        weight: impl Fn(u64) -> f64,
        out: &mut Outgoing,
    ) -> Flushed {
        let Some(to) = self.connection else { return Flushed::default() };
        if self.flight.is_overdue(flush.now, self.meter.longest_answer()) {
            self.flight.time_out(flush.now);
        }
        let space = flush.space.min(self.path.datagram_space);
        let sendable = self.sendable().min(flush.stream_space);
        let overhead =
            if sendable > 0 { 2 * state::piece_overhead(self.stream_out.sent()) } else { 0 };
        let item_space =
            (space - (sendable + overhead).min(space * 3 / 4)).saturating_sub(MAX_HEADER_LEN);

        let mut stream_bytes = 0;
        let mut bytes = out.send(to, Delivery::Unreliable, |packet| {
            let end = packet.len() + space;
            self.write_state(flush, item_space, catalog, ready, weight, packet);
            if self.terms.has(Terms::PIECES) {
                stream_bytes = self.write_pieces(sendable, end, flush.now, packet);
            }
        });
        if !self.terms.has(Terms::PIECES) && sendable.min(space.saturating_sub(bytes)) > 0 {
            stream_bytes = sendable.min(space - bytes);
            let piece = self.stream_out.take(stream_bytes);
            bytes += self.path.reliable_overhead
                + Control::Stream(&self.stream_out.read(piece)).send(to, out);
        }
        bytes += self.path.datagram_overhead;

        self.meter.bytes_out(bytes);
        self.fates.sent(bytes, flush.now);
        (self.sent_at, self.ack_owed_since) = (flush.now, None);
        Flushed { bytes, stream_bytes }
    }

    /// Before a goodbye, has the transport deliver all of the stream that is on its way, and up to
    /// `most` bytes more.
    pub fn drain_stream(&mut self, most: usize, out: &mut Outgoing) {
        let (stream, has_pieces) = (&mut self.stream_out, self.terms.has(Terms::PIECES));
        let Some(to) = self.connection else { return };
        let unsent = stream.take(stream.unsent().min(most));
        let (start, step) = (
            if has_pieces { stream.acknowledged() } else { unsent.start },
            self.path.datagram_space / 2,
        );
        for offset in (start..unsent.end).step_by(step) {
            let bytes = &stream.read(offset..unsent.end.min(offset + step as u64));
            if has_pieces { Control::Tail { offset, bytes } } else { Control::Stream(bytes) }
                .send(to, out);
        }
    }

    /// The bytes of the stream that could go now.
    fn sendable(&self) -> usize {
        self.flight.lost_bytes() + self.stream_out.sendable()
    }

    /// Adds up to `most` bytes of the stream to a packet that may grow to `end`, and counts them.
    fn write_pieces(
        &mut self,
        most: usize,
        end: usize,
        now: Seconds,
        packet: &mut Vec<u8>,
    ) -> usize {
        let mut written = 0;
        loop {
            let overhead = state::piece_overhead(self.stream_out.sent());
            let count = end.saturating_sub(packet.len() + overhead).min(most - written);
            if count == 0 {
                return written;
            }
            let piece = self.flight.take_lost(count).unwrap_or_else(|| self.stream_out.take(count));
            let bytes = self.stream_out.read(piece.clone());
            state::write_piece(piece.start, &bytes, packet);
            self.flight.sent(piece, self.acks.last_sent(), now);
            written += bytes.len();
        }
    }

    /// The largest message that an unreliable event can be, whatever its barrier.
    pub fn space_for_event(&self) -> usize {
        self.largest_item().saturating_sub(12)
    }

    /// The largest single item of a state packet.
    pub(super) fn largest_item(&self) -> usize {
        self.path.datagram_space.saturating_sub(MAX_HEADER_LEN)
    }

    fn write_state(
        &mut self,
        Flush { now, server_time, .. }: Flush,
        space: usize,
        catalog: &Catalog,
        ready: impl Fn(u64) -> bool,
        weight: impl Fn(u64) -> f64,
        packet: &mut Vec<u8>,
    ) {
        self.acks.next_header(now, server_time, self.stream_in.admitted()).write(packet);
        let (sequence, start) = (self.acks.last_sent(), packet.len());

        // Events get half the space. One too big for that waits for an even packet or an idle
        // outbox, so that neither events nor updates can shut the other out.
        let first_space =
            if sequence % 2 == 0 || self.outbox.is_empty() { self.largest_item() } else { 0 };
        let event_space = if self.outbox.is_empty() { space } else { space / 2 };
        while let Some(item) = self.loose_out.pop_front_if(|item| {
            let used = packet.len() - start;
            used + item.len() <= event_space || (used == 0 && item.len() <= first_space)
        }) {
            packet.extend(item);
        }

        let used = packet.len() - start;
        let (space, first_space) = (space.saturating_sub(used), self.largest_item() - used);
        let size = |key: Key, news: &News| {
            ready(key.0).then(|| news.update(key, self.at_client).len(catalog, server_time))
        };
        self.outbox.choose(outbox::Opening { now, sequence, space, first_space }, size, weight);
        for (key, news) in self.outbox.chosen() {
            news.update(key, self.at_client).write(catalog, server_time, packet);
        }
    }
}
