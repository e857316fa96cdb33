//! Drawing entities on their parents.

use super::Scene;
use super::entity::SceneEntity;
use crate::motion::position_quantity;
use crate::replica::Frame;
use crate::riding::{self, MAX_DEPTH, ParentFrame, parent_of};
use crate::wire::catalog::Kind;
use crate::{EntityId, Error};

impl Scene {
    /// Puts every rider on its parent, once all are drawn. Returns those of this client's whose
    /// parent has gone.
    pub fn draw_riders(&mut self, frame: Frame) -> Vec<EntityId> {
        let riders = self.entities.awake().filter(|(_, entity)| entity.attachment.is_some());
        let depth = |id| {
            std::iter::successors(self.parent(id), |&id| self.parent(id)).take(MAX_DEPTH).count()
        };
        let mut riders: Vec<_> = riders.map(|&(id, _)| (depth(id), id)).collect();
        riders.sort_unstable();
        riders.into_iter().map(|(_, id)| id).filter(|&id| self.draw_rider(id, frame)).collect()
    }

    /// Like [`Self::draw_riders`], for one.
    pub fn draw_rider(&mut self, id: EntityId, frame: Frame) -> bool {
        let parent = self
            .parent(id)
            .map_or(Some(ParentFrame::default()), |parent| self.parent_frame(parent));
        let Some(SceneEntity { kind, replica, own, attachment: Some(attachment), .. }) =
            self.entities.get_mut(&id)
        else {
            return false;
        };
        let def = self.catalog.def(*kind);
        let group = position_quantity(def).map_or(0, |(group, _)| group);
        attachment.draw(
            def,
            &replica.drawn,
            parent,
            (!own.contains(group)).then(|| replica.motion_header(group).teleport_count),
            frame,
        );
        parent.is_none() && own.contains(group) && def.traits.simulated.is_none()
    }

    /// The frame of reference of a record of `rider`.
    fn parent_frame_for(
        &self,
        rider: EntityId,
        kind: Kind,
        record: &[u8],
    ) -> Result<ParentFrame, Error> {
        let Some(parent) = parent_of(self.catalog.def(kind), record) else {
            return Ok(ParentFrame::default());
        };
        riding::check_parent(rider, Some(parent), |id| self.parent(id))?;
        self.parent_frame(parent).ok_or(Error::NoSuchEntity(parent))
    }

    /// Converts what the game has written from world space. A parent that is not in view is
    /// cleared.
    pub fn localise(&mut self, id: EntityId, kind: Kind, record: &mut [u8]) -> Result<(), Error> {
        let def = self.catalog.def(kind);
        let parent_frame = match self.parent_frame_for(id, kind, record) {
            Err(Error::NoSuchEntity(_)) => {
                riding::dismount(def, record);
                ParentFrame::default()
            }
            found => found?,
        };
        match self.entities.get_mut(&id) {
            Some(SceneEntity { attachment: Some(attachment), replica, .. }) => {
                attachment.localise(def, record, parent_frame, &replica.drawn)
            }
            _ => parent_frame.to_local(def, record),
        }
        Ok(())
    }

    fn parent(&self, id: EntityId) -> Option<EntityId> {
        self.entities
            .get(&id)
            .and_then(|it| parent_of(self.catalog.def(it.kind), &it.replica.drawn))
    }

    fn parent_frame(&self, id: EntityId) -> Option<ParentFrame> {
        let entity = self.entities.get(&id).filter(|entity| !entity.gone)?;
        Some(ParentFrame::of(self.catalog.def(entity.kind), entity.drawn()))
    }
}
