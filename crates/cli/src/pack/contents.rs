//! Which of a game's files go into its pack.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use panzer::internal::schema::decode_text;
use walkdir::{DirEntry, WalkDir};

use crate::libraries::FILE_NAMES;
use crate::outcome::Failure;

/// What a zip file holds without its 64-bit extensions, with room for the module and the libraries.
const MAX_FILES: usize = 65_000;
const MAX_BYTES: u64 = 3 << 30;
/// A key is looked for in this much of each file.
const KEY_REACH: u64 = 64 << 10;

#[derive(Default)]
pub struct Contents {
    /// Each file's name in the pack, and where it is now.
    pub files: Vec<(String, PathBuf)>,
    /// The folder of the game's own copy of the Lua module.
    pub module: Option<String>,
    /// The native libraries among its files, which go in by their platforms.
    pub libraries: Vec<PathBuf>,
    /// The files that are left out for holding a private key.
    pub keys: Vec<String>,
}

impl Contents {
    /// All but hidden files, earlier packs and private keys.
    pub fn of(game: &Path) -> Result<Self, Failure> {
        let refuse = |why: &dyn std::fmt::Display| {
            Failure::Input(format!("cannot pack {}: {why}", game.display()))
        };
        if !game.join("main.lua").is_file() {
            return Err(refuse(&"it has no main.lua. Give the game's folder"));
        }
        let (mut contents, mut bytes) = (Self::default(), 0);
        let walk = WalkDir::new(game).follow_links(true).sort_by_file_name().min_depth(1);
        for entry in walk.into_iter().filter_entry(is_wanted) {
            let entry = match entry {
                // An editor's lock file may be a link to nowhere.
                Err(error) if error.path().is_some_and(is_hidden) => continue,
                entry => entry.map_err(|error| refuse(&error))?,
            };
            if entry.file_type().is_file() {
                bytes += entry.metadata().map_err(|error| refuse(&error))?.len();
                contents
                    .add(game, entry.path())
                    .map_err(|error| refuse(&format!("{}: {error}", entry.path().display())))?;
            }
            if contents.files.len() > MAX_FILES || bytes > MAX_BYTES {
                return Err(refuse(&format!("a pack holds at most {MAX_FILES} files and 3 GiB")));
            }
        }
        Ok(contents)
    }

    fn add(&mut self, game: &Path, path: &Path) -> std::io::Result<()> {
        let parts: Option<Vec<_>> =
            path.strip_prefix(game).unwrap_or(path).iter().map(|it| it.to_str()).collect();
        let name = parts.ok_or_else(|| std::io::Error::other("its name is not UTF-8"))?.join("/");
        if FILE_NAMES.iter().any(|library| path.ends_with(library)) {
            self.libraries.push(path.into());
        } else if holds_a_key(path)? {
            self.keys.push(name);
        } else {
            let is_module = path.with_file_name("library.lua").is_file();
            let module = name.strip_suffix("/declarations.lua").filter(|_| is_module);
            self.module = self.module.take().or(module.map(str::to_owned));
            self.files.push((name, path.into()));
        }
        Ok(())
    }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn is_wanted(entry: &DirEntry) -> bool {
    let is_pack = entry.path().extension().is_some_and(|it| it.eq_ignore_ascii_case("love"));
    !(is_hidden(entry.path()) || (is_pack && entry.file_type().is_file()))
}

fn holds_a_key(path: &Path) -> std::io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(KEY_REACH).read_to_end(&mut start)?;
    let opens_a_key =
        |line: &str| line.starts_with("-----BEGIN ") && line.ends_with("PRIVATE KEY-----");
    let is_code = path.extension().is_some_and(|it| it == "lua");
    Ok(!is_code && decode_text(&start).lines().map(str::trim).any(opens_a_key))
}
