//! What passes between a room and its server.

use super::replication::Arrival;
use crate::dropped::Dropped;
use crate::server::events::ServerEvent;
use crate::time::Seconds;
use crate::wire::catalog::Kind;
use crate::wire::edit::Edit;
use crate::wire::payload::Payload;
use crate::wire::sample::Sample;
use crate::{ClientId, EntityId, GameEvent, Reason};

/// Something that a room's server must act on.
pub(crate) enum Output {
    /// For the rules.
    Event(ServerEvent),
    /// An event from a true tick: for the rules, and then for the clients.
    Emitted(GameEvent, Relay),
    EntityAdded(EntityId),
    EntityRemoved(EntityId),
    /// A client has written, despawned or sent what it may not.
    RefusedWrite,
    Dropped(Dropped, u64),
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
    Edit(Edit),
}

/// Who is near an event.
pub(crate) enum Near {
    /// Those who see the entity by which its sender was seen, or with `None` are near the sender's view.
    Sender(Option<EntityId>),
    /// Those who had the entity in view that emitted it. That may have despawned since.
    Clients(Vec<ClientId>),
    /// No one entity emitted it.
    Everyone,
}

/// An event that the rules have had, on its way to the clients other than its sender.
pub(crate) struct Relay {
    pub sender: Option<ClientId>,
    pub near: Near,
    pub kind: Kind,
    pub payload: Payload,
    pub time: Seconds,
    /// The entities that its fields may name.
    pub named: Vec<EntityId>,
}
