//! The events that this client's entities have emitted in prediction, so that the game hears each once.
//!
//! A replay emits them again, perhaps a few ticks off, and the server then confirms them. Both are
//! matched with what the game has heard already.

use crate::EntityId;
use crate::time::Seconds;
use crate::wire::catalog::Kind;

/// An event that a replay emits within this time of one that it has undone is the same event.
const MAX_SHIFT: Seconds = 0.25;
/// An event is forgotten this long after the server has had its inputs. By then, any replay and any
/// confirmation have come.
const MEMORY: Seconds = 3.0;
const MAX_EVENTS: usize = 1024;

/// Which entity emitted which kind of event, and in the tick that began when.
#[derive(Debug, Clone, Copy)]
pub(in crate::client) struct EventKey {
    pub entity: EntityId,
    pub kind: Kind,
    pub time: Seconds,
}

/// An event that the game has heard.
#[derive(Debug)]
struct Heard {
    key: EventKey,
    /// Whether the present prediction lacks it.
    is_undone: bool,
    /// Whether this frame's ticks have emitted it.
    is_matched: bool,
    is_confirmed: bool,
    forget_at: Option<Seconds>,
}

#[derive(Debug, Default)]
pub(in crate::client) struct PredictedEvents(Vec<Heard>);

impl PredictedEvents {
    /// Notes that an entity's ticks from this time on are about to be run.
    pub fn undo_from(&mut self, entity: EntityId, time: Seconds) {
        for heard in self.0.iter_mut().filter(|heard| heard.key.entity == entity) {
            heard.is_undone |= heard.key.time >= time;
        }
    }

    /// Notes an event that the function has emitted here, and returns whether it is new to the game.
    pub fn predict(&mut self, key: EventKey, replay: bool) -> bool {
        // A replay starts from the server's state, which may lack an event from just before that.
        let may_be_missing = |heard: &Heard| heard.is_undone || replay && !heard.is_confirmed;
        let is_same = |heard: &Heard| {
            !heard.is_matched
                && may_be_missing(heard)
                && (heard.key.time - key.time).abs() <= MAX_SHIFT
        };
        let Some(heard) = self.nearest(key, is_same) else {
            self.add(key, false);
            return true;
        };
        heard.key = key;
        heard.is_undone = false;
        heard.is_matched = true;
        false
    }

    /// Notes an event that the server's function has emitted, and returns whether it is new to the game.
    /// It can be only if it `has_contents`.
    pub fn confirm(&mut self, key: EventKey, has_contents: bool) -> bool {
        // A press may run late, but never early.
        let is_same = |heard: &Heard| !heard.is_confirmed && heard.key.time <= key.time + MAX_SHIFT;
        match self.nearest(key, is_same) {
            Some(heard) => heard.is_confirmed = true,
            None if has_contents => {
                self.add(key, true);
                return true;
            }
            None => {}
        }
        false
    }

    /// Begins a frame, and forgets old events. The server may lack the inputs of those that are not `is_acknowledged`.
    pub fn begin_frame(&mut self, now: Seconds, is_acknowledged: impl Fn(EventKey) -> bool) {
        self.0.retain_mut(|heard| {
            heard.is_matched = false;
            !is_acknowledged(heard.key) || now < *heard.forget_at.get_or_insert(now + MEMORY)
        });
    }

    fn add(&mut self, key: EventKey, is_confirmed: bool) {
        if self.0.len() == MAX_EVENTS {
            self.0.remove(0);
        }
        self.0.push(Heard {
            key,
            is_undone: is_confirmed,
            is_matched: !is_confirmed,
            is_confirmed,
            forget_at: None,
        });
    }

    fn nearest(&mut self, key: EventKey, test: impl Fn(&Heard) -> bool) -> Option<&mut Heard> {
        let is_alike = |heard: &Heard| (heard.key.entity, heard.key.kind) == (key.entity, key.kind);
        let distance = |heard: &Heard| (heard.key.time - key.time).abs();
        let candidates = self.0.iter_mut().filter(|heard| is_alike(heard) && test(heard));
        candidates.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GUN: EntityId = EntityId::new(1);

    fn shot(time: Seconds) -> EventKey {
        EventKey { entity: GUN, kind: 0, time }
    }

    /// Runs a frame's ticks from a time on, and returns which of their shots are new.
    fn frame<const N: usize>(
        events: &mut PredictedEvents,
        from: Seconds,
        shots: [(Seconds, bool); N],
    ) -> [bool; N] {
        events.begin_frame(from, |_| false);
        events.undo_from(GUN, from);
        shots.map(|(time, replay)| events.predict(shot(time), replay))
    }

    #[test]
    fn a_replay_that_shifts_events_and_their_late_confirmations_are_not_heard_again() {
        let events = &mut PredictedEvents::default();
        assert_eq!(frame(events, 0.9, [(1.0, false), (1.1, false)]), [true, true]);
        assert_eq!(
            frame(events, 1.02, [(1.04, true), (1.14, true), (1.24, false)]),
            [false, false, true]
        );
        assert_eq!(
            [3.0, 3.1, 3.2, 3.3].map(|time| events.confirm(shot(time), true)),
            [false, false, false, true]
        );
    }

    #[test]
    fn an_event_that_the_server_tells_of_first_is_not_heard_again_in_a_replay() {
        let events = &mut PredictedEvents::default();
        assert!(events.confirm(shot(1.0), true));
        assert_eq!(frame(events, 0.9, [(1.0, true)]), [false]);
    }
}
