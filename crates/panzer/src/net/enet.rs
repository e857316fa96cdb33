//! ENet, set up to keep clear of its traps. No other module names `rusty_enet`'s host or packets.
//!
//! Reliable packets go on channel 0. Unreliable ones go unsequenced on channel 1: sequenced ones
//! that ENet discards are never taken off its count of waiting data, until the peer goes deaf.

use std::cell::Cell;
use std::marker::PhantomData;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use panzer_core::limits::{MAX_CLIENTS, MAX_PACKET};
use panzer_core::{Command, Delivery};
use rusty_enet::{EventNoRef, HostSettings, MTU_MAX, Packet, PeerID, PeerState};

use super::express::Express;
use super::greeting::Greeting;
use super::port::{Port, Traffic};
use super::{Backlog, Socket};

pub(super) const CHANNELS: usize = 2;
/// Datagrams stay under 1,200 bytes, which every path carries whole.
pub(super) const MTU: u16 = 1196;
const MAX_WAITING_DATA: usize = 128 << 10;
/// With nothing urgent for it to read, ENet is serviced only this often, since each service scans every slot.
const IDLE_SERVICE: Duration = Duration::from_millis(15);
/// A handshake that is unfinished at two sweeps in a row gives up its slot.
const SWEEP_PERIOD: Duration = Duration::from_secs(2);

/// What a host is for.
#[derive(Debug, Clone, Copy)]
pub struct HostOptions {
    /// The most connections that it accepts; 0 for a client.
    pub slots: usize,
    /// Whether ENet itself pings, times round trips and judges liveness, for peers that speak
    /// no more than ENet. Panzer's own protocol does all three better.
    pub pings: bool,
}

/// Something that happened to the peer with this number.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum HostEvent<'a> {
    Connected { peer: usize, address: SocketAddr, secret: [u8; 16] },
    Disconnected { peer: usize },
    Packet { peer: usize, delivery: Delivery, bytes: &'a [u8] },
}

/// One end of any number of ENet connections.
pub struct Host {
    enet: rusty_enet::Host<Port>,
    options: HostOptions,
    /// ENet's clock, in milliseconds. Its own is the wall clock, which can jump.
    clock: Arc<AtomicU64>,
    serviced_at: Duration,
    swept_at: Duration,
    /// Slots that were mid-handshake at the last sweep, and from where.
    half_open: Vec<(usize, Option<SocketAddr>)>,
    /// On a client: the server's address, and the slot in use for it.
    server: Option<(SocketAddr, Option<usize>)>,
    unflushed: bool,
    buffer: Box<[u8; MTU_MAX]>,
    /// ENet's host claims to be `Sync`, but its counts are not atomic.
    not_sync: PhantomData<Cell<()>>,
}

impl Host {
    /// A host that accepts connections.
    pub fn listen(mut socket: Box<dyn Socket>, options: HostOptions) -> Self {
        let clock = Arc::new(AtomicU64::new(socket.now().as_millis() as u64));
        let (time, mut seed) = (clock.clone(), [0; 4]);
        socket.random(&mut seed);
        let settings = HostSettings {
            // A client redials from a second slot, so that strays for the first fall flat.
            peer_limit: options.slots.clamp(2, MAX_CLIENTS),
            channel_limit: CHANNELS,
            time: Box::new(move || Duration::from_millis(time.load(Ordering::Relaxed))),
            seed: Some(u32::from_le_bytes(seed)),
            ..HostSettings::default()
        };
        let mut port = Port::new(socket, options.slots > 0);
        port.express = (!options.pings).then(Express::default);
        let mut enet = rusty_enet::Host::new(port, settings).expect("the settings are in range");
        enet.set_mtu(MTU)
            .and(enet.set_maximum_packet_size(MAX_PACKET))
            .and(enet.set_maximum_waiting_data(MAX_WAITING_DATA))
            .expect("the limits are in range");
        Self {
            enet,
            options,
            clock,
            serviced_at: Duration::ZERO,
            swept_at: Duration::ZERO,
            half_open: Vec::new(),
            server: None,
            unflushed: false,
            buffer: Box::new([0; MTU_MAX]),
            not_sync: PhantomData,
        }
    }

    /// A host whose only peer, number 0, is `server`, once it is told to dial.
    pub fn towards(socket: Box<dyn Socket>, server: SocketAddr, pings: bool) -> Self {
        let mut host = Self::listen(socket, HostOptions { slots: 0, pings });
        host.server = Some((server, None));
        host
    }

    /// The socket's time.
    pub fn now(&self) -> Duration {
        self.enet.socket().socket.now()
    }

    /// See [`Socket::wait`].
    pub fn wait(&mut self, most: Duration) -> bool {
        self.enet.socket_mut().socket.wait(most)
    }

    /// What has passed through the socket.
    pub fn traffic(&self) -> Traffic {
        self.enet.socket().traffic
    }

    /// ENet's own estimate, which the handshake starts and [`HostOptions::pings`] keeps fresh.
    pub fn round_trip_time(&self, peer: usize) -> Duration {
        let peer = self.slot(peer).and_then(|slot| self.enet.get_peer(slot));
        peer.map(|peer| peer.round_trip_time()).unwrap_or_default()
    }

    /// Reads all that has come, within a bound, and resends what is overdue.
    pub fn poll(&mut self, mut handle: impl FnMut(HostEvent)) {
        let now = self.now();
        self.clock.store(now.as_millis() as u64, Ordering::Relaxed);
        self.enet.socket_mut().begin_poll(now);
        while self.enet.socket().has_more() {
            if self.enet.socket_mut().read(&mut *self.buffer)
                || now - self.serviced_at >= IDLE_SERVICE
            {
                self.serviced_at = now;
                self.service(&mut handle);
            }
            self.drain_express(&mut handle);
        }
        if self.server.is_none() && now - self.swept_at > SWEEP_PERIOD {
            self.swept_at = now;
            self.sweep();
        }
    }

    /// One service reads at most 256 datagrams, and its `None` does not mean that it read all.
    fn service(&mut self, handle: &mut impl FnMut(HostEvent)) {
        loop {
            let Ok(first) = self.enet.service();
            let mut next = first.map(|event| event.no_ref());
            while let Some(event) = next {
                self.dispatch(event, handle);
                next = self.enet.check_events().map(|event| event.no_ref());
            }
            // A service returns at once with a connection. So ENet's last handshake packet goes
            // with the client's first; apart, they could swap places and cost a slow resend.
            if !self.enet.socket().has_work_for_enet() {
                break;
            }
        }
    }

    fn drain_express(&mut self, handle: &mut impl FnMut(HostEvent)) {
        let Some(express) = &mut self.enet.socket_mut().express else { return };
        while let Some((slot, bytes)) = express.received.pop() {
            let peer = if self.server.is_some() { 0 } else { slot };
            handle(HostEvent::Packet { peer, delivery: Delivery::Unreliable, bytes });
        }
    }

    /// Queues a command. [`Self::flush`] sends it.
    pub fn run(&mut self, peer: usize, command: Command<&[u8]>) {
        if command == Command::Dial {
            return self.dial();
        }
        let Some(slot) = self.slot(peer).filter(|slot| slot.0 < self.enet.peer_limit()) else {
            return;
        };
        // On a server, a slot that is not connected may already be a newcomer's.
        let may_hang_up = command == Command::HangUp
            && (self.server.is_some() || self.enet.peer(slot).connected());
        match (command, &mut self.enet.socket_mut().express) {
            (Command::Send(Delivery::Unreliable, bytes), Some(express)) => {
                express.queue(slot.0, bytes)
            }
            (Command::Send(Delivery::Unreliable, bytes), None) => {
                self.send(slot, 1, Packet::unreliable_unsequenced(bytes))
            }
            (Command::Send(Delivery::Reliable, bytes), _) => {
                self.send(slot, 0, Packet::reliable(bytes))
            }
            _ if !may_hang_up => {}
            _ => {
                self.set_connected(slot, false);
                self.enet.peer_mut(slot).disconnect_now(0);
            }
        }
    }

    /// Queues a reliable packet, which counts in `backlog` until the peer acknowledges it.
    pub(crate) fn send_counted(&mut self, peer: usize, bytes: Vec<u8>, backlog: &Backlog) {
        if let Some(slot) = self.slot(peer) {
            self.send(slot, 0, Packet::reliable(Box::new(backlog.count(bytes))));
        }
    }

    fn send(&mut self, slot: PeerID, channel: u8, packet: Packet) {
        self.unflushed = true;
        // A send fails only on a connection that has just gone, which an event reports.
        _ = self.enet.get_peer_mut(slot).map(|peer| peer.send(channel, &packet));
    }

    /// Sends what has been queued, in one datagram a peer where it fits.
    pub fn flush(&mut self) {
        if std::mem::take(&mut self.unflushed) {
            self.enet.flush();
        }
        self.enet.socket_mut().flush_express();
    }

    fn slot(&self, peer: usize) -> Option<PeerID> {
        self.server.map_or(Some(peer), |(_, slot)| slot).map(PeerID)
    }

    fn set_connected(&mut self, slot: PeerID, connected: bool) {
        let port = self.enet.socket_mut();
        if let Some(express) = &mut port.express {
            express.set_connected(slot.0, connected);
            port.greeting =
                if connected && self.server.is_some() { Greeting::Next } else { Greeting::Done };
        }
    }

    fn dial(&mut self) {
        let Some((address, slot)) = &mut self.server else { return };
        let new = self.enet.connect(*address, CHANNELS, 0).ok().map(|peer| peer.id().0);
        if let Some(old) = std::mem::replace(slot, new).filter(|&old| Some(old) != new) {
            self.set_connected(PeerID(old), false);
            self.enet.peer_mut(PeerID(old)).reset();
        }
        self.unflushed = true;
    }

    fn dispatch(&mut self, event: EventNoRef, handle: &mut impl FnMut(HostEvent)) {
        let is_client = self.server.is_some();
        let number = |id: PeerID| if is_client { 0 } else { id.0 };
        match event {
            EventNoRef::Connect { peer: id, .. } => {
                self.set_connected(id, true);
                self.enet.socket_mut().sieve.connected(id.0);
                let peer = self.enet.peer_mut(id);
                // The throttle would silently drop unreliable packets whenever the RTT rises.
                peer.set_throttle(5000, 2, 0);
                if self.options.pings {
                    // By default, with resends backing off, a stall of three seconds is fatal.
                    peer.set_timeout(32, 12_000, 20_000);
                } else {
                    peer.set_timeout(32, 25_000, 30_000);
                    peer.set_ping_interval(u32::MAX);
                }
                let (Some(address), mut secret) = (peer.address(), [0; 16]) else { return };
                self.enet.socket_mut().socket.random(&mut secret);
                handle(HostEvent::Connected { peer: number(id), address, secret });
            }
            EventNoRef::Disconnect { peer, .. } => {
                self.set_connected(peer, false);
                handle(HostEvent::Disconnected { peer: number(peer) })
            }
            EventNoRef::Receive { peer, channel_id, packet } => {
                // `Packet::kind` always says reliable, so the channel tells.
                let delivery =
                    if channel_id == 0 { Delivery::Reliable } else { Delivery::Unreliable };
                if delivery == Delivery::Reliable {
                    self.enet.socket_mut().greeting = Greeting::Done;
                    self.enet.socket_mut().sieve.delivered(peer.0, packet.data().len());
                }
                handle(HostEvent::Packet { peer: number(peer), delivery, bytes: packet.data() });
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
