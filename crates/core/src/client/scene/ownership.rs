//! Entities that this client has taken or released, until the server answers.

use super::Scene;
use super::entity::{PendingOwnership, SceneEntity};
use crate::groups::{Groups, copy_group};
use crate::simulation::SimulatedKind;
use crate::time::Seconds;
use crate::wire::edit::EditCount;
use crate::wire::message::FullState;
use crate::wire::ownership::{OwnershipRequest, PROVISIONAL_EPOCH};
use crate::wire::payload;
use crate::wire::sample::Sample;
use crate::{ClientId, EntityId};

impl Scene {
    /// Gives an entity this owner until the server answers the request.
    pub fn assume_ownership(&mut self, request: OwnershipRequest, owner: Option<ClientId>) {
        let Some(entity) = self.entities.get_mut(&request.entity) else { return };
        let reported_owner = entity.pending.map_or(entity.owner, |pending| pending.reported_owner);
        entity.owner = owner;
        entity.pending =
            Some(PendingOwnership { serial: request.serial, is_answered: false, reported_owner });
        if owner.is_some() {
            entity.own = Groups::of_owner(self.catalog.def(entity.kind));
        }
    }

    /// Likewise for the release of an entity that another client is stealing, as the game has been told.
    pub fn assume_stolen(&mut self, request: OwnershipRequest, taker: ClientId) {
        let Some(entity) = self.entities.get_mut(&request.entity) else { return };
        entity.owner = Some(taker);
        entity.pending = Some(PendingOwnership {
            serial: request.serial,
            is_answered: false,
            reported_owner: entity.owner,
        });
    }

    /// An entity's drawn state at `time`, in the form of the full state that would grant it.
    pub fn as_granted(&self, id: EntityId, time: Seconds) -> Option<FullState> {
        let SceneEntity { kind, owner, replica, ends_at, .. } = self.entities.get(&id)?;
        let (def, mut record) = (self.catalog.def(*kind), replica.drawn.clone());
        for group in Groups::matching(def, |group| def.groups[group].timed).iter() {
            copy_group(def, group, &replica.newest, &mut record);
        }
        if let Some(sim) = SimulatedKind::of(def) {
            sim.set_inputs(&sim.released(&sim.inputs(&record)), &mut record);
        }
        let sample = |group| Sample {
            time,
            payload: payload::encode(def, group, &record, replica.motion_header(group).unboosted()),
        };
        let groups =
            (0..def.groups.len()).map(|group| (PROVISIONAL_EPOCH, sample(group))).collect();
        Some(FullState {
            entity: id,
            kind: *kind,
            slot: 0,
            owner: *owner,
            sequence: 0,
            groups,
            ends_at: *ends_at,
            edit_counts: Groups::owners_lists(def).iter().map(|_| EditCount::default()).collect(),
            overruled: None,
        })
    }

    /// Handles the answer to a request, which may have `granted` the entity to this client. Returns
    /// whether that was the last request.
    pub fn note_answer(&mut self, request: OwnershipRequest, granted: Option<ClientId>) -> bool {
        let pending =
            self.entities.get_mut(&request.entity).and_then(|entity| entity.pending.as_mut());
        pending.is_some_and(|pending| {
            pending.is_answered |= pending.serial == request.serial;
            pending.reported_owner = granted.or(pending.reported_owner);
            pending.is_answered
        })
    }

    /// Whether a take or a release of the entity waits for its answer. Until then, the owner that
    /// the server names is out of date.
    pub fn is_unanswered(&self, id: EntityId) -> bool {
        self.entities
            .get(&id)
            .is_some_and(|it| !it.gone && it.pending.is_some_and(|pending| !pending.is_answered))
    }
}
