//! The entities in view, and which of them are awake. A frame looks only at those.

use std::collections::BTreeMap;

use slab::Slab;

use crate::EntityId;
use crate::changes::{ChangedEntities, Set};
use crate::client::figure::Figure;

#[derive(Debug, Default)]
pub(super) struct Figures {
    all: Slab<(EntityId, Figure)>,
    /// Where each is in `all`.
    keys: BTreeMap<EntityId, usize>,
    /// The keys of those that have been changed since the last frame, or were not at rest in it.
    awake: Set<usize>,
    pub changes: ChangedEntities,
}

impl Figures {
    pub fn get(&self, id: &EntityId) -> Option<&Figure> {
        self.keys.get(id).map(|&key| &self.all[key].1)
    }

    /// Wakes it too.
    pub fn get_mut(&mut self, id: &EntityId) -> Option<&mut Figure> {
        self.keys.get(id).copied().map(|key| self.wake(key))
    }

    pub fn get_or_insert(&mut self, id: EntityId, new: impl FnOnce() -> Figure) -> &mut Figure {
        let key = *self.keys.entry(id).or_insert_with(|| self.all.insert((id, new())));
        self.wake(key)
    }

    pub fn remove(&mut self, id: &EntityId) -> Option<Figure> {
        self.changes.note([*id]);
        let key = self.keys.remove(id)?;
        self.awake.swap_remove(&key);
        Some(self.all.remove(key).1)
    }

    pub fn clear(&mut self) {
        self.all.clear();
        self.awake.clear();
        self.changes.note(std::mem::take(&mut self.keys).into_keys());
    }

    /// In the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = (EntityId, &Figure)> {
        self.keys.iter().map(|(&id, &key)| (id, &self.all[key].1))
    }

    pub fn awake(&self) -> impl Iterator<Item = &(EntityId, Figure)> {
        self.awake.iter().map(|&key| &self.all[key])
    }

    pub fn for_each_awake(&mut self, mut visit: impl FnMut(EntityId, &mut Figure)) {
        for &key in &self.awake {
            let (id, figure) = &mut self.all[key];
            visit(*id, figure);
        }
    }

    /// Has those that are awake drawn. Any for which `draw` returns true falls asleep.
    pub fn draw(&mut self, mut draw: impl FnMut(&mut Figure) -> bool) {
        self.changes.note(self.awake.iter().map(|&key| self.all[key].0));
        for index in (0..self.awake.len()).rev() {
            if draw(&mut self.all[self.awake[index]].1) {
                self.awake.swap_remove_index(index);
            }
        }
    }

    fn wake(&mut self, key: usize) -> &mut Figure {
        self.awake.insert(key);
        &mut self.all[key].1
    }
}
