//! The commands that clients have sent in this update. They take effect at the next, so that the
//! rules act first.

use std::collections::{BTreeSet, VecDeque};

use super::keys::RoomKey;
use super::room::{OwnerWrite, Relay};
use crate::time::Seconds;
use crate::wire::ownership::{OwnershipRequest, Take};
use crate::wire::rooms::Destination;
use crate::{ClientId, EntityId};

/// Those that name no room are for whichever the client is in by then.
pub(super) enum DeferredCommand {
    /// Fills the view of a client that has come into a room.
    ActivateView,
    /// Likewise for one that has come back by its ticket, or after a restart.
    FinishRejoin,
    ConfirmSpawn {
        room: RoomKey,
        entity: EntityId,
    },
    Despawn {
        room: RoomKey,
        entity: EntityId,
        time: Option<Seconds>,
    },
    Relay {
        room: RoomKey,
        serial: u64,
        relay: Relay,
    },
    Take(Take),
    /// A write to an entity that the client is taking.
    Write(OwnerWrite),
    Release(OwnershipRequest),
    ChangeRoom(Destination),
    Leave,
}

#[derive(Default)]
pub(super) struct DeferredCommands {
    /// Each with its client, unless it passes on an event that a tick has emitted.
    commands: VecDeque<(Option<ClientId>, DeferredCommand)>,
    last_serial: u64,
    /// The serial numbers of the events that the rules have dropped.
    dropped: BTreeSet<u64>,
}

impl DeferredCommands {
    pub fn push(&mut self, client: ClientId, command: DeferredCommand) {
        self.commands.push_back((Some(client), command));
    }

    /// Queues a command that is carried out whoever has left meanwhile.
    pub fn push_own(&mut self, command: DeferredCommand) {
        self.commands.push_back((None, command));
    }

    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    /// A number for an event, by which the rules can drop it.
    pub fn next_serial(&mut self) -> u64 {
        self.last_serial += 1;
        self.last_serial
    }

    pub fn drop_event(&mut self, serial: u64) {
        self.dropped.insert(serial);
    }

    /// The oldest that was not dropped.
    pub fn pop(&mut self) -> Option<(Option<ClientId>, DeferredCommand)> {
        while let Some((client, command)) = self.commands.pop_front() {
            if !matches!(&command, DeferredCommand::Relay { serial, .. } if self.dropped.contains(serial))
            {
                return Some((client, command));
            }
        }
        self.dropped.clear();
        None
    }
}
