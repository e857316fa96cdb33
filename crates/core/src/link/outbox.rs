//! Which groups the peer has yet to acknowledge, and which of them go next.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::acks::Window;
use super::news::{AT_ONCE, Key, News};
use super::sending::SendSchedule;
use super::waiting::{RESEND_AFTER, Redundancy, Waiting};
use crate::ClientId;
use crate::time::Seconds;

/// A copy has probably arrived already, so it counts for less than news.
const RESEND_WEIGHT: f64 = 0.25;
/// Until a teleport is seen, its entity is somewhere else altogether.
const TELEPORT_WEIGHT: f64 = 20.0;
/// Added to every wait, so that weights order updates that are equally new.
const HEAD_START: Seconds = 0.01;

/// What one packet has left for updates.
#[derive(Debug, Clone, Copy)]
pub(super) struct Opening {
    pub now: Seconds,
    pub sequence: i64,
    pub space: usize,
    /// The first update may take this much instead.
    pub first_space: usize,
    pub redundancy: Redundancy,
}

/// An update that may go in the packet being made.
#[derive(Debug, Clone, Copy)]
struct Candidate {
    /// Its place among those that wait.
    index: usize,
    handle: u64,
    size: usize,
    priority: f64,
}

/// Who wrote an update, and whether it is plain movement.
pub(super) type Origin = (Option<ClientId>, bool);

fn origin(news: &News) -> Origin {
    (news.writer, news.moves && !news.jumped)
}

#[derive(Debug, Default)]
pub(crate) struct Outbox {
    waiting: IndexMap<Key, Waiting, FxBuildHasher>,
    /// The updates of which the stream has no copy. It is made when a message asks, so that a
    /// burst of them costs one pass.
    unstreamed: Option<BTreeSet<(Origin, Key)>>,
    /// Whether the last packet left some behind.
    crowded: bool,
    chosen: Vec<Candidate>,
}

impl Outbox {
    /// Notes that a group has a new value.
    pub fn mark(&mut self, key: Key, news: News, now: Seconds) {
        let waiting = match self.waiting.entry(key) {
            Entry::Vacant(entry) => entry.insert(Waiting::new(news, now)),
            Entry::Occupied(entry) => {
                let waiting = entry.into_mut();
                self.unstreamed.as_mut().map(|set| set.remove(&(origin(&waiting.news), key)));
                waiting.replace(news, now);
                waiting
            }
        };
        self.unstreamed.as_mut().map(|set| set.insert((origin(&waiting.news), key)));
    }

    pub(super) fn forget(&mut self, key: Key) {
        if let Some((gone, set)) = self.waiting.swap_remove(&key).zip(self.unstreamed.as_mut()) {
            set.remove(&(origin(&gone.news), key));
        }
    }

    pub fn acknowledge(&mut self, packets: Window) {
        self.unstreamed = None;
        self.waiting.retain(|_, waiting| !waiting.has_come(packets));
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Whether the last packet left updates behind.
    pub fn is_crowded(&self) -> bool {
        self.crowded
    }

    /// The updates of one origin of which the stream has no copy.
    pub(super) fn unstreamed(&mut self, from: Origin) -> impl Iterator<Item = Key> {
        let set = self.unstreamed.get_or_insert_with(|| {
            let unstreamed = self.waiting.iter().filter(|(_, it)| !it.streamed);
            unstreamed.map(|(&key, it)| (origin(&it.news), key)).collect()
        });
        set.range((from, (0, 0))..=(from, (u64::MAX, usize::MAX))).map(|&(_, key)| key)
    }

    /// An update for the stream to take, unless it has a copy.
    pub(super) fn stream(&mut self, key: Key) -> Option<&News> {
        let waiting = self.waiting.get_mut(&key).filter(|it| !it.streamed)?;
        self.unstreamed.as_mut().map(|set| set.remove(&(origin(&waiting.news), key)));
        waiting.streamed = true;
        Some(&waiting.news)
    }

    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.waiting.keys().copied()
    }

    /// When news will have done a datagram's worth of harm by waiting, or a copy cannot wait.
    pub(super) fn due_at(&self, schedule: SendSchedule, redundancy: Redundancy) -> Seconds {
        let resend = if self.crowded { RESEND_AFTER } else { schedule.resend.max(RESEND_AFTER) };
        let (mut due, mut urgency, mut weighted_since) = (f64::INFINITY, 0.0, 0.0);
        for waiting in self.waiting.values().rev() {
            if waiting.copies > 0 {
                due = due.min(waiting.copy_due_at(resend, redundancy));
            } else if self.crowded || waiting.news.urgency == AT_ONCE {
                return f64::NEG_INFINITY;
            } else {
                due = due.min(waiting.since + schedule.news);
                urgency += waiting.news.urgency;
                weighted_since += waiting.news.urgency * waiting.since;
            }
        }
        if urgency > 0.0 { due.min((schedule.harm + weighted_since) / urgency) } else { due }
    }

    /// Chooses updates for a packet. One that has no `size` may not go yet.
    ///
    /// When `space` is short, priority is a handle's weight times the time waited, so nothing
    /// starves.
    pub(super) fn choose(
        &mut self,
        Opening { now, sequence, mut space, first_space, redundancy }: Opening,
        size: impl Fn(Key, &News) -> Option<usize>,
        weight: impl Fn(u64) -> f64,
    ) {
        let teleports =
            self.waiting.iter().filter(|(_, it)| it.news.jumped && it.rides(now, redundancy));
        let mut teleports: Vec<u64> = teleports.map(|(key, _)| key.0).collect();
        teleports.sort_unstable();
        let teleports = |handle: u64| teleports.binary_search(&handle).is_ok();
        let all = self.waiting.iter().enumerate();
        let due = all.filter(|(_, (key, it))| it.rides(now, redundancy) || teleports(key.0));
        self.chosen.clear();
        self.chosen.extend(due.filter_map(|(index, (&key, waiting))| {
            Some(Candidate { index, handle: key.0, size: size(key, &waiting.news)?, priority: 0.0 })
        }));
        if self.chosen.iter().map(|it| it.size).sum::<usize>() > space {
            self.rank(now, weight, teleports);
        }

        let mut taken = 0;
        for bundle in self.chosen.chunk_by(|a, b| a.handle == b.handle && teleports(a.handle)) {
            let size: usize = bundle.iter().map(|it| it.size).sum();
            if size > if taken == 0 { first_space } else { space } {
                // One that no packet could hold goes piece by piece.
                taken = taken.max(usize::from(bundle[0].size <= first_space));
                break;
            }
            (space, taken) = (space.saturating_sub(size), taken + bundle.len());
        }
        (self.crowded, self.unstreamed) = (taken < self.chosen.len(), None);
        self.chosen.truncate(taken);
        self.chosen.iter().for_each(|it| self.waiting[it.index].note_sent(sequence, now));
    }

    /// Sorts the candidates. All of an entity that `teleports` has one priority.
    fn rank(&mut self, now: Seconds, weight: impl Fn(u64) -> f64, teleports: impl Fn(u64) -> bool) {
        let mut bundles = FxHashMap::default();
        for Candidate { index, handle, priority, .. } in &mut self.chosen {
            let waiting = &self.waiting[*index];
            let discount =
                if waiting.copies == 0 && !waiting.streamed { 1.0 } else { RESEND_WEIGHT };
            *priority = weight(*handle) * discount * (now - waiting.since + HEAD_START);
            if teleports(*handle) {
                let highest = bundles.entry(*handle).or_insert(0.0);
                *highest = (TELEPORT_WEIGHT * *priority).max(*highest);
            }
        }
        for candidate in self.chosen.iter_mut().filter(|_| !bundles.is_empty()) {
            candidate.priority = *bundles.get(&candidate.handle).unwrap_or(&candidate.priority);
        }
        let turn = |it: &Candidate| (it.handle, self.waiting[it.index].copies);
        self.chosen.sort_unstable_by(|a, b| {
            b.priority.total_cmp(&a.priority).then_with(|| turn(a).cmp(&turn(b)))
        });
    }

    /// What [`Self::choose`] chose, until the outbox next changes.
    pub fn chosen(&self) -> impl Iterator<Item = (Key, &News)> {
        let chosen = self.chosen.iter().filter_map(|it| self.waiting.get_index(it.index));
        chosen.map(|(&key, it)| (key, &it.news))
    }

    /// Whether none of that will be copied unless it is lost.
    pub(super) fn is_choice_patient(&self, redundancy: Redundancy) -> bool {
        !self.crowded && self.chosen.iter().all(|it| !self.waiting[it.index].is_eager(redundancy))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::link::Held;
    use crate::wire::message::Sample;

    fn send(outbox: &mut Outbox, now: Seconds, sequence: i64, space: usize) -> Vec<u64> {
        outbox.choose(
            Opening { now, sequence, space, first_space: space, redundancy: Redundancy::ALL_EAGER },
            |_, _| Some(1),
            |handle| handle as f64,
        );
        outbox.chosen().map(|((handle, _), _)| handle).collect()
    }

    fn mark(outbox: &mut Outbox, handle: u64, now: Seconds) {
        outbox.mark((handle, 0), news(false), now);
    }

    fn news(jumped: bool) -> News {
        let held = Held::Alone(Sample { time: 0.0, payload: Default::default() });
        News {
            kind: 0,
            held,
            epoch: 0,
            version: 0,
            writer: None,
            moves: true,
            jumped,
            urgency: 1.0,
        }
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
