//! Measures again every figure of `docs/results.md`, and redraws its picture.
//!
//! `cargo run --release -p panzer-sim --example results [-- TRACE.csv | TABLE…]`
//!
//! The table for a recorded trace is left as it is unless the trace is given. Naming tables, as the
//! page's comments do, measures only those.

mod picture;

use std::error::Error;
use std::path::Path;

use panzer::LinkProfile;
use panzer_sim::Motion;
use panzer_sim::yardstick::{
    Method, Score, Simulation, Trial, comparison, football, hit_agreement, measure_all, shooter,
};

type Result<T = String> = std::result::Result<T, Box<dyn Error>>;

const FIGURES: &str = "mean error | p99 error | angle error | roughness | bytes down |";
const SEEDS: u64 = 5;
const TABLES: [&str; 10] = [
    "tank",
    "stick",
    "agile",
    "simulated",
    "football",
    "shooter",
    "websocket",
    "settings",
    "seeds",
    "hits",
];

fn main() -> Result<()> {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
    let mut page = std::fs::read_to_string(docs.join("results.md"))?;
    let (traces, named): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|it| it.ends_with(".csv"));
    for path in traces {
        fill(&mut page, "trace", &methods(&[broadband(Motion::from_name(&path)?)])?)?;
    }
    let all = TABLES.map(String::from).to_vec();
    for name in if named.is_empty() { &all } else { &named } {
        fill(&mut page, name, &table(name)?)?;
    }
    std::fs::write(docs.join("results.md"), page)?;

    if named.is_empty() {
        let runs = comparison(&broadband(Motion::Tank));
        std::fs::write(docs.join("images/results.svg"), picture::draw(&runs, &measure(&runs)?))?;
    }
    Ok(())
}

fn table(name: &str) -> Result {
    let links = [LinkProfile::LAN, LinkProfile::BROADBAND, LinkProfile::FAR, LinkProfile::BAD];
    let on_each_link =
        |motion: Motion| methods(&links.map(|link| Trial::new(motion.clone(), link)));
    match name {
        "tank" => on_each_link(Motion::Tank),
        "stick" => on_each_link(Motion::Stick),
        "agile" => on_each_link(Motion::Agile),
        "simulated" => simulated(),
        "football" => footballs(),
        "shooter" => shooters(),
        "websocket" => websockets(links),
        "settings" => settings(),
        "seeds" => seeds(),
        "hits" => hits(),
        _ => Err(format!("there is no table `{name}`, only {}", TABLES.join(", ")).into()),
    }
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

fn websockets(links: [LinkProfile; 4]) -> Result {
    let mut table = format!("| link | {FIGURES}\n|---|--:|--:|--:|--:|--:|\n");
    let trial = |link| Trial { websocket: true, ..Trial::new(Motion::Tank, link) };
    for (link, score) in
        links.iter().zip(measure(&links.map(|link| (trial(link), Method::Panzer)))?)
    {
        table += &format!("| {link} | {}\n", figures(&score));
    }
    Ok(table)
}

fn jumpers(link: LinkProfile, authoritative: bool, input_delay: f64) -> Trial {
    Trial {
        simulation: Some(Simulation { authoritative, input_delay }),
        ..Trial::new(Motion::Jumper, link)
    }
}

fn simulated() -> Result {
    let mut table = "| motion, link | flags | mean error | p99 error | roughness | sunk | bytes down | bytes up |\n\
        |---|---|--:|--:|--:|--:|--:|--:|\n".to_owned();
    let mut cases = Vec::new();
    for link in [LinkProfile::BROADBAND, LinkProfile::FAR] {
        cases.extend([
            ("none", Trial::new(Motion::Jumper, link)),
            ("`--simulate`", jumpers(link, false, 0.0)),
            ("`--authoritative`", jumpers(link, true, 0.0)),
        ]);
    }
    for motion in [Motion::Jumper, Motion::Tank] {
        cases.push((
            "`--input-delay 0.05`",
            Trial { motion, ..jumpers(LinkProfile::BROADBAND, false, 0.05) },
        ));
    }
    for (flags, trial) in cases {
        let score = worst_over_seeds(&trial)?;
        let [mean, p99, sunk] =
            [score.mean_error, score.p99_error, score.sunk_share].map(|it| 100.0 * it);
        let Score { roughness, down_bytes_per_s: down, up_bytes_per_s: up, .. } = score;
        table +=
            &format!("| {}, {} | {flags} | {mean:.1} cm | {p99:.0} cm ", trial.motion, trial.link);
        table += &format!("| {roughness:.2} | {sunk:.2}% | {down:.0} B/s | {up:.0} B/s |\n");
    }
    Ok(table)
}

fn footballs() -> Result {
    use LinkProfile as Link;
    let mut table =
        "| links | ball's mean error | p99 error | sink | jumps a minute | bytes down |\n\
        |---|--:|--:|--:|--:|--:|\n"
            .to_owned();
    for (name, links) in [
        ("broadband", [Link::BROADBAND; 4]),
        ("far", [Link::FAR; 4]),
        ("lan, broadband and two far", [Link::LAN, Link::BROADBAND, Link::FAR, Link::FAR]),
        ("bad", [Link::BAD; 4]),
    ] {
        let scores =
            (1..=SEEDS).map(|seed| Ok(football(&links, seed)?)).collect::<Result<Vec<_>>>()?;
        table += &format!(
            "| {name} | {:.2} px | {:.1} px | {:.1} px | {:.1} | {:.0} B/s |\n",
            largest(&scores, |it| it.mean_error),
            largest(&scores, |it| it.p99_error),
            largest(&scores, |it| it.sink),
            largest(&scores, |it| it.jumps_per_minute),
            largest(&scores, |it| it.down_bytes_per_s),
        );
    }
    Ok(table)
}

fn shooters() -> Result {
    let mut table = "| link | bytes up | bytes down | the server gives the shooter's verdict |\n\
        |---|--:|--:|--:|\n"
        .to_owned();
    for link in [LinkProfile::BROADBAND, LinkProfile::FAR] {
        let scores =
            (1..=SEEDS).map(|seed| Ok(shooter(link, seed)?)).collect::<Result<Vec<_>>>()?;
        table += &format!(
            "| {link} | {:.0} B/s | {:.0} B/s | {:.1}% |\n",
            largest(&scores, |it| it.up_bytes_per_s),
            largest(&scores, |it| it.down_bytes_per_s),
            100.0 * (1.0 - largest(&scores, |it| 1.0 - it.agreement)),
        );
    }
    Ok(table)
}

fn largest<T>(scores: &[T], figure: impl Fn(&T) -> f64) -> f64 {
    scores.iter().map(figure).fold(0.0, f64::max)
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

/// The worst of each figure.
fn worst_over_seeds(trial: &Trial) -> Result<Score> {
    let runs: Vec<_> =
        (1..=SEEDS).map(|seed| (Trial { seed, ..trial.clone() }, Method::Panzer)).collect();
    let worst = measure(&runs)?.into_iter().reduce(|a, b| Score {
        mean_error: a.mean_error.max(b.mean_error),
        p99_error: a.p99_error.max(b.p99_error),
        mean_angle_error_degrees: a.mean_angle_error_degrees.max(b.mean_angle_error_degrees),
        roughness: a.roughness.max(b.roughness),
        down_bytes_per_s: a.down_bytes_per_s.max(b.down_bytes_per_s),
        up_bytes_per_s: a.up_bytes_per_s.max(b.up_bytes_per_s),
        sunk_share: a.sunk_share.max(b.sunk_share),
        ..a
    });
    Ok(worst.ok_or("no seeds")?)
}

fn seeds() -> Result {
    let mut table = format!("| motion, link | {FIGURES}\n|---|--:|--:|--:|--:|--:|\n");
    let tanks = [LinkProfile::BROADBAND, LinkProfile::FAR, LinkProfile::BAD]
        .map(|link| Trial::new(Motion::Tank, link));
    for trial in tanks.into_iter().chain([Motion::Stick, Motion::Agile].map(broadband)) {
        table += &format!(
            "| {}, {} | {}\n",
            trial.motion,
            trial.link,
            figures(&worst_over_seeds(&trial)?)
        );
    }
    Ok(table)
}

fn hits() -> Result {
    let mut table = "| targets are drawn | shots | `as_seen` agrees | present positions agree |\n|---|--:|--:|--:|\n".to_owned();
    let agile = Trial::new(Motion::Agile, LinkProfile::FAR);
    for (name, trial, method) in [
        ("extrapolated", agile.clone(), Method::Panzer),
        ("interpolated", agile, Method::Interpolated),
        ("simulated (jumpers)", jumpers(LinkProfile::FAR, false, 0.0), Method::Panzer),
    ] {
        let hits = hit_agreement(&trial, method)?;
        let (as_seen, present) = (100.0 * hits.as_seen, 100.0 * hits.present);
        table += &format!("| {name} | {} | {as_seen:.1}% | {present:.1}% |\n", hits.shots);
    }
    Ok(table)
}
