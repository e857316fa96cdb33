//! A list's new payload, told by its last.
//!
//! ```text
//! patch = 6 handle kind group epoch time [base:64, on trust] step…
//! step  = 2 × count, bytes…  |  2 × count + 1, offset in the last payload
//! ```

use rustc_hash::FxHashMap;

use super::Malformed;
use super::bytes::{Put, Reader};
use super::payload::{self, Payload};
use super::sharing::ON_TRUST;
use super::state::Update;
use crate::catalog::{Catalog, Kind};
use crate::limits::MAX_EVENT;
use crate::time::Seconds;

pub(super) const TAG: u8 = 6;
/// A shorter run costs less to repeat than to point to.
const SHORTEST_COPY: usize = 4;

#[derive(Debug, PartialEq)]
pub(crate) struct Patch {
    /// What this link calls the entity.
    pub handle: u64,
    pub kind: Kind,
    pub group: usize,
    /// From a client: the authority under which it writes.
    pub epoch: u32,
    pub time: Seconds,
    /// On trust: the [`digest`] of the payload that it counts on.
    pub base: Option<u64>,
    pub steps: Vec<u8>,
}

impl Patch {
    pub fn write(&self, out: &mut Vec<u8>) {
        out.push(TAG);
        for number in [self.handle, self.kind as u64, self.group as u64, self.epoch.into()] {
            out.put_varint(number);
        }
        out.put_time(self.time);
        out.extend(self.base.iter().flat_map(|base| base.to_le_bytes()));
        out.extend_from_slice(&self.steps);
    }

    pub(super) fn read(catalog: &Catalog, reader: &mut Reader) -> Result<Self, Malformed> {
        let (handle, kind) = (reader.varint()?, catalog.kind_from_wire(reader.varint()?, true)?);
        let group = reader.varint()? as usize;
        if !catalog.def(kind).groups.get(group).is_some_and(|group| group.is_list()) {
            return Err(Malformed("a patch of what is no list"));
        }
        let (epoch, time) = (reader.varint()? as u32, reader.time()?);
        let base =
            (epoch == ON_TRUST).then(|| reader.array().map(u64::from_le_bytes)).transpose()?;
        Ok(Self { handle, kind, group, epoch, time, base, steps: reader.rest().to_vec() })
    }

    /// The payload that it makes of the `last`, which is left decoded in `record`.
    pub fn apply(
        &self,
        catalog: &Catalog,
        last: &[u8],
        record: &mut Vec<u8>,
    ) -> Result<Payload, Malformed> {
        let (def, next) = (catalog.def(self.kind), follow(&self.steps, last)?);
        record.resize(def.size, 0);
        match payload::decode(def, self.group, &mut Reader(&next), record)?.len() == next.len() {
            true => Ok(next),
            false => Err(Malformed("a list with bytes to spare")),
        }
    }

    /// The update that it amounts to.
    pub fn update<'a>(&self, payload: &'a [u8]) -> Update<'a> {
        let &Self { handle, kind, group, epoch, time, .. } = self;
        Update { handle, kind, group, epoch: Some(epoch), time, payload }
    }
}

/// Tells one payload from another.
pub(crate) fn digest(payload: &[u8]) -> u64 {
    panzer_schema::fnv(payload.iter().copied())
}

/// The steps that make `next` of `last`, found in one pass.
pub(crate) fn steps(last: &[u8], next: &[u8]) -> Vec<u8> {
    let first_places: FxHashMap<&[u8], usize> =
        last.windows(SHORTEST_COPY).enumerate().rev().map(|(at, run)| (run, at)).collect();
    let (mut steps, mut told, mut at) = (Vec::new(), 0, 0);
    // Where the last copy ended. What follows a change is most likely as far behind it as before.
    let mut copied_to = 0;
    let tell = |bytes: &[u8], steps: &mut Vec<u8>| {
        if !bytes.is_empty() {
            steps.put_varint(2 * bytes.len() as u64);
            steps.extend_from_slice(bytes);
        }
    };
    while let Some(run) = next.get(at..at + SHORTEST_COPY) {
        let alike = |from: usize| {
            last.iter().skip(from).zip(&next[at..]).take_while(|(a, b)| a == b).count()
        };
        let from_the_end = (last.len() + at).checked_sub(next.len());
        let places = [Some(copied_to + at - told), from_the_end, first_places.get(run).copied()];
        match places.into_iter().flatten().map(|from| (alike(from), from)).max() {
            Some((count @ SHORTEST_COPY.., from)) => {
                tell(&next[told..at], &mut steps);
                steps.put_varint(2 * count as u64 + 1);
                steps.put_varint(from as u64);
                (at, told, copied_to) = (at + count, at + count, from + count);
            }
            _ => at += 1,
        }
    }
    tell(&next[told..], &mut steps);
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
