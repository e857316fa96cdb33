//! A recording, played like a match.

use std::fmt;
use std::ops::Deref;
use std::time::{Duration, Instant};

use panzer_core::recording::Recording;
use panzer_core::transport::{Command, Incoming, Transport};

use super::Client;
use crate::{ClientEvent, Error, Network, Schema, Smoothing, Struct, Tick, World};

/// Plays what a server has [recorded](crate::Server::record), or a client's [history](Client::replay).
///
/// It reads like a [`Client`], and has all of that one's calls for reading, such as [`get`](Client::get) and
/// [`entities`](Client::entities). Times count from its start.
///
/// ```no_run
/// # use std::time::Duration;
/// # panzer::schema!(mod game = "examples/game.h");
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let mut replay = panzer::Replay::open(std::fs::read("match.recording")?, game::schema())?;
/// replay.seek(Duration::from_secs(90));
/// while replay.time() < replay.duration() {
///     replay.update();
///     while let Some(event) = replay.poll_event() {}
///     for (id, player) in replay.entities::<game::Player>() {}
/// }
/// # Ok(())
/// # }
/// ```
pub struct Replay(Client);

impl Client {
    /// A replay of the last seconds as this client received them, for a kill-cam. It needs a
    /// [`history`](crate::ClientConfig::history).
    pub fn replay(&self) -> Result<Replay, Error> {
        Ok(Replay::around(self.core.replay()?, self.network.clone()))
    }
}

impl Replay {
    /// Checks a recording, and opens it at its start. One that a crash cut short opens up to the cut. The schema
    /// must be the recording's, or another version of that.
    pub fn open(recording: impl Into<Vec<u8>>, schema: Schema) -> Result<Self, Error> {
        let recording = Recording::open(recording.into())?;
        let core = panzer_core::client::Client::replaying(recording, schema, Default::default())?;
        Ok(Self::around(core, None))
    }

    fn around(core: panzer_core::client::Client, network: Option<Network>) -> Self {
        let mut client = Client::around(core);
        client.transport = Some(Box::new(Stopwatch { started: Instant::now(), network }));
        Self(client)
    }

    /// Plays on by the time since the last update, and stops at the end.
    pub fn update(&mut self) {
        self.0.update();
    }

    /// Like [`update`](Self::update), as if this much time had passed.
    pub fn update_by(&mut self, time: Duration) -> Result<(), Error> {
        self.0.core.set_step(time.as_secs_f64()).map(|()| self.0.update())
    }

    /// Goes to a time, in either direction, or to the end. Entities enter and exit as need be, and the events between are skipped.
    pub fn seek(&mut self, time: Duration) {
        if self.0.core.seek(time.as_secs_f64()).is_ok() {
            self.0.update();
        }
    }

    /// How fast it plays: 1 at first, 0 to pause, and at most 64.
    pub fn set_speed(&mut self, factor: f64) -> Result<(), Error> {
        self.0.core.set_speed(factor)
    }

    /// Where it is. [`server_time`](Client::server_time) gives the same instant by the recorded server's clock.
    pub fn time(&self) -> Duration {
        Duration::from_secs_f64(self.0.core.replay_time().unwrap_or_default())
    }

    /// How long it is.
    pub fn duration(&self) -> Duration {
        Duration::from_secs_f64(self.0.core.replay_duration().unwrap_or_default())
    }

    /// This instant as a save, from which a server can [play on](crate::Server::load).
    pub fn save(&self) -> Result<Vec<u8>, Error> {
        self.0.core.replay_save()
    }

    /// The next thing that happened: an entity's coming, going or change of owner, or one of the schema's events.
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        self.0.poll_event()
    }

    /// See [`Client::simulate`].
    pub fn simulate<T: Struct>(
        &mut self,
        function: impl FnMut(&mut T, &Tick<'_>) + Send + 'static,
    ) -> Result<(), Error> {
        self.0.simulate(function)
    }

    /// See [`Client::simulate_together`].
    pub fn simulate_together(
        &mut self,
        kinds: &[&str],
        function: impl FnMut(&mut World<'_>, &Tick<'_>) + Send + 'static,
    ) -> Result<(), Error> {
        self.0.simulate_together(kinds, function)
    }

    /// See [`Client::set_smoothing`].
    pub fn set_smoothing(&mut self, kind: &str, smoothing: Smoothing) -> Result<(), Error> {
        self.0.set_smoothing(kind, smoothing)
    }

    /// For bindings, in which a replay is a client.
    #[doc(hidden)]
    pub fn into_client(self) -> Client {
        self.0
    }
}

impl Deref for Replay {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.0
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay")
            .field("time", &self.time())
            .field("duration", &self.duration())
            .finish()
    }
}

/// A transport that only tells the time.
struct Stopwatch {
    started: Instant,
    network: Option<Network>,
}

impl Transport for Stopwatch {
    fn now(&self) -> Duration {
        self.network.as_ref().map_or_else(|| self.started.elapsed(), Network::time)
    }

    fn poll(&mut self, _: &mut dyn FnMut(Incoming)) {}

    fn run(&mut self, _: Command<&[u8]>) {}

    fn flush(&mut self) {}
}
