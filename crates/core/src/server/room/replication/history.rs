//! One group's recent samples, for lag compensation.

use std::collections::VecDeque;

use crate::limits::MAX_REWIND_S;
use crate::time::Seconds;
use crate::wire::sample::Sample;

/// How long samples and sent packets are remembered: the furthest rewind, and what led up to it.
pub(crate) const HISTORY: Seconds = MAX_REWIND_S + 1.0;
/// The most samples that one group's history holds, however fast they come.
const MAX_ENTRIES: usize = 64;

/// A sample that viewers were given.
#[derive(Debug)]
pub(crate) struct HistoryEntry {
    pub version: u32,
    pub published_at: Seconds,
    pub sample: Sample,
}

/// Oldest first, ending with the present sample.
#[derive(Debug, Default)]
pub(super) struct History(VecDeque<HistoryEntry>);

impl History {
    pub fn push(&mut self, newest: HistoryEntry) {
        let is_old = |entry: &HistoryEntry| newest.published_at - entry.published_at > HISTORY;
        while self.0.len() >= MAX_ENTRIES || self.0.get(1).is_some_and(is_old) {
            self.0.pop_front();
        }
        self.0.push_back(newest);
    }

    pub fn entries(&self) -> &VecDeque<HistoryEntry> {
        &self.0
    }
}
