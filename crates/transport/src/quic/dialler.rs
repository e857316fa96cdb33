//! The client's end of QUIC, as a transport.

use std::net::SocketAddr;
use std::time::Duration;

use panzer_core::transport::{Command, Incoming};
use panzer_core::{Error, Reason};
use quinn_proto::{ClientConfig, DatagramEvent};

use super::link::Peer;
use super::links::Links;
use super::{tls, tuning};
use crate::Trust;
use crate::relay_protocol::message::is_quic;
use crate::relay_protocol::visit::Visit;
use crate::socket::Socket;
use crate::transport::{
    LARGEST_DATAGRAM, READ_QUOTA, Traffic, Transport, count_received, send_counted,
};

/// A server that has restarted in the middle of a handshake answers it too, and never finishes it.
const MAX_EXTENSIONS: u32 = 2;

/// A client's transport. It connects to its server whenever it is told to dial.
pub struct Dialler {
    socket: Box<dyn Socket>,
    traffic: Traffic,
    /// The server, or its relay.
    peer: SocketAddr,
    visit: Option<Visit>,
    trust: Trust,
    config: ClientConfig,
    /// The present attempt, on an endpoint of its own.
    links: Option<Links>,
    dials: u32,
    /// Whether the server has answered since we were last told to dial.
    is_answered: bool,
    /// How many times the present attempt has gone on instead.
    extensions: u32,
    failure: Option<Reason>,
}

impl Dialler {
    /// A transport towards `peer`, which is the server or its relay.
    pub fn new(socket: Box<dyn Socket>, peer: SocketAddr, trust: Trust) -> Result<Self, Error> {
        let visit = if let Trust::Code(code) = trust { Some(Visit::new(code)) } else { None };
        let (config, traffic) = (tls::for_client(&trust)?, Traffic::default());
        Ok(Self {
            socket,
            traffic,
            peer,
            visit,
            trust,
            config,
            links: None,
            dials: 0,
            is_answered: false,
            extensions: 0,
            failure: None,
        })
    }

    /// Starts a new attempt, unless the server is answering the present one: a handshake takes
    /// three round trips.
    fn dial(&mut self) {
        let is_handshaking =
            self.links.iter().flat_map(Links::iter).any(|link| link.is_handshaking());
        if std::mem::take(&mut self.is_answered)
            && is_handshaking
            && self.extensions < MAX_EXTENSIONS
        {
            self.extensions += 1;
            return;
        }
        self.extensions = 0;
        let (mut seed, mut secret) = ([0; 32], [0; 16]);
        self.socket.random(&mut seed);
        self.socket.random(&mut secret);
        self.dials += 1;
        let links = self.links.insert(Links::new(
            tuning::client_endpoint(self.dials, seed),
            self.socket.now(),
            self.dials,
        ));
        let name = tls::server_name(&self.trust);
        match links.endpoint.connect(links.now, self.config.clone(), self.peer, name) {
            Ok(connection) => {
                let is_verified = self.trust != Trust::Unverified;
                links.add(connection, Peer { secret, is_verified, origins: Default::default() })
            }
            Err(error) => {
                self.failure = Some(Reason::new(panzer_core::Cause::Unreachable, error.to_string()))
            }
        }
    }

    fn hang_up(&mut self) {
        // Closing would drop a goodbye that is still queued.
        self.flush();
        let Some(links) = &mut self.links else { return };
        let open = links.iter().next().map(|link| link.id);
        open.into_iter().for_each(|id| links.run(&Command::HangUp(id)));
        self.flush();
        self.links = None;
    }
}

impl Transport for Dialler {
    fn now(&self) -> Duration {
        self.socket.now()
    }

    fn poll(&mut self, handle: &mut dyn FnMut(Incoming)) {
        let (now, buffer) = (self.socket.now(), &mut [0; LARGEST_DATAGRAM]);
        self.links.iter_mut().for_each(|links| links.set_time(now));
        for _ in 0..READ_QUOTA {
            let Some((from, length)) = self.socket.receive(buffer) else { break };
            count_received(&mut self.traffic, length);
            let datagram = &buffer[..length];
            let Some(links) = self.links.as_mut().filter(|_| from == self.peer) else { continue };
            if let Some(visit) = &mut self.visit {
                self.failure = self.failure.take().or(visit.receive(datagram, now));
            }
            let event = is_quic(datagram).then(|| {
                links.endpoint.handle(links.now, from, None, None, datagram.into(), &mut Vec::new())
            });
            if let Some(DatagramEvent::ConnectionEvent(to, event)) = event.flatten() {
                self.is_answered = true;
                links.receive(to, event, handle);
            }
        }
        let Some(links) = &mut self.links else { return };
        links.wake(handle);
        let refusal = links.iter().find_map(|link| tls::refusal(link.error.as_ref()?, &self.trust));
        self.failure = self.failure.take().or(refusal);
    }

    fn failure(&mut self) -> Option<Reason> {
        self.failure.take()
    }

    fn run(&mut self, command: Command<&[u8]>) {
        match command {
            Command::Send(..) => self.links.iter_mut().for_each(|links| links.run(&command)),
            Command::HangUp(id)
                if !self.links.iter().flat_map(Links::iter).any(|link| link.id == id) => {}
            Command::HangUp(_) | Command::Quit => self.hang_up(),
            Command::Dial => self.dial(),
        }
    }

    fn flush(&mut self) {
        let Some(links) = &mut self.links else { return };
        links.set_time(self.socket.now());
        links.flush(&mut |to, datagram| {
            let wrapped = self.visit.as_mut().map(|visit| visit.wrap(datagram));
            send_counted(&mut self.traffic, &mut *self.socket, to, wrapped.unwrap_or(datagram));
        });
    }

    fn flush_all(&mut self) {
        if let Some(links) = &mut self.links {
            links.stop_pacing();
        }
        self.flush();
    }

    fn wait(&mut self, most: Duration) -> bool {
        self.socket.wait(most)
    }

    fn traffic(&self) -> Traffic {
        self.traffic
    }
}
