//! What a long run needs from the operating system: signals, files and threads.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::outcome::Failure;

/// The code with which shells report an interrupted command.
const INTERRUPTED: i32 = 130;
/// Open files beside the clients' sockets: standard streams, the server and its monitor.
const SPARE_FILES: u64 = 96;

/// When to stop: at Ctrl-C, at SIGTERM or after `--duration`. A second signal exits at once.
#[derive(Clone)]
pub struct Stop {
    signalled: Arc<AtomicBool>,
    began: Instant,
    duration: Option<Duration>,
}

impl Stop {
    /// Takes over the process's signals, so there can be only one.
    pub fn after(duration: Option<Duration>) -> Result<Self, Failure> {
        let signalled = Arc::new(AtomicBool::new(false));
        let flag = signalled.clone();
        let was_hangup_ignored = ignore_hangup();
        ctrlc::set_handler(move || {
            if flag.swap(true, Ordering::Relaxed) {
                std::process::exit(INTERRUPTED);
            }
        })
        .map_err(|error| Failure::Run(format!("cannot handle signals: {error}")))?;
        // ctrlc takes SIGHUP too, even under `nohup`.
        if was_hangup_ignored {
            ignore_hangup();
        }
        Ok(Self { signalled, began: Instant::now(), duration })
    }

    /// Whether it is time.
    pub fn is_due(&self) -> bool {
        self.is_signalled() || self.duration.is_some_and(|most| self.began.elapsed() >= most)
    }

    /// Whether someone asked for it.
    pub fn is_signalled(&self) -> bool {
        self.signalled.load(Ordering::Relaxed)
    }
}

/// Has the process ignore SIGHUP, and returns whether it did already.
#[cfg(unix)]
#[allow(unsafe_code, reason = "this is the boundary with the operating system")]
fn ignore_hangup() -> bool {
    // SAFETY: ignoring a signal installs no code of ours.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) == libc::SIG_IGN }
}

#[cfg(not(unix))]
fn ignore_hangup() -> bool {
    false
}

/// Raises the soft limit on open files, so that each of `clients` can have a socket.
pub fn allow_sockets(clients: usize) -> Result<(), Failure> {
    let needed = clients as u64 + SPARE_FILES;
    let allowed = rlimit::increase_nofile_limit(needed)?;
    if allowed >= needed {
        return Ok(());
    }
    Err(Failure::Run(format!(
        "{clients} clients need {needed} open files, but the hard limit is {allowed}. Raise it \
         (`ulimit -n {needed}` as root, `nofile` in /etc/security/limits.conf, or Docker's \
         `--ulimit nofile={needed}`), or run fewer in each process"
    )))
}

/// Raises the soft limit on open files as far as it goes, for clients that may or may not come.
pub fn allow_all_sockets() {
    rlimit::increase_nofile_limit(u64::MAX).ok();
}

/// A temporary file that can replace `path` atomically, with the usual permissions.
pub fn file_beside(path: &Path) -> std::io::Result<tempfile::NamedTempFile> {
    let path = std::path::absolute(path)?;
    tempfile::Builder::new()
        .make_in(path.parent().unwrap_or(&path), |it| std::fs::File::create_new(it))
}

/// A thread that repeats a step. Dropping it stops the thread, and waits for it.
pub struct Worker {
    stopped: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    /// `step` should sleep a little, and returns whether there is more to do.
    pub fn spawn(
        name: &str,
        mut step: impl FnMut() -> bool + Send + 'static,
    ) -> Result<Self, Failure> {
        let stopped = Arc::new(AtomicBool::new(false));
        let flag = stopped.clone();
        let work = move || while !flag.load(Ordering::Relaxed) && step() {};
        let thread = std::thread::Builder::new().name(name.into()).spawn(work)?;
        Ok(Self { stopped, thread: Some(thread) })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::Relaxed);
        // A panic has already been printed, and the rest should still close in good order.
        self.thread.take().map(JoinHandle::join);
    }
}
