//! The entities in view. Those at rest are asleep, and cost a frame nothing.

use std::collections::BTreeMap;

use slab::Slab;

use super::entity::SceneEntity;
use crate::EntityId;
use crate::changes::{ChangedEntities, Set};

#[derive(Debug, Default)]
pub(super) struct SceneEntities {
    all: Slab<(EntityId, SceneEntity)>,
    /// Where each is in `all`.
    keys: BTreeMap<EntityId, usize>,
    /// The keys of those that have been changed since the last frame, or were not at rest in it.
    awake: Set<usize>,
    pub changes: ChangedEntities,
}

impl SceneEntities {
    pub fn get(&self, id: &EntityId) -> Option<&SceneEntity> {
        self.keys.get(id).map(|&key| &self.all[key].1)
    }

    /// Also wakes the entity.
    pub fn get_mut(&mut self, id: &EntityId) -> Option<&mut SceneEntity> {
        self.keys.get(id).copied().map(|key| self.wake(key))
    }

    pub fn get_or_insert(
        &mut self,
        id: EntityId,
        new: impl FnOnce() -> SceneEntity,
    ) -> &mut SceneEntity {
        let key = *self.keys.entry(id).or_insert_with(|| self.all.insert((id, new())));
        self.wake(key)
    }

    pub fn remove(&mut self, id: &EntityId) -> Option<SceneEntity> {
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
    pub fn iter(&self) -> impl Iterator<Item = (EntityId, &SceneEntity)> {
        self.keys.iter().map(|(&id, &key)| (id, &self.all[key].1))
    }

    pub fn awake(&self) -> impl Iterator<Item = &(EntityId, SceneEntity)> {
        self.awake.iter().map(|&key| &self.all[key])
    }

    pub fn for_each_awake(&mut self, mut visit: impl FnMut(EntityId, &mut SceneEntity)) {
        for &key in &self.awake {
            let (id, entity) = &mut self.all[key];
            visit(*id, entity);
        }
    }

    /// Draws those that are awake. Each for which `draw` returns true falls asleep.
    pub fn draw(&mut self, mut draw: impl FnMut(&mut SceneEntity) -> bool) {
        self.changes.note(self.awake.iter().map(|&key| self.all[key].0));
        for index in (0..self.awake.len()).rev() {
            if draw(&mut self.all[self.awake[index]].1) {
                self.awake.swap_remove_index(index);
            }
        }
    }

    fn wake(&mut self, key: usize) -> &mut SceneEntity {
        self.awake.insert(key);
        &mut self.all[key].1
    }
}
