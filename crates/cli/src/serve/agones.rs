//! Tells the Agones sidecar, over its REST API, how this server's life is going.
//!
//! The calls are made from a thread of their own, in order, and each is retried until it is taken.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use panzer::Server;

use crate::outcome::Failure;

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";
/// Agones expects one every 5 s, unless the fleet says otherwise.
const HEALTH_PERIOD: Duration = Duration::from_secs(1);
const RETRY_PERIOD: Duration = Duration::from_millis(250);
const CALL_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a stopping server keeps trying to say so.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

/// The tick's side. Nothing that a tick calls waits.
pub struct Agones {
    changes: Sender<&'static str>,
    has_ticked: Arc<AtomicBool>,
    /// Gets a message once every change has been taken.
    finished: Receiver<()>,
    is_allocated: bool,
}

impl Agones {
    /// The sidecar's port, which Agones gives to every game server's container.
    pub fn port() -> Result<u16, Failure> {
        let port = std::env::var(PORT_VARIABLE).ok().and_then(|port| port.trim().parse().ok());
        port.ok_or_else(|| {
            Failure::Input(format!(
                "--agones needs the sidecar's port in {PORT_VARIABLE}. Agones sets it in a pod; \
                 its local SDK server listens on 9358"
            ))
        })
    }

    /// Says that the server is ready, as soon as the sidecar listens.
    pub fn start(port: u16) -> Result<Self, Failure> {
        let ((changes, pending), (finish, finished)) = (mpsc::channel(), mpsc::channel());
        let has_ticked = Arc::new(AtomicBool::new(false));
        let mut sidecar = Sidecar::new(port, has_ticked.clone());
        std::thread::Builder::new().name("agones".into()).spawn(move || {
            sidecar.report(&pending);
            finish.send(()).ok();
        })?;
        changes.send("ready").ok();
        Ok(Self { changes, has_ticked, finished, is_allocated: false })
    }

    /// Call it at each tick. Returns whether players have come, and have all gone again.
    pub fn update(&mut self, server: &Server, someone_joined: bool) -> bool {
        self.has_ticked.store(true, Ordering::Relaxed);
        if someone_joined && !std::mem::replace(&mut self.is_allocated, true) {
            self.changes.send("allocate").ok();
        }
        self.is_allocated && server.clients().next().is_none()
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
    has_ticked: Arc<AtomicBool>,
    health_due: Instant,
    is_answering: bool,
}

impl Sidecar {
    fn new(port: u16, has_ticked: Arc<AtomicBool>) -> Self {
        // A pod's HTTP_PROXY is for the world outside it.
        let config = ureq::Agent::config_builder().proxy(None).timeout_global(Some(CALL_TIMEOUT));
        let agent = config.build().into();
        Self { agent, port, has_ticked, health_due: Instant::now(), is_answering: true }
    }

    fn report(&mut self, changes: &Receiver<&'static str>) {
        loop {
            match changes.recv_timeout(RETRY_PERIOD) {
                Ok(change) => self.insist(change),
                Err(mpsc::RecvTimeoutError::Timeout) => self.report_health(),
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
        if Instant::now() >= self.health_due && self.has_ticked.swap(false, Ordering::Relaxed) {
            self.health_due = Instant::now() + HEALTH_PERIOD;
            self.post("health");
        }
    }

    /// Returns whether the sidecar took it. Only the first failure of a run is logged.
    fn post(&mut self, call: &str) -> bool {
        let request = self.agent.post(format!("http://localhost:{}/{call}", self.port));
        let sent = request.content_type("application/json").send("{}");
        let answer = sent.and_then(|mut response| response.body_mut().read_to_vec());
        if let (Err(error), true) = (&answer, self.is_answering) {
            tracing::warn!(call, error = error.to_string(), "waiting for the Agones sidecar");
        }
        self.is_answering = answer.is_ok();
        self.is_answering
    }
}
