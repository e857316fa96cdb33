//! The tutorials' code, taken from their pages.

use std::fs;
use std::process::Command;

use crate::harness::{code_of, luajit, output, repository};

#[test]
#[ignore = "needs luajit"]
fn two_players_of_the_love_tutorial_see_each_other_move() {
    let page = "docs/tutorial-love.md";
    let mut command = luajit();
    command
        .arg(repository("lua/tests/tutorial.lua"))
        .args([code_of(page, "c"), code_of(page, "lua")]);
    assert_eq!(output(&mut command), "the second player saw the first move\n");
}

#[test]
#[ignore = "needs a minute to build a crate"]
fn the_rust_tutorial_prints_what_it_says() {
    let (page, game) = ("docs/tutorial-rust.md", tempfile::tempdir().unwrap());
    let manifest = format!(
        "package = {{ name = 'mygame', edition = '2024' }}\n\
         dependencies.panzer.path = '{}'\n\
         profile.dev.debug = false\n",
        repository("crates/panzer").canonicalize().unwrap().display()
    );
    fs::create_dir(game.path().join("src")).unwrap();
    fs::write(game.path().join("Cargo.toml"), manifest).unwrap();
    fs::write(game.path().join("game.h"), code_of(page, "c")).unwrap();
    fs::write(game.path().join("src/main.rs"), code_of(page, "rust")).unwrap();
    fs::copy(repository("Cargo.lock"), game.path().join("Cargo.lock")).unwrap();

    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--offline", "--target-dir"]).arg(repository("target"));
    assert_eq!(output(cargo.current_dir(game.path())), code_of(page, "text"));
}
