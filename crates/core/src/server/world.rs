//! Rooms, and the entities in them.

use std::collections::{BTreeMap, BTreeSet};

use panzer_schema::model::{Role, StructDef};
use rustc_hash::FxHashMap;
use slab::Slab;

use super::entity::{Entity, Ledger};
use crate::catalog::{Catalog, Kind};
use crate::limits::MAX_ROOM_NAME;
use crate::source::Source;
use crate::time::Seconds;
use crate::{ClientId, EntityId, EntityRef, Error};

#[derive(Debug)]
pub(super) struct Room {
    pub name: String,
    /// Session keys.
    pub members: BTreeSet<usize>,
    /// Entity keys.
    pub entities: BTreeSet<usize>,
    /// Made by the server's own spawn, so that its entities keep it open.
    pub made_by_server: bool,
}

#[derive(Debug)]
pub(super) struct World {
    pub catalog: Catalog,
    pub now: Seconds,
    pub rooms: Slab<Room>,
    pub room_keys: BTreeMap<String, usize>,
    pub entities: Slab<Entity>,
    entity_keys: FxHashMap<EntityId, usize>,
    /// Entities whose server-written groups may have news.
    pub restless: BTreeSet<usize>,
    last_spawned: EntityId,
}

/// Says what is wrong with a room's name, if anything is.
pub fn check_room_name(name: &str) -> Result<(), Error> {
    if (1..=MAX_ROOM_NAME).contains(&name.len()) && !name.contains(char::is_control) {
        return Ok(());
    }
    let rule = format!("a room's name is 1 to {MAX_ROOM_NAME} bytes, with no control characters");
    Err(Error::Invalid(rule))
}

impl World {
    pub fn new(catalog: Catalog) -> Self {
        Self {
            catalog,
            now: 0.0,
            rooms: Slab::new(),
            room_keys: BTreeMap::new(),
            entities: Slab::new(),
            entity_keys: FxHashMap::default(),
            restless: BTreeSet::new(),
            last_spawned: EntityId::base(None),
        }
    }

    pub fn room(&self, name: &str) -> Option<&Room> {
        self.room_keys.get(name).map(|&key| &self.rooms[key])
    }

    /// The key of the room with this name, which is made if need be.
    pub fn open_room(&mut self, name: &str, made_by_server: bool) -> usize {
        *self.room_keys.entry(name.to_owned()).or_insert_with(|| {
            let (members, entities) = Default::default();
            self.rooms.insert(Room { name: name.to_owned(), members, entities, made_by_server })
        })
    }

    pub fn remove_room(&mut self, key: usize) -> Room {
        let room = self.rooms.remove(key);
        self.room_keys.remove(&room.name);
        room
    }

    pub fn key(&self, id: EntityId) -> Result<usize, Error> {
        self.entity_keys.get(&id).copied().ok_or(Error::NoSuchEntity(id))
    }

    pub fn def(&self, key: usize) -> &StructDef {
        self.catalog.def(self.entities[key].kind)
    }

    /// An entity and its struct, to change the one by the other.
    pub fn entity_mut(&mut self, key: usize) -> (&mut Entity, &StructDef) {
        let entity = &mut self.entities[key];
        let def = self.catalog.def(entity.kind);
        (entity, def)
    }

    pub fn next_server_id(&mut self) -> EntityId {
        self.last_spawned = self.last_spawned.next();
        while self.entity_keys.contains_key(&self.last_spawned) {
            self.last_spawned = self.last_spawned.next();
        }
        self.last_spawned
    }

    pub fn insert(
        &mut self,
        (id, kind): (EntityId, Kind),
        room: usize,
        owner: Option<ClientId>,
        source: Source,
    ) -> usize {
        let def = self.catalog.def(kind);
        let mut entity = Entity {
            id,
            kind,
            room,
            owner,
            source,
            ledgers: def.groups.iter().map(|_| Ledger::default()).collect(),
            viewers: Vec::new(),
            place: None,
            revealed: false,
            look: 0,
            speed_credit: f64::INFINITY,
        };
        (0..def.groups.len()).for_each(|group| entity.note_sample(def, group, self.now));
        let key = self.entities.insert(entity);
        self.entity_keys.insert(id, key);
        self.rooms[room].entities.insert(key);
        self.restless.insert(key);
        key
    }

    pub fn remove(&mut self, key: usize) -> Entity {
        let entity = self.entities.remove(key);
        self.entity_keys.remove(&entity.id);
        self.rooms[entity.room].entities.remove(&key);
        self.restless.remove(&key);
        entity
    }

    /// Brings an entity's place up to date. One that coasts moves with no update to say so.
    pub fn locate(&mut self, key: usize) {
        let now = self.now;
        let (entity, def) = self.entity_mut(key);
        let global = matches!(def.role, Role::Entity { global: true, .. });
        entity.place = if global { None } else { entity.position(def, now) };
    }

    /// An entity as it is now.
    pub fn view(&self, key: usize) -> EntityRef<'_> {
        let entity @ &Entity { id, kind, owner, .. } = &self.entities[key];
        let bytes = entity.record(self.def(key), self.now).into();
        EntityRef { catalog: &self.catalog, id, kind, owner, bytes }
    }
}
