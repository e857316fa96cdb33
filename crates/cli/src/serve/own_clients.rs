//! The clients that the command itself runs: the plain gateway's, and bots.

use panzer::internal::Gateway;
use panzer::internal::service::{Access, Worker};
use panzer::{ClientConfig, Server};

use crate::bots::Play;
use crate::open_files;
use crate::outcome::Failure;

/// Each plain peer becomes a client of the server, with credentials that we give it.
pub fn gateway(listen: &str, server: &Server, access: &Access) -> Result<Gateway, Failure> {
    let (access, trust) = (access.clone(), server.local_invite().trust);
    let config = move |id| {
        access.admit(ClientConfig::default().trust(trust.clone()), &format!("plain-{id}"))
    };
    open_files::allow_all_sockets();
    Ok(Gateway::bind(listen, server.local_addr(), server.schema().clone(), Box::new(config))?)
}

/// The gateway is a client of the server, so neither may wait for the other.
pub fn run_gateway(mut gateway: Gateway) -> Result<Worker, Failure> {
    Ok(Worker::spawn("gateway", move || {
        gateway.update();
        gateway.wait();
        true
    })?)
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
    Ok(Worker::spawn("bots", move || {
        swarm.step();
        let fault = swarm.report().first_reason.filter(crate::bots::is_fault);
        if let Some(reason) = fault.filter(|_| !has_warned) {
            has_warned = true;
            tracing::warn!(reason = reason.to_string(), "a bot was refused or lost");
        }
        !swarm.is_over()
    })?)
}
