//! An index from each parent to the entities that ride on it.

use std::collections::BTreeMap;

use crate::EntityId;
use crate::changes::Set;
use crate::server::keys::EntityKey;

#[derive(Debug, Default)]
pub(super) struct Riders {
    by_parent: BTreeMap<EntityId, Set<EntityKey>>,
    /// The entities that have been edited since they were indexed, and so may have another parent.
    stale: Set<EntityKey>,
}

impl Riders {
    pub fn is_empty(&self) -> bool {
        self.by_parent.is_empty() && self.stale.is_empty()
    }

    pub fn mark_stale(&mut self, key: EntityKey) {
        self.stale.insert(key);
    }

    pub fn next_stale(&mut self) -> Option<EntityKey> {
        self.stale.pop()
    }

    pub fn all(&self) -> impl Iterator<Item = EntityKey> {
        self.by_parent.values().flatten().copied()
    }

    pub fn of(&self, parent: EntityId) -> impl Iterator<Item = EntityKey> {
        self.by_parent.get(&parent).into_iter().flatten().copied()
    }

    pub fn insert(&mut self, key: EntityKey, parent: Option<EntityId>) {
        if let Some(parent) = parent {
            self.by_parent.entry(parent).or_default().insert(key);
        }
    }

    pub fn remove(&mut self, key: EntityKey, parent: Option<EntityId>) {
        self.stale.swap_remove(&key);
        if let Some(parent) = parent
            && let Some(riders) = self.by_parent.get_mut(&parent)
            && riders.swap_remove(&key)
            && riders.is_empty()
        {
            self.by_parent.remove(&parent);
        }
    }
}
