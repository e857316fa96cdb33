//! How a request's thread reads the server: it leaves a query, and a tick runs it.

use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use super::http::MAX_CONNECTIONS;
use super::ticks::Ticks;
use crate::Server;

/// After a query, none runs for this many times as long as it took. However many ask, they get
/// about 2% of the server's time.
const REST_FACTOR: u32 = 50;
/// A query that seems slower was interrupted by the system, and should not hold up the rest.
const MAX_REST: Duration = Duration::from_millis(500);
const TIMEOUT: Duration = Duration::from_secs(4);

type Query = Box<dyn FnOnce(&Server, &Ticks) + Send>;

/// The tick's end.
pub struct QueryQueue {
    /// Never locked. The mutex only makes a server `Sync`.
    waiting: Mutex<Receiver<Query>>,
    rested_at: Instant,
}

/// The requests' end.
pub struct QuerySender(SyncSender<Query>);

impl QueryQueue {
    pub fn new() -> (Self, QuerySender) {
        let (sender, waiting) = mpsc::sync_channel(MAX_CONNECTIONS);
        (Self { waiting: Mutex::new(waiting), rested_at: Instant::now() }, QuerySender(sender))
    }

    pub fn run_one(&mut self, now: Instant, server: &Server, ticks: &Ticks) {
        if now >= self.rested_at
            && let Ok(waiting) = self.waiting.get_mut()
            && let Ok(query) = waiting.try_recv()
        {
            query(server, ticks);
            self.rested_at = now + (now.elapsed() * REST_FACTOR).min(MAX_REST);
        }
    }
}

impl QuerySender {
    /// Waits for a tick to run `read`. There is no answer if the server has stopped ticking.
    pub fn ask<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Server, &Ticks) -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = mpsc::sync_channel(1);
        let query = move |server: &Server, ticks: &Ticks| {
            reply.try_send(read(server, ticks)).ok();
        };
        self.0.try_send(Box::new(query)).ok()?;
        answer.recv_timeout(TIMEOUT).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Schema, ServerConfig};

    #[test]
    fn a_crowd_of_requests_gets_one_query_and_then_a_rest() {
        let server = Server::bind("127.0.0.1:0", Schema::tanks(), ServerConfig::default()).unwrap();
        let (mut queries, query_sender) = QueryQueue::new();
        let (ran, runs) = mpsc::channel();
        for ran in vec![ran; 3] {
            let query = move |_: &Server, _: &Ticks| {
                std::thread::sleep(Duration::from_millis(1));
                ran.send(()).unwrap();
            };
            query_sender.0.send(Box::new(query)).unwrap();
        }

        let start = Instant::now();
        let mut runs_at = |later| {
            queries.run_one(start + later, &server, &Ticks::default());
            runs.try_iter().count()
        };
        assert_eq!(runs_at(Duration::ZERO), 1);
        assert_eq!(runs_at(Duration::from_millis(49)), 0);
        assert_eq!(runs_at(MAX_REST), 1);
    }
}
