//! Turns a room's changes into a recording's bytes.

use panzer_schema::Schema;

use super::change::{Block, Change, Frame, Jiffies};
use super::snapshot::Snapshot;
use crate::save::{FileKind, file};
use crate::time::JIFFIES_PER_SECOND;

/// A block is written this often, so a crash loses no more.
const BLOCK_LENGTH: Jiffies = JIFFIES_PER_SECOND as Jiffies;
/// A keyframe follows changes of this many times its size. So keyframes add little to the file, and a
/// seek has little to read, whether the room is busy or still.
const CHANGES_PER_KEYFRAME: usize = 16;

#[derive(Debug)]
pub(crate) struct Writer {
    snapshot: Snapshot,
    /// Those of the frame that has not ended.
    changes: Vec<Change>,
    /// Those of the block that has not been written.
    frames: Vec<Frame>,
    /// When the last block ended. `None` until the first keyframe.
    written_until: Option<Jiffies>,
    bytes_until_keyframe: usize,
    bytes: Vec<u8>,
}

impl Writer {
    pub fn new(schema: &Schema) -> Self {
        Self {
            snapshot: Snapshot::default(),
            changes: Vec::new(),
            frames: Vec::new(),
            written_until: None,
            bytes_until_keyframe: 0,
            bytes: file::start(FileKind::Recording, schema),
        }
    }

    /// The room, with all the changes so far.
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn push(&mut self, change: Change) {
        self.snapshot.apply(&change);
        self.changes.push(change);
    }

    /// Dates the changes since the last call. Those before the first call are what the recording starts with.
    pub fn end_frame(&mut self, time: Jiffies) {
        let Some(written_until) = self.written_until else {
            self.changes.retain(|change| matches!(change, Change::Event { .. }));
            return self.write_keyframe(time);
        };
        if time - written_until >= BLOCK_LENGTH {
            self.flush(time);
        } else if !self.changes.is_empty() {
            self.frames.push(Frame { time, changes: std::mem::take(&mut self.changes) });
        }
    }

    /// Like [`Self::end_frame`] after the first, but writes all that is left.
    pub fn flush(&mut self, time: Jiffies) {
        self.frames.push(Frame { time, changes: std::mem::take(&mut self.changes) });
        let frames = std::mem::take(&mut self.frames);
        let size = self.write(frames, false, time);
        self.bytes_until_keyframe = self.bytes_until_keyframe.saturating_sub(size);
        if self.bytes_until_keyframe == 0 {
            self.write_keyframe(time);
        }
    }

    /// What has been written since the last call. It ends with a whole block.
    pub fn take_bytes(&mut self) -> Vec<u8> {
        if self.written_until.is_some() { std::mem::take(&mut self.bytes) } else { Vec::new() }
    }

    fn write_keyframe(&mut self, time: Jiffies) {
        let size = self.write(vec![Frame { time, changes: self.snapshot.changes() }], true, time);
        self.bytes_until_keyframe = CHANGES_PER_KEYFRAME * size;
    }

    /// Returns the block's size.
    fn write(&mut self, frames: Vec<Frame>, is_keyframe: bool, until: Jiffies) -> usize {
        let (start, before) =
            (self.written_until.replace(until).unwrap_or(until), self.bytes.len());
        let mut block = Block { start, is_keyframe, frames };
        block.for_each_time(|time| *time -= start);
        file::append(&mut self.bytes, &block);
        self.bytes.len() - before
    }
}
