//! The flags for a server's limits.

use std::time::Duration;

use crate::ServerConfig;

/// What is not given stays as the program has it.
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
    #[arg(long, env = "PANZER_TIMEOUT", value_name = "S", value_parser = seconds)]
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

    /// Tell clients whose schema is of a lower version to update [default: 1]
    #[arg(long, env = "PANZER_OLDEST_SCHEMA", value_name = "N")]
    oldest_schema: Option<usize>,
}

impl Limits {
    /// The server checks the values when it binds.
    pub fn apply(&self, config: ServerConfig) -> ServerConfig {
        let config = set(config, self.view, ServerConfig::view_radius);
        let config = set(config, self.flush, ServerConfig::flush_hz);
        let config = set(config, self.budget, ServerConfig::budget_bytes_per_s);
        let config = set(config, self.timeout, ServerConfig::timeout);
        let config = set(config, self.max_clients, ServerConfig::max_clients);
        let config = set(config, self.max_clients_per_room, ServerConfig::max_clients_per_room);
        let config = set(config, self.oldest_schema, ServerConfig::oldest_schema);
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

/// Parses a number of seconds.
pub fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.trim().parse().ok().and_then(|s| Duration::try_from_secs_f64(s).ok());
    duration.ok_or_else(|| "give a number of seconds, such as 30 or 0.5".into())
}
