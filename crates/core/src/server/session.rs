//! One admitted client on the server. It outlives the connections that carry it.

use std::net::SocketAddr;
use std::sync::Arc;

use super::Settings;
use super::fair_share::FairShare;
use super::rewind::SentLog;
use super::viewer::Viewer;
use super::world::World;
use crate::limits::{BURST_S, BYTES_PER_S, PACKETS_PER_S, RELIABLE_BYTES_PER_S};
use crate::link::{DATAGRAM_ROOM, Link};
use crate::time::{Bucket, Seconds};
use crate::wire::control::Secret;
use crate::wire::message::Moment;
use crate::{Cause, ClientId, Delivery, Reason, View};

pub(super) struct Session {
    pub id: ClientId,
    pub secret: Secret,
    pub address: SocketAddr,
    pub player: Option<String>,
    pub room: usize,
    pub joined_at: Seconds,
    /// `None` while it has no connection.
    pub peer: Option<usize>,
    pub link: Link,
    pub viewer: Viewer,
    /// Entity keys, longest owned first.
    pub owned: Vec<usize>,
    /// Whether its silence has stopped its entities.
    pub halted: bool,
    /// The moment of the last event in its stream.
    pub stream_moment: Arc<Moment>,
    pub sent: SentLog,
    pub fair_share: FairShare,
    pub budget: Bucket,
    /// The share of its recent packets that left updates behind.
    pub pressure: f64,
    /// What it may still send: packets, bytes and reliable bytes.
    allowances: [Bucket; 3],
}

impl Session {
    pub fn new(
        (id, secret, address): (ClientId, Secret, SocketAddr),
        player: Option<String>,
        room: usize,
        settings: &Settings,
        now: Seconds,
    ) -> Self {
        let budget = settings.budget_bytes_per_s;
        Self {
            id,
            secret,
            address,
            player,
            room,
            joined_at: now,
            peer: None,
            link: Link::new(now, false),
            viewer: Viewer::default(),
            owned: Vec::new(),
            halted: false,
            stream_moment: Arc::default(),
            sent: SentLog::default(),
            fair_share: FairShare::new(settings),
            budget: Bucket::new(budget, (budget / 10.0).max(DATAGRAM_ROOM as f64)),
            pressure: 0.0,
            allowances: [PACKETS_PER_S, BYTES_PER_S, RELIABLE_BYTES_PER_S]
                .map(|per_s| Bucket::new(per_s, per_s * BURST_S)),
        }
    }

    /// Counts a packet from the client against its limits.
    pub fn charge(
        &mut self,
        delivery: Delivery,
        length: usize,
        now: Seconds,
    ) -> Result<(), Reason> {
        let reliable = if delivery == Delivery::Reliable { length } else { 0 };
        let charges = [
            (1, PACKETS_PER_S, "packets"),
            (length, BYTES_PER_S, "bytes"),
            (reliable, RELIABLE_BYTES_PER_S, "reliable bytes"),
        ];
        for (allowance, (amount, limit, unit)) in self.allowances.iter_mut().zip(charges) {
            if !allowance.try_spend(now, amount as f64) {
                let text = format!("sent more than {limit} {unit} a second");
                return Err(Reason::new(Cause::Limit, text));
            }
        }
        Ok(())
    }

    /// The entity that it has owned longest, of those that are somewhere.
    pub fn avatar(&self, world: &World) -> Option<usize> {
        self.owned.iter().copied().find(|&key| !world.def(key).position.is_empty())
    }

    /// The entity that its view follows.
    pub fn focus(&self, world: &World) -> Option<usize> {
        match self.viewer.view {
            View::Own => self.avatar(world),
            View::Entity(id) => {
                world.key(id).ok().filter(|&key| world.entities[key].room == self.room)
            }
            View::Point(_) => None,
        }
    }
}
