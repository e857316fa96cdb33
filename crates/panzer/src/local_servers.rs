//! The servers in this process, as when a game hosts.
//!
//! Such a server and its client are closed one after the other, on one thread. Neither may wait for the
//! other's answer then, and neither needs to, since nothing is lost between them.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use panzer_transport::socket::Udp;

/// The address of each. Its clients in this process share the count of references.
static SERVERS: Mutex<Vec<Weak<Listening>>> = Mutex::new(Vec::new());

struct Listening {
    address: SocketAddr,
}

/// Lists a server for as long as it lives.
pub(crate) struct LocalServer(Arc<Listening>);

/// A client's link to a server in this process.
pub(crate) struct LocalClient(Weak<Listening>);

impl LocalServer {
    pub fn new(address: SocketAddr) -> Self {
        let listening = Arc::new(Listening { address });
        let mut servers = SERVERS.lock().unwrap_or_else(PoisonError::into_inner);
        servers.retain(|server| server.strong_count() > 0);
        servers.push(Arc::downgrade(&listening));
        Self(listening)
    }

    /// How many of its clients are in this process.
    pub fn client_count(&self) -> usize {
        // The list has one reference.
        Arc::weak_count(&self.0) - 1
    }
}

impl LocalClient {
    /// `None` unless a server in this process has that address.
    pub fn of(server: SocketAddr) -> Option<Self> {
        let is_it = |it: Arc<Listening>| {
            it.address == server
                || (it.address.port() == server.port()
                    && it.address.ip().is_unspecified()
                    && Udp::is_own(server))
        };
        let servers = SERVERS.lock().unwrap_or_else(PoisonError::into_inner);
        servers.iter().find(|it| it.upgrade().is_some_and(is_it)).cloned().map(Self)
    }

    pub fn is_server_open(&self) -> bool {
        self.0.strong_count() > 0
    }
}
