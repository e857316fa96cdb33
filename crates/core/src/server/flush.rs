//! When each client is sent its datagrams.

use slotmap::SecondaryMap;

use super::interest::Interest;
use super::keys::SessionKey;
use super::rooms::Rooms;
use super::sessions::Session;
use super::world::World;
use crate::time::{Seconds, Throttle};
use crate::transport::Outgoing;

/// Flushes are this much slower than their stated rate, so that they drift against a client's
/// frames. In step with them, they would always wait the same unknown time to be read, and the
/// client's clock would be off by half of it.
const DRIFT: f64 = 1.02;
/// The most datagrams in one flush. A client drops a packet that this many have overtaken.
const MAX_DATAGRAMS: usize = 64;

/// Each client has a flush of its own, so news leaves at once unless it has just had one.
pub(super) struct Flusher {
    period: Seconds,
    publishing: Throttle,
    /// They are kept apart from the sessions, since every tick reads them all.
    gates: SecondaryMap<SessionKey, Throttle>,
}

impl Flusher {
    pub fn new(flush_hz: f64) -> Self {
        Self { period: 1.0 / flush_hz, publishing: Throttle::default(), gates: SecondaryMap::new() }
    }

    pub fn add(&mut self, session: SessionKey) {
        self.gates.insert(session, Throttle::default());
    }

    pub fn remove(&mut self, session: SessionKey) {
        self.gates.remove(session);
    }

    /// Looks for news in the server's own entities, if it is time.
    pub fn publish(&mut self, world: &mut World) {
        if self.publishing.is_ready(world.rooms.now()) {
            self.publishing.fire(world.rooms.now(), self.period, self.period / 2.0);
            world.rooms.restless().into_iter().for_each(|key| world.publish(key));
        }
    }

    pub fn flush(&mut self, world: &mut World, out: &mut Outgoing) {
        let World { rooms, sessions, interest, .. } = world;
        let (now, period) = (rooms.now(), DRIFT * self.period);
        for (key, throttle) in self.gates.iter_mut() {
            if throttle.is_ready(now) && !sessions.is_napping(key, now) {
                match flush_one(&mut sessions[key], interest, rooms, out) {
                    Ok(()) => throttle.fire(now, period, period / 2.0),
                    Err(due) => sessions.nap(key, due),
                }
            }
        }
    }
}

/// Sends a client what it has to be sent, or else says when it next may have.
fn flush_one(
    session: &mut Session,
    interest: &Interest,
    rooms: &mut Rooms,
    out: &mut Outgoing,
) -> Result<(), Seconds> {
    let now = rooms.now();
    session.link().channel.connection().ok_or(f64::INFINITY)?;
    show_what_fits(session, interest, rooms);
    let due = session.due_at(now);
    if now < due || !session.can_send(now) {
        return Err(due);
    }
    interest.drop_the_hidden(session, rooms);
    for _ in 0..MAX_DATAGRAMS {
        session.send_datagram(rooms, out);
        show_what_fits(session, interest, rooms);
        if !session.wants_another(now) {
            break;
        }
    }
    session.end_flush();
    Ok(())
}

fn show_what_fits(session: &mut Session, interest: &Interest, rooms: &mut Rooms) {
    while session.has_space_to_show()
        && let Some(slot) = session.viewer_mut().next_unshown()
    {
        let from = session.link().channel.stream_out.end();
        if interest.settle(session, slot, rooms) && session.viewer().is_at_the_edge(slot) {
            session.link_mut().channel.lower_priority(from, rooms.now());
        }
    }
}
