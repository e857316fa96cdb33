//! What comes from the server while the client is in its room.

use super::events::{ClientEvent, Correction};
use super::mispredictions::MispredictionWarning;
use super::owned::OwnedEntities;
use super::room_state::RoomState;
use super::scene::{Receipt, Scene, UpdateOutcome};
use super::sender::Sender;
use super::timed_events::TimedEvents;
use super::timeline::Timeline;
use crate::catalog::Catalog;
use crate::link::Link;
use crate::queue::EventQueue;
use crate::time::{FrameTime, Seconds};
use crate::transport::Delivery;
use crate::wire::message::{FullState, ReliableUpdates, RemoveCause, Sample, ToClient};
use crate::wire::ownership::{OwnershipRequest, Verdict};
use crate::wire::rooms::RoomMessage;
use crate::wire::state::{Item, Update};
use crate::wire::{Malformed, payload};
use crate::{ClientId, EntityId, GameEvent};

/// The reading of one packet.
pub(super) struct Intake<'a> {
    pub me: ClientId,
    pub frame_time: FrameTime,
    pub catalog: &'a Catalog,
    pub link: &'a mut Link,
    pub timeline: &'a mut Timeline,
    pub scene: &'a mut Scene,
    pub owned: &'a mut OwnedEntities,
    pub events: &'a mut EventQueue<ClientEvent>,
    pub timed_events: &'a mut TimedEvents,
    pub mispredictions: &'a mut MispredictionWarning,
    pub room_state: &'a mut RoomState,
    pub sender: &'a mut Sender,
    /// Where each update is decoded.
    pub record: &'a mut Vec<u8>,
}

impl Intake<'_> {
    pub fn drained(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Malformed> {
        self.link.receive_drained(offset, bytes)?;
        self.messages()
    }

    pub fn state(&mut self, packet: &[u8]) -> Result<(), Malformed> {
        let (frame_time, server_time) = (self.frame_time, self.timeline.clock.server_time());
        let Some(mut packet) = self.link.receive_state(packet, frame_time, server_time)? else {
            return Ok(());
        };
        self.timeline.clock.check_not_behind(packet.items.packet_time);
        if let Some(echo) = packet.echo {
            self.timeline.clock.observe(
                packet.items.packet_time,
                frame_time.arrival,
                echo.round_trip,
            );
        }

        let (sequence, arrival) =
            (packet.sequence, server_time - (frame_time.now - frame_time.arrival));
        let receipt = Receipt { sequence, arrival: Some(arrival), shown: self.timeline.shown };
        let (mut all_taken, mut has_updates) = (true, false);
        while let Some(item) = packet.items.next(
            self.catalog,
            self.link.received_baselines().map(|it| (it, sequence)),
            self.record,
        )? {
            match item {
                Item::Update(update) => {
                    all_taken &= self.update(&update, receipt);
                    has_updates = true;
                }
                Item::Event { barrier, message } => self.link.receive_event(barrier, message),
                Item::Segment { offset, bytes } => self.link.stream_in.place(offset, bytes)?,
                // Refusing its packet would look like loss, and slow the server down for nothing.
                Item::Superseded => {}
            }
        }
        if has_updates {
            self.timeline.note_receipt(sequence);
        }
        if all_taken {
            self.link.accept(sequence, frame_time.arrival);
        }
        self.messages()
    }

    /// Lets go of the entities whose lifetime is over, and hands on the timed events that are due.
    pub fn keep_time(&mut self) {
        self.deliver_timed(self.timeline.shown);
        while let Some(entity) = self.scene.next_ended(self.timeline.server_time) {
            self.remove_from_view(entity, RemoveCause::Despawned, None);
        }
    }

    fn deliver_timed(&mut self, until: Seconds) {
        while let Some(event) = self.timed_events.pop(until) {
            let size = event.bytes().len();
            self.events.push_game(ClientEvent::Game(event), size);
        }
    }

    /// Returns false for an update that has overtaken the message which would make sense of it.
    fn update(&mut self, update: &Update, receipt: Receipt) -> bool {
        let taken = self.scene.update(update, self.record, receipt);
        if let UpdateOutcome::ToReconcile(entity) = taken
            && self
                .owned
                .reconcile(entity, Sample { time: update.time, payload: update.payload.into() })
        {
            self.events.push(ClientEvent::Corrected { entity, why: Correction::Mispredicted });
            self.mispredictions.note(
                &self.catalog.def(update.kind).name,
                self.link.stats(),
                self.frame_time.now,
            );
        }
        taken != UpdateOutcome::TooEarly
    }

    fn messages(&mut self) -> Result<(), Malformed> {
        while let Some((delivery, message)) = self.link.next_message()? {
            match ToClient::read(self.catalog, &message)? {
                ToClient::FullState(full_state) => self.full_state(full_state)?,
                ToClient::Remove { entity, cause, time } => {
                    self.remove_from_view(entity, cause, time)
                }
                // It was sent in the last room, and has been overtaken by the move.
                ToClient::Event { time, .. }
                    if delivery == Delivery::Unreliable
                        && self.room_state.moved_at > Some(time) => {}
                ToClient::Event { kind, payload, sender, time } => {
                    let def = self.catalog.def(kind);
                    let mut bytes = vec![0; def.size];
                    payload::apply(def, 0, &payload, &mut bytes);
                    let event = GameEvent::new(self.catalog, kind, bytes, sender, time);
                    match def.traits.timed {
                        true => self.timed_events.push(event, self.scene, self.timeline.shown),
                        false => _ = self.events.push_game(ClientEvent::Game(event), def.size),
                    }
                }
                ToClient::ReliableUpdates(carried) => self.carried(&carried)?,
                ToClient::Patch(patch) => {
                    self.scene.patch(&patch, self.record, self.timeline.shown)?
                }
                ToClient::Answer { request, verdict } => self.answer(request, verdict),
                ToClient::Room(news) => self.room_message(news),
            }
        }
        Ok(())
    }

    fn answer(&mut self, request: OwnershipRequest, verdict: Verdict) {
        let (entity, owner) = (request.entity, (verdict == Verdict::Granted).then_some(self.me));
        let is_last = self.scene.note_answer(request, owner);
        match verdict {
            Verdict::Refused => self.events.push(ClientEvent::Refused { entity }),
            Verdict::Granted if !is_last => {
                self.events.push(ClientEvent::Transferred { entity, owner })
            }
            Verdict::Granted | Verdict::Released => {}
        }
    }

    fn room_message(&mut self, news: RoomMessage) {
        match news {
            RoomMessage::Moved { room, leader, time } => {
                self.deliver_timed(f64::INFINITY);
                // What is left was spawned here too late for the server to have had it.
                self.scene
                    .ids()
                    .into_iter()
                    .for_each(|id| self.remove_from_view(id, RemoveCause::Despawned, None));
                self.room_state.unpolled_moves += 1;
                self.sender.change_room();
                self.room_state.room = room.clone();
                self.room_state.moved_at = Some(time);
                self.events.push(ClientEvent::RoomChanged { room });
                leader
                    .into_iter()
                    .for_each(|leader| self.room_message(RoomMessage::Leader(leader)));
            }
            RoomMessage::Refused { room, reason } => {
                self.events.push(ClientEvent::RoomRefused { room, reason })
            }
            RoomMessage::Rooms(rooms) => self.room_state.take_rooms(rooms),
            RoomMessage::Leader(client) => {
                self.room_state.leader = Some(client);
                self.events.push(ClientEvent::Leader { client });
            }
        }
    }

    fn carried(&mut self, carried: &ReliableUpdates) -> Result<(), Malformed> {
        let receipt =
            Receipt { sequence: carried.sequence, arrival: None, shown: self.timeline.shown };
        let mut items = carried.items(false);
        while let Some(item) = items.next(self.catalog, None, self.record)? {
            let Item::Update(update) = item else {
                return Err(Malformed("an event among reliable updates"));
            };
            self.update(&update, receipt);
        }
        Ok(())
    }

    fn full_state(&mut self, full_state: FullState) -> Result<(), Malformed> {
        if let Some(baselines) = self.link.received_baselines() {
            baselines.store_full_state(&full_state, self.catalog);
        }
        let (entity, mine) = (full_state.entity, full_state.owner == Some(self.me));
        // If the server gave it away before our despawn came, it lives on.
        if mine && self.owned.is_despawned(entity) {
            return Ok(());
        }
        // Its lifetime was shorter than the round trip.
        if entity.is_made_by(self.me)
            && !self.scene.contains(entity)
            && full_state.ends_at.is_some_and(|end| end <= self.timeline.server_time + 0.05)
        {
            return Ok(());
        }
        if let Some(ended) =
            self.scene.with_lifetime_in(full_state.slot).filter(|&other| other != entity)
        {
            self.remove_from_view(ended, RemoveCause::Despawned, None);
        }
        let counts = !self.scene.is_unanswered(entity);
        if !mine && counts {
            self.release(entity);
        }
        let behind = self.scene.lag(entity);
        let shown = self.scene.apply_full_state(&full_state, self.me, self.timeline.shown)?;
        if shown.entered {
            let kind = self.catalog.def(full_state.kind).name.clone();
            self.events.push(ClientEvent::Entered { entity, kind });
        }
        if shown.transferred {
            self.events.push(ClientEvent::Transferred { entity, owner: full_state.owner });
        }
        if mine && counts && self.owned.adopt(full_state, behind, self.me, self.link) {
            self.events.push(ClientEvent::Corrected { entity, why: Correction::Overruled });
        }
        Ok(())
    }

    fn remove_from_view(&mut self, entity: EntityId, cause: RemoveCause, time: Option<Seconds>) {
        self.owned.draw(Some(entity), self.scene);
        let last = self.scene.remove_from_view(entity, time);
        self.release(entity);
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

    /// Leaves an entity that is no longer ours to the scene.
    pub fn release(&mut self, entity: EntityId) {
        if self.owned.release(entity, self.scene, self.timeline.shown) {
            self.link.forget(entity.handle_for(self.me));
        }
    }
}
