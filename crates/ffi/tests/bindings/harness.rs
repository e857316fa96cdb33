//! The built library, the repository's files, and programs that must succeed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The folder with the libraries and the command. `cargo test` does not build a C library, so this does. It names
/// the workspace and a test to get the same features, and so reuse what is built already.
pub static LIBRARIES: LazyLock<PathBuf> = LazyLock::new(|| {
    output(Command::new(env!("CARGO")).args([
        "build",
        "--workspace",
        "--lib",
        "--bin",
        "panzer",
        "--test",
        "bindings",
    ]));
    Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("debug")
});

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The standard output of a program, which must succeed.
pub fn output(command: &mut Command) -> String {
    let ended = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, err] = [&ended.stdout, &ended.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(ended.status.success(), "{command:?}: {}\n{out}{err}", ended.status);
    out.into_owned()
}

/// A page's blocks of code in one language, in order.
pub fn blocks_of(page: &str, language: &str) -> Vec<String> {
    let page = fs::read_to_string(repository(page)).unwrap().replace("\r\n", "\n");
    let fenced = page.split("```").skip(1).step_by(2);
    let blocks: Vec<_> = fenced
        .filter_map(|block| block.strip_prefix(&format!("{language}\n")))
        .map(String::from)
        .collect();
    assert!(!blocks.is_empty(), "the page has no {language}");
    blocks
}

/// All of them together.
pub fn code_of(page: &str, language: &str) -> String {
    blocks_of(page, language).concat()
}

/// `luajit`, with the module and the library at hand.
pub fn luajit() -> Command {
    with_module("luajit")
}

/// `love`, likewise.
pub fn love() -> Command {
    with_module("love")
}

fn with_module(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("PANZER_LIBRARY", &*LIBRARIES);
    let lua = repository("lua").display().to_string();
    command.env("LUA_PATH", format!("{lua}/?.lua;{lua}/?/init.lua"));
    command
}
