//! A server's settings, with their defaults and their ranges. `panzer::ServerConfig` explains each.

use panzer_schema::Schema;

use crate::Error;
use crate::checks::{DEFAULT_TIMEOUT, check_range, check_timeout};
use crate::limits::{MAX_CLIENTS, MAX_IN_VIEW, MAX_MAGNITUDE};
use crate::time::Seconds;

/// A server's settings.
#[derive(Debug, Clone)]
#[allow(missing_docs)]
pub struct Settings {
    pub flush_hz: f64,
    pub view_radius: Option<f64>,
    pub budget_bytes_per_s: u32,
    pub timeout: Seconds,
    pub max_clients: usize,
    pub max_rooms: usize,
    pub max_clients_per_room: Option<usize>,
    pub max_entities_per_owner: usize,
    pub max_controlled_per_owner: usize,
    pub max_persistent_per_room: Option<usize>,
    pub approve_joins: bool,
    /// Whether the rules have a handler for join requests, which turns approval on as well.
    pub handles_join_requests: bool,
    pub list_rooms: bool,
    pub require_encryption: bool,
    pub fixed_tick: bool,
    pub oldest_schema: usize,
    /// Whether its state is saved, so that a stop disconnects nobody.
    pub keeps_state: bool,
    /// Whether every room is recorded.
    pub records_all: bool,
    /// What clients that have verified the server know it as. Its tickets say this.
    pub server_name: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            flush_hz: 60.0,
            view_radius: None,
            budget_bytes_per_s: 64_000,
            timeout: DEFAULT_TIMEOUT,
            max_clients: 4000,
            max_rooms: 1024,
            max_clients_per_room: None,
            max_entities_per_owner: 1024,
            max_controlled_per_owner: 16,
            max_persistent_per_room: None,
            approve_joins: false,
            handles_join_requests: false,
            list_rooms: false,
            require_encryption: false,
            fixed_tick: false,
            oldest_schema: 1,
            keeps_state: false,
            records_all: false,
            server_name: String::new(),
        }
    }
}

impl Settings {
    /// Whether joins and changes of room wait for the rules.
    pub(super) fn approves_joins(&self) -> bool {
        self.approve_joins || self.handles_join_requests
    }

    /// The most persistent entities that clients make in one room.
    pub(super) fn most_persistent(&self) -> usize {
        self.max_persistent_per_room.unwrap_or(4 * self.max_entities_per_owner)
    }

    /// Names the first that is out of range, for a server with this schema.
    pub fn check(&self, schema: &Schema) -> Result<(), Error> {
        let (radius, per_room) = (self.view_radius, self.max_clients_per_room);
        check_range("the flush rate", self.flush_hz, 5.0..=240.0)?;
        check_range("the view radius", radius.unwrap_or(1.0), 0.001..=MAX_MAGNITUDE)?;
        check_range("the budget in bytes a second", self.budget_bytes_per_s, 1000..=u32::MAX)?;
        check_range("the most clients", self.max_clients, 1..=MAX_CLIENTS)?;
        check_range("the most clients in a room", per_room.unwrap_or(1), 1..=MAX_CLIENTS)?;
        check_range("the most rooms", self.max_rooms, 1..=u32::MAX as usize)?;
        let per_owner = self.max_entities_per_owner;
        check_range("the most entities an owner", per_owner, 0..=MAX_IN_VIEW / 2)?;
        check_range(
            "the most controlled entities an owner",
            self.max_controlled_per_owner,
            0..=MAX_IN_VIEW / 2,
        )?;
        check_range("the most persistent entities in a room", self.most_persistent(), 0..=1 << 24)?;
        check_range(
            "the oldest version of the schema",
            self.oldest_schema,
            1..=schema.version().into(),
        )?;
        check_timeout(self.timeout)
    }
}
