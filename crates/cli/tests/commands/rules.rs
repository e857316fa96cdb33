use std::fs;
use std::net::UdpSocket;

use panzer::{ClientConfig, ClientEvent};

use crate::harness::{Running, file, get, join, next_event, run, serve};

#[test]
fn rules_find_their_neighbours_approve_joins_and_outlive_their_errors() {
    let rules = "\u{feff}local panzer, guests = require 'panzer', require 'lib.guests'\r
        return function(server)\r
          server:on('join_request', function(client, request)\r
            if guests[request.credential] then server:accept(client) else server:deny(client, 'who?') end\r
          end)\r
          server:on('join', function(client) guests.greet(client) end)\r
          server:on('join', function(client, room)\r
            print('spawned', panzer.id((server:spawn(room, 'tank'))))\r
          end)\r
          server:every(0.01, function() error('again') end)\r
        end";
    let (folder, path) = file("rules.lua", rules);
    fs::create_dir(folder.path().join("lib")).unwrap();
    let guests = "return { ann = true, greet = function(client)\n return client.name\n end }";
    fs::write(folder.path().join("lib/guests.lua"), guests).unwrap();
    let mut server = Running::start(serve("--rules").arg(path));
    let (address, monitor) = (server.address(), server.monitor());

    assert_eq!(join(&address, ClientConfig::default()).err().unwrap(), "who?");
    let mut client = join(&address, ClientConfig::default().password("ann")).unwrap();
    next_event(&mut client, |event| matches!(event, ClientEvent::Entered { .. }).then_some(()));
    server.log("joined");
    let error = server.line("guests.lua:2: attempt to index");
    assert!(error.contains("rules.lua:6"), "{error}");
    assert_eq!(server.log("the rules say")["text"], "spawned 1");
    assert!(get(&monitor, "/healthz").contains("200 OK"));
}

#[test]
fn rules_that_do_not_load_stop_the_command_at_their_line_before_any_port_opens() {
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    for (rules, cause) in [
        ("return function(server)\n  if then end\nend", "rules.lua:2: unexpected symbol"),
        ("\n\nlocal x = nil + 1", "rules.lua:3: attempt to perform arithmetic"),
        ("require 'nothing'", "module 'nothing' not found"),
        ("local function rules(server) end", "must end with `return function(server)"),
    ] {
        let (_folder, path) = file("rules.lua", rules);
        let flags = format!("--listen {} --rules", taken.local_addr().unwrap());
        run(serve(&flags).arg(path)).assert_fails(2, cause);
    }
    run(&mut serve("--rules nowhere.lua")).assert_fails(2, "cannot read nowhere.lua");
    run(&mut serve("--approve-joins")).assert_fails(2, "needs --rules");
}

#[test]
fn a_mistake_in_setting_up_stops_the_command_and_rules_may_end_it_themselves() {
    let (_folder, path) =
        file("rules.lua", "return function(server)\n server:on('jion', print)\n end");
    let ended = run(serve("--rules").arg(path));
    ended.assert_fails(2, "rules.lua:2: panzer: a server has no event `jion`");
    assert!(!ended.stderr.contains("listening"));

    for end in ["server:shut_down('over')", "server:close()"] {
        let rules = format!(
            "return function(server) server:every(0.05, function() print 'bye'; {end} end) end"
        );
        let (_folder, path) = file("rules.lua", rules);
        assert_eq!(run(serve("--rules").arg(path)).json(0)["clients_peak"], 0);
    }
}

#[test]
#[cfg(unix)]
fn rules_that_are_stuck_are_warned_of_and_do_not_outlast_sigterm() {
    let rules = "return function(server) server:every(0.05, function() while true do end end) end";
    let (_folder, path) = file("rules.lua", rules);
    let mut server = Running::start(serve("--rules").arg(path));
    server.line("the rules seem stuck");
    server.signal("TERM");
    server.end().assert_fails(1, "still stuck");
}
