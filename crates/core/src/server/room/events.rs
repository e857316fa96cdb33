//! Who gets an event, and what must reach them before it.

use panzer_schema::model::{Audience, LeafType, Role, Scalar, StructDef};

use super::{Member, Relay, Room};
use crate::limits::{MAX_QUEUED_FOR_CLIENT, MAX_REWIND_S};
use crate::server::keys::{EntityKey, MemberKey};
use crate::transport::Delivery;
use crate::wire::catalog::{Kind, is_reliable};
use crate::wire::message::{ToClient, ViewState};
use crate::wire::payload::{self, Payload};
use crate::{ClientId, EntityId, Error, GameEvent};

/// An event that is ready to send.
struct Encoded {
    message: Vec<u8>,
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
        self.send(kind, record, |_| vec![member])
    }

    pub fn send_to_all(&mut self, kind: Kind, record: &[u8]) -> Result<(), Error> {
        self.send(kind, record, |room| room.replication.members.keys().collect())
    }

    pub fn send_to_viewers(
        &mut self,
        entity: EntityKey,
        kind: Kind,
        record: &[u8],
    ) -> Result<(), Error> {
        self.send(kind, record, |room| {
            room.confirm_spawn(room.state[entity].id());
            room.replication.ensure_viewers_have_full_state(&room.state, entity)
        })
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
        let view_state = self.member_mut(member).view_state(view_state, delivery);
        let (state, sender) = (&self.state, self.member(member).id());
        let time = view_state.time.clamp((state.now() - MAX_REWIND_S).max(0.0), state.now());
        let def = state.catalog().def(kind);
        let mut record = vec![0; def.size];
        payload::apply(def, 0, &payload, &mut record);

        let avatar = state.avatar(sender).map(|key| state[key].id());
        let relay = Relay { sender, avatar, kind, payload, time, named: named_in(def, &record) };
        let mut event = GameEvent::new(state.catalog(), kind, record, Some(sender), time);
        event.view_state = Some(view_state);
        (event, relay)
    }

    /// Passes a client's event on to its audience. The sender may have moved to another room since.
    /// Returns whether any recipient is now overloaded, so that the sender must be paused.
    pub fn relay(&mut self, Relay { sender, avatar, kind, payload, time, named }: Relay) -> bool {
        let Role::Event { to, reliable } = self.state.catalog().def(kind).role else {
            return false;
        };
        if to == Audience::Server {
            return false;
        }
        let me = self.member_key(sender);
        // Whatever the audience, those who have the sender in view know of it before its event.
        let viewers = avatar.map(|avatar| match self.state.key(avatar) {
            Some(key) => self.replication.ensure_viewers_have_full_state(&self.state, key),
            None => Vec::new(),
        });
        let mut recipients = match (to, me, viewers) {
            (Audience::Near, None, _) => Vec::new(),
            (Audience::Near, Some(_), Some(viewers)) => viewers,
            (Audience::Near, Some(me), None) => self.members_near_view(me),
            _ => self.replication.members.keys().collect(),
        };
        recipients.retain(|&other| Some(other) != me);
        let message = ToClient::Event { kind, payload, sender: Some(sender), time }.to_bytes();
        self.deliver(
            &Encoded { message, sender: Some(sender), is_reliable: reliable, named },
            &recipients,
        );
        reliable && recipients.iter().any(|&other| self.member(other).flow_control.is_overloaded())
    }

    /// Sends an event of the server's own to the members that `choose` gives.
    fn send(
        &mut self,
        kind: Kind,
        record: &[u8],
        choose: impl FnOnce(&mut Self) -> Vec<MemberKey>,
    ) -> Result<(), Error> {
        let (def, time) = (self.state.catalog().def(kind), self.state.now());
        let payload = payload::encode(def, 0, record, Default::default());
        let event = Encoded {
            message: ToClient::Event { kind, payload, sender: None, time }.to_bytes(),
            sender: None,
            is_reliable: is_reliable(def),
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

    fn deliver(&mut self, event: &Encoded, recipients: &[MemberKey]) {
        let named: Vec<_> = event.named.iter().filter_map(|&id| self.state.key(id)).collect();
        for &recipient in recipients {
            if self.member(recipient).is_closed {
                continue;
            }
            for &key in &named {
                self.replication.ensure_full_state(&self.state, recipient, key);
            }
            if event.is_reliable {
                self.replication.send_writes(&self.state, recipient, event.sender);
            }
            let member = self.member_mut(recipient);
            member.channel_mut().send_event(&event.message, event.is_reliable);
            if event.is_reliable && event.sender.is_some() {
                member.flow_control.note_relayed(&member.downlink.channel, event.message.len());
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
