//! Applies the packets and messages that come from the server while the client is in its room.

use super::Client;
use super::events::{ClientEvent, Correction};
use super::newcomers::Removal;
use super::owned::EventKey;
use super::scene::{Receipt, UpdateOutcome};
use crate::limits::REQUEST_TIMEOUT_S;
use crate::simulation::Coupling;
use crate::time::Seconds;
use crate::transport::Delivery;
use crate::wire::catalog::Kind;
use crate::wire::edit::EditsApplied;
use crate::wire::items::{Item, Items, Update};
use crate::wire::message::{FullState, ReliableUpdates, RemoveCause, ToClient};
use crate::wire::ownership::{OwnershipRequest, OwnershipResult};
use crate::wire::payload::Payload;
use crate::wire::rooms::RoomMessage;
use crate::wire::sample::Sample;
use crate::wire::{Malformed, event};
use crate::{Cause, ClientId, EntityId, GameEvent, Reason, RequestId};

/// The full state of one's own spawn is ignored if the entity's lifetime ends within this time.
const LIFETIME_MARGIN: Seconds = 0.05;

impl Client {
    pub(super) fn receive_drained(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Malformed> {
        self.connection.channel_mut().receive_drained(offset, bytes)?;
        self.messages()
    }

    pub(super) fn receive_state(&mut self, packet: &[u8]) -> Result<(), Malformed> {
        let (frame_time, server_time) = (self.frame_time, self.timeline.clock.server_time());
        let channel = self.connection.channel_mut();
        let Some(packet) = channel.receive(packet, frame_time, server_time)? else { return Ok(()) };
        self.owned.acknowledge(&packet.verdicts);
        self.timeline.clock.check_not_behind(packet.time);
        if let Some(round_trip) = packet.round_trip {
            self.timeline.clock.observe(packet.time, frame_time.arrival, round_trip);
        }

        let sequence = packet.sequence;
        let arrival = server_time - (frame_time.now - frame_time.arrival);
        let receipt = Receipt { sequence, arrival: Some(arrival), shown: self.timeline.shown };
        let mut items = Items::new(packet.items, packet.time, false);
        let (mut is_accepted, mut has_updates) = (true, false);
        while let Some(item) =
            items.next(&self.catalog, Some((&mut self.baselines, sequence)), &mut self.scratch)?
        {
            let channel = self.connection.channel_mut();
            match item {
                Item::Update(update) => {
                    is_accepted &= self.apply_update(&update, receipt);
                    has_updates = true;
                }
                Item::Event { barrier, message } => channel.receive_event(barrier, message),
                Item::Segment { offset, bytes } => channel.stream_in.place(offset, bytes)?,
                // Refusing its packet would look like loss, and slow the server down for nothing.
                Item::Superseded => {}
            }
        }
        if has_updates {
            self.timeline.note_receipt(sequence);
        }
        if is_accepted {
            self.connection.channel_mut().accept(sequence, frame_time.arrival);
        }
        self.messages()
    }

    /// Delivers the timed events that are due, and removes the entities whose lifetime is over.
    pub(super) fn run_timers(&mut self) {
        self.deliver_timed(self.timeline.shown);
        while let Some(request) =
            self.requests.overdue(self.connection.silence(), self.frame_time.now)
        {
            let text = format!("the server was silent for {REQUEST_TIMEOUT_S} s");
            self.end_request(request, Err(Reason::new(Cause::TimedOut, text)));
        }
        while let Some(entity) = self.scene.next_ended(self.timeline.server_time) {
            if !self.newcomers.postpone(Removal {
                entity,
                cause: RemoveCause::Despawned,
                time: None,
            }) {
                self.remove_from_view(entity, RemoveCause::Despawned, None);
            }
        }
    }

    /// Carries out the removals that have waited for their entities to be drawn, and reads on.
    pub(super) fn read_held_messages(&mut self) -> Result<(), Malformed> {
        let (was_holding, stream) =
            (self.newcomers.is_holding(), &mut self.connection.channel_mut().stream_in);
        self.newcomers.acknowledged = stream.acknowledged();
        stream.resume();
        for Removal { entity, cause, time } in self.newcomers.begin_update() {
            self.remove_from_view(entity, cause, time);
        }
        if was_holding && !self.is_closed() { self.messages() } else { Ok(()) }
    }

    fn deliver_timed(&mut self, until: Seconds) {
        while let Some(event) = self.timed_events.pop(until) {
            let size = event.bytes().len();
            self.events.push_game(ClientEvent::Game(event), size);
        }
    }

    /// Returns false for an update that has overtaken its entity's full state.
    fn apply_update(&mut self, update: &Update, receipt: Receipt) -> bool {
        let outcome = self.scene.update(update, &self.scratch, receipt);
        if let UpdateOutcome::ToReconcile(entity) = outcome
            && self
                .owned
                .reconcile(entity, Sample { time: update.time, payload: update.payload.into() })
        {
            self.events.push(ClientEvent::Corrected { entity, why: Correction::Mispredicted });
            // What depends on others is mispredicted whenever they do something unforeseen.
            if self.functions.coupling(update.kind) == Coupling::Alone {
                let name = &self.catalog.def(update.kind).name;
                self.mispredictions.note(name, self.stats(), self.frame_time.now);
            }
        }
        outcome != UpdateOutcome::TooEarly
    }

    fn messages(&mut self) -> Result<(), Malformed> {
        while !self.newcomers.is_holding()
            && let Some((delivery, message)) = self.connection.channel_mut().next_message()?
        {
            match ToClient::read(&self.catalog, &message)? {
                ToClient::FullState(full_state) => self.full_state(full_state)?,
                ToClient::Remove { entity, cause, time } => {
                    if self.newcomers.hold(Removal { entity, cause, time }, self.frame_time.now) {
                        self.connection
                            .channel_mut()
                            .stream_in
                            .pause_at(self.newcomers.acknowledged);
                    } else {
                        self.remove_from_view(entity, cause, time);
                    }
                }
                // It was sent in the last room, and has been overtaken by the move.
                ToClient::Event { time, .. }
                    if delivery == Delivery::Unreliable
                        && self.room_state.moved_at > Some(time) => {}
                ToClient::Event { kind, payload, sender, time } => {
                    self.scene.note_event(kind, &payload, sender, time);
                    let (def, event) =
                        (self.catalog.def(kind), self.decode_event(kind, &payload, sender, time));
                    match def.traits.timed {
                        true => self.timed_events.push(event, &self.scene, self.timeline.shown),
                        false => _ = self.events.push_game(ClientEvent::Game(event), def.size),
                    }
                }
                ToClient::Emitted { entity, kind, time, payload } => {
                    let key = EventKey { entity, kind, time };
                    if self.owned.predicted_events.confirm(key, payload.is_some()) {
                        self.deliver_emitted(key, &payload.unwrap_or_default());
                    }
                }
                ToClient::ReliableUpdates(updates) => self.reliable_updates(&updates)?,
                ToClient::Patch(patch) => {
                    self.scene.patch(&patch, &mut self.scratch, self.timeline.shown)?
                }
                ToClient::Answer { request, result } => self.answer(request, result),
                ToClient::Revoke { entity, taker } => {
                    self.owned.revoked.retain(|&(other, _)| other != entity);
                    self.owned.revoked.extend(self.owned.kind(entity).map(|_| (entity, taker)));
                }
                ToClient::EditsApplied(applied) => self.edits_applied(applied),
                ToClient::Reply { request, answer } => self.reply(request, answer)?,
                ToClient::Room(message) => self.room_message(message),
            }
        }
        Ok(())
    }

    fn reply(
        &mut self,
        request: RequestId,
        answer: Result<(Kind, Payload), Reason>,
    ) -> Result<(), Malformed> {
        let expected = self.requests.reply_kind(request);
        if answer.as_ref().is_ok_and(|(kind, _)| expected.is_some_and(|it| it != *kind)) {
            return Err(Malformed("a reply of the wrong kind"));
        }
        let reply = answer.map(|(kind, payload)| {
            self.decode_event(kind, &payload, None, self.timeline.server_time)
        });
        self.end_request(request, reply);
        Ok(())
    }

    pub(super) fn end_request(&mut self, request: RequestId, reply: Result<GameEvent, Reason>) {
        if self.requests.end(request) {
            let size = reply.as_ref().map_or(0, |event| event.bytes().len());
            self.events.push_sized(ClientEvent::Replied { request, reply }, size);
        }
    }

    pub(super) fn decode_event(
        &self,
        kind: Kind,
        payload: &[u8],
        sender: Option<ClientId>,
        time: Seconds,
    ) -> GameEvent {
        let bytes = event::decode(self.catalog.def(kind), payload);
        GameEvent::new(&self.catalog, kind, bytes, sender, time)
    }

    fn answer(&mut self, request: OwnershipRequest, result: OwnershipResult) {
        let entity = request.entity;
        let owner = self.id().filter(|_| result == OwnershipResult::Granted);
        let is_last = self.scene.note_answer(request, owner);
        match result {
            OwnershipResult::Refused => {
                if is_last {
                    self.owned.disown(entity, &mut self.scene, self.timeline.shown);
                }
                self.events.push(ClientEvent::Refused { entity });
            }
            OwnershipResult::Granted => self.unreported_grant = Some(entity),
            OwnershipResult::Released => {}
        }
    }

    /// Releases the entities that others are stealing. This waits for the frame after the server's request,
    /// so that the game has had its turn with any that it had only just been granted.
    pub(super) fn give_up_revoked(&mut self) {
        let is_answered = |(entity, _): &mut (EntityId, _)| !self.scene.is_unanswered(*entity);
        for (entity, taker) in self.owned.revoked.extract_if(.., is_answered).collect::<Vec<_>>() {
            if self.owned.kind(entity).is_some() {
                self.scene.assume_stolen(self.owned.give_back(entity), taker);
                self.events.push(ClientEvent::Transferred { entity, owner: Some(taker) });
            }
        }
    }

    fn edits_applied(&mut self, applied: EditsApplied) {
        let entity = applied.entity;
        // While a request is unanswered, these are about an earlier ownership.
        if !self.scene.is_unanswered(entity) {
            self.owned.confirm_edits(applied);
        }
        // An owner has heard of the rules' change from its full state.
        if applied.has_conflict && self.owned.kind(entity).is_none() {
            self.events.push(ClientEvent::Corrected { entity, why: Correction::Overruled });
        }
    }

    pub(super) fn room_message(&mut self, message: RoomMessage) {
        match message {
            RoomMessage::Moved { room, leader, time } => {
                self.deliver_timed(f64::INFINITY);
                // What is left was spawned too late for the server to have had it in the old room.
                for id in self.scene.ids() {
                    self.remove_from_view(id, RemoveCause::Despawned, None);
                }
                self.room_state.unpolled_moves += 1;
                self.sender.change_room();
                self.room_state.room = room.clone();
                self.room_state.moved_at = Some(time);
                self.events.push(ClientEvent::RoomChanged { room });
                if let Some(leader) = leader {
                    self.room_message(RoomMessage::Leader(leader));
                }
            }
            RoomMessage::Refused { room, reason } => {
                self.events.push(ClientEvent::RoomRefused { room, reason })
            }
            RoomMessage::Rooms(rooms) => self.room_state.take_rooms(rooms),
            RoomMessage::Rejoined if self.owned.is_restarting() => self.finish_restart(),
            RoomMessage::Rejoined => self.room_state.is_rejoining = false,
            RoomMessage::ViewSent => self.remove_stale(),
            RoomMessage::SkipIds(entity) if self.id().is_some_and(|me| entity.is_made_by(me)) => {
                self.owned.last_spawned = self.owned.last_spawned.max(Some(entity))
            }
            RoomMessage::SkipIds(_) => {}
            RoomMessage::Leader(client) => {
                self.room_state.leader = Some(client);
                self.events.push(ClientEvent::Leader { client });
            }
        }
    }

    fn reliable_updates(&mut self, updates: &ReliableUpdates) -> Result<(), Malformed> {
        let receipt =
            Receipt { sequence: updates.sequence, arrival: None, shown: self.timeline.shown };
        let mut items = updates.items(false);
        while let Some(update) = items.next_update(&self.catalog, &mut self.scratch)? {
            self.apply_update(&update, receipt);
        }
        Ok(())
    }

    fn full_state(&mut self, full_state: FullState) -> Result<(), Malformed> {
        let Some(me) = self.id() else { return Ok(()) };
        for (group, (_, sample)) in full_state.groups.iter().enumerate() {
            if self.catalog.delta_codec(full_state.kind, group).is_some() {
                let key = (full_state.slot as u64, full_state.kind, group);
                self.baselines.store_full_state(key, full_state.sequence, sample.clone());
            }
        }
        let (entity, is_mine) = (full_state.entity, full_state.owner == Some(me));
        if self.unreported_grant.take_if(|granted| *granted == entity).is_some() {
            self.events.push(ClientEvent::Transferred { entity, owner: Some(me) });
        }
        self.scene.keep(entity);
        let is_resumed = is_mine && self.resume_owned(&full_state);
        // If the server gave it away before our despawn came, it lives on.
        if is_mine && self.owned.is_despawned(entity) {
            return Ok(());
        }
        // Its lifetime was shorter than the round trip.
        if entity.is_made_by(me)
            && !self.scene.contains(entity)
            && full_state
                .ends_at
                .is_some_and(|end| end <= self.timeline.server_time + LIFETIME_MARGIN)
        {
            return Ok(());
        }
        if let Some(ended) =
            self.scene.with_lifetime_in(full_state.slot).filter(|&other| other != entity)
        {
            self.remove_from_view(ended, RemoveCause::Despawned, None);
        }
        let is_current = !self.scene.is_unanswered(entity);
        if !is_mine && is_current {
            self.owned.disown(entity, &mut self.scene, self.timeline.shown);
        }
        let behind = self.scene.lag(entity);
        let shown = self.scene.apply_full_state(&full_state, me, self.timeline.shown)?;
        if shown.entered {
            self.newcomers.insert(entity);
            let kind = self.catalog.def(full_state.kind).name.clone();
            self.events.push(ClientEvent::Entered { entity, kind });
        }
        if shown.transferred {
            self.events.push(ClientEvent::Transferred { entity, owner: full_state.owner });
        }
        if is_mine && is_current && !is_resumed && self.owned.adopt(full_state, behind) {
            self.events.push(ClientEvent::Corrected { entity, why: Correction::Overruled });
        }
        Ok(())
    }

    pub(super) fn remove_from_view(
        &mut self,
        entity: EntityId,
        cause: RemoveCause,
        time: Option<Seconds>,
    ) {
        self.owned.draw(Some(entity), &mut self.scene);
        let last = self.scene.remove_from_view(entity, time);
        self.owned.disown(entity, &mut self.scene, self.timeline.shown);
        if let Some(last) = last {
            let (kind, size) = (last.name().to_owned(), last.bytes().len());
            if cause == RemoveCause::Refused {
                self.events.push(ClientEvent::Refused { entity });
            }
            let event = match cause {
                RemoveCause::Despawned | RemoveCause::Refused => {
                    ClientEvent::Despawned { entity, kind, last }
                }
                RemoveCause::Exited => ClientEvent::Exited { entity, kind, last },
            };
            self.events.push_sized(event, size);
        }
    }
}
