//! When a long run is to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use crate::Error;

/// The code with which shells report an interrupted command.
const INTERRUPTED: i32 = 130;

/// When to stop: at Ctrl-C, at SIGTERM or after `--duration`. One more signal exits at once.
#[derive(Clone)]
pub struct Stop {
    signals: Arc<AtomicU32>,
    /// The number of signals at which it is time.
    needed: u32,
    began: Instant,
    duration: Option<Duration>,
}

impl Stop {
    /// Takes over the process's signals, so there can be only one.
    pub fn after(duration: Option<Duration>) -> Result<Self, Error> {
        Self::new(duration, 1)
    }

    /// Likewise for a server that drains at the first signal, and stops at the second.
    pub(super) fn after_draining(duration: Option<Duration>) -> Result<Self, Error> {
        Self::new(duration, 2)
    }

    fn new(duration: Option<Duration>, needed: u32) -> Result<Self, Error> {
        let signals = Arc::new(AtomicU32::new(0));
        let (counter, was_hangup_ignored) = (signals.clone(), ignore_hangup());
        ctrlc::set_handler(move || {
            if counter.fetch_add(1, Ordering::Relaxed) >= needed {
                std::process::exit(INTERRUPTED);
            }
        })
        .map_err(|error| std::io::Error::other(format!("cannot handle signals: {error}")))?;
        // ctrlc takes SIGHUP too, even under `nohup`.
        if was_hangup_ignored {
            ignore_hangup();
        }
        Ok(Self { signals, needed, began: Instant::now(), duration })
    }

    /// Whether it is time.
    pub fn is_due(&self) -> bool {
        self.signals.load(Ordering::Relaxed) >= self.needed
            || self.duration.is_some_and(|most| self.began.elapsed() >= most)
    }

    /// Whether any signal has come.
    pub fn is_signalled(&self) -> bool {
        self.signals.load(Ordering::Relaxed) > 0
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
