//! The folder in which a server keeps its state.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::SystemTime;

use panzer_core::dropped::Dropped;
use panzer_core::save::Save;
use panzer_core::server::Server;
use panzer_core::time::Seconds;

use super::writer_thread::WriterThread;
use super::{create_folder, explain, open_empty};
use crate::{Error, Network};

/// With up to a second for the disk, a crash then loses at most five.
const SAVE_PERIOD: Seconds = 4.0;
const STATE: &str = "state";
/// Where the state is written, before that takes the place of the last.
const NEW_STATE: &str = "state.new";

pub(crate) struct StateFolder {
    path: PathBuf,
    network: Option<Network>,
    /// `None` until the first save.
    next_save: Option<Seconds>,
    writer: WriterThread,
    progress: Arc<Progress>,
    /// Keeps other servers out. It is dropped after the writer.
    _lock: File,
}

#[derive(Default)]
struct Progress {
    is_writing: AtomicBool,
    has_failed: AtomicBool,
    skipped: AtomicU64,
}

impl StateFolder {
    /// Takes a folder for this server alone, and reads any state in it.
    pub fn open(path: &Path, network: Option<Network>) -> Result<(Self, Option<Save>), Error> {
        let failed = |error: io::Error| explain("use the state folder", path, &error);
        let path = std::path::absolute(path).map_err(failed)?;
        let lock =
            create_folder(&path).and_then(|()| open_empty(&path.join("lock"))).map_err(failed)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => failed(io::Error::other("another server is using it")),
            TryLockError::Error(error) => failed(error),
        })?;
        let (writer, progress) = (WriterThread::new(network.is_some()), Arc::default());
        let folder = Self { path, network, next_save: None, writer, progress, _lock: lock };
        let file = folder.path.join(STATE);
        let state = match file.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            _ => Some(
                super::read(&file)
                    .and_then(|it| Save::read(&it))
                    .map_err(|it| folder.unusable(&it))?,
            ),
        };
        Ok((folder, state))
    }

    pub fn key_file(&self) -> PathBuf {
        self.path.join("key")
    }

    pub fn restore(&self, server: &mut Server, state: Save) -> Result<(), Error> {
        server.restore(state, self.wall_time()).map_err(|error| self.unusable(&error))
    }

    /// Saves if it is time. Call it ahead of each update, when the rules have handled the last.
    pub fn update(&mut self, server: &mut Server) {
        match self.next_save {
            // No client may be told anything before the disk has this run's number and ids.
            None => self.save_and_wait(server),
            Some(due) if server.now() < due => {}
            Some(_) if self.progress.is_writing.load(Ordering::Acquire) => {
                self.progress.skipped.fetch_add(1, Ordering::Relaxed);
                self.next_save = Some(server.now() + 1.0);
            }
            Some(_) => self.save(server),
        }
        server.dropped().set(Dropped::SAVES, self.progress.skipped.load(Ordering::Relaxed));
    }

    pub fn save_and_wait(&mut self, server: &Server) {
        self.save(server);
        self.writer.finish();
    }

    /// Whether the last save could not be written.
    pub fn has_failed(&self) -> bool {
        self.progress.has_failed.load(Ordering::Relaxed)
    }

    fn save(&mut self, server: &Server) {
        self.next_save = Some(server.now() + SAVE_PERIOD);
        let (state, folder, progress) =
            (server.state(self.wall_time()), self.path.clone(), self.progress.clone());
        progress.is_writing.store(true, Ordering::Release);
        self.writer.run(move || {
            let written =
                state.to_bytes().and_then(|bytes| Ok(replace(&folder, &bytes, || Ok(()))?));
            if let Err(error) = &written {
                // What has been written of it would only keep a full disk full.
                fs::remove_file(folder.join(NEW_STATE)).ok();
                progress.skipped.fetch_add(1, Ordering::Relaxed);
                let (folder, error) = (folder.display().to_string(), error.to_string());
                tracing::error!(folder, error, "cannot save the state, so the last save stays");
            }
            progress.has_failed.store(written.is_err(), Ordering::Relaxed);
            progress.is_writing.store(false, Ordering::Release);
        });
    }

    fn wall_time(&self) -> Seconds {
        let real = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        self.network.as_ref().map_or_else(real, Network::time).as_secs_f64()
    }

    fn unusable(&self, error: &Error) -> Error {
        Error::Invalid(format!(
            "cannot carry on from {}: {error}. It is left as it is. To start afresh, move it away",
            self.path.join(STATE).display()
        ))
    }
}

/// Replaces the state, so that whenever the process or the machine dies, the folder has the old one or the
/// new one, whole. A test dies in `between_steps`.
fn replace(
    folder: &Path,
    bytes: &[u8],
    mut between_steps: impl FnMut() -> io::Result<()>,
) -> io::Result<()> {
    let new = folder.join(NEW_STATE);
    fs::remove_file(&new).ok();
    between_steps()?;
    let mut file = open_empty(&new)?;
    for chunk in bytes.chunks(1 << 16) {
        between_steps()?;
        file.write_all(chunk)?;
    }
    between_steps()?;
    file.sync_all()?;
    between_steps()?;
    fs::rename(&new, folder.join(STATE))?;
    between_steps()?;
    #[cfg(unix)]
    File::open(folder)?.sync_all()?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(24))]

        #[test]
        fn a_writer_that_dies_at_any_step_leaves_the_old_state_or_the_new(
            writes in prop::collection::vec((1..200_000usize, 0..10u32), 1..8),
        ) {
            let folder = tempfile::tempdir().unwrap();
            let mut last = None;
            for (serial, (size, mut steps_left)) in writes.into_iter().enumerate() {
                let bytes = vec![serial as u8; size];
                let outcome = replace(folder.path(), &bytes, || {
                    steps_left = steps_left.checked_sub(1).ok_or(ErrorKind::Interrupted)?;
                    Ok(())
                });
                let found = fs::read(folder.path().join(STATE)).ok();
                prop_assert!(found.as_ref() == Some(&bytes) || (outcome.is_err() && found == last));
                last = found;
            }
        }
    }
}
