//! The files that a server writes as it runs. They hold secrets, so only their owner can read them.

mod recordings;
mod state;
mod writer_thread;

use std::fs::{DirBuilder, File};
use std::io::{self, Read};
use std::path::Path;

use panzer_core::save::FileKind;

pub(crate) use self::recordings::RecordingFiles;
pub(crate) use self::state::StateFolder;
use crate::Error;

/// Reads a save, a recording or a state. One that is foreign or too large is refused unread.
pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(FileKind::HEADING as u64).read_to_end(&mut bytes)?;
    FileKind::of(&bytes)?.check_size(file.metadata()?.len())?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens a file for writing, which is made if need be. It fails if the file has anything in it.
fn open_empty(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.append(true).create(true).open(path)?;
    let metadata = file.metadata()?;
    if metadata.len() > 0 {
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, "it exists, and is not replaced"));
    }
    #[cfg(unix)]
    if metadata.is_file() {
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    }
    Ok(file)
}

/// The same error, with what was being done.
fn explain(what: &str, path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot {what} {}: {error}", path.display()))
}
