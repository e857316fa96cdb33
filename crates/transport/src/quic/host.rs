//! The server's end of QUIC, which has no socket of its own.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use panzer_core::transport::{Command, Incoming};
use quinn_proto::{DatagramEvent, Transmit};

use super::link::Peer;
use super::links::Links;
use super::{Origins, SendDatagram, tls, tuning};
use crate::identity::Identity;
use crate::relay_protocol::alias::true_address;
use crate::socket::Socket;
use crate::throttle::{AddressThrottle, HANDSHAKES_A_POLL, MAX_HALF_OPEN};

/// The most that wait to be begun, and for how long. Later, a client may have dialled anew.
const MAX_WAITING: (usize, Duration) = (2048, Duration::from_secs(2));

pub(crate) struct Host {
    links: Links,
    slots: usize,
    origins: Origins,
    throttle: AddressThrottle,
    /// Newcomers, with when each came.
    waiting: VecDeque<(Instant, quinn_proto::Incoming)>,
    /// How many connection attempts a limit has deferred. Their clients try again.
    pub throttled: u64,
    /// Whether newcomers get no answer.
    pub is_closed: bool,
    buffer: Vec<u8>,
}

impl Host {
    /// A host that accepts up to `slots` connections.
    pub fn new(
        identity: &Identity,
        origins: Origins,
        slots: usize,
        socket: &mut dyn Socket,
    ) -> Self {
        let mut seed = [0; 32];
        socket.random(&mut seed);
        let links =
            Links::new(tuning::server_endpoint(tls::for_server(identity), seed), socket.now(), 0);
        Self {
            links,
            slots,
            origins,
            throttle: AddressThrottle::default(),
            waiting: VecDeque::new(),
            throttled: 0,
            is_closed: false,
            buffer: Vec::new(),
        }
    }

    pub fn set_identity(&mut self, identity: &Identity) {
        self.links.endpoint.set_server_config(Some(tls::for_server(identity).into()));
    }

    pub fn begin_poll(&mut self, now: Duration) {
        self.links.set_time(now);
    }

    /// Handles a datagram. Any reply that it returns is no longer than the datagram, so it cannot
    /// amplify an attack.
    pub fn receive(
        &mut self,
        from: SocketAddr,
        datagram: &[u8],
        socket_time: Duration,
        handle: &mut dyn FnMut(Incoming),
    ) -> Option<&[u8]> {
        self.buffer.clear();
        let (now, endpoint) = (self.links.now, &mut self.links.endpoint);
        let answer =
            match endpoint.handle(now, from, None, None, datagram.into(), &mut self.buffer)? {
                DatagramEvent::ConnectionEvent(to, event) => {
                    self.links.receive(to, event, handle);
                    None
                }
                DatagramEvent::NewConnection(newcomer) => self.admit(newcomer, socket_time),
                DatagramEvent::Response(answer) => Some(answer),
            };
        answer.map(|answer| &self.buffer[..answer.size]).filter(|it| it.len() <= datagram.len())
    }

    /// Nothing is spent on a newcomer, or kept for it, until it has shown that its address is its own.
    fn admit(&mut self, newcomer: quinn_proto::Incoming, now: Duration) -> Option<Transmit> {
        if self.is_closed {
            self.links.endpoint.ignore(newcomer);
            return None;
        } else if !newcomer.remote_address_validated() {
            return self.links.endpoint.retry(newcomer, &mut self.buffer).ok();
        }
        let ip = true_address(newcomer.remote_address()).ip();
        match self.waiting.len() < MAX_WAITING.0 && self.throttle.allows(ip, now.as_secs_f64()) {
            true => self.waiting.push_back((self.links.now, newcomer)),
            false => self.defer(newcomer),
        }
        None
    }

    fn defer(&mut self, newcomer: quinn_proto::Incoming) {
        self.throttled += 1;
        self.links.endpoint.ignore(newcomer);
    }

    /// Begins as many handshakes as the limits allow, and runs the timers that are due.
    pub fn end_poll(&mut self, socket: &mut dyn Socket, handle: &mut dyn FnMut(Incoming)) {
        let now = self.links.now;
        while let Some((_, late)) = self.waiting.pop_front_if(|it| now - it.0 > MAX_WAITING.1) {
            self.defer(late);
        }
        for _ in 0..self.places() {
            let Some((_, newcomer)) = self.waiting.pop_front() else { break };
            let mut secret = [0; 16];
            socket.random(&mut secret);
            // One that does not speak our protocol gets no answer.
            if let Ok(connection) = self.links.endpoint.accept(newcomer, now, &mut Vec::new(), None)
            {
                let peer = Peer { secret, is_verified: false, origins: self.origins.clone() };
                self.links.add(connection, peer);
            }
        }
        self.links.wake(handle);
    }

    fn places(&self) -> usize {
        if self.waiting.is_empty() {
            return 0;
        }
        let half_open = self.links.iter().filter(|link| link.is_handshaking()).count();
        let free = self.slots.saturating_sub(self.links.endpoint.open_connections());
        HANDSHAKES_A_POLL.min(free).min(MAX_HALF_OPEN.saturating_sub(half_open))
    }

    pub fn run(&mut self, command: &Command<&[u8]>) {
        self.links.run(command);
    }

    pub fn flush(&mut self, now: Duration, wire: SendDatagram) {
        self.links.set_time(now);
        self.links.flush(wire);
    }
}

/// quinn warns of each newcomer that is dropped unanswered.
impl Drop for Host {
    fn drop(&mut self) {
        self.waiting.drain(..).for_each(|(_, newcomer)| self.links.endpoint.ignore(newcomer));
    }
}
