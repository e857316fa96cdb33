//! A game's `.panzerignore`, which has the syntax of `.gitignore`.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use panzer::internal::schema::decode_text;

/// Notepad adds the ending.
const NAMES: [&str; 2] = [".panzerignore", ".panzerignore.txt"];
pub const REASON: &str = ".panzerignore names it";
const MAX_BYTES: u64 = 1 << 20;

pub struct IgnoreFile {
    patterns: Gitignore,
    /// The paths that follow a `!`, in lower case.
    wanted: HashSet<String>,
}

impl IgnoreFile {
    /// A game need not have one. `root` is its folder's whole path.
    pub fn of(root: &Path) -> io::Result<Self> {
        let read = || {
            let mut text = String::new();
            for path in NAMES.iter().map(|name| root.join(name)).filter(|path| path.exists()) {
                if path.metadata()?.len() > MAX_BYTES {
                    return Err(io::Error::other("it is over 1 MiB"));
                }
                text = text + &decode_text(&std::fs::read(path)?) + "\n";
            }
            Self::parse(&text, root)
        };
        read().map_err(|error| io::Error::other(format!("{}: {error}", NAMES[0])))
    }

    fn parse(text: &str, root: &Path) -> io::Result<Self> {
        let (mut patterns, mut wanted) = (GitignoreBuilder::new(""), HashSet::new());
        let root = root.to_string_lossy().replace('\\', "/").to_lowercase();
        let root = format!("{}/", root.trim_start_matches("//?/"));
        for (index, line) in text.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
            // People write paths as their system shows or copies them.
            let line = line.trim().replace('\\', "/").replace('"', "").to_lowercase();
            let (sign, pattern) = line.split_at(usize::from(line.starts_with('!')));
            let pattern = pattern.trim();
            let from_root = pattern.strip_prefix("./").or(pattern.strip_prefix(&root));
            let pattern = from_root.map_or(pattern.into(), |rest| format!("/{rest}"));
            if !sign.is_empty() {
                wanted.insert(pattern.trim_matches('/').to_owned());
            }
            patterns
                .add_line(None, &format!("{sign}{pattern}"))
                .map_err(|error| io::Error::other(format!("line {}: {error}", index + 1)))?;
        }
        Ok(Self { patterns: patterns.build().map_err(io::Error::other)?, wanted })
    }

    /// `path` is from the game's folder.
    pub fn covers(&self, path: &Path, is_folder: bool) -> bool {
        let path = path.to_string_lossy().to_lowercase();
        self.patterns.matched_path_or_any_parents(path, is_folder).is_ignore()
    }

    /// Whether a line is `!` and this very path. A pattern such as `!*.txt` only undoes earlier
    /// lines, so that it cannot let a secret in.
    pub fn insists_on(&self, name: &str) -> bool {
        self.wanted.contains(&name.to_lowercase())
    }
}
