//! `panzer serve`.

mod args;
mod status;

pub use args::Args;
use panzer::{ClientConfig, Server, ServerEvent};
use serde_json::json;

use self::status::Load;
use crate::access::Access;
use crate::console::Console;
use crate::outcome::{Failure, Outcome, Report};
use crate::system::{Stop, Worker};
use crate::{bots, words};

/// Serves until it is time to stop, then tells the clients why.
pub fn run(args: Args, console: &Console) -> Outcome {
    let schema = crate::args::schema(args.schema.as_deref())?;
    let access = Access::read(args.access)?;
    let mut server = Server::bind(&args.listen, schema, access.protect(args.limits.config()))?;
    let _bots = start_bots(args.bots, &args.play, &server, &access)?;

    let (stop, mut status) = (Stop::after(args.duration)?, console.status());
    tracing::info!(address = %server.local_addr(), access = access.name(), "listening");
    while !stop.is_due() {
        tick(&mut server);
        status.update(|| Load::of(&server));
    }
    tracing::info!(clients = server.clients().count(), "stopping");
    server.shut_down("the server is shutting down");
    while !server.is_empty() {
        tick(&mut server);
    }
    Ok(summary(&server))
}

fn tick(server: &mut Server) {
    server.wait();
    server.update();
    while let Some(event) = server.poll_event() {
        log(&event, server);
    }
}

fn start_bots(
    count: usize,
    play: &bots::Play,
    server: &Server,
    access: &Access,
) -> Result<Option<Worker>, Failure> {
    if count == 0 {
        return Ok(None);
    }
    let access = access.clone();
    let config = move |name: &str| access.admit(ClientConfig::default(), name);
    let mut swarm =
        play.swarm(server.local_addr().to_string(), server.schema().clone(), count, config)?;
    let step = move || {
        swarm.step();
        !swarm.is_over()
    };
    Worker::spawn("bots", step).map(Some)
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
