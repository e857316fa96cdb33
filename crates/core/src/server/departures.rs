//! Clients that are going, and rooms that have closed, until the rules have heard of it.
//!
//! A client is removed only once its `Leaving` has been handled, so that the handlers of that and
//! of every earlier event still find it.

use std::collections::{BTreeSet, VecDeque};

use super::keys::{SessionKey, Who};
use crate::{ClientId, Reason};

/// Rules that do not poll get this many ticks to do so.
const PATIENCE: u64 = 2;

#[derive(Debug)]
pub(super) struct Departure {
    pub who: Who,
    pub reason: Reason,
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
    pub fn len(&self) -> usize {
        self.going.len()
    }

    pub fn sessions(&self) -> impl Iterator<Item = SessionKey> {
        self.going.iter().map(|departure| departure.who.session)
    }

    pub fn begin(&mut self, who: Who, reason: Reason) {
        self.going.push_back(Departure { who, reason, tick: self.tick });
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
