//! One entity on the server, and how it is read. `edit` changes it.

use std::collections::VecDeque;

use glam::DVec3;
use panzer_schema::model::StructDef;

use super::drive::Drive;
use super::history::Past;
use super::ledger::Ledger;
use super::speed::{self, Leash};
use crate::catalog::Kind;
use crate::link::News;
use crate::motion::{self, position_channel};
use crate::riding::{self, Anchor};
use crate::server::keys::{RoomKey, SessionKey, Slot, Who};
use crate::simulation::Beat;
use crate::source::{Hands, Reading, Source};
use crate::time::Seconds;
use crate::wire::message::Sample;
use crate::wire::payload::{self, Payload};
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
    /// Has charge of the simulated group, if the rules have a function for it.
    pub(super) drive: Option<Box<Drive>>,
    /// Where its parent was when that despawned.
    pub(super) stranded: Option<Box<Anchor>>,
    /// When its lifetime ends, and whether it has. It is then kept a little, for rewinding alone.
    pub(super) ending: Option<(Seconds, bool)>,
    /// As of when its owner has despawned it, while that is being carried out.
    pub(super) despawned_at: Option<Seconds>,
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
    pub fn claimed(
        def: &StructDef,
        time: Seconds,
        payloads: Vec<Payload>,
        has_function: bool,
    ) -> Source {
        let mut source = Source::new(def, &def.defaults, time);
        for (group, payload) in payloads.into_iter().enumerate() {
            if !def.groups[group].server {
                source.adopt(def, group, Sample { time, payload });
            }
        }
        // With no function to judge it, nothing moves on trust.
        if let Some(beat) =
            Beat::of(def).filter(|beat| beat.simulated.authoritative && !has_function)
        {
            let mut record = source.told().to_vec();
            motion::stop_group(def, beat.group(), &mut record);
            beat.copy(&beat.simulated.inputs, &def.defaults, &mut record);
            source.adopt(
                def,
                beat.group(),
                Sample {
                    time,
                    payload: payload::encode(def, beat.group(), &record, Default::default()),
                },
            );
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
            drive: None,
            stranded: None,
            ending: None,
            despawned_at: None,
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

    pub fn ends_at(&self) -> Option<Seconds> {
        self.ending.map(|(time, _)| time)
    }

    /// The moment that its last state is of, if it goes `now`.
    pub fn last_moment(&self, now: Seconds) -> Seconds {
        self.despawned_at.unwrap_or(now)
    }

    pub fn has_ended(&self) -> bool {
        self.ending.is_some_and(|(_, has_ended)| has_ended)
    }

    /// Its parent, as viewers know it.
    pub fn parent(&self, def: &StructDef) -> Option<EntityId> {
        riding::parent_of(def, self.source.told())
    }

    /// As it was last published.
    pub fn newest(&self) -> &[u8] {
        self.source.told()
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

    /// Its position by dead reckoning, which is all of it unless it rides or is simulated.
    pub(super) fn coasted_to(&self, def: &StructDef, now: Seconds) -> Option<DVec3> {
        let (group, channel) = position_channel(def)?;
        Some(self.source.motion(def, group, channel, now).value.truncate())
    }

    /// Its state as the rules read it, but still relative to any parent.
    pub fn record(&self, def: &StructDef, reading: Reading) -> Vec<u8> {
        let mut record = vec![0; def.size];
        (0..def.groups.len()).for_each(|group| {
            self.source.read(def, group, self.last_moment(reading.now), &mut record)
        });
        self.hands.iter().for_each(|hands| hands.overlay(def, reading, &mut record));
        Beat::of(def)
            .zip(self.drive.as_ref())
            .inspect(|(beat, drive)| drive.read(*beat, reading.now, &mut record));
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
