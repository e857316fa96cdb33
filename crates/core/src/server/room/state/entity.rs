//! One entity on the server, and how it is read. `writes` and `ownership` change it.

use std::collections::BTreeMap;

use glam::DVec3;
use panzer_schema::model::StructDef;

use super::authority::GroupAuthority;
use super::simulated::{ServerSimulation, TrueSimulation};
use super::speed_check::{self, SpeedCheck};
use crate::groups::{Groups, copy_group, leaf_number};
use crate::motion::{self, position_quantity};
use crate::publisher::{Publisher, ReadTime, WriteDetector};
use crate::riding::{self, ParentFrame};
use crate::simulation::{SimulatedKind, Track};
use crate::time::Seconds;
use crate::wire::catalog::Kind;
use crate::wire::payload::{self, Payload};
use crate::wire::sample::Sample;
use crate::{ClientId, EntityId, authority};

/// What the rules have said about who may see one entity.
#[derive(Debug, Default)]
pub(crate) struct Visibility {
    /// In place of its kind's layers.
    pub layers: Option<u32>,
    /// Whether each of these clients sees it, whatever the layers.
    pub exceptions: BTreeMap<ClientId, bool>,
}

#[derive(Debug)]
pub(crate) struct Entity {
    id: EntityId,
    kind: Kind,
    pub(super) owner: Option<ClientId>,
    /// Orders the entities of one owner, by when it got them.
    pub(super) owned_since: u64,
    pub(super) publisher: Publisher,
    /// One for each group.
    pub(super) authorities: Vec<GroupAuthority>,
    /// `None` until the rules write it.
    pub(super) write_detector: Option<Box<WriteDetector>>,
    /// Runs the simulated group, if the rules have a function for it.
    pub(super) simulation: Option<ServerSimulation>,
    pub(super) speed_check: SpeedCheck,
    pub(super) visibility: Option<Box<Visibility>>,
    /// Where its parent was when that despawned.
    pub(super) last_parent_frame: Option<Box<ParentFrame>>,
    /// The parent under which [`super::riders::Riders`] has it.
    pub(super) indexed_parent: Option<EntityId>,
    /// When its `@lifetime` ends.
    pub(super) ends_at: Option<Seconds>,
    pub(super) has_ended: bool,
    /// While its owner's despawn is being carried out: the time that the owner gave for that.
    pub(super) despawned_at: Option<Seconds>,
    pub(super) is_pending: bool,
    /// Whether it comes from a save, and so from no client's spawn.
    pub(super) is_loaded: bool,
}

/// What an entity starts with.
pub(crate) struct Spawn {
    pub id: EntityId,
    pub kind: Kind,
    pub owner: Option<ClientId>,
    pub publisher: Publisher,
}

impl Spawn {
    /// The state of a client's spawn, without what a client may not choose: the server's groups,
    /// the `@carried` fields of an authoritative kind, and a speed above its `@max-speed`.
    pub fn state_from_client(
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
            authority::reset_carried(def, &mut record);
            // A server with no function could not check the movement, so the entity stands still.
            if !has_function {
                motion::stop_group(def, group, &mut record);
                sim.copy(&sim.simulated.inputs, &def.defaults, &mut record);
            }
            let header = publisher.motion_header(group).unboosted();
            let payload = payload::encode(def, group, &record, header);
            publisher.adopt(def, group, Sample { time, payload });
        }
        speed_check::restrain_spawn(def, &mut publisher, time);
        publisher
    }
}

impl Entity {
    pub(super) fn new(Spawn { id, kind, owner, publisher }: Spawn, now: Seconds) -> Self {
        Self {
            id,
            kind,
            owner,
            authorities: (0..publisher.group_count()).map(|_| GroupAuthority::default()).collect(),
            publisher,
            write_detector: None,
            simulation: None,
            speed_check: SpeedCheck::new(now),
            visibility: None,
            last_parent_frame: None,
            indexed_parent: None,
            ends_at: None,
            has_ended: false,
            despawned_at: None,
            is_pending: true,
            is_loaded: false,
            owned_since: 0,
        }
    }

    pub fn id(&self) -> EntityId {
        self.id
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn owner(&self) -> Option<ClientId> {
        self.owner
    }

    pub fn owned_since(&self) -> u64 {
        self.owned_since
    }

    /// Whether a write to its motion is being held back by its rate.
    pub fn has_moved(&self, def: &StructDef) -> bool {
        self.publisher.has_unchecked_write(Groups::all_of(def).without(Groups::still(def)))
    }

    pub fn is_owned_by(&self, client: ClientId) -> bool {
        self.owner == Some(client)
    }

    /// Whether its spawn waits for the next update. Until then no client is sent it, so the rules can
    /// still change it or refuse it.
    pub fn is_pending(&self) -> bool {
        self.is_pending
    }

    pub fn ends_at(&self) -> Option<Seconds> {
        self.ends_at
    }

    /// Whether its `@lifetime` is over.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// The time of its final state, if it is despawned `now`.
    pub fn final_time(&self, now: Seconds) -> Seconds {
        self.despawned_at.unwrap_or(now)
    }

    pub fn visibility(&self) -> Option<&Visibility> {
        self.visibility.as_deref()
    }

    /// Its parent, as viewers know it.
    pub fn parent(&self, def: &StructDef) -> Option<EntityId> {
        riding::parent_of(def, self.newest())
    }

    /// Its record as it was last published.
    pub fn newest(&self) -> &[u8] {
        self.publisher.published()
    }

    /// A group's last published sample.
    pub fn sample(&self, group: usize) -> &Sample {
        self.publisher.sample(group)
    }

    /// Changes whenever a group's published sample or its true state does.
    pub fn stamp(&self, group: usize) -> (u32, Seconds) {
        (self.authorities[group].version(), self.publisher.changed_at(group))
    }

    /// Whether that sample is a teleport.
    pub fn is_teleport(&self, group: usize) -> bool {
        self.publisher.is_teleport(group)
    }

    pub fn authority(&self, group: usize) -> &GroupAuthority {
        &self.authorities[group]
    }

    /// The number of each leaf in these groups whose correction the owner may not have yet, with the correction's epoch.
    pub fn overruled(&self, def: &StructDef, groups: Groups) -> Vec<(usize, u32)> {
        let leaves = groups.iter().flat_map(|group| self.authorities[group].overruled());
        leaves.map(|&(leaf, epoch)| (leaf_number(def, leaf), epoch)).collect()
    }

    /// Its state as the rules read it, but still relative to any parent.
    pub fn record(&self, def: &StructDef, read_time: ReadTime) -> Vec<u8> {
        if self.simulation.is_none() {
            let mut record = self.publisher.record(def, self.final_time(read_time.now));
            self.write_detector.iter().for_each(|it| it.overlay(def, read_time, &mut record));
            return record;
        }
        let mut record = vec![0; def.size];
        self.read_unsimulated(def, read_time, &mut record);
        if let Some((sim, simulation)) = SimulatedKind::of(def).zip(self.simulation.as_ref()) {
            match self.is_simulation_behind(sim) {
                true => copy_group(def, sim.group(), self.newest(), &mut record),
                false => simulation.read(sim, read_time.now, &mut record),
            }
        }
        record
    }

    /// Whether its owner's newest sample has yet to be simulated. That sample is then its state.
    pub(super) fn is_simulation_behind(&self, sim: SimulatedKind) -> bool {
        self.simulation.as_ref().is_some_and(|it| it.is_behind(self.sample(sim.group())))
    }

    /// Like [`Self::record`], but for any group that the server simulates.
    pub fn read_unsimulated(&self, def: &StructDef, read_time: ReadTime, record: &mut [u8]) {
        let simulated =
            self.simulation.as_ref().map_or(Groups::default(), |_| Groups::simulated(def));
        for group in (0..def.groups.len()).filter(|&group| !simulated.contains(group)) {
            self.publisher.read(def, group, self.final_time(read_time.now), record);
        }
        if let Some(write_detector) = &self.write_detector {
            write_detector.overlay(def, read_time, record);
        }
    }

    /// Its recent ticks, if the server simulates it.
    pub fn track(&self) -> Option<&Track> {
        self.simulation.as_ref().map(ServerSimulation::track)
    }

    /// Whether the server's function moves it, and that result is its true state.
    pub fn is_run_by_server(&self) -> bool {
        self.true_simulation().is_some()
    }

    pub(super) fn true_simulation(&self) -> Option<&TrueSimulation> {
        match &self.simulation {
            Some(ServerSimulation::True(simulation)) => Some(simulation),
            _ => None,
        }
    }

    pub(super) fn true_simulation_mut(&mut self) -> Option<&mut TrueSimulation> {
        match &mut self.simulation {
            Some(ServerSimulation::True(simulation)) => Some(simulation),
            _ => None,
        }
    }

    /// Whether it will read the same until it is next edited.
    pub(super) fn is_resting(&self, def: &StructDef, read_time: ReadTime) -> bool {
        def.traits.simulated.is_none()
            && self.parent(def).is_none()
            && self.publisher.is_at_rest(def)
            && self.write_detector.as_ref().is_none_or(|it| it.is_idle(read_time))
    }

    /// Its position by dead reckoning alone, which is right unless it rides or is simulated.
    pub(super) fn dead_reckoned_position(&self, def: &StructDef, now: Seconds) -> Option<DVec3> {
        let (group, quantity) = position_quantity(def)?;
        Some(self.publisher.motion(def, group, quantity, now).value.truncate())
    }
}
