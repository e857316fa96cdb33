//! When entities with a `@lifetime` end. Every client knows that too, so nobody is told.

use std::collections::BTreeSet;

use crate::server::keys::EntityKey;
use crate::time::{Seconds, to_jiffies};

/// Each with its end, in jiffies.
#[derive(Debug, Default)]
pub(super) struct Lifetimes {
    living: BTreeSet<(i64, EntityKey)>,
    ended: BTreeSet<(i64, EntityKey)>,
}

impl Lifetimes {
    pub fn add(&mut self, key: EntityKey, ends_at: Seconds) {
        self.living.insert((to_jiffies(ends_at), key));
    }

    pub fn remove(&mut self, key: EntityKey, ends_at: Seconds) {
        self.living.remove(&(to_jiffies(ends_at), key));
        self.ended.remove(&(to_jiffies(ends_at), key));
    }

    /// How many have ended and are not yet removed.
    pub fn ended(&self) -> usize {
        self.ended.len()
    }

    /// The living entities whose end has come, earliest first.
    pub fn due(&self, now: Seconds) -> impl Iterator<Item = EntityKey> {
        self.living.iter().take_while(move |(end, _)| *end <= to_jiffies(now)).map(|&(_, key)| key)
    }

    pub fn end(&mut self, key: EntityKey, ends_at: Seconds) {
        self.living.remove(&(to_jiffies(ends_at), key));
        self.ended.insert((to_jiffies(ends_at), key));
    }

    pub fn ended_by(&self, time: Seconds) -> Option<EntityKey> {
        self.ended.first().filter(|(end, _)| *end <= to_jiffies(time)).map(|&(_, key)| key)
    }
}
