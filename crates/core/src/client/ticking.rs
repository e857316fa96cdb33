//! A frame's round of ticks, between what has come and what is drawn.

use super::drafts::Drafts;
use super::scene::Scene;
use crate::EntityId;
use crate::catalog::Kind;
use crate::riding::ParentFrame;
use crate::simulation::{Due, SimulatedEntities, SimulatedKind};

/// The client's simulated entities: its own in the drafts, and the others in the scene.
pub(super) struct Players<'a> {
    pub scene: &'a mut Scene,
    pub drafts: &'a mut Drafts,
}

impl SimulatedEntities for Players<'_> {
    fn kind(&self, id: EntityId) -> Option<Kind> {
        self.scene.simulated(id).map(|(kind, _)| kind)
    }

    fn due(&mut self, id: EntityId, sim: SimulatedKind) -> Option<Due<'_>> {
        match self.scene.simulated(id)? {
            (_, true) => self.drafts.due(id, sim),
            (_, false) => self.scene.due(id, sim),
        }
    }

    fn read(&self, id: EntityId, record: &mut Vec<u8>) {
        record.clear();
        self.scene.drawn(id).inspect(|entity| record.extend_from_slice(entity.bytes()));
    }

    fn anchor(&self, id: EntityId, kind: Kind, record: &[u8]) -> Result<ParentFrame, crate::Error> {
        self.scene.anchor_for(id, kind, record)
    }

    fn last_anchor(&self, id: EntityId, kind: Kind, record: &[u8]) -> ParentFrame {
        self.scene.last_anchor_for(id, kind, record)
    }
}
