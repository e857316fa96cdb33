//! The clients that are leaving their rooms, in the order of their `Leaving` events.
//!
//! A client is removed only once the rules have handled that event, so that its handler and those of
//! all earlier events still find the client. The rules have handled an event when they poll the next.

use std::collections::{BTreeSet, VecDeque};

use crate::ClientId;

/// Rules that do not poll get this many updates to do so.
const MAX_UPDATES: u64 = 2;

#[derive(Debug, Default)]
pub(crate) struct Departures {
    /// Each with the update in which it began.
    queue: VecDeque<(ClientId, u64)>,
    /// Whether the first one's `Leaving` is the event that was polled last.
    is_first_polled: bool,
    /// Those that the rules have kicked since they last polled an event. To them, these are gone.
    hidden: BTreeSet<ClientId>,
    update: u64,
}

impl Departures {
    pub fn push(&mut self, client: ClientId) {
        self.queue.push_back((client, self.update));
    }

    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.queue.iter().map(|&(client, _)| client)
    }

    pub fn hide(&mut self, client: ClientId) {
        self.hidden.insert(client);
    }

    pub fn is_hidden(&self, client: ClientId) -> bool {
        self.hidden.contains(&client)
    }

    pub fn hidden(&self) -> impl ExactSizeIterator<Item = ClientId> {
        self.hidden.iter().copied()
    }

    /// Whether a client is going, and the rules cannot know that yet.
    pub fn is_unannounced(&self, client: ClientId) -> bool {
        !self.is_hidden(client)
            && self.clients().skip(self.is_first_polled.into()).any(|it| it == client)
    }

    /// Notes that the rules have polled an event, which may be this client's `Leaving`.
    pub fn note_polled(&mut self, leaving: Option<ClientId>) {
        self.hidden.clear();
        self.is_first_polled = leaving.is_some() && self.clients().next() == leaving;
    }

    /// The client whose `Leaving` the rules have just handled.
    pub fn take_handled(&mut self) -> Option<ClientId> {
        let is_handled = std::mem::take(&mut self.is_first_polled);
        self.queue.pop_front_if(|_| is_handled).map(|(client, _)| client)
    }

    pub fn begin_update(&mut self) {
        self.update += 1;
    }

    /// A client whose `Leaving` the rules have had their chance to poll.
    pub fn take_overdue(&mut self) -> Option<ClientId> {
        let (client, _) =
            self.queue.pop_front_if(|(_, began)| self.update >= *began + MAX_UPDATES)?;
        self.hidden.remove(&client);
        Some(client)
    }
}
