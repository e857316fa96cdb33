//! A list's new payload, coded as copies from its last payload and new bytes.
//!
//! ```text
//! patch = 6 handle kind group time step…
//! step  = 2 × count, bytes…  |  2 × count + 1, offset in the last payload
//! ```

use panzer_schema::model::StructDef;
use rustc_hash::FxHashMap;

use super::Malformed;
use super::bytes::{Put, Reader};
use super::catalog::{Catalog, Kind};
use super::items::Update;
use super::payload::{self, Payload};
use crate::limits::MAX_EVENT;
use crate::time::Seconds;

pub(super) const TAG: u8 = 6;
/// A shorter run costs less to repeat than to point to.
const SHORTEST_COPY: usize = 4;

/// From the server to a viewer.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Patch {
    /// The entity's slot in the view.
    pub handle: u64,
    pub kind: Kind,
    pub group: usize,
    pub time: Seconds,
    pub steps: Vec<u8>,
}

impl Patch {
    pub fn write(&self, out: &mut Vec<u8>) {
        out.push(TAG);
        for number in [self.handle, self.kind as u64, self.group as u64] {
            out.put_varint(number);
        }
        out.put_time(self.time);
        out.extend_from_slice(&self.steps);
    }

    pub(super) fn read(catalog: &Catalog, reader: &mut Reader) -> Result<Self, Malformed> {
        let (handle, kind, group) = read_list(catalog, reader)?;
        Ok(Self { handle, kind, group, time: reader.time()?, steps: reader.rest().to_vec() })
    }

    /// Applies the patch to the `last` payload. The result is also left decoded in `record`.
    pub fn apply(
        &self,
        catalog: &Catalog,
        last: &[u8],
        record: &mut Vec<u8>,
    ) -> Result<Payload, Malformed> {
        follow_checked(catalog.def(self.kind), self.group, &self.steps, last, record)
    }

    /// The update that has the same effect as this patch.
    pub fn update<'a>(&self, payload: &'a [u8]) -> Update<'a> {
        let &Self { handle, kind, group, time, .. } = self;
        Update { handle, kind, group, epoch: None, time, payload }
    }
}

/// Reads the handle, the kind and the group that name a list.
pub(super) fn read_list(
    catalog: &Catalog,
    reader: &mut Reader,
) -> Result<(u64, Kind, usize), Malformed> {
    let (handle, kind) = (reader.varint()?, catalog.kind_from_wire(reader.varint()?, true)?);
    let group = reader.varint()? as usize;
    match group < catalog.known_groups(kind) && catalog.def(kind).groups[group].is_list() {
        true => Ok((handle, kind, group)),
        false => Err(Malformed("a patch of what is no list")),
    }
}

/// What steps make of the `last` payload, if that is a valid list. It is also left decoded in `record`.
pub(super) fn follow_checked(
    def: &StructDef,
    group: usize,
    steps: &[u8],
    last: &[u8],
    record: &mut Vec<u8>,
) -> Result<Payload, Malformed> {
    let next = follow(steps, last)?;
    record.resize(def.size, 0);
    match payload::decode(def, group, &mut Reader(&next), record)?.len() == next.len() {
        true => Ok(next),
        false => Err(Malformed("a list with bytes to spare")),
    }
}

/// The steps that turn `last` into `next`, found in one pass.
pub(crate) fn steps(last: &[u8], next: &[u8]) -> Vec<u8> {
    let first_places: FxHashMap<&[u8], usize> =
        last.windows(SHORTEST_COPY).enumerate().rev().map(|(at, run)| (run, at)).collect();
    let (mut steps, mut coded, mut at) = (Vec::new(), 0, 0);
    // Where the last copy ended. The bytes after an edit most likely continue from there.
    let mut copied_to = 0;
    let put_literal = |bytes: &[u8], steps: &mut Vec<u8>| {
        if !bytes.is_empty() {
            steps.put_varint(2 * bytes.len() as u64);
            steps.extend_from_slice(bytes);
        }
    };
    while let Some(run) = next.get(at..at + SHORTEST_COPY) {
        let match_length = |from: usize| {
            last.iter().skip(from).zip(&next[at..]).take_while(|(a, b)| a == b).count()
        };
        let from_the_end = (last.len() + at).checked_sub(next.len());
        let places = [Some(copied_to + at - coded), from_the_end, first_places.get(run).copied()];
        match places.into_iter().flatten().map(|from| (match_length(from), from)).max() {
            Some((count @ SHORTEST_COPY.., from)) => {
                put_literal(&next[coded..at], &mut steps);
                steps.put_varint(2 * count as u64 + 1);
                steps.put_varint(from as u64);
                (at, coded, copied_to) = (at + count, at + count, from + count);
            }
            _ => at += 1,
        }
    }
    put_literal(&next[coded..], &mut steps);
    steps
}

fn follow(steps: &[u8], last: &[u8]) -> Result<Payload, Malformed> {
    let (mut reader, mut next) = (Reader(steps), Payload::new());
    while !reader.is_empty() {
        let head = reader.count(2 * (MAX_EVENT - next.len()) + 1)?;
        next.extend_from_slice(match head % 2 {
            0 => reader.take(head / 2)?,
            _ => Reader(&last[reader.count(last.len())?..]).take(head / 2)?,
        });
    }
    Ok(next)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn steps_lead_from_any_payload_to_any_other(last in vec(0..3u8, 0..200), next in vec(0..3u8, 0..200)) {
            prop_assert_eq!(&follow(&steps(&last, &next), &last).unwrap()[..], &next[..]);
        }

        #[test]
        fn one_edit_costs_a_few_bytes_wherever_it_is(
            last in prop_oneof![vec(any::<u8>(), 400), vec(0..2u8, 400)],
            at in 0..396usize,
            removed in 0..4usize,
            added in vec(any::<u8>(), 0..4),
        ) {
            let mut next = last.clone();
            next.splice(at..at + removed, added);
            prop_assert!(steps(&last, &next).len() <= 16);
        }

        #[test]
        fn a_strangers_steps_make_nothing_too_large(steps in vec(any::<u8>(), 0..64)) {
            prop_assert!(follow(&steps, &[7; 20_000]).map_or(0, |next| next.len()) <= MAX_EVENT);
        }
    }
}
