//! The server that a game with rules embeds, and that `panzer serve` runs.

mod calls;
mod event_log;
mod rooms;
mod saving;
mod update;

use std::fmt;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use panzer_core::driver::Driver;
use panzer_core::dropped::Dropped;
use panzer_transport::{HostPort, Listener, Socket, Target, Transport, Trust, listen};

use crate::certificate_files::CertificateFiles;
use crate::client::LINGER;
use crate::files::{RecordingFiles, StateFolder};
use crate::hosting::{Invitation, Opened};
use crate::local_servers::LocalServer;
use crate::tick::Functions;
use crate::{
    ClientId, ClientRef, DEFAULT_PORT, Error, Network, Schema, ServerConfig, ServerEvent,
    ServerStats, TimerId,
};

/// The longest that an empty server sleeps.
const IDLE_WAIT: Duration = Duration::from_millis(50);

/// Each tick costs a scan of every client, so the more there are, the fewer ticks. A server that
/// flushes seldom needs fewer still.
pub fn tick_period(clients: usize, flush_hz: f64) -> Duration {
    let stretch = (60.0 / flush_hz).clamp(1.0, 3.0);
    Duration::from_micros(1000 + (2.0 * stretch * clients.min(2000) as f64) as u64)
}

/// A relay between clients that also runs the game's rules.
///
/// Each tick: [`update`](Self::update), handle [`poll_event`](Self::poll_event) until it is empty,
/// apply your rules, and [`wait`](Self::wait). A listen server skips the wait, and is updated once
/// a frame beside its [`Client`](crate::Client). Dropping a server shuts it down, and waits up to
/// 0.4 s for clients in other processes to hear. To save its players first, call [`shut_down`](Self::shut_down)
/// and handle the events that follow.
///
/// ```no_run
/// # use panzer::{Server, ServerConfig, ServerEvent};
/// # panzer::schema!(mod game = "examples/game.h");
/// # fn main() -> Result<(), panzer::Error> {
/// let mut server = Server::bind(":2809", game::schema(), ServerConfig::default())?;
/// loop {
///     server.update();
///     while let Some(event) = server.poll_event() {
///         if let ServerEvent::Game(event) = event
///             && event.get::<game::Chat>().is_some_and(|chat| chat.text == "spoiler")
///         {
///             server.drop_event(&event);
///         }
///     }
///     server.wait();
/// }
/// # }
/// ```
pub struct Server {
    core: panzer_core::server::Server,
    functions: Functions,
    driver: Driver,
    /// Where a function leaves its result.
    tick: panzer_core::Tick,
    transport: Listener,
    invitation: Invitation,
    certificate: Option<CertificateFiles>,
    address: SocketAddr,
    ticks: u64,
    tick_time: Duration,
    /// The clock at the first write since the last update, so that all of them have one time.
    written_at: Option<Duration>,
    network: Option<Network>,
    state: Option<StateFolder>,
    recordings: RecordingFiles,
    local: Option<LocalServer>,
    #[cfg(feature = "monitor")]
    monitor: Option<crate::Monitor>,
}

impl Server {
    /// Listens on `address`, such as `":2809"`. A port alone takes IPv4 and IPv6 on every interface, and
    /// port 0 takes any that is free.
    pub fn bind(address: &str, schema: Schema, config: ServerConfig) -> Result<Self, Error> {
        if let Some(network) = &config.network {
            let (socket, line) =
                network.0.listen(HostPort::read(address, DEFAULT_PORT)?.on_virtual_network())?;
            return Self::on_socket(Box::new(socket), line.address(), schema, config);
        }
        let socket = listen(address, DEFAULT_PORT)?;
        let address = socket.local_addr()?;
        let mut server = Self::on_socket(Box::new(socket), address, schema, config)?;
        server.local = Some(LocalServer::new(address));
        Ok(server)
    }

    #[doc(hidden)]
    pub fn on_socket(
        socket: Box<dyn Socket>,
        address: SocketAddr,
        schema: Schema,
        config: ServerConfig,
    ) -> Result<Self, Error> {
        #[cfg(feature = "monitor")]
        let monitor = config.monitor.as_deref().map(crate::Monitor::bind).transpose()?;
        let (network, mut hosting) = (config.network.clone(), config.hosting.clone());
        let (state, record) = (config.state.clone(), config.record.clone());
        let (mut settings, authenticator) = config.checked(&schema)?;
        let origins = panzer_transport::Origins::read(&hosting.allowed_origins)?;
        let (state, saved) =
            state.map(|it| StateFolder::open(&it, network.clone())).transpose()?.unzip();
        if let Some(state) = state.as_ref().filter(|_| hosting.cert.is_none()) {
            let key_file = hosting.key_file.get_or_insert_with(|| state.key_file());
            if saved.as_ref().is_some_and(Option::is_some) && !key_file.exists() {
                tracing::warn!(
                    "the state's key is missing, so its players need a new invite, and their tickets are void"
                );
            }
        }
        let recordings = RecordingFiles::new(record.as_deref(), network.is_some())?;
        let Opened { identity, mut invitation, uplink, certificate } =
            hosting.open(address, network.is_some())?;
        settings.server_name = invitation.server_name();
        let mut transport =
            Listener::new(socket, settings.max_clients, identity, origins.clone(), uplink);
        if network.is_none()
            && let Some((host, url)) = hosting.open_websocket(origins, settings.max_clients)?
        {
            tracing::info!(address = %host.local_addr()?, url = url.as_str(), "websocket");
            transport.add_websocket(host);
            invitation.websocket = Some(url);
        }
        let mut core = panzer_core::server::Server::new(schema, settings, authenticator);
        if let Some((state, saved)) = state.as_ref().zip(saved.flatten()) {
            state.restore(&mut core, saved)?;
            transport.set_clock(Duration::from_secs_f64(core.now()));
        }
        Ok(Self {
            core,
            functions: Functions::default(),
            driver: Driver::default(),
            tick: panzer_core::Tick::default(),
            transport,
            invitation,
            certificate,
            address,
            ticks: 0,
            tick_time: Duration::ZERO,
            written_at: None,
            network,
            state,
            recordings,
            local: None,
            #[cfg(feature = "monitor")]
            monitor,
        })
    }

    /// For the yardstick, whose clients may come by a model of the WebSocket.
    #[doc(hidden)]
    pub fn add_model(&mut self, transport: Box<dyn Transport + Sync>) {
        self.transport.add_model(transport);
    }

    /// Sleeps until the next [`update`](Self::update) is worth it: 1 to 13 ms after the last, the
    /// longer the more clients there are and the lower the flush, or up to 50 ms while there are none. It wakes for a
    /// [step](Self::every). On a virtual network it lets that time pass instead.
    pub fn wait(&mut self) {
        let (now, is_idle) = (self.transport.now(), self.core.is_empty());
        let period = tick_period(self.core.client_count(), self.core.settings().flush_hz);
        let until = match is_idle && self.network.is_none() {
            true => now + IDLE_WAIT,
            false => self.time() + period,
        };
        let step = self.core.next_step().map(Duration::from_secs_f64);
        let pause = step.map_or(until, |step| step.min(until)).saturating_sub(now);
        match &self.network {
            Some(network) => network.0.advance_to(network.time() + pause),
            None if is_idle && pause >= period => _ = self.transport.wait(pause),
            None => std::thread::sleep(pause),
        }
    }

    /// Asks for a [`Step`](ServerEvent::Step) event at this fixed period, from 1 ms to a day, for at
    /// most 1,024 timers. Steps follow an update's other events. A timer whose period is over ¼ s loses
    /// no step. Any other falls at most ¼ s behind, and then slows down, with a warning.
    pub fn every(&mut self, period: Duration) -> Result<TimerId, Error> {
        self.core.every(period.as_secs_f64(), self.transport.now().as_secs_f64())
    }

    /// Ends a timer's steps at once.
    pub fn cancel(&mut self, timer: TimerId) {
        self.core.cancel(timer);
    }

    /// The next thing that happened, oldest first.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        let event = self.core.poll_event(|| self.transport.now().as_secs_f64())?;
        self.log(&event);
        Some(event)
    }

    /// Stops admitting clients, and disconnects all with this reason. Keep calling
    /// [`update`](Self::update) until [`is_empty`](Self::is_empty), which takes at most two
    /// seconds, or drop the server.
    ///
    /// A server that keeps a [state](ServerConfig::state) saves that instead, and disconnects nobody.
    pub fn shut_down(&mut self, reason: &str) {
        if self.state.is_some() {
            self.transport.ignore_newcomers();
        }
        self.core.shut_down(reason);
    }

    /// Whether nobody is in the server, or on the way in or out.
    pub fn is_empty(&self) -> bool {
        self.core.is_empty()
    }

    /// Every client.
    pub fn clients(&self) -> impl Iterator<Item = ClientRef<'_>> {
        self.core.clients()
    }

    /// One client.
    pub fn client(&self, id: ClientId) -> Option<ClientRef<'_>> {
        self.core.client(id)
    }

    /// How far clients see, if there is a limit.
    pub fn view_radius(&self) -> Option<f64> {
        self.core.settings().view_radius
    }

    /// Server time at the last [`update`](Self::update). It starts at 0, unless it carries on from a [state](ServerConfig::state).
    pub fn time(&self) -> Duration {
        Duration::from_secs_f64(self.core.now())
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// What players connect to: `panzer://HOST:PORT#…`, where the rest is
    /// the server's public key. Browsers take it too.
    pub fn invite(&self) -> String {
        self.invitation.target().to_string()
    }

    /// What players connect to through its [relay](ServerConfig::relay): `CODE@HOST:PORT`. There is
    /// none until the relay has answered, a few updates after the start.
    pub fn code(&self) -> Option<String> {
        self.transport.code().map(|target| target.to_string())
    }

    /// The way in for clients of our own on this machine, whatever its invite names.
    #[doc(hidden)]
    pub fn local_invite(&self) -> Target {
        Target {
            place: self.address.into(),
            trust: Trust::Pin(self.transport.identity().pin()),
            websocket: None,
        }
    }

    /// The address of the monitor that its [settings](ServerConfig::monitor) gave it.
    #[cfg(feature = "monitor")]
    pub fn monitor_addr(&self) -> Option<SocketAddr> {
        self.monitor.as_ref().map(crate::Monitor::local_addr)
    }

    /// Its schema.
    pub fn schema(&self) -> &Schema {
        self.core.schema()
    }

    /// What it holds, and what it has done.
    pub fn stats(&self) -> ServerStats {
        let (traffic, counters) = (self.transport.traffic(), self.core.counters());
        ServerStats {
            clients: self.core.client_count(),
            clients_peak: counters.clients_peak,
            rooms: self.core.rooms().len(),
            entities: self.core.entity_count(),
            datagrams_in: traffic.datagrams_in,
            datagrams_out: traffic.datagrams_out,
            bytes_in: traffic.bytes_in,
            bytes_out: traffic.bytes_out,
            send_errors: traffic.send_errors,
            throttled_connections: traffic.throttled_connections,
            joins: counters.joins,
            reconnects: counters.resumes,
            rejoins: counters.rejoins,
            disconnects: counters.disconnects.clone(),
            refused_spawns: counters.refused_spawns,
            refused_writes: counters.refused_writes,
            speed_corrections: counters.speed_corrections,
            dropped: Dropped::ALL.iter().map(|&it| (it.name, counters.dropped.total(it))).collect(),
            ticks: self.ticks,
            tick_time: self.tick_time,
        }
    }
}

/// What only a monitor reads.
#[cfg(feature = "monitor")]
impl Server {
    /// It is read at every tick, for which [`Server::stats`] would cost too much.
    pub(crate) fn ticks(&self) -> (u64, Duration) {
        (self.ticks, self.tick_time)
    }

    pub(crate) fn is_position_secret(&self, id: crate::EntityId) -> bool {
        self.core.is_position_secret(id)
    }

    #[doc(hidden)]
    pub fn is_shutting_down(&self) -> bool {
        self.core.is_shutting_down()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        // One that never ran must leave the state as it found it.
        self.state.take_if(|_| self.ticks == 0);
        self.shut_down("the server has stopped");
        let began = Instant::now();
        loop {
            self.begin_update();
            self.end_update();
            while self.poll_event().is_some() {}
            if self.state.is_some() && !self.core.has_stopped() {
                continue;
            }
            let local_clients = self.local.as_ref().map_or(0, LocalServer::client_count);
            if self.core.connection_count() <= local_clients
                || began.elapsed() > LINGER
                || !self.transport.wait(Duration::from_millis(2))
            {
                break;
            }
        }
        self.save_state();
        self.core.end_recordings();
        self.recordings.update(&mut self.core);
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}
