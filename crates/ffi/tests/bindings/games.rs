//! Whole games in Lua, each with its own tests.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::harness::{LIBRARIES, blocks_of, code_of, love, luajit, output, repository};

fn panzer() -> Command {
    let mut command = Command::new(LIBRARIES.join("panzer"));
    command.env("PANZER_LIBRARY", &*LIBRARIES);
    command
}

#[test]
#[ignore = "needs luajit"]
fn hop_plays_when_it_hosts() {
    for test in ["tests/match.lua", "tests/round.lua"] {
        assert_eq!(output(luajit().arg(test).current_dir(repository("games/hop"))), "all passed\n");
    }
}

#[test]
#[ignore = "needs luajit, and half a minute"]
fn hop_plays_a_round_under_the_commands_rules() {
    let mut serve = panzer();
    serve.args(
        "serve hop.h --rules rules.lua --listen 127.0.0.1:0 --monitor off --duration 600"
            .split(' '),
    );
    let mut server =
        serve.current_dir(repository("games/hop")).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(server.stderr.take().unwrap()).lines().map(Result::unwrap);
    let listening = log.next().unwrap();
    let address =
        listening.split(' ').find_map(|word| word.strip_prefix("address=")).expect(&listening);
    let played =
        luajit().args(["tests/round.lua", address]).current_dir(repository("games/hop")).output();
    server.kill().and_then(|()| server.wait()).unwrap();
    let (played, log) = (played.unwrap(), log.collect::<Vec<_>>().join("\n"));
    assert!(played.status.success() && !log.contains("ERROR"), "{played:?}\n{log}");
}

#[test]
#[ignore = "needs love"]
fn football_plays_a_match() {
    assert_eq!(output(love().arg(repository("games/football/tests"))), "all passed\n");
}

#[test]
#[ignore = "needs love"]
fn football_has_a_server_with_no_window() {
    let mut serve = love();
    serve.arg(repository("games/football")).args(["--serve", "127.0.0.1:0"]).env_remove("DISPLAY");
    let mut server = serve.stdout(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let watch = r#"local panzer = require "panzer"
        local client = panzer.connect(os.getenv "INVITE", panzer.schema(io.open("football.h"):read("*a")))
        local deadline = os.time() + 60
        while os.time() < deadline do
          client:update()
          for _, ball in client:entities("ball") do
            if ball.x ~= 0 then return print("the bots have kicked off") end
          end
        end"#;
    let mut client = luajit();
    client.args(["-e", watch]).env("INVITE", first.trim_start_matches("invite: "));
    let watched = client.current_dir(repository("games/football")).output();
    server.kill().and_then(|()| server.wait()).unwrap();
    let watched = watched.unwrap();
    assert_eq!(watched.stdout, b"the bots have kicked off\n", "{first}\n{watched:?}");
}

#[test]
#[ignore = "needs luajit"]
fn a_new_games_test_passes_as_it_is_written() {
    let game = tempfile::tempdir().unwrap();
    output(panzer().arg("new").arg(game.path()));
    let mut test = Command::new("luajit");
    test.arg("test.lua").current_dir(game.path()).env_remove("LD_LIBRARY_PATH");
    assert_eq!(output(test.env_remove("PANZER_LIBRARY")), "all passed\n");
}

#[test]
#[ignore = "needs luajit"]
fn the_recipes_do_what_they_say() {
    play_recipes("docs/recipes.md");
    play_recipes("docs/matches.md");
    play_recipes("docs/saves.md");
}

/// A page's last block of Lua is a test, and the others are the rules.
fn play_recipes(page: &str) {
    let game = tempfile::tempdir().unwrap();
    let mut recipes = blocks_of(page, "lua");
    let test = recipes.pop().unwrap();
    let rules = format!("return function(server)\n{}end", recipes.concat());
    for (name, text) in [("game.h", code_of(page, "c")), ("rules.lua", rules), ("test.lua", test)] {
        fs::write(game.path().join(name), text).unwrap();
    }
    let mut test = luajit();
    test.args(["-e", "package.path = './?.lua;' .. package.path", "test.lua"]);
    assert_eq!(output(test.current_dir(game.path())), code_of(page, "text"));
}
