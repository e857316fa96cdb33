//! Records a room, by comparing each entity that is awake with what has been recorded of it.

use panzer_schema::model::StructDef;
use rustc_hash::FxHashMap;

use super::Room;
use super::saving::saved_visibility;
use super::state::{Entity, State};
use crate::groups::Groups;
use crate::recording::{Change, RecordedEntity, RecordedSample, Writer};
use crate::save::SavedOptions;
use crate::server::keys::EntityKey;
use crate::server::recording::RecordingId;
use crate::simulation::SimulatedKind;
use crate::time::{Seconds, from_jiffies, to_jiffies};
use crate::wire::catalog::Kind;
use crate::wire::motion_header::MotionHeader;
use crate::wire::{event, payload};
use crate::{ClientId, riding};

/// Changes whenever a group's published sample or true state does.
type Stamp = (u32, Seconds);

pub(super) struct Recorder {
    id: RecordingId,
    writer: Writer,
    /// For each entity that has been recorded, each group's stamp at that time.
    stamps: FxHashMap<EntityKey, Vec<Stamp>>,
    /// These wait for the end of the frame, so that they follow the writes and spawns before them.
    events: Vec<Change>,
    /// Whether the room's options or members may have changed.
    is_roster_stale: bool,
}

impl Room {
    pub fn start_recording(&mut self, id: RecordingId) {
        let mut recorder = Recorder {
            id,
            writer: Writer::new(&self.state.catalog().schema),
            stamps: FxHashMap::default(),
            events: Vec::new(),
            is_roster_stale: true,
        };
        for key in self.state.keys() {
            recorder.note_entity(&self.state, key);
        }
        self.recorder = Some(Box::new(recorder));
        self.record_frame();
    }

    pub fn recording(&self) -> Option<RecordingId> {
        self.recorder.as_ref().map(|recorder| recorder.id)
    }

    /// The recording's next bytes, if it has any.
    pub fn take_recorded(&mut self) -> Option<(RecordingId, Vec<u8>)> {
        let recorder = self.recorder.as_mut()?;
        Some((recorder.id, recorder.writer.take_bytes())).filter(|(_, bytes)| !bytes.is_empty())
    }

    /// Ends the recording, and returns its last bytes.
    pub fn stop_recording(&mut self) -> Option<(RecordingId, Vec<u8>)> {
        self.record_frame();
        let mut recorder = self.recorder.take()?;
        recorder.writer.flush(to_jiffies(self.state.now()));
        Some((recorder.id, recorder.writer.take_bytes()))
    }

    pub(super) fn record_frame(&mut self) {
        let Some(mut recorder) = self.recorder.take() else { return };
        if std::mem::take(&mut recorder.is_roster_stale) {
            recorder.note_roster(self);
        }
        for key in self.state.awake() {
            recorder.note_entity(&self.state, key);
        }
        for event in recorder.events.drain(..) {
            recorder.writer.push(event);
        }
        recorder.writer.end_frame(to_jiffies(self.state.now()));
        self.recorder = Some(recorder);
    }

    /// Call it when the options or any member's identity, layers or presence change.
    pub(super) fn note_roster_change(&mut self) {
        if let Some(recorder) = &mut self.recorder {
            recorder.is_roster_stale = true;
        }
    }

    pub(super) fn record_event(
        &mut self,
        kind: Kind,
        payload: &[u8],
        sender: Option<ClientId>,
        time: Seconds,
    ) {
        if let Some(recorder) = &mut self.recorder {
            let sample = RecordedSample { time: to_jiffies(time), payload: payload.into() };
            recorder.events.push(Change::Event {
                kind: kind as u16,
                sender: sender.map(ClientId::get),
                sample,
            });
        }
    }

    pub(super) fn record_own_event(&mut self, kind: Kind, record: &[u8]) {
        if self.recorder.is_some() {
            let payload = event::encode(self.state.catalog().def(kind), record);
            self.record_event(kind, &payload, None, self.state.now());
        }
    }

    /// Call it before the entity is removed.
    pub(super) fn record_despawn(&mut self, key: EntityKey) {
        if let Some(recorder) = &mut self.recorder {
            recorder.note_entity(&self.state, key);
            recorder.note_despawn(&self.state, key);
        }
    }
}

impl Recorder {
    fn note_roster(&mut self, room: &Room) {
        let (options, members) = (SavedOptions::from(room.options.clone()), room.saved_members());
        let recorded = self.writer.snapshot();
        let is_gone = |&&id: &&u32| {
            room.member_key(ClientId::new(id)).is_none_or(|member| room.member(member).is_closed)
        };
        let mut changes: Vec<_> =
            recorded.members.keys().filter(is_gone).map(|&id| Change::Left(id)).collect();
        let changed = members.into_iter().filter(|it| recorded.members.get(&it.id) != Some(it));
        changes.extend(changed.map(|member| Change::Member(member.into())));
        let layers = &room.replication.rules.layer_names.0;
        changes.extend((*layers != recorded.layers).then(|| Change::Layers(layers.clone())));
        if (room.name(), &options) != (&recorded.name, &recorded.options) {
            changes.push(Change::Room(room.name().into(), options.into()));
        }
        changes.into_iter().for_each(|change| self.writer.push(change));
    }

    fn note_despawn(&mut self, state: &State, key: EntityKey) {
        if self.stamps.remove(&key).is_some() {
            self.writer.push(Change::Despawn(state[key].id().get()));
        }
    }

    fn note_entity(&mut self, state: &State, key: EntityKey) {
        let (entity, def, id) = (&state[key], state.def(key), state[key].id().get());
        if entity.has_ended() {
            return self.note_despawn(state, key);
        } else if entity.is_pending() {
            return;
        }
        let (owner, ends_at) =
            (entity.owner().map(ClientId::get), entity.ends_at().map(to_jiffies));
        let (visibility, groups) = (saved_visibility(entity), 0..def.groups.len());
        let (recorded, owned_since) =
            (self.writer.snapshot().entities.get(&id), entity.owned_since());
        let (Some(recorded), Some(stamps)) = (
            recorded.filter(|it| {
                (it.owner, it.owned_since, it.ends_at, &it.visibility)
                    == (owner, owned_since, ends_at, &visibility)
            }),
            self.stamps.get_mut(&key),
        ) else {
            let samples = groups.clone().map(|group| sample(state, key, group)).collect();
            let entity = RecordedEntity {
                kind: entity.kind() as u16,
                owner,
                owned_since,
                ends_at,
                visibility,
                samples,
            };
            self.stamps.insert(key, groups.map(|group| state[key].stamp(group)).collect());
            return self.writer.push(Change::Entity(id, entity.into()));
        };
        let mut changes = Vec::new();
        for (group, last) in recorded.samples.iter().enumerate() {
            let is_changed =
                std::mem::replace(&mut stamps[group], entity.stamp(group)) != stamps[group];
            let new = match is_changed || state.is_orphan(key) {
                true => Some(sample(state, key, group)),
                false => true_tick(entity, def, group, last),
            };
            let has_time = Groups::rewound(def).contains(group) && !def.groups[group].timed;
            let new =
                new.filter(|new| if has_time { new != last } else { new.payload != last.payload });
            changes.extend(new.map(|sample| Change::Sample {
                entity: id,
                group: group as u8,
                sample,
            }));
        }
        changes.into_iter().for_each(|change| self.writer.push(change));
    }
}

/// A group's published sample, or what the rules read where a save would need that instead.
fn sample(state: &State, key: EntityKey, group: usize) -> RecordedSample {
    let (entity, def) = (&state[key], state.def(key));
    let has_parent = def.traits.parent.is_some_and(|leaf| def.groups[group].leaves.contains(&leaf));
    // A write that its `@rate` holds back may belong with one that is not, as when an item changes lists.
    let record = if !Groups::rewound(def).contains(group) {
        entity.record(def, state.read_time())
    } else if has_parent && state.is_orphan(key) {
        let mut record = state.read(key).bytes().to_vec();
        riding::dismount(def, &mut record);
        record
    } else {
        return entity.sample(group).into();
    };
    let payload = payload::encode(def, group, &record, MotionHeader::default());
    RecordedSample { time: to_jiffies(state.now()), payload: payload.to_vec() }
}

/// The newest tick of a simulated group, at its `@rate`. Viewers need few samples of it, since they run
/// the game's function. A save that is made from a recording cannot.
fn true_tick(
    entity: &Entity,
    def: &StructDef,
    group: usize,
    last: &RecordedSample,
) -> Option<RecordedSample> {
    let (sim, track) = (SimulatedKind::of(def).filter(|it| it.group() == group)?, entity.track()?);
    let time = sim.sample_time(track.at());
    if time - from_jiffies(last.time) < 1.0 / def.groups[group].rate_hz {
        return None;
    }
    let (mut record, header) =
        (track.state().to_vec(), MotionHeader::of(&def.groups[group], &last.payload));
    track.read_inputs(sim, track.at(), &mut record);
    let payload = payload::encode(def, group, &record, header.unboosted()).to_vec();
    let is_at_rest =
        payload == last.payload && crate::motion::is_group_at_rest(def, group, &record);
    (!is_at_rest).then_some(RecordedSample { time: to_jiffies(time), payload })
}
