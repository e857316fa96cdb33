//! A room's members: their coming and going, their silence, and the leader.

use super::{Fault, Member, Room};
use crate::dropped::Dropped;
use crate::outbox::Writes;
use crate::save::Identity;
use crate::server::events::ServerEvent;
use crate::server::keys::MemberKey;
use crate::time::Seconds;
use crate::transport::Outgoing;
use crate::wire::catalog::Catalog;
use crate::wire::rooms::RoomMessage;
use crate::{ClientId, Reason};

/// A silent owner's entities are dead reckoned for this long, and then stopped.
const HALT_AFTER: Seconds = 0.5;
/// How many unsent bytes of a client's stream are still delivered ahead of its goodbye.
const MAX_FINAL_BYTES: usize = 32 << 10;

impl Room {
    /// To the rules, one that is about to get a held place is back, and needs nothing made for it.
    pub fn add_member(&mut self, member: Member, has_place: bool) -> MemberKey {
        let (client, key) = (member.id(), self.insert_member(member));
        let room = self.name().to_owned();
        self.emit(if has_place {
            ServerEvent::Rejoined { client, room }
        } else {
            ServerEvent::Joined { client, room }
        });
        // With no leader, any other member is on its way out. The newcomer is told as it is let in.
        if self.leader.is_none() {
            self.set_leader(Some(client));
        }
        key
    }

    /// Adds a member from a save. The rules get no event for it.
    pub fn hold_place(&mut self, member: Member) {
        self.leader.get_or_insert(member.id());
        self.insert_member(member);
    }

    /// Gives a member the entities and the layers of the place that was held for it.
    pub fn hand_over_place(&mut self, place: ClientId, client: ClientId) {
        let Some((from, to)) = self.member_key(place).zip(self.member_key(client)) else { return };
        if let Some(layers) = self.member(from).layers {
            self.set_member_layers(to, layers);
        }
        for key in self.state.keys().collect::<Vec<_>>() {
            let visible =
                self.state[key].visibility().and_then(|it| it.exceptions.get(&place)).copied();
            if visible.is_some() {
                self.set_visibility(key, client, visible, |_| true);
            }
        }
        for key in self.state.owned(place).to_vec() {
            let is_known = self.member(to).catalog().knows(self.state[key].kind());
            self.change_owner(key, Some(client).filter(|_| is_known), None);
        }
    }

    fn insert_member(&mut self, member: Member) -> MemberKey {
        if member.layers.is_some() {
            self.replication.rules.enable();
        }
        self.note_roster_change();
        self.replication.members.insert(member)
    }

    /// Fills a new member's view, once the rules have had their chance to set what it may see.
    pub fn activate_view(&mut self, member: MemberKey) {
        self.replication.activate_view(&self.state, member);
    }

    /// Starts a member afresh, since its game has restarted. It keeps what it owns, each under a new epoch.
    pub fn restart_member(&mut self, key: MemberKey, identity: Identity, catalog: Catalog) {
        let client = self.member(key).id();
        self.cancel_steals(Some(client));
        for entity in self.state.owned(client).to_vec() {
            self.change_owner(entity, Some(client), None);
        }
        self.member_mut(key).identity = identity;
        self.member_mut(key).missed_events = None;
        self.note_roster_change();
        self.resume_member(key, catalog);
    }

    /// Gives a member a new channel and an empty view.
    pub fn resume_member(&mut self, key: MemberKey, catalog: Catalog) {
        for entity in self.state.owned(self.member(key).id()).to_vec() {
            self.state.edit(entity).forget_halt();
            // An older build of the game cannot own what it does not know.
            if !catalog.knows(self.state[entity].kind()) {
                self.change_owner(entity, None, None);
            }
        }
        self.replication.clear_view(&self.state, key);
        self.replication.members[key].restart(catalog, &self.settings, self.state.now());
    }

    /// Sends a restarted member what it owns, and then says that it has all of that.
    pub fn finish_rejoin(&mut self, key: MemberKey) {
        self.replication.add_owned_to_view(&self.state, key);
        self.activate_view(key);
        for &entity in self.state.owned(self.member(key).id()) {
            self.replication.ensure_full_state(&self.state, key, entity);
        }
        self.member_mut(key).send_room_message(&RoomMessage::Rejoined);
        self.replication.members[key].send_missed_events(self.state.now());
    }

    pub fn set_member_layers(&mut self, member: MemberKey, layers: u32) {
        self.member_mut(member).layers = Some(layers);
        self.note_roster_change();
        self.replication.rules.enable();
    }

    /// Sends a member all that it must have before its goodbye. It is sent nothing after that.
    pub fn close_member(&mut self, key: MemberKey, out: &mut Outgoing) {
        self.drain_member(key, out);
        self.member_mut(key).is_closed = true;
        self.note_roster_change();
    }

    /// Sends a member the rules' last writes, and the rest of its stream.
    pub fn drain_member(&mut self, key: MemberKey, out: &mut Outgoing) {
        self.publish_throttled();
        let replication = &mut self.replication;
        let member = &mut replication.members[key];
        member.drop_hidden(&replication.rules, &mut replication.entities, &self.state);
        member.send_waiting_corrections(&replication.entities, &self.state);
        member.send_reliably(Writes::By(None), &self.state);
        member.channel_mut().drain_stream(MAX_FINAL_BYTES, out);
    }

    /// Takes a client out of the room. The server gets its persistent entities, and the rest despawn.
    pub fn remove_member(&mut self, client: ClientId, reason: Reason) -> Option<Member> {
        let key = self.member_key(client)?;
        self.cancel_steals(Some(client));
        self.inherit_from(key);
        for entity in self.state.remove_owner(client) {
            self.remove_and_report(entity);
        }
        self.replication.clear_view(&self.state, key);
        let member = self.replication.members.remove(client);
        self.emptied_at = self.state.now();
        self.note_roster_change();
        self.emit(ServerEvent::Left { client, room: self.name().to_owned(), reason });
        if self.leader == Some(client) {
            self.set_leader(self.longest_staying());
            if let Some(leader) = self.leader {
                for key in self.replication.members.keys().collect::<Vec<_>>() {
                    self.member_mut(key).send_room_message(&RoomMessage::Leader(leader));
                }
            }
        }
        member
    }

    /// The leader, as the members were last told.
    pub fn leader(&self) -> Option<ClientId> {
        self.leader
    }

    /// The longest-standing member that has not been disconnected.
    pub fn longest_staying(&self) -> Option<ClientId> {
        self.replication.members.by_seniority().find(|member| !member.is_closed).map(Member::id)
    }

    /// Runs each member's congestion control and flow control, and stops the entities of the silent.
    /// Each member that must be disconnected is given to `fail`. Call it about ten times a second.
    pub fn check_members(&mut self, mut fail: impl FnMut(ClientId, Fault)) {
        let (now, timeout) = (self.state.now(), self.settings.timeout);
        let mut to_halt = Vec::new();
        let (mut dropped_events, mut pressed, mut full_views) = (0, 0, 0);
        for member in self.replication.members.iter_mut().filter(|member| !member.is_closed) {
            let heard_at = member.channel().heard_at;
            if now - heard_at > timeout {
                fail(member.id(), Fault::Silent(heard_at));
                continue;
            }
            member.channel_mut().meter.advance(now);
            member.channel_mut().adapt_budget(now);
            dropped_events += member.channel_mut().take_dropped_events();
            pressed += usize::from(member.is_held_back());
            full_views += usize::from(member.view.is_full());
            if let Err(reason) = member.flow_control.check(&member.downlink.channel, timeout, now) {
                fail(member.id(), Fault::Other(reason));
            } else if now - heard_at > HALT_AFTER && !member.is_halted {
                to_halt.push(member.key());
            }
        }
        self.count_dropped(Dropped::UNRELIABLE_EVENTS, dropped_events);
        self.count_dropped(Dropped::UPDATES, pressed);
        self.count_dropped(Dropped::VIEWS, full_views);
        for member in to_halt {
            self.set_halted(member, true);
        }
        // Paused senders may go on once nobody is overloaded with their events.
        if !self.replication.members.iter().any(|member| member.flow_control.is_overloaded()) {
            for member in self.replication.members.iter_mut() {
                member.channel_mut().stream_in.resume();
            }
        }
    }

    /// Stops a silent member's entities where dead reckoning has taken them, or lets them go on.
    pub(super) fn set_halted(&mut self, member: MemberKey, is_halted: bool) {
        if self.member(member).is_halted == is_halted {
            return;
        }
        self.member_mut(member).is_halted = is_halted;
        for key in self.state.owned(self.member(member).id()).to_vec() {
            let (now, mut entity) = (self.state.now(), self.state.edit(key));
            let change = if is_halted { entity.halt(now) } else { entity.unhalt() };
            self.replicate(key, change);
        }
    }

    fn set_leader(&mut self, leader: Option<ClientId>) {
        self.leader = leader;
        if let Some(client) = leader {
            self.emit(ServerEvent::Leader { client, room: self.name().to_owned() });
        }
    }
}
