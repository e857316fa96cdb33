//! An owner's changes of its lists. Each says what the list was and what it has become, so that the
//! server can merge it with any change by the rules.
//!
//! ```text
//! client → server   edits   = 6 edit…
//!                   edit    = handle kind group epoch time (0 | 1 steps | 2 steps) steps
//! server → client   applied = 13 entity group count (0 | 1)
//! ```
//!
//! Each `steps` has its length first.

use super::Malformed;
use super::bytes::{Put, Reader};
use super::catalog::{Catalog, Kind};
use super::patch::{follow_checked, read_list};
use super::payload::Payload;
use crate::EntityId;
use crate::limits::MAX_EVENT;
use crate::time::Seconds;

pub(super) const TAG: u8 = 6;
pub(super) const APPLIED_TAG: u8 = 13;

/// What a list was before an edit.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Before {
    /// The owner's last value that the server has.
    Last,
    /// What these steps make of that.
    FromLast(Vec<u8>),
    /// What these steps make from nothing.
    Whole(Vec<u8>),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Edit {
    pub handle: u64,
    pub kind: Kind,
    pub group: usize,
    pub epoch: u32,
    pub time: Seconds,
    pub before: Before,
    /// From that to the new value.
    pub steps: Vec<u8>,
}

impl Edit {
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        for number in [self.handle, self.kind as u64, self.group as u64, self.epoch.into()] {
            out.put_varint(number);
        }
        out.put_time(self.time);
        match &self.before {
            Before::Last => out.push(0),
            Before::FromLast(steps) | Before::Whole(steps) => {
                out.push(if matches!(self.before, Before::FromLast(_)) { 1 } else { 2 });
                out.put_counted(steps);
            }
        }
        out.put_counted(&self.steps);
    }

    pub(super) fn read(catalog: &Catalog, reader: &mut Reader) -> Result<Self, Malformed> {
        let (handle, kind, group) = read_list(catalog, reader)?;
        let (epoch, time) = (reader.varint()? as u32, reader.time()?);
        let before = match reader.count(2)? {
            0 => Before::Last,
            1 => Before::FromLast(reader.counted(MAX_EVENT)?.into()),
            _ => Before::Whole(reader.counted(MAX_EVENT)?.into()),
        };
        Ok(Self {
            handle,
            kind,
            group,
            epoch,
            time,
            before,
            steps: reader.counted(MAX_EVENT)?.into(),
        })
    }

    /// The payloads before and after it, given the owner's `last`.
    pub fn apply(&self, catalog: &Catalog, last: &[u8]) -> Result<[Payload; 2], Malformed> {
        let mut record = Vec::new();
        let mut follow = |steps, last| {
            follow_checked(catalog.def(self.kind), self.group, steps, last, &mut record)
        };
        let before = match &self.before {
            Before::Last => last.into(),
            Before::FromLast(steps) => follow(steps, last)?,
            Before::Whole(steps) => follow(steps, &[])?,
        };
        let after =
            follow_checked(catalog.def(self.kind), self.group, &self.steps, &before, &mut record)?;
        Ok([before, after])
    }
}

/// Packs edits into as few messages as they fit.
pub(crate) fn messages(edits: &[Edit]) -> Vec<Vec<u8>> {
    let mut messages: Vec<Vec<u8>> = Vec::new();
    for edit in edits {
        let mut bytes = vec![TAG];
        edit.write(&mut bytes);
        match messages.last_mut().filter(|last| last.len() + bytes.len() <= MAX_EVENT) {
            Some(last) => last.extend(&bytes[1..]),
            None => messages.push(bytes),
        }
    }
    messages
}

/// What an edit of lists of up to this many bytes counts as, against the limit on their rate.
pub(crate) fn cost(longest: usize) -> usize {
    longest + 64
}

/// In a full state, for its owner: how one of its lists stands.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct EditCount {
    /// How many of this owner's edits the value includes.
    pub count: u64,
    /// Whether the value is the one that [`Before::Last`] means.
    pub is_last: bool,
}

impl EditCount {
    pub(super) fn to_wire(self) -> u64 {
        2 * self.count + u64::from(self.is_last)
    }

    pub(super) fn from_wire(number: u64) -> Self {
        Self { count: number / 2, is_last: number % 2 == 1 }
    }
}

/// Tells an owner how many of its edits of a list the server has applied.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct EditsApplied {
    pub entity: EntityId,
    pub group: usize,
    pub count: u64,
    /// Whether the rules have overruled part of the last.
    pub has_conflict: bool,
}

impl EditsApplied {
    pub(super) fn write(self, out: &mut Vec<u8>) {
        out.push(APPLIED_TAG);
        for number in [self.entity.get(), self.group as u64, self.count] {
            out.put_varint(number);
        }
        out.push(self.has_conflict.into());
    }

    pub(super) fn read(reader: &mut Reader) -> Result<Self, Malformed> {
        let (entity, group) = (reader.entity()?, reader.count(63)?);
        Ok(Self { entity, group, count: reader.varint()?, has_conflict: reader.flag()? })
    }
}
