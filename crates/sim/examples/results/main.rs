//! Measures again every figure of `docs/results.md`, and redraws its picture.
//!
//! `cargo run --release -p panzer-sim --example results [-- TRACE.csv]`
//!
//! The table for a recorded trace is left as it is unless the trace is given.

mod picture;

use std::error::Error;
use std::path::Path;

use panzer::LinkProfile;
use panzer_sim::Motion;
use panzer_sim::yardstick::{Method, Score, Trial, comparison, hit_agreement, measure_all};

type Result<T = String> = std::result::Result<T, Box<dyn Error>>;

const FIGURES: &str = "mean error | p99 error | angle error | roughness | bytes down |";
const SEEDS: u64 = 5;

fn main() -> Result<()> {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
    let mut page = std::fs::read_to_string(docs.join("results.md"))?;
    if let Some(path) = std::env::args().nth(1) {
        fill(&mut page, "trace", &methods(&[broadband(Motion::from_name(&path)?)])?)?;
    }
    let links = [LinkProfile::LAN, LinkProfile::BROADBAND, LinkProfile::FAR, LinkProfile::BAD];
    for motion in [Motion::Tank, Motion::Stick, Motion::Agile] {
        fill(
            &mut page,
            &motion.to_string(),
            &methods(&links.map(|link| Trial::new(motion.clone(), link)))?,
        )?;
    }
    fill(&mut page, "settings", &settings()?)?;
    fill(&mut page, "seeds", &seeds()?)?;
    fill(&mut page, "hits", &hits()?)?;
    std::fs::write(docs.join("results.md"), page)?;

    let runs = comparison(&broadband(Motion::Tank));
    std::fs::write(docs.join("images/results.svg"), picture::draw(&runs, &measure(&runs)?))?;
    Ok(())
}

/// Replaces what stands between `<!-- name -->` and the next `<!-- end -->`.
fn fill(page: &mut String, name: &str, table: &str) -> Result<()> {
    let marker = format!("<!-- {name} -->\n");
    let start = page.find(&marker).ok_or(format!("the page has no {marker}"))? + marker.len();
    let length = page[start..].find("<!-- end -->").ok_or("a table has no end")?;
    page.replace_range(start..start + length, table);
    eprintln!("{table}");
    Ok(())
}

fn broadband(motion: Motion) -> Trial {
    Trial::new(motion, LinkProfile::BROADBAND)
}

fn measure(runs: &[(Trial, Method)]) -> Result<Vec<Score>> {
    Ok(measure_all(runs, &Default::default())?)
}

fn figures(score: &Score) -> String {
    let (mean, p99) = (100.0 * score.mean_error, 100.0 * score.p99_error);
    let Score { mean_angle_error_degrees: angle, roughness, down_bytes_per_s: bytes, .. } = score;
    format!("{mean:.1} cm | {p99:.0} cm | {angle:.2}° | {roughness:.2} | {bytes:.0} B/s |")
}

fn methods(trials: &[Trial]) -> Result {
    let mut table = format!("| link | method | {FIGURES}\n|---|---|--:|--:|--:|--:|--:|\n");
    for runs in trials.iter().map(comparison) {
        for ((trial, method), score) in runs.iter().zip(measure(&runs)?) {
            let link =
                if *method == Method::Panzer { trial.link.to_string() } else { String::new() };
            table += &format!("| {link} | {} | {}\n", method.name(), figures(&score));
        }
    }
    Ok(table)
}

fn settings() -> Result {
    let base = || broadband(Motion::Tank);
    let crowd = Trial { players: 2000, duration: 20.0, crowd: Some((1400.0, 100.0)), ..base() };
    let cases = [
        ("`--flush 20`", Trial { flush_hz: 20.0, ..base() }),
        ("`--fps 30`", Trial { fps: 30.0, ..base() }),
        ("`--fps 144`", Trial { fps: 144.0, ..base() }),
        ("2,000 tanks on 1,400 m, view 100 m, 20 s", crowd),
    ];
    let scores = measure(&cases.clone().map(|(_, trial)| (trial, Method::Panzer)))?;
    let rows = cases
        .iter()
        .zip(&scores)
        .map(|((name, _), score)| format!("| {name} | {}\n", figures(score)));
    Ok(format!("| setting | {FIGURES}\n|---|--:|--:|--:|--:|--:|\n{}", rows.collect::<String>()))
}

/// The worst of each figure over several seeds.
fn seeds() -> Result {
    let mut table = format!("| motion, link | {FIGURES}\n|---|--:|--:|--:|--:|--:|\n");
    let tanks = [LinkProfile::BROADBAND, LinkProfile::FAR, LinkProfile::BAD]
        .map(|link| Trial::new(Motion::Tank, link));
    for trial in tanks.into_iter().chain([Motion::Stick, Motion::Agile].map(broadband)) {
        let runs: Vec<_> =
            (1..=SEEDS).map(|seed| (Trial { seed, ..trial.clone() }, Method::Panzer)).collect();
        let worst = measure(&runs)?.into_iter().reduce(|a, b| Score {
            mean_error: a.mean_error.max(b.mean_error),
            p99_error: a.p99_error.max(b.p99_error),
            mean_angle_error_degrees: a.mean_angle_error_degrees.max(b.mean_angle_error_degrees),
            roughness: a.roughness.max(b.roughness),
            down_bytes_per_s: a.down_bytes_per_s.max(b.down_bytes_per_s),
            ..a
        });
        table += &format!(
            "| {}, {} | {}\n",
            trial.motion,
            trial.link,
            figures(&worst.ok_or("no seeds")?)
        );
    }
    Ok(table)
}

fn hits() -> Result {
    let mut table = "| targets are drawn | shots | `as_seen` agrees | present positions agree |\n|---|--:|--:|--:|\n".to_owned();
    for (name, method) in [("extrapolated", Method::Panzer), ("interpolated", Method::Interpolated)]
    {
        let hits = hit_agreement(&Trial::new(Motion::Agile, LinkProfile::FAR), method)?;
        let (as_seen, present) = (100.0 * hits.as_seen, 100.0 * hits.present);
        table += &format!("| {name} | {} | {as_seen:.1}% | {present:.1}% |\n", hits.shots);
    }
    Ok(table)
}
