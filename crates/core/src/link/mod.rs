//! What both ends of a client's link do alike: number packets, acknowledge them, resend state,
//! carry the stream, and fit all of it into one datagram.

mod acks;
mod baselines;
mod carry;
mod lists;
mod loss;
mod news;
mod outbox;
mod retransmission;
mod sending;
mod stats;
mod stream;
mod waiting;

use std::collections::VecDeque;

pub(crate) use acks::Echo;
pub(crate) use carry::Writes;
pub(crate) use lists::{ListNews, ListVersion};
pub(crate) use loss::Feedback;
pub(crate) use news::{AT_ONCE, Held, Key, News, Revision};
pub(crate) use sending::{Flush, Flushed, KEEP_ALIVE, SendSchedule};
pub use stats::LinkStats;

use crate::ClientId;
use crate::catalog::Catalog;
use crate::time::{FrameTime, Seconds, from_jiffies, to_jiffies};
use crate::transport::{ConnectionId, Delivery, Outgoing, Path};
use crate::wire::Malformed;
use crate::wire::baselines::ReceivedBaselines;
use crate::wire::bytes::{Reader, unwrap};
use crate::wire::control::Control;
use crate::wire::header::{Header, TIME_BITS};
use crate::wire::state::{self, Items};

/// With more of the stream than this waiting, a timed field sends only its newest value, and an
/// event no longer waits for lists.
const LONG_BACKLOG: usize = 16 << 10;
/// Unreliable events that may wait on either side, in bytes. Any more are dropped.
const MAX_LOOSE_BYTES: usize = 8 << 10;
/// More of the stream than this is worth a datagram of its own.
const MOST_AT_LEISURE: usize = 400;
/// Patient packets are acknowledged after this many, since a header speaks of only 17.
const MOST_PATIENT_PACKETS: u8 = 8;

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
    acks: acks::Acks,
    loss_detector: loss::LossDetector,
    retransmitter: retransmission::Retransmitter,
    carrier: carry::Carrier,
    pub outbox: outbox::Outbox,
    /// No key in it has had a group beyond this many.
    groups: usize,
    sent_baselines: baselines::SentBaselines,
    received_baselines: ReceivedBaselines,
    pub lists: lists::Lists,
    pub stream_out: stream::StreamOut,
    pub stream_in: stream::StreamIn,
    pub meter: stats::Meter,
    pub heard_at: Seconds,
    sent_at: Seconds,
    ack_owed_since: Option<Seconds>,
    /// How many have come since our last packet.
    patient_packets: u8,
    /// The end, in our stream, of the last message that brought an entity into being.
    barrier: u64,
    /// If the stream ends here, all of it that is unsent may wait like news from this time.
    leisure: (u64, Seconds),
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
            acks: Default::default(),
            loss_detector: Default::default(),
            retransmitter: Default::default(),
            carrier: Default::default(),
            outbox: Default::default(),
            groups: 0,
            sent_baselines: Default::default(),
            received_baselines: Default::default(),
            lists: Default::default(),
            stream_out: Default::default(),
            stream_in: Default::default(),
            meter: stats::Meter::new(now),
            heard_at: now,
            sent_at: f64::NEG_INFINITY,
            ack_owed_since: None,
            patient_packets: 0,
            barrier: 0,
            leisure: (0, now),
            loose_out: VecDeque::new(),
            loose_in: VecDeque::new(),
        }
    }

    /// Carries on over a new connection.
    pub fn attach(&mut self, connection: ConnectionId, path: Path) {
        (self.connection, self.path) = (Some(connection), path);
        // The handshake tells the peer all that has come.
        self.stream_in.let_go();
        self.retransmitter = Default::default();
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

    /// Whether any state packet has come.
    pub fn has_heard(&self) -> bool {
        self.acks.has_heard()
    }

    pub fn last_sequence(&self) -> i64 {
        self.acks.last_sent()
    }

    /// How many packets have been sent after the newest that is known to have come.
    pub fn unanswered(&self) -> i64 {
        self.acks.unanswered()
    }

    /// `None` on the server, since only its updates may be deltas.
    pub fn received_baselines(&mut self) -> Option<&mut ReceivedBaselines> {
        self.at_client.then_some(&mut self.received_baselines)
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
        self.loss_detector.take_feedback()
    }

    /// The bytes of the stream that wait to be sent, or sent again.
    pub fn stream_backlog(&self) -> usize {
        self.stream_out.unsent() + self.retransmitter.lost_bytes()
    }

    /// Whether the peer may have a hole in the stream.
    pub fn is_stream_troubled(&self) -> bool {
        self.retransmitter.is_troubled(self.stream_out.acknowledged())
    }

    pub fn barrier(&self) -> u64 {
        self.barrier
    }

    /// The handles of which anything waits to be sent.
    pub fn waiting_handles(&self) -> impl Iterator<Item = u64> {
        self.outbox.keys().map(|(handle, _)| handle).chain(self.lists.handles())
    }

    /// Those of them that may go ahead of a message from this writer.
    pub fn carried_handles(&mut self, writer: Option<ClientId>, now: Seconds) -> Vec<u64> {
        let keys = self.carrier.due(writer, &mut self.outbox, &self.stream_out, now);
        keys.into_iter().map(|(handle, _)| handle).chain(self.lists.handles()).collect()
    }

    /// Sends nothing more of what has been written to an entity.
    pub fn forget(&mut self, handle: u64) {
        for group in 0..self.groups {
            self.outbox.forget((handle, group));
            self.sent_baselines.forget((handle, group));
        }
        self.lists.forget(handle);
    }

    /// Keeps the next reliable message behind these writes.
    pub fn carry(&mut self, writes: Writes, catalog: &Catalog, now: Seconds, server_time: Seconds) {
        let is_behind = self.stream_backlog() >= LONG_BACKLOG;
        let handles = if let Writes::To(handle) = writes { handle..=handle } else { 0..=u64::MAX };
        self.lists.hurry(&mut self.stream_out, handles, |news| match writes {
            Writes::By(writer) => news.writer == writer && !is_behind,
            Writes::To(_) | Writes::All => true,
        });
        if self.outbox.is_empty() {
            return;
        }
        let keys = match writes {
            Writes::By(writer) => self.carrier.due(writer, &mut self.outbox, &self.stream_out, now),
            Writes::To(handle) => (0..self.groups).map(|group| (handle, group)).collect(),
            Writes::All => self.outbox.keys().collect(),
        };
        let (from_client, sequence) = (self.at_client, self.last_sequence());
        let at = carry::Carriage { catalog, from_client, now, server_time, sequence };
        self.carrier.carry(&keys, &mut self.outbox, &mut self.stream_out, at);
    }

    /// Queues a group's new value. Every value of a timed one counts, so those go in the stream
    /// unless that is far behind.
    #[inline]
    pub fn mark(
        &mut self,
        key: Key,
        news: News,
        catalog: &Catalog,
        [now, server_time]: [Seconds; 2],
    ) {
        let is_timed = catalog.def(news.kind).groups[key.1].timed;
        self.groups = self.groups.max(catalog.def(news.kind).groups.len());
        if !(is_timed && self.stream_backlog() < LONG_BACKLOG) {
            return self.outbox.mark(key, news, now);
        }
        let at = carry::Carriage {
            catalog,
            from_client: self.at_client,
            now,
            server_time,
            sequence: self.last_sequence(),
        };
        self.outbox.forget(key);
        self.carrier.carry_one(key, &news, &mut self.stream_out, at);
    }

    /// Notes that a group's sample is in the show that has just been queued.
    pub fn note_shown(&mut self, key: Key, news: &News, catalog: &Catalog) {
        if let Held::Shared(revision) = &news.held
            && catalog.delta_codec(news.kind, key.1).is_some()
        {
            self.groups = self.groups.max(key.1 + 1);
            self.sent_baselines.show(key, revision, self.stream_out.end());
        }
    }

    /// Like [`Self::mark`], for a value that the peer may have had.
    pub fn mark_again(&mut self, key: Key, news: News, now: Seconds) {
        self.groups = self.groups.max(key.1 + 1);
        self.outbox.mark(key, news, now);
    }

    /// Queues a reliable message that no later unreliable event may overtake.
    pub fn send_as_barrier(&mut self, message: &[u8]) {
        self.stream_out.push(message);
        self.barrier = self.stream_out.end();
    }

    /// Lets what the stream has gained since it ended at `from` wait for a ride, if that is little and
    /// nothing else in it is in a hurry.
    pub fn put_at_leisure(&mut self, from: u64, now: Seconds) {
        let is_first = from == self.stream_out.sent();
        if (is_first || from == self.leisure.0) && self.stream_out.unsent() < MOST_AT_LEISURE {
            self.leisure = (self.stream_out.end(), if is_first { now } else { self.leisure.1 });
        }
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

    /// Reads a state packet's header. `None` is a duplicate. `server_time` need only be within
    /// half an hour.
    pub fn receive_state<'a>(
        &mut self,
        packet: &'a [u8],
        FrameTime { now, arrival, .. }: FrameTime,
        server_time: Seconds,
    ) -> Result<Option<StatePacket<'a>>, Malformed> {
        let mut reader = Reader(packet);
        let header = Header::read(&mut reader)?;
        self.meter.bytes_in(self.path.datagram_overhead + packet.len());
        let Some(mut read) = self.acks.read(&header, arrival)? else { return Ok(None) };

        self.heard_at = now;
        self.meter.packet_in(read.advance);
        self.outbox.acknowledge(read.packets);
        self.sent_baselines.acknowledge(read.packets);
        self.loss_detector.acknowledged(read.packets, self.meter.reordering());
        if let Some(received) = header.received.filter(|_| read.advance > 0) {
            self.stream_out.acknowledge(received);
        }
        self.retransmitter.acknowledged(
            &read,
            self.stream_out.acknowledged(),
            self.meter.reordering(),
        );
        self.patient_packets = self.patient_packets.saturating_add(header.ack_can_wait.into());
        // A patient peer copies nothing until it hears of a gap.
        let has_gap = read.advance != 1 && self.at_client;
        if has_gap
            || self.patient_packets >= MOST_PATIENT_PACKETS
            || !(reader.is_empty() || header.ack_can_wait)
        {
            self.ack_owed_since.get_or_insert(now);
        }
        // After a long frame there is no telling when a packet came.
        read.echo = read.echo.filter(|_| now - arrival < 0.125);
        read.echo.inspect(|echo| self.meter.round_trip(echo.round_trip));

        let packet_time = from_jiffies(unwrap(header.time, TIME_BITS, to_jiffies(server_time)));
        let items = Items::new(reader, packet_time, !self.at_client);
        Ok(Some(StatePacket { sequence: read.sequence, echo: read.echo, items }))
    }

    /// Acknowledges a packet. One with an update that came too early is not accepted, so that
    /// the peer sends it again.
    pub fn accept(&mut self, sequence: i64, arrival: Seconds) {
        self.acks.accept(sequence, arrival);
    }

    /// Takes bytes of the stream that the peer has sent reliably, ahead of its goodbye.
    pub fn receive_drained(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Malformed> {
        self.meter.bytes_in(bytes.len());
        self.stream_in.place(offset, bytes)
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
