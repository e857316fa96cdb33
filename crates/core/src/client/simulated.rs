//! The entities that a client simulates, as the ticker sees them.

use super::owned::OwnedEntities;
use super::scene::Scene;
use crate::EntityId;
use crate::riding::ParentFrame;
use crate::simulation::{DueTick, SimulatedEntities, SimulatedKind};
use crate::wire::catalog::Kind;

/// Both the client's own entities and the remote ones.
pub(super) struct ClientEntities<'a> {
    pub scene: &'a mut Scene,
    pub owned: &'a mut OwnedEntities,
}

impl SimulatedEntities for ClientEntities<'_> {
    fn kind(&self, id: EntityId) -> Option<Kind> {
        self.scene.simulated(id).map(|(kind, _)| kind)
    }

    fn due(&mut self, id: EntityId, sim: SimulatedKind) -> Option<DueTick<'_>> {
        match self.scene.simulated(id)? {
            (_, true) => self.owned.due(id, sim),
            (_, false) => self.scene.due(id, sim),
        }
    }

    fn read(&self, id: EntityId, record: &mut Vec<u8>) {
        record.clear();
        if let Some(entity) = self.scene.drawn(id) {
            record.extend_from_slice(entity.bytes());
        }
    }

    fn parent_frame(
        &self,
        id: EntityId,
        kind: Kind,
        record: &[u8],
    ) -> Result<ParentFrame, crate::Error> {
        self.scene.parent_frame_for(id, kind, record)
    }

    fn last_parent_frame(&self, id: EntityId, kind: Kind, record: &[u8]) -> ParentFrame {
        self.scene.last_parent_frame_for(id, kind, record)
    }
}
