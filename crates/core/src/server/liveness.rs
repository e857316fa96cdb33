//! Clients that fall silent or fall behind.

use super::keys::SessionKey;
use super::world::World;
use crate::limits::MAX_QUEUED;
use crate::time::Seconds;
use crate::transport::Outgoing;
use crate::{Cause, Reason};

/// Silence means "as predicted" for this long. After it, the owner's entities are stopped.
const HALT_AFTER: Seconds = 0.5;

/// Halts the silent, hangs up on stuck connections, and returns the clients that must go.
pub(super) fn tend(
    world: &mut World,
    timeout: Seconds,
    out: &mut Outgoing,
) -> Vec<(SessionKey, Reason)> {
    let now = world.rooms.now();
    let (mut to_expel, mut to_halt, mut to_redial) = (Vec::new(), Vec::new(), Vec::new());
    for session in world.sessions.iter_mut() {
        session.link_mut().meter.advance(now);
        let (key, link) = (session.key(), session.link());
        let silence = now - link.heard_at;
        if silence > timeout {
            let text = format!("the client was silent for {timeout} s");
            to_expel.push((key, Reason::new(Cause::TimedOut, text)));
        } else if link.stream_out.unacknowledged() > MAX_QUEUED {
            let text = format!("fell more than {MAX_QUEUED} bytes of reliable data behind");
            to_expel.push((key, Reason::new(Cause::Limit, text)));
        } else if silence > HALT_AFTER && !session.is_halted() {
            to_halt.push(key);
        } else if link.stream_out.is_stuck() {
            to_redial.push(key);
        }
    }
    to_redial.into_iter().for_each(|key| world.sessions.hang_up(key, out));
    to_halt.into_iter().for_each(|key| world.set_halted(key, true));
    to_expel
}
