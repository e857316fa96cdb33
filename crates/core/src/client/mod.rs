//! The client. Each frame: [`Client::begin_frame`], then `handle_*` for whatever came, then
//! [`Client::end_frame`], then carry out [`Client::outgoing`].

mod actions;
mod connection;
mod entity;
mod receive;
mod send;
mod smoothing;
mod timeline;

use std::collections::{BTreeMap, BTreeSet};

use panzer_schema::Schema;
pub use smoothing::Smoothing;

use self::connection::{Connection, Phase};
use self::entity::Entity;
use self::smoothing::Smoother;
use self::timeline::Timeline;
use crate::catalog::Catalog;
use crate::link::Link;
use crate::queue::EventQueue;
use crate::time::Seconds;
use crate::{ClientId, EntityId, EntityRef, GameEvent, LinkStats, Outgoing, Reason};

/// Something that happened to a client.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum ClientEvent {
    /// The server has let the client into its room. It can now spawn entities and send events.
    Joined,
    /// An entity that the client did not spawn has come into view: it has just spawned, has come
    /// near, or was there at the join.
    #[non_exhaustive]
    Entered {
        /// Its id.
        entity: EntityId,
        /// The name of its struct.
        kind: String,
    },
    /// An entity has left the view. It lives on, and may enter again.
    #[non_exhaustive]
    Exited {
        /// Its id.
        entity: EntityId,
        /// The name of its struct.
        kind: String,
    },
    /// An entity in view is gone for good, and not by this client's own `despawn`.
    #[non_exhaustive]
    Despawned {
        /// Its id.
        entity: EntityId,
        /// The name of its struct.
        kind: String,
    },
    /// An entity in view has a new owner.
    #[non_exhaustive]
    Transferred {
        /// Its id.
        entity: EntityId,
        /// The new owner, or `None` for the server.
        owner: Option<ClientId>,
    },
    /// The server has overwritten fields that this client writes, as in a respawn. A game that
    /// keeps its own copy of the entity must read it again before the next `set`.
    #[non_exhaustive]
    Corrected {
        /// Its id.
        entity: EntityId,
    },
    /// Another client or the server has sent one of the schema's events.
    Game(GameEvent),
    /// The link has gone quiet, and the client is trying to get it back. The game can go on.
    Reconnecting,
    /// The link is back, with the same identity and entities and no reliable event lost.
    Reconnected,
    /// The client was refused, or is no longer in the server. No event follows this one.
    Disconnected(Reason),
}

/// A client's settings, already checked.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Settings {
    pub room: String,
    pub credential: String,
    pub timeout: Seconds,
    pub half_life: Seconds,
    pub fixed_tick: bool,
}

/// The client's state machine.
pub struct Client {
    catalog: Catalog,
    settings: Settings,
    now: Seconds,
    /// The best guess at when this frame's packets came: halfway since the last.
    arrival: Seconds,
    connection: Connection,
    link: Link,
    timeline: Timeline,
    smoother: Smoother,
    entities: BTreeMap<EntityId, Entity>,
    /// What the server calls each entity in view.
    slots: Vec<Option<EntityId>>,
    owned: BTreeSet<EntityId>,
    /// Despawned here, and not yet by the server.
    buried: BTreeSet<EntityId>,
    last_spawned: EntityId,
    sender: send::Sender,
    events: EventQueue<ClientEvent>,
    scratch: Vec<u8>,
    /// Whether entities are brought to each frame. Bots that look at none save the work.
    pub draws: bool,
    /// What the transport should do next.
    pub outgoing: Outgoing,
}

impl Client {
    /// A client that dials in its first frame.
    pub fn new(schema: Schema, settings: Settings, now: Seconds) -> Self {
        let catalog = Catalog::new(schema);
        Self {
            smoother: Smoother::new(&catalog),
            catalog,
            settings,
            now,
            arrival: now,
            connection: Connection::default(),
            link: Link::new(now, true),
            timeline: Timeline::default(),
            entities: BTreeMap::new(),
            slots: Vec::new(),
            owned: BTreeSet::new(),
            buried: BTreeSet::new(),
            last_spawned: EntityId::base(None),
            sender: send::Sender::default(),
            events: EventQueue::default(),
            scratch: Vec::new(),
            draws: true,
            outgoing: Outgoing::default(),
        }
    }

    /// Moves time on, and dates what the game has set since the last frame.
    pub fn begin_frame(&mut self, now: Seconds) {
        let now = now.max(self.now);
        (self.arrival, self.now) = ((self.now + now) / 2.0, now);
        self.timeline.clock.advance(now);
        self.link.meter.advance(now);
        for id in &self.owned {
            if let Some(entity) = self.entities.get_mut(id) {
                entity.observe(self.catalog.def(entity.kind), self.timeline.clock.server_time());
            }
        }
    }

    /// Draws every entity, and sends what is due.
    pub fn end_frame(&mut self) {
        self.tend_connection();
        if self.connection.member.is_none() {
            return;
        }
        let silence = self.now - self.link.heard_at;
        let frame = self.timeline.next_frame(silence, self.settings.half_life);
        self.smoother.advance(frame.elapsed);
        for entity in self.entities.values_mut().filter(|_| self.draws) {
            let (def, style) = (self.catalog.def(entity.kind), self.smoother.style(entity.kind));
            entity.draw(def, style, frame, self.timeline.clock.server_time());
        }
        self.send_what_is_due();
    }

    /// The next thing that happened.
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        self.events.pop()
    }

    /// Its schema.
    pub fn schema(&self) -> &Schema {
        &self.catalog.schema
    }

    /// Its id, while it is in a room.
    pub fn id(&self) -> Option<ClientId> {
        self.connection.member.as_ref().map(|member| member.id)
    }

    /// The room that it is in.
    pub fn room(&self) -> Option<&str> {
        self.connection.member.as_ref().map(|member| member.room.as_str())
    }

    /// The server's radius of interest, if it has one.
    pub fn view_radius(&self) -> Option<f64> {
        self.connection.member.as_ref()?.view_radius
    }

    /// Whether it has disconnected for good.
    pub fn is_closed(&self) -> bool {
        self.connection.phase == Phase::Closed
    }

    /// Server time in this frame; 0 before the join.
    pub fn server_time(&self) -> Seconds {
        self.timeline.server_time
    }

    /// How the link is doing.
    pub fn stats(&self) -> LinkStats {
        self.link.stats()
    }

    /// One entity, as drawn.
    pub fn entity(&self, id: EntityId) -> Option<EntityRef<'_>> {
        let entity = self.entities.get(&id)?;
        Some(entity.view(&self.catalog, id, &entity.replica.drawn))
    }

    /// One entity, as last received.
    pub fn newest(&self, id: EntityId) -> Option<EntityRef<'_>> {
        let entity = self.entities.get(&id)?;
        Some(entity.view(&self.catalog, id, &entity.replica.newest))
    }

    /// Every entity, as drawn, in the order of their ids.
    pub fn entities(&self) -> impl Iterator<Item = EntityRef<'_>> {
        let entities = self.entities.iter();
        entities.map(|(&id, entity)| entity.view(&self.catalog, id, &entity.replica.drawn))
    }

    fn remove_entity(&mut self, id: EntityId) -> Option<Entity> {
        let entity = self.entities.remove(&id)?;
        if let Some(slot) = entity.slot {
            self.slots[slot] = None;
        }
        self.disown(id);
        Some(entity)
    }

    fn disown(&mut self, id: EntityId) {
        if let (true, Some(me)) = (self.owned.remove(&id), self.id()) {
            self.link.outbox.forget(id.handle_for(me));
        }
    }
}
