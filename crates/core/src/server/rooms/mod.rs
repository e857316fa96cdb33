//! Rooms, their members and their entities. Nothing here knows of links or sends anything: a
//! change is returned, for the caller to pass on.

mod authority;
mod edit;
mod entity;
mod grid;
mod handover;
mod history;
mod lifetimes;
mod places;
mod riders;
mod room;
mod simulating;
mod simulation;
mod speed;
#[cfg(test)]
mod tests;
mod urgency;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;

use panzer_schema::model::{Role, StructDef, Tenure};
use rustc_hash::FxHashMap;
use slotmap::{SecondaryMap, SlotMap};

use self::edit::EntityMut;
pub(super) use self::edit::{Change, Claim, believable};
pub(super) use self::entity::{Birth, Entity};
pub(super) use self::history::{HISTORY, Past};
use self::lifetimes::Lifetimes;
use self::places::Places;
use self::riders::Riders;
pub(super) use self::room::Room;
use super::keys::{EntityKey, RoomKey, SessionKey, Slot, Who};
use crate::catalog::{Catalog, Groups};
use crate::limits::MAX_REWIND_S;
use crate::publisher::ReadTime;
use crate::time::{Seconds, to_wire_time};
use crate::{EntityId, EntityRef, Error};

/// A session's place in a room.
#[derive(Debug)]
struct Member {
    room: RoomKey,
    /// Its place among all who have ever joined a room.
    seniority: u64,
    /// Longest owned first.
    owned: Vec<EntityKey>,
    /// What it has asked to despawn, and is still there until the next tick.
    given_up: Vec<EntityKey>,
}

#[derive(Debug)]
pub(super) struct Rooms {
    catalog: Catalog,
    read_time: ReadTime,
    /// Whether the server's groups are published at their full rate, news or not.
    fixed_tick: bool,
    rooms: SlotMap<RoomKey, Room>,
    room_keys: BTreeMap<String, RoomKey>,
    members: SecondaryMap<SessionKey, Member>,
    entities: SlotMap<EntityKey, Entity>,
    entity_keys: FxHashMap<EntityId, EntityKey>,
    /// Entities whose server-written groups may have news.
    restless: BTreeSet<EntityKey>,
    /// Those of them with a write that its rate is holding back.
    held_back: BTreeSet<EntityKey>,
    /// Entities that are going faster than their `@max-speed`, on credit.
    dashing: BTreeSet<EntityKey>,
    /// Entities of the kinds that are simulated.
    simulated: BTreeSet<EntityKey>,
    riders: Riders,
    places: Places,
    lifetimes: Lifetimes,
    last_spawned: EntityId,
    joins: u64,
}

impl Rooms {
    pub fn new(catalog: Catalog, fixed_tick: bool, view_radius: Option<f64>) -> Self {
        Self {
            catalog,
            read_time: ReadTime::default(),
            fixed_tick,
            rooms: SlotMap::with_key(),
            room_keys: BTreeMap::new(),
            members: SecondaryMap::new(),
            entities: SlotMap::with_key(),
            entity_keys: FxHashMap::default(),
            restless: BTreeSet::new(),
            held_back: BTreeSet::new(),
            dashing: BTreeSet::new(),
            simulated: BTreeSet::new(),
            riders: Riders::default(),
            places: Places::new(view_radius),
            lifetimes: Lifetimes::default(),
            last_spawned: EntityId::base(None),
            joins: 0,
        }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The instant at which entities are read and changed.
    pub fn now(&self) -> Seconds {
        self.read_time.now
    }

    pub fn advance(&mut self, now: Seconds) {
        self.read_time = ReadTime { now, before: self.read_time.now };
    }

    pub fn read_time(&self) -> ReadTime {
        self.read_time
    }

    pub fn room_key(&self, name: &str) -> Option<RoomKey> {
        self.room_keys.get(name).copied()
    }

    /// A room, unless it has closed.
    pub fn get(&self, key: RoomKey) -> Option<&Room> {
        self.rooms.get(key)
    }

    pub fn named(&self, name: &str) -> Option<&Room> {
        self.room_key(name).map(|key| &self.rooms[key])
    }

    /// In order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.room_keys.keys().map(String::as_str)
    }

    /// The rooms that have members.
    pub fn occupied(&self) -> impl Iterator<Item = RoomKey> {
        self.rooms.iter().filter(|(_, room)| !room.members.is_empty()).map(|(key, _)| key)
    }

    /// The room with this name, which is made if need be.
    pub fn open(&mut self, name: &str, made_by_server: bool) -> RoomKey {
        let key = self.room_keys.entry(name.to_owned());
        *key.or_insert_with(|| self.rooms.insert(Room::new(name, made_by_server)))
    }

    /// Removes a room that has nothing left in it.
    pub fn close(&mut self, key: RoomKey) -> Option<Room> {
        self.rooms.remove(key).inspect(|room| _ = self.room_keys.remove(room.name()))
    }

    pub fn join(&mut self, session: SessionKey, room: RoomKey) {
        self.rooms[room].members.insert(session);
        self.joins += 1;
        self.rooms[room].by_seniority.insert(self.joins, session);
        let member =
            Member { room, seniority: self.joins, owned: Vec::new(), given_up: Vec::new() };
        self.members.insert(session, member);
    }

    pub fn set_leader(&mut self, room: RoomKey, leader: Option<Who>) {
        self.rooms[room].leader = leader;
    }

    /// Takes all that a member owns off its lists, for the caller to remove.
    pub fn disown(&mut self, member: SessionKey) -> Vec<EntityKey> {
        let Member { owned, given_up, .. } = &mut self.members[member];
        [given_up, owned].map(std::mem::take).concat()
    }

    /// Takes a session that owns nothing out of its room.
    pub fn leave(&mut self, session: SessionKey) {
        let Some(member) = self.members.remove(session) else { return };
        self.places.remove_view(session);
        self.rooms[member.room].members.remove(&session);
        self.rooms[member.room].by_seniority.remove(&member.seniority);
    }

    pub fn room_of(&self, member: SessionKey) -> RoomKey {
        self.members[member].room
    }

    /// A member's entities, longest owned first.
    pub fn owned(&self, member: SessionKey) -> &[EntityKey] {
        &self.members[member].owned
    }

    /// The entity that a member has owned longest, of those that are somewhere and not shared.
    pub fn avatar(&self, member: SessionKey) -> Option<EntityKey> {
        let suits =
            |def: &StructDef| !def.position.is_empty() && def.traits.tenure < Tenure::Shared;
        self.owned(member).iter().copied().find(|&key| suits(self.def(key)))
    }

    /// Whether an entity goes to the server when its owner leaves. One that nobody has seen does not.
    pub fn outlasts_owner(&self, key: EntityKey) -> bool {
        self.def(key).traits.tenure >= Tenure::Persistent
            && (self.entities[key].is_revealed() || !self.is_lasting(key))
    }

    fn is_lasting(&self, key: EntityKey) -> bool {
        self.def(key).traits.tenure >= Tenure::Persistent
            && !self.entities[key].id().is_the_servers()
    }

    /// Stops counting an entity as a member's, ahead of its removal. Returns whether it was.
    pub fn give_up(&mut self, member: SessionKey, key: EntityKey) -> bool {
        let Member { owned, given_up, .. } = &mut self.members[member];
        let index = owned.iter().position(|&owned| owned == key);
        given_up.extend(index.map(|index| owned.remove(index)));
        index.is_some()
    }

    pub fn key(&self, id: EntityId) -> Result<EntityKey, Error> {
        self.entity_keys.get(&id).copied().ok_or(Error::NoSuchEntity(id))
    }

    pub fn def(&self, key: EntityKey) -> &StructDef {
        self.catalog.def(self.entities[key].kind())
    }

    /// An entity's `@priority`.
    pub fn priority(&self, key: EntityKey) -> f64 {
        match self.def(key).role {
            Role::Entity { priority, .. } => priority,
            Role::Event { .. } | Role::Record => 0.0,
        }
    }

    pub fn entity_count(&self) -> usize {
        self.entities.len() - self.lifetimes.ended()
    }

    /// An entity as it is now.
    pub fn view(&self, key: EntityKey) -> EntityRef<'_> {
        let entity = &self.entities[key];
        let (id, kind, owner) = (entity.id(), entity.kind(), entity.owner_id());
        let bytes = self.in_world(key, entity.record(self.def(key), self.read_time)).into();
        EntityRef { catalog: &self.catalog, id, kind, owner, bytes }
    }

    /// An entity as it was last published.
    pub fn newest(&self, key: EntityKey) -> EntityRef<'_> {
        EntityRef {
            bytes: self.in_world(key, self.entities[key].newest().to_vec()).into(),
            ..self.view(key)
        }
    }

    pub fn edit(&mut self, key: EntityKey) -> EntityMut<'_> {
        let entity = &mut self.entities[key];
        let def = self.catalog.def(entity.kind());
        self.places.wake(key);
        if def.traits.parent.is_some() {
            self.riders.doubt(key);
        }
        EntityMut { def, entity, read_time: self.read_time }
    }

    pub fn add_viewer(&mut self, key: EntityKey, session: SessionKey, slot: Slot) {
        self.entities[key].viewers.insert(session, slot);
    }

    pub fn remove_viewer(&mut self, key: EntityKey, session: SessionKey) {
        self.entities[key].viewers.remove(&session);
    }

    /// An id for an entity of the server's own.
    pub fn next_id(&mut self) -> EntityId {
        self.last_spawned = self.last_spawned.next();
        while self.entity_keys.contains_key(&self.last_spawned) {
            self.last_spawned = self.last_spawned.next();
        }
        self.last_spawned
    }

    pub fn insert(&mut self, birth: Birth, room: RoomKey) -> EntityKey {
        let (id, owner) = (birth.id, birth.owner);
        let key = self.entities.insert(Entity::new(birth, room, self.read_time.now));
        let all = Groups::matching(self.def(key), |_| true);
        self.edit(key).note(all);
        self.entity_keys.insert(id, key);
        self.rooms[room].entities.insert(key);
        self.rooms[room].lasting += usize::from(self.is_lasting(key));
        self.restless.insert(key);
        self.list_as_owned(key, owner);
        let traits = &self.catalog.def(self.entities[key].kind()).traits;
        self.simulated.extend(traits.simulated.as_ref().map(|_| key));
        if let Some(lifetime) = traits.lifetime {
            self.end_at(key, self.entities[key].publisher.sample(0).time + lifetime);
        }
        key
    }

    /// Dates a spawn of the rules' later, if they have taken long since and nobody has seen it.
    pub fn postpone(&mut self, key: EntityKey) {
        let delay = self.edit(key).postpone();
        if let Some((delay, ends_at)) = delay.zip(self.entities[key].ends_at()) {
            self.lifetimes.remove(key, ends_at);
            self.end_at(key, ends_at + delay);
        }
    }

    fn end_at(&mut self, key: EntityKey, time: Seconds) {
        self.entities[key].ending = Some((to_wire_time(time), false));
        self.lifetimes.add(key, to_wire_time(time));
    }

    pub fn remove(&mut self, key: EntityKey) {
        self.unlist_as_owned(key);
        self.strand_riders_of(key);
        let was_lasting = self.is_lasting(key);
        let Some(entity) = self.entities.remove(key) else { return };
        self.rooms[entity.room()].lasting -= usize::from(was_lasting);
        entity.ends_at().inspect(|&time| self.lifetimes.remove(key, time));
        self.entity_keys.remove(&entity.id());
        self.places.remove(key, entity.id());
        self.riders.remove(key, &entity);
        self.rooms[entity.room()].entities.remove(&key);
        for set in [&mut self.restless, &mut self.held_back, &mut self.dashing, &mut self.simulated]
        {
            set.remove(&key);
        }
    }

    /// An entity whose lifetime is over. It leaves every list but its room's and its viewers'.
    pub fn next_ended(&mut self) -> Option<EntityKey> {
        let key = self.lifetimes.next_ended(self.read_time.now)?;
        self.unlist_as_owned(key);
        self.strand_riders_of(key);
        self.places.wake(key);
        self.entities[key].ending.iter_mut().for_each(|(_, has_ended)| *has_ended = true);
        for set in [&mut self.restless, &mut self.held_back, &mut self.dashing, &mut self.simulated]
        {
            set.remove(&key);
        }
        Some(key)
    }

    /// One that ended too long ago for any event to speak of it.
    pub fn next_forgotten(&self) -> Option<EntityKey> {
        self.lifetimes.ended_by(self.read_time.now - MAX_REWIND_S)
    }

    /// Takes an owner's update.
    pub fn take(&mut self, key: EntityKey, claim: Claim) -> Change {
        let change = self.edit(key).take(claim);
        if self.entities[key].speed_check.is_dashing() {
            self.dashing.insert(key);
        }
        change
    }

    /// The entities that may have to be reined in.
    pub fn dashing(&mut self) -> Vec<EntityKey> {
        self.dashing.retain(|&key| self.entities[key].speed_check.is_dashing());
        self.dashing.iter().copied().collect()
    }

    /// Gives an entity to a member of its room, or to the server. The member may have `taken` it,
    /// after its packet with that number.
    pub fn transfer(&mut self, key: EntityKey, heir: Option<Who>, taken: Option<i64>) {
        self.unlist_as_owned(key);
        self.list_as_owned(key, heir);
        self.edit(key).hand_over(heir, taken);
        self.restless.insert(key);
    }

    /// Publishes whatever is news in the groups of an entity that the server writes.
    pub fn publish(&mut self, key: EntityKey) -> Groups {
        let fixed_tick = self.fixed_tick;
        let mut entity = self.edit(key);
        let news = entity.publish(fixed_tick);
        let (settled, held_back) = (entity.is_settled(fixed_tick), entity.is_held_back());
        for (set, is_in) in [(&mut self.restless, !settled), (&mut self.held_back, held_back)] {
            _ = if is_in { set.insert(key) } else { set.remove(&key) };
        }
        news
    }

    /// The entities for which [`Self::publish`] may find news.
    pub fn restless(&self) -> Vec<EntityKey> {
        self.restless.iter().copied().collect()
    }

    /// Takes the list of entities with a write that has not been published.
    pub fn take_held_back(&mut self) -> BTreeSet<EntityKey> {
        std::mem::take(&mut self.held_back)
    }

    fn list_as_owned(&mut self, key: EntityKey, owner: Option<Who>) {
        if let Some(owner) = owner {
            self.members[owner.session].owned.push(key);
        }
    }

    fn unlist_as_owned(&mut self, key: EntityKey) {
        let owner = self.entities[key].owner();
        if let Some(member) = owner.and_then(|owner| self.members.get_mut(owner.session)) {
            member.owned.retain(|&owned| owned != key);
            member.given_up.retain(|&owned| owned != key);
        }
    }
}

impl Index<RoomKey> for Rooms {
    type Output = Room;

    fn index(&self, key: RoomKey) -> &Room {
        &self.rooms[key]
    }
}

impl Index<EntityKey> for Rooms {
    type Output = Entity;

    fn index(&self, key: EntityKey) -> &Entity {
        &self.entities[key]
    }
}
