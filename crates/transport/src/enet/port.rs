//! The socket as ENet sees it: counted, guarded, and never failing.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::Duration;

use rusty_enet::{MTU_MAX, PacketReceived};

use super::attempt::Attempt;
use super::express::Express;
use super::greeting::Greeting;
use super::sieve::{Sieve, header_length, only_acknowledges};
use super::sizes::MTU;
use crate::batch::Batch;
use crate::quic::is_quic;
use crate::socket::Socket;
use crate::throttle::Throttle;
use crate::transport::{READ_QUOTA, Traffic};

pub(super) struct Port {
    pub socket: Box<dyn Socket>,
    pub traffic: Traffic,
    pub sieve: Sieve,
    pub greeting: Greeting,
    attempt: Attempt,
    /// Only for Panzer's own protocol.
    pub express: Option<Express>,
    /// On a port that is shared with QUIC: the datagrams that are not for ENet.
    pub set_aside: Option<Batch<SocketAddr>>,
    /// `None` on a client, which takes no connections.
    throttle: Option<Throttle>,
    /// Datagrams that this poll may still read; 0 once the socket has run dry.
    quota: usize,
    /// Datagrams that ENet has yet to read.
    for_enet: Batch<SocketAddr>,
}

impl Port {
    pub fn new(socket: Box<dyn Socket>, listens: bool) -> Self {
        Self {
            socket,
            traffic: Traffic::default(),
            sieve: Sieve::default(),
            greeting: Greeting::Done,
            attempt: Attempt::default(),
            express: None,
            set_aside: None,
            throttle: listens.then(Throttle::default),
            quota: 0,
            for_enet: Batch::default(),
        }
    }

    /// Starts a poll.
    pub fn begin_poll(&mut self, now: Duration) {
        self.quota = READ_QUOTA;
        if let Some((to, datagram)) = self.greeting.due(now) {
            self.traffic.send(&mut *self.socket, to, datagram);
        }
    }

    /// Whether the socket may hold more that this poll should read.
    pub fn has_more(&self) -> bool {
        self.quota > 0
    }

    pub fn has_work_for_enet(&self) -> bool {
        !self.for_enet.is_empty()
    }

    /// Reads until the socket is dry or our buffers are full. Returns whether ENet is needed now.
    pub fn read(&mut self, buffer: &mut [u8]) -> bool {
        let mut urgent = false;
        while self.has_more()
            && !self.for_enet.is_full()
            && !self.set_aside.iter().any(Batch::is_full)
            && !self.express.iter().any(|express| express.received.is_full())
        {
            let Some((from, length)) = self.socket.receive(buffer) else {
                self.quota = 0;
                break;
            };
            self.quota -= 1;
            self.traffic.count_received(length);
            if let Some(others) = self.set_aside.as_mut().filter(|_| is_quic(&buffer[..length])) {
                others.push(from, &[&buffer[..length]]);
            } else if self.admits(from, &buffer[..length]) {
                let is_up = self
                    .express
                    .as_ref()
                    .is_some_and(|express| express.slot_for(from, &buffer[..length]).is_some());
                let length = self.sift(from, &mut buffer[..length]);
                if length > header_length(buffer) {
                    urgent |= !(is_up && only_acknowledges(&buffer[..length]));
                    self.for_enet.push(from, &[&buffer[..length]]);
                }
            }
        }
        urgent || self.has_more()
    }

    /// Sends the unreliable packets that no datagram of ENet's has taken along.
    pub fn flush_express(&mut self) {
        while let Some((to, datagram)) =
            self.express.as_mut().and_then(|express| express.unsent.pop())
        {
            self.traffic.send(&mut *self.socket, to, datagram);
        }
    }

    /// Takes out of a datagram what is not for ENet, and returns the length of the rest.
    fn sift(&mut self, from: SocketAddr, datagram: &mut [u8]) -> usize {
        let Some(express) = &mut self.express else { return self.sieve.sift(datagram, |_| false) };
        let slot = express.slot_for(from, datagram);
        self.sieve.sift(datagram, |packet| {
            slot.map(|slot| express.received.push(slot, &[packet])).is_some()
        })
    }

    fn admits(&mut self, from: SocketAddr, datagram: &[u8]) -> bool {
        // A datagram for peer 0xFFF, the one that does not exist yet, asks to connect.
        if !matches!(datagram, [high, 0xff, ..] if high & 0x0f == 0x0f) {
            return !self.attempt.is_stray(datagram);
        }
        let now = self.socket.now().as_secs_f64();
        let allowed =
            self.throttle.as_mut().is_some_and(|throttle| throttle.allows(from.ip(), now));
        self.traffic.throttled_connections += u64::from(!allowed);
        allowed
    }
}

impl rusty_enet::Socket for Port {
    type Address = SocketAddr;
    type Error = Infallible;

    /// An error would make ENet skip every later peer, so it counts as loss instead.
    fn send(&mut self, to: SocketAddr, datagram: &[u8]) -> Result<usize, Infallible> {
        self.attempt.note_sent(datagram);
        self.greeting.note_sent(to, datagram, || self.socket.now());
        let mut buffer = [0; MTU as usize];
        let joined = self.express.as_mut().and_then(|express| {
            express.overhear(to, datagram, true);
            express.join(to, datagram, &mut buffer)
        });
        self.traffic.send(&mut *self.socket, to, joined.unwrap_or(datagram));
        Ok(datagram.len())
    }

    fn receive(
        &mut self,
        buffer: &mut [u8; MTU_MAX],
    ) -> Result<Option<(SocketAddr, PacketReceived)>, Infallible> {
        Ok(self.for_enet.pop().map(|(from, datagram)| {
            if let (Some(express), None) = (&mut self.express, &self.throttle) {
                express.overhear(from, datagram, false);
            }
            buffer[..datagram.len()].copy_from_slice(datagram);
            (from, PacketReceived::Complete(datagram.len()))
        }))
    }
}
