//! A server's one port: ENet, QUIC and WebTransport beside it, and QUIC that comes through a relay.

use std::time::Duration;

use panzer_core::transport::{Command, Incoming};

use crate::Target;
use crate::identity::Identity;
use crate::quic::Origins;
use crate::relay::Uplink;
use crate::socket::Socket;
use crate::transport::{Traffic, Transport};
use crate::{enet, quic};

/// Connections beyond the most clients, for those who are joining, resuming or being refused.
const SPARE_CONNECTIONS: usize = 512;

/// A server's transport.
pub struct Listener {
    /// It has the socket, and sets aside the datagrams that are not its own.
    enet: enet::Host,
    /// Made when it is first needed.
    quic: Option<quic::Host>,
    identity: Identity,
    origins: Origins,
    slots: usize,
    uplink: Option<Uplink>,
}

impl Listener {
    /// A transport for so many clients.
    pub fn new(
        socket: Box<dyn Socket>,
        clients: usize,
        identity: Identity,
        origins: Origins,
        uplink: Option<Uplink>,
    ) -> Self {
        let slots = clients + SPARE_CONNECTIONS;
        let mut enet = enet::Host::listen(socket, slots, enet::Protocol::Panzer);
        enet.shared();
        Self { enet, quic: None, identity, origins, slots, uplink }
    }

    /// Who it is.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// The way to it through its relay, once the relay has taken it.
    pub fn code(&self) -> Option<Target> {
        self.uplink.as_ref()?.target(self.identity.pin().code())
    }

    fn read_set_aside(&mut self, handle: &mut dyn FnMut(Incoming)) {
        let (socket, traffic, set_aside) = self.enet.shared();
        while let Some((from, datagram)) = set_aside.pop() {
            let opened = match &mut self.uplink {
                Some(uplink) if uplink.is_relay(from) => uplink.hear(datagram),
                _ => Some((from, datagram)),
            };
            let Some((from, datagram)) = opened else { continue };
            let quic = self.quic.get_or_insert_with(|| {
                quic::Host::new(&self.identity, self.origins.clone(), self.slots, socket)
            });
            if let Some(answer) = quic.receive(from, datagram, socket.now(), handle) {
                let wrapped = self.uplink.as_mut().and_then(|uplink| uplink.wrap(from, answer));
                let (to, answer) = wrapped.unwrap_or((from, answer));
                traffic.send(socket, to, answer);
            }
        }
    }
}

impl Transport for Listener {
    fn now(&self) -> Duration {
        self.enet.now()
    }

    fn poll(&mut self, handle: &mut dyn FnMut(Incoming)) {
        let now = self.enet.begin_poll();
        self.quic.iter_mut().for_each(|quic| quic.begin_poll(now));
        while self.enet.poll_batch(handle) {
            self.read_set_aside(handle);
        }
        self.quic.iter_mut().for_each(|quic| quic.end_poll(self.enet.shared().0, handle));
        if let Some((relay, datagram)) =
            self.uplink.as_mut().and_then(|it| it.due(now, &self.identity))
        {
            let (socket, traffic, _) = self.enet.shared();
            traffic.send(socket, relay, datagram);
        }
    }

    fn run(&mut self, command: Command<&[u8]>) {
        self.quic.iter_mut().for_each(|quic| quic.run(&command));
        self.enet.run(command);
    }

    fn flush(&mut self) {
        self.enet.flush();
        let (Some(quic), (socket, traffic, _)) = (&mut self.quic, self.enet.shared()) else {
            return;
        };
        quic.flush(socket.now(), &mut |to, datagram| {
            let wrapped = self.uplink.as_mut().and_then(|uplink| uplink.wrap(to, datagram));
            let (to, datagram) = wrapped.unwrap_or((to, datagram));
            traffic.send(socket, to, datagram);
        });
    }

    fn wait(&mut self, most: Duration) -> bool {
        self.enet.wait(most)
    }

    fn traffic(&self) -> Traffic {
        let mut traffic = self.enet.traffic();
        traffic.throttled_connections += self.quic.as_ref().map_or(0, |quic| quic.throttled);
        traffic
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Some((relay, datagram)) = self.uplink.as_mut().and_then(Uplink::farewell) {
            self.enet.shared().0.send(relay, datagram);
        }
    }
}
