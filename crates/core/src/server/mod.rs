//! The server: a [`Gateway`] for connections and sessions, and the [`Room`]s that it routes them to.
//!
//! A client's spawns and events reach the other clients one update after they reach the rules. In
//! between, the rules can change them, hide them or drop them.

mod calls;
mod changing_room;
mod counters;
mod deferred;
mod directory;
mod events;
mod gateway;
mod input_barriers;
mod joining;
mod keys;
pub(crate) mod layers;
mod leaving;
mod placement;
mod queries;
mod quick_join;
mod receive;
mod recording;
mod rejoining;
mod requests;
mod restarting;
mod room;
mod room_lifetime;
mod rooms;
mod saving;
mod settings;
mod simulation;
mod startup;
mod timers;
mod to;
mod update;

use std::collections::BTreeSet;

use panzer_schema::Schema;

pub use self::counters::Counters;
use self::deferred::{DeferredCommand, DeferredCommands};
use self::directory::Directory;
pub use self::events::{JoinRequest, ServerEvent};
use self::gateway::{Arrival, Gateway};
pub use self::gateway::{Authenticator, Pass};
use self::input_barriers::InputBarriers;
use self::keys::{EntityKey, MemberKey, RoomKey};
use self::placement::PasswordGuesses;
use self::recording::Recordings;
pub use self::recording::{Recorded, RecordingId};
use self::requests::OpenRequests;
use self::restarting::Stopping;
pub use self::room::rewinding::Rewinding;
pub use self::room::{ClientRef, DEFAULT_LAYER, Filter, Sight};
use self::room::{Output, Room, RoomConfig, State};
use self::rooms::Rooms;
pub use self::saving::IdMap;
pub use self::settings::Settings;
pub use self::timers::TimerId;
use self::timers::Timers;
pub use self::to::To;
use crate::changes::ChangedEntities;
use crate::queue::EventQueue;
pub use crate::room_options::RoomOptions;
use crate::time::{FrameTime, Seconds, Throttle};
use crate::transport::Outgoing;
use crate::wire::catalog::{Catalog, Kind};
use crate::wire::rooms::Destination;
use crate::{ClientId, EntityId, Error};

/// When each kind of periodic work is next due.
#[derive(Default)]
struct Periodic {
    timeouts: Throttle,
    publish: Throttle,
    scan: Throttle,
}

/// The server's state machine. `panzer::Server` documents the calls that it shares.
pub struct Server {
    catalog: Catalog,
    settings: Settings,
    frame_time: FrameTime,
    /// The last update that came after a stall.
    last_stall: FrameTime,
    periodic: Periodic,
    gateway: Gateway,
    rooms: Rooms,
    directory: Directory,
    /// The hellos and the changes of room that wait for a later update, oldest first.
    arrivals: Vec<Arrival>,
    waiting_moves: Vec<(ClientId, Destination)>,
    password_guesses: PasswordGuesses,
    /// Whether it opens no more rooms.
    is_draining: bool,
    /// How many times a server has started with this one's state, or 0 if it keeps none.
    run: u32,
    stopping: Option<Stopping>,
    startup_matches: startup::StartupMatches,
    recordings: Recordings,
    requests: OpenRequests,
    deferred: DeferredCommands,
    /// The rooms that have ticks left in this update. The last has its turn.
    ticking: Vec<RoomKey>,
    input_barriers: InputBarriers,
    /// The clients whose next message has had to wait.
    held: BTreeSet<ClientId>,
    /// The authoritative kinds for which the lack of a function has been logged.
    warned_kinds: BTreeSet<Kind>,
    timers: Timers,
    events: EventQueue<ServerEvent>,
    changed: ChangedEntities,
    counters: Counters,
    /// How long ago what the rules write in this update was true, if they have said.
    as_of: Option<Seconds>,
    /// When the step that the rules are handling was due.
    step: Option<Seconds>,
    /// When the client's event that the rules are handling was sent.
    event_time: Option<Seconds>,
    /// Whether it has had its first update.
    has_started: bool,
    /// The client that the rules have accepted since they last polled. They can still deny it.
    just_accepted: Option<ClientId>,
    scratch: Vec<u8>,
    outgoing: Outgoing,
}

impl Server {
    /// An empty server at time 0, with settings that have been checked.
    pub fn new(schema: Schema, settings: Settings, authenticator: Authenticator) -> Self {
        let catalog = Catalog::new(schema);
        Self {
            frame_time: FrameTime::default(),
            last_stall: FrameTime::default(),
            periodic: Periodic::default(),
            gateway: Gateway::new(authenticator),
            rooms: Rooms::new(RoomConfig {
                catalog: catalog.clone(),
                settings: settings.clone(),
                visibility: Default::default(),
                functions: Default::default(),
                read_time: Default::default(),
            }),
            directory: Directory::new(settings.list_rooms),
            arrivals: Vec::new(),
            waiting_moves: Vec::new(),
            password_guesses: PasswordGuesses::default(),
            is_draining: false,
            run: settings.keeps_state.into(),
            stopping: None,
            startup_matches: Default::default(),
            recordings: Recordings::default(),
            requests: OpenRequests::default(),
            deferred: DeferredCommands::default(),
            ticking: Vec::new(),
            input_barriers: InputBarriers::default(),
            held: BTreeSet::new(),
            warned_kinds: BTreeSet::new(),
            timers: Timers::default(),
            events: EventQueue::default(),
            changed: ChangedEntities::default(),
            counters: Counters::default(),
            as_of: None,
            step: None,
            event_time: None,
            has_started: false,
            just_accepted: None,
            scratch: Vec::new(),
            outgoing: Outgoing::default(),
            catalog,
            settings,
        }
    }

    /// Changes a room, and then acts on its output.
    fn in_room<T>(&mut self, key: RoomKey, change: impl FnOnce(&mut Room) -> T) -> T {
        let result = change(&mut self.rooms[key]);
        self.collect_output(key);
        result
    }

    fn collect_output(&mut self, key: RoomKey) {
        while let Some(output) = self.rooms[key].poll_output() {
            match output {
                Output::Event(event) => self.emit(event),
                Output::Emitted(event, relay) => self.pass_emitted(key, event, relay),
                Output::EntityAdded(id) => _ = self.rooms.by_entity.insert(id, key),
                Output::EntityRemoved(id) => self.forget_entity(id),
                Output::RefusedWrite => self.counters.refused_writes += 1,
                Output::Dropped(what, count) => self.counters.dropped.add(what, count),
                Output::DeferWrite(client, write) => {
                    self.deferred.push(client, DeferredCommand::Write(write))
                }
            }
        }
    }

    fn forget_entity(&mut self, id: EntityId) {
        self.rooms.by_entity.remove(&id);
        self.changed.note([id]);
    }

    fn emit(&mut self, event: ServerEvent) {
        if let ServerEvent::TooFast { .. } = event {
            self.counters.speed_corrections += 1;
        }
        let size = event.heap_size();
        self.events.push_sized(event, size);
    }

    /// Finds a client that is in a room, even if it is on its way out.
    fn find_member(&self, client: ClientId) -> Option<(RoomKey, MemberKey)> {
        let room = self.gateway.session(client)?.room()?;
        Some((room, self.rooms[room].member_key(client)?))
    }

    /// Finds a client that can still be sent and given things.
    fn find_staying(&self, client: ClientId) -> Result<(RoomKey, MemberKey), Error> {
        let found = self
            .find_member(client)
            .filter(|&(room, member)| !self.rooms[room].member(member).is_closed);
        found.ok_or(Error::NoSuchClient(client))
    }

    /// Finds an entity that the rules can see.
    fn find_entity(&self, id: EntityId) -> Result<(RoomKey, EntityKey), Error> {
        let found = self
            .rooms
            .locate(id)
            .filter(|&(room, key)| self.exists_for_rules(self.rooms[room].state(), key));
        found.ok_or(Error::NoSuchEntity(id))
    }

    /// Like [`Self::find_entity`], but also finds one whose lifetime has ended since the event that the
    /// rules are handling. So a hit counts if it was made while its bullet lived.
    fn find_entity_as_of_event(&self, id: EntityId) -> Result<(RoomKey, EntityKey), Error> {
        let has_ended_since = |&(room, key): &(RoomKey, EntityKey)| {
            let entity = &self.rooms[room].state()[key];
            entity.has_ended() && self.event_time.is_some_and(|time| Some(time) < entity.ends_at())
        };
        self.find_entity(id)
            .or_else(|error| self.rooms.locate(id).filter(has_ended_since).ok_or(error))
    }

    /// Whether an entity has neither ended nor gone with a client that the rules have just kicked.
    fn exists_for_rules(&self, state: &State, key: EntityKey) -> bool {
        let is_owner_kicked =
            state[key].owner().is_some_and(|it| self.gateway.departures.is_hidden(it));
        !state[key].has_ended() && (!is_owner_kicked || state.outlasts_owner(key))
    }
}
