//! One timeline: a tick finds everything as it was at its start, and the rules have the true state.

use std::sync::{Arc, Mutex};

use panzer::Tick;

use crate::arcade::edit;
use crate::harness::*;
use crate::pitch::*;

#[test]
fn one_player_who_pushes_another_is_drawn_where_the_server_has_them() {
    let mut stage = pitch(&[BROADBAND, FAR], 1);
    let ids = [(0, -13.0), (1, -10.0)]
        .map(|(it, x)| deploy(&mut stage, it, &Gunner { x, ..Gunner::default() }));
    edit(&mut stage, 0, ids[0], |it: &mut Gunner| it.push = 1.0);
    stage.run(1.0);
    stage.run_with(4.0, |stage, _| {
        for player in 0..2 {
            let [pusher, pushed] = ids.map(|id| stage.sees::<Gunner>(player, id).unwrap().x);
            assert!((pushed - pusher - WIDTH).abs() < 0.15, "{pusher} {pushed}");
        }
    });
    edit(&mut stage, 0, ids[0], |it: &mut Gunner| it.push = 0.0);
    stage.run(1.0);
    for (player, id) in ids.into_iter().enumerate() {
        let [own, truth] =
            [stage.sees::<Gunner>(player, id), stage.server.get(id)].map(Option::unwrap);
        assert!(truth.x > -6.0 && (own.x - truth.x).abs() < 0.02, "{own:?} {truth:?}");
    }
}

#[test]
fn a_function_finds_others_as_of_its_own_tick_at_every_end_and_at_any_rate() {
    let mut stage = pitch(&[FAR, LAN], 1);
    let lift = stage.server.spawn("lobby", &Lift { vx: 3.0, ..Lift::default() }).unwrap();
    stage.run(1.0);
    let (began, seen) = (stage.server.time().as_secs_f64() - 1.0, Arc::new(Mutex::new(Vec::new())));
    let crawl = |it: &mut Snail, tick: &Tick| it.x = (tick.time().as_secs_f64() + tick.dt()) as f32;
    let watcher = || {
        let seen = seen.clone();
        move |_: &mut Gunner, tick: &Tick| {
            let time = tick.time().as_secs_f64();
            let snails = tick.entities::<Snail>().map(|(_, it)| time - f64::from(it.x));
            let lift = f64::from(tick.get::<Lift>(lift).unwrap().x) - 3.0 * (time - began);
            seen.lock().unwrap().extend(snails.map(|age| (age, lift)));
        }
    };
    stage.server.simulate(crawl).and(stage.server.simulate(watcher())).unwrap();
    for player in 0..2 {
        stage.client(player).simulate(crawl).and(stage.client(player).simulate(watcher())).unwrap();
        deploy(&mut stage, player, &Gunner::default());
    }
    deploy(&mut stage, 0, &Snail::default());
    seen.lock().unwrap().clear();
    stage.run(3.0);
    let seen = seen.lock().unwrap();
    // A snail has half the rate, so its last tick began now or one of ours ago.
    let is_in_step =
        |&(age, lift): &(f64, f64)| (-0.001..0.018).contains(&age) && lift.abs() < 0.01;
    assert!(
        seen.len() > 1000 && seen.iter().all(is_in_step),
        "{:?}",
        seen.iter().find(|it| !is_in_step(it))
    );
}

#[test]
fn ammunition_that_the_rules_add_to_a_firing_player_is_all_there() {
    let mut stage = pitch(&[FAR], 1);
    let id = deploy(&mut stage, 0, &Gunner::default());
    for _ in 0..20 {
        for _ in 0..5 {
            edit(&mut stage, 0, id, |it: &mut Gunner| it.fire = true);
            stage.run(0.09);
        }
        let gunner: Gunner = stage.server.get(id).unwrap();
        stage.server.set(id, &Gunner { ammo: gunner.ammo + 3, ..gunner }).unwrap();
    }
    stage.run(1.0);
    let left = [stage.server.get::<Gunner>(id), stage.sees(0, id)].map(|it| it.unwrap().ammo);
    assert_eq!((left, stage.heard::<Bang>(0).len()), ([60; 2], 100));
}

#[test]
fn the_rules_never_read_a_place_where_a_player_has_not_been() {
    let mut stage = pitch(&[FAR], 1);
    let id = deploy(&mut stage, 0, &Gunner::default());
    edit(&mut stage, 0, id, |it: &mut Gunner| it.push = 1.0);
    let mut furthest = 0.0_f32;
    stage.run_with(3.0, |stage, _| {
        furthest = furthest.max(stage.server.get::<Gunner>(id).unwrap().x);
        edit(stage, 0, id, |it: &mut Gunner| it.push = f32::from(it.x < 9.6));
    });
    assert!(furthest > 9.6 && furthest == stage.sees::<Gunner>(0, id).unwrap().x, "{furthest}");
}

#[test]
fn a_blink_is_a_jump_on_every_screen() {
    for link in [LAN, FAR, BAD] {
        let mut stage = pitch(&[link, link], 1);
        let id = deploy(&mut stage, 0, &Gunner { x: 10.0, ..Gunner::default() });
        stage.run(1.0);
        for _ in 0..11 {
            edit(&mut stage, 0, id, |it: &mut Gunner| it.blink = true);
            stage.run_with(1.0, |stage, _| {
                let seen = [0, 1].map(|player| stage.sees::<Gunner>(player, id).unwrap().x);
                assert!(seen.iter().all(|x| x.abs() > 9.9), "{link} {seen:?}");
            });
        }
        assert_eq!(stage.sees::<Gunner>(1, id).unwrap().x, -10.0);
    }
}

#[test]
fn the_car_of_a_player_who_has_crashed_stops_and_is_not_drawn_going_back() {
    let mut stage = pitch(&[BROADBAND, FAR], 1);
    let id = deploy(&mut stage, 0, &Car { x: -15.0, ..Car::default() });
    edit(&mut stage, 0, id, |it: &mut Car| it.run = 1);
    stage.run(1.0);
    stage.players[0].frozen = true;
    let mut furthest = f32::MIN;
    stage.run_with(2.0, |stage, _| furthest = furthest.max(stage.sees::<Car>(1, id).unwrap().x));
    let car: Car = stage.server.get(id).unwrap();
    assert!(car.vx == 0.0 && (furthest - car.x).abs() < 0.05, "{furthest} {car:?}");
}

#[test]
fn one_who_slides_along_a_wall_is_not_rounded_into_it() {
    let slide = |it: &mut Gunner, tick: &Tick| {
        let dt = tick.dt() as f32;
        it.vx += (7.0 * it.yaw.cos() - it.vx) * 0.2;
        it.vy += (7.0 * it.yaw.sin() - it.vy) * 0.2;
        it.vx *= f32::from(it.x + it.vx * dt < 4.9999);
        it.x += it.vx * dt;
        it.vy *= f32::from(it.x < 4.9999);
        it.y += it.vy * dt;
    };
    let mut stage = pitch(&[BROADBAND, BROADBAND], 1);
    stage.server.simulate(slide).unwrap();
    (0..2).for_each(|player| stage.client(player).simulate(slide).unwrap());
    let id = deploy(&mut stage, 0, &Gunner { x: 4.0, yaw: 1.2, ..Gunner::default() });
    stage.run_with(10.0, |stage, turn| {
        if turn == Turn::Player(0) {
            let yaw = 1.35 + 0.2 * (3.0 * stage.now() as f32).sin();
            edit(stage, 0, id, |it: &mut Gunner| it.yaw = yaw);
        }
        let [own, seen] = [0, 1].map(|player| stage.sees::<Gunner>(player, id).unwrap());
        // Their frames are up to one apart, in which it moves 0.12.
        assert!((own.y - seen.y).abs() < 0.2, "{own:?} {seen:?}");
    });
    assert!(stage.server.get::<Gunner>(id).unwrap().x > 4.995);
}

#[test]
fn a_player_who_withholds_inputs_delays_the_room_by_a_fifth_of_a_second_at_most() {
    let mut stage = pitch(&[BROADBAND, BROADBAND], 1);
    let [honest, _] = [0, 1].map(|it| deploy(&mut stage, it, &Car { x: -17.0, ..Car::default() }));
    let began = stage.now();
    edit(&mut stage, 0, honest, |it: &mut Car| it.run = 1);
    stage.run_with(6.0, |stage, _| {
        let time = stage.now() - began;
        stage.players[1].line.cut(time % 0.45 < 0.4, false);
        let behind = time as f32 - (stage.server.get::<Car>(honest).unwrap().x + 17.0) / SPEED;
        assert!(behind < 0.23, "{behind}");
    });
    assert_eq!(corrections(&stage, 0), 0);
}

#[test]
fn a_player_on_a_very_slow_link_is_not_corrected_for_it() {
    let mut stage = pitch(&["600,5,0".parse().unwrap()], 1);
    stage.run(3.0);
    let id = deploy(&mut stage, 0, &Car::default());
    for run in [1, 0, -1, 1, -1, 0] {
        edit(&mut stage, 0, id, |it: &mut Car| it.run = run);
        stage.run(0.7);
    }
    assert_eq!(corrections(&stage, 0), 0);
}

/// Two rooms with a player and a running car in each. The server's function for the second is `broken`.
fn harm_of(
    broken: impl Fn(&mut panzer::World, &Tick) + Send + 'static,
    mut stage: Stage,
) -> Vec<String> {
    let function = move |world: &mut panzer::World, tick: &Tick| match tick.room() {
        "lobby" => drive(world, tick),
        _ => broken(world, tick),
    };
    let other = stage.join(BROADBAND, ClientConfig::default().room("broken"));
    stage.run(1.0);
    let ids = [0, other].map(|it| deploy(&mut stage, it, &Car { x: -17.0, ..Car::default() }));
    stage.server.simulate_together(&TOGETHER, function).unwrap();
    edit(&mut stage, 0, ids[0], |it: &mut Car| it.run = 1);
    stage.run(4.0);
    let [own, truth] = [stage.sees::<Car>(0, ids[0]), stage.server.get(ids[0])].map(Option::unwrap);
    assert!(
        own.x > 2.0 && own.x - truth.x < 1.5 && corrections(&stage, 0) == 0,
        "{own:?} {truth:?}"
    );
    assert_eq!(stage.server.get::<Car>(ids[1]).unwrap().x, -17.0);
    failures(&stage).into_iter().map(String::from).collect()
}

#[test]
fn a_function_that_produces_nan_harms_no_other_room() {
    let nan = |world: &mut panzer::World, _: &Tick| {
        world
            .entities()
            .into_iter()
            .for_each(|(id, car)| world.set(id, &Car { x: f32::NAN, ..car }));
    };
    let told = harm_of(nan, pitch(&[BROADBAND], 1));
    assert!(
        told.len() == 4
            && told[0].contains(r#"in room "broken""#)
            && told[0].contains("`car.x` is NaN"),
        "{told:?}"
    );
}

#[test]
fn a_function_that_takes_too_long_harms_no_other_room() {
    let stage = pitch(&[BROADBAND], 1);
    let network = stage.network.clone();
    let slow = move |_: &mut panzer::World, _: &Tick| {
        network.advance_to(network.now() + Duration::from_millis(25))
    };
    let told = harm_of(slow, stage);
    assert!(
        !told.is_empty()
            && told.iter().all(|it| it.contains(r#"in room "broken""#) && it.contains("took over")),
        "{told:?}"
    );
}
