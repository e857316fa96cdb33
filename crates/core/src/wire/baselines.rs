//! Delta baselines, as a client stores them.
//!
//! The server sends most updates as a delta against an earlier sample, the baseline. The client has
//! two buffers for each group in view. The server codes against one buffer only after the client has
//! acknowledged what filled it, and meanwhile fills the other.

use rustc_hash::FxHashMap;

use super::message::{Sample, Show};
use crate::catalog::{Catalog, Kind};
use crate::limits::MAX_IN_VIEW;

/// Which of a group's two buffers. An entity's full state fills the first.
pub(crate) type BufferIndex = bool;

/// How an update uses the baselines.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct DeltaFlags {
    pub buffer: BufferIndex,
    /// Whether its sample is stored in that buffer.
    pub is_kept: bool,
    /// Whether it is a delta against the other buffer.
    pub is_delta: bool,
}

impl DeltaFlags {
    pub const BITS: u32 = 3;

    pub fn to_bits(self) -> u64 {
        u64::from(self.buffer) | u64::from(self.is_kept) << 1 | u64::from(self.is_delta) << 2
    }

    pub fn from_bits(bits: u64) -> Self {
        Self { buffer: bits & 1 != 0, is_kept: bits & 2 != 0, is_delta: bits & 4 != 0 }
    }
}

/// A slot, the kind of entity in it, and one of its groups.
pub(super) type Place = (u64, Kind, usize);

#[derive(Debug, Default)]
pub(crate) struct ReceivedBaselines {
    /// Each sample is stored with its order: 2n if it came in packet n, and 2n + 1 if it came in an
    /// entity's full state after that packet.
    buffers: FxHashMap<Place, [Option<(i64, Sample)>; 2]>,
}

impl ReceivedBaselines {
    pub fn keep_shown(&mut self, show: &Show, catalog: &Catalog) {
        for (group, (_, sample)) in show.groups.iter().enumerate() {
            if catalog.plan(show.kind, group).is_some() {
                let place = (show.slot as u64, show.kind, group);
                self.keep(place, false, show.sequence.saturating_mul(2) | 1, sample.clone());
            }
        }
    }

    pub(super) fn keep_sent(
        &mut self,
        place: Place,
        buffer: BufferIndex,
        sequence: i64,
        sample: Sample,
    ) {
        self.keep(place, buffer, 2 * sequence, sample);
    }

    fn keep(&mut self, place: Place, buffer: BufferIndex, order: i64, sample: Sample) {
        if place.0 < MAX_IN_VIEW as u64 {
            let kept = &mut self.buffers.entry(place).or_default()[usize::from(buffer)];
            if kept.as_ref().is_none_or(|(last, _)| *last <= order) {
                *kept = Some((order, sample));
            }
        }
    }

    /// The baseline that packet `sequence` refers to, unless a later packet has overwritten it.
    pub(super) fn base(&self, place: Place, buffer: BufferIndex, sequence: i64) -> Option<&Sample> {
        let (kept_by, sample) = self.buffers.get(&place)?[usize::from(buffer)].as_ref()?;
        (*kept_by < 2 * sequence).then_some(sample)
    }
}
