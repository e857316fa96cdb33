//! One function for several kinds, which clients roll back and replay as a whole.

use std::sync::{Arc, Mutex};

use panzer::{Smoothing, Struct, Tick, World};

use crate::arcade::{edit, next_shot};
use crate::harness::*;
use crate::pitch::*;

#[test]
fn a_touch_shows_at_once_and_the_ball_ends_in_one_place_for_all() {
    let mut stage = pitch(&[FAR, FAR], 1);
    let ball = stage.server.spawn("lobby", &Ball::default()).unwrap();
    let car = deploy(&mut stage, 0, &Car { x: -5.0, ..Car::default() });
    edit(&mut stage, 0, car, |it: &mut Car| it.run = 1);
    stage.run_with(2.0, |stage, _| {
        for player in 0..2 {
            let gap = stage.sees::<Ball>(player, ball).unwrap().x
                - stage.sees::<Car>(player, car).unwrap().x;
            assert!(gap > WIDTH - 0.02, "{gap}");
        }
    });
    edit(&mut stage, 0, car, |it: &mut Car| it.run = 0);
    stage.run(2.0);
    let truth: Ball = stage.server.get(ball).unwrap();
    assert!(truth.x > 6.0 && corrections(&stage, 0) == 0, "{truth:?}");
    assert_eq!([0, 1].map(|player| stage.sees(player, ball)), [Some(truth); 2]);
}

/// What one end's function has been called for.
#[derive(Default)]
struct Calls {
    first_runs: Vec<i64>,
    rewound: usize,
    /// A physics engine's own copy of the entities, without their inputs.
    engine: Vec<(EntityId, [f32; 2])>,
}

/// A function that checks `is_rewound` as a physics engine would find out.
fn checked(calls: &Arc<Mutex<Calls>>) -> impl FnMut(&mut World, &Tick) + Send + 'static {
    let calls = calls.clone();
    let bodies = |world: &World| {
        let cars = world.entities::<Car>().into_iter().map(|(id, it)| (id, [it.x, it.vx]));
        cars.chain(world.entities::<Ball>().into_iter().map(|(id, it)| (id, [it.x, it.vx])))
            .collect::<Vec<_>>()
    };
    move |world, tick| {
        let mut calls = calls.lock().unwrap();
        assert!(tick.is_rewound() || calls.engine == bodies(world));
        calls.rewound += usize::from(tick.is_rewound());
        if !tick.is_replay() {
            calls.first_runs.push((tick.time().as_secs_f64() * 60.0).round() as i64);
        }
        drive(world, tick);
        calls.engine = bodies(world);
    }
}

#[test]
fn each_tick_is_new_once_and_is_rewound_whenever_the_entities_have_changed() {
    let mut stage = pitch(&[FAR, BROADBAND], 1);
    let calls = [(); 3].map(|()| Arc::new(Mutex::new(Calls::default())));
    stage.server.simulate_together(&TOGETHER, checked(&calls[2])).unwrap();
    (0..2)
        .for_each(|it| stage.client(it).simulate_together(&TOGETHER, checked(&calls[it])).unwrap());
    let ball = stage.server.spawn("lobby", &Ball::default()).unwrap();
    let cars = [0, 1]
        .map(|it| deploy(&mut stage, it, &Car { x: 6.0 * it as f32 - 3.0, ..Car::default() }));
    calls.iter().for_each(|calls| calls.lock().unwrap().rewound = 0);
    for round in 0..20 {
        (0..2).for_each(|it| {
            edit(&mut stage, it, cars[it], |car: &mut Car| car.run = (round + it as i8) % 3 - 1)
        });
        stage.run(0.4);
        match round {
            5 => stage
                .server
                .set(ball, &Ball { vx: 3.0, ..stage.server.get(ball).unwrap() })
                .unwrap(),
            10 => _ = stage.server.spawn("lobby", &Ball { x: 15.0, ..Ball::default() }).unwrap(),
            15 => {
                stage.client(0).send(&Note::default()).unwrap();
                let note = next_shot(&mut stage);
                stage.server.as_seen(&note, ball).unwrap();
            }
            _ => {}
        }
    }
    let calls = calls.each_ref().map(|calls| calls.lock().unwrap());
    for ticks in calls.iter().map(|calls| &calls.first_runs) {
        assert!(
            ticks.len() > 480 && ticks.windows(2).all(|pair| pair[1] == pair[0] + 1),
            "{ticks:?}"
        );
    }
    // The write, the spawn and the lag compensation disturb the server's engine. Nothing else does.
    assert!(calls[0].rewound > 15 && (3..20).contains(&calls[2].rewound), "{}", calls[2].rewound);
}

#[test]
fn the_server_redraws_a_ball_as_a_player_saw_it() {
    let mut stage = pitch(&[FAR, FAR], 1);
    let ball = stage.server.spawn("lobby", &Ball::default()).unwrap();
    let cars = [0, 1]
        .map(|it| deploy(&mut stage, it, &Car { x: 3.0 * it as f32 - 1.5, ..Car::default() }));
    let (mut worst, mut moved) = (0.0_f32, 0.0_f32);
    for round in 0..30 {
        edit(&mut stage, 1, cars[1], |car: &mut Car| car.run = [-1, 1][round % 2]);
        edit(&mut stage, 0, cars[0], |car: &mut Car| car.run = [1, 0, -1][round % 3]);
        stage.run(0.15);
        let drawn =
            [stage.sees::<Ball>(0, ball).unwrap().x, stage.sees::<Car>(0, cars[1]).unwrap().x];
        stage.client(0).send(&Note::default()).unwrap();
        let note = next_shot(&mut stage);
        for (id, drawn) in [ball, cars[1]].into_iter().zip(drawn) {
            let [seen, now] = [stage.server.as_seen(&note, id), stage.server.entity(id)]
                .map(|it| it.unwrap().position().unwrap()[0] as f32);
            worst = worst.max((seen - drawn).abs());
            moved = moved.max((now - drawn).abs());
        }
    }
    assert!(worst < 0.03 && moved > 0.3, "{worst} {moved}");
}

#[test]
fn a_car_that_a_client_spawns_in_play_joins_the_others_at_their_tick() {
    let mut stage = pitch(&[LAN, FAR], 1);
    let counts = Arc::new(Mutex::new(Vec::new()));
    let noted = counts.clone();
    let counting = move |world: &mut World, tick: &Tick| {
        noted.lock().unwrap().push(world.entities::<Car>().len() + world.entities::<Ball>().len());
        drive(world, tick);
    };
    stage.server.simulate_together(&TOGETHER, counting).unwrap();
    stage.server.spawn("lobby", &Ball { x: 19.0, ..Ball::default() }).unwrap();
    deploy(&mut stage, 0, &Car::default());
    let late = stage.client(1).spawn(&Car { run: 1, ..Car::default() }).unwrap();
    stage.run(1.0);
    assert!(counts.lock().unwrap().is_sorted() && counts.lock().unwrap().last() == Some(&3));
    assert!(stage.sees::<Car>(0, late).unwrap().x > 4.0);
}

#[test]
fn kinds_that_cannot_be_stepped_together_are_refused_with_the_reason() {
    let mut stage = pitch(&[LAN], 1);
    for (kinds, words) in [
        (&[][..], "at least one kind"),
        (&[Car::NAME, Ball::NAME, Lift::NAME], "`lift` is not simulated"),
        (&[Car::NAME, Ball::NAME, Tourist::NAME], "`tourist` is not @authoritative"),
        (&[Car::NAME, Ball::NAME, Snail::NAME], "`car` has 60 ticks a second and `snail` has 30"),
        (&[Car::NAME, Ball::NAME, Car::NAME], "`car` is named twice"),
        (&[Car::NAME, Gunner::NAME], "`car` is already stepped together with `ball`"),
        (&["cra"], "`cra` is not an @entity"),
    ] {
        for outcome in [
            stage.server.simulate_together(kinds, drive),
            stage.client(0).simulate_together(kinds, drive),
        ] {
            let error = outcome.unwrap_err().to_string();
            assert!(error.contains(words), "{error}");
        }
    }
    let error = stage.client(0).set_smoothing(Ball::NAME, Smoothing::Adaptive).unwrap_err();
    assert!(error.to_string().contains("always drawn at the present"), "{error}");
}

#[test]
fn bodies_that_only_tremble_cost_no_more_than_still_ones() {
    let bytes_with = |tremor: f32| {
        let mut stage = seated(empty(structs::schema(), config(), 1), 1, FAR);
        let step = move |world: &mut panzer::World, _: &panzer::Tick| {
            for (id, ball) in world.entities::<Ball>() {
                world.set(id, &Ball { vx: tremor - ball.vx, ..ball });
            }
        };
        stage.server.simulate_together(&TOGETHER, step).unwrap();
        for _ in 0..30 {
            stage.server.spawn("lobby", &Ball::default()).unwrap();
        }
        stage.run(3.0);
        let before = stage.server.stats().bytes_out;
        stage.run(5.0);
        (stage.server.stats().bytes_out - before) as f64
    };
    assert!(bytes_with(1e-4) < 1.5 * bytes_with(0.0));
}
