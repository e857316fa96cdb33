//! A group's newest sample, on its way to a peer.

use std::sync::{Arc, OnceLock, Weak};

use crate::ClientId;
use crate::catalog::Kind;
use crate::wire::message::Sample;
use crate::wire::payload::Payload;
use crate::wire::state::Update;

/// An entity's handle on this link, and one of its groups.
pub(crate) type Key = (u64, usize);

/// The urgency of what may not wait.
pub(crate) const AT_ONCE: f64 = f64::INFINITY;

/// One sample, which all the links that send it share.
#[derive(Debug)]
pub(crate) struct Revision {
    pub sample: Sample,
    /// A cache of its deltas against the first few baselines. Viewers seldom have more between them.
    deltas: [OnceLock<(Weak<Revision>, Option<Payload>)>; 3],
}

impl Revision {
    pub fn new(sample: Sample) -> Arc<Self> {
        Arc::new(Self { sample, deltas: Default::default() })
    }

    /// Its delta from `base`, which `encode` finds if no other link has asked.
    pub(super) fn delta(
        &self,
        base: &Arc<Self>,
        encode: impl Fn() -> Option<Payload>,
    ) -> Option<Payload> {
        let mut known =
            self.deltas.iter().map(|it| it.get_or_init(|| (Arc::downgrade(base), encode())));
        match known.find(|(from, _)| from.as_ptr() == Arc::as_ptr(base)) {
            Some((_, delta)) => delta.as_deref().map(Payload::from_slice),
            None => encode(),
        }
    }
}

/// A sample as the end that sends it holds it.
#[derive(Debug, Clone)]
pub(crate) enum Held {
    /// Always sent whole. It takes no allocation.
    Alone(Sample),
    Shared(Arc<Revision>),
}

/// All that it takes to send a group's newest sample, since on a large server its entity is never
/// in the cache.
#[derive(Debug, Clone)]
pub(crate) struct News {
    pub kind: Kind,
    pub held: Held,
    /// The authority under which it was written, which only a client's updates state.
    pub epoch: u32,
    /// Which of the group's samples it is, which only the server counts.
    pub version: u32,
    /// The client that wrote it, if this end is only passing it on.
    pub writer: Option<ClientId>,
    /// Whether its group is one that moves.
    pub moves: bool,
    /// Whether it is a teleport, which travels together with the rest of its entity's news.
    pub jumped: bool,
    /// The harm that each second of waiting does: see `server::rooms::urgency`.
    pub urgency: f64,
}

impl News {
    pub fn sample(&self) -> &Sample {
        match &self.held {
            Held::Alone(sample) => sample,
            Held::Shared(revision) => &revision.sample,
        }
    }

    pub fn update(&self, (handle, group): Key, from_client: bool) -> Update<'_> {
        let (epoch, Sample { time, payload }) = (from_client.then_some(self.epoch), self.sample());
        Update { handle, kind: self.kind, group, epoch, time: *time, payload }
    }
}
