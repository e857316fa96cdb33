//! The server's lists, which travel in the reliable stream as patches to the value that the peer has.
//!
//! Only a list's newest value waits to be sent, so a slow link skips the others.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock, Weak};

use super::update::GroupKey;
use crate::ClientId;
use crate::channel::StreamOut;
use crate::time::Seconds;
use crate::wire::catalog::Kind;
use crate::wire::patch::{self, Patch};

/// Patches join the stream while no more of it than this is unsent.
pub(crate) const BACKLOG: usize = 2048;

/// One value of a list, shared by all the outboxes that have it.
#[derive(Debug)]
pub(crate) struct ListVersion {
    payload: Box<[u8]>,
    /// A cache of the patch to it from one earlier version, which nearly all viewers share.
    steps: OnceLock<(Weak<ListVersion>, Vec<u8>)>,
}

impl ListVersion {
    pub fn new(payload: &[u8]) -> Arc<Self> {
        Arc::new(Self { payload: payload.into(), steps: OnceLock::new() })
    }

    fn steps_from(&self, last: &Arc<Self>) -> Vec<u8> {
        let find = || patch::steps(&last.payload, &self.payload);
        let (from, steps) = self.steps.get_or_init(|| (Arc::downgrade(last), find()));
        if from.as_ptr() == Arc::as_ptr(last) { steps.clone() } else { find() }
    }
}

/// A list's new value.
#[derive(Debug, Clone)]
pub(crate) struct OutgoingList {
    pub kind: Kind,
    pub time: Seconds,
    /// The client that wrote it, unless the rules did.
    pub writer: Option<ClientId>,
    pub version: Arc<ListVersion>,
}

#[derive(Debug, Default)]
pub(crate) struct Lists {
    /// What the peer will have once it has read the stream.
    sent: BTreeMap<GroupKey, Arc<ListVersion>>,
    waiting: BTreeMap<GroupKey, OutgoingList>,
    /// The list that was sent last, and the stream offset at which its patch ends.
    last_key: GroupKey,
    last_end: u64,
}

impl Lists {
    pub fn insert(&mut self, key: GroupKey, list: OutgoingList) {
        self.waiting.insert(key, list);
    }

    /// Notes that both ends have this value by other means, or with `None` that they share none.
    pub fn rebase(&mut self, key: GroupKey, version: Option<Arc<ListVersion>>) {
        self.waiting.remove(&key);
        self.sent.remove(&key);
        self.sent.extend(version.map(|version| (key, version)));
    }

    pub(super) fn forget(&mut self, handle: u64) {
        let keys = (handle, 0)..=(handle, usize::MAX);
        self.waiting.extract_if(keys.clone(), |_, _| true).for_each(drop);
        self.sent.extract_if(keys, |_, _| true).for_each(drop);
    }

    pub(super) fn handles(&self) -> impl Iterator<Item = u64> {
        self.waiting.keys().map(|&(handle, _)| handle)
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Sends the waiting lists in turn, while the stream has space. At least one is always on its
    /// way, so events cannot starve them.
    pub fn send_due(&mut self, stream: &mut StreamOut) {
        while !self.is_empty() && (stream.unsent() < BACKLOG || self.last_end <= stream.sent()) {
            let mut after =
                self.waiting.range(self.last_key..).filter(|(key, _)| **key != self.last_key);
            let key = after.next().or(self.waiting.first_key_value()).map(|(&key, _)| key);
            let Some((key, list)) = key.and_then(|key| self.waiting.remove_entry(&key)) else {
                return;
            };
            self.send(key, list, stream);
            self.last_key = key;
            self.last_end = stream.end();
        }
    }

    /// Sends those that are `wanted` at once, ahead of a message that must follow them.
    pub(super) fn send_now(
        &mut self,
        stream: &mut StreamOut,
        handles: RangeInclusive<u64>,
        wanted: impl Fn(&OutgoingList) -> bool,
    ) {
        let keys = (*handles.start(), 0)..=(*handles.end(), usize::MAX);
        let urgent: Vec<_> = self.waiting.extract_if(keys, |_, list| wanted(list)).collect();
        urgent.into_iter().for_each(|(key, list)| self.send(key, list, stream));
    }

    fn send(&mut self, key: GroupKey, list: OutgoingList, stream: &mut StreamOut) {
        let OutgoingList { kind, time, version, .. } = list;
        let last = self.sent.insert(key, version.clone());
        let steps = match last {
            Some(last) if last.payload == version.payload => return,
            Some(last) => version.steps_from(&last),
            None => patch::steps(&[], &version.payload),
        };
        let mut message = Vec::new();
        Patch { handle: key.0, kind, group: key.1, time, steps }.write(&mut message);
        stream.push(&message);
    }
}
