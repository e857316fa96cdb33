//! The posts' server: everything from everyone, to everyone else.

use std::collections::BTreeSet;
use std::time::Duration;

use panzer::internal::transport::enet::Host;
use panzer::internal::transport::{
    Command, ConnectionId, Delivery, Incoming, Socket, Traffic, Transport,
};

use super::packet::{Update, step};
use crate::pose::TICK;

/// The relay. Tick it 60 times a second.
pub struct ClassicRelay {
    host: Host,
    peers: BTreeSet<ConnectionId>,
    /// Half the round trip, and the mean wait for a tick, which ENet's own figure would include.
    one_way: f64,
}

impl ClassicRelay {
    /// A relay whose clients all have this round-trip time.
    pub fn new(socket: Box<dyn Socket>, slots: usize, rtt: Duration) -> Self {
        let host = Host::listen(socket, slots);
        Self { host, peers: BTreeSet::new(), one_way: rtt.as_secs_f64() / 2.0 + TICK / 2.0 }
    }

    /// Forwards all that has come, and flushes.
    pub fn tick(&mut self) {
        let mut packets = Vec::new();
        self.host.poll(&mut |event| match event {
            Incoming::Connected(connection) => _ = self.peers.insert(connection.id),
            Incoming::Disconnected(peer) => _ = self.peers.remove(&peer),
            Incoming::Packet(peer, _, bytes) => match Update::from_bytes(bytes) {
                Some(mut update) => {
                    step(&mut update.pose, self.one_way);
                    packets.push((peer, update.to_bytes().to_vec()));
                }
                None => packets.push((peer, bytes.to_vec())),
            },
        });
        for (sender, packet) in &packets {
            for &peer in self.peers.iter().filter(|&peer| peer != sender) {
                self.host.run(Command::Send(peer, Delivery::Unreliable, packet));
            }
        }
        self.host.flush();
    }

    /// How many clients it has.
    pub fn clients(&self) -> usize {
        self.peers.len()
    }

    /// What has passed through its socket.
    pub fn traffic(&self) -> Traffic {
        self.host.traffic()
    }
}
