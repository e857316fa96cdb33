//! The updates that one end has yet to deliver to the other.
//!
//! Only the newest value of each group matters. Most groups travel unreliably, and are repeated
//! until a packet that has them is acknowledged. Lists and `@timed` groups travel in the channel's
//! reliable stream.

mod lists;
mod ordering;
mod pending;
mod queue;
mod update;

use self::lists::Lists;
pub(crate) use self::lists::{BACKLOG, ListVersion, OutgoingList};
use self::ordering::WriteOrdering;
pub(crate) use self::pending::Redundancy;
pub(crate) use self::queue::SendSchedule;
use self::queue::UpdateQueue;
pub(crate) use self::update::{AT_ONCE, GroupKey, OutgoingUpdate, SharedSample, StoredSample};
use crate::ClientId;
use crate::channel::Channel;
use crate::time::{Clocks, Seconds};
use crate::wire::catalog::Catalog;

/// With more of the stream than this waiting, a timed group sends only its newest value, and an
/// event no longer waits for lists.
pub(crate) const LONG_BACKLOG: usize = 16 << 10;

/// A reliable message follows its sender's movement only if at most this many entities move.
/// Otherwise each message would publish them all, whatever their rates.
pub(crate) const MAX_MOVING_ENTITIES: usize = 8;

/// Which updates a reliable message must not overtake.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Writes {
    /// Those of one client, or with `None` those of this end.
    By(Option<ClientId>),
    /// Those of the entity with this handle.
    To(u64),
    All,
}

#[derive(Debug, Default)]
pub(crate) struct Outbox {
    pub queue: UpdateQueue,
    pub lists: Lists,
    ordering: WriteOrdering,
    /// No entity that has been in the queue has more groups than this.
    max_groups: usize,
}

impl Outbox {
    /// Queues a group's new value. Every value of a timed group counts, so those go in the stream
    /// unless that is far behind.
    #[inline]
    pub fn push(
        &mut self,
        key: GroupKey,
        update: OutgoingUpdate,
        channel: &mut Channel,
        catalog: &Catalog,
        clocks: Clocks,
    ) {
        let groups = &catalog.def(update.kind).groups;
        if groups[key.1].timed && channel.stream_backlog() < LONG_BACKLOG {
            self.queue.remove(key);
            self.ordering.send_one(key, &update, channel, catalog, clocks);
        } else {
            self.push_unreliably(key, update, clocks.local);
        }
    }

    /// Like [`Self::push`], but never in the stream: for a value that the peer may already have.
    #[inline]
    pub fn push_unreliably(&mut self, key: GroupKey, update: OutgoingUpdate, now: Seconds) {
        self.max_groups = self.max_groups.max(key.1 + 1);
        self.queue.insert(key, update, now);
    }

    /// Drops everything that waits to be sent of an entity.
    pub fn forget(&mut self, handle: u64) {
        for group in 0..self.max_groups {
            self.queue.remove((handle, group));
        }
        self.lists.forget(handle);
    }

    /// The handles of the entities of which anything waits to be sent.
    pub fn handles(&self) -> impl Iterator<Item = u64> {
        self.queue.keys().map(|(handle, _)| handle).chain(self.lists.handles())
    }

    /// The handles of the entities that [`Self::send_reliably`] may send for this writer.
    pub fn handles_by(
        &mut self,
        writer: Option<ClientId>,
        channel: &Channel,
        now: Seconds,
    ) -> Vec<u64> {
        let keys = self.ordering.keys_by(writer, &mut self.queue, channel, now);
        keys.into_iter().map(|(handle, _)| handle).chain(self.lists.handles()).collect()
    }

    /// Copies these writes into the stream, so that the next reliable message arrives after them.
    pub fn send_reliably(
        &mut self,
        writes: Writes,
        channel: &mut Channel,
        catalog: &Catalog,
        clocks: Clocks,
    ) {
        let is_behind = channel.stream_backlog() >= LONG_BACKLOG;
        let handles = if let Writes::To(handle) = writes { handle..=handle } else { 0..=u64::MAX };
        self.lists.send_now(&mut channel.stream_out, handles, |list| match writes {
            Writes::By(writer) => list.writer == writer && !is_behind,
            Writes::To(_) | Writes::All => true,
        });
        if self.queue.is_empty() {
            return;
        }
        let keys = match writes {
            Writes::By(writer) => {
                self.ordering.keys_by(writer, &mut self.queue, channel, clocks.local)
            }
            Writes::To(handle) => (0..self.max_groups).map(|group| (handle, group)).collect(),
            Writes::All => self.queue.keys().collect(),
        };
        self.ordering.send(&keys, &mut self.queue, channel, catalog, clocks);
    }

    /// When it or its channel next needs a packet, unless something happens before then.
    pub fn next_send_at(
        &self,
        channel: &Channel,
        schedule: SendSchedule,
        redundancy: Redundancy,
    ) -> Seconds {
        let for_channel = channel.next_send_at(schedule.delays);
        let has_list = !self.lists.is_empty() && channel.stream_out.unsent() == 0;
        if has_list || for_channel == f64::NEG_INFINITY {
            return f64::NEG_INFINITY;
        }
        for_channel.min(self.queue.next_send_at(schedule, redundancy))
    }
}
