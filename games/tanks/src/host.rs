//! The threads that run a match's server and its bots.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use panzer::{Client, ClientConfig, Error, Server};

use crate::bot::Bot;
use crate::rules::Rules;
use crate::{Totals, game};

const BOT_FRAME: Duration = Duration::from_micros(16_667);

/// A thread that works until it is told to stop, or fails.
#[derive(Debug)]
pub struct Worker<T> {
    stopping: Arc<AtomicBool>,
    thread: JoinHandle<Result<T, Error>>,
}

impl<T: Send + 'static> Worker<T> {
    fn start(work: impl FnOnce(&dyn Fn() -> bool) -> Result<T, Error> + Send + 'static) -> Self {
        let stopping = Arc::new(AtomicBool::new(false));
        let flag = stopping.clone();
        Self { stopping, thread: thread::spawn(move || work(&|| !flag.load(Ordering::Relaxed))) }
    }

    /// Whether it has ended by itself. [`stop`](Self::stop) then tells why.
    pub fn has_failed(&self) -> bool {
        self.thread.is_finished()
    }

    /// Stops it, and waits for its result.
    pub fn stop(self) -> Result<T, Error> {
        self.stopping.store(true, Ordering::Relaxed);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// Runs a match on `server`, and sets `code` once a relay has given it one.
pub fn serve(mut server: Server, code: Arc<OnceLock<String>>) -> Worker<Totals> {
    Worker::start(move |running| {
        let mut rules = Rules::start(&mut server)?;
        while running() {
            rules.tick(&mut server)?;
            if let Some(given) = code.get().is_none().then(|| server.code()).flatten() {
                eprintln!("code: {}", code.get_or_init(|| given));
            }
            server.wait();
        }
        Ok(rules.totals())
    })
}

/// Runs bots in the match at `address`.
pub fn add_bots(address: &str, count: usize, config: &ClientConfig) -> Result<Worker<()>, Error> {
    let (seed, mut bots) = (fastrand::u64(..), Vec::new());
    for number in 0..count {
        let client = Client::connect(address, game::schema(), config.clone())?;
        bots.push((Bot::new(number, seed), client, Stopwatch::default()));
    }
    Ok(Worker::start(move |running| {
        while running() {
            for (bot, client, stopwatch) in &mut bots {
                bot.frame(client, stopwatch.lap())?;
            }
            thread::sleep(BOT_FRAME);
        }
        // All say goodbye at once, rather than each waiting for its answer in turn.
        for (_, client, _) in &mut bots {
            client.close();
            client.update();
        }
        Ok(())
    }))
}

/// Times frames.
#[derive(Debug, Default)]
pub struct Stopwatch(Option<Instant>);

impl Stopwatch {
    /// The seconds since the last call, or 0 at the first.
    pub fn lap(&mut self) -> f32 {
        let now = Instant::now();
        self.0.replace(now).map_or(0.0, |last| (now - last).as_secs_f32())
    }
}
