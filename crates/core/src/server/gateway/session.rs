//! One client's session, from its hello until it has left. It outlives the client's connections.

use panzer_schema::model::Version;

use crate::limits::{BURST_S, ROOM_CHANGES_PER_S};
use crate::save::{Identity, SavedSession};
use crate::server::keys::RoomKey;
use crate::time::{Seconds, Throttle, TokenBucket};
use crate::transport::Connection;
use crate::wire::control::Secret;
use crate::wire::rooms::Destination;
use crate::{Cause, EntityId, Reason};

/// A client is sent the list of rooms at most this often.
const LISTING_PERIOD: Seconds = 0.4;

/// Where a session is in its life.
///
/// ```text
/// AwaitingApproval → Playing ⇄ Moving
///                       ↓        ↓
///                       Leaving ←┘
/// ```
#[derive(Debug)]
pub(crate) enum Phase {
    /// Its hello is in order. If the rules approve joins, it waits here for their answer.
    AwaitingApproval {
        connection: Connection,
        /// Where its `destination` led when the rules were asked.
        room: String,
        destination: Destination,
        since: Seconds,
    },
    Playing {
        room: RoomKey,
    },
    /// It goes to another room once the rules have handled its `Leaving`.
    Moving {
        room: RoomKey,
        destination: String,
        /// The entities there that the rules have already given it.
        transfers: Vec<EntityId>,
    },
    /// It has been sent its goodbye, and is removed once the rules have handled its `Leaving`.
    Leaving {
        room: RoomKey,
        reason: Reason,
    },
}

/// A change of room that waits for the rules' approval.
#[derive(Debug)]
pub(crate) struct MoveRequest {
    /// Where its `destination` led when the rules were asked.
    pub room: String,
    pub destination: Destination,
    pub since: Seconds,
    /// Until the rules have polled it, an `accept` or a `deny` cannot be meant for it.
    pub is_polled: bool,
}

#[derive(Debug)]
pub(crate) struct Session {
    pub phase: Phase,
    pub move_request: Option<MoveRequest>,
    /// Proves that a new connection is this client's. A held place has none.
    pub secret: Option<Secret>,
    /// Identifies the hellos that the client sent before its welcome.
    pub(super) nonce: Option<Secret>,
    /// Its ticket proves that a new run of the game is this client. That is the nonce of its first run.
    pub identity: Identity,
    /// What an earlier run of the server knew of it.
    pub restored: Option<Box<SavedSession>>,
    /// Whether the game has read that, and so keeps its place when it exits.
    pub has_ticket: bool,
    /// Whether the game has ended, and its place is being kept.
    pub has_exited: bool,
    /// Whether its present run came by the ticket.
    pub has_rejoined: bool,
    /// The entity that it spawned last. A new run of the game goes on from that id.
    pub last_spawned: Option<EntityId>,
    pub schema_version: Version,

    /// The version of the list of rooms that it was sent last.
    pub listing: Option<u64>,
    /// For rules that approve its changes of room.
    pub credential: String,

    room_changes: TokenBucket,
    listings: Throttle,
}

impl Session {
    pub(super) fn new(phase: Phase, identity: Identity, schema_version: Version) -> Self {
        Self {
            phase,
            move_request: None,
            secret: None,
            nonce: None,
            identity,
            restored: None,
            has_ticket: false,
            has_exited: false,
            has_rejoined: false,
            last_spawned: None,
            schema_version,
            listing: None,
            credential: String::new(),
            room_changes: TokenBucket::new(ROOM_CHANGES_PER_S, ROOM_CHANGES_PER_S * BURST_S),
            listings: Throttle::default(),
        }
    }

    /// Whether it is a place from a save, which nobody has claimed.
    pub fn is_held(&self) -> bool {
        self.secret.is_none()
    }

    /// The room that has it as a member, even if it is on its way out.
    pub fn room(&self) -> Option<RoomKey> {
        match self.phase {
            Phase::AwaitingApproval { .. } => None,
            Phase::Playing { room } | Phase::Moving { room, .. } | Phase::Leaving { room, .. } => {
                Some(room)
            }
        }
    }

    /// Its room, unless it is leaving the server.
    pub fn room_if_staying(&self) -> Option<RoomKey> {
        self.room().filter(|_| !matches!(self.phase, Phase::Leaving { .. }))
    }

    pub fn destination(&self) -> Option<&str> {
        if let Phase::Moving { destination, .. } = &self.phase { Some(destination) } else { None }
    }

    pub fn check_token(&self, room: &str) -> Result<(), Reason> {
        match self.identity.only_room.as_deref().filter(|&only| only != room) {
            Some(only) => {
                Err(Reason::new(Cause::Denied, format!("the token is for room {only:?}")))
            }
            None => Ok(()),
        }
    }

    /// Counts the client's own request for a change of room against its limits.
    pub fn charge_room_change(&mut self, now: Seconds) -> Result<(), Reason> {
        match self.room_changes.try_spend(now, 1.0) {
            true => Ok(()),
            false => Err(Reason::new(
                Cause::Limit,
                format!("a client may change room {ROOM_CHANGES_PER_S} times a second"),
            )),
        }
    }

    /// Whether it may be sent the list of rooms again.
    pub fn may_list_rooms(&mut self, now: Seconds) -> bool {
        self.listings.try_fire(now, LISTING_PERIOD)
    }
}
