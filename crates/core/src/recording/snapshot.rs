//! A room at one instant of a recording: what the changes so far add up to.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use panzer_schema::model::StructDef;
use panzer_schema::sorting::sort_by_key;
use rustc_hash::FxBuildHasher;

use super::change::{Change, Jiffies, RecordedEntity};
use crate::groups::Groups;
use crate::limits::MAX_LAYERS;
use crate::motion::advance_group;
use crate::save::file::require;
use crate::save::{SavedEntity, SavedMember, SavedOptions, SavedRoom};
use crate::time::from_jiffies;
use crate::wire::bytes::Reader;
use crate::wire::catalog::Catalog;
use crate::wire::motion_header::MotionHeader;
use crate::wire::{event, payload};
use crate::{ClientId, EntityId, Error};

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Snapshot {
    pub name: String,
    pub options: SavedOptions,
    pub layers: Vec<String>,
    /// Longest-standing first.
    pub members: IndexMap<u32, SavedMember, FxBuildHasher>,
    pub entities: BTreeMap<u64, RecordedEntity>,
}

impl Snapshot {
    pub fn apply(&mut self, change: &Change) {
        match change {
            Change::Sample { entity, group, sample } => {
                if let Some(entity) = self.entities.get_mut(entity) {
                    entity.samples[usize::from(*group)].clone_from(sample);
                }
            }
            Change::Event { .. } => {}
            Change::Entity(id, entity) => _ = self.entities.insert(*id, (**entity).clone()),
            Change::Despawn(id) => _ = self.entities.remove(id),
            Change::Room(name, options) => {
                self.name.clone_from(name);
                self.options.clone_from(options);
            }
            Change::Member(member) => _ = self.members.insert(member.id, (**member).clone()),
            Change::Layers(names) => self.layers.clone_from(names),
            Change::Left(client) => _ = self.members.shift_remove(client),
        }
    }

    /// Checks that a change from a file can be applied.
    pub fn check(&self, change: &Change, catalog: &Catalog) -> Result<(), Error> {
        let is_valid = match change {
            Change::Sample { entity, group, sample } => {
                self.entities.get(entity).is_some_and(|it| {
                    is_payload(catalog.def(it.kind.into()), (*group).into(), &sample.payload)
                })
            }
            Change::Event { kind, sample, .. } => {
                let (kind, reader) =
                    (catalog.kind_from_wire((*kind).into(), false), &mut Reader(&sample.payload));
                kind.and_then(|kind| event::read(catalog, kind, reader))
                    .and_then(|_| reader.finish())
                    .is_ok()
            }
            Change::Entity(id, entity) => {
                let has_samples = |def: &StructDef| {
                    let is_valid =
                        |group: usize| is_payload(def, group, &entity.samples[group].payload);
                    entity.samples.len() == def.groups.len() && (0..def.groups.len()).all(is_valid)
                };
                EntityId::new(*id).is_valid()
                    && entity.owner.is_none_or(|it| ClientId::new(it).is_valid())
                    && self.entities.get(id).is_none_or(|it| it.kind == entity.kind)
                    && catalog
                        .kind_from_wire(entity.kind.into(), true)
                        .is_ok_and(|it| has_samples(catalog.def(it)))
            }
            Change::Room(name, options) => return options.check(name),
            Change::Member(member) => return member.check(),
            Change::Layers(names) => names.len() <= MAX_LAYERS,
            Change::Despawn(_) | Change::Left(_) => true,
        };
        require(is_valid, "it has a change that cannot be applied")
    }

    /// The changes that build it from nothing.
    pub fn changes(&self) -> Vec<Change> {
        let room = Change::Room(self.name.clone(), self.options.clone().into());
        let members = self.members.values().map(|it| Change::Member(it.clone().into()));
        let entities = self.entities.iter().map(|(&id, it)| Change::Entity(id, it.clone().into()));
        [room, Change::Layers(self.layers.clone())]
            .into_iter()
            .chain(members)
            .chain(entities)
            .collect()
    }

    /// The room as it is at a time, by dead reckoning from its samples.
    pub fn to_saved(&self, catalog: &Catalog, time: Jiffies) -> SavedRoom {
        // The room's ticks run a little behind its clock, and dead reckoning knows of no walls. So
        // simulated entities are brought only as far as the last tick that any was sampled at.
        let last_tick = |it: &RecordedEntity| {
            Some(it.samples[catalog.def(it.kind.into()).traits.simulated.as_ref()?.group].time)
        };
        let last_tick =
            self.entities.values().filter_map(last_tick).max().unwrap_or(time).min(time);
        let mut entities: Vec<_> = self.entities.iter().collect();
        sort_by_key(&mut entities, |(_, entity)| entity.owner.map(|_| entity.owned_since));
        let mut members = self.members.clone();
        let saved = |(&id, entity): (&u64, &RecordedEntity)| {
            let def = catalog.def(entity.kind.into());
            let mut record = def.defaults.clone();
            for (group, sample) in entity.samples.iter().enumerate() {
                let until = if Groups::simulated(def).contains(group) { last_tick } else { time };
                let boost = MotionHeader::of(&def.groups[group], &sample.payload).boost;
                payload::apply(def, group, &sample.payload, &mut record);
                advance_group(def, group, &mut record, boost, from_jiffies(until - sample.time));
            }
            if let Some(id) = entity.owner {
                members.entry(id).or_insert(SavedMember {
                    id,
                    identity: Default::default(),
                    layers: None,
                });
            }
            let &RecordedEntity { kind, owner, ends_at, .. } = entity;
            let seconds_left = ends_at.map(|end| from_jiffies(end - time));
            SavedEntity {
                id,
                kind,
                owner,
                record,
                seconds_left,
                visibility: entity.visibility.clone(),
            }
        };
        SavedRoom {
            name: self.name.clone(),
            time: from_jiffies(time),
            options: self.options.clone(),
            layers: self.layers.clone(),
            entities: entities.into_iter().map(saved).collect(),
            members: members.into_values().collect(),
        }
    }
}

fn is_payload(def: &StructDef, group: usize, bytes: &[u8]) -> bool {
    let decode = || payload::decode(def, group, &mut Reader(bytes), &mut vec![0; def.size]);
    group < def.groups.len() && decode().is_ok_and(|it| it.len() == bytes.len())
}
