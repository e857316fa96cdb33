//! C programs, compiled with the system's compiler.

use std::fs;
use std::process::Command;

use crate::harness::{LIBRARIES, code_of, output, repository};

/// Compiles a program, and runs it beside the example's schema, after the words of `runner`.
fn compile_and_run(source: &str, library: &str, runner: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (file, program) = (folder.path().join("main.c"), folder.path().join("main"));
    fs::write(&file, source).unwrap();
    let mut cc = Command::new("cc");
    cc.current_dir(repository("crates/ffi")).args(["-Iinclude", "-Iexamples"]);
    cc.args(["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-o"]).args([&program, &file]);
    output(cc.arg(LIBRARIES.join(library)).args(["-lm", "-lpthread", "-ldl"]));
    output(
        Command::new("env")
            .args(runner)
            .arg(program)
            .current_dir(repository("crates/ffi/examples")),
    )
}

const DUEL: &str = include_str!("../../examples/duel.c");

#[test]
fn a_shot_hits_through_the_static_library() {
    assert_eq!(compile_and_run(DUEL, "libpanzer.a", &[]), "Alice has 75 hp\n");
}

#[test]
#[ignore = "needs valgrind"]
fn the_example_is_clean_under_valgrind() {
    let valgrind = [
        "valgrind",
        "--quiet",
        "--suppressions=../valgrind.supp",
        "--leak-check=full",
        "--error-exitcode=9",
    ];
    assert_eq!(compile_and_run(DUEL, "libpanzer.so", &valgrind), "Alice has 75 hp\n");
}

#[test]
fn a_runner_is_simulated_and_seen_by_polling() {
    let printed = compile_and_run(include_str!("../../examples/runner.c"), "libpanzer.so", &[]);
    assert_eq!(printed, "the server saw it at the wall: 2.00\n");
}

#[test]
fn a_crate_is_pushed_home_and_that_is_heard_once() {
    let printed = compile_and_run(include_str!("../../examples/push.c"), "libpanzer.so", &[]);
    assert_eq!(
        printed,
        "an engine would load the lobby\na delivery in the lobby\nthe player hears of it\n"
    );
}

#[test]
fn a_chest_is_shared_on_a_virtual_network() {
    let printed = compile_and_run(include_str!("../../examples/chest.c"), "libpanzer.so", &[]);
    assert_eq!(
        printed,
        "Bob was refused\nAlice reads the code 42, and Bob 0\nBob is in cave, one of 2 rooms\n90 steps\n"
    );
}

#[test]
fn a_match_is_found_asked_and_rejoined() {
    let printed = compile_and_run(include_str!("../../examples/match.c"), "libpanzer.so", &[]);
    assert_eq!(
        printed,
        "request 1: 7 gold\nrequest 2: too dear\nback with 1 fighter\na duel for 2\n"
    );
}

#[test]
fn a_match_is_recorded_watched_and_played_on_from() {
    let folder = tempfile::tempdir().unwrap();
    let run = format!(r#""$0" {}/match.recording"#, folder.path().display());
    let printed = compile_and_run(
        include_str!("../../examples/replay.c"),
        "libpanzer.so",
        &["sh", "-c", &run],
    );
    assert_eq!(
        printed,
        "at 2.5 s of 5, x is 2\nits id is in use\nthe rematch begins with x at 2\n"
    );
}

#[test]
fn the_reference_prints_what_it_says() {
    let printed = compile_and_run(&code_of("docs/c.md", "c"), "libpanzer.so", &[]);
    assert_eq!(printed, code_of("docs/c.md", "text"));
}
