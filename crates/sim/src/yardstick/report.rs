//! One self-contained HTML page about a trial.

use serde_json::json;

use super::{Method, Score, Trial};

const PAGE: &str = include_str!("report.html");
const SCRIPTS: [&str; 3] =
    [include_str!("report_key.js"), include_str!("report_reel.js"), include_str!("report.js")];

/// The three methods that every trial compares.
pub fn comparison(trial: &Trial) -> Vec<(Trial, Method)> {
    [Method::Panzer, Method::Classic, Method::Interpolated]
        .map(|method| (trial.clone(), method))
        .into()
}

/// [`comparison`], and then other settings of Panzer, for the plot of error against bytes.
pub fn report_runs(trial: &Trial) -> Vec<(Trial, Method)> {
    let others = [10.0, 20.0, 60.0].into_iter().filter(|&flush_hz| flush_hz != trial.flush_hz);
    let others = others.map(|flush_hz| (Trial { flush_hz, ..trial.clone() }, Method::Panzer));
    comparison(trial).into_iter().chain(others).collect()
}

/// The page for the scores of [`report_runs`].
pub fn report(runs: &[(Trial, Method)], scores: &[Score]) -> String {
    let millimetres = |value: f32| (f64::from(value) * 1000.0).round() / 1000.0;
    let entry = |(index, ((trial, method), score)): (usize, (&(Trial, Method), &Score))| {
        let compared = index < 3;
        let films = score.films.iter().filter(|_| compared);
        let films: Vec<Vec<_>> =
            films.map(|film| film.iter().map(|frame| frame.map(millimetres)).collect()).collect();
        json!({
            "name": if compared { method.name().to_owned() } else { format!("panzer, flush {}", trial.flush_hz) },
            "compared": compared,
            "score": score,
            "curve": score.error_over_time,
            "films": films,
        })
    };
    let data = json!({
        "title": runs.first().map(|(trial, _)| trial.to_string()),
        "duration": runs.first().map(|(trial, _)| trial.duration),
        "players": runs.first().map(|(trial, _)| trial.players),
        "methods": runs.iter().zip(scores).enumerate().map(entry).collect::<Vec<_>>(),
    });
    // A trace's name is the user's text, and must not be able to end the script element.
    PAGE.replace("/*script*/", &SCRIPTS.concat())
        .replace("/*data*/", &data.to_string().replace('<', "\\u003c"))
}
