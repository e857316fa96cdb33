//! `@timed` events, each of which waits until its sender is drawn at the time of the event.

use std::collections::VecDeque;

use super::scene::Scene;
use crate::GameEvent;
use crate::limits::MAX_REWIND_S;
use crate::time::Seconds;

/// Beyond this many, the oldest is delivered early.
const MAX_WAITING: usize = 4096;

#[derive(Debug, Default)]
pub(super) struct TimedEvents(VecDeque<(Seconds, GameEvent)>);

impl TimedEvents {
    /// Handles an event that has come when the last frame showed `shown`.
    pub fn push(&mut self, event: GameEvent, scene: &Scene, shown: Seconds) {
        let due = (event.time().as_secs_f64() + scene.lag_of_owner(event.sender()))
            .min(shown + MAX_REWIND_S);
        // The events of one sender keep their order.
        let earlier = self.0.iter().rfind(|(_, other)| other.sender() == event.sender());
        let due = earlier.map_or(due, |&(earlier, _)| due.max(earlier));
        self.0.insert(self.0.partition_point(|&(other, _)| other <= due), (due, event));
    }

    /// The next whose time has come in the frame that shows `shown`.
    pub fn pop(&mut self, shown: Seconds) -> Option<GameEvent> {
        let is_full = self.0.len() > MAX_WAITING;
        self.0
            .pop_front_if(|(due, _)| is_full || !(shown..shown + 2.0 * MAX_REWIND_S).contains(due))
            .map(|(_, event)| event)
    }
}
