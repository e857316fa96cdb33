//! The last seconds of a client's view, as it received them, for a kill-cam.

use std::collections::VecDeque;

use panzer_schema::Schema;

use crate::limits::MAX_HISTORY_CHANGES;
use crate::recording::{Change, Jiffies, RecordedEntity, RecordedSample, Snapshot, Writer};
use crate::time::{Seconds, to_jiffies};
use crate::wire::catalog::Kind;
use crate::wire::sample::Sample;
use crate::{ClientId, EntityId};

#[derive(Debug)]
pub(super) struct History {
    length: Jiffies,
    /// The view at `start`, and with all the changes.
    oldest: Snapshot,
    newest: Snapshot,
    start: Option<Jiffies>,
    now: Jiffies,
    changes: VecDeque<(Jiffies, Change)>,
}

impl History {
    /// `None` if it would keep nothing.
    pub fn new(length: Seconds) -> Option<Box<Self>> {
        let (oldest, newest, changes) = Default::default();
        let history =
            Self { length: to_jiffies(length), oldest, newest, start: None, now: 0, changes };
        (length > 0.0).then(|| Box::new(history))
    }

    /// Starts a frame, and forgets what is too old.
    pub fn advance(&mut self, time: Seconds, room: &str) {
        self.now = self.now.max(to_jiffies(time));
        let mut start = self.start.unwrap_or(self.now).max(self.now - self.length);
        while let Some(&(time, _)) = self.changes.front()
            && (time <= start || self.changes.len() > MAX_HISTORY_CHANGES)
            && let Some((_, change)) = self.changes.pop_front()
        {
            self.oldest.apply(&change);
            start = start.max(time);
        }
        self.start = Some(start);
        if self.newest.name != room {
            self.push(Change::Room(room.into(), Default::default()));
        }
    }

    /// Notes an entity with all its samples, unless nothing about it is new.
    pub fn note_entity<'a>(
        &mut self,
        (id, kind, owner): (EntityId, Kind, Option<ClientId>),
        ends_at: Option<Seconds>,
        samples: impl Iterator<Item = &'a Sample>,
    ) {
        if self.newest.entities.get(&id.get()).is_some_and(|it| usize::from(it.kind) != kind) {
            self.note_removal(id);
        }
        let (owner, ends_at, samples) =
            (owner.map(ClientId::get), ends_at.map(to_jiffies), samples.map(Into::into).collect());
        let entity = RecordedEntity {
            kind: kind as u16,
            owner,
            owned_since: 0,
            ends_at,
            visibility: None,
            samples,
        };
        self.push(Change::Entity(id.get(), entity.into()));
    }

    pub fn has(&self, id: EntityId) -> bool {
        self.newest.entities.contains_key(&id.get())
    }

    /// Notes a group's sample, unless it has that or a later one.
    pub fn note_sample(&mut self, id: EntityId, group: usize, time: Seconds, payload: &[u8]) {
        let (entity, time) = (id.get(), to_jiffies(time));
        let is_new = |last: &RecordedSample| {
            time > last.time || (time == last.time && payload != last.payload)
        };
        if self.newest.entities.get(&entity).is_some_and(|it| is_new(&it.samples[group])) {
            let sample = RecordedSample { time, payload: payload.into() };
            self.push(Change::Sample { entity, group: group as u8, sample });
        }
    }

    pub fn note_event(
        &mut self,
        kind: Kind,
        payload: &[u8],
        sender: Option<ClientId>,
        time: Seconds,
    ) {
        let sample = RecordedSample { time: to_jiffies(time), payload: payload.into() };
        self.push(Change::Event { kind: kind as u16, sender: sender.map(ClientId::get), sample });
    }

    pub fn note_removal(&mut self, id: EntityId) {
        if self.has(id) {
            self.push(Change::Despawn(id.get()));
        }
    }

    /// The bytes of a recording, if it has had a frame.
    pub fn to_recording(&self, schema: &Schema) -> Option<Vec<u8>> {
        let (mut writer, mut frame) = (Writer::new(schema), self.start?);
        let first = Snapshot { name: self.newest.name.clone(), ..self.oldest.clone() };
        first.changes().into_iter().for_each(|change| writer.push(change));
        for (time, change) in &self.changes {
            if *time > frame {
                writer.end_frame(std::mem::replace(&mut frame, *time));
            }
            writer.push(change.clone());
        }
        writer.end_frame(frame);
        writer.flush(self.now);
        Some(writer.take_bytes())
    }

    fn push(&mut self, change: Change) {
        self.newest.apply(&change);
        self.changes.push_back((self.now, change));
    }
}
