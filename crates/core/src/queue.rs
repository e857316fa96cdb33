//! The events that wait for the game to poll them.

use std::collections::VecDeque;

/// A game that never polls must not run out of memory, so past this the oldest events go.
const MAX_BYTES: usize = 32 << 20;
/// What an event is reckoned to cost besides its contents.
const OVERHEAD: usize = 256;

#[derive(Debug)]
pub(crate) struct EventQueue<E> {
    events: VecDeque<(E, usize)>,
    bytes: usize,
    warned: bool,
}

impl<E> Default for EventQueue<E> {
    fn default() -> Self {
        Self { events: VecDeque::new(), bytes: 0, warned: false }
    }
}

impl<E> EventQueue<E> {
    pub fn push(&mut self, event: E) {
        self.push_sized(event, 0);
    }

    pub fn push_sized(&mut self, event: E, bytes: usize) {
        self.events.push_back((event, bytes + OVERHEAD));
        self.bytes += bytes + OVERHEAD;
        while self.bytes > MAX_BYTES {
            self.pop();
            if !std::mem::replace(&mut self.warned, true) {
                tracing::warn!("dropping old events: call poll_event until it returns nothing");
            }
        }
    }

    pub fn pop(&mut self) -> Option<E> {
        let (event, bytes) = self.events.pop_front()?;
        self.bytes -= bytes;
        Some(event)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unpolled_events_give_way_to_newer_ones() {
        let mut queue = EventQueue::default();
        (0..100).for_each(|event| queue.push_sized(event, MAX_BYTES / 4));
        assert_eq!(std::iter::from_fn(|| queue.pop()).collect::<Vec<_>>(), [97, 98, 99]);
    }
}
