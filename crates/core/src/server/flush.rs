//! When each client is sent a datagram.

use slotmap::SecondaryMap;

use super::keys::{SessionKey, Slot};
use super::world::World;
use crate::time::{Gate, Seconds};
use crate::transport::Outgoing;

/// Flushes are this much slower than their stated rate, so that they drift against a client's
/// frames. In step with them, they would always wait the same unknown time to be read, and the
/// client's clock would be off by half of it.
const DRIFT: f64 = 1.02;

/// Each client has a flush of its own, so news leaves at once unless it has just had one.
pub(super) struct Flusher {
    period: Seconds,
    publishing: Gate,
    /// They are kept apart from the sessions, since every tick reads them all.
    gates: SecondaryMap<SessionKey, Gate>,
}

impl Flusher {
    pub fn new(flush_hz: f64) -> Self {
        Self { period: 1.0 / flush_hz, publishing: Gate::default(), gates: SecondaryMap::new() }
    }

    pub fn add(&mut self, session: SessionKey) {
        self.gates.insert(session, Gate::default());
    }

    pub fn remove(&mut self, session: SessionKey) {
        self.gates.remove(session);
    }

    /// Looks for news in the server's own entities, if it is time.
    pub fn publish(&mut self, world: &mut World) {
        if self.publishing.is_open(world.rooms.now()) {
            self.publishing.pass(world.rooms.now(), self.period, self.period / 2.0);
            world.rooms.restless().into_iter().for_each(|key| world.publish(key));
        }
    }

    pub fn flush(&mut self, world: &mut World, out: &mut Outgoing) {
        let World { rooms, sessions, interest, .. } = world;
        let (now, period) = (rooms.now(), DRIFT * self.period);
        for (key, gate) in self.gates.iter_mut().filter(|(_, gate)| gate.is_open(now)) {
            let Some(session) = sessions.get_mut(key).filter(|it| it.link().connection().is_some())
            else {
                continue;
            };
            while session.has_space_to_show()
                && let Some(slot) = session.viewer_mut().next_unshown()
            {
                interest.settle(session, slot, rooms);
            }
            let Some(space) = session.space_to_flush(now) else { continue };
            if interest.is_selective() {
                // The rules' answer may have changed since the last scan.
                for handle in session.link().outbox.handles().collect::<Vec<_>>() {
                    interest.settle(session, Slot::from_handle(handle), rooms);
                }
            }
            gate.pass(now, period, period / 2.0);
            session.flush(space, rooms, out);
        }
    }
}
