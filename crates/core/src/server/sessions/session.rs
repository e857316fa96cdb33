//! One admitted client. It outlives the connections that carry it.

use std::net::SocketAddr;
use std::sync::Arc;

use panzer_schema::model::Group;

use super::backlog::{Backlog, Progress};
use super::downlink::Downlink;
use super::rate_limits::RateLimits;
use super::room_changes::RoomChanges;
use super::sent_log::SentLog;
use super::timing::{self, Timing};
use super::viewer::Viewer;
use crate::catalog::Groups;
use crate::channel::{Budget, Channel, Side};
use crate::motion::is_group_at_rest;
use crate::outbox::Writes;
use crate::server::admission::PendingClient;
use crate::server::keys::{EntityKey, SessionKey, Slot, Who};
use crate::server::rooms::Rooms;
use crate::server::settings::Settings;
use crate::time::{Clocks, Seconds};
use crate::transport::{Connection, Delivery, Outgoing};
use crate::wire::control::{Control, Secret, Welcome};
use crate::wire::message::{FullState, MAX_OVERRULED, RemoveCause, ToClient, ViewState};
use crate::wire::rooms::RoomMessage;
use crate::{ClientId, EntityId, Reason};

/// More of the stream than this is not queued for entities that can wait, so that each is shown
/// in its newest state and events are not stuck behind thousands of them.
const SHOW_BACKLOG: usize = 2048;
/// A burst of spawns goes in its place among events, up to this much of the stream…
const SPAWN_BACKLOG: usize = 128 << 10;
/// …unless the client was already this long behind when the tick began.
const KEEPING_UP: Seconds = 0.25;

pub(in crate::server) struct Session {
    who: Who,
    secret: Secret,
    /// That of the hello which opened it.
    nonce: Secret,
    address: SocketAddr,
    player: Option<String>,
    pub room_changes: RoomChanges,
    timing: Timing,
    link: Downlink,
    viewer: Viewer,
    pressure: f64,
    rate_limits: RateLimits,
    backlog: Backlog,
    /// Whether it was keeping up as of the tick with this time.
    keeping_up: (bool, Seconds),
    /// Whether entities were left unshown at the last flush.
    shows_wait: bool,
    /// Whether its silence has stopped its entities.
    halted: bool,
    /// Whether it is on its way out, and is only there for the rules to read.
    dismissed: bool,
    /// The moment of the last event in its stream.
    last_view_state: Arc<ViewState>,
}

impl Session {
    pub(super) fn new(
        who: Who,
        connection: Connection,
        pending: PendingClient,
        settings: &Settings,
        now: Seconds,
    ) -> Self {
        let budget = Budget::new(settings.budget_bytes_per_s.into(), settings.flush_hz, now);
        Self {
            who,
            secret: connection.secret,
            nonce: pending.nonce,
            address: connection.address,
            player: pending.player,
            room_changes: RoomChanges::new(pending.only_room, pending.credential),
            timing: Timing::new(settings.flush_hz, now),
            link: Downlink::new(Channel::new(Side::Server, budget, now)),
            viewer: Viewer::default(),
            pressure: 0.0,
            rate_limits: RateLimits::default(),
            backlog: Backlog::default(),
            keeping_up: (true, f64::NEG_INFINITY),
            shows_wait: false,
            halted: false,
            dismissed: false,
            last_view_state: Arc::default(),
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
        self.pressure
    }

    pub fn link(&self) -> &Downlink {
        &self.link
    }

    pub fn link_mut(&mut self) -> &mut Downlink {
        &mut self.link
    }

    pub fn viewer(&self) -> &Viewer {
        &self.viewer
    }

    pub fn viewer_mut(&mut self) -> &mut Viewer {
        &mut self.viewer
    }

    pub fn sent(&self) -> &SentLog {
        &self.link.sent_log
    }

    /// Whether other clients' events are coming faster than it can take them.
    pub fn is_swamped(&self) -> bool {
        self.backlog.is_swamped()
    }

    /// Notes that the last `bytes` of its stream are another client's event.
    pub fn note_relayed(&mut self, bytes: usize) {
        self.backlog.note_relayed(self.link.channel.stream_out.end(), bytes);
    }

    /// Follows how its link is doing. An error is the reason why it must go.
    pub fn review(&mut self, timeout: Seconds, now: Seconds) -> Result<(), Reason> {
        self.link.channel.meter.advance(now);
        self.link.channel.adapt_budget(now);
        let (stream, budget_per_s) =
            (&self.link.channel.stream_out, self.link.channel.budget.max_per_s());
        let (taken, waiting) = (stream.acknowledged(), stream.unacknowledged());
        self.backlog.review(Progress { taken, waiting, budget_per_s, timeout }, now)
    }

    pub fn is_dismissed(&self) -> bool {
        self.dismissed
    }

    /// Returns its nonce, which is void from now on.
    pub(super) fn dismiss(&mut self) -> Secret {
        self.dismissed = true;
        self.nonce
    }

    pub fn is_halted(&self) -> bool {
        self.halted
    }

    pub fn set_halted(&mut self, halted: bool) {
        self.halted = halted;
    }

    pub(super) fn secret(&self) -> Secret {
        self.secret
    }

    pub(super) fn attach(&mut self, connection: Connection) {
        self.address = connection.address;
        self.link.channel.attach(connection.id, connection.path);
    }

    pub fn welcome(&self, rooms: &Rooms, settings: &Settings, out: &mut Outgoing) {
        let room = &rooms[rooms.room_of(self.key())];
        let welcome = Welcome {
            client: self.id(),
            secret: self.secret,
            time: rooms.now(),
            received: self.link.channel.stream_in.received(),
            entity_limit: settings.max_entities_per_owner as u64,
            controlled_limit: settings.max_controlled_per_owner as u64,
            view_radius: settings.view_radius,
            room: room.name(),
            leader: room.leader().map(|it| it.client),
        };
        self.link.channel.send_control(&Control::Welcome(welcome), out);
    }

    pub fn tell(&mut self, news: &RoomMessage) {
        if !self.dismissed {
            self.link.channel.send_as_barrier(&news.to_bytes());
        }
    }

    /// Counts a packet from the client against its limits.
    pub fn charge(&mut self, delivery: Delivery, bytes: usize, now: Seconds) -> Result<(), Reason> {
        self.rate_limits.charge(delivery, bytes, now)
    }

    /// Counts bytes of its stream that came in a state packet.
    pub fn charge_stream(&mut self, bytes: usize, now: Seconds) -> Result<(), Reason> {
        self.rate_limits.spend([0, 0, bytes, 0], now)
    }

    /// Counts a patch of a list of this size.
    pub fn charge_patch(&mut self, bytes: usize, now: Seconds) -> Result<(), Reason> {
        self.rate_limits.spend([0, 0, 0, bytes], now)
    }

    /// Counts the take of an entity of this size, if its limit allows that.
    pub fn may_take(&mut self, size: usize, now: Seconds) -> bool {
        self.rate_limits.may_take(size, now)
    }

    /// The moment of an event, which may be that of the last in the stream.
    pub fn view_state(&mut self, stated: Option<ViewState>, delivery: Delivery) -> Arc<ViewState> {
        let view_state = stated.map_or_else(|| self.last_view_state.clone(), Arc::new);
        if delivery == Delivery::Reliable {
            self.last_view_state = view_state.clone();
        }
        view_state
    }

    /// Puts an entity that is not in view into it, to be shown when there is space.
    pub fn admit(&mut self, key: EntityKey, distance: f64, rooms: &mut Rooms) -> Option<Slot> {
        let slot = self.viewer.admit(key, distance)?;
        rooms.add_viewer(key, self.key(), slot);
        Some(slot)
    }

    pub fn has_space_to_show(&self) -> bool {
        self.link.channel.stream_backlog() < SHOW_BACKLOG
    }

    /// Whether a spawn can be shown at once. If not, it waits its turn with those that enter.
    pub fn is_keeping_up(&mut self, now: Seconds) -> bool {
        let unsent = self.link.channel.stream_backlog();
        if self.keeping_up.1 != now {
            let little = (self.link.channel.budget.per_s() * KEEPING_UP) as usize + SHOW_BACKLOG;
            self.keeping_up = (!self.shows_wait && unsent < little, now);
        }
        self.keeping_up.0 && unsent < SPAWN_BACKLOG
    }

    /// Keeps its next message behind these writes.
    pub fn carry(&mut self, writes: Writes, rooms: &Rooms) {
        self.link.outbox.send_reliably(
            writes,
            &mut self.link.channel,
            rooms.catalog(),
            Clocks::on_server(rooms.now()),
        );
    }

    /// Sends an entity's whole state.
    pub fn show(&mut self, slot: Slot, rooms: &Rooms) {
        let Some(key) = self.viewer.entity(slot) else { return };
        let (entity, def) = (&rooms[key], rooms.def(key));
        let news = (0..def.groups.len()).map(|group| entity.news_for(def, group, self.key()));
        let news: Vec<_> = news.collect();
        let show = FullState {
            entity: entity.id(),
            kind: entity.kind(),
            slot: slot.0.into(),
            owner: entity.owner_id(),
            sequence: self.link.channel.last_sequence(),
            groups: news.iter().map(|news| (news.epoch, news.sample().clone())).collect(),
            ends_at: entity.ends_at(),
            overruled: entity
                .is_owned_by(self.key())
                .then(|| entity.overruled())
                .filter(|leaves| leaves.len() <= MAX_OVERRULED),
        };
        self.link.forget(slot.handle());
        for group in Groups::lists(def).iter() {
            let is_shown = !def.groups[group].is_secret() || entity.is_owned_by(self.key());
            self.link
                .outbox
                .lists
                .rebase((slot.handle(), group), entity.list_version(group).filter(|_| is_shown));
        }
        self.link.channel.send_as_barrier(&ToClient::FullState(show).to_bytes());
        for (group, news) in news.iter().enumerate() {
            self.link.note_full_state((slot.handle(), group), news, rooms.catalog());
        }
        self.viewer.note_shown(slot, self.link.channel.stream_out.end(), rooms.now());
    }

    /// Takes an entity out of view.
    pub fn evict(&mut self, slot: Slot, rooms: &mut Rooms) {
        if let Some(key) = self.viewer.entity(slot) {
            rooms.remove_viewer(key, self.key());
            self.hide(slot, key, RemoveCause::Exited, rooms);
        }
    }

    /// Empties the slot of an entity that no longer counts it as a viewer. The client is told
    /// only if it knew of the entity, and does not know that it has ended.
    pub fn hide(&mut self, slot: Slot, key: EntityKey, cause: RemoveCause, rooms: &Rooms) {
        let is_told = !self.dismissed && self.viewer.shown_at(slot).is_some();
        if is_told && !rooms[key].has_ended() {
            let (entity, def, despawned) =
                (&rooms[key], rooms.def(key), cause == RemoveCause::Despawned);
            if despawned {
                self.carry(Writes::To(slot.handle()), rooms);
            }
            self.link.forget(slot.handle());
            let moves = despawned
                && (0..def.groups.len()).any(|it| !is_group_at_rest(def, it, entity.newest()));
            self.send_hide(entity.id(), cause, moves.then(|| entity.last_moment(rooms.now())));
        }
        self.viewer.vacate(slot, is_told.then(|| self.link.channel.stream_out.end()));
    }

    pub fn send_hide(&mut self, entity: EntityId, cause: RemoveCause, time: Option<Seconds>) {
        self.link.channel.stream_out.push(&ToClient::Remove { entity, cause, time }.to_bytes());
    }

    /// Acts on the messages that the client is now known to have.
    pub fn follow_up(&mut self, rooms: &Rooms) {
        let heard = self.link.channel.stream_out.acknowledged();
        // An update that overtook a change of owner may have been taken, and then undone by it.
        while let Some(slot) = self.viewer.next_reshown(heard) {
            let Some(key) = self.viewer.entity(slot) else { continue };
            if rooms[key].has_ended() {
                continue;
            }
            let (def, owns) = (rooms.def(key), rooms[key].is_owned_by(self.key()));
            let is_sent =
                |it: &Group| !it.is_list() && if owns { it.server } else { !it.is_secret() };
            for group in (0..def.groups.len()).filter(|&group| is_sent(&def.groups[group])) {
                self.link.outbox.push_unreliably(
                    (slot.handle(), group),
                    rooms[key].news_for(def, group, self.who.session),
                    rooms.now(),
                );
            }
        }
        self.viewer.free_retired(heard);
    }

    /// When a datagram is next wanted, unless something happens before then.
    pub fn due_at(&self, now: Seconds) -> Seconds {
        self.timing.due_at(&self.link, self.viewer.len(), now)
    }

    /// Whether the budget allows one.
    pub fn can_send(&self, now: Seconds) -> bool {
        self.link.channel.budget.available(now).is_some()
    }

    /// Whether there is more to say, and the budget allows a whole further datagram.
    pub fn wants_another(&self, now: Seconds) -> bool {
        self.link.has_more()
            && !timing::is_dozing(&self.link, now)
            && self.link.channel.budget.available(now) >= Some(self.link.channel.datagram_space())
    }

    pub fn send_datagram(&mut self, rooms: &Rooms, out: &mut Outgoing) {
        let (now, viewer, stream) = (rooms.now(), &self.viewer, &self.link.channel.stream_out);
        // An update that overtakes its show makes the client refuse its whole packet. On a full
        // link, where shows are often lost, that would look like yet more loss.
        let is_full = self.link.channel.budget.per_s() < self.link.channel.budget.max_per_s();
        let cleared = if is_full || self.link.channel.stream_has_gap() {
            stream.acknowledged()
        } else {
            stream.sent()
        };
        let all_cleared = self.link.channel.barrier() <= cleared;
        let ready =
            |handle| all_cleared || viewer.is_introduced_by(Slot::from_handle(handle), cleared);
        let weight = |handle| {
            let slot = Slot::from_handle(handle);
            viewer.entity(slot).map_or(0.0, |key| rooms.priority(key) * viewer.weight(slot))
        };
        self.link.send_packet(rooms.catalog(), now, ready, weight, out);
    }

    /// Ends a flush of one or more datagrams.
    pub fn end_flush(&mut self) {
        self.pressure +=
            (f64::from(u8::from(self.link.outbox.queue.has_overflow())) - self.pressure) * 0.05;
        self.shows_wait = self.viewer.has_unshown();
    }
}
