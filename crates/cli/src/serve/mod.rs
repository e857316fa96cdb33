//! `panzer serve`.

mod args;
mod error_log;
mod own_clients;
mod rules;

pub use args::Args;
use std::time::Duration;

use panzer::internal::service::{Access, Console, words};
use panzer::{Server, ServerConfig, ServerEvent, Service};
use panzer_abi::embedded::EmbeddedServer;
use serde_json::json;

use self::rules::{Loaded, Rules};
use crate::outcome::{Failure, Outcome, Report};

/// Opens every port before it announces any, and then serves until it is time to stop.
pub fn run(args: Args, console: &Console) -> Outcome {
    let schema = crate::args::schema(args.schema.as_deref())?;
    let mut service = Service::new(&args.server, console.clone())?;
    check(&args, service.access())?;
    let rules = args.rules.as_deref().map(Loaded::read).transpose()?;
    let mut embedded =
        EmbeddedServer::new(service.bind(&args.server, schema, ServerConfig::default())?);
    // They are declared after their server, so that they are dropped before it.
    let rules = rules.map(|rules| rules.start(&embedded)).transpose()?;

    let (server, access) = (&*embedded.server(), service.access());
    let gateway = args.plain.map(|at| own_clients::gateway(&at, server, access)).transpose()?;
    let bots =
        (args.bots > 0).then(|| own_clients::run_bots(args.bots, &args.play, server, access));
    let _bots = bots.transpose()?;
    service.plain_gateway = gateway.as_ref().map(|gateway| gateway.local_addr());
    let _gateway = gateway.map(own_clients::run_gateway).transpose()?;

    let began = embedded.server().time();
    while service.wait(embedded.server()) {
        match rules.as_ref().map(Rules::update) {
            Some(true) => {}
            None => update_without_rules(embedded.server()),
            // They have closed their server, or cannot go on.
            Some(false) => {
                embedded.server().shut_down("the server is shutting down");
                update_without_rules(embedded.server());
            }
        }
    }
    let unsaved = || Failure::Run("the state could not be saved, so the last save stays".into());
    let failure = embedded.server().has_unsaved_state().then(unsaved);
    Ok(summary(embedded.server(), began).with_failure(failure))
}

fn check(args: &Args, access: &Access) -> Result<(), Failure> {
    let mistake =
        if args.plain.is_some() && !matches!(access, Access::Open) && !args.plain_unprotected {
            "plain clients have no password or token, so --plain would let anyone into this \
         protected server. Add --plain-unprotected if that is what you want"
        } else if args.plain.is_some() && args.server.invites.require_encryption {
            "plain clients cannot encrypt: leave out --plain or --require-encryption"
        } else if args.server.approve_joins && args.rules.is_none() {
            "--approve-joins needs --rules to do the approving"
        } else {
            return Ok(());
        };
    Err(Failure::Input(mistake.into()))
}

fn update_without_rules(server: &mut Server) {
    server.update();
    while let Some(event) = server.poll_event() {
        if let ServerEvent::Game(event) = event
            && event.reply_kind().is_some()
        {
            server.refuse(&event, "this server has no rules to answer").ok();
        }
    }
}

fn summary(server: &Server, began: Duration) -> Report {
    let stats = server.stats();
    let text = format!(
        "served {:.1} s, with at most {}\nin:  {} datagrams, {}\nout: {} datagrams, {}",
        (server.time() - began).as_secs_f64(),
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
