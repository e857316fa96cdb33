//! Finding the native libraries that go into a game.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::{env, fs};

use object::{Architecture, BinaryFormat, Object};

use crate::outcome::Failure;

/// What each platform calls the library.
pub const FILE_NAMES: [&str; 3] = ["panzer.dll", "libpanzer.dylib", "libpanzer.so"];
/// Those that a release has, by LuaJIT's names for them.
pub const PLATFORMS: [&str; 5] =
    ["windows-x64", "osx-arm64", "osx-x64", "linux-x64", "linux-arm64"];
/// A debug build is well under this.
const LARGEST: u64 = 256 << 20;

/// A library, known by what is in it and not by where it was found.
pub struct Library {
    pub platform: String,
    pub file_name: &'static str,
    pub bytes: Vec<u8>,
}

impl Library {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let refuse = |why: &dyn std::fmt::Display| {
            Failure::Input(format!("cannot use the library {}: {why}", path.display()))
        };
        if path.metadata().map_err(|error| refuse(&error))?.len() > LARGEST {
            return Err(refuse(&"it is over 256 MiB"));
        }
        let bytes = fs::read(path).map_err(|error| refuse(&error))?;
        let file = object::File::parse(&*bytes).map_err(|error| refuse(&error))?;
        let (system, file_name) = match file.format() {
            BinaryFormat::Pe => ("windows", FILE_NAMES[0]),
            BinaryFormat::MachO => ("osx", FILE_NAMES[1]),
            _ => ("linux", FILE_NAMES[2]),
        };
        let processor = match file.architecture() {
            Architecture::X86_64 => "x64",
            Architecture::Aarch64 => "arm64",
            Architecture::I386 => "x86",
            Architecture::Arm => "arm",
            other => return Err(refuse(&format!("LÖVE does not run on {other:?}"))),
        };
        Ok(Self { platform: format!("{system}-{processor}"), file_name, bytes })
    }
}

/// The libraries in a folder, and in the folders just below it.
pub fn all_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(folder).max_depth(2).follow_links(true).sort_by_file_name();
    let is_library =
        |entry: &walkdir::DirEntry| FILE_NAMES.iter().any(|name| entry.file_name() == *name);
    entries.into_iter().flatten().filter(is_library).map(walkdir::DirEntry::into_path)
}

/// Where a release keeps every platform's library, if this program is in one.
pub fn release_folder() -> PathBuf {
    program().with_file_name("../platforms")
}

/// What this machine calls the library.
pub fn own_name() -> String {
    format!("{DLL_PREFIX}panzer{DLL_SUFFIX}")
}

/// This machine's library: where `PANZER_LIBRARY` says, or else beside this program, in a release's
/// `lib`, or in the checkout that this program was installed from.
pub fn own() -> Result<Option<PathBuf>, Failure> {
    let name = own_name();
    if let Some(chosen) = env::var_os("PANZER_LIBRARY").filter(|chosen| !chosen.is_empty()) {
        let chosen = PathBuf::from(chosen);
        let missing = format!("PANZER_LIBRARY is {}, but {name} is not there", chosen.display());
        let found = [chosen.join(name), chosen].into_iter().find(|path| path.is_file());
        return found.map(Some).ok_or(Failure::Input(missing));
    }
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/release");
    let folders = [program().with_file_name(""), program().with_file_name("../lib"), checkout];
    Ok(folders.into_iter().map(|folder| folder.join(&name)).find(|path| path.is_file()))
}

fn program() -> PathBuf {
    env::current_exe().and_then(fs::canonicalize).unwrap_or_default()
}
