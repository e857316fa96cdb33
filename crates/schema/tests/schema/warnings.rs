//! Annotations that an older header may have as prose: they warn, and never refuse.

use panzer_schema::Schema;

use crate::fingerprints;

fn header(of_struct: &str, of_field: &str) -> String {
    format!(
        "// @entity {of_struct}\ntypedef struct {{\nfloat x, y; // @position\nint8_t n; // {of_field}\n}} e;"
    )
}

#[test]
fn one_that_makes_no_sense_warns_with_its_fix_and_changes_nothing() {
    let plain = fingerprints(&Schema::parse(&header("", "")).unwrap());
    for (of_struct, of_field, fix) in [
        ("@simulated", "", "write it like `@simulated 60`"),
        ("@simulated 1000", "", "from 1 to 240"),
        ("@simualted 60", "", "did you mean `@simulated`?"),
        ("@authoritative", "", "add `@simulated 60`"),
        ("@lifetime forever", "", "in seconds"),
        ("@timed", "", "this is no event"),
        ("@input", "", "put it on a field"),
        ("", "@input", "add `@simulated 60`"),
        ("", "@parent", "`uint64_t on; // @parent`"),
        ("", "@lifetime 2", "put it on the struct"),
    ] {
        let schema = Schema::parse(&header(of_struct, of_field)).unwrap();
        let warnings: Vec<_> = schema.warnings().collect();
        assert!(warnings.len() == 1 && warnings[0].contains(fix), "{warnings:?}");
        assert_eq!(fingerprints(&schema), plain);
    }
}

#[test]
fn each_that_makes_sense_is_quiet_and_changes_the_fingerprint() {
    let marks = [
        ("", "@author Ann"),
        ("@simulated 60", ""),
        ("@simulated 30", ""),
        ("@authoritative @simulated 60", ""),
        ("@simulated 60", "@input"),
        ("@simulated 60", "@carried"),
        ("@lifetime 2", ""),
        ("@server", ""),
        ("", "@timed"),
    ];
    let schemas =
        marks.map(|(of_struct, of_field)| Schema::parse(&header(of_struct, of_field)).unwrap());
    assert!(schemas.iter().all(|schema| schema.warnings().count() == 0));
    let distinct: std::collections::BTreeSet<_> = schemas.iter().map(fingerprints).collect();
    assert_eq!(distinct.len(), marks.len());
}

#[test]
fn a_slip_that_was_always_refused_is_offered_the_nearest_word() {
    let report = Schema::parse(&header("", "@parnet")).unwrap_err().to_string();
    assert!(report.contains("did you mean `@parent`?"), "{report}");
}
