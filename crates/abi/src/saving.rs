//! Saving, loading and recording a room.

use std::collections::BTreeMap;
use std::ffi::c_void;

use crate::bytes::Bytes;
use crate::memory::{self, Text, need, write_ids};
use crate::server::{Server, change};
use crate::status::{Status, count, free, handle};
use crate::{EntityId, entity};

/// The new id of each entity of a save.
pub struct IdMap(BTreeMap<panzer::EntityId, panzer::EntityId>);

/// All that a room holds, with its secrets, to be freed. NULL on failure.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_save(server: Option<&Server>, room: Text) -> Option<Box<Bytes>> {
    handle(|| need(server, "server")?.inner.save(&need(room.lossy(), "room")?).map(Bytes))
}

/// Fills a room that is new or has no entities from a save, or from the end of a recording, with the same ids. A
/// ROOM_LOADED event follows. It fails for a damaged file, for data that the schema has no place for, or for
/// an id that is in use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_load(
    server: Option<&mut Server>,
    room: Text,
    save: *const c_void,
    size: usize,
) -> Status {
    change(server, |server| {
        // SAFETY: the header asks for `size` bytes.
        server.load(&need(room.lossy(), "room")?, unsafe { memory::bytes(save, size, "save") }?)
    })
}

/// Like panzer_server_load, but gives every entity a new id. It returns those, to be freed, or NULL on failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_load_renumbered(
    server: Option<&mut Server>,
    room: Text,
    save: *const c_void,
    size: usize,
) -> Option<Box<IdMap>> {
    handle(|| {
        // SAFETY: the header asks for `size` bytes.
        let save = unsafe { memory::bytes(save, size, "save") }?;
        need(server, "server")?.inner.load_renumbered(&need(room.lossy(), "room")?, save).map(IdMap)
    })
}

/// Lists the ids that the entities had in the save.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_id_map_old_ids(
    map: Option<&IdMap>,
    ids: *mut EntityId,
    capacity: usize,
) -> i32 {
    // SAFETY: the header asks for `capacity` ids.
    count(|| Ok(unsafe { write_ids(need(map, "map")?.0.keys().copied(), ids, capacity) }))
}

/// The id that an entity of the save has now, or 0 if the save had no such entity.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_id_map_get(map: Option<&IdMap>, old: EntityId) -> EntityId {
    map.and_then(|map| map.0.get(&entity(old))).map_or(0, |id| id.get())
}

/// Frees it.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_id_map_free(map: Option<Box<IdMap>>) {
    free(map);
}

/// Records a room to a file, until the room closes or is recorded to another. It fails with PANZER_IO if
/// the file cannot be written or has anything in it.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_record(
    server: Option<&mut Server>,
    room: Text,
    path: Text,
) -> Status {
    change(server, |server| server.record(&need(room.lossy(), "room")?, path.get("path")?))
}
