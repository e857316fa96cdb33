//! What a dedicated server needs around its rules. `panzer serve` is built on it.

mod access;
mod agones;
mod args;
mod console;
mod invites;
mod limits;
mod status;
mod stop;
mod watchdog;
mod words;
mod worker;

/// What the other commands share with a server.
#[allow(missing_docs, missing_debug_implementations)]
pub mod parts {
    pub use super::access::{Access, Args as AccessArgs, TokenArgs};
    pub use super::args::ServerArgs;
    pub use super::console::{Args as LogArgs, Console, Progress};
    pub use super::invites::file_beside;
    pub use super::limits::seconds;
    pub use super::stop::Stop;
    pub use super::worker::Worker;

    pub mod words {
        pub use super::super::words::{bytes, count};
    }
}

use std::fmt;
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use clap::Parser;

use self::access::Access;
use self::agones::Agones;
use self::args::ServerArgs;
pub use self::args::ServiceArgs;
use self::console::{Console, Status};
use self::invites::InvitePublisher;
use self::status::{Load, monitor_url};
use self::stop::Stop;
use self::watchdog::Watchdog;
use crate::{Error, Monitor, Schema, Server, ServerConfig};

const DEFAULT_MONITOR: &str = "127.0.0.1:2810";

/// Gives a server with rules in Rust what `panzer serve` has: its flags and their variables, logs,
/// signals, draining, the monitor and Agones. A process can have only one.
///
/// ```no_run
/// # use panzer::{Schema, ServerConfig, Service};
/// let (mut server, mut service) = Service::start(Schema::tanks(), ServerConfig::default());
/// while service.wait(&mut server) {
///     server.update();
///     while let Some(event) = server.poll_event() {
///         // The rules.
///     }
/// }
/// ```
pub struct Service {
    phase: Phase,
    stop: Stop,
    drain_time: Option<Duration>,
    access: Access,
    /// How the server is protected, by a flag or by the program.
    access_name: &'static str,
    console: Console,
    status: Status,
    watchdog: Option<Watchdog>,
    monitor: Option<Monitor>,
    invites: Option<InvitePublisher>,
    agones: Option<Agones>,
    /// The address of the plain gateway that runs beside it, for the log.
    #[doc(hidden)]
    pub plain_gateway: Option<SocketAddr>,
}

#[derive(Debug, Clone, Copy)]
enum Phase {
    Starting,
    Serving,
    /// A signal has started it, so it has a time limit.
    Draining {
        since: Instant,
    },
    Stopping,
}

#[derive(Parser)]
#[command(about = "A dedicated game server", max_term_width = 100)]
struct Command {
    #[command(flatten)]
    args: ServiceArgs,
}

impl Service {
    /// Reads the command line and the environment, and binds a server. A flag beats the same setting in
    /// `config`. After `--help` or an error, it prints that and exits.
    pub fn start(schema: Schema, config: ServerConfig) -> (Server, Self) {
        Self::with_args(Command::parse().args, schema, config).unwrap_or_else(|error| {
            eprintln!("error: {error}");
            std::process::exit(if matches!(error, Error::Invalid(_)) { 2 } else { 1 })
        })
    }

    /// Like [`start`](Self::start), with flags that the program has read.
    pub fn with_args(
        args: ServiceArgs,
        schema: Schema,
        config: ServerConfig,
    ) -> Result<(Server, Self), Error> {
        let mut service = Self::new(&args.server, Console::open(&args.logs))?;
        Ok((service.bind(&args.server, schema, config)?, service))
    }

    /// Does all that can be done before any port opens.
    #[doc(hidden)]
    pub fn new(args: &ServerArgs, console: Console) -> Result<Self, Error> {
        let access = Access::read(&args.access)?;
        let agones = args.agones.then(|| Agones::new(args.drain.is_some())).transpose()?;
        let stop =
            if args.drain.is_some() { Stop::after_draining } else { Stop::after }(args.duration)?;
        Ok(Self {
            phase: Phase::Starting,
            watchdog: Some(Watchdog::start(stop.clone(), console.clone())?),
            stop,
            drain_time: args.drain,
            access,
            access_name: "",
            status: console.status(),
            console,
            monitor: None,
            invites: None,
            agones,
            plain_gateway: None,
        })
    }

    /// Opens the server's port and the monitor's. Neither is announced until the first [`Self::wait`].
    #[doc(hidden)]
    pub fn bind(
        &mut self,
        args: &ServerArgs,
        schema: Schema,
        config: ServerConfig,
    ) -> Result<Server, Error> {
        let mut config = self.access.protect(args.apply(config));
        self.access_name = config.access.name();
        let own_monitor = config.monitor.take();
        let server = Server::bind(&args.listen, schema, config.clone())?;
        self.invites = Some(InvitePublisher::new(&args.invites, &config)?);
        self.monitor = open_monitor(args.monitor.as_deref().or(own_monitor.as_deref()))?;
        Ok(server)
    }

    #[doc(hidden)]
    pub fn access(&self) -> &Access {
        &self.access
    }

    /// Call it in place of [`Server::wait`], ahead of each update. It returns false once the server has
    /// shut down, and the rules have had every client's [`Leaving`](crate::ServerEvent::Leaving).
    pub fn wait(&mut self, server: &mut Server) -> bool {
        if let Phase::Starting = self.phase {
            self.announce(server);
            self.phase = Phase::Serving;
            return true;
        }
        self.report(server);
        match self.phase {
            Phase::Stopping if server.is_empty() => {
                self.finish();
                return false;
            }
            Phase::Serving | Phase::Draining { .. } if self.is_over(server) => {
                tracing::info!(clients = server.clients().count(), "stopping");
                server.shut_down("the server is shutting down");
                self.phase = Phase::Stopping;
            }
            Phase::Serving if self.stop.is_signalled() => {
                tracing::info!(clients = server.clients().count(), "draining");
                server.drain();
                self.phase = Phase::Draining { since: Instant::now() };
            }
            _ => server.wait(),
        }
        true
    }

    fn announce(&mut self, server: &Server) {
        tracing::info!(address = %server.local_addr(), access = self.access_name, "listening");
        if let Some(address) = self.plain_gateway {
            tracing::info!(%address, "plain gateway");
        }
        if let Some(monitor) = &self.monitor {
            tracing::info!(url = %monitor_url(monitor), "monitor");
        }
        if let Some(invites) = &mut self.invites {
            invites.update(server);
        }
        if let Some(agones) = &self.agones {
            agones.say_ready();
        }
    }

    /// Tells all who watch the server how it is after a tick.
    fn report(&mut self, server: &mut Server) {
        if let Some(watchdog) = &self.watchdog {
            watchdog.note_tick();
        }
        if let Some(monitor) = &mut self.monitor {
            monitor.update(server);
        }
        if let Some(invites) = &mut self.invites {
            invites.update(server);
        }
        if let Some(agones) = &mut self.agones {
            agones.update(server);
        }
        self.status.update(|| Load::of(server, self.monitor.as_ref()));
    }

    fn is_over(&self, server: &Server) -> bool {
        let is_late = matches!(self.phase, Phase::Draining { since } if Some(since.elapsed()) >= self.drain_time);
        is_late
            || self.stop.is_due()
            || server.is_shutting_down()
            || (server.is_draining() && server.core().client_count() == 0)
            || self.agones.as_ref().is_some_and(Agones::is_deserted)
    }

    fn finish(&mut self) {
        self.watchdog = None;
        if let Some(agones) = self.agones.take() {
            agones.shut_down();
        }
    }
}

/// Only an address that the user chose is worth failing for.
fn open_monitor(address: Option<&str>) -> Result<Option<Monitor>, Error> {
    match address {
        Some(address) if address.trim().eq_ignore_ascii_case("off") => Ok(None),
        Some(address) => Monitor::bind(address).map(Some),
        None => match Monitor::bind(DEFAULT_MONITOR) {
            Err(Error::Io(error)) if error.kind() == ErrorKind::AddrInUse => {
                Monitor::bind("127.0.0.1:0").map(Some)
            }
            bound => bound.map(Some),
        },
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        if !matches!(self.phase, Phase::Starting) {
            self.finish();
        }
        self.console.close();
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service").field("phase", &self.phase).finish_non_exhaustive()
    }
}
