//! Who may see what, stated as data, since C polls and takes no callbacks.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use panzer::{Error, Sight};

use crate::memory::Text;
use crate::server::Server;
use crate::status::{Outcome, Status, need, status};
use crate::{ClientId, EntityId, entity, server_clients, server_entities};

/// A set of up to 32 layers, one to a bit. A client sees an entity only if they share a layer.
/// Both start on PANZER_DEFAULT_LAYER alone. Owners always see their own, and the view radius
/// still applies.
pub type Layers = u32;

/// The layer that every client and entity starts on.
pub const PANZER_DEFAULT_LAYER: Layers = 1;

/// An exception to the layers, for one client and one entity.
pub type Visibility = i32;

/// No exception.
pub const PANZER_BY_LAYERS: Visibility = 0;
/// Seen, whatever the layers.
pub const PANZER_VISIBLE: Visibility = 1;
/// Not seen, whatever the layers.
pub const PANZER_HIDDEN: Visibility = 2;

#[derive(Default)]
struct Rules {
    kinds: HashMap<String, Layers>,
    entities: HashMap<EntityId, Layers>,
    clients: HashMap<ClientId, Layers>,
    exceptions: HashMap<(ClientId, EntityId), bool>,
}

impl Rules {
    fn allow(&self, sight: &Sight<'_>) -> bool {
        let (client, id) = (sight.client().id().get(), sight.entity_id().get());
        if let Some(&visible) = self.exceptions.get(&(client, id)) {
            return visible;
        }
        let of_entity = self.entities.get(&id).or_else(|| self.kinds.get(sight.entity().kind()));
        let or_default = |layers: Option<&Layers>| layers.copied().unwrap_or(PANZER_DEFAULT_LAYER);
        or_default(of_entity) & or_default(self.clients.get(&client)) != 0
    }

    fn len(&self) -> usize {
        self.entities.len() + self.clients.len() + self.exceptions.len()
    }
}

/// The rules, shared with the closure that the server asks.
pub(crate) struct Filter {
    rules: Arc<Mutex<Rules>>,
    len_after_pruning: usize,
}

impl Filter {
    fn install(server: &mut panzer::Server) -> Self {
        let rules = Arc::<Mutex<Rules>>::default();
        let shared = rules.clone();
        server.set_filter(move |sight| lock(&shared).allow(sight));
        Self { rules, len_after_pruning: 0 }
    }

    /// Drops the rules for clients and entities that are gone, whenever the rules have doubled.
    pub fn forget_the_gone(&mut self, server: &panzer::Server) {
        let mut rules = lock(&self.rules);
        if rules.len() <= 2 * self.len_after_pruning {
            return;
        }
        let has_entity = |id| server.room_of(entity(id)).is_some();
        let has_client = |client| server.client(panzer::ClientId::new(client)).is_some();
        rules.entities.retain(|&id, _| has_entity(id));
        rules.clients.retain(|&client, _| has_client(client));
        rules.exceptions.retain(|&(client, id), _| has_client(client) && has_entity(id));
        self.len_after_pruning = rules.len();
    }
}

fn lock(rules: &Mutex<Rules>) -> MutexGuard<'_, Rules> {
    rules.lock().unwrap_or_else(PoisonError::into_inner)
}

fn rules(server: Option<&mut Server>) -> Outcome<MutexGuard<'_, Rules>> {
    let Server { inner, filter, .. } = need(server, "server")?;
    Ok(lock(&filter.get_or_insert_with(|| Filter::install(inner)).rules))
}

/// Sets the layers of every entity of a kind, now and to come, that has none of its own. With 0,
/// such an entity is hidden from its first moment, until you say who may see it.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_set_kind_layers(
    server: Option<&mut Server>,
    kind: Text,
    layers: Layers,
) -> Status {
    status(|| {
        let kind = kind.get("kind")?;
        need(server.as_deref(), "server")?.schema.check_entity_kind(kind)?;
        rules(server)?.kinds.insert(kind.into(), layers);
        Ok(())
    })
}

/// Sets the layers of one entity.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_set_entity_layers(
    server: Option<&mut Server>,
    id: EntityId,
    layers: Layers,
) -> Status {
    status(|| {
        server_entities::find(server.as_deref(), id)?;
        rules(server)?.entities.insert(id, layers);
        Ok(())
    })
}

/// Sets the layers that a client sees.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_set_client_layers(
    server: Option<&mut Server>,
    client: ClientId,
    layers: Layers,
) -> Status {
    status(|| {
        server_clients::find(server.as_deref(), client)?;
        rules(server)?.clients.insert(client, layers);
        Ok(())
    })
}

/// Makes or removes an exception to the layers, as fog of war needs.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_set_visibility(
    server: Option<&mut Server>,
    client: ClientId,
    id: EntityId,
    visibility: Visibility,
) -> Status {
    status(|| {
        server_clients::find(server.as_deref(), client)?;
        server_entities::find(server.as_deref(), id)?;
        let exceptions = &mut rules(server)?.exceptions;
        match visibility {
            PANZER_BY_LAYERS => exceptions.remove(&(client, id)),
            PANZER_VISIBLE => exceptions.insert((client, id), true),
            PANZER_HIDDEN => exceptions.insert((client, id), false),
            _ => return Err(Error::Invalid(format!("{visibility} is not a visibility"))),
        };
        Ok(())
    })
}
