//! `panzer sim`.

use crate::harness::{file, panzer, run};

/// Three walkers on circles, for six seconds at 10 Hz.
fn trace() -> String {
    let row = |index: i32| {
        let (id, t) = (index % 3, f64::from(index / 3) / 10.0);
        format!(
            "{t:.1},{id},{:.3},{:.3}\n",
            9.0 * (t / 2.0).cos() + f64::from(id),
            9.0 * (t / 2.0).sin()
        )
    };
    format!("t,id,x,y\n{}", (0..183).map(row).collect::<String>())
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
    let figures = |text: String| {
        let (_folder, path) = file("walk.csv", text);
        run(panzer("sim --json --motion").arg(path)).json(0)
    };
    let saved = trace().replace(',', ";").replace('.', ",").replace('\n', "\r\n").to_uppercase();
    assert_eq!(figures(format!("\u{feff}My walk;;;\r\n;;;\r\n{saved}")), figures(trace()));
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
