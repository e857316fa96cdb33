//! Entities that this client has taken or given back, until the server has its say.

use super::Scene;
use crate::catalog::{Groups, copy_group};
use crate::client::figure::{Figure, Trust};
use crate::time::Seconds;
use crate::wire::message::{FullState, Sample};
use crate::wire::ownership::{OwnershipRequest, PROVISIONAL_EPOCH};
use crate::wire::payload;
use crate::{ClientId, EntityId};

impl Scene {
    /// Gives an entity this owner on trust.
    pub fn assume(&mut self, request: OwnershipRequest, owner: Option<ClientId>) {
        let Some(figure) = self.figures.get_mut(&request.entity) else { return };
        let told = figure.trust.map_or(figure.owner, |trust| trust.told);
        (figure.owner, figure.trust) =
            (owner, Some(Trust { serial: request.serial, is_answered: false, told }));
        if owner.is_some() {
            figure.own = Groups::of_owner(self.catalog.def(figure.kind));
        }
    }

    /// An entity as it is drawn at `time`, as if the server had granted it so.
    pub fn as_granted(&self, id: EntityId, time: Seconds) -> Option<FullState> {
        let Figure { kind, owner, replica, ends_at, .. } = self.figures.get(&id)?;
        let (def, mut record) = (self.catalog.def(*kind), replica.drawn.clone());
        for group in Groups::matching(def, |group| def.groups[group].timed).iter() {
            copy_group(def, group, &replica.newest, &mut record);
        }
        let inputs = def.traits.simulated.iter().flat_map(|simulated| &simulated.inputs);
        inputs.for_each(|&leaf| def.leaves[leaf].copy(&def.defaults, &mut record));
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
            overruled: None,
        })
    }

    /// Takes an answer, which may have `granted` the entity to this client. Returns whether a show
    /// will tell the game of that: it will not if the client has let go of the entity since.
    pub fn note_answer(&mut self, request: OwnershipRequest, granted: Option<ClientId>) -> bool {
        let trust = self.figures.get_mut(&request.entity).and_then(|figure| figure.trust.as_mut());
        trust.is_some_and(|trust| {
            trust.is_answered |= trust.serial == request.serial;
            trust.told = granted.filter(|_| !trust.is_answered).or(trust.told);
            trust.is_answered
        })
    }

    /// Whether what the server says of an entity's owner is older than this client's last word.
    pub fn is_unanswered(&self, id: EntityId) -> bool {
        self.figures
            .get(&id)
            .is_some_and(|it| !it.gone && it.trust.is_some_and(|trust| !trust.is_answered))
    }
}
