//! A server's rooms, found by name or by one of their entities.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use super::keys::{EntityKey, RoomKey};
use super::quick_join::QuickJoinIndex;
use super::room::{Room, RoomConfig, VisibilityRules};
use crate::room_options::RoomOptions;
use crate::simulation::Functions;
use crate::{ClientId, EntityId, Error};

pub(super) struct Rooms {
    pub config: RoomConfig,
    rooms: SlotMap<RoomKey, Room>,
    by_name: BTreeMap<String, RoomKey>,
    pub by_entity: FxHashMap<EntityId, RoomKey>,
    /// The names of the rooms whose `RoomClosed` the rules have yet to poll.
    pub closing: BTreeSet<String>,
    /// Those that clients have opened in this update. Nobody else enters until the rules have had their
    /// chance to set the options.
    pub fresh: BTreeSet<String>,
    pub quick_join: QuickJoinIndex,
    /// The number in the name of the last room that a quick join opened.
    pub quick_opened: u64,
    /// With `records_all`, those that have opened in this update.
    pub unrecorded: Vec<RoomKey>,
    last_spawned: EntityId,
    /// The highest id of each client's among the entities that have been loaded.
    last_loaded: FxHashMap<ClientId, EntityId>,
}

impl Rooms {
    pub fn new(config: RoomConfig) -> Self {
        Self {
            config,
            rooms: SlotMap::with_key(),
            by_name: BTreeMap::new(),
            by_entity: FxHashMap::default(),
            closing: BTreeSet::new(),
            fresh: BTreeSet::new(),
            quick_join: QuickJoinIndex::default(),
            quick_opened: 0,
            unrecorded: Vec::new(),
            last_spawned: EntityId::base(None),
            last_loaded: FxHashMap::default(),
        }
    }

    pub fn contains(&self, key: RoomKey) -> bool {
        self.rooms.contains_key(key)
    }

    pub fn key(&self, name: &str) -> Option<RoomKey> {
        self.by_name.get(name).copied()
    }

    pub fn named(&self, name: &str) -> Option<&Room> {
        self.key(name).map(|key| &self.rooms[key])
    }

    /// In order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Room> {
        self.rooms.values()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (RoomKey, &mut Room)> {
        self.rooms.iter_mut()
    }

    /// The room with this name, which is made if need be.
    pub fn open(&mut self, name: &str) -> RoomKey {
        let entry = self.by_name.entry(name.to_owned());
        *entry.or_insert_with(|| {
            let key = self.rooms.insert(Room::new(name, &self.config));
            self.unrecorded.extend(self.config.settings.records_all.then_some(key));
            key
        })
    }

    pub fn remove(&mut self, key: RoomKey) -> Option<Room> {
        let room = self.rooms.remove(key)?;
        self.by_name.remove(room.name());
        self.quick_join.remove(key);
        Some(room)
    }

    pub fn change_options(&mut self, key: RoomKey, changes: RoomOptions) -> Result<(), Error> {
        let options = self.rooms[key].options().changed(changes)?;
        self.rooms[key].set_options(options);
        self.reindex(key);
        Ok(())
    }

    /// Brings the index for quick joins up to date with a room's members and options.
    pub fn reindex(&mut self, key: RoomKey) {
        let (room, options) = (&self.rooms[key], self.rooms[key].options());
        let is_open = options.is_listed()
            && !options.is_locked()
            && !options.has_password()
            && room.capacity().is_none_or(|most| room.member_count() < most);
        self.quick_join.remove(key);
        if let Some(info) = options.public_info().filter(|_| is_open) {
            self.quick_join.insert(key, room.member_count(), info);
        }
    }

    /// Finds an entity, even one whose lifetime has ended.
    pub fn locate(&self, id: EntityId) -> Option<(RoomKey, EntityKey)> {
        let room = *self.by_entity.get(&id)?;
        Some((room, self.rooms[room].state().key(id)?))
    }

    /// An id for an entity of the server's own.
    pub fn next_id(&mut self) -> EntityId {
        self.last_spawned = self.last_spawned.next();
        while self.by_entity.contains_key(&self.last_spawned) {
            self.last_spawned = self.last_spawned.next();
        }
        self.last_spawned
    }

    pub fn last_spawned(&self) -> EntityId {
        self.last_spawned
    }

    pub fn count_on_from(&mut self, id: EntityId) {
        self.last_spawned = id;
    }

    /// Keeps a loaded entity's id, and those before it, from being made again.
    pub fn skip_past(&mut self, id: EntityId) {
        let last = match id.creator() {
            Some(client) => self.last_loaded.entry(client).or_insert(id),
            None => &mut self.last_spawned,
        };
        *last = id.max(*last);
    }

    /// The id after which a client's spawns are clear of all loaded entities.
    pub fn last_loaded_by(&self, client: ClientId) -> EntityId {
        self.last_loaded.get(&client).copied().unwrap_or(EntityId::base(Some(client)))
    }

    /// Tells every room which kinds have a function now.
    pub fn share_functions(&mut self) {
        self.rooms.values_mut().for_each(|room| room.simulate(&self.config.functions));
    }

    /// The rooms, with the functions that their ticks need.
    pub fn with_functions(&mut self) -> (&Functions, &mut SlotMap<RoomKey, Room>) {
        (&self.config.functions, &mut self.rooms)
    }

    /// Changes the visibility rules of every room, now and to come.
    pub fn change_visibility(&mut self, change: impl Fn(&mut VisibilityRules)) {
        change(&mut self.config.visibility);
        for room in self.rooms.values_mut() {
            change(room.visibility_rules());
        }
    }
}

impl Index<RoomKey> for Rooms {
    type Output = Room;

    fn index(&self, key: RoomKey) -> &Room {
        &self.rooms[key]
    }
}

impl IndexMut<RoomKey> for Rooms {
    fn index_mut(&mut self, key: RoomKey) -> &mut Room {
        &mut self.rooms[key]
    }
}
