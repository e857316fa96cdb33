//! One end of the channel between a client and the server.
//!
//! A [`Channel`] numbers and acknowledges packets, measures the round-trip time, detects loss,
//! controls congestion, and carries messages: reliably in a stream, or unreliably. It knows no
//! schema. Its user fills the rest of each packet with updates, and learns from the channel's
//! [`Verdicts`] which of them arrived.
//!
//! A channel outlives its connections, so a client that reconnects loses nothing.

mod acks;
mod budget;
mod congestion;
mod loss;
mod retransmission;
mod send;
mod stats;
mod stream;
mod unreliable;

use self::acks::Acks;
pub(crate) use self::acks::Window;
pub(crate) use self::budget::Budget;
use self::loss::LossDetector;
pub(crate) use self::loss::{Verdict, Verdicts};
use self::retransmission::Retransmitter;
pub use self::stats::LinkStats;
use self::stats::Meter;
pub(crate) use self::stream::{StreamIn, StreamOut};
use self::unreliable::UnreliableEvents;
use crate::time::{FrameTime, Seconds, from_jiffies, to_jiffies};
use crate::transport::{ConnectionId, Delivery, Outgoing, Path};
use crate::wire::Malformed;
use crate::wire::bytes::{Reader, unwrap};
use crate::wire::control::Control;
use crate::wire::header::{Header, MAX_HEADER_LEN, TIME_BITS};

/// Either end sends a packet at least this often.
pub(crate) const KEEP_ALIVE: Seconds = 0.2;
/// More unsent bytes of the stream than this are worth a packet of their own.
const MAX_LOW_PRIORITY_BYTES: usize = 400;
/// An acknowledgement is delayed for at most this many packets, since a header covers only 17.
const MAX_DELAYED_ACKS: u8 = 8;
/// After a frame of over twice this length, a packet's arrival time is too vague to time it.
const MAX_ARRIVAL_ERROR: Seconds = 0.125;

/// Which end of the channel this is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Client,
    Server,
}

/// How long each thing may wait for a packet that leaves for another reason.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Delays {
    pub keep_alive: Seconds,
    pub ack: Seconds,
    /// For updates, and for [low-priority](Channel::lower_priority) messages.
    pub max_wait: Seconds,
}

/// The space that the packet being written has left for updates.
#[derive(Debug, Clone, Copy)]
pub(crate) struct UpdateSpace {
    pub sequence: i64,
    pub bytes: usize,
    /// The first update may take this much instead, so that a large one is not shut out.
    pub bytes_for_first: usize,
}

/// A state packet whose header has been read.
pub(crate) struct Packet<'a> {
    pub sequence: i64,
    /// When it was sent, in server time.
    pub time: Seconds,
    /// The round trip that it completes, without the time for which the peer delayed its ack.
    pub round_trip: Option<Seconds>,
    /// What it says about our own packets.
    pub verdicts: Verdicts,
    pub items: Reader<'a>,
}

#[derive(Debug)]
pub(crate) struct Channel {
    side: Side,
    /// `None` between two connections.
    connection: Option<ConnectionId>,
    /// The path of the present connection, or of the last.
    path: Path,
    acks: Acks,
    loss: LossDetector,
    retransmitter: Retransmitter,
    pub stream_out: StreamOut,
    pub stream_in: StreamIn,
    unreliable: UnreliableEvents,
    pub meter: Meter,
    pub budget: Budget,
    pub heard_at: Seconds,
    sent_at: Seconds,
    ack_owed_since: Option<Seconds>,
    /// How many packets whose ack can wait have come since our last packet.
    delayed_acks: u8,
    /// The end, in our stream, of the last message that no unreliable event may overtake.
    barrier: u64,
    /// If our stream ends here, all of it that is unsent has low priority.
    low_priority_end: u64,
    low_priority_since: Seconds,
}

impl Channel {
    pub fn new(side: Side, budget: Budget, now: Seconds) -> Self {
        Self {
            side,
            connection: None,
            path: Path::default(),
            acks: Acks::default(),
            loss: LossDetector::default(),
            retransmitter: Retransmitter::default(),
            stream_out: StreamOut::default(),
            stream_in: StreamIn::default(),
            unreliable: UnreliableEvents::default(),
            meter: Meter::new(now),
            budget,
            heard_at: now,
            sent_at: f64::NEG_INFINITY,
            ack_owed_since: None,
            delayed_acks: 0,
            barrier: 0,
            low_priority_end: 0,
            low_priority_since: now,
        }
    }

    /// Continues over a new connection.
    pub fn attach(&mut self, connection: ConnectionId, path: Path) {
        self.connection = Some(connection);
        self.path = path;
        // The handshake tells the peer of all that has been received, so it restarts from there.
        self.stream_in.resume();
        self.retransmitter = Retransmitter::default();
    }

    /// Continues over the connection of a channel that has ended.
    pub fn take_connection_of(&mut self, old: Self) {
        self.connection = old.connection;
        self.path = old.path;
    }

    /// Gives up its connection, and returns it.
    pub fn detach(&mut self) -> Option<ConnectionId> {
        self.connection.take()
    }

    pub fn connection(&self) -> Option<ConnectionId> {
        self.connection
    }

    pub fn side(&self) -> Side {
        self.side
    }

    /// Sends a control packet, if there is a connection.
    pub fn send_control(&self, control: &Control, out: &mut Outgoing) {
        if let Some(to) = self.connection {
            out.send_control(to, control);
        }
    }

    /// Whether any state packet has come.
    pub fn has_heard(&self) -> bool {
        self.acks.has_heard()
    }

    /// The sequence number of our last packet.
    pub fn last_sequence(&self) -> i64 {
        self.acks.last_sent()
    }

    /// How many packets have been sent after the newest that is acknowledged.
    pub fn unanswered(&self) -> i64 {
        self.acks.unanswered()
    }

    /// The share of our recent packets that were lost.
    pub fn loss_rate(&self) -> f64 {
        self.loss.rate()
    }

    pub fn stats(&self) -> LinkStats {
        self.meter.stats(self.side == Side::Client)
    }

    pub fn is_lossless(&self) -> bool {
        self.path.is_lossless
    }

    pub fn datagram_space(&self) -> usize {
        self.path.datagram_space
    }

    /// Runs congestion control. Call it about ten times a second.
    pub fn adapt_budget(&mut self, now: Seconds) {
        if let Some(rtt) = self.meter.recent_rtt() {
            self.budget.adapt(self.loss.take_feedback(), rtt, now);
        }
    }

    /// The bytes of the stream that wait to be sent, or sent again.
    pub fn stream_backlog(&self) -> usize {
        self.stream_out.unsent() + self.retransmitter.lost_bytes()
    }

    /// Whether the peer may be waiting for a segment that was lost.
    pub fn stream_has_gap(&self) -> bool {
        self.retransmitter.has_gap(self.stream_out.acknowledged())
    }

    pub fn barrier(&self) -> u64 {
        self.barrier
    }

    /// Queues a reliable message that no later unreliable event may overtake.
    pub fn send_as_barrier(&mut self, message: &[u8]) {
        self.stream_out.push(message);
        self.barrier = self.stream_out.end();
    }

    /// Lets the stream's bytes after offset `from` wait for a packet that leaves anyway. That
    /// applies only if they are few, and every unsent byte before them has low priority too.
    pub fn lower_priority(&mut self, from: u64, now: Seconds) {
        let is_first = from == self.stream_out.sent();
        let follows_low_priority = is_first || from == self.low_priority_end;
        if follows_low_priority && self.stream_out.unsent() < MAX_LOW_PRIORITY_BYTES {
            self.low_priority_end = self.stream_out.end();
            if is_first {
                self.low_priority_since = now;
            }
        }
    }

    pub fn send_event(&mut self, message: &[u8], reliable: bool) {
        if reliable {
            return self.stream_out.push(message);
        }
        let barrier = if self.barrier > self.stream_out.acknowledged() { self.barrier } else { 0 };
        self.unreliable.queue(barrier, message, self.largest_item());
    }

    /// How many unreliable events have found no space since the last call.
    pub fn take_dropped_events(&mut self) -> usize {
        std::mem::take(&mut self.unreliable.dropped)
    }

    /// The largest message that an unreliable event can be, whatever its barrier.
    pub fn space_for_event(&self) -> usize {
        self.largest_item().saturating_sub(12)
    }

    /// Reads a state packet's header, or returns `None` for a duplicate. `server_time` need only be
    /// right to within half an hour.
    pub fn receive<'a>(
        &mut self,
        packet: &'a [u8],
        FrameTime { now, arrival, .. }: FrameTime,
        server_time: Seconds,
    ) -> Result<Option<Packet<'a>>, Malformed> {
        let mut items = Reader(packet);
        let header = Header::read(&mut items)?;
        self.meter.bytes_in(self.path.datagram_overhead + packet.len());
        let Some(read) = self.acks.read(&header, arrival)? else { return Ok(None) };

        self.heard_at = now;
        self.meter.packet_in(read.advance);
        let verdicts = self.loss.acknowledged(read.packets, self.meter.reordering());
        if let Some(received) = header.received.filter(|_| read.advance > 0) {
            self.stream_out.acknowledge(received);
        }
        self.retransmitter.acknowledged(&verdicts, self.stream_out.acknowledged());

        self.delayed_acks = self.delayed_acks.saturating_add(header.ack_can_wait.into());
        // The server repeats mild updates only once it hears of a gap, so a client reports one.
        let reports_gap = read.advance != 1 && self.side == Side::Client;
        let needs_ack = !items.is_empty() && !header.ack_can_wait;
        if needs_ack || reports_gap || self.delayed_acks >= MAX_DELAYED_ACKS {
            self.ack_owed_since.get_or_insert(now);
        }
        let round_trip = read.round_trip.filter(|_| now - arrival < MAX_ARRIVAL_ERROR);
        if let Some(round_trip) = round_trip {
            self.meter.round_trip(round_trip);
        }
        let time = from_jiffies(unwrap(header.time, TIME_BITS, to_jiffies(server_time)));
        Ok(Some(Packet { sequence: read.sequence, time, round_trip, verdicts, items }))
    }

    /// Acknowledges a packet. One with an update that came too early is not accepted, so that the
    /// peer sends it again.
    pub fn accept(&mut self, sequence: i64, arrival: Seconds) {
        self.acks.accept(sequence, arrival);
    }

    /// Handles bytes of the stream that the peer has sent in a control packet, ahead of its goodbye.
    pub fn receive_drained(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Malformed> {
        self.meter.bytes_in(bytes.len());
        self.stream_in.place(offset, bytes)
    }

    /// Handles an unreliable event, which must wait until `barrier` bytes of the stream have come.
    pub fn receive_event(&mut self, barrier: u64, message: &[u8]) {
        self.unreliable.receive(barrier, message);
    }

    /// The next message that may be acted on, and how it travelled.
    pub fn next_message(&mut self) -> Result<Option<(Delivery, Vec<u8>)>, Malformed> {
        if let Some(message) = self.stream_in.next_message()? {
            return Ok(Some((Delivery::Reliable, message)));
        }
        let message = self.unreliable.next_received(self.stream_in.received());
        Ok(message.map(|message| (Delivery::Unreliable, message)))
    }

    /// Like [`Self::next_message`], but reads no more of the stream.
    pub fn next_unreliable_message(&mut self) -> Option<(Delivery, Vec<u8>)> {
        Some((Delivery::Unreliable, self.unreliable.next_received(self.stream_in.read())?))
    }

    /// The largest single item of a state packet.
    fn largest_item(&self) -> usize {
        self.path.datagram_space.saturating_sub(MAX_HEADER_LEN)
    }
}

#[cfg(test)]
mod tests;
