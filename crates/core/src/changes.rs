//! The entities that may read differently, for a binding that keeps a copy of each.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::EntityId;

/// A set whose iteration costs time only for its members, however large it once was.
pub(crate) type Set<T> = IndexSet<T, FxBuildHasher>;

/// It records nothing until the first [`Self::take`], since only some bindings need it.
#[derive(Debug, Default)]
pub(crate) struct ChangedEntities(Option<Set<EntityId>>);

impl ChangedEntities {
    pub fn note(&mut self, ids: impl IntoIterator<Item = EntityId>) {
        if let Some(changed) = &mut self.0 {
            changed.extend(ids);
        }
    }

    /// One that may have changed or gone since it was last given.
    pub fn take(&mut self) -> Option<EntityId> {
        self.0.get_or_insert_default().pop()
    }
}
