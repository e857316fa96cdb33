//! Saving, loading and recording a room.

use std::collections::BTreeMap;
use std::path::Path;

use super::Server;
use crate::{EntityId, Error};

impl Server {
    /// All that a room holds, as bytes for [`load`](Self::load). They include its secrets, but no ticket.
    pub fn save(&self, room: &str) -> Result<Vec<u8>, Error> {
        self.core.save(room)
    }

    /// Fills a room from a save, or from the end of a recording, with the same entity ids. The room must be new, or have no
    /// entities. [`RoomLoaded`](crate::ServerEvent::RoomLoaded) follows.
    ///
    /// Fields are matched by name. An owner is matched by its ticket or its token's player, and an absent
    /// one's place is held until the [timeout](crate::ServerConfig::timeout).
    ///
    /// It changes nothing if it fails: for a damaged file, for data that the schema has no place for, or for an
    /// id that is in use.
    pub fn load(&mut self, room: &str, save: &[u8]) -> Result<(), Error> {
        self.core.load(room, save, false).map(drop)
    }

    /// Like [`load`](Self::load), but gives every entity a new id, and returns each old one with that. Riders keep
    /// their parents. Any other field that holds an id is the game's to change.
    pub fn load_renumbered(
        &mut self,
        room: &str,
        save: &[u8],
    ) -> Result<BTreeMap<EntityId, EntityId>, Error> {
        self.core.load(room, save, true)
    }

    /// Records a room for a [`Replay`](crate::Replay), until it closes or is recorded to another file. A file
    /// that has anything in it is never replaced. If writing fails later, that is logged and the match goes on.
    pub fn record(&mut self, room: &str, path: impl AsRef<Path>) -> Result<(), Error> {
        self.recordings.record(&mut self.core, room, path.as_ref())
    }

    /// Whether it keeps a state, and could not write that the last time.
    #[doc(hidden)]
    pub fn has_unsaved_state(&self) -> bool {
        self.state.as_ref().is_some_and(|state| state.has_failed())
    }

    /// Saves the state as it is now, if it keeps one.
    pub(super) fn save_state(&mut self) {
        if let Some(state) = &mut self.state {
            state.save_and_wait(&self.core);
        }
    }
}
