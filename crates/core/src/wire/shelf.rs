//! The samples that a client keeps for the server to code against: two cells for each group in view.
//!
//! The server says what goes into which cell, and names one as a base only once it knows that this
//! has come. It fills the other meanwhile.

use rustc_hash::FxHashMap;

use super::message::{Sample, Show};
use crate::catalog::{Catalog, Kind};
use crate::limits::MAX_IN_VIEW;

/// One of a group's two cells. A show fills the first.
pub(crate) type Cell = bool;

/// What an update has to do with the shelf.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Filing {
    pub cell: Cell,
    /// Whether its sample goes into that cell.
    pub is_kept: bool,
    /// Whether it is coded against the other.
    pub is_delta: bool,
}

impl Filing {
    pub const BITS: u32 = 3;

    pub fn to_bits(self) -> u64 {
        u64::from(self.cell) | u64::from(self.is_kept) << 1 | u64::from(self.is_delta) << 2
    }

    pub fn from_bits(bits: u64) -> Self {
        Self { cell: bits & 1 != 0, is_kept: bits & 2 != 0, is_delta: bits & 4 != 0 }
    }
}

/// A slot, the kind of entity in it, and one of its groups.
pub(super) type Place = (u64, Kind, usize);

#[derive(Debug, Default)]
pub(crate) struct Shelf {
    /// Each sample has its place in time: 2n if packet n brought it, and 2n + 1 if a show after that.
    cells: FxHashMap<Place, [Option<(i64, Sample)>; 2]>,
}

impl Shelf {
    pub fn keep_shown(&mut self, show: &Show, catalog: &Catalog) {
        for (group, (_, sample)) in show.groups.iter().enumerate() {
            if catalog.plan(show.kind, group).is_some() {
                let place = (show.slot as u64, show.kind, group);
                self.keep(place, false, show.sequence.saturating_mul(2) | 1, sample.clone());
            }
        }
    }

    pub(super) fn keep_sent(&mut self, place: Place, cell: Cell, sequence: i64, sample: Sample) {
        self.keep(place, cell, 2 * sequence, sample);
    }

    fn keep(&mut self, place: Place, cell: Cell, order: i64, sample: Sample) {
        if place.0 < MAX_IN_VIEW as u64 {
            let kept = &mut self.cells.entry(place).or_default()[usize::from(cell)];
            if kept.as_ref().is_none_or(|(last, _)| *last <= order) {
                *kept = Some((order, sample));
            }
        }
    }

    /// What packet `sequence` means by a cell, unless a later packet has replaced that.
    pub(super) fn base(&self, place: Place, cell: Cell, sequence: i64) -> Option<&Sample> {
        let (kept_by, sample) = self.cells.get(&place)?[usize::from(cell)].as_ref()?;
        (*kept_by < 2 * sequence).then_some(sample)
    }
}
