//! A recording that has been read and checked.

use std::fmt;

use panzer_schema::Schema;

use super::change::{Block, Change, Jiffies};
use super::snapshot::Snapshot;
use crate::Error;
use crate::limits::{MAX_SAVE, MAX_TIME_S};
use crate::save::file::{Blocks, cut_short, require};
use crate::save::{FileKind, Save};
use crate::time::{Seconds, from_jiffies, to_jiffies};
use crate::wire::catalog::Catalog;

/// It keeps the file's bytes as they are, and decodes a block when that is needed.
pub struct Recording {
    pub(crate) catalog: Catalog,
    bytes: Vec<u8>,
    /// The time of each keyframe, and its offset in the file. There is at least one.
    keyframes: Vec<(Jiffies, usize)>,
    end: Jiffies,
}

impl Recording {
    /// Checks all of a file. One that a crash has cut short ends with its last whole block.
    pub fn open(bytes: Vec<u8>) -> Result<Self, Error> {
        let kind = FileKind::of(&bytes)?;
        if kind != FileKind::Recording {
            return Err(Error::Invalid(format!(
                "the file is a {}, and not a recording",
                kind.name()
            )));
        }
        let (schema, mut blocks) = Blocks::open(&bytes)?;
        let (catalog, mut keyframes) = (Catalog::new(schema), Vec::new());
        let (mut room, mut end) = (Snapshot::default(), Jiffies::MIN);
        while let (offset, Some(block)) = (blocks.offset, next_block(&mut blocks)?) {
            let (is_first, last) =
                (keyframes.is_empty(), block.is_keyframe.then(|| std::mem::take(&mut room)));
            for frame in &block.frames {
                require(
                    frame.time >= std::mem::replace(&mut end, frame.time),
                    "its time runs backwards",
                )?;
                for change in &frame.changes {
                    room.check(change, &catalog)?;
                    room.apply(change);
                }
            }
            if let Some(last) = last {
                let is_right = block.frames.len() == 1 && (is_first || last == room);
                require(is_right, "a keyframe differs from the changes before it")?;
                let size: usize =
                    room.entities.values().map(|it| catalog.def(it.kind.into()).size).sum();
                require(size <= MAX_SAVE, "its room is larger than a save can be")?;
                keyframes.push((end, offset));
            }
            require(!keyframes.is_empty(), "it does not start with a keyframe")?;
        }
        if keyframes.is_empty() {
            return Err(cut_short());
        }
        Ok(Self { catalog, bytes, keyframes, end })
    }

    /// Like [`Save::read`], but a recording gives its last instant.
    pub fn read_as_save(bytes: &[u8]) -> Result<Save, Error> {
        match FileKind::of(bytes)? {
            FileKind::Recording => Self::open(bytes.into()).map(|it| it.save_at(it.duration())),
            FileKind::Save | FileKind::State => Save::read(bytes),
        }
    }

    /// The schema that it was made under.
    pub fn schema(&self) -> &Schema {
        &self.catalog.schema
    }

    /// Its length.
    pub fn duration(&self) -> Seconds {
        from_jiffies(self.end - self.start())
    }

    /// The room so long after the start.
    pub fn save_at(&self, time: Seconds) -> Save {
        let time = self.start() + to_jiffies(time.clamp(0.0, self.duration()));
        let (mut room, mut offset) = self.keyframe_before(time);
        while let Some(changes) = self.next_changes(&mut offset) {
            changes.iter().filter(|(at, _)| *at <= time).for_each(|(_, change)| room.apply(change));
            if changes.last().is_some_and(|(at, _)| *at > time) {
                break;
            }
        }
        Save::of_room(&self.catalog, room.to_saved(&self.catalog, time))
    }

    pub(crate) fn start(&self) -> Jiffies {
        self.keyframes[0].0
    }

    /// The room at the last keyframe up to a time, and the offset of the block after that.
    pub(crate) fn keyframe_before(&self, time: Jiffies) -> (Snapshot, usize) {
        let index = self.keyframes.partition_point(|&(at, _)| at <= time).saturating_sub(1);
        let (mut blocks, mut room) = (self.blocks(self.keyframes[index].1), Snapshot::default());
        for frame in next_block(&mut blocks).ok().flatten().into_iter().flat_map(|it| it.frames) {
            frame.changes.iter().for_each(|change| room.apply(change));
        }
        (room, blocks.offset)
    }

    /// The changes in the block at `offset`, each with its time, and moves on. A keyframe has none.
    pub(crate) fn next_changes(&self, offset: &mut usize) -> Option<Vec<(Jiffies, Change)>> {
        let mut blocks = self.blocks(*offset);
        let Block { is_keyframe, frames, .. } = next_block(&mut blocks).ok()??;
        *offset = blocks.offset;
        let frames = frames.into_iter().filter(|_| !is_keyframe);
        Some(
            frames
                .flat_map(|it| it.changes.into_iter().map(move |change| (it.time, change)))
                .collect(),
        )
    }

    fn blocks(&self, offset: usize) -> Blocks<'_> {
        Blocks { bytes: &self.bytes, offset }
    }
}

/// A block, with its times in the server's time.
fn next_block(blocks: &mut Blocks) -> Result<Option<Block>, Error> {
    let Some(mut block) = blocks.decode_next_if_whole::<Block>()? else { return Ok(None) };
    let (start, mut is_sane) = (block.start, true);
    block.for_each_time(|time| {
        *time = time.saturating_add(start);
        is_sane &= from_jiffies(*time).abs() <= MAX_TIME_S;
    });
    require(is_sane, "its time is absurd").map(|()| Some(block))
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("duration", &self.duration()).finish_non_exhaustive()
    }
}
