//! Lists, which travel in the stream as patches of what the peer already has.
//!
//! Only a list's newest value waits for its turn, so a slow link skips the others.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock, Weak};

use super::news::Key;
use super::stream::StreamOut;
use crate::ClientId;
use crate::catalog::Kind;
use crate::time::Seconds;
use crate::wire::ownership::PROVISIONAL_EPOCH;
use crate::wire::patch::{self, Patch};

/// Patches join the stream while no more of it than this is unsent.
const BACKLOG: usize = 2048;

/// One value of a list, which all the links that have it share.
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
pub(crate) struct ListNews {
    pub kind: Kind,
    pub epoch: u32,
    pub time: Seconds,
    /// The client that wrote it, if this end is only passing it on.
    pub writer: Option<ClientId>,
    pub list_version: Arc<ListVersion>,
}

#[derive(Debug, Default)]
pub(crate) struct Lists {
    /// What the peer will have once it has read the stream.
    streamed: BTreeMap<Key, Arc<ListVersion>>,
    waiting: BTreeMap<Key, ListNews>,
    /// The last to have had its turn, and where its patch ends in the stream.
    last: (Key, u64),
}

impl Lists {
    pub fn mark(&mut self, key: Key, news: ListNews) {
        self.waiting.insert(key, news);
    }

    /// Notes that both ends have this value by other means, or with `None` that they share none.
    pub fn rebase(&mut self, key: Key, list_version: Option<Arc<ListVersion>>) {
        self.waiting.remove(&key);
        self.streamed.remove(&key);
        self.streamed.extend(list_version.map(|list_version| (key, list_version)));
    }

    pub(super) fn forget(&mut self, handle: u64) {
        let keys = (handle, 0)..=(handle, usize::MAX);
        self.waiting.extract_if(keys.clone(), |_, _| true).for_each(drop);
        self.streamed.extract_if(keys, |_, _| true).for_each(drop);
    }

    pub(super) fn handles(&self) -> impl Iterator<Item = u64> {
        self.waiting.keys().map(|&(handle, _)| handle)
    }

    pub(super) fn has_news(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Streams those whose turn has come. One at least is always on its way, so events starve none.
    pub(super) fn take_turns(&mut self, stream: &mut StreamOut) {
        while self.has_news() && (stream.unsent() < BACKLOG || self.last.1 <= stream.sent()) {
            let mut after =
                self.waiting.range(self.last.0..).filter(|(key, _)| **key != self.last.0);
            let key = after.next().or(self.waiting.first_key_value()).map(|(&key, _)| key);
            let Some((key, news)) = key.and_then(|key| self.waiting.remove_entry(&key)) else {
                return;
            };
            self.send(key, news, stream);
            self.last = (key, stream.end());
        }
    }

    /// Streams those that are `wanted`, ahead of a message that must follow them.
    pub(super) fn hurry(
        &mut self,
        stream: &mut StreamOut,
        handles: RangeInclusive<u64>,
        wanted: impl Fn(&ListNews) -> bool,
    ) {
        let keys = (*handles.start(), 0)..=(*handles.end(), usize::MAX);
        let hurried: Vec<_> = self.waiting.extract_if(keys, |_, news| wanted(news)).collect();
        hurried.into_iter().for_each(|(key, news)| self.send(key, news, stream));
    }

    fn send(&mut self, key: Key, news: ListNews, stream: &mut StreamOut) {
        let ListNews { kind, epoch, time, list_version, .. } = news;
        let last = self.streamed.insert(key, list_version.clone());
        // The server may have had another value by the time that the take was granted.
        let base = (epoch == PROVISIONAL_EPOCH)
            .then(|| patch::digest(last.as_ref().map_or(&[], |last| &last.payload)));
        let steps = match last {
            Some(last) if last.payload == list_version.payload => return,
            Some(last) => list_version.steps_from(&last),
            None => patch::steps(&[], &list_version.payload),
        };
        let mut message = Vec::new();
        Patch { handle: key.0, kind, group: key.1, epoch, time, base, steps }.write(&mut message);
        stream.push(&message);
    }
}
