//! Which of a game's files go into its pack.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::ignore_file::{self, IgnoreFile};
use super::private;
use crate::libraries::FILE_NAMES;
use crate::outcome::Failure;

/// What a zip file holds without its 64-bit extensions, with room for the module and the libraries.
const MAX_FILES: usize = 65_000;
const MAX_BYTES: u64 = 3 << 30;
const BROKEN_LINK: &str = "it is a link that leads nowhere, or in a circle";

#[derive(Default)]
pub struct Contents {
    /// Each file's name in the pack, and where it is now.
    pub files: Vec<(String, PathBuf)>,
    /// The folder in which the game looks for the Lua module.
    pub module: Option<String>,
    /// Whether that folder's files are among `files`.
    pub has_module: bool,
    /// The native libraries among its files, which go in by their platforms.
    pub libraries: Vec<PathBuf>,
    /// The name of each file or folder that is left out, and why.
    pub left_out: Vec<(String, &'static str)>,
}

/// What becomes of one file or folder.
enum Choice {
    Pack,
    /// Nobody expects it in a pack.
    Skip,
    /// It is left out, and listed with this reason.
    Report(&'static str),
}

impl Contents {
    /// All of a game's folder but what is not for players.
    pub fn of(game: &Path) -> Result<Self, Failure> {
        Self::read(game)
            .map_err(|why| Failure::Input(format!("cannot pack {}: {why}", game.display())))
    }

    fn read(game: &Path) -> io::Result<Self> {
        if !game.join("main.lua").is_file() {
            return Err(io::Error::other("it has no main.lua. Give the game's folder"));
        }
        let root = game.canonicalize()?;
        let ignored = IgnoreFile::of(&root)?;
        let (mut contents, mut bytes) = (Self::default(), 0);
        let mut walk =
            WalkDir::new(game).follow_links(true).sort_by_file_name().min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                // An editor's lock file may be a link to nowhere.
                Err(error) if error.path().is_some_and(is_hidden) => continue,
                Err(ref error)
                    if let Some(link) = error.path().filter(|path| path.is_symlink()) =>
                {
                    contents.left_out.push((name_in_pack(game, link)?, BROKEN_LINK));
                    continue;
                }
                entry => entry.map_err(io::Error::other)?,
            };
            let name = name_in_pack(game, entry.path())?;
            let choice = choose(&root, &ignored, &entry, &name)
                .map_err(|error| io::Error::other(format!("{name}: {error}")))?;
            if entry.file_type().is_dir() && !matches!(choice, Choice::Pack) {
                walk.skip_current_dir();
            }
            match choice {
                Choice::Pack if entry.file_type().is_file() => {
                    bytes += entry.metadata()?.len();
                    contents.add(name, entry.path());
                }
                Choice::Pack | Choice::Skip => {}
                Choice::Report(why) => contents.leave_out(name, entry.path(), why)?,
            }
            if contents.files.len() > MAX_FILES || bytes > MAX_BYTES {
                let limit = format!("a pack holds at most {MAX_FILES} files and 3 GiB");
                return Err(io::Error::other(limit));
            }
        }
        Ok(contents)
    }

    fn add(&mut self, name: String, path: &Path) {
        if is_library(path) {
            self.libraries.push(path.into());
            return;
        }
        if let Some(folder) = name.strip_suffix("/declarations.lua")
            && !self.has_module
            && path.parent().is_some_and(is_module)
        {
            (self.module, self.has_module) = (Some(folder.into()), true);
        }
        self.files.push((name, path.into()));
    }

    fn leave_out(&mut self, name: String, path: &Path, why: &'static str) -> io::Result<()> {
        if name == "main.lua" {
            return Err(io::Error::other(format!("its main.lua would be left out: {why}")));
        }
        if is_module(path) {
            // The command's own copy takes its place, so the game misses nothing.
            self.module.get_or_insert(name);
        } else {
            self.left_out.push((name, why));
        }
        Ok(())
    }
}

fn choose(root: &Path, ignored: &IgnoreFile, entry: &DirEntry, name: &str) -> io::Result<Choice> {
    let (path, is_file) = (entry.path(), entry.file_type().is_file());
    if ignored.insists_on(name) {
        return Ok(Choice::Pack);
    }
    let real = path.canonicalize()?;
    let target = real.strip_prefix(root).ok();
    if [Some(Path::new(name)), target].into_iter().flatten().any(|it| ignored.covers(it, !is_file))
    {
        return Ok(Choice::Report(ignore_file::REASON));
    }
    // Only the link itself is judged, so that one which the ignore file insists on goes in whole.
    if entry.path_is_symlink() && !is_hidden(path) {
        let Some(target) = target else {
            return Ok(Choice::Report("it links to something outside the game's folder"));
        };
        if target.ancestors().any(is_hidden) {
            return Ok(Choice::Report("it links to something hidden"));
        }
    }
    // The library can read keys, and so has the words that they start with.
    if is_file
        && !is_library(path)
        && let Some(why) = private::reason(name, &real)?
    {
        return Ok(Choice::Report(why));
    }
    let is_pack = is_file && path.extension().is_some_and(|it| it.eq_ignore_ascii_case("love"));
    Ok(if is_pack || is_hidden(path) { Choice::Skip } else { Choice::Pack })
}

fn name_in_pack(game: &Path, path: &Path) -> io::Result<String> {
    let parts: Option<Vec<_>> =
        path.strip_prefix(game).unwrap_or(path).iter().map(|it| it.to_str()).collect();
    let not_text = || io::Error::other(format!("the name of {} is not UTF-8", path.display()));
    Ok(parts.ok_or_else(not_text)?.join("/"))
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn is_library(path: &Path) -> bool {
    FILE_NAMES.iter().any(|library| path.ends_with(library))
}

fn is_module(folder: &Path) -> bool {
    ["declarations.lua", "library.lua"].iter().all(|file| folder.join(file).is_file())
}
