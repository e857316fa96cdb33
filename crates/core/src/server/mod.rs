//! The server. Each tick: [`Server::begin_tick`], then `handle_*` for whatever came, then
//! [`Server::end_tick`], then carry out [`Server::outgoing`].
//!
//! A client's spawns and events reach the others one tick after they reach the server's events.
//! In between, the game's rules can change them, hide them or drop them.

mod actions;
mod admission;
mod entity;
mod events;
mod fair_share;
mod flush;
mod grid;
mod inspect;
mod interest;
mod liveness;
mod receive;
mod relay;
mod rewind;
mod session;
mod speed;
mod viewer;
mod world;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

pub use admission::{Doorman, Pass};
pub use events::{JoinRequest, ServerEvent};
pub use inspect::{ClientRef, Sight};
use panzer_schema::Schema;
pub use relay::To;
use rustc_hash::FxHashMap;
use slab::Slab;
pub use world::check_room_name;

use self::admission::Peer;
use self::relay::Relay;
use self::session::Session;
use self::world::World;
use crate::catalog::Catalog;
use crate::queue::EventQueue;
use crate::time::{Gate, Seconds};
use crate::{Cause, ClientId, EntityId, Outgoing, Reason};

/// How often timeouts are checked.
const HOUSEKEEPING_PERIOD: Seconds = 0.1;

/// Decides whether a client may see an entity that is in range.
pub type Filter = Box<dyn Fn(&Sight<'_>) -> bool + Send>;

/// A server's settings, already checked.
#[derive(Debug, Clone)]
#[allow(missing_docs)]
pub struct Settings {
    pub flush_hz: f64,
    pub view_radius: Option<f64>,
    pub budget_bytes_per_s: f64,
    pub timeout: Seconds,
    pub max_clients: usize,
    pub max_rooms: usize,
    pub max_clients_per_room: usize,
    pub max_entities_per_owner: usize,
    pub approve_joins: bool,
    pub fixed_tick: bool,
}

/// What has happened since the server started.
#[derive(Debug, Clone, Default)]
#[allow(missing_docs)]
pub struct Counters {
    pub clients_peak: usize,
    pub joins: u64,
    pub resumes: u64,
    /// Clients refused or disconnected, by cause.
    pub partings: BTreeMap<Cause, u64>,
    pub refused_spawns: u64,
    pub refused_writes: u64,
    pub speed_corrections: u64,
}

/// What a client did, waiting for the next tick to take effect.
enum Deferred {
    Welcome(ClientId),
    Reveal(EntityId),
    Relay(Relay),
    Despawn { entity: EntityId, by: ClientId },
    Leave(ClientId),
}

/// The server's state machine.
pub struct Server {
    settings: Settings,
    doorman: Doorman,
    filter: Option<Filter>,
    /// The best guess at when this tick's packets came: halfway since the last.
    arrival: Seconds,
    world: World,
    /// Each transport connection, by its number.
    peers: Vec<Option<Peer>>,
    sessions: Slab<Session>,
    session_keys: FxHashMap<ClientId, usize>,
    /// By session key. They are kept apart since every tick reads them all.
    flush_gates: Vec<Gate>,
    last_client: ClientId,
    deferred: VecDeque<Deferred>,
    /// What the rules have spawned in this tick, and may still be setting up.
    own_spawns: Vec<EntityId>,
    /// The serial numbers of events that the rules have dropped in this tick.
    dropped: BTreeSet<u64>,
    last_event_serial: u64,
    /// Set once the server is shutting down.
    farewell: Option<Reason>,
    scanner: interest::Scanner,
    housekeeping: Gate,
    publishing: Gate,
    events: EventQueue<ServerEvent>,
    scratch: Vec<u8>,
    /// What has happened since it started.
    pub counters: Counters,
    /// What the transport should do next.
    pub outgoing: Outgoing,
}

impl Server {
    /// An empty server at time 0.
    pub fn new(schema: Schema, settings: Settings, doorman: Doorman) -> Self {
        Self {
            settings,
            doorman,
            filter: None,
            arrival: 0.0,
            world: World::new(Catalog::new(schema)),
            peers: Vec::new(),
            sessions: Slab::new(),
            session_keys: FxHashMap::default(),
            flush_gates: Vec::new(),
            last_client: ClientId::new(0),
            deferred: VecDeque::new(),
            own_spawns: Vec::new(),
            dropped: BTreeSet::new(),
            last_event_serial: 0,
            farewell: None,
            scanner: interest::Scanner::default(),
            housekeeping: Gate::default(),
            publishing: Gate::default(),
            events: EventQueue::default(),
            scratch: Vec::new(),
            counters: Counters::default(),
            outgoing: Outgoing::default(),
        }
    }

    /// Moves time on, and lets what clients did in the last tick take effect.
    pub fn begin_tick(&mut self, now: Seconds) {
        let now = now.max(self.world.now);
        (self.arrival, self.world.now) = ((self.world.now + now) / 2.0, now);
        while let Some(deferred) = self.deferred.pop_front() {
            match deferred {
                Deferred::Welcome(client) => self.open_eyes(client),
                Deferred::Reveal(entity) => self.reveal(entity),
                Deferred::Relay(relay) => self.relay(&relay),
                Deferred::Despawn { entity, by } => self.despawn_for(entity, by),
                Deferred::Leave(client) => {
                    self.expel(client, Reason::new(Cause::Left, "left the server"));
                }
            }
        }
        self.reveal_own_spawns();
        self.dropped.clear();
    }

    /// Does what time has made due, and sends.
    pub fn end_tick(&mut self) {
        let now = self.world.now;
        if self.housekeeping.is_open(now) {
            self.housekeeping.pass(now, HOUSEKEEPING_PERIOD, 0.0);
            self.tend_peers();
            self.tend_sessions();
        }
        if self.publishing.is_open(now) {
            let period = 1.0 / self.settings.flush_hz;
            self.publishing.pass(now, period, period / 2.0);
            self.publish_restless();
        }
        self.scan_when_due();
        self.flush_sessions();
    }

    /// The next thing that happened.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.events.pop()
    }

    /// Replaces the filter.
    pub fn set_filter(&mut self, filter: Option<Filter>) {
        self.filter = filter;
    }
}
