//! Who sees what: keeping each session's view in step with its room.

mod layers;
mod sight;

use std::collections::BTreeSet;

use slotmap::SecondaryMap;

pub use self::layers::DEFAULT_LAYER;
use self::layers::Layers;
pub use self::sight::{Filter, Sight};
use super::keys::{EntityKey, SessionKey, Slot};
use super::rooms::Rooms;
use super::sessions::{Session, Sessions};
use crate::View;
use crate::riding::MAX_DEPTH;
use crate::time::{Gate, Seconds};

const SCAN_PERIOD: Seconds = 0.1;
/// Beyond this many clients the period stretches, up to twice its length.
const BUSY: f64 = 128.0;
/// An entity enters at the radius and leaves at this multiple of it, so the edge does not flicker.
const HYSTERESIS: f64 = 1.1;

#[derive(Default)]
pub(super) struct Interest {
    radius: Option<f64>,
    layers: Layers,
    filter: Option<Filter>,
    scanning: Gate,
    candidates: Vec<EntityKey>,
    looks: u64,
    /// For each entity, the last look that found it already in the looker's view.
    kept_in: SecondaryMap<EntityKey, u64>,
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
        if !self.scanning.is_open(rooms.now()) {
            return;
        }
        let period = SCAN_PERIOD * (sessions.len() as f64 / BUSY).clamp(1.0, 2.0);
        self.scanning.pass(rooms.now(), period, 0.0);
        self.layers.prune(|client| sessions.key(client).is_ok(), |id| rooms.key(id).is_ok());
        for room in rooms.occupied().collect::<Vec<_>>() {
            rooms.survey(room, self.radius);
            for member in rooms[room].members().collect::<Vec<_>>() {
                let session = &mut sessions[member];
                self.recentre(session, rooms);
                rooms[room].near(session.viewer().centre(), &mut self.candidates);
                self.look(session, rooms);
            }
        }
    }

    /// Gives a client that has just joined its first look.
    pub fn first_look(&mut self, session: &mut Session, rooms: &mut Rooms) {
        session.viewer_mut().open_eyes();
        self.recentre(session, rooms);
        self.candidates.clear();
        self.candidates.extend(rooms[rooms.room_of(session.key())].entities());
        self.look(session, rooms);
    }

    /// Lets a new entity be seen at once, without waiting for a scan.
    pub fn reveal(&self, key: EntityKey, sessions: &mut Sessions, rooms: &mut Rooms) {
        if rooms[key].is_revealed() {
            return;
        }
        rooms.reveal(key);
        for member in rooms[rooms[key].room()].members().collect::<Vec<_>>() {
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
        for (viewer, slot) in rooms[key].viewers().to_vec() {
            let (session, owns) = (&mut sessions[viewer], rooms[key].is_owned_by(viewer));
            if !self.allows(session, key, rooms) {
                session.evict(slot, false, rooms);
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
            session.evict(slot, false, rooms);
        } else if session.viewer().is_owed(slot) {
            self.show(session, slot, rooms);
        }
        allowed
    }

    /// Keeps a client from being sent updates of what the rules have hidden since the last scan.
    pub fn drop_the_hidden(&self, session: &mut Session, rooms: &mut Rooms) {
        if self.is_selective() {
            for slot in session.link().outbox.handles().map(Slot::from_handle).collect::<Vec<_>>() {
                if session
                    .viewer()
                    .entity(slot)
                    .is_some_and(|key| !self.allows(session, key, rooms))
                {
                    session.evict(slot, false, rooms);
                }
            }
        }
    }

    /// Makes sure that all who have an entity in view know of it, and returns their sessions.
    pub fn introduce(
        &self,
        key: EntityKey,
        sessions: &mut Sessions,
        rooms: &mut Rooms,
    ) -> Vec<SessionKey> {
        let viewers = rooms[key].viewers().to_vec().into_iter();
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
        let parents =
            std::iter::successors(rooms.parent(key), |&key| rooms.parent(key)).take(MAX_DEPTH);
        parents
            .take_while(|&key| rooms[key].is_revealed() && self.allows(session, key, rooms))
            .collect()
    }

    /// Takes out of a client's view what has left it, and brings in those candidates that enter.
    fn look(&mut self, session: &mut Session, rooms: &mut Rooms) {
        if !session.viewer().has_eyes_open() {
            return;
        }
        self.looks += 1;
        session.follow_up(rooms);
        session.viewer_mut().begin_look();

        let riders = rooms.has_riders().then(|| session.viewer().entities()).into_iter().flatten();
        let carrying: BTreeSet<_> =
            riders.flat_map(|key| self.parents(session, key, rooms)).collect();
        self.candidates.extend(&carrying);
        let or_carries =
            |distance: Option<f64>, key| distance.or(carrying.contains(&key).then_some(0.0));
        let mut farthest = 0.0f64;
        for slot in session.viewer().slots() {
            let Some(key) = session.viewer().entity(slot) else { continue };
            let Some(distance) = or_carries(self.sees(session, key, HYSTERESIS, rooms), key) else {
                session.evict(slot, false, rooms);
                continue;
            };
            self.kept_in.insert(key, self.looks);
            farthest = farthest.max(distance);
            session.viewer_mut().keep(slot, distance);
        }
        for &key in &self.candidates {
            if self.kept_in.get(key) != Some(&self.looks)
                && rooms[key].is_revealed()
                && !rooms[key].has_ended()
                && let Some(distance) = or_carries(self.sees(session, key, 1.0, rooms), key)
            {
                self.kept_in.insert(key, self.looks);
                session.admit(key, distance, rooms);
            }
        }
        session.viewer_mut().end_look(self.radius.unwrap_or(farthest), |key| rooms.priority(key));
    }

    fn recentre(&self, session: &mut Session, rooms: &Rooms) {
        let (me, room) = (session.key(), rooms.room_of(session.key()));
        let focus = match session.viewer().view() {
            View::Own => rooms.avatar(me),
            View::Entity(id) => rooms.key(id).ok().filter(|&key| rooms[key].room() == room),
            View::Point(point) => return session.viewer_mut().recentre(point.into()),
        };
        // Following a hidden entity would give away where it is.
        let focus = focus.filter(|&key| self.allows(session, key, rooms));
        if let Some(centre) = focus.and_then(|key| rooms.position(key)) {
            session.viewer_mut().recentre(centre);
        }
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
