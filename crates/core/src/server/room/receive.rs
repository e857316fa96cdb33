//! What a member sends to its room. None of it is trusted.

use std::time::Duration;

use panzer_schema::model::Tenure;

use super::replication::Arrival;
use super::state::{Spawn, plausible_time};
use super::{IntendedRoom, Output, Room};
use crate::dropped::Dropped;
use crate::limits::MAX_REWIND_S;
use crate::server::events::ServerEvent;
use crate::server::keys::MemberKey;
use crate::time::{FrameTime, Seconds};
use crate::wire::Malformed;
use crate::wire::catalog::Kind;
use crate::wire::items::{Item, Items};
use crate::wire::message::ReliableUpdates;
use crate::wire::payload::Payload;
use crate::{EntityId, Reason, authority};

impl Room {
    /// Applies a state packet's updates, and gives its messages to the member's channel. An error is
    /// the reason to disconnect the member.
    pub fn receive_state(
        &mut self,
        key: MemberKey,
        packet: &[u8],
        time: FrameTime,
    ) -> Result<(), Reason> {
        let member = self.member_mut(key);
        let (client, last_heard) = (member.id(), member.channel().heard_at);
        let stream_before = member.channel().stream_in.received();
        let Some(packet) = member.downlink.receive(packet, time)? else { return Ok(()) };
        self.set_halted(key, false);

        let arrival = Arrival { sequence: packet.sequence, is_reliable: false, last_heard };
        let (mut items, mut is_accepted) = (Items::new(packet.items, packet.time, true), true);
        while let Some(item) =
            items.next(self.replication.members[key].catalog(), None, &mut self.scratch)?
        {
            let channel = self.member_mut(key).channel_mut();
            match item {
                Item::Update(update) => {
                    is_accepted &= self.receive_update(client, &update, arrival)
                }
                Item::Event { barrier, message } => channel.receive_event(barrier, message),
                Item::Segment { offset, bytes } => channel.stream_in.place(offset, bytes)?,
                Item::Superseded => {}
            }
        }
        let member = self.member_mut(key);
        if is_accepted {
            member.channel_mut().accept(packet.sequence, time.arrival);
        }
        let stream_bytes = member.channel().stream_in.received() - stream_before;
        member.rate_limits.charge_stream(stream_bytes as usize, time.now)
    }

    pub fn receive_reliable_updates(
        &mut self,
        key: MemberKey,
        updates: &ReliableUpdates,
    ) -> Result<(), Malformed> {
        let (client, last_heard) = (self.member(key).id(), self.member(key).channel().heard_at);
        self.set_halted(key, false);
        let arrival = Arrival { sequence: updates.sequence, is_reliable: true, last_heard };
        let mut items = updates.items(true);
        while let Some(update) =
            items.next_update(self.replication.members[key].catalog(), &mut self.scratch)?
        {
            self.receive_update(client, &update, arrival);
        }
        Ok(())
    }

    /// Whether a member may spawn one more entity of this kind now.
    pub fn may_spawn(&mut self, key: MemberKey, kind: Kind) -> bool {
        let (member, traits) = (self.member(key), &self.state.catalog().def(kind).traits);
        let is_allowed = !traits.server_only
            && member.moves.intended_room(self.state.now()) == IntendedRoom::Present;
        let has_space = self.may_own_another(member.id(), kind)
            && (traits.tenure < Tenure::Persistent
                || self.state.persistent_count() < self.settings.most_persistent());
        self.count_dropped(Dropped::SPAWNS, usize::from(is_allowed && !has_space));
        is_allowed && has_space
    }

    /// Adds a member's spawn, which stays pending. `has_function` is whether the server simulates its kind.
    pub fn receive_spawn(
        &mut self,
        key: MemberKey,
        id: EntityId,
        kind: Kind,
        time: Seconds,
        payloads: Vec<Payload>,
        has_function: bool,
    ) {
        let (owner, def, now) =
            (self.member(key).id(), self.state.catalog().def(kind), self.state.now());
        let time = plausible_time(time, (now - self.settings.timeout).max(0.0), now);
        let publisher = Spawn::state_from_client(def, time, payloads, has_function);
        let event = ServerEvent::Spawned {
            entity: id,
            kind: def.name.clone(),
            owner,
            time: Duration::from_secs_f64(time.clamp(now - MAX_REWIND_S, now).max(0.0)),
        };
        self.insert(Spawn { id, kind, owner: Some(owner), publisher });
        self.emit(event);
    }

    /// Returns whether a member's despawn is to be carried out at the next update. The entity stops
    /// counting against the member's limit at once.
    pub fn request_despawn(&mut self, key: MemberKey, id: EntityId) -> bool {
        let client = self.member(key).id();
        let Some(entity) = self.state.key(id) else { return false };
        if !authority::may_despawn(self.state.def(entity), id, client) {
            self.output.push_back(Output::RefusedWrite);
            return false;
        }
        self.state.begin_despawn(client, entity) || self.takes.contains(id, client)
    }
}
