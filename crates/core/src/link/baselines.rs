//! Delta baselines, as the server tracks them: which samples a client is known to have
//! [stored](crate::wire::baselines).

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::acks::Window;
use super::news::{Key, Revision};
use crate::catalog::{Catalog, Kind};
use crate::wire::baselines::{BufferIndex, DeltaFlags};
use crate::wire::payload::Payload;

/// A delta of a sample with fewer bytes would save next to none.
const WORTH_CODING: usize = 6;
/// A shown sample is worth remembering if it has this many bytes. Most never change.
const BULKY: usize = 24;

/// What the client must acknowledge before a sample can be a baseline.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Carrier {
    Packet(i64),
    /// So many bytes of the stream.
    Stream(u64),
}

#[derive(Debug, Default)]
struct Buffers {
    /// The buffer that may be filled. The other holds the baseline.
    free: BufferIndex,
    base: Option<Arc<Revision>>,
    /// What has been sent for the free one, unless that was lost.
    next: Option<(Arc<Revision>, Carrier)>,
}

#[derive(Debug, Default)]
pub(crate) struct SentBaselines {
    buffers: FxHashMap<Key, Buffers>,
    /// The packets that fill a buffer, and are not yet known to be delivered or lost.
    open: VecDeque<(i64, Key)>,
    /// Every packet up to this one is known to be delivered or lost.
    settled: i64,
}

impl SentBaselines {
    /// Starts afresh from a show, which ends at `end` in the stream.
    pub fn show(&mut self, key: Key, revision: &Arc<Revision>, end: u64) {
        if revision.sample.payload.len() >= BULKY {
            let next = Some((revision.clone(), Carrier::Stream(end)));
            self.buffers.insert(key, Buffers { next, ..Buffers::default() });
        }
    }

    pub(super) fn forget(&mut self, key: Key) {
        self.buffers.remove(&key);
    }

    /// A packet that has been overtaken counts as lost, which at worst costs a baseline.
    pub(super) fn acknowledge(&mut self, packets: Window) {
        self.settled = self.settled.max(packets.newest());
        while let Some((sequence, key)) = self.open.pop_front_if(|it| it.0 <= self.settled) {
            if !packets.contains(sequence)
                && let Some(buffers) = self.buffers.get_mut(&key)
            {
                buffers.next.take_if(|(_, carrier)| *carrier == Carrier::Packet(sequence));
            }
        }
    }

    /// Chooses the flags of an update in packet `sequence`, for a client that has `received` so much
    /// of the stream. Also returns a delta, if that is shorter than the payload.
    pub(super) fn encode(
        &mut self,
        (key, kind): (Key, Kind),
        revision: &Arc<Revision>,
        (sequence, received): (i64, u64),
        catalog: &Catalog,
    ) -> (DeltaFlags, Option<Payload>) {
        let delta_codec = catalog
            .delta_codec(kind, key.1)
            .filter(|_| revision.sample.payload.len() >= WORTH_CODING);
        let Some(delta_codec) = delta_codec else { return Default::default() };
        let buffers = self.buffers.entry(key).or_default();
        let has_come = |(_, carrier): &mut (_, Carrier)| match *carrier {
            Carrier::Packet(sequence) => sequence <= self.settled,
            Carrier::Stream(end) => end <= received,
        };
        if let Some((base, _)) = buffers.next.take_if(has_come) {
            (buffers.base, buffers.free) = (Some(base), !buffers.free);
        }
        let is_stored = buffers.next.is_none();
        if is_stored {
            buffers.next = Some((revision.clone(), Carrier::Packet(sequence)));
            self.open.push_back((sequence, key));
        }
        let delta = buffers.base.as_ref().and_then(|base| {
            revision.delta(base, || {
                let delta = delta_codec.encode(catalog.def(kind), &base.sample, &revision.sample);
                delta.filter(|delta| delta.len() < revision.sample.payload.len())
            })
        });
        (DeltaFlags { buffer: buffers.free, is_stored, is_delta: delta.is_some() }, delta)
    }
}
