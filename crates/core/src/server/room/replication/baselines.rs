//! Delta baselines, as the server tracks them: which samples a client is known to have
//! [stored](crate::wire::baselines).

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::channel::{Verdict, Verdicts};
use crate::outbox::{GroupKey, SharedSample};
use crate::time::Seconds;
use crate::wire::baselines::{BufferIndex, DeltaFlags};
use crate::wire::catalog::{Catalog, Kind};
use crate::wire::payload::Payload;

/// A delta of a payload with fewer bytes would save next to none.
const MIN_DELTA_BYTES: usize = 6;
/// A group in a full state becomes a baseline only if it has this many bytes, since most such
/// groups never change.
const MIN_FULL_STATE_BYTES: usize = 24;

/// What the client must acknowledge before a sample can be a baseline.
#[derive(Debug, Clone, Copy, PartialEq)]
enum SentIn {
    Packet(i64),
    /// The stream, up to this offset.
    Stream(u64),
}

/// The packet that is being written.
#[derive(Debug, Clone, Copy)]
pub(super) struct NewPacket {
    pub sequence: i64,
    pub sent_at: Seconds,
    /// How many bytes of the stream the client has acknowledged.
    pub stream_acknowledged: u64,
}

#[derive(Debug, Default)]
struct Buffers {
    /// The buffer that may be filled. The other holds the baseline.
    free: BufferIndex,
    baseline: Option<Arc<SharedSample>>,
    /// What has been sent to fill the free buffer, unless that went missing.
    awaiting_ack: Option<(Arc<SharedSample>, SentIn)>,
}

#[derive(Debug, Default)]
pub(super) struct SentBaselines {
    buffers: FxHashMap<GroupKey, Buffers>,
    /// No entity here has more groups than this.
    max_groups: usize,
    /// The packets that fill a buffer and are still in flight, each with when it was sent.
    in_flight: VecDeque<(i64, Seconds, GroupKey)>,
    /// No packet up to this one is still in flight.
    settled_through: i64,
}

impl SentBaselines {
    /// Starts again from a full state, which ends at offset `end` in the stream.
    pub fn reset(&mut self, key: GroupKey, shared: &Arc<SharedSample>, end: u64) {
        if shared.sample.payload.len() >= MIN_FULL_STATE_BYTES {
            let awaiting_ack = Some((shared.clone(), SentIn::Stream(end)));
            self.buffers.insert(key, Buffers { awaiting_ack, ..Buffers::default() });
            self.max_groups = self.max_groups.max(key.1 + 1);
        }
    }

    /// Drops the baselines of an entity.
    pub fn forget(&mut self, handle: u64) {
        for group in 0..self.max_groups {
            self.buffers.remove(&(handle, group));
        }
    }

    pub fn acknowledge(&mut self, verdicts: &Verdicts) {
        self.settled_through = self.settled_through.max(verdicts.delivered.newest());
        while let Some((sequence, sent_at, key)) =
            self.in_flight.pop_front_if(|it| it.0 <= self.settled_through)
        {
            if verdicts.on(sequence, sent_at) != Verdict::Delivered
                && let Some(buffers) = self.buffers.get_mut(&key)
            {
                buffers.awaiting_ack.take_if(|(_, sent_in)| *sent_in == SentIn::Packet(sequence));
            }
        }
    }

    /// Chooses the flags of an update. Also returns a delta, if that is shorter than the payload.
    pub fn encode(
        &mut self,
        key: GroupKey,
        kind: Kind,
        shared: &Arc<SharedSample>,
        packet: NewPacket,
        catalog: &Catalog,
    ) -> (DeltaFlags, Option<Payload>) {
        let length = shared.sample.payload.len();
        let Some(codec) = catalog.delta_codec(kind, key.1).filter(|_| length >= MIN_DELTA_BYTES)
        else {
            return (DeltaFlags::default(), None);
        };
        self.max_groups = self.max_groups.max(key.1 + 1);
        let buffers = self.buffers.entry(key).or_default();
        let has_arrived = |(_, sent_in): &mut (_, SentIn)| match *sent_in {
            SentIn::Packet(sequence) => sequence <= self.settled_through,
            SentIn::Stream(end) => end <= packet.stream_acknowledged,
        };
        if let Some((baseline, _)) = buffers.awaiting_ack.take_if(has_arrived) {
            buffers.baseline = Some(baseline);
            buffers.free = !buffers.free;
        }
        let is_stored = buffers.awaiting_ack.is_none();
        if is_stored {
            buffers.awaiting_ack = Some((shared.clone(), SentIn::Packet(packet.sequence)));
            self.in_flight.push_back((packet.sequence, packet.sent_at, key));
        }
        let delta = buffers.baseline.as_ref().and_then(|baseline| {
            shared.delta(baseline, || {
                let delta = codec.encode(catalog.def(kind), &baseline.sample, &shared.sample);
                delta.filter(|delta| delta.len() < length)
            })
        });
        (DeltaFlags { buffer: buffers.free, is_stored, is_delta: delta.is_some() }, delta)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{MOTION, RUNNER, catalog, runner, sample};

    /// Sends a runner's motion in packet `sequence`.
    fn send(baselines: &mut SentBaselines, sequence: i64) -> DeltaFlags {
        let record = runner(&[("x", 1000.0 + sequence as f64), ("y", 7.0)]);
        let shared = SharedSample::new(sample(MOTION, 0.0, &record));
        let packet = NewPacket { sequence, sent_at: sequence as f64, stream_acknowledged: 0 };
        baselines.encode((0, MOTION), RUNNER, &shared, packet, &catalog()).0
    }

    #[test]
    fn only_a_sample_that_was_delivered_becomes_a_baseline() {
        let mut baselines = SentBaselines::default();
        let whole = |is_stored| DeltaFlags { buffer: false, is_stored, is_delta: false };
        assert_eq!([1, 2].map(|it| send(&mut baselines, it)), [whole(true), whole(false)]);
        baselines.acknowledge(&Verdicts::only(2));
        assert_eq!(send(&mut baselines, 3), whole(true));
        baselines.acknowledge(&Verdicts::only(3));
        let delta = DeltaFlags { buffer: true, is_stored: true, is_delta: true };
        assert_eq!(send(&mut baselines, 4), delta);
    }
}
