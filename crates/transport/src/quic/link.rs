//! One QUIC connection, as a carrier of reliable and unreliable packets.

use std::time::{Duration, Instant};

use bytes::{Buf, Bytes, BytesMut};
use panzer_core::limits::MAX_PACKET;
use panzer_core::transport::{Connection, ConnectionId, Delivery, Incoming, exit_packet};
use quinn_proto::{ConnectionError, Dir, Event, StreamEvent, StreamId};

use super::SendDatagram;
use super::browser::{self, Browser, DATAGRAM_PREFIX, Progress};
use super::handshake_resends::HandshakeResends;
use super::tuning::PATH;
use crate::origins::Origins;
use crate::relay_protocol::alias::true_address;
use crate::throttle::HANDSHAKE_TIMEOUT;

/// QUIC's own frames, such as acks, wait this long after an unreliable packet, so that they can
/// share the next one's datagram. It is a little more than the longest pause between those packets.
const MAX_ACK_DELAY: Duration = Duration::from_millis(250);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// Until this deadline.
    Handshaking(Instant),
    Up(StreamId),
    Over,
}

/// What is settled about the other end before the handshake.
pub(super) struct Peer {
    /// See [`Connection::secret`].
    pub secret: [u8; 16],
    /// Whether the handshake checks who it is.
    pub is_verified: bool,
    /// The pages that it may come from, if it is a browser.
    pub origins: Origins,
}

pub(super) struct Link {
    pub quic: quinn_proto::Connection,
    pub id: ConnectionId,
    /// Why it ended, if not by our own wish.
    pub error: Option<ConnectionError>,
    peer: Peer,
    phase: Phase,
    /// Once the peer is known to be one.
    browser: Option<Box<Browser>>,
    /// Whether a browser's closing of it would mean that the game has ended. An empty packet says that it would not.
    is_closing_final: bool,
    /// The start of a reliable packet whose end has yet to come.
    inbox: Vec<u8>,
    /// What the stream has had no room for.
    outbox: BytesMut,
    /// It ends with the first unreliable packet from the peer, who by then has joined.
    handshake_resends: HandshakeResends,
    delay_acks_until: Instant,
    /// What QUIC reports as free in its buffer of datagrams while none waits there.
    empty_buffer_space: usize,
    /// Whether anything has happened since the last flush that QUIC may want to answer.
    may_have_output: bool,
    /// Whether that answer cannot wait for the next unreliable packet.
    is_urgent: bool,
}

impl Link {
    pub fn new(
        mut quic: quinn_proto::Connection,
        id: ConnectionId,
        peer: Peer,
        now: Instant,
    ) -> Self {
        Self {
            empty_buffer_space: quic.datagrams().send_buffer_space(),
            quic,
            id,
            error: None,
            peer,
            phase: Phase::Handshaking(now + HANDSHAKE_TIMEOUT),
            browser: None,
            is_closing_final: false,
            inbox: Vec::new(),
            outbox: BytesMut::new(),
            handshake_resends: HandshakeResends::default(),
            delay_acks_until: now,
            may_have_output: true,
            is_urgent: true,
        }
    }

    pub fn is_handshaking(&self) -> bool {
        matches!(self.phase, Phase::Handshaking(_))
    }

    /// Whether it should be flushed now.
    pub fn is_due(&self, now: Instant) -> bool {
        self.is_urgent
            || (self.may_have_output && now >= self.delay_acks_until)
            || self.handshake_resends.due_at.is_some_and(|due| due <= now)
    }

    /// When [`Self::wake`] is next needed.
    pub fn next_timeout(&mut self) -> Option<Instant> {
        let own = match self.phase {
            Phase::Handshaking(deadline) => Some(deadline),
            _ => self.may_have_output.then_some(self.delay_acks_until),
        };
        own.into_iter().chain(self.handshake_resends.due_at).chain(self.quic.poll_timeout()).min()
    }

    pub fn wake(&mut self, now: Instant, handle: &mut dyn FnMut(Incoming)) {
        if matches!(self.phase, Phase::Handshaking(deadline) if now >= deadline) {
            self.close(now);
        }
        self.follow(now, handle, |quic| quic.handle_timeout(now));
    }

    /// Applies a `change` to the connection, and reports what comes of it.
    pub fn follow(
        &mut self,
        now: Instant,
        handle: &mut dyn FnMut(Incoming),
        change: impl FnOnce(&mut quinn_proto::Connection),
    ) {
        let look = |quic: &quinn_proto::Connection| {
            (quic.remote_address(), quic.stats().path.lost_packets)
        };
        let before = look(&self.quic);
        change(&mut self.quic);
        self.may_have_output = true;
        // A browser would mistake delayed acks for loss.
        self.is_urgent |=
            look(&self.quic) != before || self.has_backlog() || self.browser.is_some();
        let (mut is_readable, mut error) = (false, None);
        while let Some(event) = self.quic.poll() {
            match event {
                Event::Connected => {
                    (self.browser, is_readable) =
                        (Browser::greet(&mut self.quic).map(Box::new), true)
                }
                Event::Stream(StreamEvent::Opened { .. } | StreamEvent::Readable { .. }) => {
                    is_readable = true
                }
                Event::ConnectionLost { reason } => error = Some(reason),
                _ => {}
            }
        }
        let is_over = is_readable && !self.read(handle);
        while let Some(datagram) = self.quic.datagrams().recv() {
            let prefix = self.browser.as_ref().map(|_| DATAGRAM_PREFIX);
            if let (Phase::Up(_), Some(packet)) =
                (self.phase, datagram.strip_prefix(prefix.as_slice()))
            {
                self.handshake_resends.end();
                handle(Incoming::Packet(self.id, Delivery::Unreliable, packet));
            }
        }
        // A page that is being closed gets no chance to say goodbye.
        if self.browser.is_some()
            && self.is_closing_final
            && (is_over || error.as_ref().is_some_and(browser::is_deliberate))
        {
            handle(Incoming::Packet(self.id, Delivery::Reliable, &exit_packet()));
        }
        if is_over {
            matches!(self.phase, Phase::Up(_)).then(|| handle(Incoming::Disconnected(self.id)));
            self.close(now);
        }
        if error.is_some() {
            (self.error, self.is_urgent) = (error, true);
            self.handshake_resends.end();
            if let Phase::Up(_) = std::mem::replace(&mut self.phase, Phase::Over) {
                handle(Incoming::Disconnected(self.id));
            }
        }
    }

    fn has_backlog(&mut self) -> bool {
        !self.outbox.is_empty()
            || self.quic.datagrams().send_buffer_space() < self.empty_buffer_space
    }

    /// Reads the streams, and returns whether the link can go on.
    fn read(&mut self, handle: &mut dyn FnMut(Incoming)) -> bool {
        let progress = match &mut self.browser {
            _ if self.phase == Phase::Over || self.quic.is_handshaking() => return true,
            Some(browser) => browser.advance(&mut self.quic, &self.peer.origins),
            None if matches!(self.phase, Phase::Up(_)) => Progress::None,
            // A client is up once its handshake is done, and a server once the client has spoken.
            None => match self.quic.side().is_client() {
                true => self.quic.streams().open(Dir::Bi),
                false => self.quic.streams().accept(Dir::Bi),
            }
            .map_or(Progress::None, |stream| Progress::Opened(stream, Vec::new())),
        };
        let is_over = matches!(progress, Progress::Over);
        if let Progress::Opened(stream, first) = progress {
            self.inbox = first;
            self.open(stream, handle);
        }
        let Phase::Up(stream) = self.phase else { return !is_over };
        self.read_packets(stream, handle).is_some() && !is_over
    }

    fn open(&mut self, stream: StreamId, handle: &mut dyn FnMut(Incoming)) {
        self.phase = Phase::Up(stream);
        let address = true_address(self.quic.remote_address());
        handle(Incoming::Connected(Connection {
            id: self.id,
            path: PATH,
            address,
            secret: self.peer.secret,
            is_verified: self.peer.is_verified,
        }));
    }

    /// Hands on the whole packets that the stream has. `None` if one is too long.
    fn read_packets(&mut self, stream: StreamId, handle: &mut dyn FnMut(Incoming)) -> Option<()> {
        if let Ok(mut chunks) = self.quic.recv_stream(stream).read(true) {
            while let Ok(Some(chunk)) = chunks.next(usize::MAX) {
                self.inbox.extend_from_slice(&chunk.bytes);
            }
            self.is_urgent |= chunks.finalize().should_transmit();
        }
        let mut rest = &self.inbox[..];
        while let Some((length, body)) = rest.split_first_chunk() {
            let length = Some(u16::from_le_bytes(*length).into()).filter(|&it| it <= MAX_PACKET)?;
            let Some((packet, after)) = body.split_at_checked(length) else { break };
            if !packet.is_empty() {
                handle(Incoming::Packet(self.id, Delivery::Reliable, packet));
            }
            (rest, self.is_closing_final) = (after, !packet.is_empty());
        }
        self.inbox.drain(..self.inbox.len() - rest.len());
        Some(())
    }

    pub fn send(&mut self, delivery: Delivery, packet: &[u8], now: Instant) {
        match delivery {
            _ if !matches!(self.phase, Phase::Up(_)) => return,
            Delivery::Reliable => {
                self.outbox.extend_from_slice(&(packet.len() as u16).to_le_bytes());
                self.outbox.extend_from_slice(packet);
            }
            Delivery::Unreliable => {
                // It fails only for a peer that takes no datagrams, to which they are lost.
                let prefix = self.browser.as_ref().map(|_| DATAGRAM_PREFIX);
                _ = self.quic.datagrams().send([prefix.as_slice(), packet].concat().into(), true);
                self.delay_acks_until = now + MAX_ACK_DELAY;
            }
        }
        self.is_urgent = true;
    }

    pub fn stop_pacing(&mut self) {
        super::tuning::stop_pacing(&self.quic);
        self.is_urgent = true;
    }

    /// Ends it, and drops what is queued. The next flush tells the peer.
    pub fn close(&mut self, now: Instant) {
        self.quic.close(now, 0u8.into(), Bytes::new());
        (self.phase, self.is_urgent) = (Phase::Over, true);
        self.handshake_resends.end();
    }

    pub fn flush(&mut self, now: Instant, buffer: &mut Vec<u8>, wire: SendDatagram) {
        if let (Phase::Up(stream), false) = (self.phase, self.outbox.is_empty()) {
            let written = self.quic.send_stream(stream).write(&self.outbox).unwrap_or(0);
            self.outbox.advance(written);
        }
        self.handshake_resends.play_if_due(now, wire);
        buffer.clear();
        while let Some(datagram) = self.quic.poll_transmit(now, 1, buffer) {
            wire(datagram.destination, &buffer[..datagram.size]);
            self.handshake_resends.note_sent(datagram.destination, &buffer[..datagram.size], now);
            buffer.clear();
        }
        (self.may_have_output, self.is_urgent) = (false, false);
    }
}
