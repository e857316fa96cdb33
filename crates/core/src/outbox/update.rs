//! A group's newest sample, on its way to a peer.

use std::sync::{Arc, OnceLock, Weak};

use crate::ClientId;
use crate::wire::catalog::Kind;
use crate::wire::items::Update;
use crate::wire::payload::Payload;
use crate::wire::sample::Sample;

/// An entity's handle on this channel, and one of its groups.
pub(crate) type GroupKey = (u64, usize);

/// The urgency of an update that must not wait.
pub(crate) const AT_ONCE: f64 = f64::INFINITY;

/// One sample, shared by all the outboxes that send it.
#[derive(Debug)]
pub(crate) struct SharedSample {
    pub sample: Sample,
    /// A cache of its deltas against the first few baselines. Viewers seldom have more between them.
    deltas: [OnceLock<(Weak<SharedSample>, Option<Payload>)>; 3],
}

impl SharedSample {
    pub fn new(sample: Sample) -> Arc<Self> {
        Arc::new(Self { sample, deltas: Default::default() })
    }

    /// Its delta against `base`. `encode` is called only if the cache lacks that.
    pub fn delta(&self, base: &Arc<Self>, encode: impl Fn() -> Option<Payload>) -> Option<Payload> {
        let mut known =
            self.deltas.iter().map(|it| it.get_or_init(|| (Arc::downgrade(base), encode())));
        match known.find(|(from, _)| from.as_ptr() == Arc::as_ptr(base)) {
            Some((_, delta)) => delta.as_deref().map(Payload::from_slice),
            None => encode(),
        }
    }
}

/// How an outgoing sample is stored.
#[derive(Debug, Clone)]
pub(crate) enum StoredSample {
    /// It is never sent as a delta, and needs no allocation.
    Inline(Sample),
    Shared(Arc<SharedSample>),
}

/// All that it takes to send a group's newest sample. It is self-contained, since on a large server
/// a look at the entity would miss the processor's cache.
#[derive(Debug, Clone)]
pub(crate) struct OutgoingUpdate {
    pub kind: Kind,
    pub stored: StoredSample,
    /// The epoch under which it was written. Only a client sends that.
    pub epoch: u32,
    /// The sample's number among those of its group. Only the server counts them.
    pub version: u32,
    /// The client that wrote it, if this end is only passing it on.
    pub writer: Option<ClientId>,
    /// Whether its group is one that moves.
    pub moves: bool,
    /// Whether it is a teleport, which travels in one packet with its entity's other updates.
    pub is_teleport: bool,
    /// How much each second of waiting matters: (the viewer's error / the field's tolerance)².
    pub urgency: f64,
}

impl OutgoingUpdate {
    pub fn sample(&self) -> &Sample {
        match &self.stored {
            StoredSample::Inline(sample) => sample,
            StoredSample::Shared(shared) => &shared.sample,
        }
    }

    pub fn on_wire(&self, (handle, group): GroupKey, from_client: bool) -> Update<'_> {
        let (epoch, Sample { time, payload }) = (from_client.then_some(self.epoch), self.sample());
        Update { handle, kind: self.kind, group, epoch, time: *time, payload }
    }
}
