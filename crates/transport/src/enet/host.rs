//! ENet's host, as a transport.
//!
//! Reliable packets go on channel 0. Unreliable ones go unsequenced on channel 1: sequenced ones
//! that ENet discards are never taken off its count of waiting data, until the peer goes deaf.

use std::cell::Cell;
use std::marker::PhantomData;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use panzer_core::limits::MAX_PACKET;
use panzer_core::transport::{Command, Connection, ConnectionId, Delivery, Incoming};
use rusty_enet::{EventNoRef, HostSettings, MTU_MAX, Packet, PeerID, PeerState};

use super::backlog::Backlog;
use super::express::Express;
use super::greeting::Greeting;
use super::port::Port;
use super::sizes::{CHANNELS, MAX_CONNECTIONS, MTU, PATH};
use crate::batch::Batch;
use crate::clock::WakingClock;
use crate::socket::Socket;
use crate::transport::{Traffic, Transport};

const MAX_WAITING_DATA: usize = 128 << 10;
/// With nothing urgent for it to read, ENet is serviced only this often, since each service scans every slot.
const IDLE_SERVICE: Duration = Duration::from_millis(15);
/// A handshake that is unfinished at two sweeps in a row gives up its slot.
const SWEEP_PERIOD: Duration = Duration::from_secs(2);

/// What a host's peers speak.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    /// Panzer's own, which keeps links alive, times round trips and judges liveness itself.
    Panzer,
    /// No more than ENet, which must then do all three.
    Plain,
}

/// The last connection that one of ENet's slots has had.
#[derive(Debug, Clone, Copy, Default)]
struct Tenant {
    generation: u32,
    is_up: bool,
}

/// One end of any number of ENet connections.
pub struct Host {
    enet: rusty_enet::Host<Port>,
    protocol: Protocol,
    /// By slot.
    tenants: Vec<Tenant>,
    /// ENet's clock, in milliseconds. Its own is the wall clock, which can jump.
    clock: Arc<AtomicU64>,
    polled_at: Duration,
    waking: WakingClock,
    serviced_at: Duration,
    swept_at: Duration,
    /// Slots that were mid-handshake at the last sweep, and from where.
    half_open: Vec<(usize, Option<SocketAddr>)>,
    /// On a client: the server's address, and the slot in use for it.
    server: Option<(SocketAddr, Option<PeerID>)>,
    unflushed: bool,
    buffer: Box<[u8; MTU_MAX]>,
    /// ENet's host claims to be `Sync`, but its counts are not atomic.
    not_sync: PhantomData<Cell<()>>,
}

impl Host {
    /// A host that accepts up to `slots` connections.
    pub fn listen(mut socket: Box<dyn Socket>, slots: usize, protocol: Protocol) -> Self {
        let polled_at = socket.now();
        let clock = Arc::new(AtomicU64::new(polled_at.as_millis() as u64));
        let (time, mut seed) = (clock.clone(), [0; 4]);
        socket.random(&mut seed);
        let settings = HostSettings {
            // A client redials from a second slot, so that strays for the first fall flat.
            peer_limit: slots.clamp(2, MAX_CONNECTIONS),
            channel_limit: CHANNELS,
            time: Box::new(move || Duration::from_millis(time.load(Ordering::Relaxed))),
            seed: Some(u32::from_le_bytes(seed)),
            ..HostSettings::default()
        };
        let mut port = Port::new(socket, slots > 0);
        port.express = (protocol == Protocol::Panzer).then(Express::default);
        let mut enet = rusty_enet::Host::new(port, settings).expect("the settings are in range");
        enet.set_mtu(MTU)
            .and(enet.set_maximum_packet_size(MAX_PACKET))
            .and(enet.set_maximum_waiting_data(MAX_WAITING_DATA))
            .expect("the limits are in range");
        Self {
            tenants: vec![Tenant::default(); enet.peer_limit()],
            enet,
            protocol,
            clock,
            polled_at,
            waking: WakingClock::new(polled_at),
            serviced_at: Duration::ZERO,
            swept_at: Duration::ZERO,
            half_open: Vec::new(),
            server: None,
            unflushed: false,
            buffer: Box::new([0; MTU_MAX]),
            not_sync: PhantomData,
        }
    }

    /// A host whose only peer is `server`, once it is told to dial.
    pub fn towards(socket: Box<dyn Socket>, server: SocketAddr, protocol: Protocol) -> Self {
        Self { server: Some((server, None)), ..Self::listen(socket, 0, protocol) }
    }

    /// Queues a packet for the server that it has dialled.
    pub fn send_to_server(&mut self, delivery: Delivery, packet: &[u8]) {
        if let Some((_, Some(slot))) = self.server {
            self.run(Command::Send(id_of(&self.tenants, slot), delivery, packet));
        }
    }

    /// Queues a reliable packet, which counts in `backlog` until the peer acknowledges it.
    pub fn send_counted(&mut self, to: ConnectionId, bytes: Vec<u8>, backlog: &Backlog) {
        if let Some(slot) = self.slot(to) {
            self.send(slot, 0, Packet::reliable(Box::new(backlog.count(bytes))));
        }
    }

    /// ENet's own estimate, which the handshake starts and [`Protocol::Plain`] keeps fresh.
    pub fn round_trip_time(&self, id: ConnectionId) -> Duration {
        self.slot(id).map(|slot| self.enet.peer(slot).round_trip_time()).unwrap_or_default()
    }

    /// Starts a poll, and returns the time.
    pub(crate) fn begin_poll(&mut self) -> Duration {
        let now = self.now();
        self.polled_at = now;
        self.clock.store(self.waking.read(now).as_millis() as u64, Ordering::Relaxed);
        self.enet.socket_mut().begin_poll(now);
        now
    }

    /// Reads and reports one batch, or else ends the poll and returns false.
    pub(crate) fn poll_batch(&mut self, handle: &mut dyn FnMut(Incoming)) -> bool {
        let now = self.polled_at;
        if !self.enet.socket().has_more() || self.awaits_greeting() {
            if self.server.is_none() && now - self.swept_at > SWEEP_PERIOD {
                self.swept_at = now;
                self.sweep();
            }
            return false;
        }
        if self.enet.socket_mut().read(&mut *self.buffer) || now - self.serviced_at >= IDLE_SERVICE
        {
            self.serviced_at = now;
            self.service(handle);
        }
        self.drain_express(handle);
        true
    }

    /// Its socket, for another transport to share. From the first call on, that one's datagrams are
    /// set aside, and must be taken after each batch.
    pub(crate) fn shared(&mut self) -> (&mut dyn Socket, &mut Traffic, &mut Batch<SocketAddr>) {
        let port = self.enet.socket_mut();
        (&mut *port.socket, &mut port.traffic, port.set_aside.get_or_insert_default())
    }

    /// One service reads at most 256 datagrams, and its `None` does not mean that it read all.
    fn service(&mut self, handle: &mut dyn FnMut(Incoming)) {
        loop {
            let Ok(first) = self.enet.service();
            let mut next = first.map(|event| event.no_ref());
            while let Some(event) = next {
                self.dispatch(event, handle);
                next = self.enet.check_events().map(|event| event.no_ref());
            }
            if !self.enet.socket().has_work_for_enet() || self.awaits_greeting() {
                break;
            }
        }
    }

    /// A service returns at once with a connection, and no other may follow until the next poll.
    /// ENet's last handshake packet then goes with the client's first. Apart, they could swap
    /// places and cost a slow resend.
    fn awaits_greeting(&self) -> bool {
        self.unflushed && matches!(self.enet.socket().greeting, Greeting::Next)
    }

    fn drain_express(&mut self, handle: &mut dyn FnMut(Incoming)) {
        let Some(express) = &mut self.enet.socket_mut().express else { return };
        while let Some((slot, bytes)) = express.received.pop() {
            let id = id_of(&self.tenants, PeerID(slot));
            handle(Incoming::Packet(id, Delivery::Unreliable, bytes));
        }
    }

    fn queue(&mut self, slot: PeerID, delivery: Delivery, bytes: &[u8]) {
        match (delivery, &mut self.enet.socket_mut().express) {
            (Delivery::Unreliable, Some(express)) => express.queue(slot.0, bytes),
            (Delivery::Unreliable, None) => {
                self.send(slot, 1, Packet::unreliable_unsequenced(bytes))
            }
            (Delivery::Reliable, _) => self.send(slot, 0, Packet::reliable(bytes)),
        }
    }

    fn send(&mut self, slot: PeerID, channel: u8, packet: Packet) {
        self.unflushed = true;
        // A send fails only on a connection that has just gone, which an event reports.
        _ = self.enet.get_peer_mut(slot).map(|peer| peer.send(channel, &packet));
    }

    /// The slot of a connection that is up.
    fn slot(&self, id: ConnectionId) -> Option<PeerID> {
        let tenant = self.tenants.get(id.index as usize)?;
        (tenant.is_up && tenant.generation == id.generation).then_some(PeerID(id.index as usize))
    }

    fn hang_up(&mut self, slot: PeerID) {
        self.set_connected(slot, false);
        self.enet.peer_mut(slot).disconnect_now(0);
    }

    fn set_connected(&mut self, slot: PeerID, connected: bool) {
        let tenant = &mut self.tenants[slot.0];
        tenant.generation = tenant.generation.wrapping_add(connected.into());
        tenant.is_up = connected;
        let port = self.enet.socket_mut();
        if let Some(express) = &mut port.express {
            express.set_connected(slot.0, connected);
            port.greeting =
                if connected && self.server.is_some() { Greeting::Next } else { Greeting::Done };
        }
    }

    fn dial(&mut self) {
        let Some((address, slot)) = &mut self.server else { return };
        let new = self.enet.connect(*address, CHANNELS, 0).ok().map(|peer| peer.id());
        if let Some(old) = std::mem::replace(slot, new).filter(|&old| Some(old) != new) {
            self.set_connected(old, false);
            self.enet.peer_mut(old).reset();
        }
        self.unflushed = true;
    }

    fn dispatch(&mut self, event: EventNoRef, handle: &mut dyn FnMut(Incoming)) {
        match event {
            EventNoRef::Connect { peer: id, .. } => {
                if self.tenants[id.0].is_up {
                    handle(Incoming::Disconnected(id_of(&self.tenants, id)));
                }
                self.set_connected(id, true);
                self.unflushed = true;
                self.enet.socket_mut().sieve.connected(id.0);
                let peer = self.enet.peer_mut(id);
                // The throttle would silently drop unreliable packets whenever the RTT rises.
                peer.set_throttle(5000, 2, 0);
                if self.protocol == Protocol::Plain {
                    // By default, with resends backing off, a stall of three seconds is fatal.
                    peer.set_timeout(32, 12_000, 20_000);
                } else {
                    peer.set_timeout(32, 25_000, 30_000);
                    peer.set_ping_interval(u32::MAX);
                }
                let (Some(address), mut secret) = (peer.address(), [0; 16]) else { return };
                self.enet.socket_mut().socket.random(&mut secret);
                let id = id_of(&self.tenants, id);
                handle(Incoming::Connected(Connection {
                    id,
                    path: PATH,
                    address,
                    secret,
                    encrypted: false,
                }));
            }
            EventNoRef::Disconnect { peer, .. } => {
                self.set_connected(peer, false);
                handle(Incoming::Disconnected(id_of(&self.tenants, peer)));
            }
            EventNoRef::Receive { peer, channel_id, packet } => {
                // `Packet::kind` always says reliable, so the channel tells.
                let delivery =
                    if channel_id == 0 { Delivery::Reliable } else { Delivery::Unreliable };
                if delivery == Delivery::Reliable {
                    self.enet.socket_mut().greeting = Greeting::Done;
                    self.enet.socket_mut().sieve.delivered(peer.0, packet.data().len());
                }
                handle(Incoming::Packet(id_of(&self.tenants, peer), delivery, packet.data()));
            }
        }
    }

    /// ENet would keep an abandoned handshake's slot for half a minute.
    fn sweep(&mut self) {
        let before = std::mem::take(&mut self.half_open);
        for peer in
            self.enet.peers_mut().filter(|peer| peer.state() == PeerState::AcknowledgingConnect)
        {
            let entry = (peer.id().0, peer.address());
            match before.binary_search(&entry) {
                Ok(_) => peer.reset(),
                Err(_) => self.half_open.push(entry),
            }
        }
    }
}

fn id_of(tenants: &[Tenant], slot: PeerID) -> ConnectionId {
    ConnectionId { index: slot.0 as u32, generation: tenants[slot.0].generation }
}

impl Transport for Host {
    fn now(&self) -> Duration {
        self.enet.socket().socket.now()
    }

    fn poll(&mut self, handle: &mut dyn FnMut(Incoming)) {
        self.begin_poll();
        while self.poll_batch(handle) {}
    }

    fn run(&mut self, command: Command<&[u8]>) {
        match command {
            Command::Send(to, delivery, bytes) => {
                self.slot(to).into_iter().for_each(|slot| self.queue(slot, delivery, bytes));
            }
            // A slot that ENet has given up may already be a newcomer's.
            Command::HangUp(id) => match self.slot(id) {
                Some(slot) if self.enet.peer(slot).connected() => self.hang_up(slot),
                _ => {}
            },
            Command::Dial => self.dial(),
            Command::Quit => {
                if let Some((_, Some(slot))) = self.server {
                    self.hang_up(slot);
                }
            }
        }
    }

    fn flush(&mut self) {
        if std::mem::take(&mut self.unflushed) {
            self.enet.flush();
        }
        self.enet.socket_mut().flush_express();
    }

    fn wait(&mut self, most: Duration) -> bool {
        self.enet.socket_mut().socket.wait(most)
    }

    fn traffic(&self) -> Traffic {
        self.enet.socket().traffic
    }
}
