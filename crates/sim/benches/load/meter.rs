//! A server measuring itself.

use std::time::{Duration, Instant};

use panzer::internal::transport::Traffic;
use serde::{Deserialize, Serialize};

use crate::Result;

const JOIN_TIMEOUT: Duration = Duration::from_secs(30);
const SETTLE: Duration = Duration::from_secs(3);
const MEASURED: Duration = Duration::from_secs(10);
/// Players stop by themselves after this long, even if nobody stops them.
pub const LIFETIME: Duration = Duration::from_secs(60);

/// Traffic is per second, and CPU is user and system time as a share of one core.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Usage {
    pub cpu: f64,
    pub datagrams_in: f64,
    pub datagrams_out: f64,
    pub bytes_in: f64,
    pub bytes_out: f64,
    /// Bytes by which the process has grown since before it had a server.
    pub memory: f64,
    pub in_view: f64,
    pub dropped: u64,
}

/// One kind of server.
pub trait Served {
    /// Works, and sleeps until there is more to do.
    fn tick(&mut self);
    fn players(&self) -> usize;
    fn traffic(&self) -> Traffic;
}

/// `process` is an id, or `self`.
pub fn cpu_seconds(process: &str) -> Result<f64> {
    let text = std::fs::read_to_string(format!("/proc/{process}/schedstat"))?;
    Ok(text.split(' ').next().unwrap_or_default().parse::<f64>()? / 1e9)
}

pub fn resident_bytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0)
}

pub fn measure(server: &mut impl Served, players: usize) -> Result<Usage> {
    let began = Instant::now();
    while server.players() < players {
        server.tick();
        if began.elapsed() > JOIN_TIMEOUT {
            return Err(format!("only {} of {players} joined", server.players()).into());
        }
    }
    run_for(server, SETTLE);
    let (cpu, before) = (cpu_seconds("self")?, server.traffic());
    let seconds = run_for(server, MEASURED);
    let (after, per_s) = (server.traffic(), |count: u64| count as f64 / seconds);
    Ok(Usage {
        cpu: (cpu_seconds("self")? - cpu) / seconds,
        datagrams_in: per_s(after.datagrams_in - before.datagrams_in),
        datagrams_out: per_s(after.datagrams_out - before.datagrams_out),
        bytes_in: per_s(after.bytes_in - before.bytes_in),
        bytes_out: per_s(after.bytes_out - before.bytes_out),
        ..Usage::default()
    })
}

fn run_for(server: &mut impl Served, time: Duration) -> f64 {
    let began = Instant::now();
    while began.elapsed() < time {
        server.tick();
    }
    began.elapsed().as_secs_f64()
}

/// Sleeps so that it is called once a period, or as nearly as the work allows.
pub struct Metronome {
    period: Duration,
    next: Instant,
}

impl Metronome {
    pub fn new(period: Duration) -> Self {
        Self { period, next: Instant::now() }
    }

    pub fn wait(&mut self) {
        self.next = Instant::now().max(self.next + self.period);
        std::thread::sleep(self.next.saturating_duration_since(Instant::now()));
    }
}
