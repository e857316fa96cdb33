//! `panzer serve`.

mod agones;
mod args;
mod services;
mod status;

pub use args::Args;
use panzer::{Monitor, Server, ServerEvent};
use serde_json::json;

use self::agones::Agones;
use self::status::Load;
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
    let agones_port = args.agones.then(Agones::port).transpose()?;

    let server = Server::bind(&args.listen, schema, access.protect(args.limits.config()))?;
    let monitor = services::monitor(args.monitor.as_deref())?;
    let gateway = args.plain.map(|at| services::gateway(&at, &server, &access)).transpose()?;
    let _bots = (args.bots > 0)
        .then(|| services::run_bots(args.bots, &args.play, &server, &access))
        .transpose()?;
    let stop = Stop::after(args.duration)?;

    tracing::info!(address = %server.local_addr(), access = access.name(), "listening");
    if let Some(gateway) = &gateway {
        tracing::info!(address = %gateway.local_addr(), "plain gateway");
    }
    if let Some(monitor) = &monitor {
        tracing::info!(url = %services::monitor_url(monitor), "monitor");
    }
    let _gateway = gateway.map(services::run_gateway).transpose()?;
    let agones = agones_port.map(Agones::start).transpose()?;
    Ok(Serving { server, monitor, agones, is_deserted: false }.until(&stop, console))
}

/// The server, and what follows it from tick to tick.
struct Serving {
    server: Server,
    monitor: Option<Monitor>,
    agones: Option<Agones>,
    /// Under Agones, a server ends with its last player.
    is_deserted: bool,
}

impl Serving {
    fn until(mut self, stop: &Stop, console: &Console) -> Report {
        let mut status = console.status();
        self.tick();
        while !stop.is_due() && !self.is_deserted {
            self.server.wait();
            self.tick();
            status.update(|| Load::of(&self.server, self.monitor.as_ref()));
        }

        tracing::info!(clients = self.server.clients().count(), "stopping");
        self.server.shut_down("the server is shutting down");
        self.tick();
        while !self.server.is_empty() {
            self.server.wait();
            self.tick();
        }
        if let Some(agones) = self.agones {
            agones.shut_down();
        }
        summary(&self.server)
    }

    fn tick(&mut self) {
        self.server.update();
        let mut someone_joined = false;
        while let Some(event) = self.server.poll_event() {
            someone_joined |= matches!(event, ServerEvent::Joined { .. });
            log(&event, &self.server);
        }
        if let Some(monitor) = &mut self.monitor {
            monitor.update(&self.server);
        }
        if let Some(agones) = &mut self.agones {
            self.is_deserted = agones.update(&self.server, someone_joined);
        }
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
