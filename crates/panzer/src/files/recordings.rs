//! Writes a server's recordings to their files.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use panzer_core::dropped::Dropped;
use panzer_core::save::FileKind;
use panzer_core::server::{Recorded, RecordingId, Server};

use super::writer_thread::WriterThread;
use super::{create_folder, explain, open_empty};
use crate::Error;

/// With more bytes than this waiting for the disk, a recording ends.
const MAX_WAITING: usize = 256 << 20;

pub(crate) struct RecordingFiles {
    /// Where every room is recorded, if anywhere.
    folder: Option<PathBuf>,
    open: BTreeMap<RecordingId, OpenRecording>,
    writer: WriterThread,
    waiting_bytes: Arc<AtomicUsize>,
}

#[derive(Default)]
struct OpenRecording {
    size: u64,
    file: Arc<RecordingFile>,
}

/// It is opened for each write, so that a thousand rooms do not need as many descriptors.
#[derive(Default)]
struct RecordingFile {
    path: OnceLock<PathBuf>,
    /// Why it has ended early. Nothing is written after that, so the file opens up to there.
    failure: OnceLock<String>,
}

impl RecordingFiles {
    pub fn new(folder: Option<&Path>, is_virtual: bool) -> Result<Self, Error> {
        let open = |path: &Path| {
            let made = create_folder(path).and_then(|()| std::path::absolute(path));
            made.map_err(|error| explain("record in", path, &error))
        };
        Ok(Self {
            folder: folder.map(open).transpose()?,
            open: BTreeMap::new(),
            writer: WriterThread::new(is_virtual),
            waiting_bytes: Arc::default(),
        })
    }

    pub fn record(&mut self, server: &mut Server, room: &str, path: &Path) -> Result<(), Error> {
        server.check_may_record(room)?;
        let made = open_empty(path).and_then(|_| std::path::absolute(path));
        let path = made.map_err(|error| explain("record to", path, &error))?;
        let file = Arc::new(RecordingFile { path: path.into(), ..Default::default() });
        self.open.insert(server.record(room)?, OpenRecording { size: 0, file });
        Ok(())
    }

    /// Passes what has been recorded to the disk, and ends the recordings that have failed.
    pub fn update(&mut self, server: &mut Server) {
        while let Some(recorded) = server.take_recorded() {
            match recorded {
                Recorded::Begun(id, room) => self.begin(id, room),
                Recorded::Bytes(id, bytes) => {
                    if !self.append(id, bytes) {
                        self.open.remove(&id);
                        server.abandon_recording(id);
                        server.dropped().add(Dropped::RECORDINGS, 1);
                    }
                }
                Recorded::Ended(id) => _ = self.open.remove(&id),
            }
        }
    }

    fn begin(&mut self, id: RecordingId, room: String) {
        let Some(folder) = self.folder.clone() else { return };
        let file = self.open.entry(id).or_default().file.clone();
        self.writer.run(move || match create_for(&folder, &room) {
            Ok(path) => _ = file.path.set(path),
            Err(error) => file.fail(explain("record in", &folder, &error).to_string()),
        });
    }

    /// Returns whether the recording goes on.
    fn append(&mut self, id: RecordingId, bytes: Vec<u8>) -> bool {
        let Some(OpenRecording { size, file }) = self.open.get_mut(&id) else { return true };
        *size += bytes.len() as u64;
        let is_behind = self.waiting_bytes.load(Ordering::Relaxed) > MAX_WAITING;
        let refusal = FileKind::Recording.check_size(*size).err().map(|error| error.to_string());
        let refusal = refusal.or(is_behind.then(|| "the disk is too slow".into()));
        let goes_on = refusal.is_none() && file.failure.get().is_none();

        let (file, waiting_bytes) = (file.clone(), self.waiting_bytes.clone());
        waiting_bytes.fetch_add(bytes.len(), Ordering::Relaxed);
        self.writer.run(move || {
            match (refusal, file.path.get().filter(|_| file.failure.get().is_none())) {
                (Some(why), _) => file.fail(why),
                (None, Some(path)) => {
                    let written = File::options()
                        .append(true)
                        .open(path)
                        .and_then(|mut it| it.write_all(&bytes));
                    written.unwrap_or_else(|error| file.fail(error.to_string()));
                }
                (None, None) => {}
            }
            waiting_bytes.fetch_sub(bytes.len(), Ordering::Relaxed);
        });
        goes_on
    }
}

impl RecordingFile {
    fn fail(&self, error: String) {
        if self.failure.set(error.clone()).is_ok() {
            let file = self.path.get().map(|path| path.display().to_string());
            tracing::error!(file, error, "a recording has ended early");
        }
    }
}

/// Makes a new file, named after the time and the room. A player may have chosen that name, so only
/// letters and digits are kept.
fn create_for(folder: &Path, room: &str) -> io::Result<PathBuf> {
    let room = room.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    for count in 1..10_000 {
        let path = folder.join(format!("{time}-{room}-{count}.recording"));
        if path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            return open_empty(&path).map(|_| path);
        }
    }
    Err(io::Error::other("no name is free"))
}
