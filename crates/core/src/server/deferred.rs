//! What clients did in this tick, waiting for the next to take effect, so that the rules act first.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::claims::OwnerWrite;
use super::relay::Relay;
use crate::time::Seconds;
use crate::wire::ownership::{OwnershipRequest, Take};
use crate::{ClientId, EntityId};

pub(super) enum DeferredCommand {
    FirstLook(ClientId),
    Reveal(EntityId),
    Relay(Relay),
    Despawn {
        entity: EntityId,
        by: ClientId,
        time: Option<Seconds>,
    },
    Take(ClientId, Take),
    /// What a client wrote on trust, behind its take.
    Write(ClientId, OwnerWrite),
    Release(ClientId, OwnershipRequest),
    ChangeRoom(ClientId, String),
    Leave(ClientId),
}

/// A client's wish to take an entity.
#[derive(Debug, Clone, Copy)]
struct Wish {
    serial: u64,
    is_refused: bool,
}

#[derive(Default)]
pub(super) struct DeferredCommands {
    commands: VecDeque<DeferredCommand>,
    last_serial: u64,
    /// The serial numbers of events that the rules have dropped in this tick.
    dropped: BTreeSet<u64>,
    /// This tick's takes.
    wishes: BTreeMap<(EntityId, ClientId), Wish>,
}

impl DeferredCommands {
    pub fn push(&mut self, command: DeferredCommand) {
        self.commands.push_back(command);
    }

    /// A number for a client's event, by which the rules can drop it.
    pub fn next_serial(&mut self) -> u64 {
        self.last_serial += 1;
        self.last_serial
    }

    pub fn drop_event(&mut self, serial: u64) {
        self.dropped.insert(serial);
    }

    /// Adds a take, which may be refused from the start.
    pub fn push_take(&mut self, client: ClientId, take: Take, is_refused: bool) {
        let serial = self.next_serial();
        let wish =
            self.wishes.entry((take.request.entity, client)).or_insert(Wish { serial, is_refused });
        wish.is_refused |= is_refused;
        self.push(DeferredCommand::Take(client, take));
    }

    pub fn is_taking(&self, entity: EntityId, client: ClientId) -> bool {
        self.wishes.contains_key(&(entity, client))
    }

    pub fn refuse_take(&mut self, entity: EntityId, client: ClientId) {
        self.wishes.entry((entity, client)).and_modify(|wish| wish.is_refused = true);
    }

    /// Whether a client's take is the first of that entity's that stands.
    pub fn is_winning(&self, entity: EntityId, client: ClientId) -> bool {
        let rivals =
            self.wishes.range((entity, ClientId::new(0))..=(entity, ClientId::new(u32::MAX)));
        let first = rivals.filter(|(_, wish)| !wish.is_refused).min_by_key(|(_, wish)| wish.serial);
        first.is_some_and(|(&(_, winner), _)| winner == client)
    }

    /// The oldest that was not dropped.
    pub fn pop(&mut self) -> Option<DeferredCommand> {
        while let Some(command) = self.commands.pop_front() {
            if !matches!(&command, DeferredCommand::Relay(relay) if self.dropped.contains(&relay.serial))
            {
                return Some(command);
            }
        }
        self.dropped.clear();
        self.wishes.clear();
        None
    }
}
