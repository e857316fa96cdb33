//! Every kind of client in one room of the real `panzer serve --plain`.
#![cfg(unix)]

#[allow(dead_code)]
#[path = "../commands/harness.rs"]
mod harness;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use harness::{Running, eventually, join, panzer, run, serve};
use panzer::{ClientConfig, Schema};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const SCHEMA: &str = "crates/schema/src/tanks.h";
const EVERYONE: [&str; 6] = ["Lua", "Plain", "C", "Rust", "bot 1", "bot 2"];
/// How far from where it was first seen a tank must get, in metres.
const MOVED: f64 = 3.0;

/// A program in the project's root, with all its output where [`Running`] follows it.
fn program(words: &[&str]) -> Command {
    let mut command = Command::new("sh");
    command.current_dir(ROOT).args(["-c", r#"exec "$@" >&2"#, "sh"]).args(words);
    command
}

#[track_caller]
fn succeeds(command: &mut Command) {
    let ended = run(command);
    assert_eq!(ended.code, Some(0), "{}", ended.stderr);
}

/// Builds the C library, and returns the folder that it is in.
fn build_library() -> &'static str {
    let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "-p", "panzer-ffi", "--profile", profile]);
    assert!(cargo.status().unwrap().success());
    Path::new(env!("CARGO_BIN_EXE_panzer")).parent().unwrap().to_str().unwrap()
}

fn others(me: &str) -> BTreeSet<String> {
    EVERYONE.into_iter().filter(|&name| name != me).map(String::from).collect()
}

/// Drives a tank until it has seen the others move, and keeps the client for them to see.
fn watch_in_rust(address: &str) -> panzer::Client {
    let mut client = join(address, ClientConfig::default()).unwrap();
    let mut tank = Schema::tanks().record("tank").unwrap();
    client.spawn(tank.set("name", "Rust").unwrap().set("velocity_y", 5).unwrap()).unwrap();
    let (mut first_seen, mut unseen) = (BTreeMap::new(), others("Rust"));
    eventually(|| {
        client.update();
        for tank in client.all_entities() {
            let [x, y, _] = tank.position().unwrap();
            let (x0, y0) = *first_seen.entry(tank.id()).or_insert((x, y));
            if (x - x0).hypot(y - y0) > MOVED {
                unseen.remove(&tank.record().get("name").unwrap().to_string());
            }
        }
        unseen.is_empty().then_some(())
    });
    client
}

#[test]
#[ignore = "needs LÖVE and a C compiler"]
fn love_plain_love_c_and_rust_see_each_other_move() {
    let (libraries, folder) = (build_library(), tempfile::tempdir().unwrap());
    let c_client = folder.path().join("client").into_os_string().into_string().unwrap();
    succeeds(
        program(&["cc", "-Wall", "-Werror", "crates/cli/tests/interop/client.c", "-o", &c_client])
            .args(["-Icrates/ffi/include", "-Icrates/schema/src", "-L", libraries])
            .args([&format!("-Wl,-rpath,{libraries}"), "-lpanzer", "-lm"]),
    );

    let mut server = Running::start(&mut serve("--plain 127.0.0.1:0"));
    let address = server.address();
    let gateway = server.log("plain gateway")["address"].as_str().unwrap().to_owned();
    let mut lua = program(&["love", "crates/cli/tests/interop/love", &address, SCHEMA]);
    let library =
        Path::new(libraries).join("libpanzer").with_extension(std::env::consts::DLL_EXTENSION);
    lua.env("PANZER_LIBRARY", library).env("LUA_PATH", "lua/?.lua;lua/?/init.lua;;");
    let watchers = [
        ("Lua", lua),
        ("Plain", program(&["love", "examples/plain-love", &gateway, "Plain", "--headless"])),
        ("C", program(&[&c_client, &address, SCHEMA])),
    ];
    let mut watchers = watchers.map(|(name, mut command)| (name, Running::start(&mut command)));
    for _ in &watchers {
        server.log("joined");
    }
    let bots = Running::start(&mut panzer(&format!("bots {address} --count 2 --json")));

    let mut rust = watch_in_rust(&address);
    std::thread::scope(|scope| {
        let watching = watchers.each_mut().map(|(name, watcher)| {
            scope.spawn(move || {
                let mut unseen = others(name);
                while !unseen.is_empty() {
                    unseen.remove(watcher.line(" moves").trim_end_matches(" moves"));
                }
            })
        });
        eventually(|| {
            rust.update();
            watching.iter().all(|thread| thread.is_finished()).then_some(())
        });
    });

    bots.signal("INT");
    let report = bots.end().json(0);
    assert!(report["joined"] == 2 && report["lost"] == 0, "{report}");
    assert!(report["visible_mean"].as_f64().unwrap() > 3.0, "{report}");
}
