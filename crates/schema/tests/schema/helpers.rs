//! What cannot travel is refused only where it is used.

use panzer_schema::{RecordError, Schema};

use crate::{entity, fingerprints};

/// Declarations of `helper`, each with the cause that keeps it from travelling.
const HELPERS: &[(&str, &str)] = &[
    ("typedef struct { char *name; } helper;", "a pointer"),
    ("typedef struct node { struct node *next; } helper, *link;", "a pointer"),
    ("typedef struct node helper; struct node { helper *next; };", "a pointer"),
    ("typedef struct { void (*call)(int, struct x *); } helper;", "a pointer"),
    ("typedef struct { void *p; } inner; typedef struct { inner all[2]; } helper;", "a pointer"),
    ("typedef struct { void *p; } inner; typedef inner helper;", "a pointer"),
    ("typedef struct { struct { int a; } in; int *p; /* @step 2 */ } helper;", "a pointer"),
    ("struct out { struct in { int *p; } in; }; typedef struct in helper;", "a pointer"),
    ("typedef union { int a; struct { short b, c; } halves; } helper;", "a union"),
    ("typedef union value helper; union value { int a; float b; };", "a union"),
    ("typedef struct { int kind; union { int a; float b; }; } helper;", "a union"),
    ("typedef struct { struct { int a, b; }; } helper;", "a name for the field"),
    ("typedef struct { SDL_Rect area; } helper;", "unknown type `SDL_Rect`"),
    ("typedef struct { struct timeval since; } helper;", "not defined yet"),
    ("typedef struct { size_t count; long total; } helper;", "size of `size_t`"),
    ("typedef struct { char path[PATH_MAX]; } helper;", "unknown constant `PATH_MAX`"),
    ("typedef struct { int count; char data[]; } helper;", "at least 1"),
    ("typedef struct { char data[1 << 20]; } helper;", "at most 65536 bytes"),
    ("typedef struct { uint64_t wide : 40; } helper;", "not portable"),
    ("typedef struct { } helper;", "no fields"),
    ("typedef struct { _Atomic int n; LIST_ENTRY(x) link; } helper;", "unknown type `_Atomic`"),
    ("typedef struct { _Alignas(16) float m[4]; } helper;", "only the `packed`"),
    ("typedef struct __attribute__((aligned(16))) { int n; } helper;", "only the `packed`"),
    ("typedef struct tag { char c; int n; } helper __attribute__((packed));", "right after"),
    ("typedef struct { char c; int n; } PACKED helper;", "expected `;`"),
    ("typedef struct { char c; int n; } helper, other PACKED;", "expected `;`"),
    ("struct EXPORT tag { int n; }; typedef struct tag helper;", "cannot read"),
    ("typedef float helper __attribute__((vector_size(16)));", "only the `packed`"),
    ("typedef void (APIENTRY *helper)(int);", "expected `)`"),
    ("typedef unsigned __int64 helper;", "expected `;`"),
    ("typedef char helper[NAME_MAX];", "unknown constant `NAME_MAX`"),
    ("typedef enum : unsigned char { A, B } helper;", "chosen size"),
    ("enum e : uint8_t { A, B }; typedef enum e helper;", "chosen size"),
    ("typedef enum { A = SDLK_LEFT, B } helper;", "unknown constant `SDLK_LEFT`"),
];

#[test]
fn a_helper_changes_nothing_until_it_is_used() {
    let game = format!("typedef struct {{ float x, y; }} v;\n{}", entity("v at; // @position"));
    let alone = fingerprints(&Schema::parse(&game).unwrap());
    for (helper, _) in HELPERS {
        for header in [format!("{helper}\n{game}"), format!("{game}\n{helper}")] {
            let schema = Schema::parse(&header).unwrap_or_else(|error| panic!("{helper}\n{error}"));
            assert_eq!(fingerprints(&schema), alone, "{helper}");
            assert_eq!(schema.record("e").unwrap().get("at.y").unwrap(), 0.0.into());
        }
    }
}

#[test]
fn an_entity_or_event_that_uses_one_gets_its_fault_and_both_places() {
    for (helper, cause) in HELPERS {
        for role in ["@entity", "@event"] {
            let header = format!("{helper}\n// {role}\nstruct s {{ helper h; }};");
            let report = Schema::parse(&header).expect_err(helper).to_string();
            for part in [cause, "schema.h:1:", "schema.h:3:12"] {
                assert!(report.contains(part), "wanted {part:?} in\n{report}");
            }
        }
    }
}

#[test]
fn a_program_that_asks_for_one_gets_its_fault() {
    for (helper, cause) in HELPERS {
        let schema = Schema::parse(&format!("{helper}\n{}", entity("int n;"))).unwrap();
        let error = schema.record("helper").expect_err(helper);
        assert!(matches!(error, RecordError::UnusableStruct { .. }), "{helper}\n{error}");
        assert!(error.to_string().contains(cause) && error.to_string().contains("schema.h:1:"));
        assert_eq!(schema.decode("helper", &[0; 64]).unwrap_err(), error);
    }
}

#[test]
fn a_helper_that_is_annotated_is_refused() {
    let good = "struct good { int n; };";
    for (header, cause) in [
        ("// @entity\nstruct a { char *p; };", "a pointer"),
        ("struct a { char *p; }; // @event", "a pointer"),
        ("struct a { // @packet 1 @welcome\n char *p; };", "a pointer"),
        ("// @event\ntypedef union { int n; } a;", "a union"),
        ("// @event\nstruct { int n; } variable;", "no name"),
    ] {
        let report = Schema::parse(&format!("{good}\n{header}")).expect_err(header).to_string();
        assert!(report.contains(cause), "{report}");
    }
}

#[test]
fn what_a_helper_defines_on_the_way_still_serves() {
    let helpers = "
        struct world { char *name; struct cell { short x, y; } first; enum mood { CALM = 3 } mood; };
        union any { struct pair { char a, b; } pair; };
        enum key { NONE, LEFT = SDLK_LEFT, RIGHT, KEYS = 5 };
        enum small : uint8_t { FEW = 2 };
        static const struct { const char *text; } words[] = { { \"a\" } };
        static struct { int calls; } counters;
        #define LIST(name) typedef struct name##_s { int name##_a, name##_b; } name##_list
        LIST(cell);
    ";
    let with = |fields| Schema::parse(&format!("{helpers}\n{}", entity(fields)));
    let schema = with("struct cell c[CALM]; enum mood m; struct pair p[KEYS + FEW];").unwrap();
    let names: Vec<_> = schema.model().structs.iter().map(|def| &def.name).collect();
    assert_eq!(names, ["cell", "pair", "e"]);
    assert_eq!(schema.record("e").unwrap().bytes().len(), 32);
    let skipped: Vec<_> = schema.set_aside().map(|(name, _)| name).collect();
    assert_eq!(skipped, ["world", "any", "key", "small"]);

    for fields in ["char keys[RIGHT];", "enum key key;"] {
        assert!(with(fields).unwrap_err().to_string().contains("unknown constant `SDLK_LEFT`"));
    }
}

#[test]
fn a_header_whose_shape_is_in_doubt_is_still_refused() {
    for (broken, cause) in [
        ("struct a { char *p; }\nstruct b { int n; };", "a pointer"),
        ("struct a { int n; }\ntypedef int b;", "expected `;`"),
        ("typedef struct { int n; a;", "a name for the field"),
        ("BEGIN_PACKED\nstruct a { int n; };", "cannot read"),
        ("struct a { int n; }; struct a { int m; };", "defined twice"),
        ("struct a { char *p; int n; /* @event */ };", "belongs on a top-level struct"),
    ] {
        let header = format!("{broken}\n{}", entity("int n;"));
        let report = Schema::parse(&header).expect_err(broken).to_string();
        assert!(report.contains(cause), "wanted {cause:?} in\n{report}");
    }
}
