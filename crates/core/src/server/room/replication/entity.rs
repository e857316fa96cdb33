//! What replication keeps beside each entity, and the updates that it makes of one.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::DVec3;
use panzer_schema::model::StructDef;
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;

use super::history::{History, HistoryEntry};
use super::urgency::urgency;
use crate::ClientId;
use crate::groups::Groups;
use crate::motion::advance_group;
use crate::outbox::{
    AT_ONCE, ListVersion, OutgoingList, OutgoingUpdate, SharedSample, StoredSample,
};
use crate::server::keys::{EntityKey, MemberKey, Slot};
use crate::server::room::state::Entity;
use crate::time::Seconds;
use crate::wire::motion_header::MotionHeader;
use crate::wire::payload;
use crate::wire::secret::conceal;

/// A busy server sends a small sample whole if the last one is older than this.
const BUSY_DELTA_AGE: Seconds = 0.2;

pub(crate) type ReplicatedEntities = SecondaryMap<EntityKey, ReplicatedEntity>;

/// How an owner's update came.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Arrival {
    /// The packet that brought it. For one from the reliable stream, the last packet before it.
    pub sequence: i64,
    pub is_reliable: bool,
    /// When the owner's previous packet came.
    pub last_heard: Seconds,
}

#[derive(Debug, Default)]
struct ReplicatedGroup {
    /// Empty unless lag compensation needs the group.
    history: History,
    /// The present sample, if the group is a list.
    list_version: Option<Arc<ListVersion>>,
    /// The owner's packet that brought its newest update.
    owner_sequence: i64,
}

#[derive(Debug)]
pub(crate) struct ReplicatedEntity {
    /// Each member that has it in view, with its slot there.
    pub(super) viewers: FxHashMap<MemberKey, Slot>,
    /// Its position at the last scan. `None` is in view at any distance.
    pub(super) position: Option<DVec3>,
    /// The number of the last scan of a view that has considered it.
    pub(super) last_scan: u64,
    groups: Vec<ReplicatedGroup>,
}

impl ReplicatedEntity {
    pub(super) fn new(def: &StructDef) -> Self {
        let groups = def.groups.iter().map(|_| ReplicatedGroup::default()).collect();
        Self { viewers: FxHashMap::default(), position: None, last_scan: 0, groups }
    }

    /// In no particular order.
    pub fn viewers(&self) -> impl ExactSizeIterator<Item = (MemberKey, Slot)> {
        self.viewers.iter().map(|(&member, &slot)| (member, slot))
    }

    /// Its slot in a member's view, if it is in that.
    pub fn slot_in(&self, member: MemberKey) -> Option<Slot> {
        self.viewers.get(&member).copied()
    }

    /// Returns whether an owner's update is the newest of its group so far, and remembers it if so.
    pub fn accept_if_newest(&mut self, group: usize, arrival: Arrival) -> bool {
        let last = &mut self.groups[group].owner_sequence;
        let is_newest =
            arrival.sequence > *last || (arrival.is_reliable && arrival.sequence == *last);
        *last = arrival.sequence.max(*last);
        is_newest
    }

    /// Starts to count a new owner's packets, of which only those after `sequence` are accepted.
    pub fn reset_owner_sequence(&mut self, sequence: i64) {
        for group in &mut self.groups {
            group.owner_sequence = sequence;
        }
    }

    pub(super) fn history(&self, group: usize) -> &VecDeque<HistoryEntry> {
        self.groups[group].history.entries()
    }

    /// Writes a moving group as its samples have it at a time. Before its first, it stands where that is.
    pub fn read_at(&self, def: &StructDef, group: usize, time: Seconds, record: &mut [u8]) {
        let history = self.history(group);
        let in_force = history.iter().rfind(|entry| entry.sample.time <= time);
        if let Some(HistoryEntry { sample, .. }) = in_force.or(history.front()) {
            payload::apply(def, group, &sample.payload, record);
            let boost = MotionHeader::of(&def.groups[group], &sample.payload).boost;
            advance_group(def, group, record, boost, (time - sample.time).max(0.0));
        }
    }

    pub(super) fn list_version(&self, group: usize) -> Option<Arc<ListVersion>> {
        self.groups[group].list_version.clone()
    }

    pub(super) fn record(
        &mut self,
        entity: &Entity,
        def: &StructDef,
        groups: Groups,
        now: Seconds,
    ) {
        for group in groups.iter() {
            let (sample, replicated) = (entity.sample(group), &mut self.groups[group]);
            if Groups::rewound(def).contains(group) {
                let version = entity.authority(group).version();
                replicated.history.push(HistoryEntry {
                    version,
                    published_at: now,
                    sample: sample.clone(),
                });
            }
            if def.groups[group].is_list() {
                replicated.list_version = Some(ListVersion::new(&sample.payload));
            }
        }
    }

    /// How much it matters that viewers who have a group's previous sample get the present one soon.
    pub(super) fn urgency(&self, entity: &Entity, def: &StructDef, group: usize) -> f64 {
        self.previous(group).map_or(AT_ONCE, |previous| {
            urgency(def, group, &previous.sample, entity.sample(group), entity.newest())
        })
    }

    /// Like [`outgoing`], but a small, occasional sample is never sent as a delta. Looking up its
    /// baseline would cost a busy server more than the few bytes are worth.
    pub(super) fn outgoing_when_busy(
        &self,
        entity: &Entity,
        def: &StructDef,
        group: usize,
    ) -> OutgoingUpdate {
        let sample = entity.sample(group);
        let is_occasional =
            || self.previous(group).is_some_and(|it| sample.time - it.sample.time > BUSY_DELTA_AGE);
        match !sample.payload.spilled() && is_occasional() {
            true => update_of(entity, def, group, StoredSample::Inline(sample.clone())),
            false => outgoing(entity, def, group),
        }
    }

    /// Like [`outgoing`], if the group is a list.
    pub(super) fn outgoing_list(
        &self,
        entity: &Entity,
        def: &StructDef,
        group: usize,
    ) -> Option<OutgoingList> {
        Some(OutgoingList {
            version: self.list_version(group)?,
            kind: entity.kind(),
            time: entity.sample(group).time,
            writer: writer_of(entity, def, group),
        })
    }

    fn previous(&self, group: usize) -> Option<&HistoryEntry> {
        self.history(group).iter().nth_back(1)
    }
}

/// An update with a group's present sample.
pub(super) fn outgoing(entity: &Entity, def: &StructDef, group: usize) -> OutgoingUpdate {
    let shared = SharedSample::new(entity.sample(group).clone());
    update_of(entity, def, group, StoredSample::Shared(shared))
}

/// Like [`outgoing`], without the `@owner-only` fields.
pub(super) fn outgoing_concealed(entity: &Entity, def: &StructDef, group: usize) -> OutgoingUpdate {
    let shared = SharedSample::new(conceal(def, group, entity.sample(group)));
    OutgoingUpdate { epoch: 0, ..update_of(entity, def, group, StoredSample::Shared(shared)) }
}

/// Whichever of those two a client may have.
pub(super) fn outgoing_for(
    entity: &Entity,
    def: &StructDef,
    group: usize,
    client: ClientId,
) -> OutgoingUpdate {
    match def.groups[group].secret.is_empty() || entity.is_owned_by(client) {
        true => outgoing(entity, def, group),
        false => outgoing_concealed(entity, def, group),
    }
}

fn update_of(
    entity: &Entity,
    def: &StructDef,
    group: usize,
    stored: StoredSample,
) -> OutgoingUpdate {
    OutgoingUpdate {
        kind: entity.kind(),
        stored,
        epoch: entity.authority(group).epoch(),
        version: entity.authority(group).version(),
        writer: writer_of(entity, def, group),
        moves: !def.groups[group].quantities.is_empty(),
        is_teleport: entity.is_teleport(group),
        urgency: AT_ONCE,
    }
}

fn writer_of(entity: &Entity, def: &StructDef, group: usize) -> Option<ClientId> {
    entity.owner().filter(|_| !def.groups[group].server)
}
