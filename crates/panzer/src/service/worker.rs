//! A thread that does one thing over and over.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use crate::Error;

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
    ) -> Result<Self, Error> {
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
