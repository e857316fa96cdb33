//! The `panzer-tanks` command, on loopback.

use std::io::{BufRead, BufReader};
use std::net::UdpSocket;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use panzer::{Client, ClientConfig};
use panzer_tanks::driving::Controls;
use panzer_tanks::game;
use panzer_tanks::player::{Player, Status};

const TIMEOUT: Duration = Duration::from_secs(60);

fn tanks(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_panzer-tanks"));
    command.args(arguments.split(' ')).env_remove("DISPLAY");
    command
}

fn failure(command: &mut Command) -> (Option<i32>, String) {
    let output = command.output().unwrap();
    assert!(output.stdout.is_empty());
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

/// A dedicated match that ends with the test.
pub struct Dedicated {
    process: Child,
    pub address: String,
}

impl Dedicated {
    pub fn start(bots: u8) -> Self {
        let mut command =
            tanks(&format!("--dedicated 127.0.0.1:0 --bots {bots} --duration 300 --json"));
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        Self { process, address: line.trim().trim_start_matches("hosting on ").into() }
    }
}

impl Drop for Dedicated {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

#[test]
fn a_dedicated_match_ends_on_time_with_one_json_object() {
    let output = tanks("--dedicated 127.0.0.1:0 --duration 0.2 --json").output().unwrap();
    assert!(output.status.success());
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report, serde_json::json!({ "shots": 0, "hits": 0, "kills": 0 }));
}

#[test]
#[cfg(unix)]
fn ctrl_c_tells_the_players_and_reports_their_shots() {
    let mut server = Dedicated::start(0);
    let mut client =
        Client::connect(&server.address, game::schema(), ClientConfig::default()).unwrap();
    let (mut player, began) = (Player::new("Ann"), Instant::now());
    let mut play_until = |done: fn(&Player) -> bool| {
        while !done(&player) {
            assert!(began.elapsed() < TIMEOUT, "{player:?}");
            player
                .frame(&mut client, Controls { trigger: true, ..Controls::default() }, 0.01)
                .unwrap();
            std::thread::sleep(Duration::from_millis(10));
        }
    };
    play_until(|player| player.totals.shots >= 3);
    let interrupt = format!("kill -INT {}", server.process.id());
    assert!(Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
    play_until(|player| matches!(player.status, Status::Lost(_)));

    assert!(matches!(player.status, Status::Lost(why) if why.cause() == panzer::Cause::Shutdown));
    let report: serde_json::Value =
        serde_json::from_reader(server.process.stdout.take().unwrap()).unwrap();
    assert!(report["shots"].as_u64().unwrap() >= 1);
    assert!(server.process.wait().unwrap().success());
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_it_points_to_dedicated() {
    let (code, message) = failure(&mut tanks("--host 127.0.0.1:0"));
    assert_eq!(code, Some(1));
    assert!(message.contains("--dedicated") && !message.contains("panicked"), "{message}");
}

#[test]
fn a_port_in_use_is_a_failure_that_names_it() {
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let (code, message) = failure(&mut tanks(&format!("--dedicated {address}")));
    assert_eq!(code, Some(1));
    assert!(message.contains(&address), "{message}");
}

#[test]
fn bad_usage_exits_with_2_and_names_the_cause() {
    for (arguments, cause) in [
        ("--dedicated 127.0.0.1:99999", "not an address"),
        ("--join 127.0.0.1:port", "not an address"),
        ("--join 127.0.0.1:0 --dedicated 127.0.0.1:0", "cannot be used with"),
        ("--bots -1", "from 0 to 63"),
        ("--duration NaN", "seconds above 0"),
        ("--link slow", "broadband"),
        ("--name Wolfeschlegelsteinhausen", "16 bytes"),
    ] {
        let (code, message) = failure(&mut tanks(arguments));
        assert!(code == Some(2) && message.contains(cause), "{arguments}: {code:?} {message}");
    }
}
