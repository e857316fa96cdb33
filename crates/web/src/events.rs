//! A client's events, as JavaScript is told them.

use panzer_core::ClientId;
use panzer_core::client::ClientEvent;
use serde_json::{Value, json};

pub fn number(client: Option<ClientId>) -> Value {
    client.map(ClientId::get).into()
}

/// An event's name, and what its handlers are given. Any struct that it has goes into `bytes`.
pub fn flatten(event: ClientEvent, bytes: &mut Vec<u8>) -> Value {
    use ClientEvent as E;
    match &event {
        E::Exited { last, .. } | E::Despawned { last, .. } => bytes.extend(last.bytes()),
        E::Game(game) => bytes.extend(game.bytes()),
        _ => {}
    }
    match event {
        E::Game(game) => {
            json!(["game", game.kind(), number(game.sender()), game.time().as_secs_f64()])
        }
        E::Joined => json!(["join"]),
        E::Entered { entity, kind, .. } => json!(["enter", entity.get(), kind]),
        E::Exited { entity, kind, .. } => json!(["exit", entity.get(), kind]),
        E::Despawned { entity, kind, .. } => json!(["despawn", entity.get(), kind]),
        E::Transferred { entity, owner, .. } => json!(["transfer", entity.get(), number(owner)]),
        E::Corrected { entity, why, .. } => json!(["correct", entity.get(), why.name()]),
        E::Refused { entity, .. } => json!(["refused", entity.get()]),
        E::SimulationFailed { reason, .. } => json!(["simulationFailed", reason]),
        E::RoomChanged { room, .. } => json!(["room", room]),
        E::RoomRefused { room, reason, .. } => {
            json!(["roomRefused", room, reason.to_string(), reason.cause().name()])
        }
        E::Leader { client, .. } => json!(["leader", client.get()]),
        E::Reconnecting => json!(["reconnecting"]),
        E::Reconnected => json!(["reconnect"]),
        E::Disconnected(reason) => json!(["disconnect", reason.to_string(), reason.cause().name()]),
        _ => json!(["unknown"]),
    }
}
