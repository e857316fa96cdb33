//! One entity on the server, and how it is read. `edit` changes it.

use std::collections::VecDeque;

use glam::DVec3;
use panzer_schema::model::StructDef;

use super::history::Past;
use super::ledger::Ledger;
use super::speed::{self, Leash};
use crate::catalog::Kind;
use crate::link::News;
use crate::motion::position_channel;
use crate::server::keys::{RoomKey, SessionKey, Slot, Who};
use crate::source::{Hands, Reading, Source};
use crate::time::Seconds;
use crate::wire::message::Sample;
use crate::wire::payload::Payload;
use crate::{ClientId, EntityId};

#[derive(Debug)]
pub(in crate::server) struct Entity {
    id: EntityId,
    kind: Kind,
    room: RoomKey,
    pub(super) owner: Option<Who>,
    pub(super) source: Source,
    /// What the rules are moving, once they have written it.
    pub(super) hands: Option<Box<Hands>>,
    pub(super) ledgers: Vec<Ledger>,
    pub(super) leash: Leash,
    /// Each session that has it in view, and its slot there.
    viewers: Vec<(SessionKey, Slot)>,
    /// Where it was when it was last located. `None` is in view at any distance.
    pub(super) place: Option<DVec3>,
    /// False until the rules have had their chance to see it first.
    pub(super) revealed: bool,
}

/// What an entity starts with.
pub(in crate::server) struct Birth {
    pub id: EntityId,
    pub kind: Kind,
    pub owner: Option<Who>,
    pub source: Source,
}

impl Birth {
    /// The state of a client's spawn, in which the server's groups have their defaults.
    pub fn claimed(def: &StructDef, time: Seconds, payloads: Vec<Payload>) -> Source {
        let mut source = Source::new(def, &def.defaults, time);
        for (group, payload) in payloads.into_iter().enumerate() {
            if !def.groups[group].server {
                source.adopt(def, group, Sample { time, payload });
            }
        }
        speed::restrain_spawn(def, &mut source, time);
        source
    }
}

impl Entity {
    pub(super) fn new(birth: Birth, room: RoomKey, now: Seconds) -> Self {
        let Birth { id, kind, owner, source } = birth;
        let ledgers = (0..source.group_count()).map(|_| Ledger::default()).collect();
        let (leash, viewers) = (Leash::new(now), Vec::new());
        Self {
            id,
            kind,
            room,
            owner,
            source,
            hands: None,
            ledgers,
            leash,
            viewers,
            place: None,
            revealed: false,
        }
    }

    pub fn id(&self) -> EntityId {
        self.id
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn room(&self) -> RoomKey {
        self.room
    }

    pub fn owner(&self) -> Option<Who> {
        self.owner
    }

    pub fn owner_id(&self) -> Option<ClientId> {
        self.owner.map(|owner| owner.client)
    }

    pub fn is_owned_by(&self, session: SessionKey) -> bool {
        self.owner.is_some_and(|owner| owner.session == session)
    }

    pub fn place(&self) -> Option<DVec3> {
        self.place
    }

    pub fn is_revealed(&self) -> bool {
        self.revealed
    }

    pub fn viewers(&self) -> &[(SessionKey, Slot)] {
        &self.viewers
    }

    /// Its slot in a session's view, if it is in it.
    pub fn slot_in(&self, session: SessionKey) -> Option<Slot> {
        self.viewers.iter().find(|(viewer, _)| *viewer == session).map(|&(_, slot)| slot)
    }

    pub fn add_viewer(&mut self, session: SessionKey, slot: Slot) {
        self.viewers.push((session, slot));
    }

    pub fn remove_viewer(&mut self, session: SessionKey) {
        if let Some(index) = self.viewers.iter().rposition(|&(viewer, _)| viewer == session) {
            self.viewers.swap_remove(index);
        }
    }

    pub fn position(&self, def: &StructDef, now: Seconds) -> Option<DVec3> {
        let (group, channel) = position_channel(def)?;
        Some(self.source.motion(def, group, channel, now).value.truncate())
    }

    /// Its state as the rules read it.
    pub fn record(&self, def: &StructDef, reading: Reading) -> Vec<u8> {
        let mut record = vec![0; def.size];
        (0..def.groups.len())
            .for_each(|group| self.source.read(def, group, reading.now, &mut record));
        self.hands.iter().for_each(|hands| hands.overlay(def, reading, &mut record));
        record
    }

    pub fn news(&self, def: &StructDef, group: usize) -> News {
        News {
            kind: self.kind,
            sample: self.source.sample(group).clone(),
            epoch: self.ledgers[group].epoch(),
            version: self.ledgers[group].version(),
            writer: self.owner_id().filter(|_| !def.groups[group].server),
            jumped: self.source.has_jumped(group),
        }
    }

    /// Each leaf whose correction the owner may not have had yet, with its epoch.
    pub fn overruled(&self) -> Vec<(usize, u32)> {
        self.ledgers.iter().flat_map(Ledger::overruled).copied().collect()
    }

    pub fn history(&self, group: usize) -> &VecDeque<Past> {
        self.ledgers[group].history()
    }
}
