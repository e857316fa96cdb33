//! Writes to an entity by the rules and by its owner, and who wins when both write.

use panzer_schema::model::StructDef;

use super::entity::{Entity, Visibility};
use super::speed_check::Boarding;
use crate::groups::{Groups, same_group};
use crate::motion;
use crate::publisher::{ReadTime, WriteDetector, WriteTime};
use crate::replica::Received;
use crate::riding;
use crate::simulation::SimulatedKind;
use crate::time::{Seconds, to_wire_time};
use crate::wire::motion_header::MotionHeader;
use crate::wire::payload::{self, Payload};
use crate::wire::sample::Sample;

/// How far ahead of ours a client's clock may be.
const CLOCK_SLACK: Seconds = 0.25;
/// An update that is dated before the last sample is dead reckoned to that sample's time, by at
/// most this much.
const MAX_DEAD_RECKONING: Seconds = 1.0;

/// An owner's update of one group.
#[derive(Debug, Clone, Copy)]
pub(crate) struct OwnerUpdate<'a> {
    pub sample: Received<'a>,
    pub epoch: u32,
    /// When the owner's previous packet came.
    pub last_heard: Seconds,
    /// Whether its parent would make a cycle, as can happen when two owners race.
    pub is_cycle: bool,
    /// If it changes the parent.
    pub boarding: Option<Boarding>,
}

/// What an edit has changed, which the room must replicate.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[must_use]
pub(crate) struct Change {
    /// The groups that have a new sample.
    pub groups: Groups,
    /// Whether the server has overruled the owner in any of them.
    pub overruled: bool,
}

impl From<Groups> for Change {
    fn from(groups: Groups) -> Self {
        Self { groups, overruled: false }
    }
}

/// An entity, with what it takes to change it.
pub(crate) struct EntityMut<'a> {
    pub entity: &'a mut Entity,
    pub def: &'a StructDef,
    pub read_time: ReadTime,
}

impl EntityMut<'_> {
    /// Applies what the rules write. A field that the owner writes is overruled only if it differs.
    pub fn write(&mut self, record: &mut [u8], teleport: bool, at: WriteTime) -> Change {
        let (def, own) = (self.def, self.server_groups());
        let present =
            self.entity.simulation.is_some().then(|| self.entity.record(def, self.read_time));
        let taken = match self.entity.owner {
            Some(_) => self.overrule(record, teleport),
            None => Groups::default(),
        };
        let simulated = present
            .map_or(Change::default(), |present| self.write_simulation(record, present, teleport));
        let Entity { publisher, write_detector, is_pending, .. } = &mut *self.entity;
        let write_detector =
            write_detector.get_or_insert_with(|| Box::new(WriteDetector::new(def, &def.defaults)));
        write_detector.write(def, publisher, own, record, at);
        if teleport {
            for group in own.iter() {
                publisher.mark_teleport(def, group);
            }
        }
        // Nobody has seen a pending spawn, so its state is published at once, at no cost to its
        // rate.
        let unseen = if *is_pending { own } else { Groups::default() };
        for group in unseen.iter() {
            publisher.publish(def, group, publisher.observed_at(group));
        }
        // The server's own fields go with a teleport of the owner's.
        let with_teleport = if teleport {
            publisher.poll_unthrottled(def, own, at.read_time.now)
        } else {
            Groups::default()
        };
        let published =
            self.count_samples(unseen.union(taken).union(with_teleport)).union(simulated.groups);
        Change { groups: published, overruled: !taken.is_empty() || simulated.overruled }
    }

    /// Publishes those of the server's groups that need it.
    pub(super) fn publish(&mut self, fixed_tick: bool) -> Groups {
        let groups = self.server_groups();
        let published =
            self.entity.publisher.poll(self.def, groups, self.read_time.now, fixed_tick);
        self.count_samples(published)
    }

    /// Like [`Self::publish`], ignoring the rates. Groups that move are left out unless `moving`.
    pub fn publish_now(&mut self, moving: bool) -> Change {
        let groups = if moving { Groups::ALL } else { Groups::still(self.def) };
        let groups = groups.intersection(self.server_groups());
        let published =
            self.entity.publisher.poll_unthrottled(self.def, groups, self.read_time.now);
        let simulated = if moving { self.publish_simulation(true) } else { Groups::default() };
        self.count_samples(published).union(simulated).into()
    }

    /// Publishes the result of the server's function, if viewers need it.
    pub fn publish_simulation(&mut self, ignores_rate: bool) -> Groups {
        // Viewers have removed it already, though the room may have its last ticks still to run.
        let has_ended = self.entity.ends_at.is_some_and(|end| end <= self.read_time.now);
        let Some(sim) = SimulatedKind::of(self.def).filter(|_| !has_ended) else {
            return Groups::default();
        };
        let header = self.entity.publisher.motion_header(sim.group());
        let simulation = self.entity.true_simulation_mut();
        let Some(sample) = simulation.and_then(|it| it.publish(sim, header, ignores_rate)) else {
            return Groups::default();
        };
        self.entity.publisher.adopt(self.def, sim.group(), sample);
        self.count_samples(Groups::simulated(self.def))
    }

    /// Whether the rules have written something that its rate is holding back.
    pub(super) fn is_throttled(&self) -> bool {
        self.entity.publisher.has_unchecked_write(self.server_groups())
    }

    /// Whether [`Self::publish`] has nothing to do until the next write.
    pub(super) fn is_settled(&self, fixed_tick: bool) -> bool {
        let groups = self.server_groups();
        groups.is_empty() || (self.entity.publisher.is_settled(groups) && !fixed_tick)
    }

    /// Applies the present owner's newest update. One that is too fast is overruled.
    pub(super) fn apply_owner_update(&mut self, update: OwnerUpdate) -> Change {
        let (def, group) = (self.def, update.sample.group);
        let authority = &mut self.entity.authorities[group];
        authority.acknowledge(update.epoch);
        if authority.overruled().len() == def.groups[group].leaves.len() {
            return Change::default();
        }
        let time = plausible_time(
            update.sample.time,
            self.entity.publisher.sample(group).time,
            self.read_time.now,
        );
        if update.is_cycle {
            let record = self.entity.publisher.published().to_vec();
            return self.put_back(group, &record, time);
        }
        let merged = self.merge(update.sample, time);
        let sample = match &merged {
            Some((record, payload)) => Received { group, time, payload, record },
            None => Received { time, ..update.sample },
        };

        let (entity, last) = (&mut *self.entity, update.last_heard);
        if (time, sample.payload)
            == (entity.publisher.sample(group).time, &entity.publisher.sample(group).payload)
        {
            return Change::default();
        }
        // The rules may have overruled the parent that the owner names.
        let boarding = update.boarding.filter(|_| {
            !riding::same_parent(def, group, sample.record, entity.publisher.published())
        });
        if let Some(record) =
            entity.speed_check.restrain(def, &entity.publisher, sample, last, boarding)
        {
            return self.put_back(group, &record, time);
        }
        entity.publisher.adopt(
            def,
            group,
            Sample { time, payload: Payload::from_slice(sample.payload) },
        );
        self.count_samples(Groups::only(group)).into()
    }

    /// See [`crate::publisher::Publisher::postpone`].
    pub(super) fn postpone(&mut self) -> Option<Seconds> {
        let Entity { publisher, write_detector, is_pending: true, .. } = &mut *self.entity else {
            return None;
        };
        let delay = publisher.postpone(self.def, self.read_time.now)?;
        if let Some(write_detector) = write_detector {
            write_detector.shift(delay);
        }
        self.count_samples(Groups::all_of(self.def));
        Some(delay)
    }

    /// Sets the time at which its owner says that it despawned it.
    pub fn set_despawn_time(&mut self, time: Seconds) {
        let now = self.read_time.now;
        self.entity.despawned_at = Some(plausible_time(time, now - MAX_DEAD_RECKONING, now));
    }

    /// Slows a dash that has used up its credit. The owner's updates have arrived up to
    /// `known_until`.
    pub fn enforce_max_speed(&mut self, known_until: Seconds) -> Change {
        let (entity, now) = (&mut *self.entity, to_wire_time(self.read_time.now));
        match entity.speed_check.enforce_max_speed(self.def, &entity.publisher, known_until, now) {
            Some((group, record)) => self.put_back(group, &record, now),
            None => Change::default(),
        }
    }

    /// Counts a new sample of each of these groups, and returns them.
    pub(super) fn count_samples(&mut self, groups: Groups) -> Groups {
        for group in groups.iter() {
            self.entity.authorities[group].count_sample();
        }
        groups
    }

    /// Sets the entity's layers or exceptions.
    pub fn visibility(&mut self) -> &mut Visibility {
        self.entity.visibility.get_or_insert_default()
    }

    /// Applies what the rules write to the simulated group, which they had read as `present`.
    fn write_simulation(
        &mut self,
        record: &mut [u8],
        mut present: Vec<u8>,
        teleport: bool,
    ) -> Change {
        let Some((sim, simulation)) =
            SimulatedKind::of(self.def).zip(self.entity.simulation.as_mut())
        else {
            return Change::default();
        };
        payload::prepare(self.def, &mut present).ok();
        if !simulation.write(sim, record, &present, teleport) {
            return Change::default();
        }
        let overruled = self.entity.owner.is_some() && !self.def.groups[sim.group()].server;
        let published = self.publish_simulation(overruled);
        if overruled {
            self.entity.authorities[sim.group()].overrule(&self.def.groups[sim.group()].leaves);
        }
        Change { groups: published, overruled }
    }

    /// The group whose samples come from the server's function, if any.
    fn simulated_by_server(&self) -> Groups {
        if self.entity.is_run_by_server() { Groups::simulated(self.def) } else { Groups::default() }
    }

    /// Overrules the owner's fields that differ in `record`, and returns their groups. A teleport
    /// overrules the whole position.
    fn overrule(&mut self, record: &[u8], teleport: bool) -> Groups {
        let (def, now) = (self.def, self.read_time.now);
        let mut present = self.entity.record(def, self.read_time);
        payload::prepare(def, &mut present).ok();
        let differs = |leaf: &usize| !def.leaves[*leaf].same(&present, record);
        let taken = Groups::matching(def, |group| {
            !def.groups[group].server && !same_group(def, group, &present, record)
        })
        .without(self.simulated_by_server());
        for group in taken.iter() {
            let is_taken =
                |leaf: &usize| differs(leaf) || (teleport && def.position.contains(leaf));
            // The owner's edits of a list are merged instead.
            let leaves: Vec<usize> = match def.groups[group].is_list() {
                true => Vec::new(),
                false => def.groups[group].leaves.iter().copied().filter(is_taken).collect(),
            };
            self.entity.publisher.observe(def, group, record, now);
            if teleport {
                self.entity.publisher.mark_teleport(def, group);
            }
            self.entity.publisher.publish(def, group, now);
            self.entity.authorities[group].overrule(&leaves);
            if motion::position_quantity(def).is_some_and(|(at, _)| at == group) {
                self.entity.speed_check.end_dash();
            }
        }
        taken
    }

    /// An owner's sample, moved on to `time`, and with the server's value in each field whose
    /// correction the owner had not seen. `None` if that leaves the sample as it came.
    fn merge(&self, sample: Received, time: Seconds) -> Option<(Vec<u8>, Payload)> {
        let (def, group, publisher) = (self.def, sample.group, &self.entity.publisher);
        let (overruled, late) = (self.entity.authorities[group].overruled(), time - sample.time);
        if overruled.is_empty() && (late <= 0.0 || def.groups[group].quantities.is_empty()) {
            return None;
        }
        let (mut record, mut ours) = (sample.record.to_vec(), sample.record.to_vec());
        let header = MotionHeader::of(&def.groups[group], sample.payload);
        motion::advance_group(
            def,
            group,
            &mut record,
            header.boost,
            late.clamp(0.0, MAX_DEAD_RECKONING),
        );
        publisher.read(def, group, time, &mut ours);
        overruled.iter().for_each(|&(leaf, _)| def.leaves[leaf].copy(&ours, &mut record));
        let header = if overruled.is_empty() { header } else { publisher.motion_header(group) };
        let payload = payload::encode(def, group, &record, header.unboosted());
        Some((record, payload))
    }

    /// Overrules a whole group with `record`.
    fn put_back(&mut self, group: usize, record: &[u8], time: Seconds) -> Change {
        let (def, entity) = (self.def, &mut *self.entity);
        let payload =
            payload::encode(def, group, record, entity.publisher.motion_header(group).unboosted());
        entity.publisher.adopt(def, group, Sample { time, payload });
        entity.authorities[group].overrule(&def.groups[group].leaves);
        Change { groups: self.count_samples(Groups::only(group)), overruled: true }
    }

    /// The groups that the server writes without overruling anyone.
    fn server_groups(&self) -> Groups {
        let unowned = self.entity.owner.is_none();
        Groups::matching(self.def, |group| unowned || self.def.groups[group].server)
            .without(self.simulated_by_server())
    }
}

/// A time that a client claims, kept from running backwards or into the future.
pub(crate) fn plausible_time(claimed: Seconds, earliest: Seconds, now: Seconds) -> Seconds {
    to_wire_time(claimed.min(now + CLOCK_SLACK).max(earliest))
}
