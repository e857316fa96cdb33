//! The takes that wait for the next update, and which of them win.

use std::collections::{BTreeMap, BTreeSet};

use crate::{ClientId, EntityId};

#[derive(Debug, Clone, Copy)]
struct PendingTake {
    /// Its place in the order of arrival.
    order: usize,
    is_refused: bool,
}

#[derive(Debug, Default)]
pub(super) struct PendingTakes {
    takes: BTreeMap<(EntityId, ClientId), PendingTake>,
    /// The clients of whose takes any may have to wait for another client.
    stealing: BTreeSet<ClientId>,
}

impl PendingTakes {
    pub fn insert(&mut self, entity: EntityId, client: ClientId) {
        let order = self.takes.len();
        self.takes.entry((entity, client)).or_insert(PendingTake { order, is_refused: false });
    }

    pub fn contains(&self, entity: EntityId, client: ClientId) -> bool {
        self.takes.contains_key(&(entity, client))
    }

    pub fn refuse(&mut self, entity: EntityId, client: ClientId) {
        if let Some(take) = self.takes.get_mut(&(entity, client)) {
            take.is_refused = true;
        }
    }

    /// Whether a client's take is the earliest of that entity's that is not refused.
    pub fn is_winning(&self, entity: EntityId, client: ClientId) -> bool {
        let rivals =
            self.takes.range((entity, ClientId::new(0))..=(entity, ClientId::new(u32::MAX)));
        let first = rivals.filter(|(_, take)| !take.is_refused).min_by_key(|(_, take)| take.order);
        first.is_some_and(|(&(_, winner), _)| winner == client)
    }

    pub fn note_steal(&mut self, client: ClientId) {
        self.stealing.insert(client);
    }

    pub fn has_steal(&self, client: ClientId) -> bool {
        self.stealing.contains(&client)
    }

    pub fn clear(&mut self) {
        self.stealing.clear();
        self.takes.clear();
    }
}
