//! A client that plays a recording, in place of a connection. It fills the same scene, so the game reads,
//! smooths and simulates it as it would a match.

use std::collections::VecDeque;

use panzer_schema::Schema;
use rustc_hash::FxHashMap;
use slab::Slab;

use super::events::ClientEvent;
use super::scene::Receipt;
use super::settings::Settings;
use super::{Client, NOT_JOINED};
use crate::checks::check_range;
use crate::groups::Groups;
use crate::limits::MAX_REPLAY_SPEED;
use crate::recording::{Change, Jiffies, RecordedEntity, RecordedSample, Recording, Snapshot};
use crate::replica::Frame;
use crate::save::Save;
use crate::simulation::Ticker;
use crate::time::{JIFFIES_PER_SECOND, Seconds, from_jiffies, remaining, to_jiffies};
use crate::wire::bytes::Reader;
use crate::wire::catalog::{Catalog, Kind};
use crate::wire::items::Update;
use crate::wire::message::{FullState, RemoveCause};
use crate::wire::motion_header::MotionHeader;
use crate::wire::sample::Sample;
use crate::wire::{event, payload};
use crate::{ClientId, EntityId, Error};

/// A movement was recorded when it came, up to about this long after it happened. It is drawn when it
/// happened, so a replay has none of the corrections that the players saw.
const LOOK_AHEAD: Jiffies = JIFFIES_PER_SECOND as Jiffies / 2;

pub(super) struct Playback {
    recording: Recording,
    /// The recording's schema, at the version that it has in common with the game's.
    recorded: Catalog,
    /// In server time.
    time: Seconds,
    speed: f64,
    /// How far the next update goes, if the game has said.
    step: Option<Seconds>,
    room: Snapshot,
    upcoming: VecDeque<Upcoming>,
    /// Of the first block that has not been read.
    offset: usize,
    /// How many changes have been read.
    sequence: i64,
    slots: Slab<()>,
    slot_of: FxHashMap<u64, usize>,
}

struct Upcoming {
    time: Jiffies,
    sequence: i64,
    change: Change,
    /// Whether the scene has had it ahead of its time.
    is_shown: bool,
}

#[allow(missing_docs)]
impl Client {
    /// A replay at its start. The game's schema must be one that could play with the recording's.
    pub fn replaying(
        recording: Recording,
        schema: Schema,
        settings: Settings,
    ) -> Result<Self, Error> {
        let version =
            recording.schema().outline().compare(schema.outline(), ["the recording", "the game"]);
        let version = version.map_err(|differences| {
            Error::Invalid(format!("the schemas do not match: {}", differences.join("; ")))
        })?;
        let mut client = Self::new(schema, Settings { history: 0.0, ..settings });
        client.catalog = client.catalog.at(version);
        client.playback = Some(Box::new(Playback {
            recorded: recording.catalog.at(version),
            recording,
            time: 0.0,
            speed: 1.0,
            step: Some(0.0),
            room: Snapshot::default(),
            upcoming: VecDeque::new(),
            offset: 0,
            sequence: 0,
            slots: Slab::new(),
            slot_of: FxHashMap::default(),
        }));
        client.seek(0.0).map(|()| client)
    }

    /// A replay of its history.
    pub fn replay(&self) -> Result<Self, Error> {
        let unset = || {
            Error::Invalid(
                "the client keeps no history: give it the setting `history`, in seconds".into(),
            )
        };
        let history = self.scene.history.as_ref().ok_or_else(unset)?;
        let bytes = history.to_recording(self.schema()).ok_or(Error::NotJoined)?;
        Self::replaying(Recording::open(bytes)?, self.schema().clone(), self.settings.clone())
    }

    /// Goes to a time from the start, or to the nearer end. The events between are skipped.
    pub fn seek(&mut self, seconds: Seconds) -> Result<(), Error> {
        self.playback()?;
        check_range("the time in seconds", seconds, f64::NEG_INFINITY..=f64::INFINITY)?;
        let Some(mut playback) = self.playback.take() else { return Ok(()) };
        playback.jump(seconds);
        self.ticker = Ticker::new(self.catalog.clone(), &playback.room.name);
        self.frame = None;
        for id in self.scene.ids() {
            if !playback.room.entities.contains_key(&id.get()) {
                self.remove_recorded(&mut playback, id.get(), RemoveCause::Exited);
            }
        }
        for id in playback.room.entities.keys().copied().collect::<Vec<_>>() {
            // It is made anew, so that it does not glide there.
            let was_in_view = self.scene.contains(EntityId::new(id));
            if was_in_view {
                self.scene.remove(EntityId::new(id));
            }
            self.show_entity(&mut playback, id, None, was_in_view);
        }
        self.timeline.shown = playback.time;
        let frame = self.show_upcoming(&mut playback, 0.0);
        self.draw(frame);
        self.playback = Some(playback);
        Ok(())
    }

    pub fn set_speed(&mut self, factor: f64) -> Result<(), Error> {
        check_range("the speed", factor, 0.0..=MAX_REPLAY_SPEED)?;
        self.playback_mut().map(|playback| playback.speed = factor)
    }

    /// Has the next update count as this long, whatever the clock says.
    pub fn set_step(&mut self, seconds: Seconds) -> Result<(), Error> {
        check_range("the seconds to advance by", seconds, 0.0..=86_400.0)?;
        self.playback_mut().map(|playback| playback.step = Some(seconds))
    }

    /// Where it is, from the start.
    pub fn replay_time(&self) -> Result<Seconds, Error> {
        let Playback { time, recording, .. } = self.playback()?;
        let has_ended = *time >= from_jiffies(recording.start()) + recording.duration();
        Ok(if has_ended { recording.duration() } else { time - from_jiffies(recording.start()) })
    }

    pub fn replay_duration(&self) -> Result<Seconds, Error> {
        Ok(self.playback()?.recording.duration())
    }

    pub fn replay_save(&self) -> Result<Vec<u8>, Error> {
        let Playback { recording: Recording { catalog, .. }, room, time, .. } = self.playback()?;
        Save::of_room(catalog, room.to_saved(catalog, to_jiffies(*time))).to_bytes()
    }
}

impl Client {
    /// Moves a replay on by one update, and returns the frame to draw. `None` if this is no replay.
    pub(super) fn play(&mut self) -> Option<Frame> {
        let mut playback = self.playback.take()?;
        let elapsed = playback.step.take().unwrap_or(self.frame_time.now - self.frame_time.before);
        let end = from_jiffies(playback.recording.start()) + playback.recording.duration();
        let before = playback.time;
        playback.time = end.min(before + elapsed * playback.speed);
        let elapsed = playback.time - before;
        let frame = self.show_upcoming(&mut playback, elapsed);
        self.playback = Some(playback);
        Some(frame)
    }

    fn playback(&self) -> Result<&Playback, Error> {
        self.playback
            .as_deref()
            .ok_or_else(|| Error::Invalid("this is a client, and not a replay".into()))
    }

    fn playback_mut(&mut self) -> Result<&mut Playback, Error> {
        self.playback()?;
        self.playback.as_deref_mut().ok_or(Error::NotJoined)
    }

    /// Brings the room and the scene to the playback's time.
    fn show_upcoming(&mut self, playback: &mut Playback, elapsed: Seconds) -> Frame {
        let now = to_jiffies(playback.time);
        while let Some(Upcoming { sequence, change, is_shown, .. }) = playback.next_due(now) {
            playback.room.apply(&change);
            match change {
                Change::Sample { entity, group, sample } if !is_shown => {
                    self.show_sample(playback, entity, group.into(), &sample, sequence);
                }
                Change::Event { kind, sender, sample } => {
                    self.show_event(playback, kind.into(), sender, &sample)
                }
                Change::Entity(id, _) => self.show_entity(playback, id, Some(sequence), false),
                Change::Despawn(id) => self.remove_recorded(playback, id, RemoveCause::Despawned),
                _ => {}
            }
        }
        let mut upcoming = std::mem::take(&mut playback.upcoming);
        let near = upcoming.iter_mut().take_while(|it| it.time <= now + LOOK_AHEAD);
        for Upcoming { sequence, change, is_shown, .. } in near.filter(|it| !it.is_shown) {
            if let Change::Sample { entity, group, sample } = change
                && sample.time <= now
                && let Some(recorded) = playback.room.entities.get(entity)
                && playback.is_movement(recorded, (*group).into(), sample)
            {
                *is_shown = true;
                self.show_sample(playback, *entity, (*group).into(), sample, *sequence);
            }
        }
        playback.upcoming = upcoming;
        self.room_state.room.clone_from(&playback.room.name);
        self.room_state.leader = playback.room.members.keys().next().map(|&id| ClientId::new(id));
        self.timeline.server_time = playback.time;
        self.timeline.shown = playback.time;
        Frame { time: playback.time, elapsed, fade: remaining(elapsed, self.settings.half_life) }
    }

    /// Gives the scene an entity as the room has it, as of a change, or with `None` of the last that was due.
    fn show_entity(
        &mut self,
        playback: &mut Playback,
        id: u64,
        sequence: Option<i64>,
        was_in_view: bool,
    ) {
        let Some(recorded) = playback.room.entities.get(&id) else { return };
        let (entity, kind, owner) =
            (EntityId::new(id), recorded.kind.into(), recorded.owner.map(ClientId::new));
        if !playback.recorded.knows(kind) {
            return;
        }
        let sample = |group: usize| {
            let known =
                recorded.samples.get(group).filter(|_| group < self.catalog.known_groups(kind));
            let default =
                || self.catalog.read_payload(kind, group, &mut Reader(&[])).unwrap_or_default();
            (0, known.map_or_else(|| Sample { time: 0.0, payload: default() }, Into::into))
        };
        let full_state = FullState {
            entity,
            kind,
            slot: *playback.slot_of.entry(id).or_insert_with(|| playback.slots.insert(())),
            owner,
            sequence: sequence.unwrap_or(0),
            groups: (0..self.catalog.def(kind).groups.len()).map(sample).collect(),
            ends_at: None,
            edit_counts: Vec::new(),
            overruled: None,
        };
        let outcome = self
            .scene
            .apply_full_state(&full_state, NOT_JOINED, self.timeline.shown)
            .unwrap_or_default();
        if outcome.entered && !was_in_view {
            self.events
                .push(ClientEvent::Entered { entity, kind: self.catalog.def(kind).name.clone() });
        } else if outcome.transferred {
            self.events.push(ClientEvent::Transferred { entity, owner });
        }
    }

    fn show_sample(
        &mut self,
        playback: &Playback,
        id: u64,
        group: usize,
        sample: &RecordedSample,
        sequence: i64,
    ) {
        let Some((&slot, entity)) = playback.slot_of.get(&id).zip(playback.room.entities.get(&id))
        else {
            return;
        };
        let (kind, time, payload) =
            (entity.kind.into(), from_jiffies(sample.time), &sample.payload[..]);
        if group < self.catalog.known_groups(kind) {
            self.scratch.resize(self.catalog.def(kind).size, 0);
            if payload::decode(
                self.catalog.def(kind),
                group,
                &mut Reader(payload),
                &mut self.scratch,
            )
            .is_ok()
            {
                let update =
                    Update { handle: slot as u64, kind, group, epoch: None, time, payload };
                self.scene.update(
                    &update,
                    &self.scratch,
                    Receipt { sequence, arrival: None, shown: self.timeline.shown },
                );
            }
        }
    }

    fn show_event(
        &mut self,
        playback: &Playback,
        kind: Kind,
        sender: Option<u32>,
        sample: &RecordedSample,
    ) {
        if playback.recorded.knows(kind)
            && let Ok(payload) = event::read(&self.catalog, kind, &mut Reader(&sample.payload))
        {
            let event = self.decode_event(
                kind,
                &payload,
                sender.map(ClientId::new),
                from_jiffies(sample.time),
            );
            self.events.push_game(ClientEvent::Game(event), self.catalog.def(kind).size);
        }
    }

    fn remove_recorded(&mut self, playback: &mut Playback, id: u64, cause: RemoveCause) {
        if let Some(slot) = playback.slot_of.remove(&id) {
            playback.slots.remove(slot);
            self.remove_from_view(EntityId::new(id), cause, None);
        }
    }
}

impl Playback {
    /// Brings its room to a time from the start, by way of the keyframe before that.
    fn jump(&mut self, seconds: Seconds) {
        self.time =
            from_jiffies(self.recording.start()) + seconds.clamp(0.0, self.recording.duration());
        self.step = Some(0.0);
        self.upcoming.clear();
        (self.room, self.offset) = self.recording.keyframe_before(to_jiffies(self.time));
        while let Some(Upcoming { change, .. }) = self.next_due(to_jiffies(self.time)) {
            self.room.apply(&change);
        }
    }

    /// The next change up to a time. Once there is none, those of the look-ahead have been read.
    fn next_due(&mut self, now: Jiffies) -> Option<Upcoming> {
        loop {
            let due = self.upcoming.pop_front_if(|it| it.time <= now);
            if due.is_some() || self.upcoming.back().is_some_and(|it| it.time > now + LOOK_AHEAD) {
                return due;
            }
            for (time, change) in self.recording.next_changes(&mut self.offset)? {
                self.sequence += 1;
                self.upcoming.push_back(Upcoming {
                    time,
                    sequence: self.sequence,
                    change,
                    is_shown: false,
                });
            }
        }
    }

    /// Whether a sample is of a group that moves, and no teleport, which must show with what was written beside it.
    fn is_movement(&self, entity: &RecordedEntity, group: usize, sample: &RecordedSample) -> bool {
        let def = self.recorded.def(entity.kind.into());
        let teleports = |payload| MotionHeader::of(&def.groups[group], payload).teleport_count;
        group < def.groups.len()
            && !Groups::still(def).contains(group)
            && teleports(&sample.payload) == teleports(&entity.samples[group].payload)
    }
}
