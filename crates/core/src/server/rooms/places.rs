//! Where entities and views are. Only what is awake is looked at, so a world at rest costs nothing.

use glam::DVec3;
use panzer_schema::model::Role;

use super::Rooms;
use super::grid::Grid;
use crate::EntityId;
use crate::changes::{ChangedEntities, Set};
use crate::riding::MAX_DEPTH;
use crate::server::keys::{EntityKey, RoomKey, SessionKey};

#[derive(Debug)]
pub(super) struct Places {
    /// Those that have been revealed, as of the last survey.
    entities: Grid<EntityKey>,
    /// The centre of each view that has one.
    views: Grid<SessionKey>,
    has_radius: bool,
    /// The entities that were changed or moving at any time since the last survey.
    awake: Set<EntityKey>,
    changes: ChangedEntities,
}

impl Places {
    pub fn new(radius: Option<f64>) -> Self {
        let (entities, views, (awake, changes)) =
            (Grid::new(radius), Grid::new(radius), Default::default());
        Self { entities, views, has_radius: radius.is_some(), awake, changes }
    }

    pub fn wake(&mut self, key: EntityKey) {
        self.awake.insert(key);
    }

    pub fn remove(&mut self, key: EntityKey, id: EntityId) {
        self.entities.remove(key);
        self.awake.swap_remove(&key);
        self.changes.note([id]);
    }

    pub fn remove_view(&mut self, member: SessionKey) {
        self.views.remove(member);
    }
}

impl Rooms {
    /// Locates the entities that are awake, and lets those that rest sleep.
    pub fn survey(&mut self) {
        self.list_riders();
        let mut awake = std::mem::take(&mut self.places.awake);
        awake.retain(|&key| {
            if self.entities[key].is_revealed() {
                self.locate(key);
            }
            !self.entities[key].is_resting(self.def(key), self.read_time)
        });
        awake.shrink_to(4 * awake.len() + 64);
        self.places.awake = awake;
    }

    /// Lets an entity be seen.
    pub fn reveal(&mut self, key: EntityKey) {
        self.entities[key].revealed = true;
        self.locate(key);
    }

    /// Where an entity is now, if it has a position.
    pub fn position(&self, key: EntityKey) -> Option<DVec3> {
        let (entity, def) = (&self.entities[key], self.def(key));
        match entity.simulation.is_some() || def.traits.parent.is_some() {
            true => self.view(key).position().map(DVec3::from),
            false => entity.coasted_to(def, self.now()),
        }
    }

    /// Whether an entity's position in the world would give away an `@owner-only` field: its own, or
    /// one of an entity that it rides on.
    pub fn is_position_secret(&self, key: EntityKey) -> bool {
        self.with_parents(key).any(|key| self.def(key).has_secret_position())
    }

    /// Whether a member may know where an entity is.
    pub fn may_locate(&self, key: EntityKey, member: SessionKey) -> bool {
        let is_known =
            |key| !self.def(key).has_secret_position() || self.entities[key].is_owned_by(member);
        self.with_parents(key).all(is_known)
    }

    fn with_parents(&self, key: EntityKey) -> impl Iterator<Item = EntityKey> {
        std::iter::successors(Some(key), |&key| self.parent(key)).take(1 + MAX_DEPTH)
    }

    pub fn centre_view(&mut self, member: SessionKey, centre: DVec3) {
        self.places.views.put(member, self.room_of(member), Some(centre));
    }

    /// Lists the entities that are within the radius of `centre`, or in view at any distance.
    pub fn near(&self, room: RoomKey, centre: Option<DVec3>, found: &mut Vec<EntityKey>) {
        found.clear();
        self.places.entities.query(room, centre, found);
    }

    /// An entity's owner, and the members that it is near enough for, in order.
    pub fn onlookers(&self, key: EntityKey) -> Vec<SessionKey> {
        let entity = &self.entities[key];
        if entity.place().is_none() || !self.places.has_radius {
            return self.rooms[entity.room()].members().collect();
        }
        let mut found = Vec::from_iter(entity.owner().map(|owner| owner.session));
        self.places.views.query(entity.room(), entity.place(), &mut found);
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Notes what may read differently in this tick. It must come before any survey.
    pub fn note_changes(&mut self) {
        self.places.changes.note(self.places.awake.iter().map(|&key| self.entities[key].id()));
    }

    pub fn take_changed(&mut self) -> Option<EntityId> {
        self.places.changes.take()
    }

    fn locate(&mut self, key: EntityKey) {
        let is_global = matches!(self.def(key).role, Role::Entity { global: true, .. });
        // If a secret position decided who sees its entity, a client could find it by moving its view.
        let is_everywhere = is_global || self.is_position_secret(key);
        let place = (!is_everywhere).then(|| self.position(key)).flatten();
        self.entities[key].place = place;
        self.places.entities.put(key, self.entities[key].room(), place);
    }
}
