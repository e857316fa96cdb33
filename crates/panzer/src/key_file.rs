//! The files that hold a server's identity.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use panzer_schema::decode_text;
use panzer_transport::Identity;

use crate::Error;

/// A key file's first line is this and its version. A private key in PEM follows.
const HEADING: &str = "panzer key";
const VERSION: u16 = 1;
const LARGEST_FILE: u64 = 64 << 10;

/// The identity in a key file, which is made if there is none. One that exists is never written to.
pub(crate) fn open(path: &Path) -> Result<Identity, Error> {
    let shown = path.display();
    if path.symlink_metadata().is_err() {
        match create(path) {
            // Another server has just made it.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => made.map_err(|error| {
                Error::Invalid(format!("cannot make the key file {shown}: {error}"))
            })?,
        }
    }
    parse(&read(path, "key file")?).map_err(|fault| {
        Error::Invalid(format!(
            "cannot use the key file {shown}: {fault}. Restore it, or move it away to have a new key, \
             which old invites will not match"
        ))
    })
}

/// It appears whole or not at all, and on Unix only its owner can read it.
fn create(path: &Path) -> io::Result<()> {
    let key = Identity::new_key().map_err(io::Error::other)?;
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    write!(file, "{HEADING} {VERSION}\n{key}")?;
    file.as_file().sync_all()?;
    Ok(file.persist_noclobber(&path).map(drop)?)
}

fn parse(text: &str) -> Result<Identity, String> {
    match text.lines().find_map(|line| line.strip_prefix(HEADING)?.trim().parse().ok()) {
        Some(VERSION) => Identity::pinned(text),
        Some(other) => {
            Err(format!("it is of version {other}, and this release reads version {VERSION}"))
        }
        None => Err(format!("it does not start with the line \"{HEADING} {VERSION}\"")),
    }
}

/// A file's lines, without the white space that PEM has no place for.
pub(crate) fn read(path: &Path, what: &str) -> Result<String, Error> {
    let failed =
        |why: String| Error::Invalid(format!("cannot read the {what} {}: {why}", path.display()));
    let mut bytes = Vec::new();
    let size =
        File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
    if size.map_err(|error| failed(error.to_string()))? as u64 > LARGEST_FILE {
        return Err(failed(format!("it has over {LARGEST_FILE} bytes")));
    }
    Ok(decode_text(&bytes).split(['\r', '\n']).flat_map(|line| [line.trim(), "\n"]).collect())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Every release must open this, and find the same key. It guards nothing.
    const VERSION_1: &str = include_str!("../tests/released/server.key");

    fn opened(contents: &[u8]) -> Result<String, String> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.key");
        fs::write(&path, contents).unwrap();
        let pin = open(&path).map(|it| it.pin().code().to_string()).map_err(|it| it.to_string());
        assert_eq!(fs::read(&path).unwrap(), contents);
        pin
    }

    #[test]
    fn a_missing_file_is_made_once_for_its_owner_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/é.key");
        assert_eq!(open(&path).unwrap().pin(), open(&path).unwrap().pin());
        assert_eq!(fs::read_dir(folder.path().join("new")).unwrap().count(), 1);
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
    }

    #[test]
    fn version_1_reads_the_same_however_it_was_saved() {
        let utf16 =
            format!("\u{feff}{VERSION_1}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [
            VERSION_1.into(),
            VERSION_1.trim_end().into(),
            format!("\u{feff}\n{}", VERSION_1.replace('\n', " \r\n  ")).into_bytes(),
            VERSION_1.replace('\n', "\r").into_bytes(),
            utf16,
        ] {
            assert_eq!(opened(&saved).unwrap(), "BXRH57CT1A");
        }
    }

    #[test]
    fn a_damaged_file_is_named_with_its_fault_and_left_as_it_is() {
        let mut flipped = VERSION_1.as_bytes().to_vec();
        flipped[120] = if flipped[120] == b'A' { b'B' } else { b'A' };
        for (contents, fault) in [
            (&b""[..], "does not start"),
            (&VERSION_1.as_bytes()[..150], "no whole private key"),
            (&flipped, "not a whole P-256 key"),
            (VERSION_1.replace("key 1", "key 2").as_bytes(), "version 2"),
            (&vec![b' '; 70_000], "over 65536 bytes"),
        ] {
            let error = opened(contents).unwrap_err();
            assert!(error.contains(fault) && error.contains("a.key"), "{error}");
        }
    }
}
