//! Rules that build their world at the start must not build it again in a room that was restored.
//!
//! So before the first update, a spawn there gives an entity that an earlier start spawned: one of that kind with
//! the same first values, or else the next of that kind, since rules may choose values at random.

use std::collections::{BTreeMap, VecDeque};

use panzer_schema::model::StructDef;

use super::Server;
use super::keys::RoomKey;
use crate::save::StartupSpawn;
use crate::wire::catalog::Kind;
use crate::{EntityId, Error};

/// For each room and kind.
pub(super) type StartupMatches = BTreeMap<(RoomKey, Kind), Matching>;

/// Pairs this start's spawns with those of earlier ones.
#[derive(Debug, Default)]
pub(super) struct Matching {
    earlier: Vec<(EntityId, Pairing)>,
    /// By their first values, the indices of those that no spawn with the same values has had.
    by_values: BTreeMap<u32, VecDeque<usize>>,
    /// None before this index is free.
    first_free: usize,
    /// The records of spawns that turned out to have been given another's entity.
    displaced: Vec<Vec<u8>>,
}

#[derive(Debug, PartialEq)]
enum Pairing {
    Free,
    ByValues,
    /// With the spawn's record.
    ByOrder(Vec<u8>),
}

impl Matching {
    fn new(earlier: &[StartupSpawn]) -> Self {
        let mut matching = Self::default();
        for (index, spawn) in earlier.iter().enumerate() {
            matching.earlier.push((EntityId::new(spawn.id), Pairing::Free));
            matching.by_values.entry(spawn.values).or_default().push_back(index);
        }
        matching
    }

    fn pair_by_values(&mut self, values: u32) -> Option<EntityId> {
        let (id, pairing) = &mut self.earlier[self.by_values.get_mut(&values)?.pop_front()?];
        if let Pairing::ByOrder(record) = std::mem::replace(pairing, Pairing::ByValues) {
            self.displaced.push(record);
        }
        Some(*id)
    }

    fn pair_by_order(&mut self, record: &[u8]) -> Option<EntityId> {
        self.first_free +=
            self.earlier[self.first_free..].iter().take_while(|it| it.1 != Pairing::Free).count();
        let (id, pairing) = self.earlier.get_mut(self.first_free)?;
        *pairing = Pairing::ByOrder(record.into());
        Some(*id)
    }
}

impl Server {
    /// Spawns the record in `scratch` for the rules, unless an earlier start has.
    pub(super) fn spawn_once(&mut self, room: RoomKey, kind: Kind) -> Result<EntityId, Error> {
        if self.has_started || self.run == 0 {
            return self.spawn_anew(room, kind);
        }
        let def = self.catalog.def(kind);
        let earlier = self.rooms[room].startup_spawns.get(&def.name).map_or(&[][..], Vec::as_slice);
        let matching =
            self.startup_matches.entry((room, kind)).or_insert_with(|| Matching::new(earlier));
        let found = matching.pair_by_values(hash_values(def, &self.scratch));
        match found.or_else(|| matching.pair_by_order(&self.scratch)) {
            Some(id) => Ok(id),
            None => self.spawn_and_remember(room, kind),
        }
    }

    /// Makes the entities of the spawns that were put among the earlier ones.
    pub(super) fn end_startup(&mut self) {
        self.has_started = true;
        for ((room, kind), mut matching) in std::mem::take(&mut self.startup_matches) {
            for record in std::mem::take(&mut matching.displaced) {
                if matching.pair_by_order(&record).is_none() {
                    self.scratch = record;
                    self.spawn_and_remember(room, kind).ok();
                }
            }
        }
    }

    fn spawn_and_remember(&mut self, room: RoomKey, kind: Kind) -> Result<EntityId, Error> {
        let def = self.catalog.def(kind);
        let (name, values) = (def.name.clone(), hash_values(def, &self.scratch));
        let id = self.spawn_anew(room, kind)?;
        self.rooms[room]
            .startup_spawns
            .entry(name)
            .or_default()
            .push(StartupSpawn { id: id.get(), values });
        Ok(id)
    }

    fn spawn_anew(&mut self, room: RoomKey, kind: Kind) -> Result<EntityId, Error> {
        let id = self.rooms.next_id();
        self.rooms[room].spawn(id, kind, &mut self.scratch)?;
        self.collect_output(room);
        Ok(id)
    }
}

/// It leaves out the fields that have their defaults, so that it stays the same as the schema grows.
fn hash_values(def: &StructDef, record: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for leaf in def.leaves.iter().filter(|leaf| !leaf.same(record, &def.defaults)) {
        hasher.update(leaf.path.as_bytes());
        hasher.update(&record[leaf.span()]);
    }
    hasher.finalize()
}
