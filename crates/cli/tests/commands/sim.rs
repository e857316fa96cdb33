//! `panzer sim`.

use crate::harness::{file, panzer, run};

/// Walkers on circles about a point, for six seconds at 10 Hz.
fn walkers(count: i32, [x, y]: [f64; 2]) -> String {
    let row = |index: i32| {
        let (id, t) = (index % count, f64::from(index / count) / 10.0);
        let angle = t / 2.0 + f64::from(id);
        format!(
            "{t:.1},{id},{:.3},{:.3}\n",
            x + 9.0 * angle.cos() + f64::from(id),
            y + 9.0 * angle.sin()
        )
    };
    format!("t,id,x,y\n{}", (0..61 * count).map(row).collect::<String>())
}

fn trace() -> String {
    walkers(3, [0.0; 2])
}

fn figures(trace: String) -> serde_json::Value {
    let (_folder, path) = file("walk.csv", trace);
    run(panzer("sim --json --motion").arg(path)).json(0)
}

#[test]
fn the_same_seed_gives_the_same_figures_with_panzer_ahead() {
    let figures = |seed| {
        run(&mut panzer(&format!(
            "sim --json --players 6 --duration 8 --link 60,4,1 --seed {seed}"
        )))
        .json(0)
    };
    let first = figures(7);
    assert_eq!(first, figures(7));
    assert_ne!(first, figures(8));
    for key in ["mean_error", "down_bytes_per_s"] {
        let of = |method: &str| first[method][key].as_f64().unwrap();
        assert!(
            0.0 < of("panzer") && of("panzer") < of("classic").min(of("interpolated")),
            "{first}"
        );
    }
}

#[test]
fn a_trace_saved_by_a_spreadsheet_gives_the_same_figures() {
    let saved = trace().replace(',', ";").replace('.', ",").replace('\n', "\r\n").to_uppercase();
    assert_eq!(figures(format!("\u{feff}My walk;;;\r\n;;;\r\n{saved}")), figures(trace()));
}

#[test]
fn a_trace_in_map_coordinates_gives_the_same_figures() {
    let local = figures(trace());
    assert_eq!(figures(walkers(3, [-431_000.0, 5_400_000.0])), local);
    // These round differently to the wire's steps, which takes many walkers to even out.
    let local = figures(walkers(24, [0.0; 2]));
    let odd = figures(walkers(24, [431_234.567, -19_412_345.678]));
    for method in ["panzer", "classic", "interpolated"] {
        let [odd, local] = [&odd, &local].map(|all| all[method]["mean_error"].as_f64().unwrap());
        assert!((odd / local - 1.0).abs() < 0.1, "{method}: {odd} against {local}");
    }
}

#[test]
fn a_lone_track_is_measured() {
    let lone = figures(walkers(1, [0.0; 2]));
    let error = |method: &str| lone[method]["mean_error"].as_f64().unwrap();
    assert!(0.0 < error("panzer") && error("panzer") < error("classic").min(0.05), "{lone}");
}

#[test]
fn a_short_trace_in_milliseconds_is_warned_of() {
    let (_folder, path) = file("walk.csv", "t,id,x,y\n0,a,0,0\n50,a,1,0\n");
    run(panzer("sim --duration 1 --motion").arg(path)).assert_fails(0, "Is `t` in seconds?");
}

#[test]
#[cfg(unix)]
fn a_report_never_overwrites_the_trace() {
    let (folder, path) = file("walk.csv", trace());
    std::fs::hard_link(&path, folder.path().join("hard.html")).unwrap();
    std::os::unix::fs::symlink(&path, folder.path().join("soft.html")).unwrap();
    for report in ["walk.csv", "./walk.csv", "hard.html", "soft.html"] {
        let mut command = panzer(&format!("sim --motion walk.csv --report {report}"));
        run(command.current_dir(&folder)).assert_fails(2, "would overwrite the trace");
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), trace());
}

#[test]
fn bad_input_is_named() {
    let (_folder, path) = file("walk.csv", trace().replace("0.1,1,", "soon,1,"));
    run(panzer("sim --motion").arg(path)).assert_fails(2, "line 6: t is \"soon\"");
    for (flags, cause) in [
        ("--motion hover", "not a motion"),
        ("--link slow", "not a link"),
        ("--players 1", "2 to 2,000"),
        ("--flush 1", "flush rate"),
    ] {
        run(&mut panzer(&format!("sim --duration 1 {flags}"))).assert_fails(2, cause);
    }
}

#[test]
#[cfg(unix)]
fn the_report_needs_nothing_outside_and_keeps_a_files_name_as_text() {
    let (folder, path) = file("<script>.csv", trace());
    let report = folder.path().join("report.html");
    run(panzer("sim --json --motion").arg(path).arg("--report").arg(&report)).json(0);
    let page = std::fs::read_to_string(report).unwrap();
    assert!(page.contains("motion \\u003cscript>") && page.contains("\"films\":[[["));
    assert!(!page.contains("http") && !page.contains("src="));
}
