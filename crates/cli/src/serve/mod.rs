//! `panzer serve`.

mod agones;
mod args;
mod error_log;
mod invites;
mod rules;
mod services;
mod status;
mod watchdog;

use std::cell::Cell;
use std::rc::Rc;

pub use args::Args;
use panzer::{Monitor, Server, ServerEvent};
use panzer_abi::embedded::EmbeddedServer;
use serde_json::json;

use self::agones::Agones;
use self::invites::InvitePublisher;
use self::rules::{Loaded, Rules};
use self::status::Load;
use self::watchdog::Watchdog;
use crate::access::Access;
use crate::console::Console;
use crate::outcome::{Failure, Outcome, Report};
use crate::system::Stop;
use crate::words;

/// Opens every port before it announces any, and then serves until it is time to stop.
pub fn run(args: Args, console: &Console) -> Outcome {
    let schema = crate::args::schema(args.schema.as_deref())?;
    let access = Access::read(args.access)?;
    if args.plain.is_some() && !matches!(access, Access::Open) && !args.plain_unprotected {
        return Err(Failure::Input(
            "plain clients have no password or token, so --plain would let anyone into this \
             protected server. Add --plain-unprotected if that is what you want"
                .into(),
        ));
    }
    if args.plain.is_some() && args.invites.require_encryption {
        return Err(Failure::Input(
            "plain clients cannot encrypt: leave out --plain or --require-encryption".into(),
        ));
    }
    let agones_port = args.agones.then(Agones::port).transpose()?;
    if args.approve_joins && args.rules.is_none() {
        return Err(Failure::Input("--approve-joins needs --rules to do the approving".into()));
    }
    let stop = Stop::after(args.duration)?;
    let watchdog =
        args.rules.is_some().then(|| Watchdog::start(stop.clone(), console.clone())).transpose()?;
    let rules = args.rules.as_deref().map(Loaded::read).transpose()?;

    let config = args.limits.config().approve_joins(args.approve_joins).list_rooms(args.list_rooms);
    let config = args.invites.apply(config);
    let (server, joins) =
        (Server::bind(&args.listen, schema, access.protect(config))?, Joins::default());
    let mut invites = InvitePublisher::new(&args.invites)?;
    let watcher = joins.clone();
    let mut embedded =
        EmbeddedServer::new(server, move |event, server| watcher.watch(event, server));
    let rules = rules.map(|rules| rules.start(&embedded)).transpose()?;
    let server = &*embedded.server();
    let monitor = services::monitor(args.monitor.as_deref())?;
    let gateway = args.plain.map(|at| services::gateway(&at, server, &access)).transpose()?;
    let _bots = (args.bots > 0)
        .then(|| services::run_bots(args.bots, &args.play, server, &access))
        .transpose()?;

    tracing::info!(address = %server.local_addr(), access = access.name(), "listening");
    if let Some(gateway) = &gateway {
        tracing::info!(address = %gateway.local_addr(), "plain gateway");
    }
    if let Some(monitor) = &monitor {
        tracing::info!(url = %services::monitor_url(monitor), "monitor");
    }
    invites.update(server);
    let _gateway = gateway.map(services::run_gateway).transpose()?;
    let agones = agones_port.map(Agones::start).transpose()?;
    Ok(Serving { rules, embedded, watchdog, monitor, invites, agones, joins, is_over: false }
        .until(&stop, console))
}

/// The server, and what follows it from tick to tick.
struct Serving {
    /// First, so that they are dropped first.
    rules: Option<Rules>,
    embedded: EmbeddedServer,
    watchdog: Option<Watchdog>,
    monitor: Option<Monitor>,
    invites: InvitePublisher,
    agones: Option<Agones>,
    joins: Joins,
    /// Under Agones, a server ends with its last player. Rules may end it too.
    is_over: bool,
}

impl Serving {
    fn until(mut self, stop: &Stop, console: &Console) -> Report {
        let mut status = console.status();
        self.tick();
        while !stop.is_due() && !self.is_over {
            self.embedded.server().wait();
            self.tick();
            let server = &*self.embedded.server();
            status.update(|| Load::of(server, self.monitor.as_ref()));
        }

        tracing::info!(clients = self.embedded.server().clients().count(), "stopping");
        self.embedded.server().shut_down("the server is shutting down");
        self.tick();
        while !self.embedded.server().is_empty() {
            self.embedded.server().wait();
            self.tick();
        }
        if let Some(agones) = self.agones.take() {
            agones.shut_down();
        }
        summary(self.embedded.server())
    }

    fn tick(&mut self) {
        if let Some(watchdog) = &self.watchdog {
            watchdog.note_tick();
        }
        let is_ruled = self.rules.as_ref().is_some_and(Rules::update);
        let server = self.embedded.server();
        if !is_ruled {
            server.update();
            while let Some(event) = server.poll_event() {
                self.joins.watch(&event, server);
            }
        }
        if let Some(monitor) = &mut self.monitor {
            monitor.update(server);
        }
        self.invites.update(server);
        let is_deserted =
            self.agones.as_mut().is_some_and(|it| it.update(server, self.joins.0.take()));
        self.is_over =
            is_deserted || server.is_shutting_down() || (self.rules.is_some() && !is_ruled);
    }
}

/// Whether someone has joined since it was last asked.
#[derive(Clone, Default)]
struct Joins(Rc<Cell<bool>>);

impl Joins {
    fn watch(&self, event: &ServerEvent, server: &Server) {
        self.0.update(|before| before || matches!(event, ServerEvent::Joined { .. }));
        log(event, server);
    }
}

/// Users' text goes in as string fields, which both log formats quote and escape.
fn log(event: &ServerEvent, server: &Server) {
    match event {
        ServerEvent::Joined { client: id, room, .. } => {
            let client = server.client(*id);
            let address = client.map(|client| tracing::field::display(client.address()));
            let player = client.and_then(|client| client.player());
            tracing::info!(client = id.get(), room, player, address, "joined");
        }
        ServerEvent::Left { client, room, reason, .. } => {
            let (cause, reason) = (reason.cause().name(), reason.to_string());
            tracing::info!(client = client.get(), room, cause, reason, "left");
        }
        ServerEvent::TooFast { entity, owner, .. } => {
            tracing::debug!(client = owner.get(), entity = entity.get(), "too fast");
        }
        _ => {}
    }
}

fn summary(server: &Server) -> Report {
    let stats = server.stats();
    let text = format!(
        "served {:.1} s, with at most {}\nin:  {} datagrams, {}\nout: {} datagrams, {}",
        server.time().as_secs_f64(),
        words::count(stats.clients_peak, "client"),
        stats.datagrams_in,
        words::bytes(stats.bytes_in as f64),
        stats.datagrams_out,
        words::bytes(stats.bytes_out as f64),
    );
    let json = json!({
        "clients_peak": stats.clients_peak,
        "datagrams_in": stats.datagrams_in,
        "datagrams_out": stats.datagrams_out,
        "bytes_in": stats.bytes_in,
        "bytes_out": stats.bytes_out,
    });
    Report::new(text, json)
}
