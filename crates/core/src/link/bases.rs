//! What the server knows of a client's [shelf](crate::wire::shelf), and so can code against.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::acks::Window;
use super::news::{Key, Revision};
use crate::catalog::{Catalog, Kind};
use crate::wire::payload::Payload;
use crate::wire::shelf::{Cell, Filing};

/// A delta of a sample with fewer bytes would save next to none.
const WORTH_CODING: usize = 6;
/// A shown sample is worth remembering if it has this many bytes. Most never change.
const BULKY: usize = 24;

/// What has to be acknowledged for a sample to be on the shelf.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Carrier {
    Packet(i64),
    /// So many bytes of the stream.
    Stream(u64),
}

#[derive(Debug, Default)]
struct Cells {
    /// The cell that may be filled. The other has the base.
    free: Cell,
    base: Option<Arc<Revision>>,
    /// What has been sent for the free one, unless that was lost.
    next: Option<(Arc<Revision>, Carrier)>,
}

#[derive(Debug, Default)]
pub(crate) struct Bases {
    cells: FxHashMap<Key, Cells>,
    /// The packets that fill a cell, and whose fate is unknown.
    open: VecDeque<(i64, Key)>,
    /// The fate of every packet up to this one is known.
    settled: i64,
}

impl Bases {
    /// Starts afresh from a show, which ends at `end` in the stream.
    pub fn show(&mut self, key: Key, revision: &Arc<Revision>, end: u64) {
        if revision.sample.payload.len() >= BULKY {
            let next = Some((revision.clone(), Carrier::Stream(end)));
            self.cells.insert(key, Cells { next, ..Cells::default() });
        }
    }

    pub(super) fn forget(&mut self, key: Key) {
        self.cells.remove(&key);
    }

    /// A packet that has been overtaken counts as lost, which at worst costs a base.
    pub(super) fn acknowledge(&mut self, packets: Window) {
        self.settled = self.settled.max(packets.newest());
        while let Some((sequence, key)) = self.open.pop_front_if(|it| it.0 <= self.settled) {
            if !packets.contains(sequence)
                && let Some(cells) = self.cells.get_mut(&key)
            {
                cells.next.take_if(|(_, carrier)| *carrier == Carrier::Packet(sequence));
            }
        }
    }

    /// Files an update that goes in packet `sequence`, to a client that has `received` so much of
    /// the stream. Returns its delta too, if that is the shorter.
    pub(super) fn file(
        &mut self,
        (key, kind): (Key, Kind),
        revision: &Arc<Revision>,
        (sequence, received): (i64, u64),
        catalog: &Catalog,
    ) -> (Filing, Option<Payload>) {
        let plan =
            catalog.plan(kind, key.1).filter(|_| revision.sample.payload.len() >= WORTH_CODING);
        let Some(plan) = plan else { return Default::default() };
        let cells = self.cells.entry(key).or_default();
        let has_come = |(_, carrier): &mut (_, Carrier)| match *carrier {
            Carrier::Packet(sequence) => sequence <= self.settled,
            Carrier::Stream(end) => end <= received,
        };
        if let Some((base, _)) = cells.next.take_if(has_come) {
            (cells.base, cells.free) = (Some(base), !cells.free);
        }
        let is_kept = cells.next.is_none();
        if is_kept {
            cells.next = Some((revision.clone(), Carrier::Packet(sequence)));
            self.open.push_back((sequence, key));
        }
        let delta = cells.base.as_ref().and_then(|base| {
            revision.delta(base, || {
                let delta = plan.encode(catalog.def(kind), &base.sample, &revision.sample);
                delta.filter(|delta| delta.len() < revision.sample.payload.len())
            })
        });
        (Filing { cell: cells.free, is_kept, is_delta: delta.is_some() }, delta)
    }
}
