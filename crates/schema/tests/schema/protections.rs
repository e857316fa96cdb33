//! A header that asks for a protection gets it, or is refused with the fix.

use panzer_schema::Schema;
use proptest::prelude::*;

use crate::fingerprints;

/// An entity with these comments on the struct, on its position and on a plain field.
fn entity([of_struct, of_position, of_field]: [&str; 3]) -> String {
    format!(
        "// @entity @simulated 60 {of_struct}\ntypedef struct {{\n  float x, y; // @position {of_position}\n  uint16_t code; // {of_field}\n}} e;"
    )
}

fn event(of_struct: &str) -> String {
    format!("// @event {of_struct}\ntypedef struct {{ uint8_t n; }} e;")
}

#[track_caller]
fn meaning(header: &str) -> Vec<u64> {
    let schema = Schema::parse(header).unwrap();
    assert_eq!(schema.warnings().next(), None);
    fingerprints(&schema)
}

#[track_caller]
fn assert_refused(header: &str, fix: &str) {
    let Err(report) = Schema::parse(header) else { panic!("it loads:\n{header}") };
    assert!(report.to_string().contains(fix), "{report}");
}

#[test]
fn case_separators_and_brackets_do_not_matter() {
    let spellings: [(usize, &str, &[&str]); 5] = [
        (
            2,
            "@owner-only",
            &[
                "@owner_only",
                "@ownerOnly",
                "@OWNER-ONLY",
                "@owner only",
                "@ owner-only",
                "@owner–only",
                "the code (@owner-only)",
                "[@Owner Only] the code",
                "code:@owner-only!",
                "\"@owner-only\"",
            ],
        ),
        (2, "@server", &["@Server", "(@server)", "set by the rules [@SERVER]", "@ server"]),
        (1, "@max-speed 9", &["@max_speed 9", "@MaxSpeed 9", "@max speed 9", "(@max-speed 9)"]),
        (0, "@authoritative", &["@Authoritative", "(@authoritative)", "@authoritative:"]),
        (0, "@server", &["@SERVER", "[@server]"]),
    ];
    for (place, exact, loose) in spellings {
        let with = |comment| {
            meaning(&entity(std::array::from_fn(|at| if at == place { comment } else { "" })))
        };
        assert_ne!(with(exact), with(""));
        for spelling in loose {
            assert_eq!(with(spelling), with(exact), "{spelling}");
        }
    }
    for spelling in ["@To server", "(@to server)"] {
        assert_eq!(meaning(&event(spelling)), meaning(&event("@to server")), "{spelling}");
    }
}

#[test]
fn a_protection_that_could_be_for_either_of_two_things_is_refused() {
    let body = |text: &str| format!("// @entity\ntypedef struct {{{text} uint8_t b;\n}} e;");
    for doubtful in [
        " // @server\n uint8_t a;",
        " /* @owner-only */\r\n uint8_t a;",
        "\n uint8_t a;\n ///< @owner-only\n",
        "\n uint8_t a;\n // @server\n\n",
    ] {
        assert_refused(&body(doubtful), "could belong to");
    }
    let on_b = meaning(&body(" uint8_t a;\n /* @server */"));
    for clear in ["\n uint8_t a;\n // @server\n", "\n uint8_t a;\n\n // @server\n\n"] {
        assert_eq!(meaning(&body(clear)), on_b, "{clear}");
    }
    assert_eq!(
        meaning("typedef struct { // @entity @server\n uint8_t a; } e;"),
        meaning("// @entity @server\ntypedef struct { uint8_t a; } e;")
    );
}

#[test]
fn a_word_that_resembles_a_protection_is_refused_with_the_right_one() {
    for (words, meant) in [
        (
            "@private @secret @hidden @owner @only-owner @owners-only @top-secret (@private) @onwer-only @secrect @privat",
            "`@owner-only`",
        ),
        ("@server-only @serverSide @from_server @readonly @host-only (@sever) @srv", "`@server`"),
        ("@authoritive @authorative @authority @server-authoritative", "`@authoritative`"),
        ("@speed-limit @max-speed-limit", "`@max-speed`"),
        ("@to-server @toNear @toserver", "`@to`"),
    ] {
        for word in words.split(' ') {
            assert_refused(&entity([word, "", ""]), meant);
            assert_refused(&entity(["", "", word]), meant);
            assert_refused(&event(word), meant);
        }
    }
}

#[test]
fn a_protection_that_cannot_be_applied_is_refused() {
    let holder = "// @entity\ntypedef struct { inner it; } e;";
    for (header, fix) in [
        (entity(["@owner-only", "", ""]), "belongs on a field"),
        (entity(["", "", "@authoritative"]), "belongs on a top-level struct"),
        (entity(["", "", "(@max-speed 3)"]), "only to the position"),
        (entity(["", "(@max-speed)", ""]), "is incomplete"),
        (entity(["\n// Fields with (@server) are the rules'.", "", ""]), "annotation or prose"),
        (entity(["@authoritative", "", ""]).replace("@simulated 60", ""), "add `@simulated 60`"),
        (entity(["@authoritative", "", ""]).replace("60", "600"), "add `@simulated 60`"),
        (entity(["", "", ""]) + "\n// @authoritative", "belongs on a top-level struct"),
        (event("@authoritative"), "add `@entity`"),
        (event("").replace("n;", "n; /* @owner-only */"), "`@to server`"),
        (
            format!("// @owner-only\ntypedef struct {{ int n; }} inner;\n{holder}"),
            "belongs on a field",
        ),
        (format!("typedef struct {{ int n; /* @private */ }} inner;\n{holder}"), "`@owner-only`"),
        (format!("typedef int inner; // @owner-only\n{holder}"), "belongs on a field"),
        (
            crate::entity("int a; // the code\n       // @owner-only\nint b;"),
            "line above or the line below",
        ),
    ] {
        assert_refused(&header, fix);
    }
}

#[test]
fn a_struct_with_a_secret_may_also_be_sent_to_the_server() {
    let inner = "typedef struct { int n; /* @owner-only */ } inner;";
    let header = |to| format!("{inner}\n// @event @to {to}\ntypedef struct {{ inner it; }} e;");
    meaning(&header("server"));
    assert_refused(&header("near"), "would protect nothing");
}

#[test]
fn other_prose_is_left_alone() {
    let plain = meaning(&entity(["", "", ""]));
    for prose in [
        "`@owner-only` would hide it",
        "ask ann@server.example",
        "clamped @ server",
        "(@to do)",
        "(@observer)",
    ] {
        assert_eq!(meaning(&entity(["", "", prose])), plain, "{prose}");
    }
    let schema = Schema::parse(&crate::entity("char name[9]; // @default \"@server\"")).unwrap();
    assert_eq!(schema.record("e").unwrap().get("name").unwrap(), "@server".into());
    meaning(&format!("// @authoritative movement\nvoid step(void);\n{}", entity(["", "", ""])));
}

proptest! {
    #[test]
    fn no_spelling_of_owner_only_loads_unprotected(
        comment in "[a-z ]{0,9}[ (\\[<:]@ ?[oO]wner[-_ .]?[oO][nN]ly[)\\]>.,;!]?( [a-z]{0,9})?"
    ) {
        if let Ok(schema) = Schema::parse(&entity(["", "", &comment])) {
            prop_assert_eq!(fingerprints(&schema), meaning(&entity(["", "", "@owner-only"])));
        }
    }
}
