//! Annotations that a comment may use as prose. Where they make no sense they warn, and never refuse.

use panzer_schema::Schema;

use crate::fingerprints;

fn header(of_struct: &str, of_field: &str) -> String {
    format!(
        "// @entity {of_struct}\ntypedef struct {{\nfloat x, y; // @position\nint8_t n; // {of_field}\nint8_t a[2];\n}} e;"
    )
}

#[test]
fn one_that_makes_no_sense_warns_with_its_fix_and_changes_nothing() {
    let plain = fingerprints(&Schema::parse(&header("", "")).unwrap());
    for (of_struct, of_field, fix) in [
        ("@simulated", "", "write it like `@simulated 60`"),
        ("@simulated 1000", "", "from 1 to 240"),
        ("@simualted 60", "", "did you mean `@simulated`?"),
        ("@lifetime forever", "", "in seconds"),
        ("@timed", "", "this is no event"),
        ("@input", "", "put it on a field"),
        ("", "@input", "add `@simulated 60`"),
        ("", "@pulse", "add `@simulated 60`"),
        ("", "@parent", "`uint64_t on; // @parent`"),
        ("@shared steel", "", "did you mean `@shared steal`?"),
        ("", "@shared", "put it on the struct"),
        ("", "@length in metres", "this is no array"),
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
        ("@simulated 60", "@pulse @input"),
        ("@simulated 60", "@carried"),
        ("@lifetime 2", ""),
        ("@server", ""),
        ("", "@timed"),
        ("@persistent", ""),
        ("@shared", ""),
        ("@shared steal", ""),
        ("", "@owner-only"),
        ("", "\n// @length n"),
    ];
    let schemas =
        marks.map(|(of_struct, of_field)| Schema::parse(&header(of_struct, of_field)).unwrap());
    assert!(schemas.iter().all(|schema| schema.warnings().count() == 0));
    let distinct: std::collections::BTreeSet<_> = schemas.iter().map(fingerprints).collect();
    assert_eq!(distinct.len(), marks.len());
}

#[test]
fn a_list_that_cannot_be_one_says_why() {
    let lists = |count: usize| {
        (0..count).map(|it| format!("int n{it}; int a{it}[1]; // @length n{it}\n")).collect()
    };
    let cases: [(String, &str); 8] = [
        ("int a[2]; // @length".into(), "the name of an integer field"),
        ("float n; int a[2]; // @length n".into(), "the name of an integer field"),
        ("int n; char a[9]; // @length n".into(), "is a text"),
        ("int n; int a[2], b[3]; // @length n".into(), "must have one size"),
        ("int n; /* @default 3 */ int a[2]; // @length n".into(), "default does not fit"),
        ("int n; float a[2]; // @length n @angle".into(), "cannot move"),
        (
            "int n; struct { int m; int b[2]; /* @length m */ } a[2]; // @length n".into(),
            "cannot hold another",
        ),
        (lists(17), "at most 16 lists"),
    ];
    for (fields, cause) in cases {
        let schema =
            Schema::parse(&format!("// @entity\ntypedef struct {{\n{fields}\n}} e;")).unwrap();
        let warnings: Vec<_> = schema.warnings().collect();
        assert!(warnings.len() == 1 && warnings[0].contains(cause), "{fields}: {warnings:?}");
    }
}

#[test]
fn a_slip_that_was_always_refused_is_offered_the_nearest_word() {
    let report = Schema::parse(&header("", "@parnet")).unwrap_err().to_string();
    assert!(report.contains("did you mean `@parent`?"), "{report}");
}

#[test]
fn a_pulse_that_is_no_input_warns() {
    let schema = Schema::parse(&header("@simulated 60", "@pulse")).unwrap();
    let warnings: Vec<_> = schema.warnings().collect();
    assert!(warnings.len() == 1 && warnings[0].contains("`@input @pulse`"), "{warnings:?}");
}
