//! A virtual network, for a game's own tests.

use std::fmt;
use std::time::Duration;

use panzer_core::checks::check_range;
use panzer_transport::socket;

use crate::Error;

/// A network in memory, with a clock of its own. The same seed and the same calls give the same
/// run, and a minute takes only as long as its work does. Clones share it.
///
/// Clients and servers that are given it open no socket. Each client's
/// [`link`](crate::ClientConfig::link) is its way to the servers. Every host name is loopback here.
///
/// ```
/// # use std::time::Duration;
/// # use panzer::{Client, ClientConfig, LinkProfile, Network, Schema, Server, ServerConfig};
/// let net = Network::new(1);
/// let config = ServerConfig::default().network(&net);
/// let mut server = Server::bind("127.0.0.1:2809", Schema::tanks(), config)?;
/// let config = ClientConfig::default().network(&net).link(LinkProfile::BAD);
/// let mut client = Client::connect("127.0.0.1:2809", Schema::tanks(), config)?;
/// for _ in 0..3600 {
///     net.advance(Duration::from_secs(1) / 60)?;
///     client.update();
///     server.update();
/// }
/// assert_eq!(server.leader("lobby"), Some(client.id().unwrap()));
/// # Ok::<(), panzer::Error>(())
/// ```
#[derive(Clone)]
pub struct Network(pub(crate) socket::Network);

impl Network {
    /// An empty network at time 0. The seed decides what is lost and what is late.
    pub fn new(seed: u64) -> Self {
        Self(socket::Network::new(seed))
    }

    /// For our own tests, which also reach into the network.
    #[doc(hidden)]
    pub fn around(network: socket::Network) -> Self {
        Self(network)
    }

    /// Lets time pass, at most a day at once. To those that are not updated meanwhile, it is a stall.
    pub fn advance(&self, time: Duration) -> Result<(), Error> {
        check_range("the seconds to advance by", time.as_secs_f64(), 0.0..=86_400.0)?;
        self.0.advance_to(self.time() + time);
        Ok(())
    }

    /// How much time has passed.
    pub fn time(&self) -> Duration {
        self.0.now()
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Network").field("time", &self.time()).finish_non_exhaustive()
    }
}
