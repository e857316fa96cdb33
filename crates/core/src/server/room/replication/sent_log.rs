//! Which sample went in which packet, for lag compensation.

use std::collections::VecDeque;

use super::history::HISTORY;
use crate::outbox::{GroupKey, OutgoingUpdate};
use crate::server::keys::Slot;
use crate::time::{Seconds, from_jiffies, to_jiffies};
use crate::wire::bytes::unwrap;

/// In packets.
const PURGE_EVERY: i64 = 8;

/// One update in one packet. There are hundreds for each client, so counters keep their low bits.
#[derive(Debug, Clone, Copy)]
struct PackedEntry {
    sequence: u32,
    jiffies: u32,
    version: u32,
    slot: Slot,
    group: u8,
}

/// A sample's place in a packet.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SentSample {
    pub sequence: i64,
    pub at: Seconds,
    pub version: u32,
}

/// The samples that one client was sent lately.
#[derive(Debug, Default)]
pub(crate) struct SentLog {
    sent: VecDeque<PackedEntry>,
    last_sequence: i64,
}

impl SentLog {
    pub(super) fn record<'a>(
        &mut self,
        sequence: i64,
        now: Seconds,
        updates: impl Iterator<Item = (GroupKey, &'a OutgoingUpdate)>,
    ) {
        let (jiffies, oldest) = (to_jiffies(now) as u32, to_jiffies(HISTORY) as u32);
        let is_old = |sent: &mut PackedEntry| jiffies.wrapping_sub(sent.jiffies) > oldest;
        // The oldest entries are never in the processor's cache, so they are dropped in batches.
        if sequence % PURGE_EVERY == 0 {
            while self.sent.pop_front_if(is_old).is_some() {}
        }
        self.last_sequence = sequence;
        self.sent.extend(updates.map(|((handle, group), update)| PackedEntry {
            sequence: sequence as u32,
            jiffies,
            version: update.version,
            slot: Slot::from_handle(handle),
            group: group as u8,
        }));
    }

    /// What was sent of one group in one slot.
    pub fn of(&self, slot: Slot, group: usize, now: Seconds) -> impl Iterator<Item = SentSample> {
        let sent =
            self.sent.iter().filter(move |sent| (sent.slot, sent.group.into()) == (slot, group));
        sent.map(move |sent| self.unpack(sent, now))
    }

    /// The sequence number and the time of each packet that had any sample.
    pub fn packets(&self, now: Seconds) -> impl Iterator<Item = (i64, Seconds)> {
        let mut last = None;
        let firsts =
            self.sent.iter().filter(move |it| last.replace(it.sequence) != Some(it.sequence));
        firsts.map(move |sent| self.unpack(sent, now)).map(|sent| (sent.sequence, sent.at))
    }

    fn unpack(&self, sent: &PackedEntry, now: Seconds) -> SentSample {
        SentSample {
            sequence: unwrap(sent.sequence, 32, self.last_sequence),
            at: now - from_jiffies((to_jiffies(now) as u32).wrapping_sub(sent.jiffies).into()),
            version: sent.version,
        }
    }
}
