//! Clients that are going, for good or to another room, and rooms that have closed, until the rules have heard of it.
//!
//! A client is removed only once its `Leaving` has been handled, so that the handlers of that and
//! of every earlier event still find it.

use std::collections::{BTreeSet, VecDeque};

use super::keys::{SessionKey, Who};
use crate::{ClientId, EntityId, Reason};

/// Rules that do not poll get this many ticks to do so.
const PATIENCE: u64 = 2;

#[derive(Debug)]
pub(super) struct Departure {
    pub who: Who,
    pub reason: Reason,
    /// The room that it is moving to, if it stays in the server.
    pub destination: Option<String>,
    /// The entities there that the rules have already given it.
    pub gifts: Vec<EntityId>,
    tick: u64,
}

#[derive(Debug, Default)]
pub(super) struct Departures {
    /// In the order of their events.
    going: VecDeque<Departure>,
    /// Whether the first one's `Leaving` was the last event polled.
    heard: bool,
    /// Those that the rules themselves have sent away since they last got an event.
    out_of_sight: BTreeSet<SessionKey>,
    /// Rooms whose `RoomClosed` has yet to be polled.
    closed: BTreeSet<String>,
    tick: u64,
}

impl Departures {
    /// How many are leaving the server.
    pub fn len(&self) -> usize {
        self.going.iter().filter(|departure| departure.destination.is_none()).count()
    }

    /// The room of each that is moving.
    pub fn destinations(&self) -> impl Iterator<Item = &str> {
        self.going.iter().filter_map(|departure| departure.destination.as_deref())
    }

    /// The room that a client is moving to.
    pub fn destination(&self, session: SessionKey) -> Option<&str> {
        self.going.iter().find(|it| it.who.session == session)?.destination.as_deref()
    }

    /// Keeps an entity for a client, and returns whether that is moving to its room.
    pub fn add_gift(&mut self, session: SessionKey, room: &str, entity: EntityId) -> bool {
        let is_it = |it: &&mut Departure| {
            it.who.session == session && it.destination.as_deref() == Some(room)
        };
        self.going.iter_mut().find(is_it).map(|departure| departure.gifts.push(entity)).is_some()
    }

    pub fn sessions(&self) -> impl Iterator<Item = SessionKey> {
        self.going.iter().map(|departure| departure.who.session)
    }

    /// Returns false if the client was on its way already, and only its destination has changed.
    pub fn begin(&mut self, who: Who, reason: Reason, destination: Option<String>) -> bool {
        let departure = Departure { who, reason, destination, gifts: Vec::new(), tick: self.tick };
        match self.going.iter_mut().find(|it| it.who == who) {
            Some(begun) => *begun = Departure { tick: begun.tick, ..departure },
            None => {
                self.going.push_back(departure);
                return true;
            }
        }
        false
    }

    /// Makes a client that is going seem gone already, as whoever has just kicked it expects.
    pub fn hide(&mut self, session: SessionKey) {
        self.out_of_sight.insert(session);
    }

    pub fn is_hidden(&self, session: SessionKey) -> bool {
        self.out_of_sight.contains(&session)
    }

    pub fn hidden(&self) -> impl Iterator<Item = SessionKey> {
        self.out_of_sight.iter().copied()
    }

    /// Whether the rules have yet to be told that a client is going, and so take it to be here.
    pub fn is_untold(&self, session: SessionKey) -> bool {
        !self.is_hidden(session)
            && self.sessions().skip(self.heard.into()).any(|going| going == session)
    }

    /// The rules have been given an event, which may be this client's `Leaving`.
    pub fn polled(&mut self, leaving: Option<ClientId>) {
        self.out_of_sight.clear();
        self.heard = self.going.front().is_some_and(|first| Some(first.who.client) == leaving);
    }

    /// The one whose `Leaving` has just been handled.
    pub fn take_heard(&mut self) -> Option<Departure> {
        std::mem::take(&mut self.heard).then(|| self.going.pop_front())?
    }

    pub fn begin_tick(&mut self) {
        self.tick += 1;
    }

    /// One that the rules have had their chance to hear of.
    pub fn take_overdue(&mut self) -> Option<Departure> {
        let overdue = self.going.pop_front_if(|first| self.tick >= first.tick + PATIENCE)?;
        self.out_of_sight.remove(&overdue.who.session);
        Some(overdue)
    }

    pub fn note_closed(&mut self, room: &str) {
        self.closed.insert(room.to_owned());
    }

    /// Whether the rules have yet to hear that this room has closed.
    pub fn is_closed(&self, room: &str) -> bool {
        self.closed.contains(room)
    }

    /// Stops counting a room as closed, and returns whether it did.
    pub fn forget_closed(&mut self, room: &str) -> bool {
        self.closed.remove(room)
    }

    pub fn any_closed(&self) -> Option<String> {
        self.closed.first().cloned()
    }
}
