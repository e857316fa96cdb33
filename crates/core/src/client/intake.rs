//! What comes from the server while the client is in its room.

use super::drafts::Drafts;
use super::events::ClientEvent;
use super::scene::{Receipt, Scene};
use super::timeline::Timeline;
use crate::catalog::Catalog;
use crate::link::Link;
use crate::queue::EventQueue;
use crate::time::Turn;
use crate::wire::message::{Show, ToClient};
use crate::wire::state::Item;
use crate::wire::{Malformed, payload};
use crate::{ClientId, EntityId, GameEvent};

/// The reading of one packet.
pub(super) struct Intake<'a> {
    pub me: ClientId,
    pub turn: Turn,
    pub catalog: &'a Catalog,
    pub link: &'a mut Link,
    pub timeline: &'a mut Timeline,
    pub scene: &'a mut Scene,
    pub drafts: &'a mut Drafts,
    pub events: &'a mut EventQueue<ClientEvent>,
    /// Where each update is decoded.
    pub record: &'a mut Vec<u8>,
}

impl Intake<'_> {
    pub fn stream(&mut self, piece: &[u8]) -> Result<(), Malformed> {
        self.link.receive_stream(piece, self.turn.now);
        self.messages()
    }

    pub fn state(&mut self, packet: &[u8]) -> Result<(), Malformed> {
        let (turn, server_time) = (self.turn, self.timeline.clock.server_time());
        let Some(mut packet) = self.link.receive_state(packet, turn, server_time)? else {
            return Ok(());
        };
        if let Some(echo) = packet.echo {
            self.timeline.clock.observe(packet.items.packet_time, turn.arrival, echo.round_trip);
        }

        let (sequence, arrival) = (packet.sequence, server_time - (turn.now - turn.arrival));
        let receipt = Receipt { sequence, arrival, shown: self.timeline.shown };
        let (mut all_taken, mut has_updates) = (true, false);
        while let Some(item) = packet.items.next(self.catalog, self.record)? {
            match item {
                Item::Update(update) => {
                    all_taken &= self.scene.update(&update, self.record, receipt);
                    has_updates = true;
                }
                Item::Event { barrier, message } => self.link.receive_event(barrier, message),
            }
        }
        if has_updates {
            self.timeline.note_receipt(sequence);
        }
        if all_taken {
            self.link.accept(sequence, turn.arrival);
        }
        self.messages()
    }

    fn messages(&mut self) -> Result<(), Malformed> {
        while let Some((_, message)) = self.link.next_message()? {
            match ToClient::read(self.catalog, &message)? {
                Some(ToClient::Show(show)) => self.show(show)?,
                Some(ToClient::Hide { entity, despawned }) => self.hide(entity, despawned),
                Some(ToClient::Event { kind, payload, sender, time }) => {
                    let def = self.catalog.def(kind);
                    let mut bytes = vec![0; def.size];
                    payload::apply(def, 0, &payload, &mut bytes);
                    let event = GameEvent::new(self.catalog, kind, bytes, sender, time);
                    self.events.push_sized(ClientEvent::Game(event), def.size);
                }
                None => {}
            }
        }
        Ok(())
    }

    fn show(&mut self, show: Show) -> Result<(), Malformed> {
        let (entity, mine) = (show.entity, show.owner == Some(self.me));
        // If the server gave it away before our despawn came, it lives on.
        if mine && self.drafts.is_buried(entity) {
            return Ok(());
        }
        let shown = self.scene.show(&show, self.me, self.timeline.shown)?;
        if shown.entered {
            let kind = self.catalog.def(show.kind).name.clone();
            self.events.push(ClientEvent::Entered { entity, kind });
        }
        if shown.transferred {
            self.events.push(ClientEvent::Transferred { entity, owner: show.owner });
        }
        if !mine {
            self.release(entity);
        } else if self.drafts.adopt(show, self.timeline.server_time) {
            self.events.push(ClientEvent::Corrected { entity });
        }
        Ok(())
    }

    fn hide(&mut self, entity: EntityId, despawned: bool) {
        self.release(entity);
        if let Some(kind) = self.scene.remove(entity) {
            let kind = self.catalog.def(kind).name.clone();
            self.events.push(match despawned {
                true => ClientEvent::Despawned { entity, kind },
                false => ClientEvent::Exited { entity, kind },
            });
        }
    }

    fn release(&mut self, entity: EntityId) {
        if self.drafts.release(entity) {
            self.link.outbox.forget(entity.handle_for(self.me));
        }
    }
}
