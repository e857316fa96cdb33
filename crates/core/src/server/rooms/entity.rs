//! One entity on the server, and how it is read. `edit` changes it.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::DVec3;
use panzer_schema::model::StructDef;
use rustc_hash::FxHashMap;

use super::authority::GroupAuthority;
use super::history::Past;
use super::simulation::ServerSimulation;
use super::speed::{self, SpeedCheck};
use super::urgency::urgency;
use crate::authority;
use crate::catalog::Kind;
use crate::motion::{self, position_quantity};
use crate::outbox::{
    AT_ONCE, ListVersion, OutgoingList, OutgoingUpdate, SharedSample, StoredSample,
};
use crate::publisher::{Publisher, ReadTime, WriteDetector};
use crate::riding::{self, ParentFrame};
use crate::server::keys::{RoomKey, SessionKey, Slot, Who};
use crate::simulation::SimulatedKind;
use crate::time::Seconds;
use crate::wire::payload::{self, Payload};
use crate::wire::sample::Sample;
use crate::wire::secret::conceal;
use crate::{ClientId, EntityId};

const LONG_AGO: Seconds = 0.2;

#[derive(Debug)]
pub(in crate::server) struct Entity {
    id: EntityId,
    kind: Kind,
    room: RoomKey,
    pub(super) owner: Option<Who>,
    pub(super) publisher: Publisher,
    /// What the rules are moving, once they have written it.
    pub(super) write_detector: Option<Box<WriteDetector>>,
    /// Has charge of the simulated group, if the rules have a function for it.
    pub(super) simulation: Option<Box<ServerSimulation>>,
    /// Where its parent was when that despawned.
    pub(super) stranded: Option<Box<ParentFrame>>,
    /// The parent under which [`super::riders::Riders`] lists it.
    pub(super) listed_parent: Option<EntityId>,
    /// When its lifetime ends, and whether it has. It is then kept a little, for rewinding alone.
    pub(super) ending: Option<(Seconds, bool)>,
    /// As of when its owner has despawned it, while that is being carried out.
    pub(super) despawned_at: Option<Seconds>,
    pub(super) authorities: Vec<GroupAuthority>,
    pub(super) speed_check: SpeedCheck,
    pub(super) viewers: FxHashMap<SessionKey, Slot>,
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
    pub publisher: Publisher,
}

impl Birth {
    /// The state of a client's spawn, in which the server's groups have their defaults.
    pub fn claimed(
        def: &StructDef,
        time: Seconds,
        payloads: Vec<Payload>,
        has_function: bool,
    ) -> Publisher {
        let mut publisher = Publisher::new(def, &def.defaults, time);
        for (group, payload) in payloads.into_iter().enumerate() {
            if !def.groups[group].server {
                publisher.adopt(def, group, Sample { time, payload });
            }
        }
        if let Some(sim) = SimulatedKind::of(def).filter(|sim| sim.simulated.authoritative) {
            let (group, mut record) = (sim.group(), publisher.published().to_vec());
            let mut input_changes = payload::apply_with_inputs(
                def,
                group,
                &publisher.sample(group).payload,
                &mut record,
            );
            authority::reset_carried(def, &mut record);
            // With no function to judge it, nothing moves on trust.
            if !has_function {
                motion::stop_group(def, group, &mut record);
                sim.copy(&sim.simulated.inputs, &def.defaults, &mut record);
                input_changes.clear();
            }
            let payload = payload::encode_with_inputs(
                def,
                group,
                &record,
                publisher.motion_header(group).unboosted(),
                &input_changes,
            );
            publisher.adopt(def, group, Sample { time, payload });
        }
        speed::restrain_spawn(def, &mut publisher, time);
        publisher
    }
}

impl Entity {
    pub(super) fn new(birth: Birth, room: RoomKey, now: Seconds) -> Self {
        let Birth { id, kind, owner, publisher } = birth;
        let authorities = (0..publisher.group_count()).map(|_| GroupAuthority::default()).collect();
        let (speed_check, viewers) = (SpeedCheck::new(now), FxHashMap::default());
        Self {
            id,
            kind,
            room,
            owner,
            publisher,
            write_detector: None,
            simulation: None,
            stranded: None,
            listed_parent: None,
            ending: None,
            despawned_at: None,
            authorities,
            speed_check,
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
        riding::parent_of(def, self.publisher.published())
    }

    /// As it was last published.
    pub fn newest(&self) -> &[u8] {
        self.publisher.published()
    }

    /// Each session that has it in view, and its slot there, in no order.
    pub fn viewers(&self) -> impl ExactSizeIterator<Item = (SessionKey, Slot)> {
        self.viewers.iter().map(|(&session, &slot)| (session, slot))
    }

    /// Its slot in a session's view, if it is in it.
    pub fn slot_in(&self, session: SessionKey) -> Option<Slot> {
        self.viewers.get(&session).copied()
    }

    /// Whether it will read the same until it is next changed.
    pub(super) fn is_resting(&self, def: &StructDef, read_time: ReadTime) -> bool {
        def.traits.simulated.is_none()
            && self.parent(def).is_none()
            && self.publisher.is_at_rest(def)
            && self
                .write_detector
                .as_ref()
                .is_none_or(|write_detector| write_detector.is_idle(read_time))
    }

    /// Its position by dead reckoning, which is all of it unless it rides or is simulated.
    pub(super) fn coasted_to(&self, def: &StructDef, now: Seconds) -> Option<DVec3> {
        let (group, quantity) = position_quantity(def)?;
        Some(self.publisher.motion(def, group, quantity, now).value.truncate())
    }

    /// Its state as the rules read it, but still relative to any parent.
    pub fn record(&self, def: &StructDef, read_time: ReadTime) -> Vec<u8> {
        let mut record = vec![0; def.size];
        (0..def.groups.len()).for_each(|group| {
            self.publisher.read(def, group, self.last_moment(read_time.now), &mut record)
        });
        self.write_detector
            .iter()
            .for_each(|write_detector| write_detector.overlay(def, read_time, &mut record));
        SimulatedKind::of(def)
            .zip(self.simulation.as_ref())
            .inspect(|(sim, simulation)| simulation.read(*sim, read_time.now, &mut record));
        record
    }

    pub fn news(&self, def: &StructDef, group: usize) -> OutgoingUpdate {
        self.news_of(
            def,
            group,
            StoredSample::Shared(SharedSample::new(self.publisher.sample(group).clone())),
        )
    }

    /// Like [`Self::news`], to be sent whole if it is small and the last is long ago. A delta would
    /// then save a few bytes, at some cost to the server.
    pub fn plain_news(&self, def: &StructDef, group: usize) -> OutgoingUpdate {
        let (sample, last) = (self.publisher.sample(group), self.history(group).iter().nth_back(1));
        match !sample.payload.spilled()
            && last.is_some_and(|it| sample.time - it.sample.time > LONG_AGO)
        {
            true => self.news_of(def, group, StoredSample::Inline(sample.clone())),
            false => self.news(def, group),
        }
    }

    fn news_of(&self, def: &StructDef, group: usize, stored: StoredSample) -> OutgoingUpdate {
        OutgoingUpdate {
            kind: self.kind,
            stored,
            epoch: self.authorities[group].epoch(),
            version: self.authorities[group].version(),
            writer: self.owner_id().filter(|_| !def.groups[group].server),
            moves: !def.groups[group].quantities.is_empty(),
            is_teleport: self.publisher.is_teleport(group),
            urgency: AT_ONCE,
        }
    }

    /// How much it matters that those who have a group's last sample get the present one soon.
    pub fn urgency(&self, def: &StructDef, group: usize) -> f64 {
        self.history(group).iter().nth_back(1).map_or(AT_ONCE, |last| {
            urgency(
                def,
                group,
                [&last.sample, self.publisher.sample(group)],
                self.publisher.published(),
            )
        })
    }

    /// The same, in the form that a session may have: with secrets only if it is the owner.
    pub fn news_for(&self, def: &StructDef, group: usize, session: SessionKey) -> OutgoingUpdate {
        match def.groups[group].secret.is_empty() || self.is_owned_by(session) {
            true => self.news(def, group),
            false => self.concealed_news(def, group),
        }
    }

    /// The same, without its secrets.
    pub fn concealed_news(&self, def: &StructDef, group: usize) -> OutgoingUpdate {
        OutgoingUpdate {
            epoch: 0,
            ..self.news_of(
                def,
                group,
                StoredSample::Shared(SharedSample::new(conceal(
                    def,
                    group,
                    self.publisher.sample(group),
                ))),
            )
        }
    }

    /// Like [`Self::news`], if the group is a list.
    pub fn list_news(&self, def: &StructDef, group: usize) -> Option<OutgoingList> {
        Some(OutgoingList {
            version: self.list_version(group)?,
            kind: self.kind,
            epoch: 0,
            time: self.publisher.sample(group).time,
            writer: self.owner_id().filter(|_| !def.groups[group].server),
        })
    }

    pub fn list_version(&self, group: usize) -> Option<Arc<ListVersion>> {
        self.authorities[group].list_version.clone()
    }

    /// What an owner's patch under this epoch changes, unless that has been overruled.
    pub fn patched_by(&self, group: usize, epoch: u32) -> Option<&[u8]> {
        let authority = &self.authorities[group];
        (authority.meant(epoch) == authority.epoch())
            .then_some(&self.publisher.sample(group).payload)
    }

    /// Each leaf whose correction the owner may not have had yet, with its epoch.
    pub fn overruled(&self) -> Vec<(usize, u32)> {
        self.authorities.iter().flat_map(GroupAuthority::overruled).copied().collect()
    }

    pub fn history(&self, group: usize) -> &VecDeque<Past> {
        self.authorities[group].history()
    }
}
