//! Who may see what.

use panzer::Error;

use crate::memory::{Text, need};
use crate::server::{Server, change};
use crate::status::{Status, value_or};
use crate::{ClientId, EntityId, entity};

/// A set of up to 32 layers, one to a bit. A client sees an entity only if they share a layer.
/// Both start on PANZER_DEFAULT_LAYER alone. Owners always see their own, and the view radius
/// still applies.
pub type Layers = u32;

/// The layer that every client and entity starts on.
pub const PANZER_DEFAULT_LAYER: Layers = 1;
const _: () = assert!(PANZER_DEFAULT_LAYER == panzer::DEFAULT_LAYER);

/// An exception to the layers, for one client and one entity.
pub type Visibility = i32;

/// No exception.
pub const PANZER_BY_LAYERS: Visibility = 0;
/// Seen, whatever the layers.
pub const PANZER_VISIBLE: Visibility = 1;
/// Not seen, whatever the layers.
pub const PANZER_HIDDEN: Visibility = 2;

/// The layer of this name, which gets the next free bit if it is new. "default" is PANZER_DEFAULT_LAYER.
/// A named layer keeps its meaning in a save, whichever bit it has on the server that loads that. 0 on failure.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_layer(server: Option<&mut Server>, name: Text) -> Layers {
    value_or(0, || need(server, "server")?.inner.layer(&need(name.lossy(), "layer")?))
}

/// Sets the layers of every entity of a kind, now and to come, that has none of its own. With 0,
/// such an entity is hidden from its first moment, until you say who may see it.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_set_kind_layers(
    server: Option<&mut Server>,
    kind: Text,
    layers: Layers,
) -> Status {
    change(server, |server| server.set_kind_layers(kind.get("kind")?, layers))
}

/// Sets the layers of one entity.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_set_entity_layers(
    server: Option<&mut Server>,
    id: EntityId,
    layers: Layers,
) -> Status {
    change(server, |server| server.set_entity_layers(entity(id), layers))
}

/// Sets the layers that a client sees.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_set_client_layers(
    server: Option<&mut Server>,
    client: ClientId,
    layers: Layers,
) -> Status {
    change(server, |server| server.set_client_layers(panzer::ClientId::new(client), layers))
}

/// Makes or removes an exception to the layers, as fog of war needs.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_set_visibility(
    server: Option<&mut Server>,
    client: ClientId,
    id: EntityId,
    visibility: Visibility,
) -> Status {
    change(server, |server| {
        let visible = match visibility {
            PANZER_BY_LAYERS => None,
            PANZER_VISIBLE => Some(true),
            PANZER_HIDDEN => Some(false),
            _ => return Err(Error::Invalid(format!("{visibility} is not a visibility"))),
        };
        server.set_visibility(panzer::ClientId::new(client), entity(id), visible)
    })
}
