//! Each mistake is refused where it stands, with its cause or fix.

use panzer_schema::Schema;

use crate::entity;

/// Checks that the header is refused at its `§`, by a report that holds `expected`.
#[track_caller]
fn refused(marked: &str, expected: &str) {
    let (before, after) = marked.split_once('§').unwrap();
    let place = format!(
        "schema.h:{}:{}\n",
        before.split('\n').count(),
        before.rsplit('\n').next().unwrap().len() + 1
    );
    let report = Schema::parse(&format!("{before}{after}")).expect_err(marked).to_string();
    assert!(
        report.contains(&place) && report.contains(expected),
        "wanted {place}and {expected:?} in\n{report}"
    );
}

#[track_caller]
fn field(marked: &str, expected: &str) {
    refused(&entity(marked), expected);
}

#[track_caller]
fn too_much(header: &str, expected: &str) {
    let report = Schema::parse(header).unwrap_err().to_string();
    assert!(report.contains(expected), "wanted {expected:?} in\n{report}");
}

#[test]
fn types_that_cannot_travel_are_refused() {
    field("char *§name;", "char name[32]");
    field("void (*§call)(int);", "pointer");
    field("§union { int a; float b; } u;", "union");
    field("§unsigned long n;", "int32_t");
    field("§size_t n;", "differs between platforms");
    field("§long double n;", "use `double`");
    field("§flaot x;", "did you mean `float`?");
    field("§struct later x;", "not defined yet");
    refused("typedef long id;\nstruct a { §id n; };", "`long`");
    refused("struct v { int x; };\n// @event\nstruct a { §v n; };", "write `struct v`");
}

#[test]
fn layouts_that_compilers_dispute_are_refused() {
    refused("#pragma pack(1)\nstruct a { uint8_t a : 5, §b : 5; };", "compilers disagree");
    field("char c; §int : 0; char d;", "compilers disagree");
    field("uint64_t §n : 40;", "not portable");
    field("enum { A } §n : 2;", "not portable");
    field("int n §__attribute__((aligned(16)));", "only the `packed`");
    refused("typedef struct { int n; } a §__attribute__((packed));", "right after `struct`");
    refused("§enum e : uint8_t { A };", "not portable");
}

#[test]
fn broken_c_is_refused() {
    field("float x§\nfloat y;", "add `;`");
    field("int id §= 0;", "@default");
    field("int id§{0};", "@default");
    field("int n[§COUNT];", "unknown constant");
    field("int n[§];", "at least 1");
    field("int n[1 §/ 0];", "divides by zero");
    field("int n, §n;", "defined twice");
    field("uint8_t §n : 9;", "from 1 to 8");
    field("float §n : 2;", "must be an integer");
    refused("§typdef struct { int n; } a;", "did you mean `typedef`?");
    refused("struct a { int n; }§\nstruct b { int n; };", "add `;`");
    refused("struct a §{ int n;", "never closed");
    refused("struct §a { };", "no fields");
    refused("§struct { int n; } variable;", "no name");
    refused("§/* struct a { int n; };", "never ends");
    refused("#§ifndef A\nstruct a { int n; };", "#endif");
    refused("#§defin A 1", "did you mean `define`?");
    refused("§", "declares no struct");
}

#[test]
fn misspelt_annotations_get_a_suggestion() {
    field("float x, y; // §@postion", "`@position`");
    field("float x, y; // §@Position", "`@position`");
    field("float x, y; // §@pos", "`@position`");
    field("float x, y; // @position §@max_sped 3", "`@max-speed`");
    field("float x; // §@step=0.1", "`@step 0.01`");
    field("float x; // @angle §degress", "`@angle degrees`");
    field("float pos_x, pos_y;\nfloat v[2]; // @velocity §poss", "did you mean `pos`?");
    refused("// @event @to §nea\nstruct a { int n; };", "did you mean `near`?");
}

#[test]
fn misplaced_annotations_are_refused() {
    field("int n; // §@event", "belongs on a top-level struct");
    field("int n;\n// §@server", "belongs on a field");
    field("int n; // @rate 2\n       // §@server\nint m;", "line above or the line below");
    field("int n; // @server §@server", "twice");
    refused("struct a { int n; };\n// §@entity", "belongs on");
    refused("// §@entity\nenum { A };\nstruct a { int n; };", "belongs on");
    refused("#define N 1 // §@entity\nstruct a { int n; };", "belongs on");
    refused("// §@global\nstruct a { int n; };", "needs `@entity`");
    refused("// @entity §@event\nstruct a { int n; };", "cannot also be");
    refused("// @event\nstruct a { int n; /* §@server */ };", "no meaning in an event");
}

#[test]
fn bad_steps_ranges_and_defaults_are_refused() {
    field("float x; // §@step", "incomplete");
    field("float x; // @step §0", "positive");
    field("float x; // @step §0,01", "not a number");
    field("float x; // @step §nan", "not a number");
    field("float x; // @step 1 §/ 64", "too many");
    field("float x; // §@step 1e-20 @range 0 1", "2^52");
    field("float x; // §@range 1 1", "must rise");
    field("int n; // §@step 0.5", "whole");
    field("uint8_t n; // §@range 0 256", "0 to 255");
    field("uint8_t n; // §@default 256", "does not fit");
    field("int n; // @range 1 5 §@default 9", "outside the range");
    field("char t[2]; // §@default \"abc\"", "does not fit");
    field("char t[2]; // §@step 1", "needs a number");
    field("float a; // @angle §@range -180 180", "whole turn");
    field("int a; // §@angle", "`float`");
}

#[test]
fn impossible_motion_is_refused() {
    let moving = |rest: &str| {
        format!("float p[2]; // @position @rate 10\nfloat v[2]; // @velocity p\n{rest}")
    };
    field("float x; // §@position", "2 or 3");
    field("float q[3]; // §@quaternion", "4 numbers");
    field("float x, y; // @position §@angle", "two roles");
    field("float a; // @velocity §a", "itself a velocity");
    field("float p[3];\nfloat v[2]; // @velocity §p", "has 3 numbers");
    field("float q[4]; // @quaternion\nfloat v[4]; // @velocity §q", "3 numbers");
    field("float x; // §@max-speed 3", "only to the position");
    field("float a;\nfloat v; // @velocity a §@tolerance 1", "does not apply to a rate");
    field(&moving("float a[2]; // @velocity §v"), "itself a velocity");
    field(&moving("float t; // @steers §p"), "not the velocity");
    field(&moving("float t; // §@steers v x"), "only turn about z");
    field(&moving("float t; // @steers v §w"), "unknown axis");
    field(&moving("float t; // @steers v §@rate 30"), "30 here, but 10");
}

#[test]
fn bad_packets_are_refused() {
    let packet = |notes: &str, fields: &str| {
        format!("{}\n// {notes}\nstruct p {{ {fields} }};", entity("int hp;"))
    };
    let good = "uint8_t type; uint16_t id; uint8_t hp;";
    refused(&packet("§@packet 1", good), "no role");
    refused(&packet("@packet §256 @welcome", good), "255");
    refused(&packet("§@packet 1 @welcome", "int id; uint8_t type;"), "`uint8_t type;`");
    refused(&packet("§@packet 1 @welcome", "uint8_t type; float id;"), "integer `id`");
    refused(&packet("@packet 1 @spawns §p", good), "no entity `p`");
    refused(
        &packet("@packet 1 §@updates e", "uint8_t type, id; char hp[4];"),
        "is text in only one",
    );
    refused(&packet("@packet 1 §@updates e", "uint8_t type, id;"), "shares no field");
    refused(&packet("@packet 1 @leaves e §hp=256", good), "0 to 255");
    refused(&packet("@packet 1 @event §@leaves e", good), "action=7");
    let second = format!("\n// @packet §1 @event\nstruct q {{ {good} }};");
    refused(&(packet("@packet 1 @welcome", good) + &second), "already packet 1");
}

#[test]
fn sizes_are_accepted_up_to_their_limits() {
    let events =
        |count| (0..count).map(|n| format!("// @event\nstruct s{n} {{ int n; }};\n")).collect();
    let cases: [(&dyn Fn(usize) -> String, _, _); _] = [
        (&|n| format!("struct a {{ char t[{n}]; }};"), 65536, "65536 bytes"),
        (&|n| entity(&format!("uint8_t n[{n}];")), 4096, "limit is 4096"),
        (&|n| entity(&format!("char t[{n}];")), 1000, "limit is 1000"),
        (&|n| entity(&format!("char t[{n}][2];")), 64, "65 groups"),
        (&|n| format!("// @event\nstruct a {{ char t[{n}]; }};"), 16384, "limit is 16384"),
        (
            &|n| format!("// @event @unreliable\nstruct a {{ int n; char t[{n}]; }};"),
            992,
            "limit is 1000",
        ),
        (&|n| format!("struct {} {{ int n; }};", "a".repeat(n)), 64, "64 bytes"),
        (&events, 256, "256 entities and events"),
    ];
    for (header, limit, expected) in cases {
        Schema::parse(&header(limit)).unwrap();
        too_much(&header(limit + 1), expected);
    }
}

#[test]
fn runaway_headers_are_refused_before_they_grow() {
    let chain = |first: &str, count, link: fn(usize, usize) -> String| {
        format!("{first}\n{}", (1..=count).map(|n| link(n, n - 1) + "\n").collect::<String>())
    };
    let first = "struct s0 { char c; };";
    let sent =
        |header: String, last| format!("{header}// @event\nstruct e {{ struct s{last} a; }};");
    too_much(&" ".repeat((1 << 20) + 1), "1 MiB");
    too_much(&"struct { ".repeat(50_000), "16 deep");
    let nested = chain(first, 16, |n, m| format!("struct s{n} {{ struct s{m} a; }};"));
    too_much(&sent(nested, 16), "16 deep");
    let growing = chain(first, 15, |n, m| format!("struct s{n} {{ struct s{m} a[9]; }};"));
    too_much(&sent(growing, 15), "65536 bytes");
    let many = chain(first, 9, |n, _| format!("struct s{n} {{ bool a[60000]; }};"));
    too_much(&sent(many, 9), "200000 numbers");
    too_much("struct a { int n[1ull << 62][1ull << 62]; };", "65536 bytes");
    too_much(&format!("struct a {{ int n[{}", "(-".repeat(50_000)), "64 deep");
    too_much(
        &(chain("#define M0 1", 60, |n, m| format!("#define M{n} M{m} + M{m}")) + "M60"),
        "500000 tokens",
    );
    too_much(&(chain("#define M0 1", 99, |n, m| format!("#define M{n} M{m}")) + "M99"), "64 deep");
}
