//! One entity on the server: its state, and who may change it.

use std::collections::VecDeque;

use glam::DVec3;
use panzer_schema::model::{Role, StructDef};

use super::history::{History, Past};
use super::speed::{self, Leash};
use crate::catalog::{Groups, Kind, same_group};
use crate::link::News;
use crate::motion::{self, position_channel};
use crate::replica::Received;
use crate::server::keys::{RoomKey, SessionKey, Slot, Who};
use crate::source::Source;
use crate::time::{Seconds, to_wire_time};
use crate::wire::message::Sample;
use crate::wire::payload::{self, Payload};
use crate::{ClientId, EntityId};

/// The server's records on one group.
#[derive(Debug, Default)]
struct Ledger {
    /// Grows when the server overrules the owner, whose older updates are then ignored.
    epoch: u32,
    /// The owner's packet that brought the present sample.
    sequence: i64,
    /// Counts samples.
    version: u32,
    /// Empty unless the group moves.
    history: History,
    /// The owner's last sample, while its silence has the group stopped.
    halted: Option<Sample>,
}

/// An owner's update of one group.
#[derive(Debug, Clone, Copy)]
pub(in crate::server) struct Claim<'a> {
    pub sample: Received<'a>,
    pub epoch: Option<u32>,
    /// The packet that brought it.
    pub sequence: i64,
    /// When the owner was heard before that.
    pub last_heard: Seconds,
}

/// What others must hear of a change.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[must_use]
pub(in crate::server) struct Change {
    /// The groups that have a new sample.
    pub news: Groups,
    /// Whether some of them are in place of the owner's.
    pub overruled: bool,
}

impl From<Groups> for Change {
    fn from(news: Groups) -> Self {
        Self { news, overruled: false }
    }
}

#[derive(Debug)]
pub(in crate::server) struct Entity {
    id: EntityId,
    kind: Kind,
    room: RoomKey,
    owner: Option<Who>,
    source: Source,
    ledgers: Vec<Ledger>,
    leash: Leash,
    /// Each session that has it in view, and its slot there.
    viewers: Vec<(SessionKey, Slot)>,
    /// Where it was when it was last located. `None` is in view at any distance.
    place: Option<DVec3>,
    /// False until the rules have had their chance to see it first.
    revealed: bool,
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
    pub(super) fn new(birth: Birth, room: RoomKey) -> Self {
        let Birth { id, kind, owner, source } = birth;
        let ledgers = (0..source.group_count()).map(|_| Ledger::default()).collect();
        let (leash, viewers) = Default::default();
        Self {
            id,
            kind,
            room,
            owner,
            source,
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

    pub fn record(&self, def: &StructDef, now: Seconds) -> Vec<u8> {
        let mut record = vec![0; def.size];
        (0..def.groups.len()).for_each(|group| self.source.read(def, group, now, &mut record));
        record
    }

    pub fn news(&self, group: usize) -> News {
        let Ledger { epoch, version, .. } = self.ledgers[group];
        News { kind: self.kind, sample: self.source.sample(group).clone(), epoch, version }
    }

    pub fn history(&self, group: usize) -> &VecDeque<Past> {
        self.ledgers[group].history.samples()
    }
}

/// An entity, with what it takes to change it.
pub(in crate::server) struct EntityMut<'a> {
    pub entity: &'a mut Entity,
    pub def: &'a StructDef,
    pub now: Seconds,
}

impl EntityMut<'_> {
    /// Brings its place up to date. One that coasts moves with no update to say so.
    pub fn locate(&mut self) {
        let global = matches!(self.def.role, Role::Entity { global: true, .. });
        self.entity.place = if global { None } else { self.entity.position(self.def, self.now) };
    }

    pub fn reveal(&mut self) {
        self.locate();
        self.entity.revealed = true;
    }

    /// Takes what the rules write. Of the groups that a client writes, only those that differ.
    pub fn write(&mut self, record: &[u8], teleport: bool) -> Change {
        let (def, now, own) = (self.def, self.now, self.server_groups());
        let mut taken = Groups::default();
        if self.entity.owner.is_some() {
            let mut present = self.entity.record(def, now);
            payload::prepare(def, &mut present).ok();
            taken = Groups::matching(def, |group| {
                !own.contains(group) && !same_group(def, group, &present, record)
            });
        }
        for group in own.union(taken).iter() {
            self.entity.source.observe(def, group, record, now);
            if teleport {
                self.entity.source.jump(def, group);
            }
        }
        // Nobody has seen it yet, so its first state costs nothing against its rate.
        let unseen = if self.entity.revealed { Groups::default() } else { own };
        let news = unseen.union(taken);
        news.iter().for_each(|group| self.entity.source.publish(def, group, now));
        taken.iter().for_each(|group| self.begin_epoch(group));
        Change { news: self.note(news), overruled: !taken.is_empty() }
    }

    /// Publishes whatever is news in the groups that the server writes.
    pub(super) fn publish(&mut self, fixed_tick: bool) -> Groups {
        let groups = self.server_groups();
        let news = self.entity.source.poll(self.def, groups, self.now, fixed_tick);
        self.note(news)
    }

    /// Whether [`Self::publish`] has nothing to find until the next write.
    pub(super) fn is_settled(&self, fixed_tick: bool) -> bool {
        let groups = self.server_groups();
        groups.is_empty() || (self.entity.source.is_settled(groups) && !fixed_tick)
    }

    /// Takes the owner's update, unless it is stale. One that is too fast is overruled.
    pub fn take(&mut self, claim: Claim) -> Change {
        let (def, entity, group) = (self.def, &mut *self.entity, claim.sample.group);
        let (ledger, last) = (&mut entity.ledgers[group], entity.source.sample(group));
        if claim.epoch != Some(ledger.epoch) || claim.sequence <= ledger.sequence {
            return Change::default();
        }
        ledger.sequence = claim.sequence;
        let time = believable(claim.sample.time, last.time, self.now);
        if (time, claim.sample.payload) == (last.time, &last.payload) {
            return Change::default();
        }

        let sample = Received { time, ..claim.sample };
        let restrained = entity.leash.restrain(def, &entity.source, sample, claim.last_heard);
        let payload = match &restrained {
            Some(record) => {
                payload::encode(def, group, record, entity.source.lead(group).unboosted())
            }
            None => Payload::from_slice(sample.payload),
        };
        entity.source.adopt(def, group, Sample { time, payload });
        if restrained.is_some() {
            self.begin_epoch(group);
        }
        Change { news: self.note(Groups::only(group)), overruled: restrained.is_some() }
    }

    /// Stops it where it has coasted to, since its owner is silent.
    pub fn halt(&mut self) -> Change {
        let (def, entity, time) = (self.def, &mut *self.entity, to_wire_time(self.now));
        let moving = Groups::matching(def, |group| {
            !def.groups[group].server && entity.source.is_moving(def, group)
        });
        for group in moving.iter() {
            let (mut record, lead) = (entity.record(def, time), entity.source.lead(group));
            motion::stop_group(def, group, &mut record);
            entity.ledgers[group].halted = Some(entity.source.sample(group).clone());
            let payload = payload::encode(def, group, &record, lead.unboosted());
            entity.source.adopt(def, group, Sample { time, payload });
        }
        self.note(moving).into()
    }

    /// The owner never knew of the halt, and still counts on its last samples. They stand again.
    pub fn unhalt(&mut self) -> Change {
        let (def, entity) = (self.def, &mut *self.entity);
        let restored = (0..def.groups.len()).filter_map(|group| {
            entity.source.adopt(def, group, entity.ledgers[group].halted.take()?);
            Some(group)
        });
        let restored = restored.collect();
        self.note(restored).into()
    }

    /// Starts a new epoch of all that an owner writes, from the state as it is now.
    pub(super) fn hand_over(&mut self, owner: Option<Who>) {
        let groups = Groups::of_owner(self.def);
        self.entity.owner = owner;
        for group in groups.iter() {
            self.entity.source.publish(self.def, group, self.now);
            self.begin_epoch(group);
            self.entity.ledgers[group].sequence = 0;
        }
        self.note(groups);
    }

    /// Enters these groups' present samples in their ledgers, and returns the groups.
    pub(super) fn note(&mut self, groups: Groups) -> Groups {
        for group in groups.iter() {
            let Ledger { version, history, .. } = &mut self.entity.ledgers[group];
            *version = version.wrapping_add(1);
            if !self.def.groups[group].channels.is_empty() {
                let sample = self.entity.source.sample(group).clone();
                history.push(Past { version: *version, published_at: self.now, sample });
            }
        }
        groups
    }

    fn begin_epoch(&mut self, group: usize) {
        let ledger = &mut self.entity.ledgers[group];
        (ledger.epoch, ledger.halted) = (ledger.epoch.wrapping_add(1), None);
    }

    /// The groups that the server writes as a matter of course.
    fn server_groups(&self) -> Groups {
        let unowned = self.entity.owner.is_none();
        Groups::matching(self.def, |group| unowned || self.def.groups[group].server)
    }
}

/// A time that a client claims, kept from running backwards or into the future.
pub(in crate::server) fn believable(claimed: Seconds, earliest: Seconds, now: Seconds) -> Seconds {
    /// How far ahead of ours a client's clock may be.
    const CLOCK_SLACK: Seconds = 0.25;
    to_wire_time(claimed.min(now + CLOCK_SLACK).max(earliest))
}
