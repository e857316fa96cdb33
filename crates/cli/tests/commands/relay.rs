//! `panzer relay`, on loopback. `scripts/test-nat` has it between two routers.

use std::fs;

use panzer::ClientConfig;

use crate::harness::*;

fn relay(listen: &str) -> Running {
    Running::start(&mut panzer(&format!("relay --json --log-format json --listen {listen}")))
}

#[test]
fn a_host_is_joined_by_the_code_in_its_invite_file_before_and_after_the_relay_restarts() {
    let (mut first, folder) = (relay("127.0.0.1:0"), tempfile::tempdir().unwrap());
    let address = first.address();
    let _server = Running::start(
        serve(&format!("--relay {address} --invite-file code")).current_dir(&folder),
    );
    let code = eventually(|| fs::read_to_string(folder.path().join("code")).ok());
    assert_eq!(code[10..], format!("@{address}\n"));
    join(&code, ClientConfig::default()).unwrap();

    drop(first);
    let mut second = relay(&address);
    second.log("a host has come");
    join(&code, ClientConfig::default()).unwrap();
}

#[test]
fn two_hosts_with_one_key_are_warned() {
    let (mut relay, folder) = (relay("127.0.0.1:0"), tempfile::tempdir().unwrap());
    let flags = format!("--relay {} --key-file a.key", relay.address());
    let [mut first, _second] = [(); 2].map(|()| Running::start(serve(&flags).current_dir(&folder)));
    first.line("the same key");
}

#[test]
fn the_check_passes_only_while_a_relay_answers() {
    let mut relay = relay("127.0.0.1:0");
    let check = format!("relay --json --check {}", relay.address());
    eventually(|| (run(&mut panzer(&check)).code == Some(0)).then_some(()));
    let silent = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    run(&mut panzer(&format!("relay --check {}", silent.local_addr().unwrap())))
        .assert_fails(1, "no relay answered");
}

#[test]
fn it_ends_on_time_with_its_figures_and_refuses_a_quota_out_of_range() {
    let report = run(&mut panzer("relay --json --listen 127.0.0.1:0 --duration 0.1")).json(0);
    assert_eq!(report["hosts_peak"], 0);
    run(&mut panzer("relay --max-hosts 0")).assert_fails(2, "--max-hosts");
}

#[test]
fn a_host_whose_relay_is_silent_says_so_and_serves_on() {
    let silent = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let mut server =
        Running::start(&mut serve(&format!("--relay {}", silent.local_addr().unwrap())));
    let address = server.address();
    server.line("it does not answer");
    join(&address, ClientConfig::default()).unwrap();
}

#[test]
#[cfg(unix)]
fn a_hangup_stops_it_unless_it_was_started_with_nohup() {
    let mut plain = relay("127.0.0.1:0");
    plain.address();
    plain.signal("HUP");
    plain.end().json(0);

    let mut nohup = std::process::Command::new("nohup");
    nohup.arg(env!("CARGO_BIN_EXE_panzer")).args([
        "relay",
        "--log-format=json",
        "--listen=127.0.0.1:0",
    ]);
    let mut relay = Running::start(&mut nohup);
    let address = relay.address();
    relay.signal("HUP");
    let _host = Running::start(&mut serve(&format!("--relay {address}")));
    relay.log("a host has come");
    assert_eq!(run(&mut panzer(&format!("relay --check {address}"))).code, Some(0));
}
