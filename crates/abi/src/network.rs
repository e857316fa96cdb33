//! Virtual networks, for a game's own tests.

use crate::memory::need;
use crate::status::{Status, duration, free, handle, status};

/// A network in memory, with a clock of its own. The same seed and the same calls give the same
/// run. Clients and servers whose config has it open no socket.
pub struct Network(pub(crate) panzer::Network);

/// An empty network at time 0. The seed decides what is lost and what is late.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_network_new(seed: u64) -> Option<Box<Network>> {
    handle(|| Ok(Network(panzer::Network::new(seed))))
}

/// Lets so many seconds pass, at most a day at once.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_network_advance(network: Option<&Network>, seconds: f64) -> Status {
    status(|| need(network, "network")?.0.advance(duration(seconds, "the time to advance by")?))
}

/// How many seconds have passed.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_network_time(network: Option<&Network>) -> f64 {
    network.map_or(0.0, |network| network.0.time().as_secs_f64())
}

/// Frees the handle. The network lasts for as long as anything is on it.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_network_free(network: Option<Box<Network>>) {
    free(network);
}
