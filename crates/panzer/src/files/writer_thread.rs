//! A thread that writes to the disk, so that the server's ticks need not wait for that.

use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

type Job = Box<dyn FnOnce() + Send>;

/// Runs jobs in order. Dropping it waits for them.
pub(super) struct WriterThread {
    /// On a virtual network each job is run at once, so that a run does not depend on the disk's speed.
    is_virtual: bool,
    running: Option<(Sender<Job>, JoinHandle<()>)>,
}

impl WriterThread {
    pub fn new(is_virtual: bool) -> Self {
        Self { is_virtual, running: None }
    }

    pub fn run(&mut self, job: impl FnOnce() + Send + 'static) {
        if self.running.is_none() && !self.is_virtual {
            let (sender, jobs) = mpsc::channel::<Job>();
            let thread = thread::Builder::new().name("panzer files".into());
            let thread = thread.spawn(move || jobs.into_iter().for_each(|job| job()));
            self.running = thread.ok().map(|thread| (sender, thread));
        }
        match &self.running {
            Some((sender, _)) => _ = sender.send(Box::new(job)),
            None => job(),
        }
    }

    /// Waits for all the jobs so far.
    pub fn finish(&mut self) {
        if let Some((sender, thread)) = self.running.take() {
            drop(sender);
            thread.join().ok();
        }
    }
}

impl Drop for WriterThread {
    fn drop(&mut self) {
        self.finish();
    }
}
