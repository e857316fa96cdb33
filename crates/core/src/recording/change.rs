//! What a recording holds.

use serde::{Deserialize, Serialize};

use crate::save::{SavedMember, SavedOptions, Visibility};
use crate::time::{from_jiffies, to_jiffies};
use crate::wire::sample::Sample;

/// A time of the server's. In a file it counts from the start of its block, which takes fewer bytes.
pub(crate) type Jiffies = i64;

/// About a second of a recording, or a keyframe.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Block {
    pub start: Jiffies,
    /// A keyframe has one frame, whose changes build the room from nothing.
    pub is_keyframe: bool,
    pub frames: Vec<Frame>,
}

/// The changes that the room had made by one time.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Frame {
    pub time: Jiffies,
    pub changes: Vec<Change>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Change {
    Sample {
        entity: u64,
        group: u8,
        sample: RecordedSample,
    },
    Event {
        kind: u16,
        sender: Option<u32>,
        sample: RecordedSample,
    },
    /// An entity has spawned, or more than its fields have changed.
    Entity(u64, Box<RecordedEntity>),
    Despawn(u64),
    Room(String, Box<SavedOptions>),
    /// A client has joined, or has changed.
    Member(Box<SavedMember>),
    Left(u32),
    /// The names of the layers.
    Layers(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RecordedEntity {
    /// As the wire numbers it.
    pub kind: u16,
    pub owner: Option<u32>,
    /// Orders the entities of one owner, by when it got them.
    pub owned_since: u64,
    pub ends_at: Option<Jiffies>,
    pub visibility: Option<Box<Visibility>>,
    /// One for each group.
    pub samples: Vec<RecordedSample>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RecordedSample {
    pub time: Jiffies,
    #[serde(with = "serde_bytes")]
    pub payload: Vec<u8>,
}

impl From<&Sample> for RecordedSample {
    fn from(sample: &Sample) -> Self {
        Self { time: to_jiffies(sample.time), payload: sample.payload.to_vec() }
    }
}

impl From<&RecordedSample> for Sample {
    fn from(sample: &RecordedSample) -> Self {
        Self { time: from_jiffies(sample.time), payload: sample.payload[..].into() }
    }
}

impl Block {
    /// Visits the time of each frame, and every time in its changes.
    pub fn for_each_time(&mut self, mut visit: impl FnMut(&mut Jiffies)) {
        for frame in &mut self.frames {
            visit(&mut frame.time);
            for change in &mut frame.changes {
                match change {
                    Change::Sample { sample, .. } | Change::Event { sample, .. } => {
                        visit(&mut sample.time)
                    }
                    Change::Entity(_, entity) => {
                        let times = entity.samples.iter_mut().map(|sample| &mut sample.time);
                        times.chain(&mut entity.ends_at).for_each(&mut visit);
                    }
                    Change::Despawn(_)
                    | Change::Room(..)
                    | Change::Member(_)
                    | Change::Left(_)
                    | Change::Layers(_) => {}
                }
            }
        }
    }
}
