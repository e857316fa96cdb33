//! The original game, played by its rules.

use panzer::To;

use crate::harness::*;

fn action(number: f64) -> Record {
    record(&Schema::tanks(), "player_action", &[("action", number), ("id", 999.0)])
}

#[test]
fn a_newcomer_gets_its_id_with_its_own_tank_and_then_the_others() {
    let mut stage = tanks(ServerConfig::default(), 1);
    stage.peers[0].send(b"loveTanks+\n");
    stage.peers[0].send(&Original::name("Zoë".as_bytes()));
    stage.native().spawn(&tank(&[("position_y", 9.0)])).unwrap();
    stage.run(0.5);
    stage.join(LAN);

    let first: Vec<_> = stage.peers[1].frames[0].iter().map(|packet| &packet[..3]).collect();
    assert_eq!(first[..2], [[1, 0, 3], [3, 0, 3]]);
    let zoe = Sighting { name: "Zoë".into(), model: 0x01FF_FFFF, hp: 100, ..Sighting::default() };
    assert_eq!(stage.game(1).tanks[&1], zoe);
    assert_eq!((stage.ids(0), stage.ids(1)), (vec![1, 2, 3], vec![1, 2, 3]));
    assert!([0, 1].iter().all(|&peer| stage.game(peer).tanks[&2].position[1] == 9.0));
}

#[test]
fn a_name_sent_before_the_whois_is_kept() {
    let mut stage = tanks(ServerConfig::default().approve_joins(true), 0);
    stage.stage.events.clear();
    stage.add(LAN, Some(Original::default()));
    stage.run(0.3);
    stage.peers[0].send(&Original::name(b"early"));
    stage.run(0.3);
    let panzer::ServerEvent::JoinRequest(request) = stage.stage.events[0].clone() else { panic!() };
    stage.stage.server.accept(request.client()).unwrap();
    stage.run(0.5);
    let tank = stage.stage.server.all_entities("lobby").next().unwrap().record();
    assert_eq!(tank.get("name").unwrap(), Value::from("early"));
}

#[test]
fn a_far_peer_is_seen_where_it_is_from_its_first_second() {
    let mut stage = tanks(ServerConfig::default(), 0);
    stage.join("200,0,0".parse().unwrap());
    let (began, mut worst) = (stage.stage.now(), 0f64);
    for step in 0..60 {
        let x = 10.0 * (stage.stage.now() - began);
        stage.peers[0].send(&Original::fast_update(x as f32, 10.0));
        stage.run(0.025);
        // It carries no position, and must not disturb it.
        stage.peers[0].send(&Original::slow_update(100, step as f32));
        stage.run(0.025);
        let id = stage.other().0;
        let seen = stage.stage.server.entity(id).unwrap().position().unwrap()[0];
        worst = worst.max(if step < 5 { 0.0 } else { (seen - x - 0.5).abs() });
    }
    // Undated, it would be a metre or more behind.
    assert!(worst < 0.25, "{worst}");
}

#[test]
fn a_steady_tank_is_sent_at_steady_rates_and_where_it_is_now() {
    let mut stage = tanks(ServerConfig::default(), 1);
    let id = stage.native().spawn(&tank(&[("velocity_x", 10.0)])).unwrap();
    stage.run(1.0);
    stage.peers[0].frames.clear();
    stage.run(10.0);

    let counts = [6, 5, 2].map(|kind| stage.packets(0, kind).len());
    assert!(
        counts[0].abs_diff(200) <= 1 && counts[1].abs_diff(50) <= 1 && counts[2] == 0,
        "{counts:?}"
    );
    let truth = stage.native().entity(id).unwrap().position().unwrap()[0];
    let behind = truth - f64::from(stage.game(0).tanks[&2].position[0]);
    assert!((-0.2..0.75).contains(&behind), "{behind}");

    stage.native().set(id, tank(&[]).set("name", "x".repeat(64)).unwrap()).unwrap();
    stage.run(2.0);
    assert_eq!((stage.packets(0, 2).len(), stage.game(0).tanks[&2].name.len()), (1, 63));
}

#[test]
fn a_spinning_tanks_yaw_never_jumps_by_a_turn() {
    let mut stage = tanks(ServerConfig::default(), 1);
    stage.native().spawn(&tank(&[("rot_velocity_z", 3.0)])).unwrap();
    stage.run(0.2);
    let yaws = (0..100).map(|_| {
        stage.run(0.05);
        stage.game(0).tanks[&2].yaw
    });
    let yaws: Vec<_> = yaws.collect();
    assert!(yaws.windows(2).all(|pair| (0.0..0.4).contains(&(pair[1] - pair[0]))), "{yaws:?}");
    assert!(yaws[99] > 14.0);
}

#[test]
fn a_shot_reaches_everyone_with_its_shooters_id() {
    let mut stage = tanks(ServerConfig::default(), 2);
    stage.peers[0].send(&Original::action(2, 1));
    // The first is from a client with no tank; the second comes right behind its tank.
    stage.native().send(&action(1.0)).unwrap();
    stage.run(0.2);
    stage.native().spawn(&tank(&[])).unwrap();
    stage.native().send(&action(1.0)).unwrap();
    stage.run(0.5);

    for peer in 0..2 {
        let shots: Vec<_> = stage.game(peer).tanks.values().map(|tank| tank.shots).collect();
        assert_eq!(shots, [1, 0, 1]);
    }
    assert_eq!(stage.heard().iter().map(|shot| number(shot, "id")).collect::<Vec<_>>(), [1.0]);
}

#[test]
fn nobody_can_fake_a_leave() {
    let mut stage = tanks(ServerConfig::default(), 2);
    stage.native().spawn(&tank(&[])).unwrap();
    stage.peers[0].send(&Original::action(1, 7));
    stage.native().send(&action(7.0)).unwrap();
    stage.stage.server.send(To::Room("lobby"), &action(7.0)).unwrap();
    stage.run(0.5);
    assert!(stage.packets(0, 4).is_empty() && stage.packets(1, 4).is_empty());
    assert_eq!(stage.gateway.stats().dropped_packets, 1);
}

#[test]
fn a_leaver_is_announced_and_its_id_rests() {
    let mut stage = tanks(ServerConfig::default(), 2);
    stage.peers[0].leave();
    stage.run(0.3);
    assert_eq!(stage.packets(1, 4), [Original::action(1, 7)]);
    assert_eq!(stage.stage.server.clients().count(), 2);
    stage.join(LAN);
    assert_eq!(stage.ids(1), [2, 3]);
}

#[test]
fn a_tank_leaves_the_view_and_is_created_again_on_its_return() {
    let mut stage = tanks(ServerConfig::default().view_radius(50.0), 1);
    let id = stage.native().spawn(&tank(&[])).unwrap();
    let counts = [10.0, 500.0, 20.0].map(|x| {
        stage.native().teleport(id, &tank(&[("position_x", x)])).unwrap();
        stage.run(2.0);
        stage.ids(0).len()
    });
    assert_eq!(counts, [2, 1, 2]);
}

#[test]
fn no_model_that_crashes_the_original_reaches_it() {
    let mut stage = tanks(ServerConfig::default(), 1);
    for model in [0.0, -1.0, f64::from(0x0200_0000), f64::from(0x0112_3456)] {
        stage.native().spawn(&tank(&[("model", model)])).unwrap();
    }
    stage.run(0.5);
    assert_eq!((stage.ids(0).len(), stage.game(0).tanks[&5].model), (5, 0x0112_3456));
}

#[test]
fn hp_is_the_servers_and_its_owner_hears_of_a_change() {
    let mut stage = tanks(ServerConfig::default(), 1);
    stage.peers[0].send(&Original::slow_update(9999, 2.0));
    stage.run(0.5);
    let (id, mut state) = stage.other();
    assert_eq!([number(&state, "hp"), number(&state, "cannon_x")], [100.0, 2.0]);

    stage.stage.server.set(id, state.set("hp", 60).unwrap()).unwrap();
    stage.run(1.0);
    assert_eq!((stage.game(0).tanks[&1].hp, stage.packets(0, 5).len()), (60, 1));

    stage.stage.server.teleport(id, state.set("position_x", 40).unwrap()).unwrap();
    stage.run(1.0);
    assert_eq!(stage.game(0).tanks[&1].position[0], 40.0);
}

#[test]
fn peers_on_a_bad_link_come_and_go_and_end_with_the_truth() {
    let mut stage = tanks(ServerConfig::default(), 0);
    for round in 0..8 {
        let peer = stage.join(LinkProfile::BAD);
        stage.peers[peer].send(&Original::fast_update(round as f32, 0.0));
        stage.peers[peer].send(&Original::action(0, 1));
        if round % 2 == 1 {
            stage.peers[peer - 1].leave();
        }
    }
    // A lost disconnect is only noticed by its timeout.
    stage.run(40.0);
    let xs: Vec<_> = stage.game(7).tanks.values().map(|tank| tank.position[0]).collect();
    assert_eq!(xs, [1.0, 3.0, 5.0, 0.0]);
}
