//! The plain gateway: lets a program that sends C structs over stock ENet play with everyone else.
//!
//! Each plain peer gets an ordinary [`Client`], so the server knows only one protocol, and the
//! peer gets its area of interest and its checks. `dialect` reads the schema's packets, `peer`
//! carries them inwards and `screen` outwards.

mod convert;
mod dialect;
mod ids;
mod peer;
mod screen;
mod shared;

use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use panzer_core::dropped::{DropCounter, Dropped};
use panzer_transport::enet::Host;
use panzer_transport::{Command, Connection, ConnectionId, Incoming, Socket, Transport};

use self::dialect::Dialect;
use self::ids::Ids;
use self::peer::Peer;
pub use self::shared::GatewayStats;
use self::shared::Shared;
use crate::client::LINGER;
use crate::{Cause, Client, ClientConfig, Error, Reason, Schema};

/// The original game's port.
const DEFAULT_PORT: u16 = 2808;
/// Each peer takes a socket, and many systems give a process 1,024.
const MAX_PEERS: usize = 512;
const BUSY_WAIT: Duration = Duration::from_millis(2);
const IDLE_WAIT: Duration = Duration::from_millis(50);

/// Gives the settings of the client that stands in for the peer with this id.
type Configure = Box<dyn Fn(u16) -> ClientConfig + Send>;
/// Starts a client towards the server.
type Dial = Box<dyn FnMut(ClientConfig) -> Result<Client, Error> + Send>;

/// Lets plain clients into a server. Call [`update`](Self::update) and [`wait`](Self::wait) in
/// turn. Dropping it disconnects its peers, and waits up to 0.4 s for the server to hear.
pub struct Gateway {
    host: Host,
    address: SocketAddr,
    configure: Configure,
    dial: Dial,
    shared: Shared,
    peers: BTreeMap<ConnectionId, Peer>,
    /// The clients of peers that have gone, until they have said goodbye.
    parting: Vec<Client>,
    dropped: DropCounter,
}

impl Gateway {
    /// Listens on `listen`, on port 2808 unless it has another, for peers to bring to `server`.
    pub fn bind(
        listen: &str,
        server: SocketAddr,
        schema: Schema,
        client_config: Configure,
    ) -> Result<Self, Error> {
        let socket = panzer_transport::listen(listen, DEFAULT_PORT)?;
        let (address, shared_schema) = (socket.local_addr()?, schema.clone());
        let dial = move |config| Client::connect(&server.to_string(), schema.clone(), config);
        Self::on_socket(Box::new(socket), address, shared_schema, client_config, Box::new(dial))
    }

    /// Like [`bind`](Self::bind), on any socket, and with clients that `dial` starts.
    pub fn on_socket(
        socket: Box<dyn Socket>,
        address: SocketAddr,
        schema: Schema,
        configure: Configure,
        dial: Dial,
    ) -> Result<Self, Error> {
        let dialect = Dialect::new(schema)?;
        configure(1).checked()?;
        let ids = Ids::new(dialect.greatest_id);
        Ok(Self {
            host: Host::listen(socket, MAX_PEERS),
            address,
            configure,
            dial,
            shared: Shared { dialect, ids, stats: GatewayStats::default() },
            peers: BTreeMap::new(),
            parting: Vec::new(),
            dropped: DropCounter::default(),
        })
    }

    /// Passes on what has come from either side. It never blocks.
    pub fn update(&mut self) {
        self.receive();
        self.serve();
        self.parting.iter_mut().for_each(Client::update);
        self.parting.retain(|client| client.id().is_some());
        self.host.flush();
        let traffic = self.host.traffic();
        self.dropped.set(Dropped::CONNECTIONS, traffic.throttled_connections);
        self.dropped.set(Dropped::DATAGRAMS, traffic.send_errors);
        self.dropped.set(Dropped::CLIENTS, self.shared.stats.over_limit);
        self.dropped.log(self.host.now().as_secs_f64());
    }

    /// Sleeps until the next [`update`](Self::update) is worth it: 2 ms, or up to 50 ms while
    /// there are no peers.
    pub fn wait(&mut self) {
        if self.peers.is_empty() && self.parting.is_empty() {
            self.host.wait(IDLE_WAIT);
        } else {
            std::thread::sleep(BUSY_WAIT);
        }
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// What it holds, and what it has done.
    pub fn stats(&self) -> GatewayStats {
        let (peers, traffic) = (self.peers.len(), self.host.traffic());
        let (bytes_in, bytes_out) = (traffic.bytes_in, traffic.bytes_out);
        GatewayStats { peers, bytes_in, bytes_out, ..self.shared.stats }
    }

    fn receive(&mut self) {
        let now = self.host.now().as_secs_f64();
        let Self { host, configure, dial, shared, peers, parting, .. } = self;
        let mut turned_away = BTreeMap::new();
        host.poll(&mut |incoming| match incoming {
            Incoming::Connected(Connection { id: connection, address, .. }) => {
                let has_room = peers.len() + parting.len() < MAX_PEERS;
                // The peer does its own smoothing, so it is given the prediction as it is.
                let start = |id| dial(configure(id).half_life(Duration::ZERO));
                let peer = has_room.then(|| Peer::new(address, shared, start));
                match peer.unwrap_or_else(|| Err(Reason::new(Cause::Full, "the gateway is full"))) {
                    Ok(peer) => _ = peers.insert(connection, peer),
                    Err(reason) => _ = turned_away.insert(connection, (address, reason)),
                }
            }
            Incoming::Disconnected(peer) => {
                turned_away.remove(&peer);
                parting.extend(peers.remove(&peer).map(|peer| peer.part(shared)));
            }
            Incoming::Packet(peer, _, bytes) => {
                if let Some(peer) = peers.get_mut(&peer) {
                    peer.receive(bytes, now, shared);
                }
            }
        });
        for (connection, (address, reason)) in turned_away {
            self.hang_up(connection, address, &reason);
        }
    }

    fn serve(&mut self) {
        let (now, mut ended) = (self.host.now().as_secs_f64(), Vec::new());
        for (&connection, peer) in &mut self.peers {
            peer.set_round_trip(self.host.round_trip_time(connection));
            match peer.update(now, &mut self.shared) {
                Ok(()) => peer.screen.flush(&mut self.host, connection),
                Err(reason) => ended.push((connection, reason)),
            }
        }
        for (connection, reason) in ended {
            let Some(peer) = self.peers.remove(&connection) else { continue };
            self.hang_up(connection, peer.address, &reason);
            self.parting.push(peer.part(&mut self.shared));
        }
    }

    /// The plain protocol cannot carry a reason, so only the log has it.
    fn hang_up(&mut self, connection: ConnectionId, address: SocketAddr, reason: &Reason) {
        tracing::info!(%address, %reason, "disconnected a plain client");
        match reason.cause() {
            Cause::Limit => self.shared.stats.over_limit += 1,
            _ => self.shared.stats.refused += 1,
        }
        self.host.run(Command::HangUp(connection));
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let mut clients = std::mem::take(&mut self.parting);
        for (connection, peer) in std::mem::take(&mut self.peers) {
            self.host.run(Command::HangUp(connection));
            clients.push(peer.part(&mut self.shared));
        }
        // They wait together. Dropped one by one, each would take its own 0.4 s.
        let began = Instant::now();
        while !std::thread::panicking() && began.elapsed() < LINGER {
            clients.iter_mut().for_each(Client::update);
            if clients.iter().all(|client| client.id().is_none()) || !self.host.wait(BUSY_WAIT) {
                break;
            }
        }
        clients.iter_mut().for_each(Client::abandon);
    }
}

impl fmt::Debug for Gateway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gateway").field("address", &self.address).finish_non_exhaustive()
    }
}
