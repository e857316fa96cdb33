//! `panzer check`, and the promises that every command keeps.

use serde_json::json;

use crate::harness::{MINIMAL, file, panzer, run};

const NESTED: &str = "
    typedef struct { float x, y; } vec2;
    // @entity
    typedef struct {
        uint8_t team;
        vec2 at;  // @position
        uint16_t alive : 1, ammo : 9;
        uint16_t hp[2];  // @server
    } unit;";

#[test]
fn json_lists_every_struct_with_its_fields_as_declared() {
    let (_folder, header) = file("game.h", NESTED);
    let json = run(panzer("check --json").arg(header)).json(0);
    let [vec2, unit] = json["structs"].as_array().unwrap().as_slice() else { panic!("{json}") };
    assert_eq!((&vec2["name"], &vec2["size"]), (&json!("vec2"), &json!(8)));
    assert_eq!((&unit["size"], &unit["padding"]), (&json!(20), &json!(5)));
    let fields = json!([
        { "name": "team", "offset": 0, "size": 1 },
        { "name": "at", "offset": 4, "size": 8 },
        { "name": "alive", "offset": 12, "size": 2, "bits": 1 },
        { "name": "ammo", "offset": 12, "size": 2, "bits": 9 },
        { "name": "hp", "offset": 14, "size": 4 },
    ]);
    assert_eq!(unit["fields"], fields);
    let by_server = unit["groups"].as_array().unwrap().iter().find(|group| group["server"] == true);
    assert_eq!(by_server.unwrap()["fields"], json!(["hp"]));
}

#[test]
fn text_shows_padding_and_each_groups_cost() {
    let (_folder, header) = file("game.h", NESTED);
    let ended = run(panzer("check").arg(header));
    for text in ["20 bytes, 5 of padding", "1      3  (padding)", "up to 20 Hz", "at.x, at.y"] {
        assert!(ended.stdout.contains(text), "no {text}: {}", ended.stdout);
    }
    assert_eq!((ended.code, &*ended.stderr), (Some(0), ""));
}

#[test]
fn a_bad_header_is_exit_2_with_its_place_in_every_command() {
    let (_folder, header) = file("bad.h", "typedef struct {\n    char *name;\n} player;\n");
    for words in ["check", "serve --listen 127.0.0.1:0", "bots 127.0.0.1:0 --schema"] {
        let ended = run(panzer(words).arg(&header));
        ended.assert_fails(2, "bad.h:2:");
        assert_eq!(ended.stdout, "");
    }
    run(&mut panzer("check missing.h")).assert_fails(2, "cannot read missing.h");
}

#[test]
fn a_helper_that_cannot_travel_is_listed_as_skipped() {
    let (_folder, header) = file("game.h", format!("struct pool {{ void *free; }};{NESTED}"));
    let json = run(panzer("check --json").arg(&header)).json(0);
    assert_eq!(json["structs"].as_array().unwrap().len(), 2);
    assert_eq!(json["skipped"][0]["name"], "pool");
    assert!(run(panzer("check").arg(header)).stdout.contains("pool: a pointer cannot travel"));
}

#[test]
fn with_json_even_a_failure_is_one_object() {
    let error = |words| run(&mut panzer(words)).json(2)["error"].as_str().unwrap().to_owned();
    assert!(error("--json check missing.h").starts_with("cannot read missing.h"));
    assert!(error("check --json --frobnicate").contains("--frobnicate"));
    assert!(error("token --json --player ann").contains("--token-secret-file"));
}

#[test]
fn a_reader_that_has_gone_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert!(panzer("check").arg(MINIMAL).stdout(writer).status().unwrap().success());
}

#[test]
fn the_json_has_the_warnings() {
    let (_folder, header) = file("game.h", "typedef struct { int n; } e; // @entity @lifetime");
    let json = run(panzer("check --json").arg(header)).json(0);
    let [warning] = &json["warnings"].as_array().unwrap()[..] else { panic!("{json}") };
    assert!(warning.as_str().unwrap().contains("`@lifetime` is ignored"), "{warning}");
}
