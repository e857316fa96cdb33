//! Saves: a room's state, or a whole server's, with the schema that it was made under.
//!
//! These files are users' data. The types in `room` and `server` are version 1 of the format as
//! `postcard` encodes them, so they must not change. `docs/saves.md` describes it.

mod conversion;
pub(crate) mod file;
mod room;
mod server;

use panzer_schema::Schema;

pub(crate) use self::conversion::convert;
pub use self::conversion::losses;
pub use self::file::FileKind;
use self::file::{Blocks, damaged};
pub(crate) use self::room::{
    Identity, SavedEntity, SavedMember, SavedOptions, SavedRoom, SecretHash, Visibility, hash,
};
pub(crate) use self::server::{
    SavedServer, SavedSession, StartupSpawn, StartupSpawns, StreamProgress,
};
use crate::time::Seconds;
use crate::wire::catalog::Catalog;
use crate::{ClientId, EntityId, EntityRef, Error, RoomInfo};

/// One room, or all of a server's, at one instant.
#[derive(Debug)]
pub struct Save {
    pub(crate) catalog: Catalog,
    pub(crate) rooms: Vec<SavedRoom>,
    /// If it is a server's state.
    pub(crate) server: Option<SavedServer>,
}

impl Save {
    pub(crate) fn of_room(catalog: &Catalog, room: SavedRoom) -> Self {
        Self { catalog: catalog.clone(), rooms: vec![room], server: None }
    }

    /// Reads and checks a save or a state.
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        let kind = FileKind::of(bytes)?;
        if kind == FileKind::Recording {
            return Err(Error::Invalid("the file is a recording".into()));
        }
        let (schema, mut blocks) = Blocks::open(bytes)?;
        let server: Option<SavedServer> =
            (kind == FileKind::State).then(|| blocks.decode_next()).transpose()?;
        let count = server.as_ref().map_or(1, |server| server.startup_spawns.len());
        let rooms = (0..count).map(|_| blocks.decode_next()).collect::<Result<_, _>>()?;
        if !blocks.is_at_end() {
            return Err(damaged("it goes on after its last room"));
        }
        let mut save = Self { catalog: Catalog::new(schema), rooms, server };
        save.rooms.iter_mut().try_for_each(|room| room.check(&save.catalog))?;
        save.server.as_ref().map(|server| server.check(&save.rooms)).transpose()?;
        Ok(save)
    }

    /// The file's bytes, unless they are over the limit.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let kind = if self.server.is_some() { FileKind::State } else { FileKind::Save };
        let mut bytes = file::start(kind, &self.catalog.schema);
        let entities = self.rooms.iter().flat_map(|room| &room.entities);
        bytes.reserve(entities.map(|entity| entity.record.len() + 16).sum());
        if let Some(server) = &self.server {
            file::append(&mut bytes, server);
        }
        for room in &self.rooms {
            file::append(&mut bytes, room);
        }
        kind.check_size(bytes.len() as u64).map(|()| bytes)
    }

    /// The schema that it was made under.
    pub fn schema(&self) -> &Schema {
        &self.catalog.schema
    }

    /// Its rooms, for people to read.
    pub fn rooms(&self) -> impl Iterator<Item = SavedRoomRef<'_>> {
        self.rooms.iter().map(|room| SavedRoomRef { catalog: &self.catalog, room })
    }
}

/// One room of a [`Save`], without its password and its tickets' hashes.
#[derive(Debug, Clone, Copy)]
pub struct SavedRoomRef<'a> {
    catalog: &'a Catalog,
    room: &'a SavedRoom,
}

impl<'a> SavedRoomRef<'a> {
    /// Its name and its options.
    pub fn info(self) -> RoomInfo {
        let SavedRoom { name, options, members, .. } = self.room;
        RoomInfo {
            name: name.clone(),
            clients: members.len(),
            max_clients: options.max_clients.map(|it| it as usize).filter(|&it| it > 0),
            locked: options.locked == Some(true),
            has_password: options.password.as_ref().is_some_and(|it| !it.is_empty()),
            info: options.info.clone().unwrap_or_default(),
        }
    }

    /// The server's time when it was saved.
    pub fn time(self) -> Seconds {
        self.room.time
    }

    /// Each client, with the player that its token named.
    pub fn clients(self) -> impl Iterator<Item = (ClientId, Option<&'a str>)> {
        self.room.members.iter().map(|it| (ClientId::new(it.id), it.identity.player.as_deref()))
    }

    /// A rider's position is relative to its parent.
    pub fn entities(self) -> impl Iterator<Item = EntityRef<'a>> {
        self.room.entities.iter().map(move |entity| EntityRef {
            catalog: self.catalog,
            id: EntityId::new(entity.id),
            kind: entity.kind.into(),
            owner: entity.owner.map(ClientId::new),
            bytes: entity.record.as_slice().into(),
        })
    }
}
