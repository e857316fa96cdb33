//! The ticks of the entities that others own, and all entities as a tick finds them.

use super::Scene;
use super::entity::SceneEntity;
use crate::groups::Groups;
use crate::riding::ParentFrame;
use crate::simulation::{Follower, Functions, SimulatedKind};
use crate::time::Seconds;
use crate::wire::catalog::Kind;
use crate::{EntityId, EntityRef};

/// An entity as of a time, apart from what this client writes of it.
pub(in crate::client) struct PastEntity {
    pub kind: Kind,
    /// Relative to any parent.
    pub record: Vec<u8>,
    /// The groups that move, and that this client writes.
    pub own: Groups,
    /// The time, or that of the entity's first sample if that is later.
    pub time: Seconds,
}

impl Scene {
    /// Prepares the ticks of remote entities for the frame at `time`, and appends them to `simulated`.
    pub fn begin_simulation(
        &mut self,
        time: Seconds,
        functions: &Functions,
        simulated: &mut Vec<EntityId>,
    ) {
        self.entities.for_each_awake(|id, SceneEntity { kind, follower, own, gone, .. }| {
            if let Some(follower) = follower.as_mut().filter(|_| functions.has(*kind) && !*gone)
                && let Some(sim) = SimulatedKind::of(self.catalog.def(*kind))
                    .filter(|it| !own.contains(it.group()))
            {
                follower.begin_simulation(sim, time - self.jitter_buffer.style(*kind).lag());
                simulated.push(id);
            }
        });
    }

    /// The kind of a simulated entity, and whether this client writes its simulated group.
    pub fn simulated(&self, id: EntityId) -> Option<(Kind, bool)> {
        let SceneEntity { kind, own, .. } = self.entities.get(&id)?;
        Some((*kind, own.contains(SimulatedKind::of(self.catalog.def(*kind))?.group())))
    }

    pub fn follower(&mut self, id: EntityId) -> Option<&mut Follower> {
        self.entities.get_mut(&id)?.follower.as_deref_mut()
    }

    /// The first tick of an entity that has never been run here.
    pub fn fresh_tick(&self, id: EntityId) -> i64 {
        let follower = self.entities.get(&id).and_then(|entity| entity.follower.as_ref());
        follower.map_or(0, |it| it.first_new_tick())
    }

    /// An entity's record as it was last drawn, but relative to any parent.
    pub fn local(&self, id: EntityId) -> Option<&[u8]> {
        Some(&self.entities.get(&id)?.replica.drawn)
    }

    /// `None` if the entity is not in view, or did not exist yet.
    pub fn past(&self, id: EntityId, time: Seconds, functions: &Functions) -> Option<PastEntity> {
        let entity = self.entities.get(&id).filter(|entity| !entity.gone)?;
        let (def, mut record) = (self.catalog.def(entity.kind), entity.replica.drawn.clone());
        let (mut moving, since) =
            (Groups::all_of(def).without(Groups::still(def)), time.max(entity.appeared_at));
        let own = moving.intersection(entity.own);
        if let Some((sim, follower)) = SimulatedKind::of(def).zip(entity.follower.as_ref())
            && functions.has(entity.kind)
            && !entity.own.contains(sim.group())
        {
            follower.track().read_at(sim, time, &mut record).then_some(())?;
            moving = moving.without(Groups::simulated(def));
        }
        moving
            .without(own)
            .iter()
            .for_each(|group| entity.read_group(def, group, since, &mut record));
        Some(PastEntity { kind: entity.kind, record, own, time: since })
    }

    /// A rider's parent as it was last drawn.
    pub fn last_parent_frame(&self, rider: EntityId) -> ParentFrame {
        let attachment = self.entities.get(&rider).and_then(|it| it.attachment.as_ref());
        attachment.map(|it| it.parent_frame()).unwrap_or_default()
    }

    /// An entity with this record as its state.
    pub fn with_bytes(&self, id: EntityId, record: Vec<u8>) -> Option<EntityRef<'_>> {
        Some(self.view(id, self.entities.get(&id)?, record.into()))
    }
}
