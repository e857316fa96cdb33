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
    &["", "txt", "md", "json", "yaml", "yml", "toml", "ini", "cfg", "conf", "bin", "hex"];
const BACKUP_EXTENSIONS: &[&str] = &["bak", "old", "orig", "backup", "local"];
const SECRET_WORDS: &[&str] =
    &["secret", "password", "passwd", "passphrase", "token", "credential", "invite"];
/// These name a secret only if the file is one word.
const SHORT_WORDS: &[&str] = &["key", "pass", "pw", "pwd"];
/// What a script says that gives `panzer serve` a secret.
const SECRET_SETTINGS: &[&str] = &[
    "--password ",
    "--password=",
    "--token-secret ",
    "--token-secret=",
    "PANZER_PASSWORD=",
    "PANZER_TOKEN_SECRET=",
];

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
    let is_jwt = |word: &str| word.starts_with("eyJ") && word.contains(".eyJ");
    let has_jwt = text.split(|it: char| it.is_whitespace() || "\"'=".contains(it)).any(is_jwt);
    let is_servers_log =
        ["invite=panzer://", "\"message\":\"invite\""].iter().any(|it| text.contains(it));
    if text.split("-----BEGIN ").skip(1).any(opens_a_key) || PrivateKeyDer::try_from(bytes).is_ok()
    {
        Some("it holds a private key")
    } else if Target::is_invite_or_code(text) || is_servers_log {
        Some("it holds an invite")
    } else if has_jwt || looks_random(text) || SECRET_SETTINGS.iter().any(|it| text.contains(it)) {
        Some("it holds what looks like a password, a token or a secret")
    } else {
        None
    }
}

/// Whether it is 32 to 64 random bytes in hex or base 64. A map of tiles may be one line of digits
/// too, but it repeats itself.
fn looks_random(text: &str) -> bool {
    let is_hex = text.len() >= 64 && text.bytes().all(|it| it.is_ascii_hexdigit());
    let is_base_64 = text.len() >= 44
        && text.ends_with('=')
        && text.bytes().all(|it| it.is_ascii_alphanumeric() || b"+/=\r\n".contains(&it));
    let repeats = text.as_bytes().windows(2).filter(|pair| pair[0] == pair[1]).count();
    (is_hex || is_base_64) && text.len() <= 128 && repeats < text.len() / 4
}

fn is_one_word(text: &str) -> bool {
    text.split_whitespace().count() == 1
}

/// A file's name, in lower case, less what a backup or a rotated log adds to its end.
struct Name {
    folders: String,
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
        Self { folders: folders.into(), stem: parts.join("."), extension: extension.into() }
    }

    fn is_in(&self, names: &[&str]) -> bool {
        self.folders.split('/').any(|folder| names.contains(&folder))
    }

    fn reason(&self, text: &str) -> Option<&'static str> {
        let extension = self.extension.as_str();
        let is_note = NOTE_EXTENSIONS.contains(&extension);
        let words: Vec<_> = self
            .stem
            .split(|it: char| !it.is_alphabetic())
            .map(|word| word.strip_suffix('s').filter(|it| !it.ends_with('s')).unwrap_or(word))
            .filter(|word| !word.is_empty())
            .collect();
        let is_secret = |word: &&str| SECRET_WORDS.iter().any(|it| word.ends_with(it));
        // `token_secret.txt` is a secret. `secret_level.txt` is a level, unless it is one word.
        let names_a_secret = words.last().is_some_and(is_secret)
            || (is_one_word(text)
                && words.iter().any(|it| is_secret(it) || SHORT_WORDS.contains(it)))
            || (is_one_word(text) && self.is_in(&["secret", "secrets"]));
        let is_log = extension == "log"
            || (extension, self.stem.as_str()) == ("out", "nohup")
            || (is_note && (self.is_in(&["log", "logs"]) || words.last() == Some(&"log")));
        if extension == "env" || self.stem == ".env" || (self.stem == "env" && extension.is_empty())
        {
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
