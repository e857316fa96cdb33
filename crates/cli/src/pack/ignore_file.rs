//! A game's `.panzerignore`, which has the syntax of `.gitignore`.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use panzer::internal::schema::decode_text;

const NAME: &str = ".panzerignore";
pub const REASON: &str = ".panzerignore names it";
const MAX_BYTES: u64 = 1 << 20;

pub struct IgnoreFile {
    patterns: Gitignore,
    /// The paths that follow a `!`, in lower case.
    wanted: HashSet<String>,
}

impl IgnoreFile {
    /// A game need not have one.
    pub fn of(game: &Path) -> io::Result<Self> {
        let path = game.join(NAME);
        let read = || match path.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::parse(""),
            Ok(found) if found.len() > MAX_BYTES => Err(io::Error::other("it is over 1 MiB")),
            _ => Self::parse(&decode_text(&std::fs::read(&path)?)),
        };
        read().map_err(|error| io::Error::other(format!("{NAME}: {error}")))
    }

    fn parse(text: &str) -> io::Result<Self> {
        let (mut patterns, mut wanted) = (GitignoreBuilder::new(""), HashSet::new());
        patterns.case_insensitive(true).map_err(io::Error::other)?;
        for (index, line) in text.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
            // People write paths as their system shows them.
            let line = line.trim().replace('\\', "/");
            let (sign, pattern) = line.split_at(usize::from(line.starts_with('!')));
            let pattern = pattern.trim_start();
            let pattern = if pattern.starts_with("./") { &pattern[1..] } else { pattern };
            if !sign.is_empty() {
                wanted.insert(pattern.trim_matches('/').to_lowercase());
            }
            patterns
                .add_line(None, &format!("{sign}{pattern}"))
                .map_err(|error| io::Error::other(format!("line {}: {error}", index + 1)))?;
        }
        Ok(Self { patterns: patterns.build().map_err(io::Error::other)?, wanted })
    }

    pub fn covers(&self, name: &str, is_folder: bool) -> bool {
        self.patterns.matched(name, is_folder).is_ignore()
    }

    /// Whether a line is `!` and this very path. A pattern such as `!*.txt` only undoes earlier
    /// lines, so that it cannot let a secret in.
    pub fn insists_on(&self, name: &str) -> bool {
        self.wanted.contains(&name.to_lowercase())
    }
}
