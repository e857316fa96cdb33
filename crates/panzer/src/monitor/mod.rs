//! A window on a running server, over HTTP.
//!
//! Each request has a thread of its own (`http`, `target`, `routes`). One that needs the server's
//! state leaves a query for the next tick (`queries`), which copies out plain numbers (`scene`,
//! `metrics`). Formatting and sending stay on the request's thread.

mod health;
mod http;
mod inspection;
mod metrics;
mod queries;
mod routes;
mod scene;
mod target;
mod ticks;

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use self::health::Health;
use self::http::Listener;
use self::queries::QueryQueue;
use self::routes::Routes;
use self::ticks::Ticks;
use panzer_transport::resolve;

use crate::{DEFAULT_PORT, Error, Server};

/// A read-only HTTP server that shows a [`Server`] at work.
///
/// | route | gives |
/// |---|---|
/// | `/` | A live map of each room, each client's link, and any entity's fields but for its secrets |
/// | `/metrics` | Prometheus metrics |
/// | `/healthz` | 200 while the server ticks; 503 if it has stalled or is shutting down |
///
/// Routes under `/internal/` belong to the page, and may change in any release.
///
/// It asks for no password, and the map shows where every player is, so keep it on loopback or a
/// private network. Dropping it closes its port.
///
/// ```no_run
/// # use panzer::{Monitor, Schema, Server, ServerConfig};
/// # fn main() -> Result<(), panzer::Error> {
/// let mut server = Server::bind(":2809", Schema::tanks(), ServerConfig::default())?;
/// let mut monitor = Monitor::bind("127.0.0.1:2810")?;
/// println!("see http://{}", monitor.local_addr());
/// loop {
///     server.update();
///     while let Some(_event) = server.poll_event() { /* your rules */ }
///     monitor.update(&server);
///     server.wait();
/// }
/// # }
/// ```
pub struct Monitor {
    listener: Listener,
    queries: QueryQueue,
    health: Arc<Health>,
    ticks: Ticks,
}

impl Monitor {
    /// Listens on a TCP `address`, such as `"127.0.0.1:2810"`. Port 0 takes any that is free, and
    /// a port alone is on loopback.
    pub fn bind(address: &str) -> Result<Self, Error> {
        let address = match address.trim().trim_start_matches(':').parse::<u16>() {
            // Anything else that starts with colons is an IPv6 address.
            Ok(port) if !address.contains("::") => SocketAddr::from(([127, 0, 0, 1], port)),
            _ => resolve(address, DEFAULT_PORT + 1)?,
        };
        let (queries, query_sender) = QueryQueue::new();
        let health = Arc::new(Health::default());
        let is_private = address.ip().to_canonical().is_loopback();
        let routes = Routes { query_sender, health: health.clone(), is_private };
        let listener = Listener::bind(address, move |request| routes.answer(request))?;
        Ok(Self { listener, queries, health, ticks: Ticks::default() })
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.listener.local_addr()
    }

    /// Call it after each [`Server::update`]. It never waits for a browser, and reads the server's
    /// state only when a request needs it.
    pub fn update(&mut self, server: &Server) {
        let now = Instant::now();
        self.health.beat(now, server.is_shutting_down());
        self.ticks.record(server.time(), server.ticks());
        self.queries.run_one(now, server, &self.ticks);
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").field("address", &self.local_addr()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests;
