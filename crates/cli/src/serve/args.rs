//! The flags of `panzer serve`.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use panzer::ServerConfig;

use crate::{access, args, bots};

/// Run a server for a schema
#[derive(clap::Args)]
pub struct Args {
    /// A C header [default: the built-in tank schema]
    #[arg(env = "PANZER_SCHEMA")]
    pub schema: Option<PathBuf>,

    /// A Lua file that returns `function(server)`: the game's rules
    #[arg(long, env = "PANZER_RULES", value_name = "FILE")]
    pub rules: Option<PathBuf>,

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

    /// Also take plain ENet clients, which send the schema's @packet structs, on this UDP address
    #[arg(long, env = "PANZER_PLAIN", value_name = "ADDR")]
    pub plain: Option<String>,

    /// Let plain clients in although the server is protected. They have no credentials, so anyone
    /// who reaches their port can play
    #[arg(long, env = "PANZER_PLAIN_UNPROTECTED", value_parser = BoolishValueParser::new())]
    pub plain_unprotected: bool,

    /// Stop after this many seconds [default: at Ctrl-C or SIGTERM]
    #[arg(long, env = "PANZER_DURATION", value_name = "S", value_parser = args::seconds)]
    pub duration: Option<Duration>,

    /// Report to the Agones sidecar at AGONES_SDK_HTTP_PORT, and stop once the last client has left
    #[arg(long, env = "PANZER_AGONES", value_parser = BoolishValueParser::new())]
    pub agones: bool,

    /// Play this many bots on the server
    #[arg(long, env = "PANZER_BOTS", value_name = "N", default_value_t = 0)]
    #[arg(value_parser = bots::count_from(0), help_heading = "Bots")]
    pub bots: usize,

    #[command(flatten, next_help_heading = "Bots")]
    pub play: bots::Play,

    #[command(flatten)]
    pub invites: super::invites::Args,

    #[command(flatten)]
    pub limits: Limits,

    #[command(flatten)]
    pub access: access::Args,
}

/// What is not given keeps the library's default.
#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// How far a client sees, in the game's units [default: its whole room]
    #[arg(long, env = "PANZER_VIEW", value_name = "RADIUS")]
    view: Option<f64>,

    /// The most times a second that updates are sent to each client [default: 60]
    #[arg(long, env = "PANZER_FLUSH", value_name = "HZ")]
    flush: Option<f64>,

    /// The most bytes a second to each client [default: 64000]
    #[arg(long, env = "PANZER_BUDGET", value_name = "BYTES")]
    budget: Option<u32>,

    /// For how many seconds a silent client keeps its place [default: 10]
    #[arg(long, env = "PANZER_TIMEOUT", value_name = "S", value_parser = args::seconds)]
    timeout: Option<Duration>,

    /// The most clients in all rooms [default: 4000]
    #[arg(long, env = "PANZER_MAX_CLIENTS", value_name = "N")]
    max_clients: Option<usize>,

    /// The most clients in one room [default: all of them]
    #[arg(long, env = "PANZER_MAX_CLIENTS_PER_ROOM", value_name = "N")]
    max_clients_per_room: Option<usize>,

    /// The most rooms [default: 1024]
    #[arg(long, env = "PANZER_MAX_ROOMS", value_name = "N")]
    max_rooms: Option<usize>,

    /// The most entities that one client owns [default: 1024]
    #[arg(long, env = "PANZER_MAX_ENTITIES_PER_OWNER", value_name = "N")]
    max_entities_per_owner: Option<usize>,

    /// The most @authoritative entities with inputs that one client spawns or takes [default: 16]
    #[arg(long, env = "PANZER_MAX_CONTROLLED_PER_OWNER", value_name = "N")]
    max_controlled_per_owner: Option<usize>,

    /// The most persistent entities that clients make in one room [default: four times the most for one client]
    #[arg(long, env = "PANZER_MAX_PERSISTENT_PER_ROOM", value_name = "N")]
    max_persistent_per_room: Option<usize>,
}

impl Limits {
    /// The server checks the values when it binds.
    pub fn config(&self) -> ServerConfig {
        let config = set(ServerConfig::default(), self.view, ServerConfig::view_radius);
        let config = set(config, self.flush, ServerConfig::flush_hz);
        let config = set(config, self.budget, ServerConfig::budget_bytes_per_s);
        let config = set(config, self.timeout, ServerConfig::timeout);
        let config = set(config, self.max_clients, ServerConfig::max_clients);
        let config = set(config, self.max_clients_per_room, ServerConfig::max_clients_per_room);
        let config = set(config, self.max_rooms, ServerConfig::max_rooms);
        let config =
            set(config, self.max_persistent_per_room, ServerConfig::max_persistent_per_room);
        let config =
            set(config, self.max_controlled_per_owner, ServerConfig::max_controlled_per_owner);
        set(config, self.max_entities_per_owner, ServerConfig::max_entities_per_owner)
    }
}

/// Applies a setting if it was given.
pub fn set<T>(
    config: ServerConfig,
    value: Option<T>,
    setter: fn(ServerConfig, T) -> ServerConfig,
) -> ServerConfig {
    value.into_iter().fold(config, setter)
}
