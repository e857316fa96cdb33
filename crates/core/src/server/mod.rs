//! The server. Each tick: [`Server::begin_tick`], then [`Server::handle`] for whatever came, then
//! [`Server::begin_simulation`] and each [`Server::next_tick`], then [`Server::end_tick`], then carry
//! out [`Server::outgoing`].
//!
//! A client's spawns and events reach the others one tick after they reach the server's events.
//! In between, the game's rules can change them, hide them or drop them.
//!
//! The folders hold the state, each behind one type. The files beside them join those parts, and
//! `Server` only hands each the parts that it needs.

mod admission;
mod calls;
mod claims;
mod client_ref;
mod counters;
mod deferred;
mod departures;
mod directory;
mod door;
mod events;
mod flush;
mod intake;
mod interest;
mod keys;
mod liveness;
mod membership;
mod moves;
mod relay;
mod rewind;
mod rewinding;
mod rooms;
mod sessions;
mod settings;
mod sharing;
mod timers;
mod world;

use panzer_schema::Schema;

use self::admission::Admission;
pub use self::admission::{Authenticator, Pass};
use self::claims::Claims;
pub use self::client_ref::ClientRef;
pub use self::counters::Counters;
use self::deferred::{DeferredCommand, DeferredCommands};
use self::door::Door;
pub use self::events::{JoinRequest, ServerEvent};
use self::flush::Flusher;
use self::intake::Intake;
pub use self::interest::{DEFAULT_LAYER, Filter, Sight};
use self::keys::Who;
use self::liveness::Liveness;
pub use self::relay::To;
pub use self::rewinding::Rewinding;
pub use self::settings::Settings;
use self::sharing::Sharing;
pub use self::timers::TimerId;
use self::timers::Timers;
use self::world::World;
use crate::catalog::Catalog;
use crate::simulation::{Tick, Ticker};
use crate::time::{FrameTime, Seconds};
use crate::transport::{ConnectionId, Delivery, Incoming, Outgoing};
use crate::{ClientId, EntityId, Reason};

/// The server's state machine. `panzer::Server` documents the calls that it shares.
pub struct Server {
    catalog: Catalog,
    settings: Settings,
    frame_time: FrameTime,
    admission: Admission,
    world: World,
    deferred: DeferredCommands,
    flusher: Flusher,
    liveness: Liveness,
    ticker: Ticker,
    /// How long ago what the rules write in this tick was true, if they have said.
    as_of: Option<Seconds>,
    timers: Timers,
    /// When the step that the rules are handling was due.
    step: Option<Seconds>,
    scratch: Vec<u8>,
    outgoing: Outgoing,
    /// Whom the rules have accepted since they last polled. They can still deny that client.
    just_accepted: Option<ClientId>,
}

/// Being driven.
impl Server {
    /// An empty server at time 0, with settings that have been checked.
    pub fn new(schema: Schema, settings: Settings, authenticator: Authenticator) -> Self {
        let catalog = Catalog::new(schema);
        Self {
            frame_time: FrameTime::default(),
            admission: Admission::new(authenticator),
            world: World::new(catalog.clone(), &settings),
            deferred: DeferredCommands::default(),
            flusher: Flusher::new(settings.flush_hz),
            liveness: Liveness::new(settings.timeout),
            ticker: Ticker::default(),
            as_of: None,
            timers: Timers::default(),
            step: None,
            scratch: Vec::new(),
            outgoing: Outgoing::default(),
            just_accepted: None,
            catalog,
            settings,
        }
    }

    /// Moves time on, and lets what clients did in the last tick take effect.
    pub fn begin_tick(&mut self, now: Seconds) {
        self.frame_time = self.frame_time.next(now);
        (self.as_of, self.step) = (None, None);
        self.timers.begin_tick(self.frame_time.now);
        self.world.rooms.advance(self.frame_time.now);
        self.world.postpone_own_spawns();
        self.world.events.begin_update(self.frame_time.now);
        self.admission.excuse(self.frame_time.stall());
        self.liveness.begin_tick(self.frame_time, &mut self.world);
        self.door().begin_tick();
        while let Some(deferred) = self.deferred.pop() {
            self.carry_out(deferred);
        }
        self.world.reveal_own_spawns();
        self.world.end_lifetimes();
        self.world.dismount_the_stranded();
    }

    /// Takes what the transport reports.
    pub fn handle(&mut self, incoming: Incoming) {
        match incoming {
            Incoming::Connected(connection) => {
                self.admission.connect(connection, self.frame_time.now)
            }
            Incoming::Disconnected(id) => match self.world.sessions.on(id) {
                Some(session) => _ = self.world.sessions.detach(session),
                None => self.admission.forget(id),
            },
            Incoming::Packet(id, delivery, packet) => self.handle_packet(id, delivery, packet),
        }
    }

    /// Finds out which ticks of simulated entities are due.
    pub fn begin_simulation(&mut self) {
        self.world.rooms.begin_simulation(&mut self.ticker);
    }

    /// The next tick for the game's function to run, and then to hand to [`Self::finish_tick`].
    pub fn next_tick(&mut self) -> Option<&Tick> {
        self.ticker.next(&self.catalog, &mut self.world.rooms)
    }

    /// Takes what the function made of that tick, or `None` if it failed.
    pub fn finish_tick(&mut self, result: Option<&[u8]>) {
        self.ticker.finish(&self.catalog, &mut self.world.rooms, result);
    }

    /// Does what time has made due, and sends. Any ticks that are left are dead reckoned, and the
    /// game is told of this `failure` of its function.
    pub fn end_tick(&mut self, failure: Option<&str>) {
        let now = self.frame_time.now;
        self.ticker.give_up(&self.catalog, &mut self.world.rooms, failure);
        if let Some((entity, reason)) = self.ticker.take_failure(now) {
            self.world.events.push(ServerEvent::SimulationFailed { entity, reason });
        }
        self.world.publish_simulated();
        if self.liveness.is_due(now) {
            for (id, reason) in self.admission.tend(now, &mut self.outgoing) {
                self.door().turn_away(id, &reason);
            }
            for (session, reason) in self.liveness.tend(&mut self.world) {
                self.door().expel(session, reason);
            }
            self.door().moves().tend();
        }
        self.world.rein_in_dashes();
        self.flusher.publish(&mut self.world);
        self.world.rooms.note_changes();
        self.world.interest.scan(&mut self.world.sessions, &mut self.world.rooms);
        self.flusher.flush(&mut self.world, &mut self.outgoing);
    }

    /// What the transport should do next.
    pub fn outgoing(&mut self) -> &mut Outgoing {
        &mut self.outgoing
    }

    /// An entity that may have changed or gone since it was last given. The first call starts the list.
    pub fn take_changed(&mut self) -> Option<EntityId> {
        self.world.rooms.take_changed()
    }

    /// The next thing that happened, and then the next step that is due.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        (self.step, self.just_accepted) = (None, None);
        self.door().poll_event().or_else(|| {
            let (timer, due) = self.timers.take_due(self.frame_time.now)?;
            self.world.departures.polled(None);
            self.step = Some(due);
            Some(ServerEvent::Step { timer })
        })
    }

    fn handle_packet(&mut self, id: ConnectionId, delivery: Delivery, packet: &[u8]) {
        if let Some(session) = self.world.sessions.on(id) {
            let Self { settings, world, deferred, ticker, scratch: record, .. } = self;
            let (who, frame_time) = (world.sessions[session].who(), self.frame_time);
            let mut intake = Intake { who, frame_time, settings, world, deferred, ticker, record };
            if let Err(reason) = intake.packet(delivery, packet, &mut self.outgoing) {
                self.door().expel(session, reason);
            }
        } else if let (Some(connection), Delivery::Reliable) =
            (self.admission.ungreeted(id), delivery)
        {
            self.door().greet(connection, packet);
        }
    }

    fn carry_out(&mut self, deferred: DeferredCommand) {
        let world = &mut self.world;
        match deferred {
            DeferredCommand::FirstLook(client) => {
                if let Ok(session) = world.sessions.key(client) {
                    world.interest.first_look(&mut world.sessions[session], &mut world.rooms);
                }
            }
            DeferredCommand::Reveal(entity) => world.reveal(entity),
            DeferredCommand::Relay(relay) => relay::pass_on(world, relay),
            DeferredCommand::Despawn { entity, by, time } => world.despawn_for(entity, by, time),
            DeferredCommand::Take(client, take) => {
                _ = self.sharing(client).map(|mut it| it.decide(take))
            }
            DeferredCommand::Release(client, request) => {
                _ = self.sharing(client).map(|mut it| it.release(request))
            }
            DeferredCommand::Write(client, owner_write) => {
                if let Ok(session) = world.sessions.key(client)
                    && let Err(reason) =
                        (Claims { who: Who { client, session }, world, record: &mut self.scratch })
                            .owner_write(owner_write)
                {
                    self.door().expel(session, reason);
                }
            }
            DeferredCommand::ChangeRoom(client, room) => {
                if let Ok(session) = world.find_staying(client) {
                    self.door().moves().ask(session, room);
                }
            }
            DeferredCommand::Leave(client) => {
                if let Ok(session) = world.sessions.key(client) {
                    self.door().expel(session, Reason::left());
                }
            }
        }
    }

    fn sharing(&mut self, client: ClientId) -> Option<Sharing<'_>> {
        let Self { settings, world, deferred, .. } = self;
        Some(Sharing {
            who: Who { client, session: world.sessions.key(client).ok()? },
            settings,
            world,
            deferred,
        })
    }

    fn door(&mut self) -> Door<'_> {
        let Self { settings, admission, world, deferred, flusher, outgoing: out, .. } = self;
        Door { settings, admission, world, deferred, flusher, out }
    }
}
