//! A server's ports: one for QUIC and WebTransport, which come directly or through a relay, and any for WebSockets.

use std::borrow::Cow;
use std::net::SocketAddr;
use std::time::Duration;

use panzer_core::transport::{Command, Incoming};

use crate::identity::Identity;
use crate::origins::Origins;
use crate::relay::Uplink;
use crate::socket::Socket;
use crate::transport::{READ_QUOTA, Traffic, Transport, count_received, send_counted};
use crate::{Target, quic, websocket};

/// Connections beyond the most clients, for those who are joining, resuming or being refused.
pub const SPARE_CONNECTIONS: usize = 512;
/// Longer than any datagram of a client's, with a relay's header before it.
const RECEIVE_BUFFER: usize = 2048;

/// A server's transport.
pub struct Listener {
    port: Port,
    quic: quic::Host,
    websocket: Option<websocket::Host>,
    /// A stand-in for the WebSocket, on virtual time.
    model: Option<Box<dyn Transport + Sync>>,
    identity: Identity,
    /// How far its time is ahead of its socket's.
    clock_offset: Duration,
    buffer: Box<[u8; RECEIVE_BUFFER]>,
}

/// The socket, and the relay that some players are behind.
struct Port {
    socket: Box<dyn Socket>,
    traffic: Traffic,
    uplink: Option<Uplink>,
}

impl Port {
    /// Sends a datagram to a player, through the relay if it is behind that.
    fn send(&mut self, to: SocketAddr, datagram: &[u8]) {
        let wrapped = self.uplink.as_mut().and_then(|uplink| uplink.wrap(to, datagram));
        let (to, datagram) = wrapped.unwrap_or((to, datagram));
        send_counted(&mut self.traffic, &mut *self.socket, to, datagram);
    }

    /// The player that a datagram is from, and its own bytes. `None` if it is the relay's own.
    fn unwrap<'a>(
        &mut self,
        from: SocketAddr,
        datagram: &'a [u8],
    ) -> Option<(SocketAddr, Cow<'a, [u8]>)> {
        match &mut self.uplink {
            Some(uplink) if uplink.is_relay(from) => uplink.receive(datagram),
            _ => Some((from, datagram.into())),
        }
    }
}

impl Listener {
    /// A transport for so many clients.
    pub fn new(
        mut socket: Box<dyn Socket>,
        clients: usize,
        identity: Identity,
        origins: Origins,
        uplink: Option<Uplink>,
    ) -> Self {
        let quic = quic::Host::new(&identity, origins, clients + SPARE_CONNECTIONS, &mut *socket);
        let port = Port { socket, traffic: Traffic::default(), uplink };
        Self {
            port,
            quic,
            websocket: None,
            model: None,
            identity,
            clock_offset: Duration::ZERO,
            buffer: Box::new([0; RECEIVE_BUFFER]),
        }
    }

    /// Takes browsers over TCP too.
    pub fn add_websocket(&mut self, host: websocket::Host) {
        self.websocket.insert(host).set_identity(&self.identity);
    }

    /// Also takes those who come by a simulated transport.
    pub fn add_model(&mut self, transport: Box<dyn Transport + Sync>) {
        self.model = Some(transport);
    }

    /// Has its time go on from this, which must not be earlier.
    pub fn set_clock(&mut self, now: Duration) {
        self.clock_offset = now.saturating_sub(self.port.socket.now());
    }

    /// Begins no more handshakes. Those who dial go on trying, and so reach the next server on its port at once.
    pub fn ignore_newcomers(&mut self) {
        self.quic.is_closed = true;
        self.websocket.iter_mut().for_each(|host| host.is_closed = true);
    }

    /// Who it is.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// Shows another certificate from now on. Those who are connected stay.
    pub fn set_identity(&mut self, identity: Identity) {
        self.quic.set_identity(&identity);
        self.websocket.iter_mut().for_each(|host| host.set_identity(&identity));
        self.identity = identity;
    }

    /// The way to it through its relay, once the relay has taken it.
    pub fn code(&self) -> Option<Target> {
        self.port.uplink.as_ref()?.target(self.identity.pin().code())
    }
}

impl Transport for Listener {
    fn now(&self) -> Duration {
        self.port.socket.now() + self.clock_offset
    }

    fn poll(&mut self, handle: &mut dyn FnMut(Incoming)) {
        let now = self.port.socket.now();
        let Self { port, quic, websocket, identity, buffer, .. } = self;
        quic.begin_poll(now);
        for _ in 0..READ_QUOTA {
            let Some((from, length)) = port.socket.receive(&mut buffer[..]) else { break };
            count_received(&mut port.traffic, length);
            if let Some((player, datagram)) = port.unwrap(from, &buffer[..length])
                && let Some(answer) = quic.receive(player, &datagram, now, handle)
            {
                port.send(player, answer);
            }
        }
        quic.end_poll(&mut *port.socket, handle);
        websocket.iter_mut().for_each(|host| host.poll(&mut *port.socket, handle));
        self.model.iter_mut().for_each(|model| model.poll(handle));
        if let Some((relay, datagram)) = port.uplink.as_mut().and_then(|it| it.due(now, identity)) {
            send_counted(&mut port.traffic, &mut *port.socket, relay, datagram);
        }
    }

    fn run(&mut self, command: Command<&[u8]>) {
        self.model.iter_mut().for_each(|model| model.run(command.clone()));
        if !self.websocket.as_mut().is_some_and(|host| host.run(&command)) {
            self.quic.run(&command);
        }
    }

    fn flush(&mut self) {
        self.quic.flush(self.port.socket.now(), &mut |to, datagram| self.port.send(to, datagram));
        self.websocket.iter_mut().for_each(websocket::Host::flush);
        self.model.iter_mut().for_each(|model| model.flush());
    }

    fn wait(&mut self, most: Duration) -> bool {
        self.port.socket.wait(most)
    }

    fn traffic(&self) -> Traffic {
        let dropped_by_relay = self.port.uplink.as_ref().map_or(0, |uplink| uplink.dropped);
        let (udp, tcp) =
            (self.port.traffic, self.websocket.as_ref().map(|it| it.traffic).unwrap_or_default());
        Traffic {
            datagrams_in: udp.datagrams_in + tcp.datagrams_in,
            datagrams_out: udp.datagrams_out + tcp.datagrams_out,
            bytes_in: udp.bytes_in + tcp.bytes_in,
            bytes_out: udp.bytes_out + tcp.bytes_out,
            send_errors: udp.send_errors + tcp.send_errors,
            throttled_connections: self.quic.throttled + tcp.throttled_connections,
            dropped_by_relay,
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Some((relay, datagram)) = self.port.uplink.as_mut().and_then(Uplink::goodbye) {
            self.port.socket.send(relay, datagram);
        }
    }
}
