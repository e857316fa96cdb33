//! One room: who and what is in it, and where.

use std::collections::BTreeSet;

use glam::DVec3;

use super::grid::Grid;
use crate::server::keys::{EntityKey, SessionKey};

#[derive(Debug, Default)]
pub(in crate::server) struct Room {
    name: String,
    /// Made by the server's own spawn, so that its entities keep it open.
    made_by_server: bool,
    pub(super) members: BTreeSet<SessionKey>,
    pub(super) entities: BTreeSet<EntityKey>,
    grid: Grid,
    /// The entities of the last survey that the grid does not hold.
    everywhere: Vec<EntityKey>,
}

impl Room {
    pub(super) fn new(name: &str, made_by_server: bool) -> Self {
        Self { name: name.to_owned(), made_by_server, ..Self::default() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_made_by_server(&self) -> bool {
        self.made_by_server
    }

    pub fn members(&self) -> impl ExactSizeIterator<Item = SessionKey> {
        self.members.iter().copied()
    }

    pub fn entities(&self) -> impl Iterator<Item = EntityKey> {
        self.entities.iter().copied()
    }

    /// Whether nothing keeps it open.
    pub fn is_deserted(&self) -> bool {
        self.members.is_empty() && (!self.made_by_server || self.entities.is_empty())
    }

    /// Notes the `place` of each entity, for views of this radius.
    pub(super) fn survey(
        &mut self,
        radius: Option<f64>,
        mut place: impl FnMut(EntityKey) -> Option<DVec3>,
    ) {
        self.everywhere.clear();
        let placed = self.entities.iter().filter_map(|&key| {
            let place = place(key).filter(|_| radius.is_some());
            self.everywhere.extend(place.is_none().then_some(key));
            Some((place?, key))
        });
        self.grid.rebuild(radius.unwrap_or(f64::INFINITY), placed);
    }

    /// Lists what the last survey found within the radius of `centre`, or at no place.
    pub fn near(&self, centre: Option<DVec3>, found: &mut Vec<EntityKey>) {
        found.clone_from(&self.everywhere);
        if let Some(centre) = centre {
            self.grid.query(centre, |key| found.push(key));
        }
    }
}
