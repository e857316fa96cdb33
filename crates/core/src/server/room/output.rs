//! What passes between a room and its server.

use super::replication::Arrival;
use crate::server::events::ServerEvent;
use crate::time::Seconds;
use crate::wire::catalog::Kind;
use crate::wire::patch::Patch;
use crate::wire::payload::Payload;
use crate::wire::sample::Sample;
use crate::{ClientId, EntityId, Reason};

/// Something that a room's server must act on.
pub(crate) enum Output {
    /// For the rules.
    Event(ServerEvent),
    EntityAdded(EntityId),
    EntityRemoved(EntityId),
    /// A client has written, despawned or sent what it may not.
    RefusedWrite,
    /// A write to an entity that the client is taking, which must wait until the take is decided.
    DeferWrite(ClientId, OwnerWrite),
}

/// The periodic work that is due in one update.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Due {
    pub publish: bool,
    pub scan: bool,
}

/// Why a member must be disconnected.
pub(crate) enum Fault {
    /// It has been silent since this time, which is longer ago than the timeout.
    Silent(Seconds),
    Other(Reason),
}

/// A client's write that has had to wait.
pub(crate) enum OwnerWrite {
    Update {
        handle: u64,
        kind: Kind,
        group: usize,
        epoch: Option<u32>,
        sample: Sample,
        arrival: Arrival,
    },
    Patch(Patch),
}

/// A client's event, on its way to the other clients.
pub(crate) struct Relay {
    pub sender: ClientId,
    /// The entity by which the sender was seen when it sent this.
    pub avatar: Option<EntityId>,
    pub kind: Kind,
    pub payload: Payload,
    pub time: Seconds,
    /// The entities that its fields may name.
    pub named: Vec<EntityId>,
}
