//! Reading entities in world space, through whatever they ride on.

use glam::DVec3;

use super::State;
use super::speed_check::Boarding;
use crate::limits::MAX_REWIND_S;
use crate::riding::{self, MAX_DEPTH, ParentFrame, parent_of};
use crate::server::keys::EntityKey;
use crate::time::Seconds;
use crate::wire::catalog::Kind;
use crate::{ClientId, EntityId, EntityRef, Error};

impl State {
    /// An entity as it is now.
    pub fn read(&self, key: EntityKey) -> EntityRef<'_> {
        let record = self.entities[key].record(self.def(key), self.read_time);
        self.with_bytes(key, self.in_world(key, record))
    }

    /// An entity as it was last published.
    pub fn read_newest(&self, key: EntityKey) -> EntityRef<'_> {
        self.with_bytes(key, self.in_world(key, self.entities[key].newest().to_vec()))
    }

    /// An entity with this record as its state.
    pub fn with_bytes(&self, key: EntityKey, record: Vec<u8>) -> EntityRef<'_> {
        let entity = &self.entities[key];
        let (id, kind, owner) = (entity.id(), entity.kind(), entity.owner());
        EntityRef { catalog: &self.catalog, id, kind, owner, bytes: record.into() }
    }

    /// Where an entity is now, if it has a position.
    pub fn position(&self, key: EntityKey) -> Option<DVec3> {
        let (entity, def) = (&self.entities[key], self.def(key));
        match entity.simulation.is_some() || def.traits.parent.is_some() {
            true => self.read(key).position().map(DVec3::from),
            false => entity.dead_reckoned_position(def, self.now()),
        }
    }

    /// Whether an entity's position in the world would give away an `@owner-only` field: its own, or
    /// one of an entity that it rides on.
    pub fn is_position_secret(&self, key: EntityKey) -> bool {
        self.with_parents(key).any(|key| self.def(key).has_secret_position())
    }

    /// Whether a client may know where an entity is.
    pub fn may_locate(&self, key: EntityKey, client: ClientId) -> bool {
        self.with_parents(key).all(|key| {
            !self.def(key).has_secret_position() || self.entities[key].is_owned_by(client)
        })
    }

    /// The entity that viewers know this one to ride on, if it is still there.
    pub fn parent(&self, key: EntityKey) -> Option<EntityKey> {
        self.living(self.entities[key].parent(self.def(key))?)
    }

    pub fn has_riders(&self) -> bool {
        !self.riders.is_empty()
    }

    /// The entities that name a parent.
    pub fn riders(&mut self) -> Vec<EntityKey> {
        self.index_riders();
        self.riders.all().collect()
    }

    /// Whether a rider's parent has despawned.
    pub fn is_orphan(&self, key: EntityKey) -> bool {
        self.entities[key].last_parent_frame.is_some() && self.parent(key).is_none()
    }

    /// The frame of reference of a record of `rider`. It fails if the parent is missing, or would
    /// make a cycle.
    pub fn parent_frame(
        &self,
        rider: EntityId,
        kind: Kind,
        record: &[u8],
    ) -> Result<ParentFrame, Error> {
        let Some(parent) = parent_of(self.catalog.def(kind), record) else {
            return Ok(ParentFrame::default());
        };
        let parent_of = |id| self.key(id).and_then(|key| self.entities[key].parent(self.def(key)));
        riding::check_parent(rider, Some(parent), parent_of)?;
        let key = self.living(parent).ok_or(Error::NoSuchEntity(parent))?;
        Ok(self.frame_of(key, MAX_DEPTH))
    }

    /// Like [`Self::parent_frame`], but if the parent has despawned, its frame at that time.
    pub fn last_parent_frame(&self, key: EntityKey, record: &[u8]) -> ParentFrame {
        self.frame_under(key, record, MAX_DEPTH)
    }

    /// Where a rider's parent was when that despawned.
    pub fn lost_parent_frame(&self, key: EntityKey) -> ParentFrame {
        self.entities[key].last_parent_frame.as_deref().copied().unwrap_or_default()
    }

    /// The change of parent that an owner's update of `group` makes at `time`, if any.
    pub fn boarding(
        &self,
        key: EntityKey,
        group: usize,
        record: &[u8],
        time: Seconds,
    ) -> Option<Boarding> {
        let (def, last) = (self.def(key), self.entities[key].newest());
        let age = (self.now() - time).clamp(0.0, MAX_REWIND_S);
        let frame = |record| match parent_of(def, record) {
            Some(_) => self.last_parent_frame(key, record).advanced(-age),
            None => ParentFrame::default(),
        };
        let boards = !riding::same_parent(def, group, record, last);
        boards.then(|| Boarding { from: frame(last), to: frame(record) })
    }

    /// Converts what the rules have written from world space. A parent that is missing is cleared.
    pub fn localise(&self, rider: EntityId, kind: Kind, record: &mut [u8]) -> Result<(), Error> {
        let def = self.catalog.def(kind);
        if def.traits.parent.is_none() {
            return Ok(());
        }
        match (self.parent_frame(rider, kind, record), self.key(rider)) {
            (Ok(frame), Some(key)) => {
                let local = self.entities[key].record(def, self.read_time);
                riding::localise(def, record, frame, &self.in_world(key, local.clone()), &local);
            }
            (Ok(frame), None) => frame.to_local(def, record),
            (Err(Error::NoSuchEntity(_)), _) => riding::dismount(def, record),
            (Err(error), _) => return Err(error),
        }
        Ok(())
    }

    /// Brings the index of riders up to date.
    pub fn index_riders(&mut self) {
        while let Some(key) = self.riders.next_stale() {
            let parent = self.entities[key].parent(self.def(key));
            let indexed = std::mem::replace(&mut self.entities[key].indexed_parent, parent);
            if indexed != parent {
                self.riders.remove(key, indexed);
                self.riders.insert(key, parent);
            }
        }
    }

    /// Has the riders of an entity that is about to go remember where it is.
    pub(super) fn orphan_riders_of(&mut self, parent: EntityKey) {
        self.index_riders();
        let riders = self.riders.of(self.entities[parent].id());
        for key in riders.filter(|&key| self.parent(key) == Some(parent)).collect::<Vec<_>>() {
            let frame = self.frame_of(parent, MAX_DEPTH).stopped();
            self.entities[key].last_parent_frame = Some(Box::new(frame));
        }
    }

    /// An entity, and then whatever it rides on.
    pub fn with_parents(&self, key: EntityKey) -> impl Iterator<Item = EntityKey> {
        std::iter::successors(Some(key), |&key| self.parent(key)).take(1 + MAX_DEPTH)
    }

    fn in_world(&self, key: EntityKey, mut record: Vec<u8>) -> Vec<u8> {
        if self.def(key).traits.parent.is_some() {
            self.last_parent_frame(key, &record).to_world(self.def(key), &mut record);
        }
        record
    }

    /// The frame that an entity gives its riders, following at most `depth` entities.
    fn frame_of(&self, key: EntityKey, depth: usize) -> ParentFrame {
        let def = self.def(key);
        let mut record = self.entities[key].record(def, self.read_time);
        self.frame_under(key, &record, depth - 1).to_world(def, &mut record);
        ParentFrame::of(def, &record)
    }

    /// The frame that a record of an entity is in, likewise.
    fn frame_under(&self, key: EntityKey, record: &[u8], depth: usize) -> ParentFrame {
        let parent = parent_of(self.def(key), record).filter(|_| depth > 0);
        match parent.and_then(|parent| self.living(parent)) {
            Some(parent) => self.frame_of(parent, depth),
            None => self.lost_parent_frame(key),
        }
    }
}
