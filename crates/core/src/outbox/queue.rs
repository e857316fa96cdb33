//! The unacknowledged updates, and the priority by which they are chosen for a packet.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use indexmap::map::Entry;
use panzer_schema::sorting::sort_by_key;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::pending::{PendingUpdate, RESEND_AFTER, Redundancy};
use super::update::{AT_ONCE, GroupKey, OutgoingUpdate};
use crate::ClientId;
use crate::channel::{Delays, UpdateSpace, Verdicts};
use crate::time::Seconds;

/// An update that has been sent has probably arrived, so its repeat has less priority than a new
/// one.
const RESEND_WEIGHT: f64 = 0.25;
/// A teleport has high priority, since until it arrives its entity is drawn somewhere else
/// altogether.
const TELEPORT_WEIGHT: f64 = 20.0;
/// Added to every wait, so that weights order updates that are equally new.
const HEAD_START: Seconds = 0.01;

/// When one end sends a packet.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SendSchedule {
    pub delays: Delays,
    /// How long the repeat of an unacknowledged update waits for a packet that leaves anyway.
    pub repeat_delay: Seconds,
    /// A packet is sent once the sum of each unsent update's urgency times its wait reaches this.
    pub urgency_threshold: f64,
}

/// An update that may go in the packet being made.
#[derive(Debug, Clone, Copy)]
struct Candidate {
    /// Its index among the pending updates.
    index: usize,
    handle: u64,
    size: usize,
    priority: f64,
}

/// Who wrote an update, and whether it is plain movement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Origin {
    pub writer: Option<ClientId>,
    pub is_movement: bool,
}

fn origin(update: &OutgoingUpdate) -> Origin {
    Origin { writer: update.writer, is_movement: update.moves && !update.is_teleport }
}

#[derive(Debug, Default)]
pub(crate) struct UpdateQueue {
    pending: IndexMap<GroupKey, PendingUpdate, FxBuildHasher>,
    /// An index of the updates that have no copy in the stream. It is built when a message needs
    /// it, so that a burst of messages costs one pass.
    not_in_stream: Option<BTreeSet<(Origin, GroupKey)>>,
    /// Whether the last packet had no space for some updates.
    has_overflow: bool,
    chosen: Vec<Candidate>,
}

impl UpdateQueue {
    /// Queues a group's new value in place of any older one.
    pub(super) fn insert(&mut self, key: GroupKey, update: OutgoingUpdate, now: Seconds) {
        let pending = match self.pending.entry(key) {
            Entry::Vacant(entry) => entry.insert(PendingUpdate::new(update, now)),
            Entry::Occupied(entry) => {
                let pending = entry.into_mut();
                if let Some(index) = &mut self.not_in_stream {
                    index.remove(&(origin(&pending.update), key));
                }
                pending.replace(update, now);
                pending
            }
        };
        if let Some(index) = &mut self.not_in_stream {
            index.insert((origin(&pending.update), key));
        }
    }

    pub(super) fn remove(&mut self, key: GroupKey) {
        if let Some((gone, set)) = self.pending.swap_remove(&key).zip(self.not_in_stream.as_mut()) {
            set.remove(&(origin(&gone.update), key));
        }
    }

    pub fn acknowledge(&mut self, verdicts: &Verdicts) {
        self.not_in_stream = None;
        self.pending.retain(|_, pending| !pending.acknowledge(verdicts));
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    /// Whether the last packet had no space for some updates.
    pub fn has_overflow(&self) -> bool {
        self.has_overflow
    }

    /// The updates of one origin of which the stream has no copy.
    pub(super) fn not_in_stream(&mut self, from: Origin) -> impl Iterator<Item = GroupKey> {
        let set = self.not_in_stream.get_or_insert_with(|| {
            let not_in_stream = self.pending.iter().filter(|(_, it)| !it.is_in_stream);
            not_in_stream.map(|(&key, it)| (origin(&it.update), key)).collect()
        });
        set.range((from, (0, 0))..=(from, (u64::MAX, usize::MAX))).map(|&(_, key)| key)
    }

    /// Marks an update as being in the stream, and returns it unless it already was.
    pub(super) fn copy_for_stream(&mut self, key: GroupKey) -> Option<&OutgoingUpdate> {
        let pending = self.pending.get_mut(&key).filter(|it| !it.is_in_stream)?;
        if let Some(index) = &mut self.not_in_stream {
            index.remove(&(origin(&pending.update), key));
        }
        pending.is_in_stream = true;
        Some(&pending.update)
    }

    pub fn keys(&self) -> impl Iterator<Item = GroupKey> {
        self.pending.keys().copied()
    }

    /// When the unsent updates reach the schedule's threshold or its longest wait, or a repeat is
    /// due.
    pub(super) fn next_send_at(&self, schedule: SendSchedule, redundancy: Redundancy) -> Seconds {
        let resend =
            if self.has_overflow { RESEND_AFTER } else { schedule.repeat_delay.max(RESEND_AFTER) };
        let (mut due, mut urgency, mut weighted_since) = (f64::INFINITY, 0.0, 0.0);
        for pending in self.pending.values().rev() {
            if pending.copies > 0 {
                due = due.min(pending.copy_due_at(resend, redundancy));
            } else if self.has_overflow || pending.update.urgency == AT_ONCE {
                return f64::NEG_INFINITY;
            } else {
                due = due.min(pending.since + schedule.delays.max_wait);
                urgency += pending.update.urgency;
                weighted_since += pending.update.urgency * pending.since;
            }
        }
        if urgency > 0.0 {
            due.min((schedule.urgency_threshold + weighted_since) / urgency)
        } else {
            due
        }
    }

    /// Chooses updates for a packet. One for which `size` is `None` may not be sent yet.
    ///
    /// When space is short, an update's priority is its handle's `weight` times its wait, so
    /// nothing starves.
    pub fn choose(
        &mut self,
        UpdateSpace { sequence, bytes: mut space, bytes_for_first: first_space }: UpdateSpace,
        redundancy: Redundancy,
        now: Seconds,
        size: impl Fn(GroupKey, &OutgoingUpdate) -> Option<usize>,
        weight: impl Fn(u64) -> f64,
    ) {
        let teleports = self
            .pending
            .iter()
            .filter(|(_, it)| it.update.is_teleport && it.joins_packet(now, redundancy));
        let mut teleports: Vec<u64> = teleports.map(|(key, _)| key.0).collect();
        sort_by_key(&mut teleports, |&handle| handle);
        let teleports = |handle: u64| teleports.binary_search(&handle).is_ok();
        let all = self.pending.iter().enumerate();
        let due = all.filter(|(_, (key, it))| it.joins_packet(now, redundancy) || teleports(key.0));
        self.chosen.clear();
        self.chosen.extend(due.filter_map(|(index, (&key, pending))| {
            Some(Candidate {
                index,
                handle: key.0,
                size: size(key, &pending.update)?,
                priority: 0.0,
            })
        }));
        if self.chosen.iter().map(|it| it.size).sum::<usize>() > space {
            self.rank(now, weight, teleports);
        }

        let mut taken = 0;
        for bundle in self.chosen.chunk_by(|a, b| a.handle == b.handle && teleports(a.handle)) {
            let size: usize = bundle.iter().map(|it| it.size).sum();
            if size > if taken == 0 { first_space } else { space } {
                // A bundle that no packet could hold is sent one update at a time.
                taken = taken.max(usize::from(bundle[0].size <= first_space));
                break;
            }
            (space, taken) = (space.saturating_sub(size), taken + bundle.len());
        }
        (self.has_overflow, self.not_in_stream) = (taken < self.chosen.len(), None);
        self.chosen.truncate(taken);
        self.chosen.iter().for_each(|it| self.pending[it.index].note_sent(sequence, now));
    }

    /// Sorts the candidates by priority. All groups of an entity that `teleports` get the same, so
    /// that they share a packet.
    fn rank(&mut self, now: Seconds, weight: impl Fn(u64) -> f64, teleports: impl Fn(u64) -> bool) {
        let mut bundles = FxHashMap::default();
        for Candidate { index, handle, priority, .. } in &mut self.chosen {
            let pending = &self.pending[*index];
            let discount =
                if pending.copies == 0 && !pending.is_in_stream { 1.0 } else { RESEND_WEIGHT };
            *priority = weight(*handle) * discount * (now - pending.since + HEAD_START);
            if teleports(*handle) {
                let highest = bundles.entry(*handle).or_insert(0.0);
                *highest = (TELEPORT_WEIGHT * *priority).max(*highest);
            }
        }
        for candidate in self.chosen.iter_mut().filter(|_| !bundles.is_empty()) {
            candidate.priority = *bundles.get(&candidate.handle).unwrap_or(&candidate.priority);
        }
        let turn = |it: &Candidate| (it.handle, self.pending[it.index].copies);
        self.chosen.sort_unstable_by(|a, b| {
            b.priority.total_cmp(&a.priority).then_with(|| turn(a).cmp(&turn(b)))
        });
    }

    /// What [`Self::choose`] chose, until the queue next changes.
    pub fn chosen(&self) -> impl Iterator<Item = (GroupKey, &OutgoingUpdate)> {
        let chosen = self.chosen.iter().filter_map(|it| self.pending.get_index(it.index));
        chosen.map(|(&key, it)| (key, &it.update))
    }

    /// Whether none of the chosen updates is repeated before it goes missing, so that their
    /// acknowledgement can wait.
    pub fn can_ack_wait(&self, redundancy: Redundancy) -> bool {
        !self.has_overflow
            && self.chosen.iter().all(|it| !self.pending[it.index].is_eager(redundancy))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outbox::update::StoredSample;
    use crate::wire::sample::Sample;

    fn send(queue: &mut UpdateQueue, now: Seconds, sequence: i64, space: usize) -> Vec<u64> {
        queue.choose(
            UpdateSpace { sequence, bytes: space, bytes_for_first: space },
            Redundancy::ALL_EAGER,
            now,
            |_, _| Some(1),
            |handle| handle as f64,
        );
        queue.chosen().map(|((handle, _), _)| handle).collect()
    }

    fn mark(queue: &mut UpdateQueue, handle: u64, now: Seconds) {
        queue.insert((handle, 0), update(false), now);
    }

    fn update(is_teleport: bool) -> OutgoingUpdate {
        let stored = StoredSample::Inline(Sample { time: 0.0, payload: Default::default() });
        OutgoingUpdate {
            kind: 0,
            stored,
            epoch: 0,
            version: 0,
            writer: None,
            moves: true,
            is_teleport,
            urgency: 1.0,
        }
    }

    #[test]
    fn only_a_packet_with_the_newest_value_ends_the_resending() {
        let mut queue = UpdateQueue::default();
        mark(&mut queue, 7, 0.0);
        assert_eq!(send(&mut queue, 0.0, 1, 9), [7]);
        mark(&mut queue, 7, 0.01);
        assert_eq!(send(&mut queue, 0.01, 2, 9), [7]);
        queue.acknowledge(&Verdicts::only(1));
        assert!(send(&mut queue, 0.02, 3, 9).is_empty());
        assert_eq!(send(&mut queue, 0.07, 4, 9), [7]);
        queue.acknowledge(&Verdicts::only(2));
        assert!(queue.is_empty());
    }

    #[test]
    fn what_was_written_with_a_teleport_rides_with_every_copy_of_it() {
        let mut queue = UpdateQueue::default();
        queue.insert((1, 0), update(true), 0.0);
        queue.insert((1, 1), update(false), 0.0);
        mark(&mut queue, 9, 0.0);
        assert_eq!(send(&mut queue, 0.0, 1, 2), [1, 1]);
        mark(&mut queue, 1, 0.01);
        assert_eq!(send(&mut queue, 0.01, 2, 2), [1, 1]);
    }

    #[test]
    fn under_pressure_the_heavy_go_more_often_and_the_light_still_go() {
        let (mut queue, mut sent) = (UpdateQueue::default(), Vec::new());
        for sequence in 1..=100 {
            let now = sequence as f64 / 60.0;
            mark(&mut queue, 1, now);
            mark(&mut queue, 10, now);
            sent.extend(send(&mut queue, now, sequence, 1));
        }
        let light = sent.iter().filter(|&&handle| handle == 1).count();
        assert!((10..25).contains(&light), "{light}");
    }
}
