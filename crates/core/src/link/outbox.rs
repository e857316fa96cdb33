//! Which groups the peer has yet to acknowledge, and which of them go next.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::acks::Window;
use crate::time::Seconds;

/// An update rides again in any packet that leaves this long after its last copy.
const RESEND_AFTER: Seconds = 0.05;
/// After this many copies the link is slow or down, and each wait is twice the last.
const EAGER_COPIES: u8 = 8;
/// A copy has probably arrived already, so it counts for less than news.
const RESEND_WEIGHT: f64 = 0.25;
/// Added to every wait, so that weights order updates that are equally new.
const HEAD_START: Seconds = 0.01;

/// An entity's handle on this link, and one of its groups.
pub(crate) type Key = (u64, usize);

#[derive(Debug)]
struct Waiting {
    /// When it became news, or was last sent.
    since: Seconds,
    copies: u8,
    /// The packets that carried the present value.
    carriers: Window,
}

impl Waiting {
    fn is_due(&self, now: Seconds, patience: Seconds) -> bool {
        let backoff = f64::from(1 << self.copies.saturating_sub(EAGER_COPIES).min(5));
        self.copies == 0 || now - self.since >= patience * backoff
    }
}

#[derive(Debug, Default)]
pub(crate) struct Outbox {
    waiting: IndexMap<Key, Waiting, FxBuildHasher>,
    /// Whether anything may be waiting for its first copy.
    has_news: bool,
    /// Each candidate's place in `waiting`, its size and its priority.
    candidates: Vec<(usize, usize, f64)>,
}

impl Outbox {
    /// Notes that a group has a new value. News that is overtaken keeps its place in the queue.
    pub fn mark(&mut self, key: Key, now: Seconds) {
        let news = || Waiting { since: now, copies: 0, carriers: Window::default() };
        let waiting = self.waiting.entry(key).or_insert_with(news);
        if waiting.copies > 0 {
            *waiting = news();
        }
        self.has_news = true;
    }

    pub fn forget(&mut self, handle: u64, group_count: usize) {
        for group in 0..group_count {
            self.waiting.swap_remove(&(handle, group));
        }
    }

    pub fn acknowledge(&mut self, packets: Window) {
        for index in (0..self.waiting.len()).rev() {
            if self.waiting[index].carriers.overlaps(packets) {
                self.waiting.swap_remove_index(index);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn handles(&self) -> impl Iterator<Item = u64> {
        self.waiting.keys().map(|&(handle, _)| handle)
    }

    /// Whether there is news, or a copy that has gone unanswered for `patience`.
    pub fn wants_packet(&self, now: Seconds, patience: Seconds) -> bool {
        let patience = patience.max(RESEND_AFTER);
        (self.has_news && !self.is_empty())
            || self.waiting.values().any(|waiting| waiting.is_due(now, patience))
    }

    /// Chooses updates for packet `sequence`, and returns whether all that were due had room.
    ///
    /// `describe` gives an update's size and weight. When `room` is short, priority is weight
    /// times time waited, so nothing starves. The first update may take up to `first_room`.
    pub fn choose(
        &mut self,
        now: Seconds,
        sequence: i64,
        (mut room, first_room): (usize, usize),
        describe: impl Fn(Key) -> (usize, f64),
        chosen: &mut Vec<Key>,
    ) -> bool {
        self.candidates.clear();
        for (index, (&key, waiting)) in self.waiting.iter().enumerate() {
            if waiting.is_due(now, RESEND_AFTER) {
                let (size, weight) = describe(key);
                let weight = if waiting.copies == 0 { weight } else { weight * RESEND_WEIGHT };
                self.candidates.push((index, size, weight * (now - waiting.since + HEAD_START)));
            }
        }
        if self.candidates.iter().map(|&(_, size, _)| size).sum::<usize>() > room {
            self.candidates.sort_unstable_by(|a, b| b.2.total_cmp(&a.2));
        }

        for &(index, size, _) in &self.candidates {
            if size > if chosen.is_empty() { first_room } else { room } {
                break;
            }
            room = room.saturating_sub(size);
            let (&key, waiting) = self.waiting.get_index_mut(index).expect("listed just above");
            waiting.since = now;
            waiting.copies = waiting.copies.saturating_add(1);
            waiting.carriers.insert(sequence);
            chosen.push(key);
        }
        self.has_news = chosen.len() < self.candidates.len();
        !self.has_news
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn send(outbox: &mut Outbox, now: Seconds, sequence: i64, room: usize) -> Vec<u64> {
        let mut chosen = Vec::new();
        outbox.choose(now, sequence, (room, room), |(handle, _)| (1, handle as f64), &mut chosen);
        chosen.iter().map(|&(handle, _)| handle).collect()
    }

    fn acknowledge(outbox: &mut Outbox, sequence: i64) {
        let mut packets = Window::default();
        packets.insert(sequence);
        outbox.acknowledge(packets);
    }

    #[test]
    fn only_a_packet_with_the_newest_value_ends_the_resending() {
        let mut outbox = Outbox::default();
        outbox.mark((7, 0), 0.0);
        assert_eq!(send(&mut outbox, 0.0, 1, 9), [7]);
        outbox.mark((7, 0), 0.01);
        assert_eq!(send(&mut outbox, 0.01, 2, 9), [7]);
        acknowledge(&mut outbox, 1);
        assert!(send(&mut outbox, 0.02, 3, 9).is_empty());
        assert_eq!(send(&mut outbox, 0.07, 4, 9), [7]);
        acknowledge(&mut outbox, 2);
        assert!(outbox.is_empty());
    }

    #[test]
    fn under_pressure_the_heavy_go_more_often_and_the_light_still_go() {
        let (mut outbox, mut sent) = (Outbox::default(), Vec::new());
        for sequence in 1..=100 {
            let now = sequence as f64 / 60.0;
            outbox.mark((1, 0), now);
            outbox.mark((10, 0), now);
            sent.extend(send(&mut outbox, now, sequence, 1));
        }
        let light = sent.iter().filter(|&&handle| handle == 1).count();
        assert!((10..25).contains(&light), "{light}");
    }
}
