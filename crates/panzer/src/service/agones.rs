//! Tells the Agones sidecar, over its REST API, how this server's life is going.
//!
//! The calls are made from a thread of their own, in order, and each is retried until it is taken.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::Server;

use crate::Error;

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";
/// Agones expects one every 5 s, unless the fleet says otherwise.
const HEALTH_PERIOD: Duration = Duration::from_secs(1);
const RETRY_PERIOD: Duration = Duration::from_millis(250);
const CALL_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a stopping server keeps trying to say so.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);
/// Time enough for the players of a match that has just been allocated to arrive.
const LINGER: Duration = Duration::from_secs(10);
/// The counters are reported this often even if they are the same, since an allocation raises them too,
/// and its players may never come.
const COUNTERS_PERIOD: Duration = Duration::from_secs(30);

/// What the counters say.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Counts {
    rooms: usize,
    players: usize,
    /// Whether Agones may give it no more matches.
    is_closed: bool,
}

/// What the tick tells the thread, without waiting for it.
#[derive(Default)]
struct Latest {
    has_ticked: AtomicBool,
    counts: Mutex<Option<Counts>>,
}

/// The tick's side. Nothing that a tick calls waits.
pub struct Agones {
    changes: Sender<&'static str>,
    latest: Arc<Latest>,
    /// Gets a message once every change has been taken.
    finished: Receiver<()>,
    is_allocated: bool,
    /// How long it stays after its last player has gone.
    linger: Duration,
    deserted_since: Option<Instant>,
    /// Whether it has ever been deserted. It then takes no more matches.
    is_retiring: bool,
}

impl Agones {
    /// A server that `lets_matches_finish` also waits for players that may have been sent to it just now.
    pub fn new(lets_matches_finish: bool) -> Result<Self, Error> {
        // Agones gives this to every game server's container.
        let port = std::env::var(PORT_VARIABLE).ok().and_then(|port| port.trim().parse().ok());
        let port = port.ok_or_else(|| {
            Error::Invalid(format!(
                "--agones needs the sidecar's port in {PORT_VARIABLE}. Agones sets it in a pod; \
                 its local SDK server listens on 9358"
            ))
        })?;
        let ((changes, pending), (finish, finished)) = (mpsc::channel(), mpsc::channel());
        let latest = Arc::new(Latest::default());
        let mut sidecar = Sidecar::new(port, latest.clone());
        std::thread::Builder::new().name("agones".into()).spawn(move || {
            sidecar.report(&pending);
            finish.send(()).ok();
        })?;
        let linger = if lets_matches_finish { LINGER } else { Duration::ZERO };
        Ok(Self {
            changes,
            latest,
            finished,
            is_allocated: false,
            linger,
            deserted_since: None,
            is_retiring: false,
        })
    }

    /// Says that the server is ready, as soon as the sidecar listens.
    pub fn say_ready(&self) {
        self.changes.send("ready").ok();
    }

    /// Call it at each tick.
    pub fn update(&mut self, server: &Server) {
        let (core, players) = (server.core(), server.core().client_count());
        if core.counters().joins > 0 && !std::mem::replace(&mut self.is_allocated, true) {
            self.changes.send("allocate").ok();
        }
        let is_deserted = self.is_allocated && players == 0;
        self.deserted_since = is_deserted.then(|| self.deserted_since.unwrap_or_else(Instant::now));
        self.is_retiring |= is_deserted;
        let counts = Counts {
            rooms: core.rooms().len(),
            players,
            is_closed: self.is_retiring || core.is_draining(),
        };
        *self.latest.counts.lock().unwrap_or_else(PoisonError::into_inner) = Some(counts);
        self.latest.has_ticked.store(true, Ordering::Relaxed);
    }

    /// Whether players have come, and have all gone again.
    pub fn is_deserted(&self) -> bool {
        self.deserted_since.is_some_and(|since| since.elapsed() >= self.linger)
    }

    /// Asks Agones to delete this server, and waits a few seconds for it to hear.
    pub fn shut_down(self) {
        self.changes.send("shutdown").ok();
        drop(self.changes);
        if self.finished.recv_timeout(SHUTDOWN_TIMEOUT).is_err() {
            tracing::warn!("could not tell Agones that the server has stopped");
        }
    }
}

/// The thread's side.
struct Sidecar {
    agent: ureq::Agent,
    port: u16,
    latest: Arc<Latest>,
    /// The body that each counter was last given.
    reported: [String; 2],
    counters_due: Instant,
    health_due: Instant,
    is_answering: bool,
}

impl Sidecar {
    fn new(port: u16, latest: Arc<Latest>) -> Self {
        // A pod's HTTP_PROXY is for the world outside it.
        let config = ureq::Agent::config_builder().proxy(None).timeout_global(Some(CALL_TIMEOUT));
        let agent = config.build().into();
        let now = Instant::now();
        Self {
            agent,
            port,
            latest,
            reported: Default::default(),
            counters_due: now,
            health_due: now,
            is_answering: true,
        }
    }

    fn report(&mut self, changes: &Receiver<&'static str>) {
        loop {
            match changes.recv_timeout(RETRY_PERIOD) {
                Ok(change) => self.insist(change),
                Err(mpsc::RecvTimeoutError::Timeout) => {
                    self.report_health();
                    self.report_counters();
                }
                Err(mpsc::RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn insist(&mut self, change: &str) {
        while !self.post(change) {
            std::thread::sleep(RETRY_PERIOD);
            self.report_health();
        }
        tracing::info!(change, "told Agones");
    }

    /// A server that has stopped ticking falls silent, and Agones replaces it.
    fn report_health(&mut self) {
        if Instant::now() >= self.health_due
            && self.latest.has_ticked.swap(false, Ordering::Relaxed)
        {
            self.health_due = Instant::now() + HEALTH_PERIOD;
            self.post("health");
        }
    }

    fn report_counters(&mut self) {
        let Some(counts) = *self.latest.counts.lock().unwrap_or_else(PoisonError::into_inner)
        else {
            return;
        };
        if Instant::now() >= self.counters_due {
            self.counters_due = Instant::now() + COUNTERS_PERIOD;
            self.reported = Default::default();
        }
        for (index, (name, count)) in
            [("rooms", counts.rooms), ("players", counts.players)].into_iter().enumerate()
        {
            let body = match counts.is_closed {
                true => format!(r#"{{"count":"{count}","capacity":"{count}"}}"#),
                false => format!(r#"{{"count":"{count}"}}"#),
            };
            if body == self.reported[index] {
                continue;
            }
            let call = format!("v1beta1/counters/{name}");
            match send(self.agent.patch(self.url(&call)), &body) {
                // The fleet need not have this counter.
                Ok(()) | Err(ureq::Error::StatusCode(400..500)) => self.reported[index] = body,
                Err(error) => {
                    tracing::debug!(call, error = error.to_string(), "Agones took no counter")
                }
            }
        }
    }

    /// Returns whether the sidecar took it. Only the first failure of a run is logged.
    fn post(&mut self, call: &str) -> bool {
        let answer = send(self.agent.post(self.url(call)), "{}");
        if let (Err(error), true) = (&answer, self.is_answering) {
            tracing::warn!(call, error = error.to_string(), "waiting for the Agones sidecar");
        }
        self.is_answering = answer.is_ok();
        self.is_answering
    }

    fn url(&self, call: &str) -> String {
        format!("http://localhost:{}/{call}", self.port)
    }
}

fn send(
    request: ureq::RequestBuilder<ureq::typestate::WithBody>,
    json: &str,
) -> Result<(), ureq::Error> {
    request.content_type("application/json").send(json)?.body_mut().read_to_vec().map(drop)
}
