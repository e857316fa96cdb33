//! Who gets an event, and what must reach them before it.

use std::collections::BTreeMap;
use std::sync::Arc;

use panzer_schema::model::{Audience, LeafType, Role, Scalar, StructDef};

use super::output::Near;
use super::{Member, Output, Relay, Room};
use crate::dropped::Dropped;
use crate::limits::MAX_QUEUED_FOR_CLIENT;
use crate::server::keys::{EntityKey, MemberKey};
use crate::simulation::Emitted;
use crate::transport::Delivery;
use crate::wire::catalog::{Kind, is_reliable};
use crate::wire::message::{ToClient, ViewState};
use crate::wire::payload::Payload;
use crate::{ClientId, EntityId, Error, GameEvent, Reason, RequestId, wire};

/// An event on its way to its recipients.
struct Outbound {
    message: ToClient,
    sender: Option<ClientId>,
    is_reliable: bool,
    named: Vec<EntityId>,
}

impl Room {
    pub fn send_to_member(
        &mut self,
        member: MemberKey,
        kind: Kind,
        record: &[u8],
    ) -> Result<(), Error> {
        self.send(kind, record, None, |_| vec![member])
    }

    pub fn reply(
        &mut self,
        member: MemberKey,
        request: RequestId,
        kind: Kind,
        record: &[u8],
    ) -> Result<(), Error> {
        self.send(kind, record, Some(request), |_| vec![member])
    }

    /// Like a reply, a refusal follows what the rules have written.
    pub fn refuse_request(&mut self, member: MemberKey, request: RequestId, reason: Reason) {
        let message = ToClient::Reply { request, answer: Err(reason) };
        self.publish_throttled();
        self.deliver(
            &Outbound { message, sender: None, is_reliable: true, named: Vec::new() },
            &[member],
        );
    }

    pub fn send_to_all(&mut self, kind: Kind, record: &[u8]) -> Result<(), Error> {
        self.send(kind, record, None, |room| room.replication.members.keys().collect())?;
        self.record_own_event(kind, record);
        Ok(())
    }

    pub fn send_to_viewers(
        &mut self,
        entity: EntityKey,
        kind: Kind,
        record: &[u8],
    ) -> Result<(), Error> {
        self.send(kind, record, None, |room| {
            room.confirm_spawn(room.state[entity].id());
            room.replication.ensure_viewers_have_full_state(&room.state, entity)
        })?;
        self.record_own_event(kind, record);
        Ok(())
    }

    /// Decodes a member's event, both for the rules and for the other clients.
    pub fn read_event(
        &mut self,
        member: MemberKey,
        kind: Kind,
        payload: Payload,
        view_state: Option<ViewState>,
        delivery: Delivery,
    ) -> (GameEvent, Relay) {
        let now = self.state.now();
        let view = self.member_mut(member).views.of_sent(view_state, delivery, now);
        let (state, sender, time) = (&self.state, self.member(member).id(), view.time);
        let def = state.catalog().def(kind);
        let record = wire::event::decode(def, &payload);

        let near = Near::Sender(state.avatar(sender).map(|key| state[key].id()));
        let relay = Relay {
            sender: Some(sender),
            near,
            kind,
            payload,
            time,
            named: named_in(def, &record),
        };
        let mut event = GameEvent::new(state.catalog(), kind, record, Some(sender), time);
        event.room = Some(state.name().into());
        event.view = Some(Arc::new(view));
        (event, relay)
    }

    /// Passes an event from a tick to the rules, if the server has authority over what emitted it. The
    /// owner of that is told at once, so that it can match the event with its prediction.
    pub(super) fn send_emitted(&mut self, Emitted { entity, time, kind, payload, .. }: Emitted) {
        // The function may have despawned its entity in the same tick.
        let key = entity.and_then(|id| self.state.key(id));
        if key.is_some_and(|key| !self.state[key].is_run_by_server()) {
            return;
        }
        let (catalog, now) = (self.state.catalog().clone(), self.state.now());
        let (def, owner) = (catalog.def(kind), key.and_then(|key| self.owner_of(key)));
        let (sender, record) =
            (owner.map(|it| self.member(it).id()), wire::event::decode(def, &payload));
        let named = named_in(def, &record);
        let mut event = GameEvent::new(&catalog, kind, record, sender, time);
        event.room = Some(self.name().into());
        if let Some((owner, entity)) = owner.zip(entity) {
            event.view = Some(Arc::new(self.member_mut(owner).view_of_emitted(time, now)));
            let is_secret = matches!(def.role, Role::Event { to: Audience::Server, .. });
            let payload = (!is_secret).then(|| payload.clone());
            let message = ToClient::Emitted { entity, kind, time, payload };
            if let Some(message) = message.to_bytes_for(self.member(owner).catalog())
                && !self.member(owner).is_closed
            {
                self.member_mut(owner).channel_mut().stream_out.push(&message);
            }
        }
        let near = key.map_or(Near::Everyone, |key| {
            let viewers = self.replication.ensure_viewers_have_full_state(&self.state, key);
            Near::Clients(viewers.into_iter().map(|viewer| self.member(viewer).id()).collect())
        });
        let relay = Relay { sender, near, kind, payload, time, named };
        self.output.push_back(Output::Emitted(event, relay));
    }

    /// Passes an event on to its audience. The sender may have moved to another room since.
    /// Returns whether any recipient is now overloaded, so that the sender must be paused.
    pub fn relay(&mut self, Relay { sender, near, kind, payload, time, named }: Relay) -> bool {
        let Role::Event { to, reliable } = self.state.catalog().def(kind).role else {
            return false;
        };
        if to == Audience::Server {
            return false;
        }
        self.record_event(kind, &payload, sender, time);
        let me = sender.and_then(|sender| self.member_key(sender));
        // Whatever the audience, those who have the sender in view know of it before its event.
        let viewers = match near {
            Near::Sender(Some(avatar)) => Some(self.state.key(avatar).map_or(Vec::new(), |key| {
                self.replication.ensure_viewers_have_full_state(&self.state, key)
            })),
            _ => None,
        };
        let mut recipients = match (to, near, me) {
            (Audience::Near, Near::Sender(_), None) => Vec::new(),
            (Audience::Near, Near::Sender(_), Some(me)) => {
                viewers.unwrap_or_else(|| self.members_near_view(me))
            }
            (Audience::Near, Near::Clients(clients), _) => {
                clients.into_iter().filter_map(|client| self.member_key(client)).collect()
            }
            _ => self.replication.members.keys().collect(),
        };
        recipients.retain(|&other| Some(other) != me);
        let message = ToClient::Event { kind, payload, sender, time };
        self.deliver(&Outbound { message, sender, is_reliable: reliable, named }, &recipients);
        reliable && recipients.iter().any(|&other| self.member(other).flow_control.is_overloaded())
    }

    /// Sends an event of the server's own to the members that `choose` gives. It may answer a request.
    fn send(
        &mut self,
        kind: Kind,
        record: &[u8],
        request: Option<RequestId>,
        choose: impl FnOnce(&mut Self) -> Vec<MemberKey>,
    ) -> Result<(), Error> {
        let (def, time) = (self.state.catalog().def(kind), self.state.now());
        let payload = wire::event::encode(def, record);
        let message = match request {
            Some(request) => ToClient::Reply { request, answer: Ok((kind, payload)) },
            None => ToClient::Event { kind, payload, sender: None, time },
        };
        let event = Outbound {
            message,
            sender: None,
            is_reliable: request.is_some() || is_reliable(def),
            named: named_in(def, record),
        };
        // The event may name an entity that the rules have only just spawned.
        self.confirm_pending_spawns();
        let recipients = choose(self);
        if event.is_reliable {
            recipients.iter().try_for_each(|&recipient| check_space(self.member(recipient)))?;
            self.publish_throttled();
        }
        self.deliver(&event, &recipients);
        Ok(())
    }

    /// The audience of a `near` event whose sender has no entity to be seen by: the members whose
    /// views are within a radius of its own.
    fn members_near_view(&self, me: MemberKey) -> Vec<MemberKey> {
        let view = &self.member(me).view;
        // Who hears a sender must not depend on its secret position.
        let radius = self.settings.view_radius.filter(|_| !view.is_centre_secret());
        let is_near = |other: &&Member| {
            let centres = view.centre().zip(other.view.centre());
            radius.is_none_or(|radius| centres.is_some_and(|(a, b)| a.distance(b) <= radius))
        };
        self.replication.members.iter().filter(is_near).map(Member::key).collect()
    }

    fn deliver(&mut self, event: &Outbound, recipients: &[MemberKey]) {
        let named: Vec<_> = event.named.iter().filter_map(|&id| self.state.key(id)).collect();
        let mut by_version = BTreeMap::new();
        for &recipient in recipients {
            let (catalog, is_closed) =
                (self.member(recipient).catalog(), self.member(recipient).is_closed);
            let message = by_version
                .entry(catalog.version())
                .or_insert_with(|| event.message.to_bytes_for(catalog));
            let Some(message) = message.as_deref().filter(|_| !is_closed) else { continue };
            for &key in &named {
                self.replication.ensure_full_state(&self.state, recipient, key);
            }
            if event.is_reliable {
                self.replication.send_writes(&self.state, recipient, event.sender);
            }
            let member = self.member_mut(recipient);
            if let Some(missed) = member.missed_events.as_mut().filter(|_| event.is_reliable) {
                let is_kept = missed.keep(&event.message, message.len());
                self.count_dropped(Dropped::MISSED_EVENTS, usize::from(!is_kept));
                continue;
            }
            member.channel_mut().send_event(message, event.is_reliable);
            if event.is_reliable && event.sender.is_some() {
                member.flow_control.note_relayed(&member.downlink.channel, message.len());
            }
        }
    }
}

/// The entities that an event's 64-bit fields may name. Its recipients should know of those first.
fn named_in(def: &StructDef, record: &[u8]) -> Vec<EntityId> {
    let wide =
        def.leaves.iter().filter(|it| matches!(it.ty, LeafType::Number(Scalar::U64 | Scalar::I64)));
    wide.map(|leaf| EntityId::new(leaf.integer(record) as u64)).filter(|id| id.is_valid()).collect()
}

fn check_space(member: &Member) -> Result<(), Error> {
    if member.channel().stream_out.unacknowledged() <= MAX_QUEUED_FOR_CLIENT || member.is_closed {
        return Ok(());
    }
    Err(Error::Limit(format!(
        "over {MAX_QUEUED_FOR_CLIENT} bytes of reliable data are waiting for client {}: send less, \
         raise the budget, or kick it",
        member.id()
    )))
}
