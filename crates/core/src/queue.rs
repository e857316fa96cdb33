//! The events that wait for the game to poll them.

use std::collections::VecDeque;

use crate::time::Seconds;

/// A game that never polls must not run out of memory, so past this its oldest events go.
const MAX_UNPOLLED_BYTES: usize = 32 << 20;
/// A game that does poll loses nothing, but past this it is given no more of the schema's events.
const MAX_BYTES: usize = 256 << 20;
/// A game that has polled within this time, or since the turn before last, is one that polls.
const PATIENCE: Seconds = 5.0;
/// What an event is reckoned to cost besides its contents.
const OVERHEAD: usize = 256;

#[derive(Debug)]
pub(crate) struct EventQueue<E> {
    events: VecDeque<(E, usize)>,
    bytes: usize,
    /// While new events follow from the last one polled: how many have.
    sequel: Option<usize>,
    /// When the second turn without a poll began.
    ignored_since: Option<Seconds>,
    polled: bool,
    warned: bool,
}

impl<E> Default for EventQueue<E> {
    fn default() -> Self {
        Self {
            events: VecDeque::new(),
            bytes: 0,
            sequel: None,
            ignored_since: None,
            polled: true,
            warned: false,
        }
    }
}

impl<E> EventQueue<E> {
    /// Starts a frame or tick, and trims the queue of a game that does not poll.
    pub fn begin_turn(&mut self, now: Seconds) {
        let polled = std::mem::take(&mut self.polled);
        self.ignored_since = (!polled).then(|| self.ignored_since.unwrap_or(now));
        if self.ignored_since.is_some_and(|since| now - since > PATIENCE || self.bytes > MAX_BYTES)
        {
            while let Some((_, bytes)) =
                self.events.pop_front_if(|_| self.bytes > MAX_UNPOLLED_BYTES)
            {
                self.bytes -= bytes;
                self.warn();
            }
        }
    }

    pub fn push(&mut self, event: E) {
        self.push_sized(event, 0);
    }

    pub fn push_sized(&mut self, event: E, bytes: usize) {
        self.events.insert(self.sequel.unwrap_or(self.events.len()), (event, bytes + OVERHEAD));
        self.sequel = self.sequel.map(|count| count + 1);
        self.bytes += bytes + OVERHEAD;
    }

    /// Adds one of the schema's events, and returns whether there was space.
    pub fn push_game(&mut self, event: E, bytes: usize) -> bool {
        let fits = self.bytes <= MAX_BYTES;
        match fits {
            true => self.push_sized(event, bytes),
            false => self.warn(),
        }
        fits
    }

    /// While this is on, new events go ahead of those that were already waiting.
    pub fn set_in_sequel(&mut self, on: bool) {
        self.sequel = on.then_some(0);
    }

    pub fn pop(&mut self) -> Option<E> {
        self.polled = true;
        let (event, bytes) = self.events.pop_front()?;
        self.bytes -= bytes;
        Some(event)
    }

    fn warn(&mut self) {
        if !std::mem::replace(&mut self.warned, true) {
            tracing::warn!("dropping events: call poll_event until it returns nothing");
        }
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
            turns.iter().for_each(|&now| queue.begin_turn(now));
            drain(&mut queue)
        };
        assert_eq!(left_after(&[0.0, 60.0]).len(), 10);
        assert_eq!(left_after(&[0.0, 1.0, 7.0]), [7, 8, 9]);
    }

    #[test]
    fn a_sequel_goes_first_and_keeps_its_order() {
        let mut queue = EventQueue::default();
        for (event, in_sequel) in [(3, false), (1, true)] {
            queue.set_in_sequel(in_sequel);
            [event, event + 1].into_iter().for_each(|event| queue.push(event));
        }
        assert_eq!(drain(&mut queue), [1, 2, 3, 4]);
    }
}
