//! Which rooms are being recorded. The core only makes the bytes, and its user writes them to files.

use std::collections::VecDeque;

use super::Server;
use super::keys::RoomKey;
use crate::Error;

/// One of a server's recordings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordingId(u64);

/// What the writer of the files must do.
#[derive(Debug)]
pub enum Recorded {
    /// The setting `records_all` has begun a recording of the room with this name.
    Begun(RecordingId, String),
    /// More of a recording.
    Bytes(RecordingId, Vec<u8>),
    /// A recording has all its bytes.
    Ended(RecordingId),
}

#[derive(Debug, Default)]
pub(super) struct Recordings {
    last: u64,
    output: VecDeque<Recorded>,
}

#[allow(missing_docs)]
impl Server {
    /// Fails unless a room could be recorded. One that is being recorded for `records_all` can be.
    pub fn check_may_record(&mut self, room: &str) -> Result<(), Error> {
        self.key_for_call(room).map(drop)
    }

    /// Any earlier recording of the room ends.
    pub fn record(&mut self, room: &str) -> Result<RecordingId, Error> {
        let key = self.key_for_call(room)?;
        self.end_recording(key);
        Ok(self.begin_recording(key))
    }

    /// Ends a recording that cannot be written.
    pub fn abandon_recording(&mut self, id: RecordingId) {
        for (_, room) in self.rooms.iter_mut().filter(|(_, room)| room.recording() == Some(id)) {
            room.stop_recording();
        }
    }

    pub fn end_recordings(&mut self) {
        for key in self.rooms.iter_mut().map(|(key, _)| key).collect::<Vec<_>>() {
            self.end_recording(key);
        }
    }

    pub fn take_recorded(&mut self) -> Option<Recorded> {
        self.recordings.output.pop_front()
    }
}

impl Server {
    /// Begins the recordings of the rooms that have just opened, and collects all that has been recorded.
    pub(super) fn update_recordings(&mut self) {
        for key in std::mem::take(&mut self.rooms.unrecorded) {
            if self.rooms.contains(key) && self.rooms[key].recording().is_none() {
                let id = self.begin_recording(key);
                self.recordings
                    .output
                    .push_back(Recorded::Begun(id, self.rooms[key].name().into()));
            }
        }
        if self.recordings.last > 0 {
            let recorded = self.rooms.iter_mut().filter_map(|(_, room)| room.take_recorded());
            self.recordings.output.extend(recorded.map(|(id, bytes)| Recorded::Bytes(id, bytes)));
        }
    }

    pub(super) fn end_recording(&mut self, key: RoomKey) {
        if let Some((id, bytes)) = self.rooms[key].stop_recording() {
            self.recordings.output.extend([Recorded::Bytes(id, bytes), Recorded::Ended(id)]);
        }
    }

    fn begin_recording(&mut self, key: RoomKey) -> RecordingId {
        self.recordings.last += 1;
        let id = RecordingId(self.recordings.last);
        self.rooms[key].start_recording(id);
        id
    }
}
