//! What a server's state has besides its rooms.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::file::require;
use super::room::{SavedRoom, SecretHash};
use crate::limits::MAX_TIME_S;
use crate::time::Seconds;
use crate::{ClientId, EntityId, Error};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedServer {
    /// How many times a server has started with this state.
    pub run: u32,
    pub time: Seconds,
    /// Seconds since 1970.
    pub wall_time: Seconds,
    /// Whether the server had stopped. If not, it may have gone on after this was saved.
    pub is_final: bool,
    /// The last that it gave out of each.
    pub last_client: u32,
    pub last_entity: u64,
    pub last_quick_room: u32,
    pub sessions: BTreeMap<u32, SavedSession>,
    /// One for each of the rooms that follow in the file.
    pub startup_spawns: Vec<StartupSpawns>,
}

/// For each kind, by name: what the rules spawned in a room before the server's first update, in order.
pub(crate) type StartupSpawns = BTreeMap<String, Vec<StartupSpawn>>;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct StartupSpawn {
    pub id: u64,
    /// A hash of those that it was given.
    pub values: u32,
}

/// What lets a running client resume.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedSession {
    pub secret: SecretHash,
    pub has_ticket: bool,
    pub schema_version: u16,
    pub last_spawned: Option<u64>,
    pub streams: StreamProgress,
}

/// How far the two reliable streams between a client and the server had got.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct StreamProgress {
    /// The run of the server in which they began.
    pub run: u32,
    /// The bytes of the client's stream that the server had acted on.
    pub read: u64,
    /// The length of the server's stream, if that had ended. A client that has it all has missed nothing.
    pub written: Option<u64>,
}

impl SavedServer {
    pub fn check(&self, rooms: &[SavedRoom]) -> Result<(), Error> {
        require(self.time.abs() <= MAX_TIME_S && self.wall_time.is_finite(), "its time is absurd")?;
        let is_counted = (self.last_client == 0 || ClientId::new(self.last_client).is_valid())
            && EntityId::new(self.last_entity).is_the_servers();
        let is_own = |(&client, session): (&u32, &SavedSession)| {
            session
                .last_spawned
                .is_none_or(|id| EntityId::new(id).is_made_by(ClientId::new(client)))
        };
        require(is_counted && self.sessions.iter().all(is_own), "its counters are wrong")?;
        let is_distinct = all_differ(rooms.iter().map(|room| &room.name))
            && all_differ(rooms.iter().flat_map(|room| &room.members).map(|it| it.id))
            && all_differ(rooms.iter().flat_map(|room| &room.entities).map(|it| it.id));
        require(is_distinct, "two of its rooms have the same name, client or entity")
    }
}

fn all_differ<T: Ord>(mut items: impl Iterator<Item = T>) -> bool {
    let mut seen = BTreeSet::new();
    items.all(|item| seen.insert(item))
}
