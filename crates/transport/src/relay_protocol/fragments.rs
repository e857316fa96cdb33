//! Sending a message in two halves.
//!
//! Chromium's datagrams have 1,250 bytes, which just fit a path of 1,280. With a relay's header they
//! do not, and many routers drop IP's own fragments.

use std::collections::VecDeque;

/// The longest message that every path takes: 1,280 bytes, less the headers of IPv6 and UDP.
const MAX_WHOLE: usize = 1232;
/// The most halves that wait for their other. The oldest gives way.
const MAX_WAITING: usize = 32;

/// Numbers the halves for one host.
#[derive(Default)]
pub(crate) struct Splitter {
    last: u16,
}

impl Splitter {
    /// Each half with its number, or `None` if the message can go whole.
    pub fn split<'a>(&mut self, message: &'a [u8]) -> Option<[(u16, &'a [u8]); 2]> {
        if message.len() <= MAX_WHOLE {
            return None;
        }
        self.last = self.last.wrapping_add(2);
        let (first, second) = message.split_at(message.len() / 2);
        Some([(self.last, first), (self.last + 1, second)])
    }
}

#[derive(Default)]
pub(crate) struct Reassembler {
    waiting: VecDeque<(u16, Vec<u8>)>,
}

impl Reassembler {
    /// The whole message, if this half completes one.
    pub fn add(&mut self, number: u16, half: &[u8]) -> Option<Vec<u8>> {
        if let Some(index) = self.waiting.iter().position(|(other, _)| *other == number ^ 1) {
            let (_, other) = self.waiting.remove(index)?;
            let is_first = number.is_multiple_of(2);
            return Some(if is_first { [half, &other] } else { [&other, half] }.concat());
        }
        if self.waiting.len() == MAX_WAITING {
            self.waiting.pop_front();
        }
        self.waiting.push_back((number, half.into()));
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_are_joined_in_any_order_and_lost_ones_are_forgotten() {
        let (mut splitter, mut reassembler) = (Splitter::default(), Reassembler::default());
        let mut rng = fastrand::Rng::with_seed(1);
        assert_eq!(splitter.split(&[0; MAX_WHOLE]), None);
        for _ in 0..1000 {
            let message: Vec<u8> = (0..rng.usize(1233..1500)).map(|_| rng.u8(..)).collect();
            let mut halves = splitter.split(&message).unwrap();
            rng.shuffle(&mut halves);
            assert_eq!(reassembler.add(halves[0].0, halves[0].1), None);
            if rng.bool() {
                assert_eq!(reassembler.add(halves[1].0, halves[1].1).as_ref(), Some(&message));
            }
            assert!(reassembler.waiting.len() <= MAX_WAITING);
        }
    }
}
