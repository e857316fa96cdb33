//! When a link wants a datagram, and what goes into it.

use super::Link;
use super::news::{Held, Key, News};
use super::outbox::Opening;
use super::waiting::Redundancy;
use crate::catalog::Catalog;
use crate::time::Seconds;
use crate::transport::{Delivery, Outgoing};
use crate::wire::baselines::DeltaFlags;
use crate::wire::control::Control;
use crate::wire::header::{self, MAX_HEADER_LEN};
use crate::wire::state::{self, Update};

/// Either end sends a packet at least this often.
pub(crate) const KEEP_ALIVE: Seconds = 0.2;

/// When one end sends a packet.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SendSchedule {
    pub keep_alive: Seconds,
    /// How long an acknowledgement waits for company.
    pub ack: Seconds,
    /// How long a copy of an unacknowledged update does.
    pub resend: Seconds,
    /// How long news does, at most.
    pub news: Seconds,
    /// The harm that waiting news may do: each one's urgency times its wait, summed.
    pub harm: f64,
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
        self.stream_out.unsent() > 0 || !self.loose_out.is_empty() || self.lists.has_news()
    }

    /// Whether the last datagram left anything behind that could go now.
    pub fn has_more(&self) -> bool {
        self.sendable() > 0 || !self.loose_out.is_empty() || self.outbox.is_crowded()
    }

    /// When its last packet left.
    pub fn sent_at(&self) -> Seconds {
        self.sent_at
    }

    /// When it next wants a packet, unless something happens before then. That may be past.
    pub fn due_at(&self, schedule: SendSchedule) -> Seconds {
        let (leisure_end, since) = self.leisure;
        let is_at_leisure =
            self.stream_out.end() == leisure_end && self.retransmitter.lost_bytes() == 0;
        if (self.sendable() > 0 && !is_at_leisure)
            || !self.loose_out.is_empty()
            || (self.lists.has_news() && self.stream_out.unsent() == 0)
        {
            return f64::NEG_INFINITY;
        }
        (self.sent_at + schedule.keep_alive)
            .min(if self.sendable() > 0 { since + schedule.news } else { f64::INFINITY })
            .min(self.ack_owed_since.map_or(f64::INFINITY, |since| since + schedule.ack))
            .min(self.retransmitter.overdue_at(self.meter.longest_answer()))
            .min(self.outbox.due_at(schedule, self.redundancy()))
    }

    /// Only the server's updates may be deltas, and only its packets may be patient.
    fn at_server(&self) -> bool {
        !self.at_client
    }

    fn redundancy(&self) -> Redundancy {
        match self.at_server() && !self.outbox.is_crowded() {
            true => {
                Redundancy::new(self.loss_detector.loss(), self.meter.longest_answer() + KEEP_ALIVE)
            }
            false => Redundancy::ALL_EAGER,
        }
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
        if flush.now >= self.retransmitter.overdue_at(self.meter.longest_answer()) {
            self.retransmitter.time_out(flush.now);
        }
        self.lists.take_turns(&mut self.stream_out);
        let space = flush.space.min(self.path.datagram_space);
        let sendable = self.sendable().min(flush.stream_space);
        let overhead =
            if sendable > 0 { 2 * state::segment_overhead(self.stream_out.sent()) } else { 0 };
        let item_space =
            (space - (sendable + overhead).min(space * 3 / 4)).saturating_sub(MAX_HEADER_LEN);

        let mut stream_bytes = 0;
        let mut bytes = out.send(to, Delivery::Unreliable, |packet| {
            let (start, redundancy) = (packet.len(), self.redundancy());
            let end = start + space;
            self.write_state(flush, item_space, catalog, ready, weight, packet);
            stream_bytes = self.write_segments(sendable, end, flush.now, packet);
            if self.at_server() && stream_bytes == 0 && self.outbox.is_choice_patient(redundancy) {
                header::mark_ack_can_wait(&mut packet[start..]);
            }
        });
        bytes += self.path.datagram_overhead;

        self.meter.bytes_out(bytes);
        self.loss_detector.sent(bytes, flush.now);
        (self.sent_at, self.ack_owed_since, self.patient_packets) = (flush.now, None, 0);
        Flushed { bytes, stream_bytes }
    }

    /// Before a goodbye, has the transport deliver all of the stream that is on its way, and up to
    /// `most` bytes more.
    pub fn drain_stream(&mut self, most: usize, out: &mut Outgoing) {
        let Some(to) = self.connection else { return };
        let (stream, step) = (&mut self.stream_out, self.path.datagram_space / 2);
        let end = stream.take(stream.unsent().min(most)).end;
        for offset in (stream.acknowledged()..end).step_by(step) {
            let bytes = &stream.read(offset..end.min(offset + step as u64));
            Control::Drain { offset, bytes }.send(to, out);
        }
    }

    /// The bytes of the stream that could go now.
    fn sendable(&self) -> usize {
        self.retransmitter.lost_bytes() + self.stream_out.sendable()
    }

    /// Adds up to `most` bytes of the stream to a packet that may grow to `end`, and counts them.
    fn write_segments(
        &mut self,
        most: usize,
        end: usize,
        now: Seconds,
        packet: &mut Vec<u8>,
    ) -> usize {
        let mut written = 0;
        loop {
            let overhead = state::segment_overhead(self.stream_out.sent());
            let count = end.saturating_sub(packet.len() + overhead).min(most - written);
            if count == 0 {
                return written;
            }
            let segment =
                self.retransmitter.take_lost(count).unwrap_or_else(|| self.stream_out.take(count));
            let bytes = self.stream_out.read(segment.clone());
            state::write_segment(segment.start, &bytes, packet);
            self.retransmitter.sent(segment, self.acks.last_sent(), now);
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
        let header = self.acks.next_header([now, server_time], self.stream_in.admitted());
        header.write(packet);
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
        // A delta is shorter than this, and what it saves stays in the budget.
        let (flags, redundancy) = (self.at_server().then(DeltaFlags::default), self.redundancy());
        let size = |key: Key, news: &News| {
            ready(key.0).then(|| news.update(key, self.at_client).len(flags, catalog, server_time))
        };
        self.outbox.choose(Opening { now, sequence, space, first_space, redundancy }, size, weight);
        let progress = (sequence, self.stream_out.acknowledged());
        for (key, news) in self.outbox.chosen() {
            let update = news.update(key, self.at_client);
            let (Some(_), Held::Shared(revision)) = (flags, &news.held) else {
                update.write(flags, catalog, server_time, packet);
                continue;
            };
            let (flags, delta) =
                self.sent_baselines.encode((key, news.kind), revision, progress, catalog);
            let payload = delta.as_deref().unwrap_or(update.payload);
            Update { payload, ..update }.write(Some(flags), catalog, server_time, packet);
        }
    }
}
