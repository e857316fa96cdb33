//! One admitted client. It outlives the connections that carry it.

use std::net::SocketAddr;
use std::sync::Arc;

use panzer_schema::model::Role;
use subtle::ConstantTimeEq;

use super::allowance::Allowance;
use super::budget::Budget;
use super::fair_share::FairShare;
use super::sent_log::SentLog;
use super::viewer::Viewer;
use crate::link::{Flush, Link, Patience};
use crate::server::admission::Applicant;
use crate::server::keys::{EntityKey, SessionKey, Slot, Who};
use crate::server::rooms::Rooms;
use crate::server::settings::Settings;
use crate::time::Seconds;
use crate::transport::{Connection, Delivery, Outgoing};
use crate::wire::control::{Control, Secret, Welcome};
use crate::wire::message::{Moment, Show, ToClient};
use crate::{ClientId, EntityId, Reason};

/// More of the stream than this is not queued for entities that can wait, so that each is shown
/// in its newest state and events are not stuck behind thousands of them.
const SHOW_BACKLOG: usize = 2048;
/// A spawn waits only behind this much, since the next event may speak of it.
const SPAWN_BACKLOG: usize = 128 << 10;
/// For this long after a join, every flush sends a packet, to set the client's clock.
const WARM_UP: Seconds = 1.0;
const PATIENCE: Patience = Patience { keep_alive: 0.2, ack: 0.04, resend: 0.1 };

pub(in crate::server) struct Session {
    who: Who,
    secret: Secret,
    address: SocketAddr,
    player: Option<String>,
    joined_at: Seconds,
    link: Link,
    viewer: Viewer,
    budget: Budget,
    allowance: Allowance,
    fair_share: FairShare,
    sent: SentLog,
    /// Whether its silence has stopped its entities.
    halted: bool,
    /// The moment of the last event in its stream.
    stream_moment: Arc<Moment>,
}

impl Session {
    pub(super) fn new(
        who: Who,
        connection: Connection,
        applicant: Applicant,
        settings: &Settings,
        now: Seconds,
    ) -> Self {
        let (budget, path) = (f64::from(settings.budget_bytes_per_s), connection.path);
        let mut link = Link::new(now, false);
        link.terms = applicant.terms;
        Self {
            who,
            secret: connection.secret,
            address: connection.address,
            player: applicant.player,
            joined_at: now,
            link,
            viewer: Viewer::default(),
            budget: Budget::new(budget, path),
            allowance: Allowance::default(),
            fair_share: FairShare::new(budget.min(settings.flush_hz * path.datagram_space as f64)),
            sent: SentLog::default(),
            halted: false,
            stream_moment: Arc::default(),
        }
    }

    pub fn who(&self) -> Who {
        self.who
    }

    pub fn id(&self) -> ClientId {
        self.who.client
    }

    pub fn key(&self) -> SessionKey {
        self.who.session
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn player(&self) -> Option<&str> {
        self.player.as_deref()
    }

    pub fn pressure(&self) -> f64 {
        self.budget.pressure()
    }

    pub fn link(&self) -> &Link {
        &self.link
    }

    pub fn link_mut(&mut self) -> &mut Link {
        &mut self.link
    }

    pub fn viewer(&self) -> &Viewer {
        &self.viewer
    }

    pub fn viewer_mut(&mut self) -> &mut Viewer {
        &mut self.viewer
    }

    pub fn sent(&self) -> &SentLog {
        &self.sent
    }

    pub fn fair_share(&mut self) -> &mut FairShare {
        &mut self.fair_share
    }

    pub fn is_halted(&self) -> bool {
        self.halted
    }

    pub fn set_halted(&mut self, halted: bool) {
        self.halted = halted;
    }

    pub(super) fn has_secret(&self, secret: &Secret) -> bool {
        self.secret.ct_eq(secret).into()
    }

    pub(super) fn attach(&mut self, connection: Connection) {
        self.address = connection.address;
        self.link.attach(connection.id, connection.path);
    }

    pub fn welcome(&self, rooms: &Rooms, settings: &Settings, out: &mut Outgoing) {
        let welcome = Welcome {
            terms: self.link.terms,
            client: self.id(),
            secret: self.secret,
            time: rooms.now(),
            received: self.link.stream_received(),
            entity_limit: settings.max_entities_per_owner as u64,
            view_radius: settings.view_radius,
            room: rooms[rooms.room_of(self.key())].name(),
        };
        self.link.send_control(&Control::Welcome(welcome), out);
    }

    /// Counts a packet from the client against its limits.
    pub fn charge(&mut self, delivery: Delivery, bytes: usize, now: Seconds) -> Result<(), Reason> {
        self.allowance.charge(delivery, bytes, now)
    }

    /// The moment of an event, which may be that of the last in the stream.
    pub fn moment(&mut self, stated: Option<Moment>, delivery: Delivery) -> Arc<Moment> {
        let moment = stated.map_or_else(|| self.stream_moment.clone(), Arc::new);
        if delivery == Delivery::Reliable {
            self.stream_moment = moment.clone();
        }
        moment
    }

    /// Puts an entity that is not in view into it, to be shown when there is space.
    pub fn admit(&mut self, key: EntityKey, distance: f64, rooms: &mut Rooms) -> Option<Slot> {
        let slot = self.viewer.admit(key, distance)?;
        rooms.edit(key).entity.add_viewer(self.key(), slot);
        Some(slot)
    }

    pub fn has_space_to_show(&self) -> bool {
        self.link.stream_out.unsent() < SHOW_BACKLOG
    }

    pub fn has_space_for_spawn(&self) -> bool {
        self.link.stream_out.unsent() < SPAWN_BACKLOG
    }

    /// Sends an entity's whole state.
    pub fn show(&mut self, slot: Slot, rooms: &Rooms) {
        let Some(key) = self.viewer.entity(slot) else { return };
        let entity = &rooms[key];
        let groups = (0..rooms.def(key).groups.len()).map(|group| entity.news(group));
        let show = Show {
            entity: entity.id(),
            kind: entity.kind(),
            slot: slot.0.into(),
            owner: entity.owner_id(),
            sequence: self.link.last_sequence(),
            groups: groups.map(|news| (news.epoch, news.sample)).collect(),
        };
        self.link.outbox.forget(slot.handle());
        self.link.send_as_barrier(&ToClient::Show(show).to_bytes());
        self.viewer.note_shown(slot, self.link.stream_out.end(), rooms.now());
    }

    /// Takes an entity out of view. The client is told only if it knew of it.
    pub fn evict(&mut self, slot: Slot, despawned: bool, rooms: &mut Rooms) {
        let Some(key) = self.viewer.entity(slot) else { return };
        rooms.edit(key).entity.remove_viewer(self.key());
        let hidden = self.viewer.shown_at(slot).map(|_| {
            self.link.outbox.forget(slot.handle());
            self.send_hide(rooms[key].id(), despawned);
            self.link.stream_out.end()
        });
        self.viewer.vacate(slot, hidden);
    }

    pub fn send_hide(&mut self, entity: EntityId, despawned: bool) {
        self.link.stream_out.push(&ToClient::Hide { entity, despawned }.to_bytes());
    }

    /// Acts on the messages that the client is now known to have.
    pub fn follow_up(&mut self, rooms: &Rooms) {
        let heard = self.link.stream_out.acknowledged();
        // An update that overtook a change of owner may have been taken, and then undone by it.
        while let Some(slot) = self.viewer.next_reshown(heard) {
            let Some(key) = self.viewer.entity(slot) else { continue };
            let (def, owns) = (rooms.def(key), rooms[key].is_owned_by(self.key()));
            for group in (0..def.groups.len()).filter(|&group| !owns || def.groups[group].server) {
                self.link.outbox.mark((slot.handle(), group), rooms[key].news(group), rooms.now());
            }
        }
        self.viewer.free_retired(heard);
    }

    /// The bytes that a datagram may take, if one is wanted now and the budget allows it.
    pub fn space_to_flush(&self, now: Seconds) -> Option<usize> {
        let wanted = now - self.joined_at < WARM_UP || self.link.wants_packet(now, PATIENCE);
        wanted.then(|| self.budget.available(now))?
    }

    /// Sends one datagram of up to `space` bytes.
    pub fn flush(&mut self, space: usize, rooms: &Rooms, out: &mut Outgoing) {
        let (now, viewer) = (rooms.now(), &self.viewer);
        let weight = |handle| {
            let slot = Slot::from_handle(handle);
            match viewer.entity(slot).map(|key| rooms.def(key).role) {
                Some(Role::Entity { priority, .. }) => priority * viewer.weight(slot),
                _ => 0.0,
            }
        };
        let flush = Flush { now, server_time: now, space, stream_space: space };
        self.budget.spend(self.link.flush(flush, rooms.catalog(), weight, out), now);
        self.sent.record(self.link.last_sequence(), now, self.link.outbox.chosen());
    }
}
