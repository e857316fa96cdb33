//! What the simulation needs of an endpoint's entities.

use panzer_schema::{Encode, Record};

use super::follower::Follower;
use super::kind::SimulatedKind;
use super::track::DueTick;
use crate::riding::{self, MAX_DEPTH, ParentFrame};
use crate::time::Seconds;
use crate::wire::catalog::{Catalog, Kind};
use crate::{EntityId, EntityRef, Error};

/// Entities as they were when a tick began.
pub(crate) trait PastStates {
    fn catalog(&self) -> &Catalog;
    /// An entity at a time, still relative to any parent. `None` if it is gone, or did not exist yet.
    fn local_at(&self, id: EntityId, time: Seconds) -> Option<(Kind, Vec<u8>)>;
    /// Where a rider's parent was last seen.
    fn lost_parent_frame(&self, rider: EntityId) -> ParentFrame;

    /// An entity at a time, in world space.
    fn world_at(&self, id: EntityId, time: Seconds) -> Option<(Kind, Vec<u8>)> {
        world_at(self, id, time, MAX_DEPTH)
    }

    /// Converts a record of `rider` to world space.
    fn to_world(&self, rider: EntityId, kind: Kind, time: Seconds, record: &mut [u8]) {
        to_world(self, rider, kind, time, record, MAX_DEPTH);
    }

    /// Converts a record of `rider` from world space. A parent that is missing is cleared, and so is
    /// one that would make a cycle, which is an error.
    fn to_local(
        &self,
        rider: EntityId,
        kind: Kind,
        time: Seconds,
        record: &mut [u8],
    ) -> Result<(), Error> {
        let (catalog, def) = (self.catalog(), self.catalog().def(kind));
        let Some(parent) = riding::parent_of(def, record) else { return Ok(()) };
        let checked = riding::check_parent(rider, Some(parent), |id| {
            let (kind, record) = self.local_at(id, time)?;
            riding::parent_of(catalog.def(kind), &record)
        });
        match self.world_at(parent, time).filter(|_| checked.is_ok()) {
            Some((kind, parent)) => {
                ParentFrame::of(catalog.def(kind), &parent).to_local(def, record)
            }
            None => riding::dismount(def, record),
        }
        checked
    }
}

/// The entities that an endpoint simulates. The game may despawn any of them between two calls.
pub(crate) trait SimulatedEntities: PastStates {
    fn kind(&self, id: EntityId) -> Option<Kind>;
    /// Until it is completed, it gives the same track again.
    fn due(&mut self, id: EntityId, sim: SimulatedKind) -> Option<DueTick<'_>>;
    /// Appends a record with the fields that are not simulated.
    fn read(&self, id: EntityId, records: &mut Vec<u8>);
    /// What replays the entity, if it can be rolled back.
    fn follower(&mut self, _id: EntityId) -> Option<&mut Follower> {
        None
    }
}

fn world_at(
    states: &(impl PastStates + ?Sized),
    id: EntityId,
    time: Seconds,
    depth: usize,
) -> Option<(Kind, Vec<u8>)> {
    let (kind, mut record) = states.local_at(id, time)?;
    to_world(states, id, kind, time, &mut record, depth);
    Some((kind, record))
}

/// It follows at most `depth` parents.
fn to_world(
    states: &(impl PastStates + ?Sized),
    rider: EntityId,
    kind: Kind,
    time: Seconds,
    record: &mut [u8],
    depth: usize,
) {
    let def = states.catalog().def(kind);
    let Some(parent) = riding::parent_of(def, record).filter(|_| depth > 0) else { return };
    let frame = match world_at(states, parent, time, depth - 1) {
        Some((kind, parent)) => ParentFrame::of(states.catalog().def(kind), &parent),
        None => states.lost_parent_frame(rider),
    };
    frame.to_world(def, record);
}

/// A function that writes through its endpoint has `read` the entity as of its tick. This gives the
/// fields that it left alone their `present` values, so that they do not count as written.
pub(crate) fn rebase_write(
    value: &dyn Encode,
    read: &EntityRef,
    present: &EntityRef,
) -> Result<Record, Error> {
    let (catalog, mut record) = (read.catalog, Vec::new());
    catalog.encode_as(value, read.kind, &mut record)?;
    for leaf in &catalog.def(read.kind).leaves {
        if leaf.same(&record, read.bytes()) {
            leaf.copy(present.bytes(), &mut record);
        }
    }
    Ok(catalog.schema.record_at(catalog.struct_index(read.kind), &record))
}
