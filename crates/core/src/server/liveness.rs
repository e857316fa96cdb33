//! Clients that fall silent, fall behind or run ahead.

use std::collections::BTreeSet;

use super::keys::SessionKey;
use super::world::World;
use crate::time::{FrameTime, Seconds, Throttle};
use crate::{Cause, Reason};

const PERIOD: Seconds = 0.1;
/// Silence means "as predicted" for this long. After it, the owner's entities are stopped.
const HALT_AFTER: Seconds = 0.5;

#[derive(Debug)]
pub(super) struct Liveness {
    timeout: Seconds,
    throttle: Throttle,
    /// When the server's last stall ended, and how long it was.
    stall: Option<(Seconds, Seconds)>,
}

impl Liveness {
    pub fn new(timeout: Seconds) -> Self {
        Self { timeout, throttle: Throttle::default(), stall: None }
    }

    /// Starts a tick. The time for which the server itself has stalled is held against nobody.
    pub fn begin_tick(&mut self, frame_time: FrameTime, world: &mut World) {
        if frame_time.stall() > 0.0 {
            self.stall = Some((frame_time.now, frame_time.now - frame_time.before));
            world
                .sessions
                .iter_mut()
                .for_each(|session| session.link_mut().channel.heard_at += frame_time.stall());
        }
    }

    /// Whether it is time to [`Self::tend`].
    pub fn is_due(&mut self, now: Seconds) -> bool {
        let due = self.throttle.is_ready(now);
        if due {
            self.throttle.fire(now, PERIOD, 0.0);
        }
        due
    }

    /// Halts the silent, and returns the clients that must go.
    pub fn tend(&self, world: &mut World) -> Vec<(SessionKey, Reason)> {
        let now = world.rooms.now();
        let (mut to_expel, mut to_halt) = (Vec::new(), Vec::new());
        for session in world.sessions.iter_mut().filter(|session| !session.is_dismissed()) {
            let (key, heard_at) = (session.key(), session.link().channel.heard_at);
            if now - heard_at > self.timeout {
                to_expel.push((key, self.timed_out(heard_at)));
            } else if let Err(reason) = session.review(self.timeout, now) {
                to_expel.push((key, reason));
            } else if now - heard_at > HALT_AFTER && !session.is_halted() {
                to_halt.push(key);
            }
        }
        to_halt.into_iter().for_each(|key| world.set_halted(key, true));
        pace_senders(world);
        to_expel
    }

    fn timed_out(&self, heard_at: Seconds) -> Reason {
        let text = match self.stall {
            Some((ended, length)) if heard_at <= ended && length > self.timeout / 2.0 => {
                format!("the server did not update for {length:.0} s, and the client gave up")
            }
            _ => format!("the client was silent for {} s", self.timeout),
        };
        Reason::new(Cause::TimedOut, text)
    }
}

/// Lets those who are held back go on, once nobody in their room is swamped.
fn pace_senders(World { sessions, rooms, .. }: &mut World) {
    let swamped = sessions.iter().filter(|session| session.is_swamped());
    let swamped: BTreeSet<_> = swamped.map(|session| rooms.room_of(session.key())).collect();
    let is_free = |key| !swamped.contains(&rooms.room_of(key));
    for session in
        sessions.iter_mut().filter(|session| session.link().channel.stream_in.is_paused())
    {
        if is_free(session.key()) {
            session.link_mut().channel.stream_in.resume();
        }
    }
}
