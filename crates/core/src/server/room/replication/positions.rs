//! Where a room's entities and views are, as of the last scan.

use glam::DVec3;
use panzer_schema::model::Role;

use super::entity::ReplicatedEntities;
use super::grid::Grid;
use crate::server::keys::{EntityKey, MemberKey, Slot};
use crate::server::room::state::State;

/// The working memory of a view's scan, kept for the next.
#[derive(Default)]
pub(super) struct ScanScratch {
    /// Counts the scans.
    pub number: u64,
    pub candidates: Vec<EntityKey>,
    /// Each with its distance.
    pub staying: Vec<(f64, Slot)>,
    pub entering: Vec<(f64, EntityKey)>,
}

#[derive(Debug)]
pub(super) struct Positions {
    /// The view radius. With `None`, every member sees the whole room.
    pub radius: Option<f64>,
    /// Every entity whose spawn is not pending.
    pub entities: Grid<EntityKey>,
    /// The centre of each view that has one.
    pub views: Grid<MemberKey>,
}

impl Positions {
    pub fn new(radius: Option<f64>) -> Self {
        Self { radius, entities: Grid::new(radius), views: Grid::new(radius) }
    }

    /// Brings an entity's position up to date.
    pub fn locate(&mut self, key: EntityKey, entities: &mut ReplicatedEntities, state: &State) {
        let is_global = matches!(state.def(key).role, Role::Entity { global: true, .. });
        // If a secret position decided who sees its entity, a client could find it by moving its view.
        let is_everywhere = is_global || state.is_position_secret(key);
        let position: Option<DVec3> = if is_everywhere { None } else { state.position(key) };
        entities[key].position = position;
        self.entities.put(key, position);
    }

    pub fn remove_entity(&mut self, key: EntityKey) {
        self.entities.remove(key);
    }
}
