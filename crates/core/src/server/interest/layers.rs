//! Who may see what, stated as data.

use rustc_hash::FxHashMap;

use crate::catalog::Kind;
use crate::{ClientId, EntityId};

/// The layer that every client and entity starts on. A set of layers has a bit for each of 32.
pub const DEFAULT_LAYER: u32 = 1;

#[derive(Debug, Default)]
pub(in crate::server) struct Layers {
    kinds: FxHashMap<Kind, u32>,
    entities: FxHashMap<EntityId, u32>,
    clients: FxHashMap<ClientId, u32>,
    exceptions: FxHashMap<(ClientId, EntityId), bool>,
    len_after_pruning: usize,
}

impl Layers {
    pub fn set_kind(&mut self, kind: Kind, layers: u32) {
        self.kinds.insert(kind, layers);
    }

    pub fn set_entity(&mut self, entity: EntityId, layers: u32) {
        self.entities.insert(entity, layers);
    }

    pub fn set_client(&mut self, client: ClientId, layers: u32) {
        self.clients.insert(client, layers);
    }

    pub fn set_exception(&mut self, client: ClientId, entity: EntityId, visible: Option<bool>) {
        match visible {
            Some(visible) => self.exceptions.insert((client, entity), visible),
            None => self.exceptions.remove(&(client, entity)),
        };
    }

    /// Whether everyone sees everything, as on a server that does not use them.
    pub fn is_unused(&self) -> bool {
        self.kinds.is_empty() && self.len() == 0
    }

    pub fn allow(&self, client: ClientId, entity: EntityId, kind: Kind) -> bool {
        if let Some(&visible) = self.exceptions.get(&(client, entity)) {
            return visible;
        }
        let of_entity = self.entities.get(&entity).or_else(|| self.kinds.get(&kind));
        let or_default = |layers: Option<&u32>| layers.copied().unwrap_or(DEFAULT_LAYER);
        or_default(of_entity) & or_default(self.clients.get(&client)) != 0
    }

    /// Drops the rules for clients and entities that are gone, whenever the rules have doubled.
    pub fn prune(
        &mut self,
        has_client: impl Fn(ClientId) -> bool,
        has_entity: impl Fn(EntityId) -> bool,
    ) {
        if self.len() > 2 * self.len_after_pruning {
            self.entities.retain(|&entity, _| has_entity(entity));
            self.clients.retain(|&client, _| has_client(client));
            self.exceptions.retain(|&(client, entity), _| has_client(client) && has_entity(entity));
            self.len_after_pruning = self.len();
        }
    }

    fn len(&self) -> usize {
        self.entities.len() + self.clients.len() + self.exceptions.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLIENT: ClientId = ClientId::new(1);
    const ENTITY: EntityId = EntityId::new(1);

    #[test]
    fn an_exception_beats_the_entitys_layers_which_beat_its_kinds() {
        let mut layers = Layers::default();
        let mut seen = vec![layers.allow(CLIENT, ENTITY, 0)];
        let steps: [fn(&mut Layers); 5] = [
            |layers| layers.set_kind(0, 0b100),
            |layers| layers.set_client(CLIENT, 0b110),
            |layers| layers.set_entity(ENTITY, 0b001),
            |layers| layers.set_exception(CLIENT, ENTITY, Some(true)),
            |layers| layers.set_exception(CLIENT, ENTITY, None),
        ];
        for step in steps {
            step(&mut layers);
            seen.push(layers.allow(CLIENT, ENTITY, 0));
        }
        assert_eq!(seen, [true, false, true, false, true, false]);
    }

    #[test]
    fn rules_go_with_their_clients_and_entities() {
        let mut layers = Layers::default();
        layers.set_client(CLIENT, 2);
        layers.set_exception(CLIENT, ENTITY, Some(false));
        layers.prune(|_| false, |_| true);
        assert!(layers.is_unused());
    }
}
