//! Passwords and token secrets, from a flag, the environment or a file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::token::issue_token_for;
use crate::{ClientConfig, ServerConfig};
use panzer_core::limits::MAX_CREDENTIAL;
use panzer_schema::decode_text;

use crate::Error;

/// Our own clients present their tokens at once.
const OWN_TOKEN_LIFETIME: Duration = Duration::from_secs(600);

/// The flags that protect a server, and that get bots into one.
#[derive(clap::Args)]
#[group(id = "access")]
#[command(next_help_heading = "Access")]
pub struct Args {
    /// The password that clients need. Other users of a machine can read flags, so prefer a file
    /// or the environment
    #[arg(long, env = "PANZER_PASSWORD", hide_env_values = true, value_name = "P")]
    #[arg(conflicts_with_all = ["password_file", "secret"], allow_hyphen_values = true)]
    password: Option<String>,

    /// A file that holds the password
    #[arg(long, env = "PANZER_PASSWORD_FILE", value_name = "FILE", conflicts_with = "secret")]
    password_file: Option<PathBuf>,

    #[command(flatten)]
    tokens: TokenArgs,
}

/// The flags that say how tokens are signed.
#[derive(clap::Args)]
pub struct TokenArgs {
    #[command(flatten)]
    secret: SecretArgs,

    /// The name that a token's `aud` claim must hold [default: it must have none]
    #[arg(long, env = "PANZER_TOKEN_AUDIENCE", value_name = "NAME", requires = "secret")]
    token_audience: Option<String>,
}

#[derive(clap::Args)]
#[group(id = "secret", multiple = false)]
struct SecretArgs {
    /// The secret that clients' tokens are signed with, of 32 bytes or more
    #[arg(long, env = "PANZER_TOKEN_SECRET", hide_env_values = true, value_name = "SECRET")]
    #[arg(allow_hyphen_values = true)]
    token_secret: Option<String>,

    /// A file that holds the token secret
    #[arg(long, env = "PANZER_TOKEN_SECRET_FILE", value_name = "FILE")]
    token_secret_file: Option<PathBuf>,
}

impl TokenArgs {
    /// The issuer, if a secret was given.
    pub fn read(&self) -> Result<Option<Issuer>, Error> {
        let SecretArgs { token_secret, token_secret_file } = &self.secret;
        let secret =
            given_or_read("token secret", token_secret.as_deref(), token_secret_file.as_deref())?;
        Ok(secret.map(|secret| Issuer { secret, audience: self.token_audience.clone() }))
    }
}

/// All that a server and its tokens must agree on.
#[derive(Clone)]
pub struct Issuer {
    secret: String,
    audience: Option<String>,
}

impl Issuer {
    /// Signs a token.
    pub fn issue(
        &self,
        player: &str,
        room: Option<&str>,
        lifetime: Duration,
    ) -> Result<String, Error> {
        issue_token_for(self.audience.as_deref(), self.secret.as_bytes(), player, room, lifetime)
    }
}

/// Who may join. It has no `Debug`, so it cannot end up in a log.
#[derive(Clone)]
#[allow(missing_docs)]
pub enum Access {
    Open,
    Password(String),
    Tokens(Issuer),
}

impl Access {
    /// Reads whichever secret the flags name.
    pub fn read(args: &Args) -> Result<Self, Error> {
        if let Some(issuer) = args.tokens.read()? {
            // A bad secret is reported now, so that `admit` cannot fail later.
            issuer.issue("", None, Duration::ZERO)?;
            return Ok(Self::Tokens(issuer));
        }
        let password =
            given_or_read("password", args.password.as_deref(), args.password_file.as_deref())?;
        Ok(password.map_or(Self::Open, Self::Password))
    }

    /// Makes a server ask for it.
    pub fn protect(&self, config: ServerConfig) -> ServerConfig {
        match self {
            Self::Open => config,
            Self::Password(password) => config.password(password),
            Self::Tokens(Issuer { secret, audience }) => {
                let config = config.token_secret(secret.as_bytes());
                audience.iter().fold(config, ServerConfig::token_audience)
            }
        }
    }

    /// Gives one of our own clients the password, or a token that names it `player`.
    pub fn admit(&self, config: ClientConfig, player: &str) -> ClientConfig {
        match self {
            Self::Open => config,
            Self::Password(password) => config.password(password),
            Self::Tokens(issuer) => config.token(
                issuer
                    .issue(player, None, OWN_TOKEN_LIFETIME)
                    .expect("the secret signed a token when it was read"),
            ),
        }
    }
}

/// White space stays in a secret, since the other end may have it too, but it is seldom meant.
fn given_or_read(
    what: &str,
    given: Option<&str>,
    file: Option<&Path>,
) -> Result<Option<String>, Error> {
    let read = |path: &Path| {
        read_secret(path).map_err(|why| {
            Error::Invalid(format!("cannot read a secret from {}: {why}", path.display()))
        })
    };
    let secret = file.map(read).transpose()?.or(given.map(String::from));
    if let Some(secret) = secret.as_deref().filter(|secret| secret.trim() != *secret) {
        let end = if secret.ends_with(char::is_whitespace) { "ends" } else { "starts" };
        let place = file.map(|path| format!(" in {}", path.display())).unwrap_or_default();
        tracing::warn!("the {what}{place} {end} with white space, which counts as part of it");
    }
    Ok(secret)
}

fn read_secret(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(4 * MAX_CREDENTIAL as u64).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    only_line(&bytes)
}

/// The one line of a file, however an editor or a shell saved it.
fn only_line(bytes: &[u8]) -> Result<String, String> {
    // Any other guess at an encoding could give a different secret from the backend's.
    if !matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) && str::from_utf8(bytes).is_err() {
        return Err("it is not UTF-8 or UTF-16 text".into());
    }
    let text = decode_text(bytes);
    let lines: Vec<_> = text.split(['\r', '\n']).filter(|line| !line.trim().is_empty()).collect();
    match lines[..] {
        [] => Err("it is empty".into()),
        [line] if line.len() > MAX_CREDENTIAL => Err(format!("it is over {MAX_CREDENTIAL} bytes")),
        [line] => Ok(line.into()),
        _ => Err("it has more than one line".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_reads_the_same_however_it_was_saved() {
        let saved = "\u{FEFF}sé same\r\n";
        let little: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = saved.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [
            "sé same".as_bytes(),
            "\n\t\nsé same\n  \r\n\n".as_bytes(),
            saved.as_bytes(),
            &little,
            &big,
        ] {
            assert_eq!(only_line(bytes).unwrap(), "sé same");
        }
    }

    #[test]
    fn a_file_that_is_not_one_line_of_text_is_refused_with_its_fault() {
        let long = [b'a'; MAX_CREDENTIAL + 1];
        for (bytes, fault) in
            [(&b"\n"[..], "empty"), (b"a\nb", "one line"), (b"\x80\x81", "text"), (&long, "over")]
        {
            assert!(only_line(bytes).unwrap_err().contains(fault), "{fault}");
        }
    }
}
