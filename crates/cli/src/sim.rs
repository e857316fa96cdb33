//! `panzer sim`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use panzer::LinkProfile;
use panzer_sim::Motion;
use panzer_sim::yardstick::{self, Method, Score, Simulation, Trial};
use same_file::is_same_file;
use serde_json::json;

use crate::args;
use crate::outcome::{Failure, Outcome, Report};

/// About here, a trial needs a gigabyte.
const MANY_PLAYERS: usize = 400;

/// Measure Panzer beside the posts' method and interpolation, on a virtual network
#[derive(clap::Args)]
pub struct Args {
    /// How players move: tank, stick, agile, jumper, or a CSV file of t,id,x,y[,z] in seconds and metres
    #[arg(long, value_name = "M", default_value = "tank")]
    motion: String,

    /// Move Panzer's tanks or jumpers by a function at every end, from their inputs
    #[arg(long)]
    simulate: bool,

    /// Like --simulate, and the server takes only inputs
    #[arg(long)]
    authoritative: bool,

    /// Like --simulate, and inputs take effect this many seconds later, up to 0.25
    #[arg(long, value_name = "S", value_parser = args::seconds)]
    input_delay: Option<Duration>,

    /// Each player's link: lan, broadband, far, bad, or RTT_MS,JITTER_MS,LOSS_PERCENT
    #[arg(long, value_name = "NAME", default_value = "broadband")]
    link: LinkProfile,

    /// How many players [default: 32, or every track of a CSV file]
    #[arg(long, value_name = "N")]
    players: Option<usize>,

    /// Seconds to measure, after a warm-up of 2. A CSV file may end sooner
    #[arg(long, value_name = "S", default_value = "60", value_parser = args::seconds)]
    duration: Duration,

    /// Each player's frames a second
    #[arg(long, value_name = "N", default_value_t = 60.0, value_parser = args::positive)]
    fps: f64,

    /// The most times a second that Panzer's server sends updates to each player
    #[arg(long, value_name = "HZ", default_value_t = 60.0, value_parser = args::positive)]
    flush: f64,

    /// The same seed gives the same figures
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,

    /// Also write a page with plots and an animated replay
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

/// Runs the trial, and prints its table.
pub fn run(args: Args) -> Outcome {
    let defaults = Trial::new(Motion::from_name(&args.motion)?, args.link);
    if let (Motion::Trace(_), Some(report)) = (&defaults.motion, &args.report) {
        protect(Path::new(&args.motion), report)?;
    }
    let trial = Trial {
        players: args.players.unwrap_or(defaults.players),
        duration: args.duration.as_secs_f64(),
        fps: args.fps,
        flush_hz: args.flush,
        seed: args.seed,
        simulation: (args.simulate || args.authoritative || args.input_delay.is_some()).then(
            || Simulation {
                authoritative: args.authoritative,
                input_delay: args.input_delay.unwrap_or_default().as_secs_f64(),
            },
        ),
        ..defaults
    };
    let trial = trial.checked()?;
    if trial.players > MANY_PLAYERS {
        tracing::warn!(
            "{} players who all see each other need gigabytes of memory: try fewer --players",
            trial.players
        );
    }
    let runs = if args.report.is_some() {
        yardstick::report_runs(&trial)
    } else {
        yardstick::comparison(&trial)
    };
    let scores = measure_with_progress(&runs)?;

    let mut text = format!(
        "{trial}\n\nmethod        mean error   p99 error  angle error  roughness     bytes down\n"
    );
    let mut json = json!({});
    for ((_, method), score) in yardstick::comparison(&trial).iter().zip(&scores) {
        write_row(&mut text, *method, score);
        json[method.name()] = json!(score);
    }
    if matches!(trial.motion, Motion::Jumper) {
        let shares =
            yardstick::comparison(&trial).into_iter().zip(&scores).map(|((_, method), score)| {
                format!("{} {:.2}%", method.name(), 100.0 * score.sunk_share)
            });
        text += &format!(
            "\nframes inside the floor or a wall: {}\n",
            shares.collect::<Vec<_>>().join(", ")
        );
    }
    let mut failure = None;
    if let Some(path) = &args.report {
        match std::fs::write(path, yardstick::report(&runs, &scores)) {
            Ok(()) => text += &format!("\nwrote {}", path.display()),
            Err(error) => {
                failure = Some(Failure::Run(format!("cannot write {}: {error}", path.display())))
            }
        }
    }
    Ok(Report::new(text, json).with_failure(failure))
}

/// Refuses a report that is the trace under any name.
fn protect(trace: &Path, report: &Path) -> Result<(), Failure> {
    // Comparing opens both, which would wait for ever on a pipe.
    if trace.is_file() && report.is_file() && is_same_file(trace, report).unwrap_or(false) {
        return Err(Failure::Input(format!(
            "--report {} would overwrite the trace {}: choose another file",
            report.display(),
            trace.display()
        )));
    }
    Ok(())
}

fn write_row(text: &mut String, method: Method, score: &Score) {
    let (name, mean, p99) = (method.name(), score.mean_error * 100.0, score.p99_error * 100.0);
    let Score { mean_angle_error_degrees: angle, roughness, down_bytes_per_s: bytes, .. } = score;
    writeln!(
        text,
        "{name:12} {mean:8.1} cm {p99:8.1} cm {angle:11.2}° {roughness:10.2} {bytes:10.0} B/s"
    )
    .ok();
}

fn measure_with_progress(runs: &[(Trial, Method)]) -> Result<Vec<Score>, panzer_sim::Error> {
    let style = ProgressStyle::with_template("simulating {bar:40} {percent}%")
        .expect("the template is valid");
    let (bar, done) =
        (ProgressBar::new(100 * runs.len() as u64).with_style(style), AtomicU64::new(0));
    std::thread::scope(|scope| {
        let work = scope.spawn(|| yardstick::measure_all(runs, &done));
        while !work.is_finished() {
            bar.set_position(done.load(Ordering::Relaxed));
            std::thread::sleep(Duration::from_millis(50));
        }
        bar.finish_and_clear();
        work.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
