//! What the rules and an owner may do to an entity, and who wins when both do.

use panzer_schema::model::StructDef;

use super::entity::Entity;
use super::speed::Boarding;
use crate::catalog::Groups;
use crate::motion;
use crate::outbox::ListVersion;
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
/// An owner whose inputs move nothing is reminded of the truth this often.
const REMINDER: Seconds = 0.5;
/// An update that is dated before the last is moved on to it, by at most this much.
const MOST_CATCH_UP: Seconds = 1.0;

/// An owner's update of one group.
#[derive(Debug, Clone, Copy)]
pub(in crate::server) struct Claim<'a> {
    pub sample: Received<'a>,
    pub epoch: u32,
    /// The packet that brought it, or the last before it if the stream `carried` it.
    pub sequence: i64,
    pub carried: bool,
    /// When the owner was heard before that.
    pub last_heard: Seconds,
    /// Whether it names a parent that rides on it, as two owners may in a race.
    pub is_cycle: bool,
    /// If it changes the parent.
    pub boarding: Option<Boarding>,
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

/// An entity, with what it takes to change it.
pub(in crate::server) struct EntityMut<'a> {
    pub entity: &'a mut Entity,
    pub def: &'a StructDef,
    pub read_time: ReadTime,
}

impl EntityMut<'_> {
    /// Takes what the rules write. Of the fields that a client writes, only those that differ.
    pub fn write(&mut self, record: &mut [u8], teleport: bool, at: WriteTime) -> Change {
        let (def, own) = (self.def, self.server_groups());
        let present =
            self.entity.simulation.is_some().then(|| self.entity.record(def, self.read_time));
        let taken = match self.entity.owner {
            Some(_) => self.overrule(record, teleport),
            None => Groups::default(),
        };
        let driven = present
            .map_or(Change::default(), |present| self.write_simulation(record, present, teleport));
        let Entity { publisher, write_detector, revealed, .. } = &mut *self.entity;
        let write_detector =
            write_detector.get_or_insert_with(|| Box::new(WriteDetector::new(def, &def.defaults)));
        write_detector.write(def, publisher, own, record, at);
        if teleport {
            own.iter().for_each(|group| publisher.mark_teleport(def, group));
        }
        // Nobody has seen it yet, so its first state costs nothing against its rate.
        let unseen = if *revealed { Groups::default() } else { own };
        unseen.iter().for_each(|group| publisher.publish(def, group, publisher.observed_at(group)));
        // The server's own fields go with a teleport of the owner's.
        let hurried = if teleport {
            publisher.poll_unthrottled(def, own, at.read_time.now)
        } else {
            Groups::default()
        };
        let news = self.note(unseen.union(taken).union(hurried)).union(driven.news);
        Change { news, overruled: !taken.is_empty() || driven.overruled }
    }

    /// Publishes whatever is news in the groups that the server writes.
    pub(super) fn publish(&mut self, fixed_tick: bool) -> Groups {
        let groups = self.server_groups();
        let news = self.entity.publisher.poll(self.def, groups, self.read_time.now, fixed_tick);
        self.note(news)
    }

    /// Like [`Self::publish`], whatever the rates. Groups that move are left out unless `moving`.
    pub fn hurry(&mut self, moving: bool) -> Change {
        let groups = if moving { Groups::ALL } else { Groups::still(self.def) };
        let groups = groups.intersection(self.server_groups());
        let news = self.entity.publisher.poll_unthrottled(self.def, groups, self.read_time.now);
        let driven = if moving { self.publish_simulation(true) } else { Groups::default() };
        self.note(news).union(driven).into()
    }

    /// Publishes what the server's function has made of it, if that is news.
    pub fn publish_simulation(&mut self, hurried: bool) -> Groups {
        let Entity { simulation, publisher, .. } = &mut *self.entity;
        let Some((sim, simulation)) = SimulatedKind::of(self.def).zip(simulation.as_mut()) else {
            return Groups::default();
        };
        let Some(sample) = simulation.publish(
            sim,
            publisher.motion_header(sim.group()),
            self.read_time.now,
            hurried,
        ) else {
            return Groups::default();
        };
        publisher.adopt(self.def, sim.group(), sample);
        self.note(Groups::simulated(self.def))
    }

    /// Whether the rules have written something that its rate is holding back.
    pub(super) fn is_held_back(&self) -> bool {
        self.entity.publisher.has_unchecked_write(self.server_groups())
    }

    /// Whether [`Self::publish`] has nothing to find until the next write.
    pub(super) fn is_settled(&self, fixed_tick: bool) -> bool {
        let groups = self.server_groups();
        groups.is_empty() || (self.entity.publisher.is_settled(groups) && !fixed_tick)
    }

    /// Takes the owner's update, unless it is stale. One that is too fast is overruled.
    pub fn take(&mut self, claim: Claim) -> Change {
        let (def, group) = (self.def, claim.sample.group);
        if let Some(sim) =
            SimulatedKind::of(def).filter(|it| it.simulated.authoritative && it.group() == group)
        {
            return self.take_inputs(sim, claim);
        }
        let authority = &mut self.entity.authorities[group];
        if !authority.admit(claim.epoch, claim.sequence, claim.carried)
            || authority.overruled().len() == def.groups[group].leaves.len()
        {
            return Change::default();
        }
        let time = believable(
            claim.sample.time,
            self.entity.publisher.sample(group).time,
            self.read_time.now,
        );
        if claim.is_cycle {
            let record = self.entity.publisher.published().to_vec();
            return self.put_back(group, &record, time);
        }
        let merged = self.merge(claim.sample, time);
        let sample = match &merged {
            Some((record, payload)) => Received { group, time, payload, record },
            None => Received { time, ..claim.sample },
        };

        let (entity, last) = (&mut *self.entity, claim.last_heard);
        if (time, sample.payload)
            == (entity.publisher.sample(group).time, &entity.publisher.sample(group).payload)
        {
            return Change::default();
        }
        // The rules may have overruled the parent that the owner names.
        let boarding = claim.boarding.filter(|_| {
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
        self.note(Groups::only(group)).into()
    }

    /// See [`crate::publisher::Publisher::postpone`].
    pub(super) fn postpone(&mut self) -> Option<Seconds> {
        let Entity { publisher, write_detector, revealed: false, .. } = &mut *self.entity else {
            return None;
        };
        let delay = publisher.postpone(self.def, self.read_time.now)?;
        write_detector.iter_mut().for_each(|write_detector| write_detector.shift(delay));
        self.note(Groups::matching(self.def, |_| true));
        Some(delay)
    }

    /// Takes the moment at which its owner says that it despawned it.
    pub fn end_at(&mut self, time: Seconds) {
        let now = self.read_time.now;
        self.entity.despawned_at = Some(believable(time, now - MOST_CATCH_UP, now));
    }

    /// Ends a dash that has gone on for too long by the time that the owner is `known_until`.
    pub fn enforce_max_speed(&mut self, known_until: Seconds) -> Change {
        let (entity, now) = (&mut *self.entity, to_wire_time(self.read_time.now));
        match entity.speed_check.enforce_max_speed(self.def, &entity.publisher, known_until, now) {
            Some((group, record)) => self.put_back(group, &record, now),
            None => Change::default(),
        }
    }

    /// Records these groups' present samples, and returns the groups.
    pub(super) fn note(&mut self, groups: Groups) -> Groups {
        for group in groups.iter() {
            let (sample, authority) =
                (self.entity.publisher.sample(group), &mut self.entity.authorities[group]);
            authority.note(sample, Groups::rewound(self.def).contains(group), self.read_time.now);
            if self.def.groups[group].is_list() {
                authority.list_version = Some(ListVersion::new(&sample.payload));
            }
        }
        groups
    }

    /// Takes what the rules write to the simulated group, of which they have read `present`.
    fn write_simulation(&mut self, record: &[u8], mut present: Vec<u8>, teleport: bool) -> Change {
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
        let news = self.publish_simulation(overruled);
        if overruled {
            self.entity.simulation.iter_mut().for_each(|simulation| simulation.round(sim));
            self.entity.authorities[sim.group()].overrule(&self.def.groups[sim.group()].leaves);
        }
        Change { news, overruled }
    }

    /// Of an authoritative entity, an owner's update counts only for its inputs.
    fn take_inputs(&mut self, sim: SimulatedKind, Claim { sample, .. }: Claim) -> Change {
        let (entity, now) = (&mut *self.entity, self.read_time.now);
        match &mut entity.simulation {
            Some(simulation) => simulation.steer(
                sim,
                &Sample { time: sample.time, payload: sample.payload.into() },
                now,
            ),
            None if now - entity.publisher.sample(sim.group()).time > REMINDER => {
                entity.publisher.publish(self.def, sim.group(), now);
                return self.note(Groups::simulated(self.def)).into();
            }
            None => {}
        }
        Change::default()
    }

    /// The group of which the server's function makes the samples, if any.
    fn driven(&self) -> Groups {
        let is_driven =
            self.entity.simulation.as_ref().is_some_and(|simulation| simulation.is_truth());
        if is_driven { Groups::simulated(self.def) } else { Groups::default() }
    }

    /// Takes the owner's fields that differ in `record`, and returns their groups. A teleport
    /// takes the whole position.
    fn overrule(&mut self, record: &[u8], teleport: bool) -> Groups {
        let (def, now) = (self.def, self.read_time.now);
        let mut present = self.entity.record(def, self.read_time);
        payload::prepare(def, &mut present).ok();
        let differs = |leaf: &usize| !def.leaves[*leaf].same(&present, record);
        let taken = Groups::matching(def, |group| {
            !def.groups[group].server && def.groups[group].leaves.iter().any(differs)
        })
        .without(self.driven());
        for group in taken.iter() {
            let is_taken =
                |leaf: &usize| differs(leaf) || (teleport && def.position.contains(leaf));
            // A list is overruled as a whole, which its new epoch says by itself.
            let leaves = def.groups[group].leaves.iter().filter(|_| !def.groups[group].is_list());
            let leaves: Vec<usize> = leaves.copied().filter(is_taken).collect();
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

    /// An owner's sample as of `time`, with the server's value of each field that the owner has
    /// yet to hear was overruled. `None` if that is the sample as it came.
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
            late.clamp(0.0, MOST_CATCH_UP),
        );
        publisher.read(def, group, time, &mut ours);
        overruled.iter().for_each(|&(leaf, _)| def.leaves[leaf].copy(&ours, &mut record));
        let header = if overruled.is_empty() { header } else { publisher.motion_header(group) };
        let payload = payload::encode(def, group, &record, header.unboosted());
        Some((record, payload))
    }

    /// Overrules a whole group, for its speed.
    fn put_back(&mut self, group: usize, record: &[u8], time: Seconds) -> Change {
        let (def, entity) = (self.def, &mut *self.entity);
        let payload =
            payload::encode(def, group, record, entity.publisher.motion_header(group).unboosted());
        entity.publisher.adopt(def, group, Sample { time, payload });
        entity.authorities[group].overrule(&def.groups[group].leaves);
        Change { news: self.note(Groups::only(group)), overruled: true }
    }

    /// The groups that the server writes as a matter of course.
    fn server_groups(&self) -> Groups {
        let unowned = self.entity.owner.is_none();
        Groups::matching(self.def, |group| unowned || self.def.groups[group].server)
            .without(self.driven())
    }
}

/// A time that a client claims, kept from running backwards or into the future.
pub(in crate::server) fn believable(claimed: Seconds, earliest: Seconds, now: Seconds) -> Seconds {
    to_wire_time(claimed.min(now + CLOCK_SLACK).max(earliest))
}
