//! Recognises the files that a developer keeps beside a game, and that players must not get.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use panzer::internal::schema::decode_text;
use panzer::internal::transport::Target;
use rustls_pki_types::PrivateKeyDer;

/// This much of each file is looked at.
const READ_LIMIT: u64 = 64 << 10;

const KEY_EXTENSIONS: &[&str] = &["key", "p12", "pfx", "p8", "jks", "keystore", "ppk"];
/// The kinds of file in which people keep a secret. With any other, the name is an asset's.
const NOTE_EXTENSIONS: &[&str] =
    &["", "txt", "text", "json", "yaml", "yml", "toml", "ini", "cfg", "conf", "bin", "hex"];
const BACKUP_EXTENSIONS: &[&str] = &["bak", "old", "orig", "backup"];
const SECRET_WORDS: &[&str] =
    &["secret", "password", "passwd", "passphrase", "token", "credential", "invite"];

/// Why the file at `path`, which the game calls `name`, is not for players.
pub fn reason(name: &str, path: &Path) -> io::Result<Option<&'static str>> {
    let mut start = Vec::new();
    File::open(path)?.take(READ_LIMIT).read_to_end(&mut start)?;
    let text = decode_text(&start);
    // The two differ if the file is a link.
    let names = [name, &path.file_name().unwrap_or_default().to_string_lossy()].map(Name::of);
    if names.iter().all(|name| name.extension == "lua") {
        return Ok(None);
    }
    let by_name = || names.iter().find_map(|name| name.reason(&text));
    Ok(reason_by_content(&start, text.trim()).or_else(by_name))
}

fn reason_by_content(bytes: &[u8], text: &str) -> Option<&'static str> {
    let opens_a_key = |rest: &str| {
        rest.split_once("-----").is_some_and(|(label, _)| label.contains("PRIVATE KEY"))
    };
    let is_hex = text.len() >= 64 && text.bytes().all(|it| it.is_ascii_hexdigit());
    let is_jwt = text.starts_with("eyJ") && text.split('.').count() == 3 && is_one_word(text);
    if text.split("-----BEGIN ").skip(1).any(opens_a_key) || PrivateKeyDer::try_from(bytes).is_ok()
    {
        Some("it holds a private key")
    } else if Target::is_invite_or_code(text) {
        Some("it holds an invite")
    } else if is_jwt || (is_hex && looks_random(text)) {
        Some("it holds what looks like a token or a secret")
    } else {
        None
    }
}

/// A map of tiles may be one line of digits too, but it is longer or repeats itself.
fn looks_random(hex: &str) -> bool {
    let repeats = hex.as_bytes().windows(2).filter(|pair| pair[0] == pair[1]).count();
    hex.len() <= 128 && repeats < hex.len() / 4
}

fn is_one_word(text: &str) -> bool {
    text.split_whitespace().count() == 1
}

/// A file's name, in lower case, less what a backup or a rotated log adds to its end.
struct Name {
    is_in_logs: bool,
    stem: String,
    extension: String,
}

impl Name {
    fn of(name: &str) -> Self {
        let name = name.to_lowercase();
        let (folders, file) = name.rsplit_once('/').unwrap_or(("", &name));
        let mut parts: Vec<_> = file.trim_end_matches('~').split('.').collect();
        let is_added =
            |it: &&str| BACKUP_EXTENSIONS.contains(it) || *it == "gz" || it.parse::<u32>().is_ok();
        while parts.len() > 1 && parts.last().is_some_and(is_added) {
            parts.pop();
        }
        let extension = if parts.len() > 1 { parts.pop().unwrap_or_default() } else { "" };
        Self {
            is_in_logs: folders.split('/').any(|folder| matches!(folder, "log" | "logs")),
            stem: parts.join("."),
            extension: extension.into(),
        }
    }

    fn reason(&self, text: &str) -> Option<&'static str> {
        let extension = self.extension.as_str();
        let is_note = NOTE_EXTENSIONS.contains(&extension);
        let words: Vec<_> = self
            .stem
            .split(|it: char| !it.is_alphabetic())
            .map(|word| word.strip_suffix('s').unwrap_or(word))
            .filter(|word| !word.is_empty())
            .collect();
        let is_secret = |word: &&str| SECRET_WORDS.iter().any(|it| word.ends_with(it));
        // `token_secret.txt` is a secret. `secret_level.txt` is a level, unless it is one word.
        let names_a_secret = words.last().is_some_and(is_secret)
            || (is_one_word(text) && words.iter().any(|it| is_secret(it) || *it == "key"));
        let is_log = extension == "log"
            || (extension, self.stem.as_str()) == ("out", "nohup")
            || (is_note && (self.is_in_logs || words.last() == Some(&"log")));
        if extension == "env" || self.stem == ".env" {
            Some("it holds environment variables")
        } else if KEY_EXTENSIONS.contains(&extension) {
            Some("it is named like a private key")
        } else if is_note && names_a_secret {
            Some("it is named like a secret")
        } else if is_log {
            Some("it is a log")
        } else {
            None
        }
    }
}
