//! The queues of unreliable events, in both directions.

use std::collections::VecDeque;

use crate::wire::packet::event_item;

/// The most bytes that wait in each queue. Further events are dropped.
const MAX_BYTES: usize = 8 << 10;

#[derive(Debug, Default)]
pub(super) struct UnreliableEvents {
    /// As items of a state packet.
    to_send: VecDeque<Vec<u8>>,
    /// Each message with the stream offset that it waits for.
    received: VecDeque<(u64, Vec<u8>)>,
    /// How many have found no space.
    pub dropped: usize,
}

impl UnreliableEvents {
    pub fn has_unsent(&self) -> bool {
        !self.to_send.is_empty()
    }

    pub fn queue(&mut self, barrier: u64, message: &[u8], largest_item: usize) {
        let item = event_item(barrier, message);
        let waiting: usize = self.to_send.iter().map(Vec::len).sum();
        if item.len() <= largest_item && waiting < MAX_BYTES {
            self.to_send.push_back(item);
        } else {
            self.dropped += 1;
        }
    }

    /// Appends as many as fit in `space`, or else one that fits in `space_for_one`. Returns the
    /// bytes written.
    pub fn write(&mut self, space: usize, space_for_one: usize, packet: &mut Vec<u8>) -> usize {
        let mut used = 0;
        while let Some(item) = self.to_send.pop_front_if(|item| {
            used + item.len() <= space || (used == 0 && item.len() <= space_for_one)
        }) {
            used += item.len();
            packet.extend(item);
        }
        used
    }

    pub fn receive(&mut self, barrier: u64, message: &[u8]) {
        let waiting: usize = self.received.iter().map(|(_, message)| message.len() + 1).sum();
        if waiting < MAX_BYTES {
            self.received.push_back((barrier, message.to_vec()));
        } else {
            self.dropped += 1;
        }
    }

    /// The oldest message, once `stream_received` has reached its barrier.
    pub fn next_received(&mut self, stream_received: u64) -> Option<Vec<u8>> {
        let ready = self.received.pop_front_if(|(barrier, _)| *barrier <= stream_received);
        ready.map(|(_, message)| message)
    }
}
