//! `panzer bots`, against a server in another process.

use std::net::UdpSocket;

use crate::harness::{MINIMAL, Running, file, panzer, run, serve};

#[test]
fn bots_from_a_second_process_see_each_other_in_a_minimal_schema() {
    let mut server = Running::start(serve("").arg(MINIMAL));
    let words =
        format!("bots {} --json --count 4 --duration 5 --room r --schema", server.address());
    let json = run(panzer(&words).arg(MINIMAL)).json(0);

    assert_eq!((json["joined"].as_u64(), json["lost"].as_u64()), (Some(4), Some(0)));
    let figure = |key: &str| json[key].as_f64().unwrap();
    assert!((2.0..=3.001).contains(&figure("visible_mean")), "{json}");
    assert!(figure("down_bytes_per_s") > 0.0 && figure("up_bytes_per_s") > 0.0, "{json}");
    let left = server.log("left");
    assert_eq!((left["room"].as_str(), left["cause"].as_str()), (Some("r"), Some("left")));
}

#[test]
fn refused_bots_are_exit_1_with_the_reason() {
    let mut server = Running::start(serve("--max-clients-per-room 2").arg(MINIMAL));
    let address = server.address();

    let other_schema = run(&mut panzer(&format!("bots {address} --json --count 2")));
    other_schema.assert_fails(1, "2 of 2 bots did not join");
    assert!(other_schema.json(1)["error"].as_str().unwrap().contains("schema"));

    let words = format!("bots {address} --json --count 3 --duration 3 --schema");
    let too_many = run(panzer(&words).arg(MINIMAL));
    too_many.assert_fails(1, "full");
    assert_eq!(too_many.json(1)["joined"], 2);
}

#[test]
fn bots_that_get_no_answer_are_exit_1() {
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let words = format!("bots {} --count 1 --duration 0.2", silent.local_addr().unwrap());
    run(&mut panzer(&words)).assert_fails(1, "no answer from 127.0.0.1");
}

#[test]
fn bad_input_is_exit_2_with_its_cause() {
    let (_folder, header) = file("still.h", "// @entity\ntypedef struct { int score; } board;");
    run(panzer("bots 127.0.0.1:0 --schema").arg(header)).assert_fails(2, "@position");
    for (flags, cause) in [
        ("--count 0", "--count"),
        ("--duration soon", "seconds"),
        ("--arena 0", "above 0"),
        ("--motion waltz", "waltz"),
        ("--link wet-string", "broadband"),
    ] {
        run(&mut panzer(&format!("bots 127.0.0.1:0 {flags}"))).assert_fails(2, cause);
    }
}

#[cfg(unix)]
#[test]
fn bots_raise_the_soft_file_limit_and_explain_the_hard_one() {
    let mut server = Running::start(&mut serve(""));
    let bots = format!("bots {} --count 60", server.address());
    let limited = |limit: &str| {
        let mut shell = std::process::Command::new("sh");
        let script = format!("ulimit {limit} && exec \"$0\" {bots}");
        Running::start(shell.args(["-c", &script, env!("CARGO_BIN_EXE_panzer")]))
    };
    limited("-n 40").end().assert_fails(1, "the hard limit is 40");

    let _bots = limited("-S -n 40");
    for _ in 0..60 {
        server.log("joined");
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_makes_bots_leave_and_still_prints_the_summary() {
    let mut server = Running::start(&mut serve(""));
    let mut bots =
        Running::start(&mut panzer(&format!("bots {} --json --count 1", server.address())));
    bots.line("playing=1");
    bots.signal("INT");
    assert_eq!(bots.end().json(0)["joined"], 1);
    assert_eq!(server.log("left")["cause"], "left");
}
