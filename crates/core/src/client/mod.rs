//! The client.
//!
//! Its `connection` has the channel to the server, and its `timeline` the clock. The `scene` has
//! what is drawn, and `owned` has what the game writes. `receive` applies what comes from the
//! server.

mod calls;
mod connection;
mod events;
mod history;
mod mispredictions;
mod newcomers;
mod owned;
mod playback;
mod receive;
mod requests;
mod restart;
mod room_state;
mod scene;
mod sender;
mod settings;
mod simulation;
mod ticket;
mod timed_events;
mod timeline;

use panzer_schema::Schema;

pub use self::connection::FinalDelivery;
use self::connection::{Connection, Membership, Transition};
pub use self::events::{ClientEvent, Correction, Status};
use self::history::History;
use self::mispredictions::MispredictionWarning;
use self::newcomers::Newcomers;
use self::owned::OwnedEntities;
use self::playback::Playback;
use self::requests::OpenRequests;
use self::room_state::RoomState;
use self::scene::Scene;
pub use self::scene::Smoothing;
use self::sender::{SendContext, Sender};
pub use self::settings::Settings;
use self::timed_events::TimedEvents;
use self::timeline::Timeline;
use crate::channel::Channel;
use crate::clock::Clock;
use crate::driver::{Driver, Endpoint};
use crate::dropped::{DropCounter, Dropped};
use crate::groups::Groups;
use crate::outbox::Outbox;
use crate::queue::EventQueue;
use crate::replica::Frame;
use crate::riding;
use crate::simulation::{Functions, Tick, Ticker};
use crate::time::{Clocks, FrameTime, Seconds};
use crate::transport::{Delivery, Incoming, Outgoing, Transport};
use crate::wire::Malformed;
use crate::wire::baselines::ReceivedBaselines;
use crate::wire::catalog::Catalog;
use crate::wire::control::{Control, Welcome};
use crate::wire::message::ToServer;
use crate::{Cause, ClientId, EntityId, Reason};

/// Stands for the client's id while it has none, and so owns nothing.
const NOT_JOINED: ClientId = ClientId::new(0);

/// The client's state machine. `panzer::Client` documents the calls that it shares.
pub struct Client {
    catalog: Catalog,
    settings: Settings,
    frame_time: FrameTime,
    connection: Connection,
    timeline: Timeline,
    scene: Scene,
    owned: OwnedEntities,
    baselines: ReceivedBaselines,
    sender: Sender,
    functions: Functions,
    ticker: Ticker,
    /// The entities that are simulated in the present frame.
    simulated: Vec<EntityId>,
    /// Whether one of this client's entities has emitted an event in it.
    has_predicted_event: bool,
    /// The present frame, from the start of its simulation to its end.
    frame: Option<Frame>,
    /// The entity whose take the server has just granted. The game is told when its full state has come.
    unreported_grant: Option<EntityId>,
    timed_events: TimedEvents,
    newcomers: Newcomers,
    mispredictions: MispredictionWarning,
    room_state: RoomState,
    requests: OpenRequests,
    /// If it is a replay.
    playback: Option<Box<Playback>>,
    /// Whether someone else could be posing as the server.
    is_exposed: bool,
    events: EventQueue<ClientEvent>,
    dropped: DropCounter,
    /// Whether entities are brought to each frame.
    draws: bool,
    scratch: Vec<u8>,
    outgoing: Outgoing,
}

impl Endpoint for Client {
    fn begin_update(&mut self, now: Seconds) {
        self.frame_time = self.frame_time.next(now);
        self.settle();
        self.events.begin_update(self.frame_time.now);
        self.dropped.set(Dropped::EVENTS, self.events.dropped);
        self.dropped.log(self.frame_time.now);
        self.connection.advance(self.frame_time);
        if self.id().is_none() {
            return;
        }
        self.give_up_revoked();
        self.advance_clock();
        let now = self.frame_time.now;
        for entity in self.write_stream(|owned, channel| owned.send_commands(channel, now)) {
            self.owned.disown(entity, &mut self.scene, self.timeline.shown);
        }
        if let Err(malformed) = self.read_held_messages() {
            self.fail(malformed.into());
        }
    }

    fn handle(&mut self, incoming: Incoming) {
        let out = &mut self.outgoing;
        let transition = match incoming {
            Incoming::Connected(connection) => {
                return self.connection.send_hello(connection, &self.settings, &self.catalog, out);
            }
            Incoming::Disconnected(_) => self.connection.lost(out),
            Incoming::Packet(_, delivery, packet) => match self.read(delivery, packet) {
                Ok(transition) => transition,
                Err(malformed) => self.connection.end(malformed.into(), &mut self.outgoing),
            },
        };
        self.follow(transition);
    }

    fn fail(&mut self, reason: Reason) {
        let transition = self.connection.end(reason, &mut self.outgoing);
        self.follow(transition);
    }

    fn begin_simulation(&mut self) {
        if let Some(frame) = self.play().or_else(|| self.next_live_frame()) {
            self.scene.advance(frame.elapsed);
            self.queue_ticks(frame);
            self.frame = Some(frame);
        }
    }

    fn next_tick(&mut self, clock: Seconds, tick: &mut Tick) -> bool {
        self.next_queued_tick(clock, tick)
    }

    fn finish_tick(&mut self, result: Option<&Tick>) {
        self.apply_tick(result);
    }

    fn end_update(&mut self, failure: Option<&str>) {
        self.end_ticks(failure);
        let Some(frame) = self.frame.take() else { return };
        let (now, server_time) = (self.frame_time.now, self.timeline.clock.server_time());
        self.owned.end_ticks(frame.fade);
        if self.draws {
            self.draw(frame);
        }

        let Some(&Membership { joined_at, .. }) = self.connection.membership() else { return };
        if std::mem::take(&mut self.has_predicted_event) {
            let message = ToServer::PredictedEvent(self.view_state()).to_bytes();
            self.sender.send_twice(self.connection.channel_mut(), message);
        }
        let fixed_tick = self.settings.fixed_tick;
        self.write_stream(|owned, channel| owned.publish(channel, now, fixed_tick));
        if let Some(history) = &mut self.scene.history {
            self.owned.note_samples(history);
        }
        let (playing, channel) = (self.connection.is_playing(), self.connection.channel_mut());
        if playing {
            self.room_state.ask_for_rooms(channel, now);
            let context = SendContext {
                clocks: Clocks { local: now, server: server_time },
                joined_at,
                moving: self.owned.is_moving(),
                steering: self.owned.is_predicting(),
            };
            if self.owned.is_restarting() {
                self.sender.send(
                    channel,
                    &mut Outbox::default(),
                    &self.catalog,
                    context,
                    &mut self.outgoing,
                );
                return;
            }
            let outbox = &mut self.owned.outbox;
            if self.sender.send(channel, outbox, &self.catalog, context, &mut self.outgoing) {
                self.owned.note_packet(channel.last_sequence());
            }
            self.connection.part_when_drained(&mut self.outgoing);
        }
    }

    fn outgoing(&mut self) -> &mut Outgoing {
        &mut self.outgoing
    }
}

impl Client {
    /// A client at time 0, with settings that have been checked. It dials in its first frame.
    pub fn new(schema: Schema, settings: Settings) -> Self {
        let catalog = Catalog::new(schema);
        Self {
            scene: Scene::new(catalog.clone(), History::new(settings.history)),
            owned: OwnedEntities::new(catalog.clone(), NOT_JOINED),
            ticker: Ticker::new(catalog.clone(), ""),
            catalog,
            settings,
            frame_time: FrameTime::default(),
            connection: Connection::new(0.0),
            timeline: Timeline::default(),
            baselines: ReceivedBaselines::default(),
            sender: Sender::default(),
            functions: Functions::default(),
            simulated: Vec::new(),
            has_predicted_event: false,
            frame: None,
            unreported_grant: None,
            timed_events: TimedEvents::default(),
            newcomers: Newcomers::default(),
            mispredictions: MispredictionWarning::default(),
            room_state: RoomState::default(),
            requests: OpenRequests::default(),
            playback: None,
            is_exposed: false,
            events: EventQueue::default(),
            dropped: DropCounter::default(),
            draws: true,
            scratch: Vec::new(),
            outgoing: Outgoing::default(),
        }
    }

    /// An entity that may have changed or gone since it was last given. The first call starts the list.
    pub fn take_changed(&mut self) -> Option<EntityId> {
        self.scene.take_changed()
    }

    /// The next thing that happened.
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        if self.room_state.is_rejoining {
            return None;
        }
        let event = self.events.pop()?;
        match event {
            ClientEvent::Exited { entity, .. } | ClientEvent::Despawned { entity, .. } => {
                self.scene.forget(entity)
            }
            ClientEvent::RoomChanged { .. } if self.room_state.unpolled_moves > 0 => {
                self.room_state.unpolled_moves -= 1;
                self.owned.arrive();
            }
            ClientEvent::Disconnected(_) => self.settle(),
            _ => {}
        }
        Some(event)
    }

    /// Closes it, and sends all that is left with its goodbye, since it will have no further update.
    pub fn close_now(&mut self, driver: &mut Driver, transport: &mut dyn Transport) {
        driver.end_update(self, transport);
        self.close();
        driver.begin_update(self, transport);
        self.connection.part(&mut self.outgoing);
        driver.end_update(self, transport);
    }

    /// Whether [`Self::close_now`] would send everything. That is known after an update that follows `close`.
    pub fn can_close_now(&self) -> bool {
        self.connection.can_part()
    }

    /// How far its writes and reliable events have got, likewise.
    pub fn final_delivery(&self) -> FinalDelivery {
        self.connection.delivery()
    }

    /// Has it keep its place when it next closes, if the game has read its ticket.
    pub fn note_exit(&mut self) {
        self.connection.note_exit();
    }

    /// Says that the server is at a bare address on another machine. A client that has a secret ends here.
    pub fn distrust_server(&mut self) {
        self.is_exposed = true;
        if self.settings.has_secret() {
            self.fail(exposed());
        }
    }

    /// Has the error for a silent server mention the relay too.
    pub fn note_relay(&mut self) {
        self.connection.is_relayed = true;
    }

    /// Saves the work of drawing, for bots that look at nothing.
    pub fn stop_drawing(&mut self) {
        self.draws = false;
    }

    /// Brings the clock, and what this client owns, to the present update.
    fn advance_clock(&mut self) {
        let step = self.timeline.advance(self.frame_time.now);
        self.connection.note_stall(step);
        let server_time = self.timeline.clock.server_time();
        for entity in self.owned.begin_frame(server_time, step, &mut self.scene) {
            self.events.push(ClientEvent::Corrected { entity, why: Correction::Overruled });
        }
        if let Some(history) = &mut self.scene.history {
            history.advance(server_time, &self.room_state.room);
        }
    }

    /// Runs the timers, and returns the frame to draw if it has joined.
    fn next_live_frame(&mut self) -> Option<Frame> {
        let transition = self.connection.check_timers(self.settings.timeout, &mut self.outgoing);
        self.follow(transition);
        self.id()?;
        let frame = self.timeline.next_frame(self.connection.silence(), self.settings.half_life);
        if !self.is_closed() {
            self.run_timers();
        }
        Some(frame)
    }

    /// Has what the game has done written to the stream. While the server restarts, it is only kept.
    fn write_stream<T>(&mut self, write: impl FnOnce(&mut OwnedEntities, &mut Channel) -> T) -> T {
        match self.owned.is_restarting() {
            true => write(&mut self.owned, &mut connection::new_channel(self.frame_time.now)),
            false => write(&mut self.owned, self.connection.channel_mut()),
        }
    }

    fn welcome(&mut self, welcome: &Welcome) -> Result<Option<Transition>, Malformed> {
        let restart = welcome.restart.filter(|_| self.id().is_some());
        if self.id().is_none() {
            self.room_state.room = welcome.room.into();
            self.room_state.leader = welcome.leader;
        } else if restart.is_some() {
            self.read_all_held_messages()?;
        }
        let transition = self.connection.welcome(welcome, &self.settings)?;
        self.catalog = self.catalog.at(welcome.schema_version.min(self.catalog.schema.version()));
        self.follow(Some(transition));
        self.owned.keep_unconfirmed(welcome.run != 0);
        if let Some(restart) = restart {
            self.begin_restart(welcome, restart);
        }
        Ok(None)
    }

    fn read_all_held_messages(&mut self) -> Result<(), Malformed> {
        while self.newcomers.is_holding() {
            self.read_held_messages()?;
        }
        Ok(())
    }

    fn draw(&mut self, frame: Frame) {
        self.scene.draw(frame, &self.functions);
        self.owned.draw(None, &mut self.scene);
        // A rider whose parent has gone stays where it is in the world.
        for id in self.scene.draw_riders(frame) {
            let Some((kind, entity)) = self.owned.kind(id).zip(self.scene.drawn(id)) else {
                continue;
            };
            self.scratch = entity.bytes().to_vec();
            riding::dismount(self.catalog.def(kind), &mut self.scratch);
            self.write_scratch(id, kind, Groups::ALL, None).ok();
        }
    }

    fn read(&mut self, delivery: Delivery, packet: &[u8]) -> Result<Option<Transition>, Malformed> {
        if delivery == Delivery::Unreliable {
            if self.connection.is_playing() {
                self.receive_state(packet)?;
            }
        } else if self.connection.is_playing() || self.connection.is_handshaking() {
            match Control::read(packet)? {
                Control::Welcome(welcome) => return self.welcome(&welcome),
                Control::Restart => return Ok(self.connection.await_restart(&mut self.outgoing)),
                Control::Goodbye(reason) => {
                    self.read_all_held_messages()?;
                    return Ok(self.connection.goodbye(reason, &mut self.outgoing));
                }
                Control::Drain { offset, bytes } if self.connection.is_playing() => {
                    self.receive_drained(offset, bytes)?
                }
                _ => return Err(Malformed("a packet out of turn")),
            }
        } else if self.connection.is_saying_goodbye()
            && matches!(Control::read(packet)?, Control::Goodbye(_))
        {
            // The server had let it go already, and so has read none of its last words.
            return Ok(self.connection.end(Reason::left(), &mut self.outgoing));
        }
        Ok(None)
    }

    /// Forgets the entities that have left the view, now that the game has had its chance to poll
    /// them.
    fn settle(&mut self) {
        self.scene.forget_all_gone();
        for _ in 0..std::mem::take(&mut self.room_state.unpolled_moves) {
            self.owned.arrive();
        }
        if self.is_closed() && self.connection.membership().is_some() {
            self.connection.settle();
            self.scene.clear();
            self.owned = OwnedEntities::new(self.catalog.clone(), NOT_JOINED);
        }
    }

    fn follow(&mut self, transition: Option<Transition>) {
        let event = match transition {
            None => return,
            Some(Transition::Joined { server_time, rejoined }) => {
                self.owned =
                    OwnedEntities::new(self.catalog.clone(), self.id().unwrap_or(NOT_JOINED));
                self.timeline = Timeline::new(Clock::new(self.frame_time.now, server_time));
                self.advance_clock();
                self.owned.last_spawned = rejoined;
                self.room_state.is_rejoining = rejoined.is_some();
                self.events.push(if rejoined.is_some() {
                    ClientEvent::Rejoined
                } else {
                    ClientEvent::Joined
                });
                let Some(client) = self.room_state.leader else { return };
                ClientEvent::Leader { client }
            }
            Some(Transition::Reconnecting) => ClientEvent::Reconnecting,
            Some(Transition::Reconnected { sent, round_trip }) => {
                self.timeline.clock.check(sent, round_trip);
                ClientEvent::Reconnected
            }
            Some(Transition::Ended(reason)) => {
                self.room_state.is_rejoining = false;
                while let Some(request) = self.requests.oldest() {
                    self.end_request(request, Err(reason.clone()));
                }
                ClientEvent::Disconnected(reason)
            }
        };
        self.events.push(event);
    }
}

fn exposed() -> Reason {
    let text = "a password, token or ticket is not sent to a bare address, where anyone could pose as \
                the server: use the server's invite or code";
    Reason::new(Cause::Identity, text)
}
