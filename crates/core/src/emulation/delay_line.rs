//! Datagrams on their way along a pretend link.

use std::collections::VecDeque;
use std::time::Duration;

use super::link_profile::{LinkDirection, LinkProfile};

/// One direction of a link. Each datagram has a label, such as its address.
pub struct DelayLine<Label> {
    direction: LinkDirection,
    /// In the order in which they are due.
    delayed: VecDeque<(Duration, Label, Vec<u8>)>,
}

impl<Label> Default for DelayLine<Label> {
    fn default() -> Self {
        Self { direction: LinkDirection::default(), delayed: VecDeque::new() }
    }
}

impl<Label> DelayLine<Label> {
    /// The most datagrams that wait, as in a router.
    pub const CAPACITY: usize = 4096;

    /// Sends a datagram along it, which may lose that.
    pub fn push(
        &mut self,
        link: &LinkProfile,
        now: Duration,
        rng: &mut fastrand::Rng,
        (label, bytes): (Label, &[u8]),
    ) {
        if let Some(due) =
            self.direction.arrival(link, now, rng).filter(|_| self.delayed.len() < Self::CAPACITY)
        {
            let index = self.delayed.partition_point(|waiting| waiting.0 <= due);
            self.delayed.insert(index, (due, label, bytes.to_vec()));
        }
    }

    /// The next that has come out at the other end by `now`.
    pub fn pop(&mut self, now: Duration) -> Option<(Label, Vec<u8>)> {
        self.delayed
            .pop_front_if(|waiting| waiting.0 <= now)
            .map(|(_, label, bytes)| (label, bytes))
    }

    /// Whether none is on its way.
    pub fn is_empty(&self) -> bool {
        self.delayed.is_empty()
    }
}
