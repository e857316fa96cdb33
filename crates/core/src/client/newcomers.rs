//! Lets the game draw every entity that enters its view, however soon that leaves again.
//!
//! If an entity's removal comes in the update in which it entered, the removal waits for the next. So
//! do all the messages after it, which keeps them in order. They are not acknowledged meanwhile, since the
//! server would then send updates that depend on them.

use std::collections::BTreeSet;

use crate::EntityId;
use crate::time::Seconds;
use crate::wire::message::RemoveCause;

/// Messages are held back for no longer than this at a stretch.
const MAX_HOLD: Seconds = 0.25;

/// An entity's leaving the view.
#[derive(Debug, Clone, Copy)]
pub(super) struct Removal {
    pub entity: EntityId,
    pub cause: RemoveCause,
    pub time: Option<Seconds>,
}

#[derive(Debug, Default)]
pub(super) struct Newcomers {
    /// Those that have entered in this update.
    entered: BTreeSet<EntityId>,
    /// The removals that wait for the next update.
    waiting: Vec<Removal>,
    /// Whether one of those is from the stream.
    is_holding: bool,
    /// Since when the stream has been held in every update.
    held_since: Option<Seconds>,
    /// How much of the stream was acknowledged before the first of those updates.
    pub acknowledged: u64,
}

impl Newcomers {
    /// Returns the removals that have waited.
    pub fn begin_update(&mut self) -> Vec<Removal> {
        self.entered.clear();
        self.held_since.take_if(|_| !self.is_holding);
        self.is_holding = false;
        std::mem::take(&mut self.waiting)
    }

    pub fn insert(&mut self, entity: EntityId) {
        self.entered.insert(entity);
    }

    /// Whether no more of the stream is to be read in this update.
    pub fn is_holding(&self) -> bool {
        self.is_holding
    }

    /// Keeps a removal from the stream for the next update if its entity is new, and returns whether it has.
    pub fn hold(&mut self, removal: Removal, now: Seconds) -> bool {
        self.is_holding = self.entered.contains(&removal.entity)
            && now - *self.held_since.get_or_insert(now) <= MAX_HOLD
            && self.postpone(removal);
        self.is_holding
    }

    /// Likewise for the end of a lifetime, which holds nothing up.
    pub fn postpone(&mut self, removal: Removal) -> bool {
        let is_new = self.entered.contains(&removal.entity);
        self.waiting.extend(is_new.then_some(removal));
        is_new
    }
}
