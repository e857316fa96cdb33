//! A header that is shared with a C program reads as its author expects.

use panzer_schema::Schema;

fn sizes(header: &str) -> String {
    let schema = Schema::parse(header).unwrap();
    let sizes: Vec<_> =
        schema.model().structs.iter().map(|def| format!("{}={}", def.name, def.size)).collect();
    sizes.join(" ")
}

#[test]
fn what_has_no_bearing_on_structs_is_skipped() {
    let header = r#"
        #pragma once
        #include "engine.h"
        #define API __attribute__((visibility("default")))
        #define LOG(format, ...) printf(format, __VA_ARGS__)
        #define TITLE "it's // a game"
        extern "C" {
        struct world;
        typedef struct world *handle;
        typedef void (*callback)(void *user, size_t length);
        typedef unsigned long ticks;
        typedef struct { int x; _Static_assert(1, "yes"); } point;
        static_assert(sizeof(point) == 4, "size");
        API struct world *open_world(const char *name, point at);
        extern const point origin;
        static const int table[2] = { 1, 2 };
        static inline int twice(int x) { if (x) { LOG("%d %d", x, x); } return 2 * x; }
        }
        struct last { char c; };
    "#;
    assert_eq!(sizes(header), "point=4 last=1");
}

#[test]
fn conditions_choose_their_branch_and_hide_its_annotations() {
    let header = "
        #define VERSION 2
        #if 0
        it's not C // @postion
        #if 1
        struct hidden { long x; };
        #endif
        #elif defined(VERSION) && VERSION >= 2 && !defined _WIN32 && !UNDEFINED
        struct taken { int x; };
        #else
        #error unreachable
        #endif
        #ifdef __cplusplus
        template <typename T> class holder { T *item; };
        #endif
    ";
    assert_eq!(sizes(header), "taken=4");
}

#[test]
fn macros_can_pack_and_declare() {
    let header = "
        #ifdef __GNUC__
        #define PACKED __attribute__((__packed__))
        #else
        #define PACKED
        #endif
        #define ARRAY(type, name, length) \\
            type name[length]
        typedef struct PACKED { char c; ARRAY(int, n, (1 + 1)); } p;
    ";
    assert_eq!(sizes(header), "p=9");
}

#[test]
fn constants_follow_the_arithmetic_of_c() {
    let header = "
        #define BIT(n) (1u << (n))
        #define SUM 1 + 2
        #define SPEED 1.5f
        enum { A = SUM * 3, B, C = ~0u, D = BIT(BIT(1)) | 010, E = 'a' };
        struct s { short n[B]; };
        #define F (-7 / 2)
        #define G (-1 < 0u ? 1 : (uint8_t)0x1FF)
        #define H sizeof(struct s)
    ";
    let schema = Schema::parse(header).unwrap();
    let constants: Vec<_> =
        schema.model().constants.iter().map(|it| format!("{}={}", it.name, it.literal)).collect();
    assert_eq!(
        constants.join(" "),
        "SUM=3 SPEED=1.5 A=7 B=8 C=4294967295 D=12 E=97 F=-3 G=255 H=16"
    );
}

#[test]
fn a_define_of_a_float_is_a_constant_with_the_value_and_type_that_c_gives_it() {
    for (text, expected) in [
        ("-9.81", "-9.81 F64"),
        (".5f", "0.5 F32"),
        ("1e-3", "0.001 F64"),
        ("(1.0f / 4)", "0.25 F32"),
        ("2 * (1.5f + 0.5) - 1", "3.0 F64"),
        ("1 / 2 * 3.0", "0.0 F64"),
        ("((float)3 / -2)", "-1.5 F32"),
        ("(1.0 / 0)", ""),
        ("1e39f", ""),
        ("1.5 +", ""),
    ] {
        let schema = Schema::parse(&format!("#define A {text}\nstruct s {{ int n; }};")).unwrap();
        let found =
            schema.model().constants.iter().map(|it| format!("{} {:?}", it.literal, it.scalar));
        assert_eq!(found.collect::<String>(), expected, "{text}");
    }
}

#[test]
fn a_struct_goes_by_its_first_typedef_or_its_tag_or_its_field() {
    let header = "
        typedef struct early_s early;
        struct early_s { char c; };
        typedef early alias;
        struct tagged { alias a; struct { short x, y; } at; };
    ";
    assert_eq!(sizes(header), "early=1 tagged_at=4 tagged=6");
}
