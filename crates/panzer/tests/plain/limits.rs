//! Peers that misbehave, and servers that refuse.

use crate::harness::*;

#[test]
fn bad_packets_are_counted_and_dropped_and_their_sender_plays_on() {
    let mut stage = tanks(ServerConfig::default(), 1);
    let bad = [
        vec![],
        vec![99; 64],
        vec![1, 0, 5, 0],
        [vec![3], vec![0; 171]].concat(),
        Original::fast_update(1.0, 0.0)[..63].to_vec(),
        Original::fast_update(f32::NAN, 0.0),
        Original::fast_update(1.0, f32::INFINITY),
        Original::fast_update(1e30, 0.0),
    ];
    bad.iter().for_each(|packet| stage.peers[0].send(packet));
    stage.run(0.5);
    assert_eq!(stage.gateway.stats().dropped_packets, bad.len() as u64);
    assert_eq!(stage.other().1, tank(&[]));

    stage.peers[0].send(&[Original::fast_update(5.0, 0.0), vec![1; 2000]].concat());
    stage.run(0.5);
    assert_eq!(number(&stage.other().1, "position_x"), 5.0);
}

#[test]
fn a_silent_peers_tank_stops_and_then_goes() {
    let mut stage = tanks(ServerConfig::default(), 2);
    stage.peers[0].send(&Original::fast_update(0.0, 10.0));
    stage.run(0.1);
    stage.peers[0].line.cut(true, true);
    stage.run(3.0);
    let x = stage.game(1).tanks[&1].position[0];
    assert!((7.0..8.5).contains(&x), "{x}");

    stage.run(30.0);
    assert_eq!((stage.ids(1), stage.gateway.stats().peers), (vec![2], 1));
}

#[test]
fn a_flooder_is_disconnected_and_the_rest_play_on() {
    let mut stage = tanks(ServerConfig::default(), 2);
    for _ in 0..100 {
        (0..100).for_each(|_| stage.peers[0].send(&Original::action(1, 1)));
        stage.run(0.01);
    }
    stage.run(3.0);
    assert_eq!([stage.peers[0].connected, stage.peers[1].connected], [false, true]);
    assert_eq!((stage.gateway.stats().over_limit, stage.ids(1)), (1, vec![2]));
    assert!((1600..1700).contains(&stage.heard().len()), "{}", stage.heard().len());
}

/// One peer, which has stopped acknowledging, and 60 tanks to tell it of.
fn stalled() -> PlainStage {
    let mut stage = tanks(ServerConfig::default(), 1);
    for _ in 0..60 {
        stage.native().spawn(&tank(&[("velocity_x", 1.0)])).unwrap();
    }
    stage.run(1.0);
    stage.peers[0].frames.clear();
    stage.peers[0].line.cut(true, true);
    stage
}

#[test]
fn state_is_not_piled_up_for_a_stalled_peer() {
    let mut stage = stalled();
    stage.run(3.0);
    stage.peers[0].line.cut(false, false);
    stage.run(5.0);
    assert!(stage.peers[0].connected && stage.game(0).tanks[&2].position[0] > 8.8);
    // Of the 9,600 that fell due, about 1,000 wait out the stall.
    assert!(stage.packets(0, 6).len() < 7100, "{}", stage.packets(0, 6).len());
}

#[test]
fn a_stalled_peer_is_disconnected_when_events_pile_up() {
    let mut stage = stalled();
    let shot = record(&Schema::tanks(), "player_action", &[("action", 1.0)]);
    for _ in 0..60 {
        (0..100).for_each(|_| stage.stage.server.send(panzer::To::Room("lobby"), &shot).unwrap());
        stage.run(0.05);
    }
    assert_eq!((stage.gateway.stats().over_limit, stage.gateway.stats().peers), (1, 0));
    assert!(stage.native().id().is_some());
}

#[test]
fn a_refusal_by_the_server_disconnects_the_peer() {
    let mut stage = tanks(ServerConfig::default().password("secret"), 0);
    stage.add(LAN, Some(Original::default()));
    stage.run(1.0);
    assert!(!stage.peers[0].connected && stage.peers[0].frames.is_empty());
    assert_eq!((stage.gateway.stats().refused, stage.gateway.stats().joins), (1, 0));
}

#[test]
fn a_peer_whose_tank_is_taken_away_is_disconnected() {
    let mut stage = tanks(ServerConfig::default(), 1);
    let id = stage.other().0;
    stage.stage.server.despawn(id).unwrap();
    stage.run(1.0);
    assert!(!stage.peers[0].connected);
    assert_eq!(stage.stage.server.clients().count(), 1);
}
