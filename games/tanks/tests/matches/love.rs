//! The LÖVE client's networking, against the real command.

use std::process::Command;

use crate::command::Dedicated;

#[test]
#[ignore = "needs luajit"]
fn the_love_client_joins_a_dedicated_match_hits_a_bot_and_chats() {
    let build = Command::new(env!("CARGO")).args(["build", "--quiet", "-p", "panzer-ffi"]).status();
    assert!(build.unwrap().success());
    let (server, folder) = (Dedicated::start(8), env!("CARGO_MANIFEST_DIR"));
    let script = format!("{folder}/tests/matches/hunter.lua");
    // Otherwise the module would prefer a release build, however old.
    let built = std::path::Path::new(env!("CARGO_BIN_EXE_panzer-tanks")).parent().unwrap();
    let mut luajit = Command::new("luajit");
    let output = luajit
        .args([&script, folder, &server.address])
        .env("PANZER_LIBRARY", built)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "Zoë has hit");
}
