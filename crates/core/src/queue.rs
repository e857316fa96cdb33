//! The events that wait for the game to poll them.

use std::collections::VecDeque;

use crate::time::Seconds;

/// A game that never polls must not run out of memory, so past this its oldest events go.
const MAX_UNPOLLED_BYTES: usize = 32 << 20;
/// A game that does poll loses nothing, but past this it is given no more of the schema's events.
const MAX_BYTES: usize = 256 << 20;
/// A game counts as polling if it has done so within this time, or within the last two updates.
const POLL_TIMEOUT: Seconds = 5.0;
/// What an event is reckoned to cost besides its contents.
const OVERHEAD: usize = 256;

#[derive(Debug)]
pub(crate) struct EventQueue<E> {
    events: VecDeque<(E, usize)>,
    bytes: usize,
    /// While new events are inserted at the front: how many have been.
    inserted_at_front: Option<usize>,
    /// When the second update without a poll began.
    ignored_since: Option<Seconds>,
    polled: bool,
    /// How many events have been dropped.
    pub dropped: u64,
}

impl<E> Default for EventQueue<E> {
    fn default() -> Self {
        Self {
            events: VecDeque::new(),
            bytes: 0,
            inserted_at_front: None,
            ignored_since: None,
            polled: true,
            dropped: 0,
        }
    }
}

impl<E> EventQueue<E> {
    /// Starts a frame or tick, and trims the queue of a game that does not poll.
    pub fn begin_update(&mut self, now: Seconds) {
        let polled = std::mem::take(&mut self.polled);
        self.ignored_since = (!polled).then(|| self.ignored_since.unwrap_or(now));
        if self
            .ignored_since
            .is_some_and(|since| now - since > POLL_TIMEOUT || self.bytes > MAX_BYTES)
        {
            while let Some((_, bytes)) =
                self.events.pop_front_if(|_| self.bytes > MAX_UNPOLLED_BYTES)
            {
                self.bytes -= bytes;
                self.dropped += 1;
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    pub fn push(&mut self, event: E) {
        self.push_sized(event, 0);
    }

    pub fn push_sized(&mut self, event: E, bytes: usize) {
        self.events
            .insert(self.inserted_at_front.unwrap_or(self.events.len()), (event, bytes + OVERHEAD));
        self.inserted_at_front = self.inserted_at_front.map(|count| count + 1);
        self.bytes += bytes + OVERHEAD;
    }

    /// Adds one of the schema's events, and returns whether there was space.
    pub fn push_game(&mut self, event: E, bytes: usize) -> bool {
        let fits = self.bytes <= MAX_BYTES;
        match fits {
            true => self.push_sized(event, bytes),
            false => self.dropped += 1,
        }
        fits
    }

    /// While this is on, new events go ahead of those that were already waiting, as the
    /// consequences of the event that was last polled.
    pub fn set_insert_at_front(&mut self, on: bool) {
        self.inserted_at_front = on.then_some(0);
    }

    pub fn pop(&mut self) -> Option<E> {
        self.polled = true;
        let (event, bytes) = self.events.pop_front()?;
        self.bytes -= bytes;
        Some(event)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain(queue: &mut EventQueue<i32>) -> Vec<i32> {
        std::iter::from_fn(|| queue.pop()).collect()
    }

    #[test]
    fn only_a_game_that_does_not_poll_loses_its_oldest_events() {
        let left_after = |turns: &[Seconds]| {
            let mut queue = EventQueue::default();
            (0..10).for_each(|event| queue.push_sized(event, MAX_UNPOLLED_BYTES / 4));
            turns.iter().for_each(|&now| queue.begin_update(now));
            drain(&mut queue)
        };
        assert_eq!(left_after(&[0.0, 60.0]).len(), 10);
        assert_eq!(left_after(&[0.0, 1.0, 7.0]), [7, 8, 9]);
    }

    #[test]
    fn events_that_are_inserted_at_the_front_keep_their_order() {
        let mut queue = EventQueue::default();
        for (event, at_front) in [(3, false), (1, true)] {
            queue.set_insert_at_front(at_front);
            [event, event + 1].into_iter().for_each(|event| queue.push(event));
        }
        assert_eq!(drain(&mut queue), [1, 2, 3, 4]);
    }
}
