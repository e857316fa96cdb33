//! A room's part in saving and loading.

use super::Room;
use super::state::Spawn;
use crate::publisher::Publisher;
use crate::riding;
use crate::save::{SavedEntity, SavedMember, SavedRoom, Visibility};
use crate::server::keys::EntityKey;
use crate::time::Seconds;
use crate::{ClientId, EntityId};

impl Room {
    /// The room as the rules read it now. Clients that have been disconnected are left out, and so is
    /// what goes with them.
    pub fn save(&self) -> SavedRoom {
        let (state, members) = (&self.state, self.saved_members());
        let owned = members.iter().flat_map(|member| state.owned(ClientId::new(member.id)));
        let unowned = state.keys().filter(|&key| self.saved_owner(key) == Some(None));
        SavedRoom {
            name: self.name().into(),
            time: state.now(),
            options: self.options.clone().into(),
            layers: self.replication.rules.layer_names.0.clone(),
            entities: unowned.chain(owned.copied()).map(|key| self.save_entity(key)).collect(),
            members,
        }
    }

    /// Adds an entity that has been checked, and whose owner is a member.
    pub fn load_entity(&mut self, saved: SavedEntity) {
        let SavedEntity { id, kind, owner, mut record, seconds_left, visibility } = saved;
        let (id, kind, now) = (EntityId::new(id), kind.into(), self.state.now());
        let def = self.state.catalog().def(kind);
        // A press that has had its effect must not have it again.
        for &leaf in def.traits.simulated.iter().flat_map(|it| &it.pulses) {
            def.leaves[leaf].copy(&def.defaults, &mut record);
        }
        let knows_kind = |&client: &ClientId| {
            self.member_key(client).is_some_and(|member| self.member(member).catalog().knows(kind))
        };
        let (owner, publisher) =
            (owner.map(ClientId::new).filter(knows_kind), Publisher::new(def, &record, now));
        let key = self.insert(Spawn { id, kind, owner, publisher });
        self.state.mark_loaded(key, seconds_left);
        if let Some(visibility) = visibility {
            let mut entity = self.state.edit(key);
            let exceptions = visibility.exceptions.iter();
            entity.visibility().layers = visibility.layers;
            entity.visibility().exceptions =
                exceptions.map(|(&id, &sees)| (ClientId::new(id), sees)).collect();
            self.replication.rules.enable();
        }
        self.pending_spawns.push(id);
    }

    /// Lets owners have moved their entities since a time, unseen by the speed check.
    pub fn excuse_movement_since(&mut self, time: Seconds) {
        for key in self.state.keys().collect::<Vec<_>>() {
            self.state.edit(key).excuse_movement_since(time);
        }
    }

    pub fn saved_members(&self) -> Vec<SavedMember> {
        let staying = self.replication.members.by_seniority().filter(|member| !member.is_closed);
        let saved = staying.map(|member| SavedMember {
            id: member.id().get(),
            identity: member.identity.clone(),
            layers: member.layers,
        });
        saved.collect()
    }

    /// An entity's owner in a save, unless it is on its way out.
    fn saved_owner(&self, key: EntityKey) -> Option<Option<ClientId>> {
        let (state, entity) = (&self.state, &self.state[key]);
        match self.owner_of(key).map(|owner| self.member(owner)) {
            _ if entity.has_ended() || state.is_despawning(key) => None,
            Some(owner) if owner.is_closed => state.outlasts_owner(key).then_some(None),
            owner => Some(owner.map(|it| it.id())),
        }
    }

    fn save_entity(&self, key: EntityKey) -> SavedEntity {
        let (state, entity, def) = (&self.state, &self.state[key], self.state.def(key));
        let mut record = entity.record(def, state.read_time());
        if let Some(parent) = riding::parent_of(def, &record)
            && state.key(parent).and_then(|parent| self.saved_owner(parent)).is_none()
        {
            record = state.read(key).bytes().to_vec();
            riding::dismount(def, &mut record);
        }
        SavedEntity {
            id: entity.id().get(),
            kind: entity.kind() as u16,
            owner: self.saved_owner(key).flatten().map(ClientId::get),
            record,
            seconds_left: entity.ends_at().map(|end| end - state.now()),
            visibility: saved_visibility(entity),
        }
    }
}

pub(super) fn saved_visibility(entity: &super::state::Entity) -> Option<Box<Visibility>> {
    let visibility = entity.visibility()?;
    let exceptions = visibility.exceptions.iter().map(|(client, &sees)| (client.get(), sees));
    Some(Box::new(Visibility { layers: visibility.layers, exceptions: exceptions.collect() }))
}
