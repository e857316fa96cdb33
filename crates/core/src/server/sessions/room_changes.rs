//! What a client's changes of room depend on, and how the last one stands.

use std::collections::VecDeque;

use crate::limits::{BURST_S, ROOM_CHANGES_PER_S};
use crate::server::keys::RoomKey;
use crate::time::{Seconds, Throttle, TokenBucket};
use crate::{Cause, Reason};

/// A client is sent the list of rooms at most this often.
const LISTING_PERIOD: Seconds = 0.4;

/// A change of room that waits for the rules' approval.
#[derive(Debug)]
struct Request {
    room: String,
    since: Seconds,
    /// Until the rules have polled it, what they say of the client cannot be an answer.
    is_heard: bool,
}

/// The room that what a client sends is meant for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::server) enum Addressee {
    PresentRoom,
    /// It has been moved out of this one, and has yet to hear of that.
    FormerRoom(RoomKey),
    /// It has had time enough to hear of its move, and has not said so.
    Nobody,
}

#[derive(Debug)]
pub(in crate::server) struct RoomChanges {
    only_room: Option<String>,
    /// For rules that approve its changes of room.
    credential: String,
    changes: TokenBucket,
    listings: Throttle,
    request: Option<Request>,
    /// The moves that the client has yet to confirm, oldest first: the room that it left, and until
    /// when it may still send events there.
    unconfirmed: VecDeque<(RoomKey, Seconds)>,
    /// How many earlier ones are past that deadline.
    overdue: usize,
}

impl RoomChanges {
    pub(super) fn new(only_room: Option<String>, credential: String) -> Self {
        let changes = TokenBucket::new(ROOM_CHANGES_PER_S, ROOM_CHANGES_PER_S * BURST_S);
        Self {
            only_room,
            credential,
            changes,
            listings: Throttle::default(),
            request: None,
            unconfirmed: VecDeque::new(),
            overdue: 0,
        }
    }

    pub fn credential(&self) -> &str {
        &self.credential
    }

    pub fn check_token(&self, room: &str) -> Result<(), Reason> {
        match self.only_room.as_deref().filter(|&only| only != room) {
            Some(only) => {
                Err(Reason::new(Cause::Denied, format!("the token is for room {only:?}")))
            }
            None => Ok(()),
        }
    }

    /// Counts a request of the client's own against its limits.
    pub fn charge(&mut self, now: Seconds) -> Result<(), Reason> {
        let text = match &self.request {
            Some(Request { room, .. }) => format!("the change to room {room:?} waits for approval"),
            None if self.changes.try_spend(now, 1.0) => return Ok(()),
            None => format!("a client may change room {ROOM_CHANGES_PER_S} times a second"),
        };
        Err(Reason::new(Cause::Limit, text))
    }

    /// Whether it may be sent the list of rooms again.
    pub fn may_list(&mut self, now: Seconds) -> bool {
        let may = self.listings.is_ready(now);
        if may {
            self.listings.fire(now, LISTING_PERIOD, 0.0);
        }
        may
    }

    pub fn hold(&mut self, room: String, now: Seconds) {
        self.request = Some(Request { room, since: now, is_heard: false });
    }

    pub fn note_heard(&mut self) {
        self.request.iter_mut().for_each(|request| request.is_heard = true);
    }

    /// The room of a request that the rules are answering.
    pub fn take_heard(&mut self) -> Option<String> {
        self.request.take_if(|request| request.is_heard).map(|request| request.room)
    }

    /// The room of a request that was made before `time`.
    pub fn take_older(&mut self, time: Seconds) -> Option<String> {
        self.request.take_if(|request| request.since < time).map(|request| request.room)
    }

    /// Notes that the client has been moved, and must confirm that within `timeout`.
    pub fn note_move(&mut self, from: RoomKey, now: Seconds, timeout: Seconds) {
        while self.unconfirmed.pop_front_if(|&mut (_, deadline)| now > deadline).is_some() {
            self.overdue += 1;
        }
        self.unconfirmed.push_back((from, now + timeout));
    }

    /// The client has confirmed its oldest move.
    pub fn note_arrival(&mut self) {
        match self.overdue {
            0 => _ = self.unconfirmed.pop_front(),
            _ => self.overdue -= 1,
        }
    }

    pub fn addressee(&self, now: Seconds) -> Addressee {
        match self.unconfirmed.front() {
            _ if self.overdue > 0 => Addressee::Nobody,
            Some(&(room, deadline)) if now <= deadline => Addressee::FormerRoom(room),
            Some(_) => Addressee::Nobody,
            None => Addressee::PresentRoom,
        }
    }
}
