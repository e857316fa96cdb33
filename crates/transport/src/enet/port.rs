//! The socket as ENet sees it: counted, guarded, and never failing.

use std::convert::Infallible;
use std::net::SocketAddr;

use rusty_enet::{MTU_MAX, PacketReceived};

use super::filter::{CommandFilter, header_length};
use crate::socket::Socket;
use crate::throttle::AddressThrottle;
use crate::transport::{READ_QUOTA, Traffic, count_received, send_counted};

pub(super) struct Port {
    pub socket: Box<dyn Socket>,
    pub traffic: Traffic,
    pub filter: CommandFilter,
    /// `None` on a client, which takes no connections.
    throttle: Option<AddressThrottle>,
    /// Datagrams that this poll may still read; 0 once the socket has run dry.
    quota: usize,
}

impl Port {
    pub fn new(socket: Box<dyn Socket>, listens: bool) -> Self {
        let throttle = listens.then(AddressThrottle::default);
        Self {
            socket,
            traffic: Traffic::default(),
            filter: CommandFilter::default(),
            throttle,
            quota: 0,
        }
    }

    /// Starts a poll.
    pub fn begin_poll(&mut self) {
        self.quota = READ_QUOTA;
    }

    /// Whether the socket may hold more that this poll should read.
    pub fn has_more(&self) -> bool {
        self.quota > 0
    }

    fn admits(&mut self, from: SocketAddr, datagram: &[u8]) -> bool {
        // A datagram for peer 0xFFF, the one that does not exist yet, asks to connect.
        if !matches!(datagram, [high, 0xff, ..] if high & 0x0f == 0x0f) {
            return true;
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
        send_counted(&mut self.traffic, &mut *self.socket, to, datagram);
        Ok(datagram.len())
    }

    /// The next datagram that has anything in it which ENet may safely read.
    fn receive(
        &mut self,
        buffer: &mut [u8; MTU_MAX],
    ) -> Result<Option<(SocketAddr, PacketReceived)>, Infallible> {
        while self.has_more() {
            let Some((from, length)) = self.socket.receive(buffer) else { break };
            self.quota -= 1;
            count_received(&mut self.traffic, length);
            if self.admits(from, &buffer[..length]) {
                let length = self.filter.apply(&mut buffer[..length]);
                if length > header_length(buffer) {
                    return Ok(Some((from, PacketReceived::Complete(length))));
                }
            }
        }
        self.quota = 0;
        Ok(None)
    }
}
