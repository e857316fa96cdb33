//! How true, how smooth and how cheap a method is. `docs/results.md` defines the measures.

mod camera;
mod contenders;
mod football;
mod hits;
mod journeys;
mod report;
mod score;
mod shooter;
mod simulated;
mod tcp;
mod truth;
mod websocket;

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

pub use football::{FootballScore, football};
pub use hits::{HitAgreement, hit_agreement};
use panzer::LinkProfile;
pub use report::{comparison, report, report_runs};
pub use score::{Film, Score};
pub use shooter::{ShooterScore, shooter};
pub use simulated::Simulation;

use self::camera::Camera;
use self::contenders::{ClassicContender, Contender, PanzerContender};
use self::score::Scorer;
use self::simulated::OwnerTruth;
use self::truth::Truth;
use crate::{Error, Motion, Pose, Turn};

/// Seconds at the start that do not count.
const WARM_UP: f64 = 2.0;
/// Seconds in which everyone must have joined and be seen, before anyone moves.
const JOIN_TIMEOUT: f64 = 30.0;
/// Memory follows the pairs of players who see each other, so only this many run at once.
const PAIRS_AT_ONCE: usize = 150_000;

/// What is measured.
#[derive(Debug, Clone)]
pub struct Trial {
    /// How the players move.
    pub motion: Motion,
    /// Each player's link to the server.
    pub link: LinkProfile,
    /// How many there are. A trace has no more than it has tracks, but two play a lone track.
    pub players: usize,
    /// Seconds measured, after the warm-up. A trace ends with its last track.
    pub duration: f64,
    /// Each player's frames a second.
    pub fps: f64,
    /// Panzer's flushes a second.
    pub flush_hz: f64,
    /// Decides the inputs, the clocks, the delays and the losses.
    pub seed: u64,
    /// A crowded world: the side of the square that the players keep to, and the view radius.
    pub crowd: Option<(f64, f64)>,
    /// Whether Panzer's players are moved by a function, and how. Only tanks and jumpers can be.
    pub simulation: Option<Simulation>,
    /// Whether Panzer's players come by a WebSocket, over a model of TCP.
    pub websocket: bool,
}

impl Trial {
    /// 32 players for a minute at 60 frames a second, with default settings.
    pub fn new(motion: Motion, link: LinkProfile) -> Self {
        let players = match &motion {
            Motion::Trace(trace) => trace.tracks.len(),
            _ => 32,
        };
        Self {
            motion,
            link,
            players,
            duration: 60.0,
            fps: 60.0,
            flush_hz: 60.0,
            seed: 1,
            crowd: None,
            simulation: None,
            websocket: false,
        }
    }

    /// Checks it, and cuts it down to what a trace holds.
    pub fn checked(mut self) -> Result<Self, Error> {
        if let Motion::Trace(trace) = &self.motion
            && self.players > 0
        {
            // One track needs someone to see it, so two players follow it and watch each other.
            let count = trace.tracks.len();
            self.players = if count == 1 { 2 } else { self.players.min(count) };
            let played = trace.tracks.iter().take(self.players);
            let end = played.map(|track| track.end()).fold(0.0, f64::max);
            if end <= WARM_UP {
                let text =
                    format!("the trace lasts {end:.2} s, and its first {WARM_UP} s are a warm-up");
                return Err(Error::Input(text));
            }
            self.duration = self.duration.min(end - WARM_UP);
        }
        let rules = [
            (
                self.simulation.is_none() || matches!(self.motion, Motion::Tank | Motion::Jumper),
                "only tank and jumper can be simulated",
            ),
            ((2..=2000).contains(&self.players), "there must be 2 to 2,000 players"),
            (self.duration > 0.0, "the duration must be more than 0"),
            (
                self.duration * self.players as f64 <= 500_000.0,
                "players × duration must be at most 500,000 s",
            ),
            ((5.0..=1000.0).contains(&self.fps), "the frame rate must be from 5 to 1,000"),
        ];
        match rules.iter().find(|(holds, _)| !holds) {
            Some((_, rule)) => Err(Error::Input((*rule).into())),
            None => Ok(self),
        }
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { motion, link, players, fps, flush_hz, seed, .. } = self;
        let duration = (self.duration * 10.0).round() / 10.0;
        write!(f, "{players} players, motion {motion}, link {link}, {duration} s at {fps} fps, ")?;
        write!(f, "flush {flush_hz} Hz, seed {seed}")?;
        self.simulation.map_or(Ok(()), |Simulation { authoritative, input_delay }| {
            write!(
                f,
                ", {}, input delay {input_delay} s",
                if authoritative { "authoritative" } else { "simulated" }
            )
        })
    }
}

/// A way to get movement from one screen to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// Panzer with its defaults.
    Panzer,
    /// The posts' relay and client.
    Classic,
    /// Panzer at a steady 20 Hz, drawn 100 ms behind the newest samples.
    Interpolated,
}

impl Method {
    /// Its key in JSON, and its label.
    pub fn name(self) -> &'static str {
        match self {
            Self::Panzer => "panzer",
            Self::Classic => "classic",
            Self::Interpolated => "interpolated",
        }
    }
}

/// Runs one trial of one method. `progress` grows by 100 in the course of it.
pub fn measure(trial: &Trial, method: Method, progress: &AtomicU64) -> Result<Score, Error> {
    let trial = &trial.clone().checked()?;
    let truth = match trial.simulation.is_some() && method != Method::Panzer {
        true => journeys::simulated_truth(trial)?,
        false => Truth::new(trial),
    };
    match method {
        Method::Classic => run(trial, truth, ClassicContender::new, progress),
        _ => run(trial, truth, |trial, truth| PanzerContender::new(trial, truth, method), progress),
    }
}

/// Runs several, as many at once as is modest with memory.
pub fn measure_all(runs: &[(Trial, Method)], progress: &AtomicU64) -> Result<Vec<Score>, Error> {
    let all_in_view = runs.iter().filter(|(trial, _)| trial.crowd.is_none());
    let players = all_in_view.map(|(trial, _)| trial.players).fold(1, usize::max);
    let mut scores = Vec::new();
    for batch in runs.chunks((PAIRS_AT_ONCE / players / players).max(1)) {
        scores.extend(measure_together(batch, progress)?);
    }
    Ok(scores)
}

/// A thread each.
fn measure_together(runs: &[(Trial, Method)], progress: &AtomicU64) -> Result<Vec<Score>, Error> {
    std::thread::scope(|scope| {
        let start = |(trial, method): &(Trial, Method)| {
            let (trial, method) = (trial.clone(), *method);
            scope.spawn(move || measure(&trial, method, progress))
        };
        let threads: Vec<_> = runs.iter().map(start).collect();
        let finish = |thread: std::thread::ScopedJoinHandle<_>| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        threads.into_iter().map(finish).collect()
    })
}

fn run<C: Contender>(
    trial: &Trial,
    mut truth: Truth,
    contender: impl FnOnce(&Trial, &Truth) -> Result<C, Error>,
    progress: &AtomicU64,
) -> Result<Score, Error> {
    let mut contender = contender(trial, &truth)?;
    let start = gather(&mut contender, &mut truth)?;
    let mut scorer = Scorer::new(trial, start + WARM_UP);
    let mut camera = Camera::default();

    let (mut bytes_before, mut owner_truth) = ([0; 2], OwnerTruth::new(trial.players));
    let steps = (1..=99).map(|step| start + WARM_UP + trial.duration * f64::from(step) / 99.0);
    for end in [start + WARM_UP].into_iter().chain(steps) {
        let warming_up = end == start + WARM_UP;
        while let Some((now, turn)) = contender.play_next(end, &truth) {
            let Turn::Player(viewer) = turn else { continue };
            let mut record = |time: f64, pair, drawn: &Pose, actual: &Pose| {
                scorer.record(time, pair, drawn, actual);
                camera.record(time - start - WARM_UP, pair, drawn, actual);
            };
            let own = contender.own(viewer);
            own.inspect(|&own| {
                owner_truth.confirm(now, viewer, own, |time, other, drawn, actual| {
                    record(time, (other, viewer), drawn, actual)
                })
            });
            if !warming_up {
                contender.drawn(viewer, |subject, drawn| match own {
                    Some(_) => owner_truth.sight(now, (viewer, subject), drawn),
                    None => {
                        _ = truth
                            .at(subject, now)
                            .inspect(|actual| record(now, (viewer, subject), drawn, actual))
                    }
                });
            }
        }
        if warming_up {
            bytes_before = contender.bytes();
        }
        progress.fetch_add(1, Ordering::Relaxed);
    }
    let per_s = |way: usize| {
        (contender.bytes()[way] - bytes_before[way]) as f64 / trial.players as f64 / trial.duration
    };
    let score = scorer.finish(per_s(0), per_s(1))?;
    Ok(Score { films: camera.into_films(), ..score })
}

/// Waits until all are in, then lets them move. Returns the time at which they do.
fn gather(contender: &mut impl Contender, truth: &mut Truth) -> Result<f64, Error> {
    for end in (1..).map(|tenths| f64::from(tenths) / 10.0).take_while(|&end| end < JOIN_TIMEOUT) {
        while contender.play_next(end, truth).is_some() {}
        if contender.all_joined() {
            truth.start_at(end);
            return Ok(end);
        }
    }
    Err(Error::Input("the link is too poor for every player to join".into()))
}
