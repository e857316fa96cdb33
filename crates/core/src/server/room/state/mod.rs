//! A room's state: its entities, with their owners and ids.
//!
//! This is plain data. It knows nothing of channels, sessions or views, and sends nothing. An edit
//! returns a [`Change`], for the room to replicate.

mod authority;
mod entity;
mod lifetimes;
mod lists;
mod ownership;
mod parents;
mod riders;
mod simulated;
mod speed_check;
#[cfg(test)]
mod tests;
mod timeline;
mod writes;

use std::collections::BTreeSet;
use std::ops::Index;

use panzer_schema::model::{StructDef, Tenure};
use rustc_hash::FxHashMap;
use slotmap::SlotMap;

pub(crate) use self::entity::{Entity, Spawn};
use self::lifetimes::Lifetimes;
use self::riders::Riders;
use self::timeline::Timeline;
use self::writes::EntityMut;
pub(crate) use self::writes::{Change, OwnerUpdate, plausible_time};
use crate::changes::Set;
use crate::groups::Groups;
use crate::limits::MAX_REWIND_S;
use crate::publisher::ReadTime;
use crate::server::keys::EntityKey;
use crate::time::{Seconds, to_wire_time};
use crate::wire::catalog::Catalog;
use crate::{ClientId, EntityId};

/// One client's entities.
#[derive(Debug, Default)]
struct Owned {
    /// Longest owned first.
    entities: Vec<EntityKey>,
    /// Those that it has asked to despawn. They go at the next update.
    despawning: Vec<EntityKey>,
}

/// The entities that need each kind of periodic work, so that no update has to visit them all.
#[derive(Debug, Default)]
struct WorkLists {
    /// Those with a group that the server writes and may have to publish.
    unsettled: BTreeSet<EntityKey>,
    /// Those of them with a write that its `@rate` is holding back.
    throttled: BTreeSet<EntityKey>,
    /// Those that are going faster than their `@max-speed`, on credit.
    dashing: BTreeSet<EntityKey>,
    simulated: BTreeSet<EntityKey>,
}

impl WorkLists {
    fn remove(&mut self, key: EntityKey) {
        for list in
            [&mut self.unsettled, &mut self.throttled, &mut self.dashing, &mut self.simulated]
        {
            list.remove(&key);
        }
    }
}

#[derive(Debug)]
pub(crate) struct State {
    name: String,
    catalog: Catalog,
    read_time: ReadTime,
    entities: SlotMap<EntityKey, Entity>,
    keys: FxHashMap<EntityId, EntityKey>,
    owners: FxHashMap<ClientId, Owned>,
    /// How many times an entity has gone to a client.
    grants: u64,
    /// How many entities are persistent, and were made by clients.
    persistent_count: usize,
    /// The entities that have been edited or moving since [`Self::sleep_resting`].
    awake: Set<EntityKey>,
    work: WorkLists,
    riders: Riders,
    lifetimes: Lifetimes,
    timeline: Timeline,
}

impl State {
    pub fn new(name: &str, catalog: Catalog, read_time: ReadTime) -> Self {
        Self {
            name: name.to_owned(),
            catalog,
            read_time,
            entities: SlotMap::with_key(),
            keys: FxHashMap::default(),
            owners: FxHashMap::default(),
            grants: 0,
            persistent_count: 0,
            awake: Set::default(),
            work: WorkLists::default(),
            riders: Riders::default(),
            lifetimes: Lifetimes::default(),
            timeline: Timeline::default(),
        }
    }

    /// The room's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The instant at which entities are read and changed.
    pub fn now(&self) -> Seconds {
        self.read_time.now
    }

    pub fn read_time(&self) -> ReadTime {
        self.read_time
    }

    pub fn advance(&mut self, now: Seconds) {
        self.read_time = ReadTime { now, before: self.read_time.now };
    }

    /// Finds an entity, even one whose lifetime has ended.
    pub fn key(&self, id: EntityId) -> Option<EntityKey> {
        self.keys.get(&id).copied()
    }

    /// Finds an entity, unless its lifetime has ended.
    pub fn living(&self, id: EntityId) -> Option<EntityKey> {
        self.key(id).filter(|&key| !self.entities[key].has_ended())
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = EntityKey> {
        self.entities.keys()
    }

    pub fn living_count(&self) -> usize {
        self.entities.len() - self.lifetimes.ended()
    }

    /// How many persistent entities clients have made.
    pub fn persistent_count(&self) -> usize {
        self.persistent_count
    }

    pub fn def(&self, key: EntityKey) -> &StructDef {
        self.catalog.def(self.entities[key].kind())
    }

    /// A client's entities, longest owned first.
    pub fn owned(&self, client: ClientId) -> &[EntityKey] {
        self.owners.get(&client).map_or(&[], |owned| &owned.entities)
    }

    /// The entity that a client has owned longest, of those that have a position and are not shared.
    pub fn avatar(&self, client: ClientId) -> Option<EntityKey> {
        let suits =
            |def: &StructDef| !def.position.is_empty() && def.traits.tenure < Tenure::Shared;
        self.owned(client).iter().copied().find(|&key| suits(self.def(key)))
    }

    /// Whether an entity goes to the server when its owner leaves. A client's pending spawn does not.
    pub fn outlasts_owner(&self, key: EntityKey) -> bool {
        let entity = &self.entities[key];
        self.def(key).traits.tenure >= Tenure::Persistent
            && (!entity.is_pending() || entity.id().is_the_servers() || entity.is_loaded)
    }

    pub fn edit(&mut self, key: EntityKey) -> EntityMut<'_> {
        let entity = &mut self.entities[key];
        let def = self.catalog.def(entity.kind());
        self.awake.insert(key);
        if def.traits.parent.is_some() {
            self.riders.mark_stale(key);
        }
        EntityMut { def, entity, read_time: self.read_time }
    }

    /// Adds an entity, whose spawn is pending.
    pub fn insert(&mut self, spawn: Spawn) -> EntityKey {
        let (id, kind, owner) = (spawn.id, spawn.kind, spawn.owner);
        let key = self.entities.insert(Entity::new(spawn, self.now()));
        let all = Groups::all_of(self.def(key));
        self.edit(key).count_samples(all);
        self.entities[key].restart_edits(self.catalog.def(kind));
        self.keys.insert(id, key);
        self.persistent_count += usize::from(self.counts_as_persistent(key));
        self.work.unsettled.insert(key);
        self.add_to_owner(key, owner);
        let traits = &self.catalog.def(kind).traits;
        if traits.simulated.is_some() {
            self.work.simulated.insert(key);
        }
        if let Some(lifetime) = traits.lifetime {
            self.set_end(key, self.entities[key].sample(0).time + lifetime);
        }
        key
    }

    /// Notes that an entity comes from a save, with so much of its lifetime left.
    pub fn mark_loaded(&mut self, key: EntityKey, seconds_left: Option<Seconds>) {
        self.entities[key].is_loaded = true;
        if let Some((ends_at, left)) = self.entities[key].ends_at().zip(seconds_left) {
            self.lifetimes.remove(key, ends_at);
            self.set_end(key, self.now() + left);
        }
    }

    /// Whether its owner has asked to despawn it.
    pub fn is_despawning(&self, key: EntityKey) -> bool {
        let owned = self.entities[key].owner().and_then(|owner| self.owners.get(&owner));
        owned.is_some_and(|owned| owned.despawning.contains(&key))
    }

    /// Ends the pending state of a spawn. Returns the groups that have new samples.
    pub fn confirm_spawn(&mut self, key: EntityKey) -> Groups {
        self.start_simulation(key);
        self.entities[key].is_pending = false;
        self.edit(key).publish_simulation(false)
    }

    /// Dates a pending spawn later, if the rules have taken long since they made it. Returns the
    /// groups that have new samples.
    pub fn postpone(&mut self, key: EntityKey) -> Groups {
        let Some(delay) = self.edit(key).postpone() else { return Groups::default() };
        if let Some(ends_at) = self.entities[key].ends_at() {
            self.lifetimes.remove(key, ends_at);
            self.set_end(key, ends_at + delay);
        }
        Groups::all_of(self.def(key))
    }

    pub fn remove(&mut self, key: EntityKey) {
        self.remove_from_owner(key);
        self.orphan_riders_of(key);
        self.persistent_count -= usize::from(self.counts_as_persistent(key));
        let Some(entity) = self.entities.remove(key) else { return };
        if let Some(ends_at) = entity.ends_at() {
            self.lifetimes.remove(key, ends_at);
        }
        self.keys.remove(&entity.id());
        self.awake.swap_remove(&key);
        self.riders.remove(key, entity.indexed_parent);
        self.work.remove(key);
    }

    /// Ends an entity whose lifetime is over. It is kept a little longer, for lag compensation.
    pub fn end_next_lifetime(&mut self) -> Option<EntityKey> {
        let key = self.lifetimes.due(self.now()).find(|&key| !self.has_ticks_left(key))?;
        self.lifetimes.end(key, self.entities[key].ends_at?);
        self.remove_from_owner(key);
        self.orphan_riders_of(key);
        self.awake.insert(key);
        self.entities[key].has_ended = true;
        self.work.remove(key);
        Some(key)
    }

    /// An entity that ended too long ago for any event to be rewound to it.
    pub fn next_expired(&self) -> Option<EntityKey> {
        self.lifetimes.ended_by(self.now() - MAX_REWIND_S)
    }

    /// Stops counting an entity as a client's, ahead of its removal. Returns whether it was theirs.
    pub fn begin_despawn(&mut self, client: ClientId, key: EntityKey) -> bool {
        let Some(owned) = self.owners.get_mut(&client) else { return false };
        let Some(index) = owned.entities.iter().position(|&it| it == key) else { return false };
        owned.despawning.push(owned.entities.remove(index));
        true
    }

    /// Forgets a client, and returns its entities for the caller to remove.
    pub fn remove_owner(&mut self, client: ClientId) -> Vec<EntityKey> {
        let Owned { entities, despawning } = self.owners.remove(&client).unwrap_or_default();
        [despawning, entities].concat()
    }

    /// Gives an entity to a client, who may have `taken` it, or to the server. Returns the groups
    /// that have new samples.
    pub fn transfer(&mut self, key: EntityKey, owner: Option<ClientId>, taken: bool) -> Groups {
        self.remove_from_owner(key);
        self.add_to_owner(key, owner);
        self.work.unsettled.insert(key);
        self.edit(key).change_owner(owner, taken)
    }

    pub fn apply_owner_update(&mut self, key: EntityKey, update: OwnerUpdate) -> Change {
        let change = self.edit(key).apply_owner_update(update);
        if self.entities[key].speed_check.is_dashing() {
            self.work.dashing.insert(key);
        }
        change
    }

    /// The entities that are going faster than their `@max-speed`.
    pub fn dashing(&mut self) -> Vec<EntityKey> {
        self.work.dashing.retain(|&key| self.entities[key].speed_check.is_dashing());
        self.work.dashing.iter().copied().collect()
    }

    /// Publishes the groups of an entity that the server writes, if they need it or `fixed_tick`.
    pub fn publish(&mut self, key: EntityKey, fixed_tick: bool) -> Groups {
        let mut entity = self.edit(key);
        let published = entity.publish(fixed_tick);
        let (is_settled, is_throttled) = (entity.is_settled(fixed_tick), entity.is_throttled());
        let WorkLists { unsettled, throttled, .. } = &mut self.work;
        for (list, belongs) in [(unsettled, !is_settled), (throttled, is_throttled)] {
            match belongs {
                true => list.insert(key),
                false => list.remove(&key),
            };
        }
        published
    }

    /// The entities for which [`Self::publish`] may have work.
    pub fn unsettled(&self) -> Vec<EntityKey> {
        self.work.unsettled.iter().copied().collect()
    }

    /// Takes the list of entities with a write that its `@rate` is holding back.
    pub fn take_throttled(&mut self) -> BTreeSet<EntityKey> {
        std::mem::take(&mut self.work.throttled)
    }

    /// The entities of the kinds that are simulated.
    pub fn simulated(&self) -> Vec<EntityKey> {
        self.work.simulated.iter().copied().collect()
    }

    /// The entities that may read differently than at the last [`Self::sleep_resting`].
    pub fn awake(&self) -> impl Iterator<Item = EntityKey> {
        self.awake.iter().copied()
    }

    /// Lets the entities that are at rest sleep. They cost nothing until they are next edited.
    pub fn sleep_resting(&mut self) {
        self.awake.retain(|&key| {
            let entity = &self.entities[key];
            !entity.is_resting(self.catalog.def(entity.kind()), self.read_time)
        });
        self.awake.shrink_to(4 * self.awake.len() + 64);
    }

    fn counts_as_persistent(&self, key: EntityKey) -> bool {
        self.def(key).traits.tenure >= Tenure::Persistent
            && !self.entities[key].id().is_the_servers()
    }

    fn set_end(&mut self, key: EntityKey, time: Seconds) {
        self.entities[key].ends_at = Some(to_wire_time(time));
        self.lifetimes.add(key, to_wire_time(time));
    }

    fn add_to_owner(&mut self, key: EntityKey, owner: Option<ClientId>) {
        if let Some(owner) = owner {
            self.grants += 1;
            self.entities[key].owned_since = self.grants;
            self.owners.entry(owner).or_default().entities.push(key);
        }
    }

    fn remove_from_owner(&mut self, key: EntityKey) {
        let owner = self.entities[key].owner();
        if let Some(owned) = owner.and_then(|owner| self.owners.get_mut(&owner)) {
            owned.entities.retain(|&it| it != key);
            owned.despawning.retain(|&it| it != key);
        }
    }
}

impl Index<EntityKey> for State {
    type Output = Entity;

    fn index(&self, key: EntityKey) -> &Entity {
        &self.entities[key]
    }
}
