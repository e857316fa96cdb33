//! How players find a server: the flags, the log and the invite file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Server, ServerConfig};
use clap::builder::BoolishValueParser;
use panzer_schema::decode_text;
use panzer_transport::Target;

use super::limits::set;
use crate::Error;

/// How often to look whether the invite has changed.
const PERIOD: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
#[group(id = "invites")]
#[command(next_help_heading = "Invites")]
pub struct Args {
    /// Keep the server's key here, so that its invite outlasts a restart. It is made if missing
    #[arg(long, env = "PANZER_KEY_FILE", value_name = "FILE")]
    key_file: Option<PathBuf>,

    /// An authority's certificate chain, in PEM, for the name in --public-address
    #[arg(long, env = "PANZER_CERT", value_name = "FILE", conflicts_with_all = ["key_file", "relay"])]
    #[arg(requires_all = ["cert_key", "public_address"])]
    cert: Option<PathBuf>,

    /// That certificate's private key, in PEM
    #[arg(long, env = "PANZER_CERT_KEY", value_name = "FILE", requires = "cert")]
    cert_key: Option<PathBuf>,

    /// What the invite names [default: this machine's address on its network]
    #[arg(long, env = "PANZER_PUBLIC_ADDRESS", value_name = "HOST:PORT")]
    public_address: Option<String>,

    /// Host through this `panzer relay` as well, for players who join by a code
    #[arg(long, env = "PANZER_RELAY", value_name = "HOST:PORT")]
    relay: Option<String>,

    /// Write the invite to this file, or with --relay the code, and again whenever it changes
    #[arg(long, env = "PANZER_INVITE_FILE", value_name = "FILE")]
    invite_file: Option<PathBuf>,

    /// The pages from which browsers may join, with commas between them [default: any]
    #[arg(long, env = "PANZER_ALLOWED_ORIGINS", value_name = "ORIGINS")]
    allowed_origins: Option<String>,

    /// Also take browsers at this TCP address, for those that cannot use UDP. Off loopback it needs --cert or --websocket-url
    #[arg(long, env = "PANZER_WEBSOCKET", value_name = "ADDR")]
    websocket: Option<String>,

    /// The URL that the invite gives for that, such as a TLS proxy's wss://game.example.com/play
    #[arg(long, env = "PANZER_WEBSOCKET_URL", value_name = "URL")]
    websocket_url: Option<String>,

    /// Refuse clients that come by a bare address, and tell them to use the invite
    #[arg(long, env = "PANZER_REQUIRE_ENCRYPTION", value_parser = BoolishValueParser::new())]
    pub require_encryption: bool,
}

impl Args {
    pub fn apply(&self, config: ServerConfig) -> ServerConfig {
        let config = set(config, self.key_file.clone(), ServerConfig::key_file);
        let config = set(config, self.cert.clone(), ServerConfig::cert);
        let config = set(config, self.cert_key.clone(), ServerConfig::cert_key);
        let config = set(config, self.public_address.clone(), ServerConfig::public_address);
        let config = set(config, self.allowed_origins.clone(), ServerConfig::allowed_origins);
        let config =
            set(config, self.require_encryption.then_some(true), ServerConfig::require_encryption);
        let config = set(config, self.websocket.clone(), ServerConfig::websocket);
        let config = set(config, self.websocket_url.clone(), ServerConfig::websocket_url);
        set(config, self.relay.clone(), ServerConfig::relay)
    }
}

/// Makes the invite and the code known, each time that they change.
pub struct InvitePublisher {
    file: Option<PathBuf>,
    is_relayed: bool,
    invite: Option<String>,
    code: Option<String>,
    due_at: Duration,
}

impl InvitePublisher {
    /// Takes away the invite of an earlier run, and finds out whether a new one can be written.
    pub fn new(args: &Args, config: &ServerConfig) -> Result<Self, Error> {
        if let Some(file) = &args.invite_file {
            clear(file).map_err(|error| Error::Invalid(unwritable(file, &error)))?;
        }
        let is_relayed =
            config.hosting.relay.as_ref().is_some_and(|relay| !relay.trim().is_empty());
        let file = args.invite_file.clone();
        Ok(Self { file, is_relayed, invite: None, code: None, due_at: Duration::ZERO })
    }

    pub fn update(&mut self, server: &Server) {
        if server.time() < self.due_at {
            return;
        }
        self.due_at = server.time() + PERIOD;
        let invite = server.invite();
        if self.invite.replace(invite.clone()).as_ref() != Some(&invite) {
            tracing::info!(%invite, "invite");
            self.file.iter().filter(|_| !self.is_relayed).for_each(|file| publish(file, &invite));
        }
        if let Some(code) = server.code().filter(|code| self.code.as_ref() != Some(code)) {
            tracing::info!(%code, "relayed");
            if let Some(file) = &self.file {
                publish(file, &code);
            }
            self.code = Some(code);
        }
    }
}

/// A temporary file that can replace `path` atomically, with the usual permissions.
pub fn file_beside(path: &Path) -> std::io::Result<tempfile::NamedTempFile> {
    let path = std::path::absolute(path)?;
    tempfile::Builder::new()
        .make_in(path.parent().unwrap_or(&path), |it| std::fs::File::create_new(it))
}

/// Removes the file only if it is empty or holds an invite, in case the user has named a key file
/// by mistake.
fn clear(file: &Path) -> io::Result<()> {
    if let Ok(found) = file.metadata() {
        let is_small = found.is_file() && found.len() < 4096;
        let old = is_small.then(|| std::fs::read(file).ok()).flatten();
        let is_ours = |text: &str| text.is_empty() || Target::is_invite_or_code(text);
        if !old.is_some_and(|old| is_ours(decode_text(&old).trim())) {
            return Err(io::Error::other("it holds something other than an invite"));
        }
        std::fs::remove_file(file)?;
    }
    file_beside(file).map(drop)
}

/// Whoever watches the file never sees half of it.
fn publish(file: &Path, text: &str) {
    let write = || {
        let mut temporary = file_beside(file)?;
        writeln!(temporary, "{text}")?;
        Ok(temporary.persist(file).map(drop)?)
    };
    if let Err(error) = write() {
        tracing::warn!("{}", unwritable(file, &error));
    }
}

fn unwritable(file: &Path, error: &io::Error) -> String {
    format!("cannot write the invite to {}: {error}", file.display())
}
