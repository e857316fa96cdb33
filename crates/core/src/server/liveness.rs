//! Clients that fall silent, fall behind or go.

use super::{Deferred, Server, ServerEvent};
use crate::limits::MAX_QUEUED;
use crate::time::{Seconds, from_ticks, to_ticks};
use crate::wire::message::Sample;
use crate::wire::payload;
use crate::{Cause, ClientId, Reason, motion};

/// Silence means "as predicted" for this long. After it, the owner's entities are stopped.
const HALT_AFTER: Seconds = 0.5;
/// How much of what was queued for a client still goes out ahead of its goodbye.
const LAST_WORDS: usize = 32 << 10;

impl Server {
    pub(super) fn tend_sessions(&mut self) {
        let (now, timeout) = (self.world.now, self.settings.timeout);
        let (mut to_expel, mut to_halt, mut to_redial) = (Vec::new(), Vec::new(), Vec::new());
        for (me, session) in &mut self.sessions {
            session.link.meter.advance(now);
            let silence = now - session.link.heard_at;
            if silence > timeout {
                let text = format!("the client was silent for {timeout} s");
                to_expel.push((session.id, Reason::new(Cause::TimedOut, text)));
            } else if session.link.stream_out.unacknowledged() > MAX_QUEUED {
                let text = format!("fell more than {MAX_QUEUED} bytes of reliable data behind");
                to_expel.push((session.id, Reason::new(Cause::Limit, text)));
            } else if silence > HALT_AFTER && !session.halted {
                to_halt.push(me);
            } else if session.link.stream_out.is_stuck() {
                to_redial.extend(session.peer);
            }
        }
        to_redial.into_iter().for_each(|peer| self.hang_up(peer));
        to_halt.into_iter().for_each(|me| self.halt(me));
        to_expel.into_iter().for_each(|(client, reason)| self.expel(client, reason));
    }

    /// Stops a silent client's entities where they have coasted to.
    fn halt(&mut self, me: usize) {
        self.sessions[me].halted = true;
        let now = from_ticks(to_ticks(self.world.now));
        for key in self.sessions[me].owned.clone() {
            for group in 0..self.world.def(key).groups.len() {
                let (entity, def) = self.world.entity_mut(key);
                if def.groups[group].server || !entity.source.is_moving(def, group) {
                    continue;
                }
                let (mut record, last) =
                    (entity.record(def, now), entity.source.sample(group).clone());
                motion::stop_group(def, group, &mut record);
                let payload =
                    payload::encode(def, group, &record, entity.source.lead(group).unboosted());
                entity.source.adopt(def, group, Sample { time: now, payload });
                entity.ledgers[group].halted = Some(last);
                self.announce(key, group);
            }
        }
    }

    /// The client never knew of the halt, and still counts on its last samples. They stand again.
    pub(super) fn unhalt(&mut self, me: usize) {
        self.sessions[me].halted = false;
        for key in self.sessions[me].owned.clone() {
            for group in 0..self.world.def(key).groups.len() {
                let (entity, def) = self.world.entity_mut(key);
                if let Some(sample) = entity.ledgers[group].halted.take() {
                    entity.source.adopt(def, group, sample);
                    self.announce(key, group);
                }
            }
        }
    }

    pub(super) fn say_goodbye(&mut self, me: usize, reason: &Reason) {
        let session = &mut self.sessions[me];
        if let Some(peer) = session.peer.take() {
            session.link.drain_stream(peer, LAST_WORDS, &mut self.outgoing);
            self.part(peer, reason);
        }
    }

    /// Removes a client, if it is still here, and all that it owns.
    pub(super) fn expel(&mut self, client: ClientId, reason: Reason) {
        let Ok(me) = self.session_key(client) else { return };
        self.say_goodbye(me, &reason);
        let despawning = self.deferred.iter().filter_map(|deferred| match *deferred {
            Deferred::Despawn { entity, by } if by == client => Some(entity),
            _ => None,
        });
        despawning
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|entity| self.despawn_for(entity, client));
        for key in std::mem::take(&mut self.sessions[me].owned) {
            self.remove_and_report(key);
        }
        let session = self.sessions.remove(me);
        self.session_keys.remove(&client);
        for key in session.viewer.slots.iter().filter_map(|(_, slot)| slot.entity) {
            self.world.entities[key].viewers.retain(|&(viewer, _)| viewer != me);
        }

        let room = &mut self.world.rooms[session.room];
        room.members.remove(&me);
        *self.counters.partings.entry(reason.cause()).or_default() += 1;
        self.events.push(ServerEvent::Left { client, room: room.name.clone(), reason });
        self.close_if_empty(session.room);
    }

    pub(super) fn close_if_empty(&mut self, key: usize) {
        let room = &self.world.rooms[key];
        if !room.members.is_empty() || (room.made_by_server && !room.entities.is_empty()) {
            return;
        }
        for entity in room.entities.clone() {
            self.remove_and_report(entity);
        }
        let room = self.world.remove_room(key);
        if !room.made_by_server {
            self.events.push(ServerEvent::RoomClosed { room: room.name });
        }
    }
}
