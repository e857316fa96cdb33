//! The real server over loopback, beside the kernel's floor and the posts' relay.
//!
//! `cargo bench -p panzer-sim --bench load` prints the tables of `docs/sizing.md`. Add `-- 2000`
//! or the like to run only the cases with that many players. It reads `/proc`, so it needs Linux.
//!
//! Each case starts this program twice more: as the server, which measures itself, and as the
//! players. If `PANZER_LOAD_BESIDE` names another build of it, the large world is run on that too.

mod classic;
mod floor;
mod meter;
mod real;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use crate::meter::Usage;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// 2,000 tanks in a square of 1,400 m.
const SQUARE_METRES_EACH: f64 = 980.0;
/// That of the large world.
const FLUSH_HZ: f64 = 20.0;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
enum Subject {
    Panzer {
        view: Option<f64>,
        flush_hz: f64,
    },
    /// A bare loop with the traffic that Panzer had.
    Floor(Usage),
    Classic,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Case {
    subject: Subject,
    players: usize,
}

fn main() -> Result {
    rlimit::increase_nofile_limit(8192)?;
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["server", case] => serve(serde_json::from_str(case)?),
        ["players", case, address] => play(serde_json::from_str(case)?, address),
        _ => print_tables(|players| args.is_empty() || args.contains(&players.to_string())),
    }
}

/// Prints its address, and later its usage.
fn serve(case: Case) -> Result {
    let usage = match case.subject {
        Subject::Panzer { view, flush_hz } => real::serve(case.players, view, flush_hz)?,
        Subject::Floor(like) => floor::serve(case.players, like)?,
        Subject::Classic => classic::serve(case.players)?,
    };
    println!("{}", serde_json::to_string(&usage)?);
    Ok(())
}

fn play(case: Case, address: &str) -> Result {
    match case.subject {
        Subject::Panzer { .. } => {
            real::play(address, case.players, (case.players as f64 * SQUARE_METRES_EACH).sqrt())
        }
        Subject::Floor(like) => floor::play(address.parse()?, case.players, like),
        Subject::Classic => classic::play(address.parse()?, case.players),
    }
}

/// Returns the server's usage, and the share of a core that the players took.
fn run(subject: Subject, players: usize) -> Result<(Usage, f64)> {
    run_on(&std::env::current_exe()?, subject, players)
}

fn run_on(program: &Path, subject: Subject, players: usize) -> Result<(Usage, f64)> {
    let case = serde_json::to_string(&Case { subject, players })?;
    let mut server =
        Command::new(program).args(["server", &case]).stdout(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(server.stdout.take().ok_or("no pipe")?).lines();
    let address = lines.next().ok_or("the server did not start")??;
    let (began, mut crowd) = (
        std::time::Instant::now(),
        Command::new(program).args(["players", &case, &address]).spawn()?,
    );

    let usage = lines.next();
    let crowd_cpu = meter::cpu_seconds(&crowd.id().to_string())? / began.elapsed().as_secs_f64();
    crowd.kill()?;
    crowd.wait()?;
    server.wait()?;
    Ok((serde_json::from_str(&usage.ok_or("the server failed")??)?, crowd_cpu))
}

fn print_tables(chosen: impl Fn(usize) -> bool) -> Result {
    println!(
        "| players | in view | CPU | floor | × floor | µs/s each | memory each | down each | up each | dropped | bots' CPU |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    let (this, other) = (std::env::current_exe()?, std::env::var_os("PANZER_LOAD_BESIDE"));
    let other = other.as_ref().map(|other| (Path::new(other), ", the other build"));
    let builds: Vec<_> = other.into_iter().chain([(this.as_path(), "")]).collect();
    let sizes = [200, 500, 1000, 2000].into_iter().filter(|&players| chosen(players));
    for (players, &(program, note)) in
        sizes.flat_map(|players| builds.iter().map(move |build| (players, build)))
    {
        let subject = Subject::Panzer { view: Some(100.0), flush_hz: FLUSH_HZ };
        let (usage, bots) = run_on(program, subject, players)?;
        let (floor, _) = run(Subject::Floor(usage), players)?;
        let each = |total: f64| total / players as f64;
        println!(
            "| {players}{note} | {:.1} | {:.1}% | {:.1}% | {:.2} | {:.0} | {:.0} KiB | {:.0} B/s | {:.0} B/s | {} | {:.0}% |",
            usage.in_view,
            100.0 * usage.cpu,
            100.0 * floor.cpu,
            usage.cpu / floor.cpu,
            each(usage.cpu * 1e6),
            each(usage.memory / 1024.0),
            each(usage.bytes_out),
            each(usage.bytes_in),
            usage.dropped,
            100.0 * bots,
        );
    }

    println!(
        "\n| players, all in view | Panzer CPU | classic CPU | ratio | Panzer down each | classic down each |"
    );
    println!("|--:|--:|--:|--:|--:|--:|");
    let defaults = Subject::Panzer { view: None, flush_hz: 60.0 };
    for players in [32, 128, 256].into_iter().filter(|&players| chosen(players)) {
        let ((panzer, _), (classic, _)) =
            (run(defaults, players)?, run(Subject::Classic, players)?);
        let [ours, theirs] = [panzer, classic].map(|usage| usage.bytes_out / players as f64);
        let (cpu, classic_cpu, ratio) =
            (100.0 * panzer.cpu, 100.0 * classic.cpu, classic.cpu / panzer.cpu);
        println!(
            "| {players} | {cpu:.1}% | {classic_cpu:.1}% | {ratio:.1} | {ours:.0} B/s | {theirs:.0} B/s |"
        );
    }
    if chosen(0) {
        println!("\nWith nobody connected: {:.2}% of a core.", 100.0 * run(defaults, 0)?.0.cpu);
    }
    Ok(())
}
