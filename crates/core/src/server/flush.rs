//! From a new sample to each viewer's datagram.

use panzer_schema::model::Role;

use super::Server;
use super::interest::Optics;
use super::session::Session;
use super::world::World;
use crate::Outgoing;
use crate::link::{Flush, Patience};
use crate::time::{Gate, Seconds};

/// Flushes are this much slower than their stated rate, so that they drift against a client's
/// frames. In step with them, they would always wait the same unknown time to be read, and the
/// client's clock would be off by half of it.
const DRIFT: f64 = 1.02;
/// For this long after a join, every flush sends a packet, to set the client's clock.
const WARM_UP: Seconds = 1.0;
const PATIENCE: Patience = Patience { keep_alive: 0.2, ack: 0.04, resend: 0.1 };
/// With less of its budget than this, a datagram would be mostly headers, so it waits.
const LEAST_BYTES: f64 = 200.0;

impl Server {
    /// Tells an entity's viewers that one of its groups has a new sample.
    pub(super) fn announce(&mut self, key: usize, group: usize) {
        let now = self.world.now;
        let (entity, def) = self.world.entity_mut(key);
        entity.note_sample(def, group, now);
        let writer = entity.owner.filter(|_| !def.groups[group].server);
        let writer = writer.and_then(|writer| self.session_keys.get(&writer).copied());
        let news = entity.news(group);
        for &(me, slot) in &entity.viewers {
            let session = &mut self.sessions[me];
            if Some(me) != writer && session.viewer.knows(slot) {
                session.link.outbox.mark((slot as u64, group), news.clone(), now);
            }
        }
    }

    /// Announces whatever is news in the groups that the server writes.
    pub(super) fn publish(&mut self, key: usize) {
        let (now, fixed_tick) = (self.world.now, self.settings.fixed_tick);
        let (entity, def) = self.world.entity_mut(key);
        let groups = entity.server_groups(def);
        let news = entity.source.poll(def, groups, now, fixed_tick);
        if groups.is_empty() || (entity.source.is_settled(groups) && !fixed_tick) {
            self.world.restless.remove(&key);
        } else {
            self.world.restless.insert(key);
        }
        news.iter().for_each(|group| self.announce(key, group));
    }

    pub(super) fn publish_restless(&mut self) {
        for key in self.world.restless.iter().copied().collect::<Vec<_>>() {
            self.publish(key);
        }
    }

    /// Each client has a flush of its own, so news leaves at once unless it has just had one.
    pub(super) fn flush_sessions(&mut self) {
        self.flush_gates.resize(self.sessions.capacity(), Gate::default());
        let (now, period) = (self.world.now, DRIFT / self.settings.flush_hz);
        let optics = Optics { radius: self.settings.view_radius, filter: self.filter.as_ref() };
        for (me, gate) in
            self.flush_gates.iter_mut().enumerate().filter(|(_, gate)| gate.is_open(now))
        {
            let Some(session @ &mut Session { peer: Some(peer), .. }) = self.sessions.get_mut(me)
            else {
                continue;
            };
            while session.has_room_to_show()
                && let Some(slot) = session.viewer.unshown.pop()
            {
                optics.show_now(session, me, slot, &mut self.world);
            }

            let warming_up = now - session.joined_at < WARM_UP;
            let wanted = warming_up || session.link.wants_packet(now, PATIENCE);
            if !wanted || session.budget.level(now) < LEAST_BYTES {
                continue;
            }
            if optics.filter.is_some() {
                // The filter's answer may have changed since the last scan.
                for handle in session.link.outbox.handles().collect::<Vec<_>>() {
                    optics.show_now(session, me, handle as usize, &mut self.world);
                }
            }
            gate.pass(now, period, period / 2.0);
            session.flush(peer, &self.world, &mut self.outgoing);
        }
    }
}

impl Session {
    fn flush(&mut self, peer: usize, world: &World, out: &mut Outgoing) {
        let (now, viewer) = (world.now, &self.viewer);
        let weight = |handle: u64| {
            let slot = &viewer.slots[handle as usize];
            match slot.entity.map(|key| world.def(key).role) {
                Some(Role::Entity { priority, .. }) => priority * viewer.weight(slot),
                _ => 0.0,
            }
        };
        let room = self.budget.level(now) as usize;
        let flush = Flush { peer, now, server_time: now, room, stream_room: room };
        let flushed = self.link.flush(flush, &world.catalog, weight, out);

        self.budget.spend(now, flushed.bytes as f64);
        self.pressure += (f64::from(u8::from(flushed.crowded)) - self.pressure) * 0.05;
        self.sent.record(self.link.last_sequence(), now, self.link.outbox.chosen());
    }
}
