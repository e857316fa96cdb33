//! `panzer relay`.

use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use panzer::internal::service::{Console, Progress, Stop, words};
use panzer::internal::transport::relay::{
    DEFAULT_RELAY_PORT, Quotas, Relay, RelayStats, is_answering,
};
use panzer::internal::transport::socket::Udp;
use panzer::internal::transport::{HostPort, Lookup, listen};
use serde_json::json;

use crate::args;
use crate::outcome::{Failure, Outcome, Report};

/// Forward encrypted datagrams for hosts behind home routers. It needs no schema, and has no game's keys
#[derive(clap::Args)]
pub struct Args {
    /// The UDP address for hosts and players. Port 0 takes any that is free
    #[arg(long, env = "PANZER_LISTEN", value_name = "ADDR", default_value = ":2811")]
    listen: String,

    /// Stop after this many seconds [default: at Ctrl-C or SIGTERM]
    #[arg(long, env = "PANZER_DURATION", value_name = "S", value_parser = args::seconds)]
    duration: Option<Duration>,

    /// Run no relay, but ask the one at this address whether it is well, and fail if it is not
    #[arg(long, value_name = "ADDR")]
    check: Option<String>,

    /// The most hosts
    #[arg(long, env = "PANZER_MAX_HOSTS", value_name = "N", help_heading = "Quotas")]
    #[arg(default_value_t = Quotas::default().hosts, value_parser = up_to(65_536))]
    max_hosts: usize,

    /// The most hosts at one address
    #[arg(long, env = "PANZER_MAX_HOSTS_PER_ADDRESS", value_name = "N", help_heading = "Quotas")]
    #[arg(default_value_t = Quotas::default().hosts_per_address, value_parser = up_to(65_536))]
    max_hosts_per_address: usize,

    /// The most players of one host
    #[arg(long, env = "PANZER_MAX_PLAYERS_PER_HOST", value_name = "N", help_heading = "Quotas")]
    #[arg(default_value_t = Quotas::default().players_per_host, value_parser = up_to(4096))]
    max_players_per_host: usize,

    /// The most bytes a second from one host. Its players together may send as many, and each an eighth
    #[arg(long, env = "PANZER_HOST_BUDGET", value_name = "BYTES", help_heading = "Quotas")]
    #[arg(default_value_t = Quotas::default().bytes_per_s, value_parser = clap::value_parser!(u32).range(32_000..))]
    host_budget: u32,
}

fn up_to(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

pub fn run(args: Args, console: &Console) -> Outcome {
    if let Some(address) = &args.check {
        return check(address);
    }
    let socket = listen(&args.listen, DEFAULT_RELAY_PORT)?;
    let (stop, mut status) = (Stop::after(args.duration)?, console.status());
    tracing::info!(address = %socket.local_addr()?, "listening");
    let quotas = Quotas {
        hosts: args.max_hosts,
        hosts_per_address: args.max_hosts_per_address,
        players_per_host: args.max_players_per_host,
        bytes_per_s: args.host_budget,
    };
    let mut relay = Relay::new(Box::new(socket), quotas);
    while !stop.is_due() {
        relay.wait(Duration::from_millis(50));
        relay.update();
        status.update(|| Load(relay.stats()));
    }
    let RelayStats {
        hosts_peak,
        datagrams_forwarded,
        bytes_forwarded,
        datagrams_over_quota,
        hosts_refused,
        players_refused,
        ..
    } = relay.stats();
    let text = format!(
        "relayed for at most {}\nforwarded {datagrams_forwarded} datagrams, {}; {datagrams_over_quota} were over quota",
        words::count(hosts_peak, "host"),
        words::bytes(bytes_forwarded as f64),
    );
    let json = json!({
        "hosts_peak": hosts_peak,
        "datagrams_forwarded": datagrams_forwarded,
        "bytes_forwarded": bytes_forwarded,
        "datagrams_over_quota": datagrams_over_quota,
        "hosts_refused": hosts_refused,
        "players_refused": players_refused,
    });
    Ok(Report::new(text, json))
}

fn check(address: &str) -> Outcome {
    let place = HostPort::read(address, DEFAULT_RELAY_PORT)?;
    let address = Lookup::start(&place)?.finish()?[0];
    match is_answering(&mut Udp::towards(address)?, address) {
        true => {
            Ok(Report::new(format!("the relay at {place} is well"), json!({ "healthy": true })))
        }
        false => Err(Failure::Run(format!("no relay answered at {place} within 2 s"))),
    }
}

struct Load(RelayStats);

impl Progress for Load {
    fn live(&self) -> String {
        let (hosts, players) =
            (words::count(self.0.hosts, "host"), words::count(self.0.players, "player"));
        format!("{hosts}, {players}; {} forwarded", words::bytes(self.0.bytes_forwarded as f64))
    }

    fn log(&self) {
        let RelayStats { hosts, players, bytes_forwarded, datagrams_over_quota, .. } = self.0;
        tracing::info!(hosts, players, bytes_forwarded, datagrams_over_quota, "status");
    }
}
