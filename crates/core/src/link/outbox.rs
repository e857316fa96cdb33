//! Which groups the peer has yet to acknowledge, and which of them go next.

use super::acks::Window;
use crate::catalog::Kind;
use crate::time::Seconds;
use crate::wire::message::Sample;
use crate::wire::state::Update;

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

/// A copy of a group's newest sample, so that sending it needs nothing from its entity, which on
/// a large server is never in the cache.
#[derive(Debug, Clone)]
pub(crate) struct News {
    pub kind: Kind,
    pub sample: Sample,
    /// The authority under which it was written, which only a client's updates state.
    pub epoch: u32,
    /// Which of the group's samples it is, which only the server counts.
    pub version: u32,
}

impl News {
    pub fn update(&self, (handle, group): Key, from_client: bool) -> Update<'_> {
        let (epoch, Sample { time, payload }) = (from_client.then_some(self.epoch), &self.sample);
        Update { handle, kind: self.kind, group, epoch, time: *time, payload }
    }
}

/// What one packet has left for updates.
#[derive(Debug, Clone, Copy)]
pub(super) struct Opening {
    pub now: Seconds,
    pub sequence: i64,
    pub space: usize,
    /// The first update may take this much instead.
    pub first_space: usize,
}

#[derive(Debug)]
struct Waiting {
    key: Key,
    news: News,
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
    /// News is only appended, since on a large server any search would miss the cache. What it
    /// overtakes is weeded out before the next packet.
    waiting: Vec<Waiting>,
    /// How many have been appended since the last weeding.
    unweeded: usize,
    /// Whether the last packet left some behind.
    crowded: bool,
    /// For each update of the packet being made, its place in `waiting`, its size and priority.
    chosen: Vec<(usize, usize, f64)>,
}

impl Outbox {
    /// Notes that a group has a new value.
    pub fn mark(&mut self, key: Key, news: News, now: Seconds) {
        self.waiting.push(Waiting {
            key,
            news,
            since: now,
            copies: 0,
            carriers: Window::default(),
        });
        self.unweeded += 1;
        if 2 * self.unweeded > self.waiting.len() + 256 {
            self.weed();
        }
    }

    /// Keeps only the newest value of each group. News that was never sent keeps its turn.
    fn weed(&mut self) {
        let overtaken = |waiting: &[Waiting], index: usize| {
            waiting[..index].iter().any(|old| old.key == waiting[index].key)
        };
        let (count, unweeded) = (self.waiting.len(), std::mem::take(&mut self.unweeded));
        if count * unweeded < 1024
            && !(count.saturating_sub(unweeded)..count).any(|index| overtaken(&self.waiting, index))
        {
            return;
        }
        self.waiting.sort_by_key(|waiting| waiting.key);
        self.waiting.dedup_by(|newer, older| {
            if newer.key == older.key {
                if older.copies == 0 {
                    newer.since = older.since;
                }
                std::mem::swap(newer, older);
            }
            newer.key == older.key
        });
    }

    pub fn forget(&mut self, handle: u64) {
        self.waiting.retain(|waiting| waiting.key.0 != handle);
    }

    pub fn acknowledge(&mut self, packets: Window) {
        self.waiting.retain(|waiting| !waiting.carriers.overlaps(packets));
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn handles(&self) -> impl Iterator<Item = u64> {
        self.waiting.iter().map(|waiting| waiting.key.0)
    }

    /// Whether there is news, or a copy that has gone unanswered for `patience`.
    pub fn wants_packet(&self, now: Seconds, patience: Seconds) -> bool {
        let patience = if self.crowded { RESEND_AFTER } else { patience.max(RESEND_AFTER) };
        self.waiting.iter().rev().any(|waiting| waiting.is_due(now, patience))
    }

    /// Chooses updates for a packet, and returns whether all that were due had space.
    ///
    /// When `space` is short, priority is a handle's weight times the time waited, so nothing
    /// starves.
    pub(super) fn choose(
        &mut self,
        Opening { now, sequence, mut space, first_space }: Opening,
        size: impl Fn(Key, &News) -> usize,
        weight: impl Fn(u64) -> f64,
    ) -> bool {
        self.weed();
        let due = self
            .waiting
            .iter()
            .enumerate()
            .filter(|(_, waiting)| waiting.is_due(now, RESEND_AFTER));
        self.chosen.clear();
        self.chosen
            .extend(due.map(|(index, waiting)| (index, size(waiting.key, &waiting.news), 0.0)));
        if self.chosen.iter().map(|&(_, size, _)| size).sum::<usize>() > space {
            self.rank(now, weight);
        }

        let mut taken = 0;
        for &(index, size, _) in &self.chosen {
            if size > if taken == 0 { first_space } else { space } {
                break;
            }
            (space, taken) = (space.saturating_sub(size), taken + 1);
            let waiting = &mut self.waiting[index];
            (waiting.since, waiting.copies) = (now, waiting.copies.saturating_add(1));
            waiting.carriers.insert(sequence);
        }
        self.crowded = taken < self.chosen.len();
        self.chosen.truncate(taken);
        !self.crowded
    }

    fn rank(&mut self, now: Seconds, weight: impl Fn(u64) -> f64) {
        for (index, _, priority) in &mut self.chosen {
            let waiting = &self.waiting[*index];
            let discount = if waiting.copies == 0 { 1.0 } else { RESEND_WEIGHT };
            *priority = weight(waiting.key.0) * discount * (now - waiting.since + HEAD_START);
        }
        self.chosen.sort_unstable_by(|a, b| b.2.total_cmp(&a.2));
    }

    /// What [`Self::choose`] chose, until the outbox next changes.
    pub fn chosen(&self) -> impl Iterator<Item = (Key, &News)> {
        self.chosen.iter().map(|&(index, ..)| (self.waiting[index].key, &self.waiting[index].news))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn send(outbox: &mut Outbox, now: Seconds, sequence: i64, space: usize) -> Vec<u64> {
        outbox.choose(
            Opening { now, sequence, space, first_space: space },
            |_, _| 1,
            |handle| handle as f64,
        );
        outbox.chosen().map(|((handle, _), _)| handle).collect()
    }

    fn mark(outbox: &mut Outbox, handle: u64, now: Seconds) {
        let sample = Sample { time: now, payload: Default::default() };
        outbox.mark((handle, 0), News { kind: 0, sample, epoch: 0, version: 0 }, now);
    }

    fn acknowledge(outbox: &mut Outbox, sequence: i64) {
        let mut packets = Window::default();
        packets.insert(sequence);
        outbox.acknowledge(packets);
    }

    #[test]
    fn only_a_packet_with_the_newest_value_ends_the_resending() {
        let mut outbox = Outbox::default();
        mark(&mut outbox, 7, 0.0);
        assert_eq!(send(&mut outbox, 0.0, 1, 9), [7]);
        mark(&mut outbox, 7, 0.01);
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
            mark(&mut outbox, 1, now);
            mark(&mut outbox, 10, now);
            sent.extend(send(&mut outbox, now, sequence, 1));
        }
        let light = sent.iter().filter(|&&handle| handle == 1).count();
        assert!((10..25).contains(&light), "{light}");
    }
}
