//! What a client tells its game.

use panzer_schema::Record;

use crate::{ClientId, EntityId, GameEvent, Reason, RequestId};

/// Something that happened to a client.
///
/// What goes is still there until its event is polled, or until the next `update`, so that the
/// handlers of earlier events find it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum ClientEvent {
    /// The server has let the client into its room. It can now spawn entities and send events.
    Joined,
    /// In place of `Joined`: its ticket has made it the same client as in an earlier run of the game. It
    /// is in that one's room, and already has all that it owns. Those entities enter like any others.
    Rejoined,
    /// An entity that the client did not spawn has come into view: it has just spawned, has come
    /// near, or was there at the join.
    #[non_exhaustive]
    Entered {
        /// Its id.
        entity: EntityId,
        /// The name of its struct.
        kind: String,
    },
    /// An entity has left the view. It lives on, and may enter again.
    #[non_exhaustive]
    Exited {
        /// Its id.
        entity: EntityId,
        /// The name of its struct.
        kind: String,
        /// Its last state.
        last: Record,
    },
    /// An entity in view is gone for good, and not by this client's own `despawn`.
    #[non_exhaustive]
    Despawned {
        /// Its id.
        entity: EntityId,
        /// The name of its struct.
        kind: String,
        /// Its last state, with all that was written before its despawn.
        last: Record,
    },
    /// An entity in view has a new owner.
    #[non_exhaustive]
    Transferred {
        /// Its id.
        entity: EntityId,
        /// The new owner, or `None` for the server.
        owner: Option<ClientId>,
    },
    /// The server has overwritten fields that this client writes or predicts. A game that
    /// keeps its own copy of the entity must read it again before the next `set`.
    #[non_exhaustive]
    Corrected {
        /// Its id.
        entity: EntityId,
        /// Why.
        why: Correction,
    },
    /// A take has failed, and the entity fades back. Or a spawn has: the rules have despawned it, or
    /// a limit has stopped it, before anyone else saw it, and its [`Despawned`](Self::Despawned) follows.
    #[non_exhaustive]
    Refused {
        /// Its id.
        entity: EntityId,
    },
    /// A function given to `simulate` has made a mistake, or has taken too long. This comes at most
    /// once a second.
    #[non_exhaustive]
    SimulationFailed {
        /// The entity that it was moving.
        entity: EntityId,
        /// What went wrong, and how to mend it.
        reason: String,
    },
    /// The client is in another room. All that it saw and owned has gone before this event.
    #[non_exhaustive]
    RoomChanged {
        /// Its name.
        room: String,
    },
    /// The server has refused a change of room, and the client stays where it is.
    #[non_exhaustive]
    RoomRefused {
        /// The room that it asked for, which for a quick join is empty.
        room: String,
        /// Why.
        reason: Reason,
    },
    /// The room's longest-standing client leads it. This follows each join and change of room, and
    /// comes again when the leader goes.
    #[non_exhaustive]
    Leader {
        /// The leader, which may be this client.
        client: ClientId,
    },
    /// Another client or the server has sent one of the schema's events.
    Game(GameEvent),
    /// A request has ended. Each ends exactly once, and before `Disconnected`.
    #[non_exhaustive]
    Replied {
        /// What `request` returned.
        request: RequestId,
        /// The reply, or why there is none. A refusal by the rules has the cause `Denied`.
        reply: Result<GameEvent, Reason>,
    },
    /// The link has gone quiet, and the client is trying to get it back. The game can go on.
    Reconnecting,
    /// The link is back, with the same identity and entities and no reliable event lost.
    Reconnected,
    /// The client was refused, or is no longer in the server. Every entity goes with it, and no
    /// event follows this one.
    Disconnected(Reason),
}

/// Why an owner was corrected.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Correction {
    /// The rules wrote the entity, it passed its `@max-speed`, or the game wrote what only the
    /// server's function may.
    Overruled,
    /// It is `@authoritative`, and the server's function came to another result.
    Mispredicted,
}

impl Correction {
    /// Its name in Lua and C, such as `"overruled"`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Overruled => "overruled",
            Self::Mispredicted => "mispredicted",
        }
    }
}

/// How a client's connection stands.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It has not been let in yet.
    Connecting,
    /// It is in its room.
    Joined,
    /// The link has gone quiet, and it is trying to get it back.
    Reconnecting,
    /// It was refused, or is no longer in the server.
    Disconnected(Reason),
}

impl Status {
    /// Its name in Lua and C, such as `"joined"`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Connecting => "connecting",
            Self::Joined => "joined",
            Self::Reconnecting => "reconnecting",
            Self::Disconnected(_) => "disconnected",
        }
    }
}
