//! Notices when the rules do not return, as from an endless loop.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use super::console::Console;
use super::stop::Stop;
use super::worker::Worker;
use crate::Error;

/// Time is counted in these periods, so that a process that was suspended does not seem stuck.
const PERIOD: Duration = Duration::from_millis(50);
const PERIODS_PER_S: u32 = 20;
/// A tick that takes this long is stuck. If it is time to stop then, the process exits.
const STUCK_S: u32 = 5;
const REMINDER_S: u32 = 30;

pub struct Watchdog {
    /// The periods since the last tick.
    waited: Arc<AtomicU32>,
    _worker: Worker,
}

impl Watchdog {
    pub fn start(stop: Stop, console: Console) -> Result<Self, Error> {
        let waited = Arc::new(AtomicU32::new(0));
        let (counter, mut stopping) = (waited.clone(), 0);
        let watch = move || {
            std::thread::sleep(PERIOD);
            let waited = counter.fetch_add(1, Ordering::Relaxed) + 1;
            let seconds = waited / PERIODS_PER_S;
            if waited % (REMINDER_S * PERIODS_PER_S) == STUCK_S * PERIODS_PER_S {
                tracing::warn!(seconds, "the rules seem stuck, and no player is being served");
            }
            stopping += u32::from(stop.is_due() || stop.is_signalled());
            if waited.min(stopping) > STUCK_S * PERIODS_PER_S {
                tracing::error!(
                    seconds,
                    "the rules are still stuck, so the server exits without them"
                );
                console.close();
                std::process::exit(1);
            }
            true
        };
        Ok(Self { waited, _worker: Worker::spawn("panzer-watchdog", watch)? })
    }

    pub fn note_tick(&self) {
        self.waited.store(0, Ordering::Relaxed);
    }
}
