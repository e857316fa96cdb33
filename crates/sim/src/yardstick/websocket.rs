//! The WebSocket as a transport on virtual time, over [the model of TCP](super::tcp).

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use panzer::LinkProfile;
use panzer::internal::transport::websocket::{MOST_UNSENT, PATH};
use panzer::internal::transport::{
    Command, Connection, ConnectionId, Delivery, Incoming, Socket, Traffic, Transport,
};

use super::tcp::{End, size_of_message};
use crate::Network;

const SERVER: usize = 0;
const CLIENT: usize = 1;
/// No connection of QUIC's has this index.
const INDEX: u32 = u32::MAX;

/// Every connection, by its number.
struct Connections {
    open: BTreeMap<u32, [End; 2]>,
    last_number: u32,
    link: LinkProfile,
    network: Network,
    rng: fastrand::Rng,
}

/// The server's transport, or a client's.
pub(super) struct WebSocket {
    connections: Arc<Mutex<Connections>>,
    side: usize,
    /// Only its clock is used.
    socket: Box<dyn Socket>,
    /// The connections that it has reported.
    known: Vec<u32>,
    /// A client's latest connection.
    dialled: Option<u32>,
}

impl WebSocket {
    pub fn server(network: &Network, link: LinkProfile, seed: u64) -> Self {
        let (open, rng) = (BTreeMap::new(), fastrand::Rng::with_seed(seed));
        let connections = Connections { open, last_number: 0, link, network: network.clone(), rng };
        Self::new(Arc::new(Mutex::new(connections)), SERVER, network.socket(None).0)
    }

    /// A client of this server.
    pub fn client(&self, socket: impl Socket + 'static) -> Self {
        Self::new(self.connections.clone(), CLIENT, socket)
    }

    fn new(
        connections: Arc<Mutex<Connections>>,
        side: usize,
        socket: impl Socket + 'static,
    ) -> Self {
        Self { connections, side, socket: Box::new(socket), known: Vec::new(), dialled: None }
    }

    fn owns(&self, number: u32) -> bool {
        self.side == SERVER || self.dialled == Some(number)
    }
}

impl Transport for WebSocket {
    fn now(&self) -> Duration {
        self.socket.now()
    }

    fn poll(&mut self, handle: &mut dyn FnMut(Incoming)) {
        self.flush();
        let open = &mut lock(&self.connections).open;
        for number in self.known.extract_if(.., |number| !open.contains_key(number)) {
            handle(Incoming::Disconnected(id_of(number)));
        }
        for (&number, ends) in open {
            if !self.owns(number) {
                continue;
            }
            let id = id_of(number);
            if !self.known.contains(&number) {
                self.known.push(number);
                let (address, mut secret) = ((Ipv4Addr::from_bits(number), 1).into(), [0; 16]);
                self.socket.random(&mut secret);
                let is_verified = self.side == CLIENT;
                handle(Incoming::Connected(Connection {
                    id,
                    path: PATH,
                    address,
                    secret,
                    is_verified,
                }));
            }
            for (delivery, packet) in ends[self.side].received.drain(..) {
                handle(Incoming::Packet(id, delivery, &packet));
            }
        }
    }

    fn run(&mut self, command: Command<&[u8]>) {
        let Connections { open, last_number, .. } = &mut *lock(&self.connections);
        match command {
            Command::Send(id, delivery, packet) => {
                let Some(ends) = open.get_mut(&id.generation) else { return };
                let unsent = &mut ends[self.side].unsent;
                let has_room =
                    unsent.iter().map(size_of_message).sum::<usize>() < MOST_UNSENT as usize;
                if has_room || delivery == Delivery::Reliable {
                    unsent.push_back((delivery, packet.into()));
                }
            }
            Command::HangUp(id) => _ = open.remove(&id.generation),
            Command::Dial | Command::Quit => {
                self.dialled.take().and_then(|number| open.remove(&number));
                self.known.clear();
                if command == Command::Dial {
                    *last_number += 1;
                    open.insert(*self.dialled.insert(*last_number), [End::new(), End::new()]);
                }
            }
        }
    }

    /// Does the work of the systems at both ends, since they do not wait for a program's frames.
    fn flush(&mut self) {
        let Connections { open, link, network, rng, .. } = &mut *lock(&self.connections);
        let now = network.now();
        for (_, [server, client]) in open.iter_mut().filter(|(number, _)| self.owns(**number)) {
            server.receive_from(client, now);
            client.receive_from(server, now);
            server.transmit(link, now, rng);
            client.transmit(link, now, rng);
        }
    }

    fn traffic(&self) -> Traffic {
        let open = &lock(&self.connections).open;
        let ends = self.dialled.and_then(|number| open.get(&number));
        ends.map_or_else(Traffic::default, |ends| ends[CLIENT].traffic)
    }
}

fn lock(connections: &Mutex<Connections>) -> MutexGuard<'_, Connections> {
    connections.lock().unwrap_or_else(PoisonError::into_inner)
}

fn id_of(number: u32) -> ConnectionId {
    ConnectionId { index: INDEX, generation: number }
}
