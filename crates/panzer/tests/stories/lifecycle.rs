//! Coming, going, freezing and coming back.

use std::time::Duration;

use crate::harness::*;

fn is_despawn(event: &ClientEvent) -> bool {
    matches!(event, ClientEvent::Despawned { .. })
}

#[test]
fn a_respawn_beats_the_owners_updates_in_flight_with_no_speed_violation() {
    let mut stage = stage(config(), 2, FAR);
    let id = stage.client(0).spawn(&Runner::default()).unwrap();
    let zigzag = |stage: &mut Stage, turn| {
        let (runner, sway) =
            (stage.sees::<Runner>(0, id).unwrap(), (stage.now() * 40.0).sin() as f32);
        if turn == Turn::Player(0) {
            stage.client(0).set(id, &Runner { y: sway * 0.1, vy: sway, ..runner }).unwrap();
        }
    };
    stage.run_with(1.0, zigzag);
    stage.server.teleport(id, &Runner { x: 90.0, ..Runner::default() }).unwrap();
    stage.run_with(2.0, |stage, turn| {
        zigzag(stage, turn);
        assert_eq!(stage.server.get::<Runner>(id).unwrap().x, 90.0);
        assert!([0.0, 90.0].contains(&stage.sees::<Runner>(1, id).unwrap().x));
    });
    assert_eq!([0, 1].map(|player| stage.sees::<Runner>(player, id).unwrap().x), [90.0; 2]);
    assert_eq!(stage.count(0, |event| matches!(event, ClientEvent::Corrected { .. })), 1);
    assert_eq!(stage.server.stats().speed_corrections, 0);
}

#[test]
fn a_late_joiner_gets_the_whole_state_of_one_who_has_not_changed_for_minutes() {
    let mut stage = stage(config(), 1, BROADBAND);
    stage.tick = Duration::from_millis(10);
    let tank = Tank { ammo: 3, heading: 0.0, name: Text::new("old").unwrap(), ..tank_at(5.0, 6.0) };
    let id = stage.client(0).spawn(&tank).unwrap();
    stage.run(300.0);
    let late = stage.join(BROADBAND, ClientConfig::default());
    stage.run(0.3);
    assert_eq!(stage.sees(late, id), Some(tank));
}

#[test]
fn no_update_or_event_is_shown_before_its_spawn_and_no_value_is_lost() {
    for seed in 0..30 {
        let mut stage = seeded(config(), 2, BAD, seed);
        let id = stage.client(0).spawn(&Tank::default()).unwrap();
        stage.run(0.02);
        stage.client(0).set(id, &Tank { ammo: 5, ..Tank::default() }).unwrap();
        stage.client(0).send(&Ping { number: 1 }).unwrap();
        stage.client(0).send(&Shout { number: 2 }).unwrap();
        stage.run(8.0);
        assert!(matches!(stage.players[1].events[1], ClientEvent::Entered { .. }), "seed {seed}");
        assert_eq!(
            (stage.sees::<Tank>(1, id).unwrap().ammo, stage.heard::<Shout>(1).len()),
            (5, 1)
        );
    }
}

#[test]
fn the_others_know_of_a_quit_within_one_trip_and_get_its_last_events() {
    let mut stage = stage(config(), 2, BROADBAND);
    stage.client(0).spawn(&Tank::default()).unwrap();
    stage.run(1.0);
    stage.client(0).send(&Shout { number: 7 }).unwrap();
    stage.client(0).close();
    stage.until(0.11, |stage| stage.count(1, is_despawn) == 1);
    assert_eq!(stage.heard::<Shout>(1).len(), 1);
    stage.until(0.1, |stage| stage.reason(0).is_some_and(|reason| reason.cause() == Cause::Left));
}

#[test]
fn a_player_who_vanishes_leaves_no_ghost_after_the_timeout() {
    let mut stage = stage(config(), 2, BROADBAND);
    stage.client(0).spawn(&Tank { vx: 5.0, ..Tank::default() }).unwrap();
    stage.run(1.0);
    stage.players[0].frozen = true;
    assert!(stage.until(10.3, |stage| stage.count(1, is_despawn) == 1) > 9.7);
    assert_eq!((stage.client(1).all_entities().count(), stage.server.stats().entities), (0, 0));
    assert!(
        matches!(stage.events.last(), Some(ServerEvent::Left { reason, .. }) if reason.cause() == Cause::TimedOut)
    );
}

#[test]
fn a_change_to_zero_and_a_change_back_both_survive_lost_packets() {
    for cut in [0, 1] {
        let mut stage = stage(config(), 2, BROADBAND);
        let id = stage.client(0).spawn(&Tank { ammo: 9, ..tank_at(1.0, 0.0) }).unwrap();
        stage.run(1.0);
        // The first change gets through, but its acknowledgement and the change back do not.
        stage.players[cut].line.cut(cut == 1, cut == 0);
        stage.film(0.3, id, |_| Tank { ammo: 4, ..tank_at(1.0, 0.0) });
        stage.players[cut].line.cut(true, true);
        stage.film(0.4, id, |_| Tank { ammo: 9, ..tank_at(0.0, 0.0) });
        stage.players[cut].line.cut(false, false);
        stage.run(2.5);
        assert_eq!(stage.sees(1, id), Some(Tank { ammo: 9, ..tank_at(0.0, 0.0) }));
    }
}

#[test]
fn a_game_that_freezes_for_five_seconds_stays_connected_and_is_smooth_at_once() {
    let mut stage = stage(config(), 2, BROADBAND);
    let weaving = |t: f64| Tank {
        x: 10.0 * t as f32,
        vx: 10.0,
        y: t.sin() as f32,
        vy: t.cos() as f32,
        ..Tank::default()
    };
    let id = stage.client(0).spawn(&weaving(0.0)).unwrap();
    stage.film(1.0, id, weaving);
    stage.players[1].frozen = true;
    stage.film(5.0, id, |t| weaving(1.0 + t));
    stage.players[1].frozen = false;

    let frames = stage.film(1.0, id, |t| weaving(6.0 + t));
    assert!(
        largest(frames.iter().map(|(t, tank)| f64::from(
            (tank.x - weaving(6.0 + t).x).hypot(tank.y - weaving(6.0 + t).y)
        ))) < 0.15
    );
    assert_eq!(stage.players[1].events.len(), 2, "{:?}", stage.players[1].events);
}

#[test]
fn a_server_that_dies_or_never_was_gives_a_reason_within_the_timeout() {
    let mut stage = stage(config(), 1, BROADBAND);
    stage.server_line.cut(true, true);
    stage.add(BROADBAND, ClientConfig::default().timeout(Duration::from_secs(3))).unwrap();
    stage.until(3.1, |stage| {
        stage.reason(1).is_some_and(|reason| reason.cause() == Cause::Unreachable)
    });
    stage.until(7.1, |stage| {
        stage.reason(0).is_some_and(|reason| reason.cause() == Cause::TimedOut)
    });
}

#[test]
fn a_client_resumes_after_a_change_of_address_or_an_outage_with_nothing_lost() {
    for seed in 0..12 {
        let mut stage = seeded(config(), 2, FAR, seed);
        let (me, id) = (stage.client(0).id(), stage.client(0).spawn(&Tank::default()).unwrap());
        for number in 0..150 {
            let line = &stage.players[0].line;
            match (number, seed % 3) {
                (10, 0) => line.change_address(),
                (10, _) => line.cut(true, seed % 3 == 1),
                (60, _) => line.cut(false, false),
                _ => {}
            }
            (0..2).for_each(|player| stage.client(player).send(&chat(number)).unwrap());
            stage.client(0).set(id, &Tank { ammo: number as i32, ..Tank::default() }).unwrap();
            stage.run(0.1);
        }
        stage.run(8.0);
        for player in 0..2 {
            assert_eq!(
                stage.heard::<Chat>(player),
                (0..150).map(chat).collect::<Vec<_>>(),
                "seed {seed}"
            );
        }
        assert_eq!((stage.client(0).id(), stage.sees::<Tank>(1, id).unwrap().ammo), (me, 149));
        assert_eq!(stage.count(1, is_despawn), 0);
        let is_unnoticed = seed % 3 == 0;
        let resumes = stage.count(0, |event| matches!(event, ClientEvent::Reconnected));
        assert!(seed % 3 == 2 || resumes == usize::from(!is_unnoticed));
    }
}

#[test]
fn reliable_events_do_not_wait_out_a_back_off_once_a_poor_link_is_good_again() {
    for seed in 0..30 {
        let mut stage = seeded(config(), 2, BAD, seed);
        stage.tick = Duration::from_millis(8);
        stage.players[1].line.set_link("300,20,55".parse().unwrap());
        for number in 0..40 {
            (0..2).for_each(|player| stage.client(player).send(&chat(number)).unwrap());
            stage.run(0.2);
        }
        stage.players[1].line.set_link(BROADBAND);
        stage.until(6.5, |stage| (0..2).all(|player| stage.heard::<Chat>(player).len() == 40));
    }
}

#[test]
fn resuming_on_the_bad_link_succeeds_a_thousand_times_in_a_row() {
    let mut stage = stage(config(), 1, BAD);
    stage.tick = Duration::from_millis(8);
    for _ in 0..1000 {
        stage.players[0].events.clear();
        stage.players[0].line.change_address();
        // QUIC would carry on from the new address, unless the client gives up on it first.
        stage.players[0].line.cut(true, true);
        stage.until(3.0, |stage| stage.players[0].client.status() != panzer::Status::Joined);
        stage.players[0].line.cut(false, false);
        stage.until(10.0, |stage| {
            matches!(stage.players[0].events.last(), Some(ClientEvent::Reconnected))
        });
        stage.run(1.0);
    }
}

#[test]
fn a_client_that_comes_back_after_the_grace_period_is_told_so() {
    let mut stage = stage(config().timeout(Duration::from_secs(3)), 1, BROADBAND);
    stage.players[0].line.cut(true, true);
    stage.run(6.0);
    stage.players[0].line.cut(false, false);
    stage.until(3.0, |stage| stage.reason(0).is_some());
    assert!(stage.reason(0).unwrap().to_string().contains("down too long"));
}

#[test]
fn nothing_shows_when_counters_and_timestamps_wrap() {
    // Fifty days in, 32 bits of milliseconds would wrap. A header's fields do so every 70 minutes
    // and 16,384 packets.
    let mut stage = empty(game::schema(), config(), 1);
    stage.network.advance_to(Duration::from_millis((1 << 32) - 2_000_000));
    stage.tick = Duration::from_millis(8);
    (0..2).for_each(|_| _ = stage.join(BROADBAND, ClientConfig::default().fixed_tick(true)));
    let circling = |t: f64| {
        let (sin, cos) = t.sin_cos();
        Tank {
            x: 10.0 * sin as f32,
            y: 10.0 * cos as f32,
            vx: 10.0 * cos as f32,
            vy: -10.0 * sin as f32,
            ..Tank::default()
        }
    };
    let id = stage.client(0).spawn(&circling(0.0)).unwrap();
    let frames = stage.film(7500.0, id, circling);
    assert!(stage.client(1).traffic().datagrams_in > 1 << 16);
    assert!(
        largest(frames[120..].iter().map(|(t, tank)| f64::from(tank.x - circling(*t).x))) < 0.6
    );
    assert_eq!(stage.players[1].events.len(), 2);
}

#[test]
fn a_send_error_for_one_peer_starves_no_other() {
    let mut stage = stage(config(), 3, LAN);
    let id = stage.server.spawn("lobby", &Tank::default()).unwrap();
    stage.players[0].line.make_unroutable();
    stage.players[1].line.make_unroutable();
    stage.run(0.1);
    assert!(stage.sees::<Tank>(2, id).is_some() && stage.server.stats().send_errors >= 2);
}

#[test]
fn the_status_follows_the_connection() {
    use panzer::Status;
    let mut stage = stage(config(), 0, LAN);
    stage.add(LAN, ClientConfig::default()).unwrap();
    assert_eq!(stage.client(0).status(), Status::Connecting);
    for (cut, status) in
        [(false, Status::Joined), (true, Status::Reconnecting), (false, Status::Joined)]
    {
        stage.players[0].line.cut(cut, cut);
        stage.until(3.0, |stage| stage.players[0].client.status() == status);
    }
    stage.server.shut_down("closing time");
    stage.run(0.1);
    assert_eq!(stage.client(0).status(), Status::Disconnected(stage.reason(0).unwrap()));
}
