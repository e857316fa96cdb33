//! `panzer serve`: its flags, its logs and its ends.

use std::net::{TcpListener, UdpSocket};
use std::process::Stdio;

use panzer::ClientConfig;
use serde_json::Value;

use crate::harness::{MINIMAL, Running, SECRET, TIMEOUT, eventually, join, run, serve};

#[test]
fn a_server_with_bots_shows_them_playing_with_their_traffic() {
    let mut server = Running::start(&mut serve("--bots 16"));
    let status = std::iter::repeat_with(|| server.log("status"))
        .take(5)
        .find(|status| status["entities"] == 16 && status["down_bytes_per_s"].as_u64() > Some(0));
    assert_eq!(status.unwrap()["clients"], 16);
}

#[test]
fn the_summary_is_all_that_goes_to_standard_output() {
    let ended = run(&mut serve("--bots 2 --duration 3"));
    let json = ended.json(0);
    assert_eq!(json["clients_peak"], 2);
    for key in ["datagrams_in", "datagrams_out", "bytes_in", "bytes_out"] {
        assert!(json[key].as_u64() > Some(0), "{key} in {json}");
    }
    for line in ended.stderr.lines() {
        assert!(serde_json::from_str::<Value>(line).unwrap()["timestamp"].is_string());
    }
}

#[test]
fn a_log_that_nobody_reads_does_not_stall_the_game() {
    let (_unread, stderr) = std::io::pipe().unwrap();
    let mut filler = stderr.try_clone().unwrap();
    std::thread::spawn(move || std::io::copy(&mut std::io::repeat(b' '), &mut filler));

    let mut command = serve("--bots 2 --duration 3");
    let mut server = command.stdout(Stdio::piped()).stderr(stderr).spawn().unwrap();
    assert!(eventually(|| server.try_wait().unwrap()).success());
    let summary = server.wait_with_output().unwrap().stdout;
    assert_eq!(serde_json::from_slice::<Value>(&summary).unwrap()["clients_peak"], 2);
}

#[test]
fn a_flag_beats_its_variable() {
    let mut command = serve("--max-clients 2");
    command.envs([("PANZER_MAX_CLIENTS", "1"), ("PANZER_MAX_ROOMS", "1")]);
    let mut server = Running::start(&mut command);
    let address = server.address();
    let join = |room| join(&address, ClientConfig::default().room(room));

    let _first = join("a").unwrap();
    assert!(join("b").unwrap_err().contains("room"));
    let _second = join("a").unwrap();
    assert!(join("a").unwrap_err().contains("full"));
}

#[test]
fn each_limit_reaches_the_servers_own_check() {
    for (flags, cause) in [
        ("--view 0", "view radius"),
        ("--view NaN", "view radius"),
        ("--flush 1", "flush rate"),
        ("--budget 5", "budget"),
        ("--timeout 0", "timeout"),
        ("--max-clients 100001", "most clients must"),
        ("--max-clients-per-room 0", "in a room"),
        ("--max-rooms 0", "most rooms"),
        ("--max-entities-per-owner 999999", "an owner"),
        ("--max-controlled-per-owner 999999", "controlled"),
        ("--listen 127.0.0.1:port", "not an address"),
        ("--agones", "AGONES_SDK_HTTP_PORT"),
    ] {
        run(&mut serve(flags)).assert_fails(2, cause);
    }
    run(serve("--plain 127.0.0.1:0").arg(MINIMAL)).assert_fails(2, "@packet");
}

#[test]
fn a_port_in_use_is_exit_1_and_is_named() {
    let (udp, tcp) = (UdpSocket::bind("127.0.0.1:0"), TcpListener::bind("127.0.0.1:0"));
    let (udp, tcp) = (udp.unwrap(), tcp.unwrap());
    for (flag, taken) in [
        ("--listen", udp.local_addr()),
        ("--plain", udp.local_addr()),
        ("--monitor", tcp.local_addr()),
    ] {
        let taken = taken.unwrap().to_string();
        let ended = run(&mut serve(&format!("{flag} {taken}")));
        ended.assert_fails(1, &taken);
        assert!(ended.stderr.contains("another port") && !ended.stderr.contains("listening"));
    }
}

#[test]
fn a_players_text_cannot_forge_a_line_of_the_text_log() {
    let mut server = Running::start(serve("--log-format text").env("PANZER_TOKEN_SECRET", SECRET));
    let listening = server.line("listening");
    let address = listening.split_once("address=").unwrap().1.split(' ').next().unwrap();
    let player = "ann\n\x1b[2J\" admin=true";
    let token = panzer::issue_token(SECRET.as_bytes(), player, None, TIMEOUT);
    let _client = join(address, ClientConfig::default().token(token.unwrap())).unwrap();

    let joined = server.line("joined");
    assert!(joined.contains(r#"player="ann\n\u{1b}[2J\" admin=true" address="#), "{joined}");
}

#[cfg(unix)]
#[test]
fn a_signal_tells_clients_why_and_still_prints_the_summary() {
    for signal in ["TERM", "INT"] {
        let mut server = Running::start(&mut serve(""));
        let mut client = join(&server.address(), ClientConfig::default()).unwrap();
        server.signal(signal);
        let reason = crate::harness::next_event(&mut client, |event| match event {
            panzer::ClientEvent::Disconnected(reason) => Some(reason),
            _ => None,
        });
        assert_eq!(reason.cause(), panzer::Cause::Shutdown);
        assert_eq!(reason.to_string(), "the server is shutting down");
        assert_eq!(server.end().json(0)["clients_peak"], 1);
    }
}

#[cfg(unix)]
#[test]
fn a_second_signal_exits_at_once() {
    // A sidecar that never answers keeps the first signal's shutdown waiting.
    let sidecar = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = sidecar.local_addr().unwrap().port().to_string();
    let mut server = Running::start(serve("--agones").env("AGONES_SDK_HTTP_PORT", port));
    server.address();
    server.signal("INT");
    server.log("stopping");
    server.signal("INT");
    let ended = server.end();
    assert_eq!((ended.code, &*ended.stdout), (Some(130), ""));
}

#[cfg(unix)]
#[test]
fn draining_ends_at_its_time_limit_or_at_a_second_signal() {
    for (seconds, signals) in [("0.2", 1), ("600", 2)] {
        let mut server = Running::start(&mut serve(&format!("--drain {seconds}")));
        let _client = join(&server.address(), ClientConfig::default()).unwrap();
        server.signal("TERM");
        server.log("draining");
        (1..signals).for_each(|_| server.signal("TERM"));
        assert_eq!(server.log("left")["cause"], "shutdown");
        server.end().json(0);
    }
}
