//! The flags of a dedicated server.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;

use super::limits::{Limits, seconds, set};
use super::{access, console, invites};
use crate::ServerConfig;

/// The flags that [`Service::start`](super::Service::start) takes, for a program that has more of its own. Flatten it into a `clap` parser.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct ServiceArgs {
    #[command(flatten)]
    pub(super) server: ServerArgs,

    #[command(flatten)]
    pub(super) logs: console::Args,
}

impl std::fmt::Debug for ServiceArgs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ServiceArgs").finish_non_exhaustive()
    }
}

// The same without the flags for logs. clap would show a doc comment here as the command's description.
#[derive(clap::Args)]
#[allow(missing_docs)]
pub struct ServerArgs {
    /// Hold each join and change of room until the rules accept it, even while they have no handler for that
    #[arg(long, env = "PANZER_APPROVE_JOINS", value_parser = BoolishValueParser::new())]
    pub approve_joins: bool,

    /// Let clients list the rooms
    #[arg(long, env = "PANZER_LIST_ROOMS", value_parser = BoolishValueParser::new())]
    pub list_rooms: bool,

    /// The UDP address for clients. Port 0 takes any that is free
    #[arg(long, env = "PANZER_LISTEN", value_name = "ADDR", default_value = ":2809")]
    pub listen: String,

    /// The HTTP address of the live map, /metrics and /healthz, or `off` [default:
    /// 127.0.0.1:2810, or a free port if that is taken]
    #[arg(long, env = "PANZER_MONITOR", value_name = "ADDR|off")]
    pub monitor: Option<String>,

    /// Stop after this many seconds [default: at Ctrl-C or SIGTERM]
    #[arg(long, env = "PANZER_DURATION", value_name = "S", value_parser = seconds)]
    pub duration: Option<Duration>,

    /// At SIGTERM or Ctrl-C, open no more rooms, and give the matches up to this many seconds to finish
    #[arg(long, env = "PANZER_DRAIN", value_name = "S", value_parser = seconds)]
    pub drain: Option<Duration>,

    /// Keep the key and every room in this folder, and carry on from there. A stop then disconnects nobody
    #[arg(long, env = "PANZER_STATE", value_name = "DIR")]
    pub state: Option<PathBuf>,

    /// Record every room to a file in this folder
    #[arg(long, env = "PANZER_RECORD", value_name = "DIR")]
    pub record: Option<PathBuf>,

    /// Report to the Agones sidecar at AGONES_SDK_HTTP_PORT, and stop once the last client has left
    #[arg(long, env = "PANZER_AGONES", value_parser = BoolishValueParser::new())]
    pub agones: bool,

    #[command(flatten)]
    pub invites: invites::Args,

    #[command(flatten)]
    pub limits: Limits,

    #[command(flatten)]
    pub access: access::Args,
}

impl ServerArgs {
    /// Changes the settings for which a flag is given, but for access.
    pub(super) fn apply(&self, config: ServerConfig) -> ServerConfig {
        let config = set(config, self.approve_joins.then_some(true), ServerConfig::approve_joins);
        let config = set(config, self.list_rooms.then_some(true), ServerConfig::list_rooms);
        let config = set(config, self.state.as_ref(), ServerConfig::state);
        let config = set(config, self.record.as_ref(), ServerConfig::record);
        self.invites.apply(self.limits.apply(config))
    }
}
