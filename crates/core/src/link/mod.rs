//! What both ends of a client's link do alike: number packets, acknowledge them, resend state,
//! carry the stream, and fit all of it into one datagram.

mod acks;
mod carry;
mod fates;
mod outbox;
mod stats;
mod stream;

use std::collections::VecDeque;

pub(crate) use acks::Echo;
pub(crate) use carry::Writes;
pub(crate) use fates::Feedback;
pub(crate) use outbox::{Key, News};
pub use stats::LinkStats;

use crate::catalog::Catalog;
use crate::time::{Seconds, Turn, from_jiffies, to_jiffies};
use crate::transport::{ConnectionId, Delivery, Outgoing, Path};
use crate::wire::Malformed;
use crate::wire::bytes::{Reader, unwrap};
use crate::wire::control::Control;
use crate::wire::state::{self, Header, Items, MAX_HEADER_LEN, TIME_BITS};
use crate::wire::terms::Terms;

/// Unreliable events that may wait on either side, in bytes. Any more are dropped.
const MAX_LOOSE_BYTES: usize = 8 << 10;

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

/// A state packet whose header has been dealt with.
pub(crate) struct StatePacket<'a> {
    pub sequence: i64,
    pub echo: Option<Echo>,
    pub items: Items<'a>,
}

#[derive(Debug)]
pub(crate) struct Link {
    at_client: bool,
    /// `None` between two connections.
    connection: Option<ConnectionId>,
    /// That of the present connection, or of the last.
    path: Path,
    pub terms: Terms,
    acks: acks::Acks,
    fates: fates::Fates,
    carrier: carry::Carrier,
    pub outbox: outbox::Outbox,
    pub stream_out: stream::StreamOut,
    pub stream_in: stream::StreamIn,
    pub meter: stats::Meter,
    pub heard_at: Seconds,
    sent_at: Seconds,
    ack_owed_since: Option<Seconds>,
    /// The end, in our stream, of the last message that brought an entity into being.
    barrier: u64,
    /// Unreliable events to send, as items.
    loose_out: VecDeque<Vec<u8>>,
    /// Unreliable events received, each with the barrier that it waits for.
    loose_in: VecDeque<(u64, Vec<u8>)>,
}

impl Link {
    pub fn new(now: Seconds, at_client: bool) -> Self {
        Self {
            at_client,
            connection: None,
            path: Path::default(),
            terms: Terms::default(),
            acks: Default::default(),
            fates: Default::default(),
            carrier: Default::default(),
            outbox: Default::default(),
            stream_out: Default::default(),
            stream_in: Default::default(),
            meter: stats::Meter::new(now),
            heard_at: now,
            sent_at: f64::NEG_INFINITY,
            ack_owed_since: None,
            barrier: 0,
            loose_out: VecDeque::new(),
            loose_in: VecDeque::new(),
        }
    }

    /// Carries on over a new connection.
    pub fn attach(&mut self, connection: ConnectionId, path: Path) {
        (self.connection, self.path) = (Some(connection), path);
        // The handshake tells the peer all that has come.
        self.stream_in.let_go();
    }

    /// Gives up its connection, and returns it.
    pub fn detach(&mut self) -> Option<ConnectionId> {
        self.connection.take()
    }

    pub fn connection(&self) -> Option<ConnectionId> {
        self.connection
    }

    /// Sends a control packet, if there is a connection, and returns its length.
    pub fn send_control(&self, control: &Control, out: &mut Outgoing) -> usize {
        self.connection.map_or(0, |to| control.send(to, out))
    }

    pub fn last_sequence(&self) -> i64 {
        self.acks.last_sent()
    }

    pub fn stream_received(&self) -> u64 {
        self.stream_in.received()
    }

    pub fn stats(&self) -> LinkStats {
        self.meter.stats(self.at_client)
    }

    pub fn datagram_space(&self) -> usize {
        self.path.datagram_space
    }

    pub fn take_feedback(&mut self) -> Feedback {
        self.fates.take_feedback()
    }

    pub fn barrier(&self) -> u64 {
        self.barrier
    }

    /// Keeps the next reliable message behind these writes, if the peer has the terms for it.
    pub fn carry(&mut self, writes: Writes, catalog: &Catalog, now: Seconds, server_time: Seconds) {
        if self.terms.has(Terms::CARRY) {
            let (from_client, sequence) = (self.at_client, self.last_sequence());
            let at = carry::Carriage { catalog, from_client, now, server_time, sequence };
            self.carrier.carry(writes, &mut self.outbox, &mut self.stream_out, at);
        }
    }

    /// Queues a reliable message that no later unreliable event may overtake.
    pub fn send_as_barrier(&mut self, message: &[u8]) {
        self.stream_out.push(message);
        self.barrier = self.stream_out.end();
    }

    pub fn send_event(&mut self, message: &[u8], reliable: bool) {
        if reliable {
            return self.stream_out.push(message);
        }
        let barrier = if self.barrier > self.stream_out.acknowledged() { self.barrier } else { 0 };
        let item = state::event_item(barrier, message);
        let waiting: usize = self.loose_out.iter().map(Vec::len).sum();
        if item.len() <= self.largest_item() && waiting < MAX_LOOSE_BYTES {
            self.loose_out.push_back(item);
        }
    }

    pub fn has_unsent(&self) -> bool {
        self.stream_out.unsent() > 0 || !self.loose_out.is_empty()
    }

    /// Whether the last datagram left anything behind that could go now.
    pub fn has_more(&self) -> bool {
        self.stream_out.sendable() > 0 || !self.loose_out.is_empty() || self.outbox.is_crowded()
    }

    pub fn is_quiet_for(&self, period: Seconds, now: Seconds) -> bool {
        now - self.sent_at >= period
    }

    pub fn wants_packet(&self, now: Seconds, patience: Patience) -> bool {
        self.is_quiet_for(patience.keep_alive, now)
            || self.ack_owed_since.is_some_and(|since| now - since >= patience.ack)
            || self.stream_out.sendable() > 0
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
        let space = flush.space.min(self.path.datagram_space);
        let sendable = self.stream_out.sendable().min(flush.stream_space);
        let item_space = (space - sendable.min(space / 2)).saturating_sub(MAX_HEADER_LEN);

        let state_bytes = out.send(to, Delivery::Unreliable, |packet| {
            self.write_state(flush, item_space, catalog, ready, weight, packet);
        });
        let stream_bytes = sendable.min(space.saturating_sub(state_bytes));
        let bytes = self.path.datagram_overhead + state_bytes + self.send_stream(stream_bytes, out);

        self.meter.bytes_out(bytes);
        self.fates.sent(bytes, flush.now);
        (self.sent_at, self.ack_owed_since) = (flush.now, None);
        Flushed { bytes, stream_bytes }
    }

    /// Hands the transport up to `most` unsent bytes of the stream at once, before a goodbye.
    pub fn drain_stream(&mut self, most: usize, out: &mut Outgoing) {
        let mut left = self.stream_out.unsent().min(most);
        while left > 0 {
            self.send_stream(left.min(self.path.datagram_space), out);
            left = left.saturating_sub(self.path.datagram_space);
        }
    }

    fn send_stream(&mut self, count: usize, out: &mut Outgoing) -> usize {
        let Some(to) = self.connection.filter(|_| count > 0) else { return 0 };
        self.path.reliable_overhead + Control::Stream(self.stream_out.take(count)).send(to, out)
    }

    /// The largest message that an unreliable event can be, whatever its barrier.
    pub fn space_for_event(&self) -> usize {
        self.largest_item().saturating_sub(12)
    }

    /// The largest single item of a state packet.
    fn largest_item(&self) -> usize {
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

    /// Reads a state packet's header. `None` is a duplicate. `server_time` need only be within
    /// half an hour.
    pub fn receive_state<'a>(
        &mut self,
        packet: &'a [u8],
        Turn { now, arrival, .. }: Turn,
        server_time: Seconds,
    ) -> Result<Option<StatePacket<'a>>, Malformed> {
        let mut reader = Reader(packet);
        let header = Header::read(&mut reader)?;
        self.meter.bytes_in(self.path.datagram_overhead + packet.len());
        let Some(mut read) = self.acks.read(&header, arrival)? else { return Ok(None) };

        let gap = now - std::mem::replace(&mut self.heard_at, now);
        self.meter.packet_in(read.advance);
        self.outbox.acknowledge(read.packets);
        self.fates.acknowledged(read.packets);
        if read.advance > 0 {
            self.stream_out.acknowledge(header.received, gap);
        }
        if !reader.is_empty() {
            self.ack_owed_since.get_or_insert(now);
        }
        // After a long frame there is no telling when a packet came.
        read.echo = read.echo.filter(|_| now - arrival < 0.125);
        read.echo.inspect(|echo| self.meter.round_trip(echo.round_trip));

        let packet_time = from_jiffies(unwrap(header.time, TIME_BITS, to_jiffies(server_time)));
        let items = Items { reader, packet_time, from_client: !self.at_client };
        Ok(Some(StatePacket { sequence: read.sequence, echo: read.echo, items }))
    }

    /// Acknowledges a packet. One with an update that came too early is not accepted, so that
    /// the peer sends it again.
    pub fn accept(&mut self, sequence: i64, arrival: Seconds) {
        self.acks.accept(sequence, arrival);
    }

    pub fn receive_stream(&mut self, piece: &[u8], now: Seconds) {
        self.meter.bytes_in(self.path.reliable_overhead + piece.len());
        self.stream_in.extend(piece);
        self.ack_owed_since.get_or_insert(now);
    }

    pub fn receive_event(&mut self, barrier: u64, message: &[u8]) {
        let waiting: usize = self.loose_in.iter().map(|(_, message)| message.len() + 1).sum();
        if waiting < MAX_LOOSE_BYTES {
            self.loose_in.push_back((barrier, message.to_vec()));
        }
    }

    /// The next message that may be acted on, and how it travelled.
    pub fn next_message(&mut self) -> Result<Option<(Delivery, Vec<u8>)>, Malformed> {
        if let Some(message) = self.stream_in.next_message()? {
            return Ok(Some((Delivery::Reliable, message)));
        }
        let received = self.stream_in.received();
        let released = self.loose_in.pop_front_if(|(barrier, _)| *barrier <= received);
        Ok(released.map(|(_, message)| (Delivery::Unreliable, message)))
    }
}
