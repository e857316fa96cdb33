//! A server's settings.

use std::path::PathBuf;
use std::time::Duration;

use panzer_core::server::{Authenticator, Settings};

use crate::access::Access;
use crate::hosting::Hosting;
use crate::{Error, Network, Schema};

/// How a [`Server`](crate::Server) admits clients and what it sends them.
///
/// ```
/// # use panzer::ServerConfig;
/// let config = ServerConfig::default().view_radius(100.0).max_clients(64);
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ServerConfig {
    settings: Settings,
    pub(crate) access: Access,
    pub(crate) hosting: Hosting,
    pub(crate) network: Option<Network>,
    pub(crate) state: Option<PathBuf>,
    pub(crate) record: Option<PathBuf>,
    #[cfg(feature = "monitor")]
    pub(crate) monitor: Option<String>,
}

impl ServerConfig {
    /// How far a client sees, in the game's units. An entity enters its view at this distance
    /// and leaves at 1.1 times it. By default a client sees its whole room.
    pub fn view_radius(mut self, radius: f64) -> Self {
        self.settings.view_radius = Some(radius);
        self
    }

    /// The most times a second that updates are sent to each client: 60 by default, from 5 to 240. Fewer cost less
    /// CPU and fewer bytes, and make updates later.
    pub fn flush_hz(mut self, hz: f64) -> Self {
        self.settings.flush_hz = hz;
        self
    }

    /// The most bytes a second to each client, headers included: 64,000 by default, and at least
    /// 1,000. When there is more to say, far and low-priority entities are updated less often.
    pub fn budget_bytes_per_s(mut self, bytes: u32) -> Self {
        self.settings.budget_bytes_per_s = bytes;
        self
    }

    /// How long a silent client keeps its place and its entities, and so may reconnect: 10 s by
    /// default, from 1 s to 10 minutes.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeout = timeout.as_secs_f64();
        self
    }

    /// The most clients in all rooms: 4,000 by default, and at most 100,000.
    pub fn max_clients(mut self, count: usize) -> Self {
        self.settings.max_clients = count;
        self
    }

    /// The most clients in one room. By default, all of them.
    pub fn max_clients_per_room(mut self, count: usize) -> Self {
        self.settings.max_clients_per_room = Some(count);
        self
    }

    /// The number of rooms at which a client can no longer make a new one: 1,024 by default.
    pub fn max_rooms(mut self, count: usize) -> Self {
        self.settings.max_rooms = count;
        self
    }

    /// The number of entities at which a client can no longer spawn more: 1,024 by default.
    pub fn max_entities_per_owner(mut self, count: usize) -> Self {
        self.settings.max_entities_per_owner = count;
        self
    }

    /// The number of `@authoritative` entities with inputs at which a client can no longer spawn or
    /// take one: 16 by default. The rules can always transfer more to it.
    pub fn max_controlled_per_owner(mut self, count: usize) -> Self {
        self.settings.max_controlled_per_owner = count;
        self
    }

    /// The number of `@persistent` and `@shared` entities, made by clients, at which a room takes no
    /// more. By default it is four times the most for one owner.
    pub fn max_persistent_per_room(mut self, count: usize) -> Self {
        self.settings.max_persistent_per_room = Some(count);
        self
    }

    /// Lets clients [list the rooms](crate::Client::rooms). Off by default, since a room's name may
    /// be all that keeps strangers out of it.
    pub fn list_rooms(mut self, on: bool) -> Self {
        self.settings.list_rooms = on;
        self
    }

    /// Serves on a virtual network, and opens no socket. None by default.
    pub fn network(mut self, network: &Network) -> Self {
        self.network = Some(network.clone());
        self
    }

    /// Has the server keep a [`Monitor`](crate::Monitor) of its own on this TCP address, or with
    /// `"off"` none, as by default.
    #[cfg(feature = "monitor")]
    pub fn monitor(mut self, address: impl Into<String>) -> Self {
        self.monitor = Some(address.into()).filter(|it| !it.trim().eq_ignore_ascii_case("off"));
        self
    }

    /// Keeps the server's key, and so its [invite](crate::Server::invite), from one start to the next.
    /// The file is made if it is missing, and never replaced. By default each start has a new key.
    pub fn key_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.hosting.key_file = Some(path.into());
        self
    }

    /// Keeps the server's key and every room in this folder, at a stop and every four seconds, and carries on from
    /// what is there. A stop then disconnects nobody, and running clients resume with the next server. None by default.
    pub fn state(mut self, folder: impl Into<PathBuf>) -> Self {
        self.state = Some(folder.into()).filter(|it| !it.as_os_str().is_empty());
        self
    }

    /// [Records](crate::Server::record) every room, each to a file in this folder. None by default.
    pub fn record(mut self, folder: impl Into<PathBuf>) -> Self {
        self.record = Some(folder.into()).filter(|it| !it.as_os_str().is_empty());
        self
    }

    /// An authority's certificate chain, in PEM, for the name in the
    /// [public address](Self::public_address). The invite then pins no key, and outlasts renewals.
    pub fn cert(mut self, path: impl Into<PathBuf>) -> Self {
        self.hosting.cert = Some(path.into());
        self
    }

    /// The private key of the [certificate](Self::cert), in PEM.
    pub fn cert_key(mut self, path: impl Into<PathBuf>) -> Self {
        self.hosting.cert_key = Some(path.into());
        self
    }

    /// The host, and optionally the port, that the invite names. By default it is the machine's own
    /// address, which behind a router works only on the local network.
    pub fn public_address(mut self, address: impl Into<String>) -> Self {
        self.hosting.public_address = Some(address.into());
        self
    }

    /// Hosts through the `panzer relay` at this address as well, for players who cannot reach this
    /// machine. They join by its [code](crate::Server::code).
    pub fn relay(mut self, address: impl Into<String>) -> Self {
        self.hosting.relay = Some(address.into());
        self
    }

    /// The pages from which browsers may join, with commas between them, such as
    /// `"https://game.example.com"`. By default any may. It does not bind other programs.
    pub fn allowed_origins(mut self, origins: impl Into<String>) -> Self {
        self.hosting.allowed_origins = origins.into();
        self
    }

    /// Also takes browsers at this TCP address, for those that cannot use UDP. Unless it is on loopback, that needs a
    /// [certificate](Self::cert), or a TLS proxy and its [URL](Self::websocket_url).
    pub fn websocket(mut self, address: impl Into<String>) -> Self {
        self.hosting.websocket = Some(address.into());
        self
    }

    /// The URL that the invite gives for the [WebSocket](Self::websocket), such as `"wss://game.example.com/play"`.
    pub fn websocket_url(mut self, url: impl Into<String>) -> Self {
        self.hosting.websocket_url = Some(url.into());
        self
    }

    /// Refuses clients that come by a bare address, and so have not checked who the server is. It
    /// tells them to use the invite. Off by default.
    pub fn require_encryption(mut self, on: bool) -> Self {
        self.settings.require_encryption = on;
        self
    }

    /// Admits only clients that know this password. A server cannot have a token secret too.
    pub fn password(mut self, password: impl Into<String>) -> Self {
        self.access.password = Some(password.into());
        self
    }

    /// Admits only clients with a token that is signed with this secret, of at least 32 bytes;
    /// see [`issue_token`](crate::issue_token). A server cannot have a password too.
    #[cfg(feature = "tokens")]
    pub fn token_secret(mut self, secret: impl Into<Vec<u8>>) -> Self {
        self.access.token_secret = Some(secret.into());
        self
    }

    /// Admits only tokens whose `aud` claim is this name, or a list that holds it. By default a
    /// token must have no `aud`. It needs a [`token_secret`](Self::token_secret).
    #[cfg(feature = "tokens")]
    pub fn token_audience(mut self, audience: impl Into<String>) -> Self {
        self.access.token_audience = Some(audience.into());
        self
    }

    /// Holds each client at a [`JoinRequest`](crate::ServerEvent::JoinRequest) until the game
    /// accepts or denies it, and likewise each change of room that a client asks for. Off by default.
    pub fn approve_joins(mut self, on: bool) -> Self {
        self.settings.approve_joins = on;
        self
    }

    /// Turns away clients whose [schema](Schema::version) is of a lower version, and tells them to update.
    /// By default it takes any with which it can play.
    pub fn oldest_schema(mut self, version: usize) -> Self {
        self.settings.oldest_schema = version;
        self
    }

    /// Sends every number that the server writes at its full `@rate`, changed or not. Off by default.
    pub fn fixed_tick(mut self, on: bool) -> Self {
        self.settings.fixed_tick = on;
        self
    }

    pub(crate) fn checked(self, schema: &Schema) -> Result<(Settings, Authenticator), Error> {
        self.settings.check(schema)?;
        let (keeps_state, records_all) = (self.state.is_some(), self.record.is_some());
        Ok((Settings { keeps_state, records_all, ..self.settings }, self.access.authenticator()?))
    }
}
