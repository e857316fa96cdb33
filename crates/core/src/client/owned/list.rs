//! One list that this client writes, and its reconciliation with the rules' changes.
//!
//! The server merges each edit into whatever the list is by then. So the client keeps the edits that the
//! server's value may lack, and merges them in the same way when a new value comes.

use std::collections::VecDeque;

use panzer_schema::model::StructDef;

use crate::merge::{Versions, merge_payloads};
use crate::wire::edit::{Before, EditCount};
use crate::wire::patch::steps;
use crate::wire::payload::Payload;

#[derive(Debug)]
pub(super) struct OwnedList {
    pub group: usize,
    /// What the server has as this client's last value, if that is known.
    last: Option<Payload>,
    /// What the server's list will be once it has all the edits so far.
    expected: Payload,
    /// The value before and after each edit that the server has not reported.
    unconfirmed: VecDeque<[Payload; 2]>,
    sent: u64,
}

impl OwnedList {
    /// Starts from a value, which the server may be known to have too.
    pub fn new(group: usize, value: &Payload, is_shared: bool) -> Self {
        let last = is_shared.then(|| value.clone());
        Self { group, last, expected: value.clone(), unconfirmed: VecDeque::new(), sent: 0 }
    }

    pub fn expected(&self) -> &Payload {
        &self.expected
    }

    /// Records a new value as sent, and returns what the list was and the steps from there.
    pub fn edit(&mut self, value: &Payload) -> (Before, Vec<u8>) {
        let before = std::mem::replace(&mut self.expected, value.clone());
        let coded = match self.last.replace(value.clone()) {
            Some(last) if last == before => Before::Last,
            Some(last) => Before::FromLast(steps(&last, &before)),
            None => Before::Whole(steps(&[], &before)),
        };
        let steps = steps(&before, value);
        self.unconfirmed.push_back([before, value.clone()]);
        self.sent += 1;
        (coded, steps)
    }

    /// Forgets the first so many edits, which the server has applied.
    pub fn confirm(&mut self, count: u64) {
        let left = self.sent.saturating_sub(count) as usize;
        self.unconfirmed.drain(..self.unconfirmed.len().saturating_sub(left));
    }

    /// Like [`Self::reconcile`] with a restarted server, which has none of its edits and will be sent these.
    pub fn restart(
        &mut self,
        def: &StructDef,
        theirs: &Payload,
        edits: Vec<[Payload; 2]>,
        own: &[u8],
    ) -> Payload {
        self.last = edits.last().map(|[_, after]| after.clone());
        self.sent = edits.len() as u64;
        self.unconfirmed = edits.into();
        self.reconcile(def, theirs, EditCount::default(), own)
    }

    /// Takes the server's value, and returns the game's `own` with the rules' changes merged into it.
    pub fn reconcile(
        &mut self,
        def: &StructDef,
        theirs: &Payload,
        edits: EditCount,
        own: &[u8],
    ) -> Payload {
        self.confirm(edits.count);
        if self.last.is_none() && edits.is_last {
            self.last = Some(theirs.clone());
        }
        let merge = |base: &[u8], owner: &[u8], rules: &[u8]| {
            merge_payloads(def, self.group, Versions { base, owner, rules }).list
        };
        let expected = self
            .unconfirmed
            .iter()
            .fold(theirs.clone(), |value, [before, after]| merge(before, after, &value));
        let merged = merge(&self.expected, own, &expected);
        self.expected = expected;
        merged
    }
}
