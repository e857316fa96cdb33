//! Entities that have a `@parent`, in the world's terms.

use std::collections::BTreeMap;

use super::speed::Boarding;
use super::{Entity, Rooms};
use crate::catalog::Kind;
use crate::changes::Set;
use crate::limits::MAX_REWIND_S;
use crate::riding::{self, MAX_DEPTH, ParentFrame, parent_of};
use crate::server::keys::{EntityKey, RoomKey};
use crate::time::Seconds;
use crate::{EntityId, Error};

/// Who rides on what.
#[derive(Debug, Default)]
pub(super) struct Riders {
    by_parent: BTreeMap<EntityId, Set<EntityKey>>,
    /// Those that may have boarded or left since they were listed.
    doubtful: Set<EntityKey>,
}

impl Riders {
    pub fn doubt(&mut self, key: EntityKey) {
        self.doubtful.insert(key);
    }

    pub fn remove(&mut self, key: EntityKey, entity: &Entity) {
        self.doubtful.swap_remove(&key);
        if let Some(parent) = entity.listed_parent
            && let Some(riders) = self.by_parent.get_mut(&parent)
            && riders.swap_remove(&key)
            && riders.is_empty()
        {
            self.by_parent.remove(&parent);
        }
    }
}

impl Rooms {
    /// Brings the list of who rides on what up to date.
    pub(super) fn list_riders(&mut self) {
        while let Some(key) = self.riders.doubtful.pop() {
            let parent = self.entities[key].parent(self.def(key));
            if parent != self.entities[key].listed_parent {
                self.riders.remove(key, &self.entities[key]);
                parent.map(|parent| self.riders.by_parent.entry(parent).or_default().insert(key));
                self.entities[key].listed_parent = parent;
            }
        }
    }

    /// The entity that viewers know one to ride on, if it is still there.
    pub fn parent(&self, key: EntityKey) -> Option<EntityKey> {
        self.living(self.entities[key].parent(self.def(key))?, self.entities[key].room())
    }

    pub fn has_riders(&self) -> bool {
        !(self.riders.by_parent.is_empty() && self.riders.doubtful.is_empty())
    }

    /// The riders whose parent has despawned.
    pub fn stranded(&mut self) -> Vec<EntityKey> {
        self.list_riders();
        let is_stranded =
            |&key: &EntityKey| self.entities[key].stranded.is_some() && self.parent(key).is_none();
        self.riders.by_parent.values().flatten().copied().filter(is_stranded).collect()
    }

    /// What the position in a record of `rider`'s counts from.
    pub fn anchor_for(
        &self,
        rider: EntityId,
        kind: Kind,
        room: RoomKey,
        record: &[u8],
    ) -> Result<ParentFrame, Error> {
        let Some(parent) = parent_of(self.catalog.def(kind), record) else {
            return Ok(ParentFrame::default());
        };
        let parent_of =
            |id| self.key(id).ok().and_then(|key| self.entities[key].parent(self.def(key)));
        riding::check_parent(rider, Some(parent), parent_of)?;
        self.living(parent, room)
            .map(|key| self.anchor_at(key, MAX_DEPTH))
            .ok_or(Error::NoSuchEntity(parent))
    }

    /// The same, or where the rider's parent was when it despawned.
    pub fn last_anchor_for(&self, key: EntityKey, record: &[u8]) -> ParentFrame {
        self.anchor_under(key, record, MAX_DEPTH)
    }

    /// The change of parent that an owner's update of `group` makes at `time`, if any.
    pub fn boarding(
        &self,
        key: EntityKey,
        group: usize,
        record: &[u8],
        time: Seconds,
    ) -> Option<Boarding> {
        let (last, age) =
            (self.entities[key].newest(), (self.now() - time).clamp(0.0, MAX_REWIND_S));
        let anchor = |record| self.last_anchor_for(key, record).advanced(-age);
        let frame =
            |record| parent_of(self.def(key), record).map(|_| anchor(record)).unwrap_or_default();
        let boards = !riding::same_parent(self.def(key), group, record, last);
        boards.then(|| Boarding { from: frame(last), to: frame(record) })
    }

    pub fn in_world(&self, key: EntityKey, mut record: Vec<u8>) -> Vec<u8> {
        if self.def(key).traits.parent.is_some() {
            self.last_anchor_for(key, &record).to_world(self.def(key), &mut record);
        }
        record
    }

    /// Turns what the rules have written into what is kept. A parent that is not there is none.
    pub fn localise(
        &self,
        rider: EntityId,
        kind: Kind,
        room: RoomKey,
        record: &mut [u8],
    ) -> Result<(), Error> {
        let def = self.catalog.def(kind);
        if def.traits.parent.is_none() {
            return Ok(());
        }
        match (self.anchor_for(rider, kind, room, record), self.key(rider)) {
            (Ok(anchor), Ok(key)) => {
                let local = self.entities[key].record(def, self.read_time);
                riding::localise(def, record, anchor, [&self.in_world(key, local.clone()), &local]);
            }
            (Ok(anchor), Err(_)) => anchor.to_local(def, record),
            (Err(Error::NoSuchEntity(_)), _) => riding::dismount(def, record),
            (Err(error), _) => return Err(error),
        }
        Ok(())
    }

    /// Has those that ride on an entity remember where it is, as it goes.
    pub(super) fn strand_riders_of(&mut self, parent: EntityKey) {
        self.list_riders();
        let riders = self.riders.by_parent.get(&self.entities[parent].id()).into_iter().flatten();
        let riders = riders.copied().filter(|&key| self.parent(key) == Some(parent));
        for key in riders.collect::<Vec<_>>() {
            self.entities[key].stranded =
                Some(Box::new(self.anchor_at(parent, MAX_DEPTH).stopped()));
        }
    }

    fn living(&self, id: EntityId, room: RoomKey) -> Option<EntityKey> {
        self.key(id)
            .ok()
            .filter(|&key| self.entities[key].room() == room && !self.entities[key].has_ended())
    }

    fn anchor_at(&self, key: EntityKey, depth: usize) -> ParentFrame {
        let (def, mut record) =
            (self.def(key), self.entities[key].record(self.def(key), self.read_time));
        self.anchor_under(key, &record, depth - 1).to_world(def, &mut record);
        ParentFrame::of(def, &record)
    }

    fn anchor_under(&self, key: EntityKey, record: &[u8], depth: usize) -> ParentFrame {
        let (entity, parent) =
            (&self.entities[key], parent_of(self.def(key), record).filter(|_| depth > 0));
        let found = parent.and_then(|parent| self.living(parent, entity.room()));
        found
            .map(|parent| self.anchor_at(parent, depth))
            .or(entity.stranded.as_deref().copied())
            .unwrap_or_default()
    }
}
