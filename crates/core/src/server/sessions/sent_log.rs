//! Which sample went in which packet, for rewinding.

use std::collections::VecDeque;

use crate::outbox::{GroupKey, OutgoingUpdate};
use crate::server::keys::Slot;
use crate::server::rooms::HISTORY;
use crate::time::{Seconds, from_jiffies, to_jiffies};
use crate::wire::bytes::unwrap;

/// In packets.
const PURGE_EVERY: i64 = 8;

/// One update in one packet. There are hundreds for each client, so counters keep their low bits.
#[derive(Debug, Clone, Copy)]
struct Sent {
    sequence: u32,
    jiffies: u32,
    version: u32,
    slot: Slot,
    group: u8,
}

/// A sample's place in a packet.
#[derive(Debug, Clone, Copy)]
pub(in crate::server) struct SentSample {
    pub sequence: i64,
    pub at: Seconds,
    pub version: u32,
}

/// The samples that one client was sent lately.
#[derive(Debug, Default)]
pub(in crate::server) struct SentLog {
    sent: VecDeque<Sent>,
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
        let is_old = |sent: &mut Sent| jiffies.wrapping_sub(sent.jiffies) > oldest;
        // The oldest are never in the cache, so they are dropped many at a time.
        if sequence % PURGE_EVERY == 0 {
            while self.sent.pop_front_if(is_old).is_some() {}
        }
        self.last_sequence = sequence;
        self.sent.extend(updates.map(|((handle, group), news)| Sent {
            sequence: sequence as u32,
            jiffies,
            version: news.version,
            slot: Slot::from_handle(handle),
            group: group as u8,
        }));
    }

    /// What was sent of one group in one slot.
    pub fn of(&self, slot: Slot, group: usize, now: Seconds) -> impl Iterator<Item = SentSample> {
        let sent =
            self.sent.iter().filter(move |sent| (sent.slot, sent.group.into()) == (slot, group));
        sent.map(move |sent| SentSample {
            sequence: unwrap(sent.sequence, 32, self.last_sequence),
            at: now - from_jiffies((to_jiffies(now) as u32).wrapping_sub(sent.jiffies).into()),
            version: sent.version,
        })
    }
}
