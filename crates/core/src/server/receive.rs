//! What comes from clients. Nothing here is taken on trust.

use std::sync::Arc;

use super::admission::Stage;
use super::relay::Relay;
use super::{Deferred, Server, ServerEvent, speed};
use crate::catalog::{Groups, Kind};
use crate::limits::MAX_REWIND_S;
use crate::source::Source;
use crate::time::{Seconds, from_ticks, to_ticks};
use crate::wire::Malformed;
use crate::wire::control::Control;
use crate::wire::message::{Moment, Sample, ToClient, ToServer};
use crate::wire::payload::{self, Payload};
use crate::wire::state::{Item, Update};
use crate::{Delivery, EntityId, GameEvent, Reason};

/// How far ahead of ours a client's clock may be before its timestamps are clamped.
const CLOCK_SLACK: Seconds = 0.25;

impl Server {
    /// A packet has come.
    pub fn handle_packet(&mut self, peer: usize, delivery: Delivery, packet: &[u8]) {
        match self.peers.get(peer).and_then(Option::as_ref).map(|peer| &peer.stage) {
            Some(&Stage::Playing(me)) => {
                if let Err(reason) = self.handle_play(peer, me, delivery, packet) {
                    self.expel(self.sessions[me].id, reason);
                }
            }
            Some(Stage::Greeting) if delivery == Delivery::Reliable => {
                if let Err(reason) = self.handle_greeting(peer, packet) {
                    self.turn_away(peer, &reason);
                }
            }
            _ => {}
        }
    }

    fn handle_play(
        &mut self,
        peer: usize,
        me: usize,
        delivery: Delivery,
        packet: &[u8],
    ) -> Result<(), Reason> {
        let session = &mut self.sessions[me];
        session.charge(delivery, packet.len(), self.world.now)?;
        match delivery {
            Delivery::Unreliable => self.handle_state(me, packet)?,
            Delivery::Reliable => match Control::read(packet)? {
                Control::Stream(piece) => session.link.receive_stream(piece, self.world.now),
                Control::Goodbye(_) => {
                    self.deferred.push_back(Deferred::Leave(session.id));
                    self.hang_up(peer);
                }
                _ => return Err(Malformed("a packet out of turn").into()),
            },
        }
        while let Some((delivery, message)) = self.sessions[me].link.next_message()? {
            self.handle_message(me, delivery, &message)?;
        }
        Ok(())
    }

    fn handle_state(&mut self, me: usize, packet: &[u8]) -> Result<(), Malformed> {
        let (now, link) = (self.world.now, &mut self.sessions[me].link);
        let last_heard = link.heard_at;
        let Some(mut incoming) = link.receive_state(packet, (now, self.arrival), now)? else {
            return Ok(());
        };
        if self.sessions[me].halted {
            self.unhalt(me);
        }
        let mut all_taken = true;
        while let Some(item) = incoming.items.next(&self.world.catalog, &mut self.scratch)? {
            match item {
                Item::Update(update) => {
                    all_taken &= self.take_update(me, &update, incoming.sequence, last_heard)
                }
                Item::Event { barrier, message } => {
                    self.sessions[me].link.receive_event(barrier, message)
                }
            }
        }
        if all_taken {
            self.sessions[me].link.accept(incoming.sequence, self.arrival);
        }
        Ok(())
    }

    /// Returns false for an update that may have overtaken its entity's spawn.
    fn take_update(
        &mut self,
        me: usize,
        update: &Update,
        sequence: i64,
        last_heard: Seconds,
    ) -> bool {
        let (client, group, now) = (self.sessions[me].id, update.group, self.world.now);
        let Ok(key) = self.world.key(EntityId::from_handle(update.handle, client)) else {
            return false;
        };
        let (entity, def) = self.world.entity_mut(key);
        if entity.owner != Some(client) || entity.kind != update.kind || def.groups[group].server {
            self.counters.refused_writes += 1;
            return true;
        }
        let (ledger, last) = (&mut entity.ledgers[group], entity.source.sample(group));
        if update.epoch != Some(ledger.epoch) || sequence <= ledger.sequence {
            return true;
        }
        ledger.sequence = sequence;
        let time = believable(update.time, last.time, now);
        let sample = Sample { time, payload: Payload::from_slice(update.payload) };
        if sample == *last {
            return true;
        }

        let id = entity.id;
        if speed::restrain(entity, (def, group), &mut self.scratch, &sample, last_heard) {
            self.counters.speed_corrections += 1;
            self.events.push(ServerEvent::TooFast { entity: id, owner: client });
            let lead = entity.source.lead(group).unboosted();
            let payload = payload::encode(def, group, &self.scratch, lead);
            entity.source.adopt(def, group, Sample { time, payload });
            self.overrule(key, Groups::from_iter([group]));
        } else {
            entity.source.adopt(def, group, sample);
            self.announce(key, group);
        }
        true
    }

    fn handle_message(
        &mut self,
        me: usize,
        delivery: Delivery,
        message: &[u8],
    ) -> Result<(), Malformed> {
        match (ToServer::read(&self.world.catalog, message)?, delivery) {
            (None, _) => {}
            (Some(ToServer::Event { kind, payload, moment }), _) => {
                let stream_moment = &mut self.sessions[me].stream_moment;
                let moment = moment.map_or_else(|| stream_moment.clone(), Arc::new);
                if delivery == Delivery::Reliable {
                    *stream_moment = moment.clone();
                }
                self.handle_event(me, kind, payload, moment);
            }
            (Some(_), Delivery::Unreliable) => {
                return Err(Malformed("a message outside the stream"));
            }
            (Some(ToServer::Spawn { entity, kind, time, payloads }), _) => {
                self.handle_spawn(me, (entity, kind), time, payloads)?;
            }
            (Some(ToServer::Despawn { entity }), _) => {
                // It stops counting against the limit now, though it goes only at the next tick.
                let (session, key) = (&mut self.sessions[me], self.world.key(entity).ok());
                if let Some(index) = session.owned.iter().position(|&owned| Some(owned) == key) {
                    session.owned.remove(index);
                    self.deferred.push_back(Deferred::Despawn { entity, by: session.id });
                }
            }
            (Some(ToServer::View(view)), _) => self.sessions[me].viewer.view = view,
        }
        Ok(())
    }

    fn handle_spawn(
        &mut self,
        me: usize,
        (id, kind): (EntityId, Kind),
        time: Seconds,
        payloads: Vec<Payload>,
    ) -> Result<(), Malformed> {
        let (session, now) = (&mut self.sessions[me], self.world.now);
        if !id.is_made_by(session.id) {
            return Err(Malformed("a spawn with someone else's id"));
        }
        let full = session.owned.len() >= self.settings.max_entities_per_owner;
        if full || self.world.key(id).is_ok() {
            self.counters.refused_spawns += 1;
            session
                .link
                .stream_out
                .push(&ToClient::Hide { entity: id, despawned: true }.to_bytes());
            return Ok(());
        }

        let def = self.world.catalog.def(kind);
        let time = believable(time, (now - self.settings.timeout).max(0.0), now);
        let mut source = Source::new(def, &def.defaults, time);
        for (group, payload) in payloads.into_iter().enumerate() {
            if !def.groups[group].server {
                source.adopt(def, group, Sample { time, payload });
            }
        }
        speed::restrain_spawn(def, &mut source, time);
        let (name, owner) = (def.name.clone(), session.id);
        session.owned.push(self.world.insert((id, kind), session.room, Some(owner), source));
        self.deferred.push_back(Deferred::Reveal(id));
        self.events.push(ServerEvent::Spawned { entity: id, kind: name, owner });
        Ok(())
    }

    fn handle_event(&mut self, me: usize, kind: Kind, payload: Payload, moment: Arc<Moment>) {
        let (sender, now) = (self.sessions[me].id, self.world.now);
        let time = moment.time.clamp((now - MAX_REWIND_S).max(0.0), now);
        let def = self.world.catalog.def(kind);
        let mut bytes = vec![0; def.size];
        payload::apply(def, 0, &payload, &mut bytes);

        self.last_event_serial += 1;
        let serial = self.last_event_serial;
        let mut event = GameEvent::new(&self.world.catalog, kind, bytes, Some(sender), time);
        event.origin = Some((serial, moment));
        self.events.push_sized(ServerEvent::Game(event), def.size);
        let avatar = self.sessions[me].avatar(&self.world).map(|key| self.world.entities[key].id);
        self.deferred.push_back(Deferred::Relay(Relay {
            serial,
            sender,
            avatar,
            kind,
            payload,
            time,
        }));
    }
}

/// A claimed time, kept from running backwards or into the future.
fn believable(claimed: Seconds, earliest: Seconds, now: Seconds) -> Seconds {
    from_ticks(to_ticks(claimed.min(now + CLOCK_SLACK).max(earliest)))
}
