//! What comes from the server.

use super::connection::Phase;
use super::entity::{Entity, Owned};
use super::{Client, ClientEvent};
use crate::wire::control::Control;
use crate::wire::message::{Show, ToClient};
use crate::wire::state::{Item, Update};
use crate::wire::{Malformed, payload};
use crate::{Delivery, EntityId, GameEvent};

impl Client {
    /// A packet has come.
    pub fn handle_packet(&mut self, delivery: Delivery, packet: &[u8]) {
        let outcome = match (delivery, self.connection.phase) {
            (Delivery::Reliable, Phase::Greeting | Phase::Playing) => self.handle_control(packet),
            (Delivery::Unreliable, Phase::Playing) => self.handle_state(packet),
            _ => Ok(()),
        };
        if let Err(malformed) = outcome.and_then(|()| self.handle_messages()) {
            self.end(malformed.into());
        }
    }

    fn handle_control(&mut self, packet: &[u8]) -> Result<(), Malformed> {
        match Control::read(packet)? {
            Control::Welcome(welcome) => return self.handle_welcome(&welcome),
            Control::Goodbye(reason) => self.end(reason),
            Control::Stream(piece) if self.connection.phase == Phase::Playing => {
                self.link.receive_stream(piece, self.now);
            }
            _ => return Err(Malformed("a packet out of turn")),
        }
        Ok(())
    }

    fn handle_state(&mut self, packet: &[u8]) -> Result<(), Malformed> {
        let (times, server_time) = ((self.now, self.arrival), self.timeline.clock.server_time());
        let Some(mut incoming) = self.link.receive_state(packet, times, server_time)? else {
            return Ok(());
        };
        if let Some(echo) = incoming.echo {
            self.timeline.clock.observe(incoming.items.packet_time, self.arrival, echo.round_trip);
        }

        let (mut all_taken, mut has_updates) = (true, false);
        while let Some(item) = incoming.items.next(&self.catalog, &mut self.scratch)? {
            match item {
                Item::Update(update) => {
                    all_taken &= self.take_update(&update, incoming.sequence);
                    has_updates = true;
                }
                Item::Event { barrier, message } => self.link.receive_event(barrier, message),
            }
        }
        if has_updates {
            self.timeline.note_receipt(incoming.sequence);
        }
        if all_taken {
            self.link.accept(incoming.sequence, self.arrival);
        }
        Ok(())
    }

    /// Returns false for an update that has overtaken the message which would make sense of it.
    fn take_update(&mut self, update: &Update, sequence: i64) -> bool {
        let slot = usize::try_from(update.handle).ok().and_then(|slot| self.slots.get(slot));
        let Some(entity) = slot.and_then(|id| self.entities.get_mut(id.as_ref()?)) else {
            return false;
        };
        if entity.kind != update.kind || entity.writes(update.group) {
            return false;
        }
        let mark = &mut entity.marks[update.group];
        if sequence > mark.sequence {
            mark.sequence = sequence;
            let def = self.catalog.def(entity.kind);
            let stamp = (update.time, update.payload);
            let context = (self.smoother.style(entity.kind), self.timeline.shown);
            let is_new = entity.replica.apply((def, update.group), &self.scratch, stamp, context);
            if is_new && !def.groups[update.group].channels.is_empty() {
                let arrival = self.timeline.clock.server_time() - (self.now - self.arrival);
                self.smoother.sample_arrived(entity.kind, arrival - update.time);
            }
        }
        true
    }

    fn handle_messages(&mut self) -> Result<(), Malformed> {
        while self.connection.phase == Phase::Playing
            && let Some((_, message)) = self.link.next_message()?
        {
            match ToClient::read(&self.catalog, &message)? {
                Some(ToClient::Show(show)) => self.handle_show(show)?,
                Some(ToClient::Hide { entity, despawned }) => self.handle_hide(entity, despawned),
                Some(ToClient::Event { kind, payload, sender, time }) => {
                    let def = self.catalog.def(kind);
                    let mut bytes = vec![0; def.size];
                    payload::apply(def, 0, &payload, &mut bytes);
                    let event = GameEvent::new(&self.catalog, kind, bytes, sender, time);
                    self.events.push_sized(ClientEvent::Game(event), def.size);
                }
                None => {}
            }
        }
        Ok(())
    }

    fn handle_hide(&mut self, id: EntityId, despawned: bool) {
        self.buried.remove(&id);
        if let Some(entity) = self.remove_entity(id) {
            let kind = self.catalog.def(entity.kind).name.clone();
            self.events.push(match despawned {
                true => ClientEvent::Despawned { entity: id, kind },
                false => ClientEvent::Exited { entity: id, kind },
            });
        }
    }

    fn handle_show(&mut self, show: Show) -> Result<(), Malformed> {
        let (id, mine) = (show.entity, show.owner == self.id());
        if mine && self.buried.contains(&id) {
            return Ok(());
        }
        // If the server gave it away before our despawn came, it lives on.
        self.buried.remove(&id);
        self.place(&show)?;
        if mine {
            self.owned.insert(id);
        } else {
            self.disown(id);
        }

        let Some(entity) = self.entities.get_mut(&id) else { return Ok(()) };
        if std::mem::replace(&mut entity.owner, show.owner) != show.owner {
            self.events.push(ClientEvent::Transferred { entity: id, owner: show.owner });
        }
        let def = self.catalog.def(show.kind);
        let gained = mine && entity.owned.is_none();
        if gained {
            entity.owned = Some(Owned::new(def, &def.defaults, self.timeline.server_time));
        } else if let Some(owned) = entity.owned.take_if(|_| !mine) {
            owned.groups.iter().for_each(|group| entity.replica.restart(group));
        }

        let mut corrected = false;
        self.scratch.resize(def.size, 0);
        for (group, (epoch, sample)) in show.groups.into_iter().enumerate() {
            let (writes, mark) = (entity.writes(group), &mut entity.marks[group]);
            let overruled = std::mem::replace(&mut mark.epoch, epoch) != epoch;
            match &mut entity.owned {
                Some(owned) if writes && (gained || overruled) => {
                    owned.source.adopt(def, group, sample);
                    corrected = !gained;
                }
                _ if !writes && show.sequence >= mark.sequence => {
                    mark.sequence = show.sequence;
                    payload::apply(def, group, &sample.payload, &mut self.scratch);
                    let stamp = (sample.time, &sample.payload[..]);
                    let context = (self.smoother.style(show.kind), self.timeline.shown);
                    entity.replica.apply((def, group), &self.scratch, stamp, context);
                }
                _ => {}
            }
        }
        if corrected {
            self.events.push(ClientEvent::Corrected { entity: id });
        }
        Ok(())
    }

    /// Makes sure that the entity exists, in the slot that the server names.
    fn place(&mut self, show: &Show) -> Result<(), Malformed> {
        let def = self.catalog.def(show.kind);
        if self.slots.len() <= show.slot {
            self.slots.resize(show.slot + 1, None);
        }
        if self.slots[show.slot].replace(show.entity).is_some_and(|other| other != show.entity) {
            return Err(Malformed("two entities in one slot"));
        }
        let entity = self.entities.entry(show.entity).or_insert_with(|| {
            self.events.push(ClientEvent::Entered { entity: show.entity, kind: def.name.clone() });
            Entity::new(def, show.kind, show.owner, &def.defaults)
        });
        let same = entity.kind == show.kind && *entity.slot.get_or_insert(show.slot) == show.slot;
        same.then_some(()).ok_or(Malformed("an entity that changes its kind or slot"))
    }
}
