//! What a server logs of its events.

use super::Server;
use crate::ServerEvent;

impl Server {
    /// Users' text goes in as string fields, which log formats quote and escape.
    pub(super) fn log(&self, event: &ServerEvent) {
        match event {
            ServerEvent::Joined { client: id, room, .. }
            | ServerEvent::Rejoined { client: id, room, .. } => {
                let client = self.client(*id);
                let address = client.map(|client| tracing::field::display(client.address()));
                let player = client.and_then(|client| client.player());
                let message =
                    if matches!(event, ServerEvent::Joined { .. }) { "joined" } else { "rejoined" };
                tracing::info!(client = id.get(), room, player, address, "{message}");
            }
            ServerEvent::Left { client, room, reason, .. } => {
                let cause = reason.cause().name();
                tracing::info!(
                    client = client.get(),
                    room,
                    cause,
                    reason = reason.to_string(),
                    "left"
                );
            }
            ServerEvent::RoomLoaded { room, .. } => tracing::info!(room, "loaded"),
            ServerEvent::TooFast { entity, owner, .. } => {
                tracing::debug!(client = owner.get(), entity = entity.get(), "too fast");
            }
            _ => {}
        }
    }
}
