//! Routes what the transport reports: a hello to the gateway, and the rest to its client's room.

use super::Server;
use super::deferred::DeferredCommand;
use super::events::ServerEvent;
use super::gateway::ConnectionState;
use super::keys::{MemberKey, RoomKey};
use super::room::{IntendedRoom, Member, Relay};
use crate::time::Seconds;
use crate::transport::{Delivery, Incoming};
use crate::wire::Malformed;
use crate::wire::catalog::Kind;
use crate::wire::control::Control;
use crate::wire::message::{RemoveCause, ToServer};
use crate::wire::ownership::TAKE_TAG;
use crate::wire::payload::Payload;
use crate::wire::rooms::RoomRequest;
use crate::{Cause, ClientId, EntityId, GameEvent, Reason, RequestId};

/// The client that a packet is from.
#[derive(Clone, Copy)]
struct Sender {
    client: ClientId,
    room: RoomKey,
    member: MemberKey,
}

impl Server {
    pub(super) fn receive(&mut self, incoming: Incoming) {
        match incoming {
            // Whoever comes to a server that is stopping dials again, and finds the next.
            Incoming::Connected(connection) if self.stopping.is_some() => {
                self.outgoing.hang_up(connection.id)
            }
            Incoming::Packet(..) if self.stopping.is_some() => {}
            Incoming::Connected(connection) => self.gateway.connect(connection, self.now()),
            Incoming::Disconnected(id) => {
                if let Some((room, member)) =
                    self.gateway.disconnect(id).and_then(|it| self.find_member(it))
                {
                    self.rooms[room].member_mut(member).channel_mut().detach();
                }
            }
            Incoming::Packet(id, delivery, packet) => match self.gateway.connection(id) {
                // Before its welcome, a client says nothing more but goodbye.
                Some(ConnectionState::InSession(client))
                    if delivery == Delivery::Reliable
                        && self.awaiting_approval(client).is_some() =>
                {
                    self.refuse_connection(id, &Reason::left());
                }
                Some(ConnectionState::InSession(client)) => {
                    if let Err(reason) = self.receive_packet(client, delivery, packet) {
                        self.disconnect(client, reason);
                    }
                }
                Some(ConnectionState::AwaitingHello { connection, .. })
                    if delivery == Delivery::Reliable =>
                {
                    self.receive_hello(connection, packet);
                }
                _ => {}
            },
        }
    }

    /// An error is the reason to disconnect the client. One that waits for approval is ignored.
    fn receive_packet(
        &mut self,
        client: ClientId,
        delivery: Delivery,
        packet: &[u8],
    ) -> Result<(), Reason> {
        let Some((room, member)) = self.find_member(client) else { return Ok(()) };
        let (from, time) = (Sender { client, room, member }, self.frame_time);
        self.sender(from).rate_limits.charge_packet(delivery, packet.len(), time.now)?;
        match delivery {
            Delivery::Unreliable => {
                self.in_room(room, |room| room.receive_state(member, packet, time))?
            }
            Delivery::Reliable => self.receive_control(from, packet)?,
        }
        if self.sender(from).channel().stream_in.is_overrun() {
            return Err(Reason::new(
                Cause::Limit,
                "sent more reliable events than the others can receive",
            ));
        }
        self.read_messages(from)
    }

    /// Reads the messages that have waited for this update's ticks, or for a steal.
    pub(super) fn read_held_messages(&mut self) {
        for client in std::mem::take(&mut self.held) {
            let Ok((room, member)) = self.find_staying(client) else {
                self.input_barriers.remove(client);
                continue;
            };
            if let Err(reason) = self.read_messages(Sender { client, room, member }) {
                self.disconnect(client, reason);
            }
        }
    }

    /// Reads a client's messages, as far as none has to wait for its inputs or for a steal.
    fn read_messages(&mut self, from: Sender) -> Result<(), Reason> {
        loop {
            let (now, room) = (self.now(), &mut self.rooms[from.room]);
            let unread = room.member(from.member).channel().stream_in.unread();
            let has_run = |time| room.state().has_run_inputs(from.client, time);
            let is_held = self.input_barriers.holds(from.client, unread, now, has_run)
                || (room.is_stealing(from.client)
                    && room.member(from.member).channel().stream_in.peek() != Some(TAKE_TAG));
            if is_held {
                self.held.insert(from.client);
            }
            let channel = room.member_mut(from.member).channel_mut();
            let next =
                if is_held { channel.next_unreliable_message() } else { channel.next_message()? };
            let Some((delivery, message)) = next else { return Ok(()) };
            self.receive_message(from, delivery, &message)?;
        }
    }

    /// Reads all of a client's messages. No more inputs will come, so none waits for those.
    pub(super) fn read_remaining_messages(&mut self, client: ClientId) -> Result<(), Reason> {
        let Ok((room, member)) = self.find_staying(client) else { return Ok(()) };
        let from = Sender { client, room, member };
        while let Some((delivery, message)) = self.sender(from).channel_mut().next_message()? {
            self.receive_message(from, delivery, &message)?;
        }
        Ok(())
    }

    fn sender(&mut self, from: Sender) -> &mut Member {
        self.rooms[from.room].member_mut(from.member)
    }

    fn receive_control(&mut self, from: Sender, packet: &[u8]) -> Result<(), Reason> {
        match Control::read(packet)? {
            Control::Drain { offset, bytes } => {
                Ok(self.sender(from).channel_mut().receive_drained(offset, bytes)?)
            }
            goodbye @ (Control::Goodbye(_) | Control::Exit) => {
                self.read_remaining_messages(from.client)?;
                match self.gateway.session_mut(from.client) {
                    Some(session) if goodbye == Control::Exit && session.has_ticket => {
                        session.has_exited = true
                    }
                    _ => self.deferred.push(from.client, DeferredCommand::Leave),
                }
                self.hang_up(from.room, from.member);
                Ok(())
            }
            _ => Err(Malformed("a packet out of turn").into()),
        }
    }

    fn receive_message(
        &mut self,
        from: Sender,
        delivery: Delivery,
        message: &[u8],
    ) -> Result<(), Reason> {
        let Sender { client, room, member } = from;
        match ToServer::read(self.rooms[room].member(member).catalog(), message)? {
            ToServer::Event { kind, payload, view_state, request } => {
                let (event, relay) =
                    self.rooms[room].read_event(member, kind, payload, view_state, delivery);
                self.receive_event(from, event, relay, request);
            }
            ToServer::PredictedEvent(view_state) => {
                self.sender(from).views.note_predicted(view_state)
            }
            _ if delivery == Delivery::Unreliable => {
                return Err(Malformed("a message outside the stream").into());
            }
            ToServer::Spawn { entity, kind, time, payloads } => {
                self.receive_spawn(from, entity, kind, time, payloads)?
            }
            ToServer::Despawn { entity, time } => {
                if self.in_room(room, |it| it.request_despawn(member, entity)) {
                    self.deferred.push(client, DeferredCommand::Despawn { room, entity, time });
                }
            }
            ToServer::ReliableUpdates(updates) => {
                self.in_room(room, |it| it.receive_reliable_updates(member, &updates))?;
            }
            ToServer::Edits(edits) => {
                self.in_room(room, |it| {
                    edits.into_iter().try_for_each(|edit| it.receive_edit(member, edit))
                })?;
            }
            ToServer::AfterInputs(time) => {
                self.sender(from).views.inputs_at = time;
                self.input_barriers.insert(client, time, self.now());
            }
            ToServer::View(focus) => self.sender(from).view.focus = focus,
            ToServer::Take(take) => {
                self.in_room(room, |it| it.request_take(member, &take));
                self.deferred.push(client, DeferredCommand::Take(take));
            }
            ToServer::Release(request) => {
                self.deferred.push(client, DeferredCommand::Release(request))
            }
            ToServer::Room(RoomRequest::Change(destination)) => {
                self.deferred.push(client, DeferredCommand::ChangeRoom(destination))
            }
            ToServer::Room(RoomRequest::HasTicket) => {
                if let Some(session) = self.gateway.session_mut(client) {
                    session.has_ticket = true;
                }
            }
            ToServer::Room(RoomRequest::Arrived) => self.sender(from).moves.confirm_oldest(),
            ToServer::Room(RoomRequest::List) => self.list_rooms(from),
        }
        Ok(())
    }

    fn receive_spawn(
        &mut self,
        Sender { client, room, member }: Sender,
        entity: EntityId,
        kind: Kind,
        time: Seconds,
        payloads: Vec<Payload>,
    ) -> Result<(), Malformed> {
        if !entity.is_made_by(client) {
            return Err(Malformed("a spawn with someone else's id"));
        }
        if let Some(session) = self.gateway.session_mut(client) {
            session.last_spawned = Some(entity);
        }
        if self.rooms.by_entity.contains_key(&entity)
            || !self.in_room(room, |it| it.may_spawn(member, kind))
        {
            self.counters.refused_spawns += 1;
            self.rooms[room].member_mut(member).send_remove(entity, RemoveCause::Refused, None);
            return Ok(());
        }
        let (def, has_function) = (self.catalog.def(kind), self.functions().has(kind));
        if def.authoritative().is_some() && !has_function && self.warned_kinds.insert(kind) {
            tracing::warn!(
                "`{}` is @authoritative, but this server does not `simulate` it, so it will not move",
                def.name
            );
        }
        self.in_room(room, |it| {
            it.receive_spawn(member, entity, kind, time, payloads, has_function)
        });
        self.deferred.push(client, DeferredCommand::ConfirmSpawn { room, entity });
        Ok(())
    }

    fn receive_event(
        &mut self,
        from: Sender,
        mut event: GameEvent,
        relay: Relay,
        request: Option<RequestId>,
    ) {
        let now = self.now();
        let room = match self.sender(from).moves.intended_room(now) {
            IntendedRoom::Present => Some(from.room),
            IntendedRoom::Former(room) => Some(room),
            IntendedRoom::None => None,
        };
        let room = room.filter(|_| !self.catalog.def(relay.kind).traits.server_only);
        self.counters.refused_writes += u64::from(room.is_none());
        let (serial, size) = (self.deferred.next_serial(), event.bytes().len());
        event.serial = Some(serial);
        // The rules could not drop an event for which their queue has no space, so it goes no further.
        let is_queued = room.is_some()
            && (request.is_none() || self.requests.has_space_for(from.client))
            && self.events.push_game(ServerEvent::Game(event), size);
        match (request, room.filter(|_| is_queued)) {
            (None, Some(room)) => {
                self.deferred.push(from.client, DeferredCommand::Relay { room, serial, relay })
            }
            (None, None) => {}
            (Some(id), Some(_)) => self.requests.insert(serial, from.client, id, now),
            (Some(id), None) => self.turn_request_away(from.client, id),
        }
    }

    fn list_rooms(&mut self, from: Sender) {
        let now = self.now();
        if self.sender(from).has_stream_space()
            && let Some(session) = self.gateway.session_mut(from.client)
            && session.may_list_rooms(now)
        {
            let (version, message) = self.directory.message(&self.rooms, now);
            if session.listing.replace(version) != Some(version) {
                self.rooms[from.room]
                    .member_mut(from.member)
                    .channel_mut()
                    .stream_out
                    .push(message);
            }
        }
    }
}
