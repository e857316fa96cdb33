//! What comes from an admitted client. Nothing here is taken on trust.

use std::sync::Arc;

use panzer_schema::model::Tenure;

use super::claims::{Arrival, Claims, OwnerWrite};
use super::deferred::{DeferredCommand, DeferredCommands};
use super::events::ServerEvent;
use super::keys::Who;
use super::relay::{Relay, named_in};
use super::rooms::{Birth, believable};
use super::sessions::{Addressee, Session};
use super::settings::Settings;
use super::sharing::Sharing;
use super::world::World;
use crate::authority;
use crate::catalog::Kind;
use crate::limits::MAX_REWIND_S;
use crate::simulation::Ticker;
use crate::time::{FrameTime, Seconds};
use crate::transport::{Delivery, Outgoing};
use crate::wire::Malformed;
use crate::wire::control::Control;
use crate::wire::items::{Item, Items, Update};
use crate::wire::message::{ReliableUpdates, RemoveCause, ToServer, ViewState};
use crate::wire::payload::{self, Payload};
use crate::wire::rooms::RoomRequest;
use crate::{Cause, EntityId, GameEvent, Reason};

/// The reading of one client's packet.
pub(super) struct Intake<'a> {
    pub who: Who,
    pub frame_time: FrameTime,
    pub settings: &'a Settings,
    pub world: &'a mut World,
    pub deferred: &'a mut DeferredCommands,
    pub ticker: &'a Ticker,
    /// Where each update is decoded.
    pub record: &'a mut Vec<u8>,
}

impl Intake<'_> {
    /// An error is the reason why the client must go.
    pub fn packet(
        &mut self,
        delivery: Delivery,
        packet: &[u8],
        out: &mut Outgoing,
    ) -> Result<(), Reason> {
        let (now, had) = (self.frame_time.now, self.session().link().channel.stream_in.received());
        self.session().charge(delivery, packet.len(), now)?;
        match delivery {
            Delivery::Unreliable => self.state(packet)?,
            Delivery::Reliable => match Control::read(packet)? {
                Control::Drain { offset, bytes } => {
                    self.session().link_mut().channel.receive_drained(offset, bytes)?
                }
                Control::Goodbye(_) => {
                    self.deferred.push(DeferredCommand::Leave(self.who.client));
                    self.world.sessions.hang_up(self.who.session, out);
                }
                _ => return Err(Malformed("a packet out of turn").into()),
            },
        }
        self.check_stream(had, delivery)?;
        while let Some((delivery, message)) = self.session().link_mut().channel.next_message()? {
            self.message(delivery, &message)?;
        }
        Ok(())
    }

    fn session(&mut self) -> &mut Session {
        &mut self.world.sessions[self.who.session]
    }

    /// Holds the client to its limits, now that its stream has grown from `had` bytes.
    fn check_stream(&mut self, had: u64, delivery: Delivery) -> Result<(), Reason> {
        let (now, session) = (self.frame_time.now, self.session());
        if session.link().channel.stream_in.is_overrun() {
            let text = "sent more reliable events than the others can receive";
            return Err(Reason::new(Cause::Limit, text));
        }
        match delivery {
            Delivery::Unreliable => session
                .charge_stream((session.link().channel.stream_in.received() - had) as usize, now),
            Delivery::Reliable => Ok(()),
        }
    }

    fn carried(&mut self, carried: &ReliableUpdates) -> Result<(), Malformed> {
        let (mut items, last_heard) = (carried.items(true), self.session().link().channel.heard_at);
        if self.session().is_halted() {
            self.world.set_halted(self.who.session, false);
        }
        while let Some(item) = items.next(self.world.rooms.catalog(), None, self.record)? {
            let Item::Update(update) = item else {
                return Err(Malformed("an event among reliable updates"));
            };
            self.update(&update, Arrival { sequence: carried.sequence, carried: true, last_heard });
        }
        Ok(())
    }

    fn state(&mut self, packet: &[u8]) -> Result<(), Malformed> {
        let (frame_time, link) = (self.frame_time, self.session().link_mut());
        let last_heard = link.channel.heard_at;
        let Some(packet) = link.receive(packet, frame_time)? else { return Ok(()) };
        let mut items = Items::new(packet.items, packet.time, true);
        if self.session().is_halted() {
            self.world.set_halted(self.who.session, false);
        }
        let mut all_taken = true;
        while let Some(item) = items.next(self.world.rooms.catalog(), None, self.record)? {
            match item {
                Item::Update(update) => {
                    let arrival = Arrival { sequence: packet.sequence, carried: false, last_heard };
                    all_taken &= self.update(&update, arrival);
                }
                Item::Event { barrier, message } => {
                    self.session().link_mut().channel.receive_event(barrier, message);
                }
                Item::Segment { offset, bytes } => {
                    self.session().link_mut().channel.stream_in.place(offset, bytes)?
                }
                Item::Superseded => {}
            }
        }
        if all_taken {
            self.session().link_mut().channel.accept(packet.sequence, frame_time.arrival);
        }
        Ok(())
    }

    fn claims(&mut self) -> Claims<'_> {
        Claims { who: self.who, world: self.world, record: self.record }
    }

    /// Whether it has taken the entity with this handle in this tick, and writes it on trust.
    fn is_taking(&self, handle: u64) -> bool {
        self.deferred.is_taking(EntityId::from_handle(handle, self.who.client), self.who.client)
    }

    /// Returns false for an update that may have overtaken its entity's spawn or take.
    fn update(&mut self, update: &Update, arrival: Arrival) -> bool {
        if self.is_taking(update.handle) {
            self.deferred
                .push(DeferredCommand::Write(self.who.client, OwnerWrite::of(update, arrival)));
            return true;
        }
        self.claims().update(update, arrival)
    }

    fn message(&mut self, delivery: Delivery, message: &[u8]) -> Result<(), Reason> {
        let client = self.who.client;
        match (ToServer::read(self.world.rooms.catalog(), message)?, delivery) {
            (ToServer::Event { kind, payload, view_state }, _) => {
                let view_state = self.session().view_state(view_state, delivery);
                self.event(kind, payload, view_state);
            }
            (_, Delivery::Unreliable) => {
                return Err(Malformed("a message outside the stream").into());
            }
            (ToServer::Spawn { entity, kind, time, payloads }, _) => {
                self.spawn(entity, kind, time, payloads)?;
            }
            (ToServer::Despawn { entity, time }, _) => self.despawn(entity, time),
            (ToServer::ReliableUpdates(carried), _) => self.carried(&carried)?,
            (ToServer::View(view), _) => self.session().viewer_mut().set_view(view),
            (ToServer::Patch(patch), _) if self.is_taking(patch.handle) => {
                self.deferred.push(DeferredCommand::Write(client, OwnerWrite::Patch(patch)));
            }
            (ToServer::Patch(patch), _) => self.claims().patch(&patch)?,
            (ToServer::Take(take), _) => {
                let Self { who, settings, world, deferred, .. } = self;
                Sharing { who: *who, settings, world, deferred }.ask(take);
            }
            (ToServer::Release(request), _) => {
                self.deferred.push(DeferredCommand::Release(client, request))
            }
            (ToServer::Room(request), _) => self.room_request(request),
        }
        Ok(())
    }

    fn room_request(&mut self, request: RoomRequest) {
        let World { sessions, rooms, directory, .. } = &mut *self.world;
        let session = &mut sessions[self.who.session];
        match request {
            RoomRequest::Change(room) => {
                self.deferred.push(DeferredCommand::ChangeRoom(self.who.client, room))
            }
            RoomRequest::Arrived => session.room_changes.note_arrival(),
            RoomRequest::List => {
                if session.has_space_to_show() && session.room_changes.may_list(self.frame_time.now)
                {
                    session.link_mut().channel.stream_out.push(directory.message(rooms));
                }
            }
        }
    }

    fn spawn(
        &mut self,
        id: EntityId,
        kind: Kind,
        time: Seconds,
        payloads: Vec<Payload>,
    ) -> Result<(), Malformed> {
        let (rooms, who, now) = (&mut self.world.rooms, self.who, self.frame_time.now);
        if !id.is_made_by(who.client) {
            return Err(Malformed("a spawn with someone else's id"));
        }
        let (traits, room) =
            (&rooms.catalog().def(kind).traits, &rooms[rooms.room_of(who.session)]);
        let full = !self.settings.may_own_another(kind, who.session, rooms)
            || (traits.tenure >= Tenure::Persistent
                && room.lasting() >= self.settings.most_persistent());
        let is_astray =
            self.world.sessions[who.session].room_changes.addressee(now) != Addressee::PresentRoom;
        if full || is_astray || rooms.key(id).is_ok() || traits.server_only {
            self.world.counters.refused_spawns += 1;
            self.session().send_hide(id, RemoveCause::Refused, None);
            return Ok(());
        }

        let def = rooms.catalog().def(kind);
        let has_function = self.ticker.has_function(kind);
        if def.authoritative().is_some() && !has_function && self.world.unjudged.insert(kind) {
            tracing::warn!(
                "`{}` is @authoritative, but this server does not `simulate` it, so it will not move",
                def.name
            );
        }
        let time = believable(time, (now - self.settings.timeout).max(0.0), now);
        let (name, publisher) =
            (def.name.clone(), Birth::claimed(def, time, payloads, has_function));
        rooms.insert(Birth { id, kind, owner: Some(who), publisher }, rooms.room_of(who.session));
        self.deferred.push(DeferredCommand::Reveal(id));
        self.world.events.push(ServerEvent::Spawned { entity: id, kind: name, owner: who.client });
        Ok(())
    }

    fn despawn(&mut self, entity: EntityId, time: Option<Seconds>) {
        let (rooms, Who { client, session }) = (&mut self.world.rooms, self.who);
        let Ok(key) = rooms.key(entity) else { return };
        if !authority::may_despawn(rooms.def(key), entity, client) {
            self.world.counters.refused_writes += 1;
            return;
        }
        // It stops counting against the limit now, though it goes only at the next tick.
        if rooms.give_up(session, key) || self.deferred.is_taking(entity, client) {
            self.deferred.push(DeferredCommand::Despawn { entity, by: client, time });
        }
    }

    fn event(&mut self, kind: Kind, payload: Payload, view_state: Arc<ViewState>) {
        let (rooms, sender, now) = (&self.world.rooms, self.who.client, self.frame_time.now);
        let time = view_state.time.clamp((now - MAX_REWIND_S).max(0.0), now);
        let def = rooms.catalog().def(kind);
        let room = match self.world.sessions[self.who.session].room_changes.addressee(now) {
            Addressee::PresentRoom => Some(rooms.room_of(self.who.session)),
            Addressee::FormerRoom(room) => Some(room),
            Addressee::Nobody => None,
        };
        let Some(room) = room.filter(|_| !def.traits.server_only) else {
            self.world.counters.refused_writes += 1;
            return;
        };
        let mut bytes = vec![0; def.size];
        payload::apply(def, 0, &payload, &mut bytes);

        let (serial, named) = (self.deferred.next_serial(), named_in(def, &bytes));
        let mut event = GameEvent::new(rooms.catalog(), kind, bytes, Some(sender), time);
        event.origin = Some((serial, view_state));
        let avatar = rooms.avatar(self.who.session).map(|key| rooms[key].id());
        // What the rules cannot be shown, they cannot drop, so it goes no further.
        if self.world.events.push_game(ServerEvent::Game(event), def.size) {
            let relay = Relay { serial, sender, room, avatar, kind, payload, time, named };
            self.deferred.push(DeferredCommand::Relay(relay));
        }
    }
}
