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
use rusty_enet::{EventNoRef, HostSettings, Packet, PeerID, PeerState};

use super::backlog::Backlog;
use super::port::Port;
use super::sizes::{CHANNELS, MAX_CONNECTIONS, MTU, PATH};
use crate::clock::WakingClock;
use crate::socket::Socket;
use crate::transport::{Traffic, Transport};

const MAX_WAITING_DATA: usize = 128 << 10;
/// A handshake that is unfinished at two sweeps in a row gives up its slot.
const SWEEP_PERIOD: Duration = Duration::from_secs(2);

/// The last connection that one of ENet's slots has had.
#[derive(Debug, Clone, Copy, Default)]
struct SlotState {
    generation: u32,
    is_up: bool,
}

/// One end of any number of ENet connections.
pub struct Host {
    enet: rusty_enet::Host<Port>,
    /// By slot.
    slot_states: Vec<SlotState>,
    /// ENet's clock, in milliseconds. Its own is the wall clock, which can jump.
    clock: Arc<AtomicU64>,
    waking: WakingClock,
    swept_at: Duration,
    /// Slots that were mid-handshake at the last sweep, and from where.
    half_open: Vec<(usize, Option<SocketAddr>)>,
    /// On a client: the server's address, and the slot in use for it.
    server: Option<(SocketAddr, Option<PeerID>)>,
    unflushed: bool,
    /// ENet's host claims to be `Sync`, but its counts are not atomic.
    not_sync: PhantomData<Cell<()>>,
}

impl Host {
    /// A host that accepts up to `slots` connections.
    pub fn listen(mut socket: Box<dyn Socket>, slots: usize) -> Self {
        let now = socket.now();
        let clock = Arc::new(AtomicU64::new(now.as_millis() as u64));
        let (time, mut seed) = (clock.clone(), [0; 4]);
        socket.random(&mut seed);
        let settings = HostSettings {
            // A client redials from a second slot, so that late datagrams for the first are
            // ignored.
            peer_limit: slots.clamp(2, MAX_CONNECTIONS),
            channel_limit: CHANNELS,
            time: Box::new(move || Duration::from_millis(time.load(Ordering::Relaxed))),
            seed: Some(u32::from_le_bytes(seed)),
            ..HostSettings::default()
        };
        let port = Port::new(socket, slots > 0);
        let mut enet = rusty_enet::Host::new(port, settings).expect("the settings are in range");
        enet.set_mtu(MTU)
            .and(enet.set_maximum_packet_size(MAX_PACKET))
            .and(enet.set_maximum_waiting_data(MAX_WAITING_DATA))
            .expect("the limits are in range");
        Self {
            slot_states: vec![SlotState::default(); enet.peer_limit()],
            enet,
            clock,
            waking: WakingClock::new(now),
            swept_at: Duration::ZERO,
            half_open: Vec::new(),
            server: None,
            unflushed: false,
            not_sync: PhantomData,
        }
    }

    /// A host whose only peer is `server`, once it is told to dial.
    pub fn towards(socket: Box<dyn Socket>, server: SocketAddr) -> Self {
        Self { server: Some((server, None)), ..Self::listen(socket, 0) }
    }

    /// Queues a packet for the server that it has dialled.
    pub fn send_to_server(&mut self, delivery: Delivery, packet: &[u8]) {
        if let Some((_, Some(slot))) = self.server {
            self.run(Command::Send(id_of(&self.slot_states, slot), delivery, packet));
        }
    }

    /// Queues a reliable packet, which counts in `backlog` until the peer acknowledges it.
    pub fn send_counted(&mut self, to: ConnectionId, bytes: Vec<u8>, backlog: &Backlog) {
        if let Some(slot) = self.slot(to) {
            self.send(slot, 0, Packet::reliable(Box::new(backlog.count(bytes))));
        }
    }

    /// ENet's own estimate, which the handshake starts and its pings keep fresh.
    pub fn round_trip_time(&self, id: ConnectionId) -> Duration {
        self.slot(id).map(|slot| self.enet.peer(slot).round_trip_time()).unwrap_or_default()
    }

    /// Runs ENet until the socket is empty. One service reads at most 256 datagrams, and its `None`
    /// does not mean that it read all.
    fn service(&mut self, handle: &mut dyn FnMut(Incoming)) {
        loop {
            let Ok(first) = self.enet.service();
            let mut next = first.map(|event| event.no_ref());
            while let Some(event) = next {
                self.dispatch(event, handle);
                next = self.enet.check_events().map(|event| event.no_ref());
            }
            if !self.enet.socket().has_more() {
                break;
            }
        }
    }

    fn send(&mut self, slot: PeerID, channel: u8, packet: Packet) {
        self.unflushed = true;
        // A send fails only on a connection that has just gone, which an event reports.
        if let Some(peer) = self.enet.get_peer_mut(slot) {
            _ = peer.send(channel, &packet);
        }
    }

    /// The slot of a connection that is up.
    fn slot(&self, id: ConnectionId) -> Option<PeerID> {
        let state = self.slot_states.get(id.index as usize)?;
        (state.is_up && state.generation == id.generation).then_some(PeerID(id.index as usize))
    }

    fn hang_up(&mut self, slot: PeerID) {
        self.set_connected(slot, false);
        self.enet.peer_mut(slot).disconnect_now(0);
    }

    fn set_connected(&mut self, slot: PeerID, connected: bool) {
        let state = &mut self.slot_states[slot.0];
        state.generation = state.generation.wrapping_add(connected.into());
        state.is_up = connected;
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
                if self.slot_states[id.0].is_up {
                    handle(Incoming::Disconnected(id_of(&self.slot_states, id)));
                }
                self.set_connected(id, true);
                self.unflushed = true;
                self.enet.socket_mut().filter.connected(id.0);
                let peer = self.enet.peer_mut(id);
                // The throttle would silently drop unreliable packets whenever the RTT rises.
                peer.set_throttle(5000, 2, 0);
                // By default, with resends backing off, a stall of three seconds is fatal.
                peer.set_timeout(32, 12_000, 20_000);
                let (Some(address), mut secret) = (peer.address(), [0; 16]) else { return };
                self.enet.socket_mut().socket.random(&mut secret);
                let id = id_of(&self.slot_states, id);
                handle(Incoming::Connected(Connection {
                    id,
                    path: PATH,
                    address,
                    secret,
                    is_verified: false,
                }));
            }
            EventNoRef::Disconnect { peer, .. } => {
                self.set_connected(peer, false);
                handle(Incoming::Disconnected(id_of(&self.slot_states, peer)));
            }
            EventNoRef::Receive { peer, channel_id, packet } => {
                // `Packet::kind` always says reliable, so the channel tells.
                let delivery =
                    if channel_id == 0 { Delivery::Reliable } else { Delivery::Unreliable };
                if delivery == Delivery::Reliable {
                    self.enet.socket_mut().filter.delivered(peer.0, packet.data().len());
                }
                handle(Incoming::Packet(id_of(&self.slot_states, peer), delivery, packet.data()));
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

fn id_of(slot_states: &[SlotState], slot: PeerID) -> ConnectionId {
    ConnectionId { index: slot.0 as u32, generation: slot_states[slot.0].generation }
}

impl Transport for Host {
    fn now(&self) -> Duration {
        self.enet.socket().socket.now()
    }

    fn poll(&mut self, handle: &mut dyn FnMut(Incoming)) {
        let now = self.now();
        self.clock.store(self.waking.read(now).as_millis() as u64, Ordering::Relaxed);
        self.enet.socket_mut().begin_poll();
        self.service(handle);
        if self.server.is_none() && now - self.swept_at > SWEEP_PERIOD {
            self.swept_at = now;
            self.sweep();
        }
    }

    fn run(&mut self, command: Command<&[u8]>) {
        match command {
            Command::Send(to, delivery, bytes) => {
                let Some(slot) = self.slot(to) else { return };
                match delivery {
                    Delivery::Reliable => self.send(slot, 0, Packet::reliable(bytes)),
                    Delivery::Unreliable => {
                        self.send(slot, 1, Packet::unreliable_unsequenced(bytes))
                    }
                }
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
    }

    fn wait(&mut self, most: Duration) -> bool {
        self.enet.socket_mut().socket.wait(most)
    }

    fn traffic(&self) -> Traffic {
        self.enet.socket().traffic
    }
}
