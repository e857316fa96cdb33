//! Delta baselines, as a client stores them.
//!
//! The server sends most updates as a delta against an earlier sample, the baseline. The client has
//! two buffers for each group in view. The server codes against one buffer only after the client has
//! acknowledged what filled it, and meanwhile fills the other.

use rustc_hash::FxHashMap;

use super::catalog::Kind;
use super::sample::Sample;
use crate::limits::MAX_IN_VIEW;

/// Which of a group's two buffers. An entity's full state fills the first.
pub(crate) type BufferIndex = bool;

/// How an update uses the baselines.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct DeltaFlags {
    pub buffer: BufferIndex,
    /// Whether its sample is stored in that buffer.
    pub is_stored: bool,
    /// Whether it is a delta against the other buffer.
    pub is_delta: bool,
}

impl DeltaFlags {
    pub const BITS: u32 = 3;

    pub fn to_bits(self) -> u64 {
        u64::from(self.buffer) | u64::from(self.is_stored) << 1 | u64::from(self.is_delta) << 2
    }

    pub fn from_bits(bits: u64) -> Self {
        Self { buffer: bits & 1 != 0, is_stored: bits & 2 != 0, is_delta: bits & 4 != 0 }
    }
}

/// An entity's slot, its kind, and one of its groups.
pub(crate) type BaselineKey = (u64, Kind, usize);

#[derive(Debug, Default)]
pub(crate) struct ReceivedBaselines {
    /// Each sample is stored with its order: 2n if it came in packet n, and 2n + 1 if it came in an
    /// entity's full state after that packet.
    buffers: FxHashMap<BaselineKey, [Option<(i64, Sample)>; 2]>,
}

impl ReceivedBaselines {
    /// Stores a sample of a full state that the server sent after packet `sequence`.
    pub fn store_full_state(&mut self, key: BaselineKey, sequence: i64, sample: Sample) {
        self.store(key, false, sequence.saturating_mul(2) | 1, sample);
    }

    pub(super) fn store_update(
        &mut self,
        key: BaselineKey,
        buffer: BufferIndex,
        sequence: i64,
        sample: Sample,
    ) {
        self.store(key, buffer, 2 * sequence, sample);
    }

    fn store(&mut self, key: BaselineKey, buffer: BufferIndex, order: i64, sample: Sample) {
        if key.0 < MAX_IN_VIEW as u64 {
            let stored = &mut self.buffers.entry(key).or_default()[usize::from(buffer)];
            if stored.as_ref().is_none_or(|(last, _)| *last <= order) {
                *stored = Some((order, sample));
            }
        }
    }

    /// The baseline that packet `sequence` refers to, unless a later packet has overwritten it.
    pub(super) fn base(
        &self,
        key: BaselineKey,
        buffer: BufferIndex,
        sequence: i64,
    ) -> Option<&Sample> {
        let (stored_by, sample) = self.buffers.get(&key)?[usize::from(buffer)].as_ref()?;
        (*stored_by < 2 * sequence).then_some(sample)
    }
}
