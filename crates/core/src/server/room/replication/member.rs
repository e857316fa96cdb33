//! One client in a room: its channel, its view and its limits. It takes these along to the next room.

use std::net::{Ipv4Addr, SocketAddr};

use panzer_schema::model::Group;

use super::downlink::Downlink;
use super::entity::{ReplicatedEntities, outgoing_for};
use super::flow_control::FlowControl;
use super::missed_events::MissedEvents;
use super::rate_limits::RateLimits;
use super::send_schedule::SendPolicy;
use super::sender_views::SenderViews;
use super::unconfirmed_moves::UnconfirmedMoves;
use super::view::ClientView;
use crate::channel::{Budget, Channel, Side};
use crate::game_event::SenderView;
use crate::groups::Groups;
use crate::motion::is_group_at_rest;
use crate::outbox::Writes;
use crate::save::Identity;
use crate::server::keys::{EntityKey, MemberKey, Slot};
use crate::server::room::state::State;
use crate::server::settings::Settings;
use crate::time::{Clocks, Seconds};
use crate::transport::Connection;
use crate::wire::catalog::Catalog;
use crate::wire::message::{FullState, MAX_OVERRULED, RemoveCause, ToClient};
use crate::wire::rooms::RoomMessage;
use crate::{ClientId, EntityId};

/// Entities that enter the view wait while this much of the stream is unsent. Each is then sent in
/// its newest state, and no event is stuck behind thousands of them.
const ENTER_BACKLOG: usize = 2048;
/// A burst of spawns keeps its order among events, up to this much of the stream.
const SPAWN_BACKLOG: usize = 128 << 10;
/// Spawns wait like other entities if the client was this far behind when the update began.
const MAX_TIME_BEHIND: Seconds = 0.25;

pub(crate) struct Member {
    pub(super) id: ClientId,
    pub(super) key: MemberKey,
    pub identity: Identity,
    pub(super) address: SocketAddr,
    pub downlink: Downlink,
    pub view: ClientView,
    /// The layers that it sees, if the rules have set them.
    pub layers: Option<u32>,
    pub rate_limits: RateLimits,
    pub flow_control: FlowControl,
    pub moves: UnconfirmedMoves,
    /// Whether its entities are stopped because it is silent.
    pub is_halted: bool,
    /// Whether it has been sent its goodbye. It is then kept only for the rules to read.
    pub is_closed: bool,
    pub(super) send_policy: SendPolicy,
    /// The share of recent flushes that had no space for some updates.
    pub(super) pressure: f64,
    /// Whether any entity still waited for its full state after the last flush.
    pub(super) had_waiting_entities: bool,
    /// The time of an update, and whether it was keeping up when that began.
    pub(super) kept_up: (Seconds, bool),
    pub views: SenderViews,
    /// From a restart of the server until it has resumed.
    pub missed_events: Option<MissedEvents>,
    /// When that was, until it has been told that it has its whole view again.
    pub(super) resumed_at: Option<Seconds>,
}

impl Member {
    /// It has no connection yet.
    pub fn new(
        id: ClientId,
        identity: Identity,
        catalog: Catalog,
        settings: &Settings,
        now: Seconds,
    ) -> Self {
        let budget = Budget::new(settings.budget_bytes_per_s.into(), settings.flush_hz, now);
        Self {
            id,
            key: MemberKey::default(),
            identity,
            address: (Ipv4Addr::UNSPECIFIED, 0).into(),
            downlink: Downlink::new(Channel::new(Side::Server, budget, now), catalog),
            view: ClientView::default(),
            layers: None,
            rate_limits: RateLimits::default(),
            flow_control: FlowControl::default(),
            moves: UnconfirmedMoves::default(),
            is_halted: false,
            is_closed: false,
            send_policy: SendPolicy::new(settings.flush_hz, now),
            pressure: 0.0,
            had_waiting_entities: false,
            kept_up: (f64::NEG_INFINITY, true),
            views: SenderViews::default(),
            missed_events: None,
            resumed_at: None,
        }
    }

    /// Forgets all that it has sent and received. Its view must be empty.
    pub fn restart(&mut self, catalog: Catalog, settings: &Settings, now: Seconds) {
        let fresh = Self::new(self.id, std::mem::take(&mut self.identity), catalog, settings, now);
        *self = Self {
            key: self.key,
            layers: self.layers,
            missed_events: self.missed_events.take(),
            ..fresh
        };
    }

    /// Expects its running client back after a restart of the server, at the version that it played.
    pub fn await_resume(&mut self, catalog: Catalog) {
        self.downlink.catalog = catalog;
        self.missed_events = Some(MissedEvents::default());
    }

    /// Sends a client that has resumed the events since the restart.
    pub fn send_missed_events(&mut self, now: Seconds) {
        let Some(MissedEvents { messages, .. }) = self.missed_events.take() else { return };
        for bytes in messages.iter().filter_map(|it| it.to_bytes_for(&self.downlink.catalog)) {
            self.downlink.channel.stream_out.push(&bytes);
        }
        self.resumed_at = Some(now);
    }

    /// Sends the full states of its own entities that have waited for space in the stream.
    pub fn send_waiting_corrections(&mut self, entities: &ReplicatedEntities, state: &State) {
        for slot in state
            .owned(self.id)
            .iter()
            .filter_map(|&key| entities[key].slot_in(self.key))
            .collect::<Vec<_>>()
        {
            if self.view.needs_full_state(slot) {
                self.send_full_state(slot, entities, state);
            }
        }
    }

    pub fn id(&self) -> ClientId {
        self.id
    }

    pub fn key(&self) -> MemberKey {
        self.key
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn player(&self) -> Option<&str> {
        self.identity.player.as_deref()
    }

    /// The schema, at the version that it plays.
    pub fn catalog(&self) -> &Catalog {
        &self.downlink.catalog
    }

    pub fn channel(&self) -> &Channel {
        &self.downlink.channel
    }

    pub fn channel_mut(&mut self) -> &mut Channel {
        &mut self.downlink.channel
    }

    /// The time up to which its updates have arrived.
    pub fn known_until(&self) -> Seconds {
        self.channel().heard_at - self.channel().meter.rtt() / 2.0
    }

    /// Continues over a new connection.
    pub fn attach(&mut self, connection: Connection) {
        self.address = connection.address;
        self.downlink.channel.attach(connection.id, connection.path);
    }

    pub fn send_room_message(&mut self, message: &RoomMessage) {
        if !self.is_closed {
            self.downlink.channel.send_as_barrier(&message.to_bytes());
        }
    }

    /// See [`SenderViews::of_emitted`].
    pub fn view_of_emitted(&mut self, time: Seconds, now: Seconds) -> SenderView {
        let Downlink { sent_log, channel, .. } = &self.downlink;
        self.views.of_emitted(time, sent_log, channel.meter.rtt(), now)
    }

    /// Whether the stream is short enough for a message that could wait.
    pub fn has_stream_space(&self) -> bool {
        self.channel().stream_backlog() < ENTER_BACKLOG
    }

    /// Whether most of its recent flushes have had no space for some updates.
    pub fn is_held_back(&self) -> bool {
        self.pressure > 0.5
    }

    /// Keeps its next reliable message behind these writes.
    pub fn send_reliably(&mut self, writes: Writes, state: &State) {
        let Downlink { outbox, channel, catalog, .. } = &mut self.downlink;
        outbox.send_reliably(writes, channel, catalog, Clocks::on_server(state.now()));
    }

    pub fn send_remove(&mut self, entity: EntityId, cause: RemoveCause, time: Option<Seconds>) {
        self.downlink.channel.stream_out.push(&ToClient::Remove { entity, cause, time }.to_bytes());
    }

    /// Whether a spawn can be sent at once. If not, it waits with the entities that enter the view.
    pub(super) fn is_keeping_up(&mut self, now: Seconds) -> bool {
        let backlog = self.channel().stream_backlog();
        if self.kept_up.0 != now {
            let allowed =
                (self.channel().budget.bytes_per_s() * MAX_TIME_BEHIND) as usize + ENTER_BACKLOG;
            self.kept_up = (now, !self.had_waiting_entities && backlog < allowed);
        }
        self.kept_up.1 && backlog < SPAWN_BACKLOG
    }

    /// Gives an entity a slot in the view, unless that is full. Its full state is yet to be sent.
    pub(super) fn add_to_view(
        &mut self,
        key: EntityKey,
        distance: f64,
        entities: &mut ReplicatedEntities,
    ) -> Option<Slot> {
        let slot = self.view.insert(key, distance)?;
        entities[key].viewers.insert(self.key, slot);
        Some(slot)
    }

    pub(super) fn send_full_state(
        &mut self,
        slot: Slot,
        entities: &ReplicatedEntities,
        state: &State,
    ) {
        let Some(key) = self.view.entity(slot) else { return };
        let (entity, def, handle) = (&state[key], state.def(key), slot.handle());
        let is_owner = entity.is_owned_by(self.id);
        let known = Groups::first(self.catalog().known_groups(entity.kind()));
        let updates: Vec<_> =
            known.iter().map(|group| outgoing_for(entity, def, group, self.id)).collect();
        let edit_count =
            |group| if is_owner { entity.edit_count(group) } else { Default::default() };
        let full_state = FullState {
            entity: entity.id(),
            kind: entity.kind(),
            slot: slot.0.into(),
            owner: entity.owner(),
            sequence: self.channel().last_sequence(),
            groups: updates.iter().map(|update| (update.epoch, update.sample().clone())).collect(),
            ends_at: entity.ends_at(),
            edit_counts: Groups::owners_lists(def)
                .intersection(known)
                .iter()
                .map(edit_count)
                .collect(),
            overruled: is_owner
                .then(|| entity.overruled(def, known))
                .filter(|it| it.len() <= MAX_OVERRULED),
        };
        self.downlink.forget(handle);
        for group in Groups::lists(def).intersection(known).iter() {
            let is_sent = is_owner || !def.groups[group].is_secret();
            let version = entities[key].list_version(group).filter(|_| is_sent);
            self.downlink.outbox.lists.rebase((handle, group), version);
        }
        self.downlink.channel.send_as_barrier(&ToClient::FullState(full_state).to_bytes());
        // What the client did with the entity when it last had it in view counts for nothing.
        if !is_owner && self.view.entered_at(slot).is_none() {
            self.view.note_owner_change(slot, self.downlink.channel.stream_out.end());
        }
        for (group, update) in updates.iter().enumerate() {
            self.downlink.note_full_state((handle, group), update);
        }
        self.view.note_full_state(slot, self.downlink.channel.stream_out.end(), state.now());
    }

    /// Takes an entity that lives on out of the view.
    pub fn exit_view(&mut self, slot: Slot, entities: &mut ReplicatedEntities, state: &State) {
        if let Some(key) = self.view.entity(slot) {
            entities[key].viewers.remove(&self.key);
            self.remove_from_view(slot, key, RemoveCause::Exited, state);
        }
    }

    /// Empties a slot. The client is told only if it knew of the entity, and does not know that its
    /// lifetime has ended.
    pub(super) fn remove_from_view(
        &mut self,
        slot: Slot,
        key: EntityKey,
        cause: RemoveCause,
        state: &State,
    ) {
        let (entity, def) = (&state[key], state.def(key));
        let knew = !self.is_closed && self.view.entered_at(slot).is_some();
        if knew && !entity.has_ended() {
            let mut ends_in_motion = false;
            if cause == RemoveCause::Despawned {
                self.send_reliably(Writes::To(slot.handle()), state);
                ends_in_motion =
                    (0..def.groups.len()).any(|it| !is_group_at_rest(def, it, entity.newest()));
            }
            self.downlink.forget(slot.handle());
            self.send_remove(
                entity.id(),
                cause,
                ends_in_motion.then(|| entity.final_time(state.now())),
            );
        }
        self.view.remove(slot, knew.then(|| self.downlink.channel.stream_out.end()));
    }

    /// Acts on the full states and removals that the client has acknowledged.
    pub(super) fn process_acknowledged(&mut self, state: &State) {
        let acknowledged = self.channel().stream_out.acknowledged();
        // The client skips an update that overtakes a change of owner. So once it has a repeated full
        // state, it is sent the entity's groups again.
        while let Some(slot) = self.view.next_repeated(acknowledged) {
            let Some(key) = self.view.entity(slot).filter(|&key| !state[key].has_ended()) else {
                continue;
            };
            let (entity, def) = (&state[key], state.def(key));
            let is_owner = entity.is_owned_by(self.id);
            let is_sent =
                |it: &Group| !it.is_list() && if is_owner { it.server } else { !it.is_secret() };
            let known = 0..self.catalog().known_groups(entity.kind());
            for group in known.filter(|&group| is_sent(&def.groups[group])) {
                let update = outgoing_for(entity, def, group, self.id);
                self.downlink.outbox.push_unreliably((slot.handle(), group), update, state.now());
            }
        }
        self.view.free_removed(acknowledged);
    }
}
