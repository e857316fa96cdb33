//! Entities that the game's own function moves, at every end.

use std::sync::{Arc, Mutex};

use crate::arcade::*;
use crate::harness::*;

fn failures(stage: &Stage, player: usize) -> Vec<String> {
    let reason = |event: &ClientEvent| match event {
        ClientEvent::SimulationFailed { reason, .. } => Some(reason.clone()),
        _ => None,
    };
    stage.players[player].events.iter().filter_map(reason).collect()
}

/// Player 0 plays restlessly. Returns player 1's frames, each with the owner's at about that time.
fn play(stage: &mut Stage, id: EntityId, seconds: f64) -> Vec<(Hopper, Hopper)> {
    let mut frames = Vec::new();
    stage.run_with(seconds, |stage, turn| match turn {
        Turn::Player(0) => {
            let held = keys(stage.now());
            edit(stage, 0, id, |it: &mut Hopper| (it.run, it.jump) = held);
        }
        Turn::Player(1) => frames.extend(stage.sees(1, id).zip(stage.sees(0, id))),
        _ => {}
    });
    frames
}

#[test]
fn a_dash_into_a_wall_ends_at_the_wall_for_the_owner_the_viewer_and_the_rules() {
    let mut stage = arcade(2, FAR, 1);
    let id = stage.client(0).spawn(&Hopper { run: 1, jump: true, ..Hopper::default() }).unwrap();
    stage.run_with(4.0, |stage, _| {
        let seen = [stage.sees::<Hopper>(0, id), stage.sees(1, id), stage.server.get(id)];
        assert!(seen.iter().flatten().all(|it| it.x < WALL + 0.02 && it.y > -0.02), "{seen:?}");
    });
    let seen = [stage.sees::<Hopper>(0, id), stage.sees(1, id), stage.server.get(id)];
    assert_eq!(seen.map(|it| it.unwrap().x), [WALL; 3]);
}

#[test]
fn a_press_shorter_than_a_tick_counts_once_at_every_end_on_a_bad_link() {
    let mut late = 0;
    for seed in 0..40 {
        let mut stage = arcade(2, BAD, seed);
        stage.players[0].frame = Duration::from_millis(2);
        let hopper = stage.client(0).spawn(&Hopper::default()).unwrap();
        let rival = stage.client(0).spawn(&Rival::default()).unwrap();
        for _ in 0..5 {
            for (jump, seconds) in [(false, 1.5), (true, 0.003), (false, 0.0)] {
                edit(&mut stage, 0, hopper, |it: &mut Hopper| it.jump = jump);
                edit(&mut stage, 0, rival, |it: &mut Rival| it.jump = jump);
                stage.run(seconds);
            }
        }
        stage.run(2.0);
        let judged = stage.server.get::<Rival>(rival).unwrap().jumps;
        for player in 0..2 {
            assert_eq!(stage.sees::<Hopper>(player, hopper).unwrap().jumps, 5, "seed {seed}");
            assert_eq!(stage.sees::<Rival>(player, rival).unwrap().jumps, judged, "seed {seed}");
        }
        late += 5u8.checked_sub(judged).unwrap();
    }
    // An outage can make a press too late for the server that judges it.
    assert!(late <= 6, "{late} of 200");
}

#[test]
fn ticks_at_60_hz_are_drawn_evenly_at_144_frames_a_second() {
    let mut stage = arcade(2, BROADBAND, 1);
    stage.players.iter_mut().for_each(|it| it.frame = Duration::from_secs(1) / 144);
    let id = stage.client(0).spawn(&Hopper { x: -9.0, run: 1, ..Hopper::default() }).unwrap();
    stage.run(1.0);
    let mut frames = [Vec::new(), Vec::new()];
    stage.run_with(1.0, |stage, turn| {
        if let Turn::Player(player) = turn {
            frames[player].push((stage.now(), stage.sees::<Hopper>(player, id).unwrap()));
        }
    });
    for frames in frames {
        assert!(largest(rates(&frames, |it| it.x).iter().map(|rate| rate - 6.0)) < 0.3);
    }
}

#[test]
fn each_tick_is_no_replay_exactly_once() {
    let mut stage = bare(config(), 2, FAR, 1);
    let firsts = [(); 2].map(|()| Arc::new(Mutex::new(Vec::new())));
    for (player, firsts) in firsts.iter().cloned().enumerate() {
        let counting = move |it: &mut Hopper, tick: &panzer::Tick| {
            if !tick.is_replay() {
                firsts.lock().unwrap().push((tick.time().as_secs_f64() * 60.0).round() as i64);
            }
            hop(it, tick);
        };
        stage.client(player).simulate(counting).unwrap();
    }
    let id = stage.client(0).spawn(&Hopper::default()).unwrap();
    play(&mut stage, id, 5.0);
    for firsts in firsts {
        let ticks = firsts.lock().unwrap();
        assert!(
            ticks.len() > 290 && ticks.windows(2).all(|pair| pair[1] == pair[0] + 1),
            "{ticks:?}"
        );
    }
}

#[test]
fn the_rules_steer_their_own_by_its_inputs_and_can_hand_it_over() {
    let mut stage = arcade(2, FAR, 1);
    let id = stage.server.spawn("lobby", &Hopper { run: -1, ..Hopper::default() }).unwrap();
    stage.run(1.0);
    let truth = stage.server.get::<Hopper>(id).unwrap();
    assert!((truth.x + SPEED).abs() < 0.15, "{truth:?}");
    assert!((stage.sees::<Hopper>(1, id).unwrap().x - truth.x).abs() < 0.15);

    stage.server.set(id, &Hopper { run: 0, ..truth }).unwrap();
    let driver = stage.client(0).id();
    stage.server.transfer(id, driver).unwrap();
    stage.run(1.0);
    edit(&mut stage, 0, id, |it: &mut Hopper| it.run = 1);
    stage.run(4.0);
    assert_eq!(stage.sees::<Hopper>(1, id).unwrap().x, WALL);

    stage.server.transfer(id, None).unwrap();
    let taken = stage.server.get::<Hopper>(id).unwrap();
    stage.server.set(id, &Hopper { run: -1, ..taken }).unwrap();
    stage.run(5.0);
    assert_eq!([0, 1].map(|player| stage.sees::<Hopper>(player, id).unwrap().x), [-WALL; 2]);
}

#[test]
fn what_an_owner_writes_outside_the_function_takes_effect() {
    let mut stage = arcade(2, BROADBAND, 1);
    let id = stage.client(0).spawn(&Hopper::default()).unwrap();
    stage.run(1.0);
    edit(&mut stage, 0, id, |it: &mut Hopper| (it.x, it.vy, it.hat) = (5.0, 12.0, 3));
    stage.run(0.4);
    let seen = stage.sees::<Hopper>(1, id).unwrap();
    assert!(seen.x == 5.0 && (seen.y - 2.3).abs() < 0.15 && seen.hat == 3, "{seen:?}");
}

#[test]
fn a_viewer_and_a_server_with_no_function_follow_by_dead_reckoning() {
    let mut stage = bare(config(), 2, BROADBAND, 1);
    stage.client(0).simulate(hop).unwrap();
    let id = stage.client(0).spawn(&Hopper::default()).unwrap();
    let frames = play(&mut stage, id, 20.0);
    let errors = frames.iter().map(|(seen, truth)| (seen.x - truth.x).hypot(seen.y - truth.y));
    let mean = errors.sum::<f32>() / frames.len() as f32;
    assert!(mean < 1.5, "{mean}");

    edit(&mut stage, 0, id, |it: &mut Hopper| (it.run, it.jump) = (1, false));
    stage.run(6.0);
    assert_eq!(stage.server.newest(id).unwrap().get::<Hopper>().unwrap().x, WALL);
    assert_eq!(stage.sees::<Hopper>(1, id), stage.sees(0, id));
}

#[test]
fn a_stall_at_any_end_is_caught_up() {
    for (stalled, seconds) in [(0, 0.4), (0, 4.0), (1, 0.4), (1, 4.0)] {
        let mut stage = arcade(2, FAR, 1);
        let id = stage.client(0).spawn(&Hopper::default()).unwrap();
        play(&mut stage, id, 2.0);
        stage.players[stalled].frozen = true;
        stage.run(seconds);
        stage.players[stalled].frozen = false;
        play(&mut stage, id, 2.0);
        edit(&mut stage, 0, id, |it: &mut Hopper| (it.run, it.jump) = (0, false));
        stage.run(2.5);
        let [truth, seen] = [0, 1].map(|player| stage.sees::<Hopper>(player, id).unwrap());
        assert!(
            (truth.x - seen.x).abs() < 0.011 && truth.jumps == seen.jumps,
            "{truth:?} {seen:?}"
        );
    }
}

#[test]
fn a_function_that_goes_wrong_is_told_why_and_harms_nobody_else() {
    type Function = fn(&mut Hopper, &panzer::Tick);
    let mistakes: [(Function, &str); 3] = [
        (|it, _| it.x = f32::NAN, "`hopper.x` is NaN"),
        (|it, _| it.hat += 1, "wrote `hat`, which it may not: add @carried"),
        (|it, _| it.jump = !it.jump, "wrote `jump`, which is an @input"),
    ];
    for (mistake, words) in mistakes {
        let mut stage = arcade(2, BROADBAND, 1);
        stage.client(0).simulate(mistake).unwrap();
        let ids = [0, 1]
            .map(|it| stage.client(it).spawn(&Hopper { run: 1, ..Hopper::default() }).unwrap());
        stage.run(2.5);
        let told = failures(&stage, 0);
        assert!(told.len() == 3 && told[0].contains(words), "{told:?}");
        assert!(failures(&stage, 1).is_empty());
        assert_eq!(stage.sees::<Hopper>(1, ids[1]).unwrap().x, WALL);
        assert!(stage.sees::<Hopper>(1, ids[0]).is_some_and(|it| it.x.is_finite() && it.hat == 0));
    }
}

#[test]
fn a_function_that_takes_too_long_is_cut_short() {
    let mut stage = bare(config(), 1, BROADBAND, 1);
    let (network, calls) = (stage.network.clone(), Arc::new(Mutex::new(0)));
    let counted = calls.clone();
    let slow = move |_: &mut Hopper, _: &panzer::Tick| {
        *counted.lock().unwrap() += 1;
        network.advance_to(network.now() + Duration::from_millis(100));
    };
    stage.client(0).simulate(slow).unwrap();
    for _ in 0..20 {
        stage.client(0).spawn(&Hopper::default()).unwrap();
    }
    stage.network.advance_to(stage.network.now() + Duration::from_millis(50));
    stage.play(Turn::Player(0));
    assert_eq!(*calls.lock().unwrap(), 3);
    assert!(failures(&stage, 0)[0].contains("took over ¼ s"));
}

#[test]
fn only_a_simulated_kind_takes_a_function() {
    let error = bare(config(), 0, LAN, 1).server.simulate(|_: &mut Bullet, _| {}).unwrap_err();
    assert!(error.to_string().contains("add `@simulated 60`"), "{error}");
}

#[test]
fn the_server_redraws_a_simulated_target_as_the_shooter_saw_it() {
    let mut stage = arcade(2, FAR, 1);
    let id = stage.client(0).spawn(&Hopper::default()).unwrap();
    let (mut worst, mut moved) = (0.0_f32, 0.0_f32);
    for _ in 0..30 {
        play(&mut stage, id, 0.7);
        let drawn = stage.sees::<Hopper>(1, id).unwrap();
        stage.client(1).send(&Shot { target: id.get() }).unwrap();
        let shot = next_shot(&mut stage);
        let seen = stage.server.as_seen(&shot, id).unwrap().get::<Hopper>().unwrap();
        let now = stage.server.get::<Hopper>(id).unwrap();
        worst = worst.max((seen.x - drawn.x).hypot(seen.y - drawn.y));
        moved = moved.max((now.x - drawn.x).abs());
    }
    assert!(worst < 0.03 && moved > 0.3, "{worst} {moved}");
}

#[test]
fn a_wind_that_is_written_in_every_frame_moves_things_by_just_that_much() {
    let mut stage = arcade(1, FAR, 1);
    stage.tick = Duration::from_secs(1) / 50;
    let start = Hopper { x: -9.0, run: 1, ..Hopper::default() };
    let own = stage.client(0).spawn(&start).unwrap();
    let rival = stage.client(0).spawn(&Rival { x: -9.0, run: 1, ..Rival::default() }).unwrap();
    let enemy = stage.server.spawn("lobby", &start).unwrap();
    stage.run(0.5);
    stage.run_with(2.0, |stage, turn| {
        if turn == Turn::Server {
            let (hopper, judged): (Hopper, Rival) =
                (stage.server.get(enemy).unwrap(), stage.server.get(rival).unwrap());
            stage.server.set(enemy, &Hopper { x: hopper.x - 1.0 / 50.0, ..hopper }).unwrap();
            stage.server.set(rival, &Rival { x: judged.x - 1.0 / 50.0, ..judged }).unwrap();
        } else {
            edit(stage, 0, own, |it: &mut Hopper| it.x -= 1.0 / 60.0);
        }
    });
    stage.run(0.5);
    let [own, enemy] = [own, enemy].map(|id| stage.sees::<Hopper>(0, id).unwrap().x);
    let ends = [own, enemy, stage.sees::<Rival>(0, rival).unwrap().x];
    assert!(ends.iter().all(|x| (x - (-9.0 + 3.0 * SPEED - 2.0)).abs() < 0.35), "{ends:?}");
}
