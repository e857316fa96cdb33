//! What runs beside the server: its monitor, its plain gateway and its bots.

use std::io::ErrorKind;

use panzer::internal::Gateway;
use panzer::{ClientConfig, Error, Monitor, Server};

use crate::access::Access;
use crate::bots::Play;
use crate::outcome::Failure;
use crate::system::{self, Worker};

const DEFAULT_MONITOR: &str = "127.0.0.1:2810";

/// Only an address that the user chose is worth failing for.
pub fn monitor(address: Option<&str>) -> Result<Option<Monitor>, Failure> {
    let monitor = match address {
        Some(address) if address.trim().eq_ignore_ascii_case("off") => return Ok(None),
        Some(address) => Monitor::bind(address)?,
        None => match Monitor::bind(DEFAULT_MONITOR) {
            Err(Error::Io(error)) if error.kind() == ErrorKind::AddrInUse => {
                Monitor::bind("127.0.0.1:0")?
            }
            bound => bound?,
        },
    };
    Ok(Some(monitor))
}

/// Where a browser finds it.
pub fn monitor_url(monitor: &Monitor) -> String {
    format!("http://{}/", monitor.local_addr())
}

/// Each plain peer becomes a client of the server, with credentials that we give it.
pub fn gateway(listen: &str, server: &Server, access: &Access) -> Result<Gateway, Failure> {
    let (access, trust) = (access.clone(), server.local_invite().trust);
    let config = move |id| {
        access.admit(ClientConfig::default().trust(trust.clone()), &format!("plain-{id}"))
    };
    system::allow_all_sockets();
    Ok(Gateway::bind(listen, server.local_addr(), server.schema().clone(), Box::new(config))?)
}

/// The gateway is a client of the server, so neither may wait for the other.
pub fn run_gateway(mut gateway: Gateway) -> Result<Worker, Failure> {
    Worker::spawn("gateway", move || {
        gateway.update();
        gateway.wait();
        true
    })
}

/// Plays `count` bots over loopback, on a thread of their own.
pub fn run_bots(
    count: usize,
    play: &Play,
    server: &Server,
    access: &Access,
) -> Result<Worker, Failure> {
    let (address, trust) = (server.local_addr().to_string(), server.local_invite().trust);
    let access = access.clone();
    let config = move |name: &str| access.admit(ClientConfig::default().trust(trust.clone()), name);
    let mut swarm = play.swarm(address, server.schema().clone(), count, config)?;
    let mut has_warned = false;
    Worker::spawn("bots", move || {
        swarm.step();
        let fault = swarm.report().first_reason.filter(crate::bots::is_fault);
        if let Some(reason) = fault.filter(|_| !has_warned) {
            has_warned = true;
            tracing::warn!(reason = reason.to_string(), "a bot was refused or lost");
        }
        !swarm.is_over()
    })
}
