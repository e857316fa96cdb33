//! What clients did in this tick, waiting for the next to take effect, so that the rules act first.

use std::collections::{BTreeSet, VecDeque};

use super::relay::Relay;
use crate::time::Seconds;
use crate::{ClientId, EntityId};

pub(super) enum Deferred {
    FirstLook(ClientId),
    Reveal(EntityId),
    Relay(Relay),
    Despawn { entity: EntityId, by: ClientId, time: Option<Seconds> },
    Leave(ClientId),
}

#[derive(Default)]
pub(super) struct Agenda {
    deferred: VecDeque<Deferred>,
    last_serial: u64,
    /// The serial numbers of events that the rules have dropped in this tick.
    dropped: BTreeSet<u64>,
}

impl Agenda {
    pub fn push(&mut self, deferred: Deferred) {
        self.deferred.push_back(deferred);
    }

    /// A number for a client's event, by which the rules can drop it.
    pub fn next_serial(&mut self) -> u64 {
        self.last_serial += 1;
        self.last_serial
    }

    pub fn drop_event(&mut self, serial: u64) {
        self.dropped.insert(serial);
    }

    /// The oldest that was not dropped.
    pub fn pop(&mut self) -> Option<Deferred> {
        while let Some(deferred) = self.deferred.pop_front() {
            if !matches!(&deferred, Deferred::Relay(relay) if self.dropped.contains(&relay.serial))
            {
                return Some(deferred);
            }
        }
        self.dropped.clear();
        None
    }
}
