//! What the server tells the game's rules.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use panzer_schema::Record;

use super::timers::TimerId;
use crate::{ClientId, EntityId, GameEvent, Reason};

/// Something that happened on a server.
///
/// A client's spawns and events reach the other clients at the next `update`, so rules that
/// handle them in between act first.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A client asks to join or to change room, on a server that approves joins. Answer with
    /// `accept` or `deny` within five seconds.
    JoinRequest(JoinRequest),
    /// A client is in its room.
    #[non_exhaustive]
    Joined {
        /// Its id.
        client: ClientId,
        /// The name of its room.
        room: String,
    },
    /// A client is back, after its game or the server has restarted. It has kept its room and its entities.
    #[non_exhaustive]
    Rejoined {
        /// Its id.
        client: ClientId,
        /// The name of its room.
        room: String,
    },
    /// A client is going, or with the cause [`Moved`](crate::Cause::Moved) is changing room. Until the next event is polled, it and its entities can still be read,
    /// and an entity that is transferred is kept.
    #[non_exhaustive]
    Leaving {
        /// Its id.
        client: ClientId,
        /// The name of its room.
        room: String,
        /// Why.
        reason: Reason,
    },
    /// A client has gone, and its entities before it.
    #[non_exhaustive]
    Left {
        /// Its id.
        client: ClientId,
        /// The name of its room.
        room: String,
        /// Why.
        reason: Reason,
    },
    /// A room has its first client, or its leader has gone and the next longest-standing leads.
    #[non_exhaustive]
    Leader {
        /// The new leader.
        client: ClientId,
        /// The name of its room.
        room: String,
    },
    /// A client is taking a `@shared` entity. It gets it at the next `update`, unless it is refused.
    /// Those who lose a race are refused without this event.
    #[non_exhaustive]
    TakeRequest {
        /// The entity.
        entity: EntityId,
        /// The client.
        client: ClientId,
    },
    /// A step from `every` is due. What is set before the next poll is dated to it.
    #[non_exhaustive]
    Step {
        /// What `every` returned.
        timer: TimerId,
    },
    /// A client has spawned an entity.
    #[non_exhaustive]
    Spawned {
        /// Its id.
        entity: EntityId,
        /// The name of its struct.
        kind: String,
        /// The client.
        owner: ClientId,
        /// When it was spawned, in server time. What a client claims is clamped to the last second.
        time: Duration,
    },
    /// An entity is gone, and not by the server's own `despawn`.
    #[non_exhaustive]
    Despawned {
        /// Its id.
        entity: EntityId,
        /// The name of its struct.
        kind: String,
        /// Its last state.
        last: Record,
    },
    /// A client has sent one of the schema's events, or a tick has emitted one. It is passed on unless
    /// it is dropped. A request is not, and waits for `reply` or `refuse`.
    Game(GameEvent),
    /// An entity has moved faster than its `@max-speed`, and has been put back.
    #[non_exhaustive]
    TooFast {
        /// Its id.
        entity: EntityId,
        /// The client that moved it.
        owner: ClientId,
    },
    /// A function given to `simulate` has made a mistake, or has taken too long. This comes at most
    /// once a second for each room.
    #[non_exhaustive]
    SimulationFailed {
        /// The entity that it was moving.
        entity: EntityId,
        /// What went wrong, and how to mend it.
        reason: String,
    },
    /// A room has opened. This is the time to set its options, since only the client that opened it is in it yet.
    /// A room that is made before the first `update` has no such event.
    #[non_exhaustive]
    RoomOpened {
        /// Its name.
        room: String,
    },
    /// In place of `RoomOpened`: a room has been filled from a save, or from the server's state.
    #[non_exhaustive]
    RoomLoaded {
        /// Its name.
        room: String,
        /// How far the server's clock has moved since the save, which may be backwards. Add it to any time that the game has stored.
        seconds: f64,
    },
    /// A room is gone.
    #[non_exhaustive]
    RoomClosed {
        /// Its name.
        room: String,
    },
}

impl ServerEvent {
    /// The bytes that it holds besides its own size, where those may be many.
    pub(super) fn heap_size(&self) -> usize {
        match self {
            Self::JoinRequest(request) => request.credential.len(),
            Self::Despawned { last, .. } => last.bytes().len(),
            Self::Game(event) => event.bytes().len(),
            _ => 0,
        }
    }
}

/// A client that has passed the server's own checks and waits for the game's.
#[derive(Clone)]
pub struct JoinRequest {
    pub(super) client: ClientId,
    pub(super) address: SocketAddr,
    pub(super) room: String,
    pub(super) player: Option<String>,
    pub(super) credential: String,
}

impl JoinRequest {
    /// The id to accept or deny, which it keeps once it has joined.
    pub fn client(&self) -> ClientId {
        self.client
    }

    /// Where it connects from.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The room that it would join.
    pub fn room(&self) -> &str {
        &self.room
    }

    /// The player that its token names, on a server that checks tokens.
    pub fn player(&self) -> Option<&str> {
        self.player.as_deref()
    }

    /// The password or token that it sent, for checks of the game's own. It may be empty.
    pub fn credential(&self) -> &str {
        &self.credential
    }
}

impl fmt::Debug for JoinRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinRequest")
            .field("client", &self.client)
            .field("address", &self.address)
            .field("room", &self.room)
            .field("player", &self.player)
            .finish_non_exhaustive()
    }
}
