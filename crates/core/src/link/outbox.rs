//! Which groups the peer has yet to acknowledge, and which of them go next.

use rustc_hash::FxHashMap;

use super::acks::Window;
use crate::ClientId;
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
/// Until a teleport is seen, its entity is somewhere else altogether.
const TELEPORT_WEIGHT: f64 = 20.0;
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
    /// The client that wrote it, if this end is only passing it on.
    pub writer: Option<ClientId>,
    /// Whether it is a teleport, which travels together with the rest of its entity's news.
    pub jumped: bool,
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
    /// Those that carried the teleport which it is, or follows.
    jump_carriers: Window,
    /// Whether the stream has a copy.
    streamed: bool,
}

/// An update that may go in the packet being made.
#[derive(Debug, Clone, Copy)]
struct Candidate {
    /// Its place among those that wait.
    index: usize,
    size: usize,
    priority: f64,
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
    chosen: Vec<Candidate>,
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
            jump_carriers: Window::default(),
            streamed: false,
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
                if older.news.jumped && !newer.news.jumped {
                    (newer.news.jumped, newer.jump_carriers) = (true, older.jump_carriers);
                }
                std::mem::swap(newer, older);
            }
            newer.key == older.key
        });
    }

    pub fn forget(&mut self, handle: u64) {
        self.waiting.retain(|waiting| waiting.key.0 != handle);
    }

    pub(super) fn forget_group(&mut self, key: Key) {
        self.waiting.retain(|waiting| waiting.key != key);
    }

    pub fn acknowledge(&mut self, packets: Window) {
        self.waiting.retain_mut(|waiting| {
            waiting.news.jumped = waiting.news.jumped && !waiting.jump_carriers.overlaps(packets);
            !waiting.carriers.overlaps(packets)
        });
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Whether the last packet left updates behind.
    pub fn is_crowded(&self) -> bool {
        self.crowded
    }

    /// The updates of which the stream has no copy.
    pub(super) fn unstreamed(&self) -> impl Iterator<Item = (Key, &News)> {
        self.waiting.iter().filter(|it| !it.streamed).map(|it| (it.key, &it.news))
    }

    /// Those of them that are `wanted`, each group's oldest first, for the stream to take.
    pub(super) fn stream(
        &mut self,
        wanted: impl Fn(Key, &News) -> bool,
    ) -> impl Iterator<Item = (Key, &News)> {
        self.waiting.iter_mut().filter(move |it| !it.streamed && wanted(it.key, &it.news)).map(
            |it| {
                it.streamed = true;
                (it.key, &it.news)
            },
        )
    }

    pub fn handles(&self) -> impl Iterator<Item = u64> {
        self.waiting.iter().map(|waiting| waiting.key.0)
    }

    /// Whether there is news, or a copy that has gone unanswered for `patience`.
    pub fn wants_packet(&self, now: Seconds, patience: Seconds) -> bool {
        let patience = if self.crowded { RESEND_AFTER } else { patience.max(RESEND_AFTER) };
        self.waiting.iter().rev().any(|waiting| waiting.is_due(now, patience))
    }

    /// Chooses updates for a packet. One that has no `size` may not go yet.
    ///
    /// When `space` is short, priority is a handle's weight times the time waited, so nothing
    /// starves.
    pub(super) fn choose(
        &mut self,
        Opening { now, sequence, mut space, first_space }: Opening,
        size: impl Fn(Key, &News) -> Option<usize>,
        weight: impl Fn(u64) -> f64,
    ) {
        self.weed();
        let teleports =
            self.waiting.iter().filter(|it| it.news.jumped && it.is_due(now, RESEND_AFTER));
        let mut teleports: Vec<u64> = teleports.map(|it| it.key.0).collect();
        teleports.sort_unstable();
        let teleports = |waiting: &Waiting| teleports.binary_search(&waiting.key.0).is_ok();
        let due = self
            .waiting
            .iter()
            .enumerate()
            .filter(|(_, it)| it.is_due(now, RESEND_AFTER) || teleports(it));
        self.chosen.clear();
        self.chosen.extend(due.filter_map(|(index, waiting)| {
            Some(Candidate { index, size: size(waiting.key, &waiting.news)?, priority: 0.0 })
        }));
        if self.chosen.iter().map(|it| it.size).sum::<usize>() > space {
            self.rank(now, weight, teleports);
        }

        let mut taken = 0;
        let together = |a: &Candidate, b: &Candidate| {
            let [a, b] = [a, b].map(|it| &self.waiting[it.index]);
            a.key.0 == b.key.0 && teleports(a)
        };
        for bundle in self.chosen.chunk_by(together) {
            let size: usize = bundle.iter().map(|it| it.size).sum();
            if size > if taken == 0 { first_space } else { space } {
                // One that no packet could hold goes piece by piece.
                taken = taken.max(usize::from(bundle[0].size <= first_space));
                break;
            }
            (space, taken) = (space.saturating_sub(size), taken + bundle.len());
        }
        self.crowded = taken < self.chosen.len();
        self.chosen.truncate(taken);
        for chosen in &self.chosen {
            let waiting = &mut self.waiting[chosen.index];
            (waiting.since, waiting.copies) = (now, waiting.copies.saturating_add(1));
            waiting.carriers.insert(sequence);
            waiting.jump_carriers.insert(sequence);
        }
    }

    /// Sorts the candidates. All of an entity that `teleports` has one priority.
    fn rank(
        &mut self,
        now: Seconds,
        weight: impl Fn(u64) -> f64,
        teleports: impl Fn(&Waiting) -> bool,
    ) {
        let mut bundles = FxHashMap::default();
        for Candidate { index, priority, .. } in &mut self.chosen {
            let waiting = &self.waiting[*index];
            let discount =
                if waiting.copies == 0 && !waiting.streamed { 1.0 } else { RESEND_WEIGHT };
            *priority = weight(waiting.key.0) * discount * (now - waiting.since + HEAD_START);
            if teleports(waiting) {
                let highest = bundles.entry(waiting.key.0).or_insert(0.0);
                *highest = (TELEPORT_WEIGHT * *priority).max(*highest);
            }
        }
        for candidate in self.chosen.iter_mut().filter(|_| !bundles.is_empty()) {
            let bundle = bundles.get(&self.waiting[candidate.index].key.0);
            candidate.priority = *bundle.unwrap_or(&candidate.priority);
        }
        let turn = |it: &Candidate| (self.waiting[it.index].key.0, self.waiting[it.index].copies);
        self.chosen.sort_unstable_by(|a, b| {
            b.priority.total_cmp(&a.priority).then_with(|| turn(a).cmp(&turn(b)))
        });
    }

    /// What [`Self::choose`] chose, until the outbox next changes.
    pub fn chosen(&self) -> impl Iterator<Item = (Key, &News)> {
        self.chosen.iter().map(|it| &self.waiting[it.index]).map(|it| (it.key, &it.news))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn send(outbox: &mut Outbox, now: Seconds, sequence: i64, space: usize) -> Vec<u64> {
        outbox.choose(
            Opening { now, sequence, space, first_space: space },
            |_, _| Some(1),
            |handle| handle as f64,
        );
        outbox.chosen().map(|((handle, _), _)| handle).collect()
    }

    fn mark(outbox: &mut Outbox, handle: u64, now: Seconds) {
        outbox.mark((handle, 0), news(false), now);
    }

    fn news(jumped: bool) -> News {
        let sample = Sample { time: 0.0, payload: Default::default() };
        News { kind: 0, sample, epoch: 0, version: 0, writer: None, jumped }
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
    fn what_was_written_with_a_teleport_rides_with_every_copy_of_it() {
        let mut outbox = Outbox::default();
        outbox.mark((1, 0), news(true), 0.0);
        outbox.mark((1, 1), news(false), 0.0);
        mark(&mut outbox, 9, 0.0);
        assert_eq!(send(&mut outbox, 0.0, 1, 2), [1, 1]);
        mark(&mut outbox, 1, 0.01);
        assert_eq!(send(&mut outbox, 0.01, 2, 2), [1, 1]);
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
