//! What is written first arrives first.

use panzer::{Smoothing, Struct};

use crate::harness::*;

fn with_ammo(ammo: i32) -> Tank {
    Tank { ammo, ..Tank::default() }
}

#[test]
fn an_event_follows_its_senders_writes_whatever_their_rate_and_the_loss() {
    for from_server in [false, true] {
        let mut stage = stage(config(), 2, BAD);
        let id = match from_server {
            true => stage.server.spawn("lobby", &Tank::default()).unwrap(),
            false => stage.client(0).spawn(&Tank::default()).unwrap(),
        };
        // However many entities at rest the sender has, and whatever it writes to them.
        let mut spawn = || match from_server {
            true => stage.server.spawn("lobby", &Tank::default()),
            false => stage.client(0).spawn(&Tank::default()),
        };
        let parked = [(); 12].map(|()| spawn().unwrap());
        stage.run(1.0);
        let mut heard = 0;
        for number in 1..=400 {
            for id in parked {
                match from_server {
                    true => stage.server.set(id, &with_ammo(number)).unwrap(),
                    false => stage.client(0).set(id, &with_ammo(number)).unwrap(),
                }
            }
            let (tank, is_last_of_a_burst) =
                (Tank { x: number as f32, ..with_ammo(number) }, number % 4 == 0);
            let sent = match from_server {
                true => stage.server.set(id, &tank),
                false => stage.client(0).set(id, &tank),
            };
            sent.and_then(|()| match (is_last_of_a_burst, from_server) {
                (false, _) => Ok(()),
                (true, true) => stage.server.send(To::Room("lobby"), &chat(number as u32)),
                (true, false) => stage.client(0).send(&chat(number as u32)),
            })
            .unwrap();
            let pause = if number == 400 {
                9.0
            } else if is_last_of_a_burst {
                0.7
            } else {
                0.02
            };
            stage.react(pause, 1, |client, event| {
                let ClientEvent::Game(event) = event else { return };
                let (said, newest) =
                    (event.get::<Chat>().unwrap().number, client.newest(id).unwrap());
                let Tank { ammo, x, .. } = newest.get().unwrap();
                assert!(
                    ammo as u32 >= said && x.round() as u32 >= said,
                    "{ammo} and {x} at {said}"
                );
                heard += 1;
            });
        }
        assert_eq!(heard, 100);
    }
}

#[test]
fn a_despawn_and_a_leave_bring_the_last_writes_with_them() {
    let ends: [fn(&mut Stage, EntityId); 2] =
        [|stage, id| stage.client(0).despawn(id).unwrap(), |stage, _| stage.client(0).close()];
    for (end, seed) in ends.into_iter().flat_map(|end| (0..5).map(move |seed| (end, seed))) {
        let mut stage = seeded(config(), 2, BAD, seed);
        let id = stage.client(0).spawn(&Tank::default()).unwrap();
        stage.run(3.0);
        stage.film(0.3, id, |t| with_ammo((100.0 * t) as i32));
        stage.client(0).set(id, &with_ammo(-1)).unwrap();
        end(&mut stage, id);
        stage.run(9.0);
        let Some(ClientEvent::Despawned { last, .. }) = stage.players[1].events.last() else {
            panic!("it lives")
        };
        assert_eq!(Tank::from_bytes(last.bytes()).unwrap().ammo, -1);
    }
}

#[test]
fn a_transfer_brings_the_rules_last_writes_with_it() {
    let mut stage = stage(config(), 1, FAR);
    let id = stage.server.spawn("lobby", &Tank::default()).unwrap();
    stage.run(1.0);
    (1..=9).for_each(|hp| stage.server.set(id, &Tank { hp, ..with_ammo(hp.into()) }).unwrap());
    stage.server.transfer(id, stage.players[0].client.id()).unwrap();
    let mut found = None;
    stage.react(1.0, 0, |client, _| found = client.get::<Tank>(id));
    assert_eq!(found, Some(Tank { hp: 9, ..with_ammo(9) }));
}

#[test]
fn a_leave_waits_out_a_dropout_for_the_events_before_it() {
    let mut stage = stage(config(), 2, BROADBAND);
    stage.players[0].line.cut(true, true);
    stage.client(0).send(&chat(1)).unwrap();
    stage.client(0).close();
    stage.run(4.5);
    stage.players[0].line.cut(false, false);
    stage.run(5.0);
    assert_eq!((stage.heard::<Chat>(1).len(), stage.reason(0).unwrap().cause()), (1, Cause::Left));
}

#[test]
fn an_entity_appears_where_it_was_put_in_the_frame_of_its_spawn() {
    let mut stage = stage(config(), 2, BROADBAND);
    let id = stage.client(0).spawn(&Runner::default()).unwrap();
    stage.client(0).set(id, &Runner { x: 300.0, ..Runner::default() }).unwrap();
    stage.run_with(1.0, |stage, _| {
        assert!(stage.sees::<Runner>(1, id).is_none_or(|it| it.x == 300.0))
    });
    assert!(stage.sees::<Runner>(1, id).is_some() && stage.server.stats().speed_corrections == 0);
}

#[test]
fn a_teleport_and_what_was_written_with_it_show_in_one_frame_in_every_mode() {
    let modes = [
        Smoothing::Extrapolated,
        Smoothing::Adaptive,
        Smoothing::Interpolated(Duration::from_millis(200)),
        Smoothing::Classic,
    ];
    for (mode, by_server) in modes.into_iter().flat_map(|mode| [(mode, false), (mode, true)]) {
        let mut stage = stage(config(), 2, FAR);
        stage.client(1).set_smoothing("tank", mode).unwrap();
        let id = stage.client(0).spawn(&Tank::default()).unwrap();
        stage.run(1.0);
        for life in 1..=30 {
            let tank = Tank { x: life as f32, hp: 100, ..with_ammo(life) };
            match by_server {
                true => stage.server.teleport(id, &tank).unwrap(),
                false => stage.client(0).teleport(id, &tank).unwrap(),
            }
            stage.run_with(0.12, |stage, _| {
                let drawn = stage.sees::<Tank>(1, id).unwrap();
                assert!((drawn.x - drawn.ammo as f32).abs() < 0.01, "{drawn:?} when {mode:?}");
            });
        }
        stage.run(1.0);
        assert_eq!(stage.sees::<Tank>(1, id).unwrap().ammo, 30);
    }
}

#[test]
fn the_server_overrules_only_the_fields_that_it_changed() {
    let mut stage = stage(config(), 2, FAR);
    let id = stage.client(0).spawn(&Tank::default()).unwrap();
    stage.run(1.0);
    let (mut left_at, mut frames, mut pushes) = (0.0, 0, 0);
    stage.run_with(6.0, |stage, turn| {
        if turn != Turn::Player(0) {
            return;
        }
        let mine: Tank = stage.client(0).get(id).unwrap();
        assert!((mine.x - left_at).abs() < 0.02, "x went from {left_at} to {}", mine.x);
        let vx = if frames % 24 < 12 { 9.0 } else { -9.0 };
        (left_at, frames, pushes) =
            (mine.x + vx / 60.0, frames + 1, pushes + i32::from(mine.vy != 0.0));
        stage.client(0).set(id, &Tank { x: left_at, vx, vy: 0.0, ..mine }).unwrap();
        if frames % 20 == 0 {
            stage.server.set(id, &Tank { vy: -3.0, ..stage.server.get(id).unwrap() }).unwrap();
        }
    });
    assert!(pushes >= 15, "{pushes}");
}
