//! Who sees what: keeping each session's view in step with its room.

mod layers;
mod look;
mod sight;

pub use self::layers::DEFAULT_LAYER;
use self::layers::Layers;
use self::look::Look;
pub use self::sight::{Filter, Sight};
use super::keys::{EntityKey, SessionKey, Slot};
use super::rooms::Rooms;
use super::sessions::{Session, Sessions};
use crate::ClientId;
use crate::riding::MAX_DEPTH;
use crate::time::{Seconds, Throttle};

const SCAN_PERIOD: Seconds = 0.1;
/// Beyond this many clients the period stretches, up to twice its length.
const BUSY: f64 = 128.0;

#[derive(Default)]
pub(super) struct Interest {
    radius: Option<f64>,
    layers: Layers,
    filter: Option<Filter>,
    scanning: Throttle,
    look: Look,
}

impl Interest {
    pub fn new(radius: Option<f64>) -> Self {
        Self { radius, ..Self::default() }
    }

    pub fn radius(&self) -> Option<f64> {
        self.radius
    }

    pub fn layers(&mut self) -> &mut Layers {
        &mut self.layers
    }

    pub fn set_filter(&mut self, filter: Filter) {
        self.filter = Some(filter);
    }

    /// Whether the rules may hide an entity that is in range.
    fn is_selective(&self) -> bool {
        self.filter.is_some() || !self.layers.is_unused()
    }

    /// Gives every client a look, if it is time.
    pub fn scan(&mut self, sessions: &mut Sessions, rooms: &mut Rooms) {
        if !self.scanning.is_ready(rooms.now()) {
            return;
        }
        let period = SCAN_PERIOD * (sessions.len() as f64 / BUSY).clamp(1.0, 2.0);
        self.scanning.fire(rooms.now(), period, 0.0);
        self.layers.prune(|client| sessions.key(client).is_ok(), |id| rooms.key(id).is_ok());
        rooms.survey();
        let occupied = rooms.occupied().flat_map(|room| rooms[room].members());
        for member in occupied.collect::<Vec<_>>() {
            self.look(&mut sessions[member], rooms);
        }
    }

    /// Gives a client that has just joined its first look.
    pub fn first_look(&mut self, session: &mut Session, rooms: &mut Rooms) {
        session.viewer_mut().open_eyes();
        self.look(session, rooms);
    }

    /// Lets a new entity be seen at once, without waiting for a scan.
    pub fn reveal(&self, key: EntityKey, sessions: &mut Sessions, rooms: &mut Rooms) {
        if rooms[key].is_revealed() {
            return;
        }
        rooms.reveal(key);
        for member in rooms.onlookers(key) {
            let (session, owns) = (&mut sessions[member], rooms[key].is_owned_by(member));
            if (session.viewer().has_eyes_open() || owns)
                && let Some(distance) = self.sees(session, key, 1.0, rooms)
                && let Some(slot) = session.admit(key, distance, rooms)
                && (owns || session.is_keeping_up(rooms.now()))
            {
                self.show(session, slot, rooms);
            }
        }
    }

    /// Sends an entity's whole state to its owner, and to everyone who knows of it if `to_all`.
    pub fn show_again(
        &self,
        key: EntityKey,
        to_all: bool,
        sessions: &mut Sessions,
        rooms: &mut Rooms,
    ) {
        if !rooms[key].is_revealed() {
            return;
        }
        if let Some(owner) = rooms[key].owner()
            && rooms[key].slot_in(owner.session).is_none()
        {
            sessions[owner.session].admit(key, 0.0, rooms);
        }
        for (viewer, slot) in rooms[key].viewers().collect::<Vec<_>>() {
            let (session, owns) = (&mut sessions[viewer], rooms[key].is_owned_by(viewer));
            if !self.allows(session, key, rooms) {
                session.evict(slot, rooms);
            } else if owns && !to_all && !session.has_space_to_show() {
                // Rules that correct an owner at every tick must not bury it in corrections.
                session.viewer_mut().owe(slot);
            } else if owns || (to_all && session.viewer().shown_at(slot).is_some()) {
                self.show(session, slot, rooms);
            }
        }
    }

    /// Sends the show that a slot is owed, if any, unless the rules now hide its entity.
    /// Returns whether the client knows of the entity afterwards.
    pub fn settle(&self, session: &mut Session, slot: Slot, rooms: &mut Rooms) -> bool {
        let Some(key) = session.viewer().entity(slot) else { return false };
        let allowed = self.allows(session, key, rooms);
        if !allowed {
            session.evict(slot, rooms);
        } else if session.viewer().is_owed(slot) {
            self.show(session, slot, rooms);
        }
        allowed
    }

    /// Keeps a client from being sent updates of what the rules have hidden since the last scan.
    pub fn drop_the_hidden(&self, session: &mut Session, rooms: &mut Rooms) {
        if self.is_selective() {
            self.drop_hidden(session.link().outbox.handles().collect(), session, rooms);
        }
    }

    /// Likewise, of the updates that would go ahead of a message from `writer`.
    pub fn drop_the_hidden_of(
        &self,
        writer: Option<ClientId>,
        session: &mut Session,
        rooms: &mut Rooms,
    ) {
        // What is dropped may make room for more to go.
        while self.is_selective()
            && self.drop_hidden(
                {
                    let link = session.link_mut();
                    link.outbox.handles_by(writer, &link.channel, rooms.now())
                },
                session,
                rooms,
            )
        {}
    }

    /// Returns whether it dropped any.
    fn drop_hidden(&self, handles: Vec<u64>, session: &mut Session, rooms: &mut Rooms) -> bool {
        let mut dropped = false;
        for slot in handles.into_iter().map(Slot::from_handle) {
            if session.viewer().entity(slot).is_some_and(|key| !self.allows(session, key, rooms)) {
                session.evict(slot, rooms);
                dropped = true;
            }
        }
        dropped
    }

    /// Makes sure that all who have an entity in view know of it, and returns their sessions.
    pub fn introduce(
        &self,
        key: EntityKey,
        sessions: &mut Sessions,
        rooms: &mut Rooms,
    ) -> Vec<SessionKey> {
        let viewers = rooms[key].viewers().collect::<Vec<_>>().into_iter();
        let knowing =
            viewers.filter(|&(viewer, slot)| self.settle(&mut sessions[viewer], slot, rooms));
        knowing.map(|(viewer, _)| viewer).collect()
    }

    /// Sends an entity's whole state, after that of whatever it rides on.
    fn show(&self, session: &mut Session, slot: Slot, rooms: &mut Rooms) {
        let parents = session
            .viewer()
            .entity(slot)
            .map_or(Vec::new(), |key| self.parents(session, key, rooms));
        for parent in parents.into_iter().rev() {
            let slot =
                rooms[parent].slot_in(session.key()).or_else(|| session.admit(parent, 0.0, rooms));
            if let Some(slot) = slot.filter(|&slot| session.viewer().shown_at(slot).is_none()) {
                session.show(slot, rooms);
            }
        }
        session.show(slot, rooms);
    }

    /// What an entity rides on, nearest first, as far as the client may see that.
    fn parents(&self, session: &Session, key: EntityKey, rooms: &Rooms) -> Vec<EntityKey> {
        let known_parent = |&key: &EntityKey| {
            let def = rooms.def(key);
            let is_secret = def.traits.parent.is_some_and(|leaf| def.is_secret(leaf));
            rooms.parent(key).filter(|_| !is_secret || rooms[key].is_owned_by(session.key()))
        };
        let parents = std::iter::successors(known_parent(&key), known_parent).take(MAX_DEPTH);
        parents
            .take_while(|&key| rooms[key].is_revealed() && self.allows(session, key, rooms))
            .collect()
    }

    /// How far away the entity is, if it is to be in view; `reach` scales the radius.
    fn sees(&self, session: &Session, key: EntityKey, reach: f64, rooms: &Rooms) -> Option<f64> {
        let entity = &rooms[key];
        let distance = match (entity.place(), session.viewer().centre()) {
            _ if entity.is_owned_by(session.key()) => 0.0,
            (Some(place), Some(centre)) => place.distance(centre),
            (Some(_), None) if self.radius.is_some() => return None,
            _ => 0.0,
        };
        let in_range = self.radius.is_none_or(|radius| distance <= radius * reach);
        (in_range && self.allows(session, key, rooms)).then_some(distance)
    }

    fn allows(&self, session: &Session, key: EntityKey, rooms: &Rooms) -> bool {
        let by_the_rules = || {
            self.layers.allow(session.id(), rooms[key].id(), rooms[key].kind())
                && self.filter.as_ref().is_none_or(|filter| filter(&Sight { rooms, session, key }))
        };
        !self.is_selective() || rooms[key].is_owned_by(session.key()) || by_the_rules()
    }
}
