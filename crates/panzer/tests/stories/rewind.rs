//! Shots as the shooter saw them, and owners held to their speed.

use panzer_sim::{Motion, Mover};

use crate::harness::*;

fn last_game_event(stage: &Stage) -> Option<panzer::GameEvent> {
    stage.events.iter().rev().find_map(|event| match event {
        ServerEvent::Game(event) => Some(event.clone()),
        _ => None,
    })
}

#[test]
fn the_server_redraws_the_shooters_frame_in_the_middle_of_a_correction() {
    let mut stage = stage(config(), 2, FAR);
    let id = stage.client(0).spawn(&Tank::default()).unwrap();
    let dodging = |t: f64| Tank {
        x: (9.0 * t).sin() as f32,
        vx: 9.0 * (9.0 * t).cos() as f32,
        ..Tank::default()
    };
    let (_, drawn) = *stage.film(3.0, id, dodging).last().unwrap();
    stage.client(1).send(&Order { target: id.get() }).unwrap();
    let sent_at = stage.now();
    stage.until(1.0, |stage| last_game_event(stage).is_some());

    let shot = last_game_event(&stage).unwrap();
    assert!((shot.time().as_secs_f64() - sent_at).abs() < 0.02);
    assert!(
        (stage.server.as_seen(&shot, id).unwrap().get::<Tank>().unwrap().x - drawn.x).abs() < 0.01
    );
    assert!((stage.server.get::<Tank>(id).unwrap().x - drawn.x).abs() > 0.1);
    assert_eq!(stage.server.all_as_seen(&shot).count(), 1);
}

#[test]
fn an_event_that_was_held_up_is_dated_no_more_than_a_second_back() {
    let mut stage = stage(config().view_radius(10.0), 1, BROADBAND);
    let unseen = stage.server.spawn("lobby", &tank_at(500.0, 0.0)).unwrap();
    stage.players[0].line.cut(true, false);
    stage.client(0).send(&Order::default()).unwrap();
    stage.run(3.0);
    stage.players[0].line.cut(false, false);
    stage.until(9.0, |stage| last_game_event(stage).is_some());
    let shot = last_game_event(&stage).unwrap();
    assert!(((stage.server.time() - shot.time()).as_secs_f64() - 1.0).abs() < 1e-6);
    assert!(stage.server.as_seen(&shot, unseen).is_none());
}

#[test]
fn an_owner_who_moves_too_fast_is_held_to_the_speed_however_it_cheats() {
    let cheats: [fn(f64) -> Runner; 3] = [
        |t| Runner { x: 30.0 * t as f32, vx: 30.0, ..Runner::default() },
        |t| Runner { x: 30.0 * t as f32, vx: 5.0, ..Runner::default() },
        |_| Runner { x: 300.0, ..Runner::default() },
    ];
    for cheat in cheats {
        let mut stage = stage(config(), 2, BROADBAND);
        let id = stage.client(0).spawn(&Runner::default()).unwrap();
        stage.run(60.0);
        let frames = stage.film(5.0, id, cheat);
        assert!(frames.iter().all(|(t, runner)| f64::from(runner.x) < 12.0 * 1.06 * (t + 1.6)));
        assert!(stage.count(0, |event| matches!(event, ClientEvent::Corrected { .. })) > 0);
        assert!(stage.events.iter().any(|event| matches!(event, ServerEvent::TooFast { .. })));
    }
}

#[test]
fn an_honest_owner_at_full_speed_raises_no_alarm_on_the_bad_link() {
    for seed in 0..8 {
        let mut stage = empty(game::schema(), config(), seed);
        stage.tick = std::time::Duration::from_millis(4);
        stage.join(BAD, ClientConfig::default());
        let mut mover = Mover::new(Motion::Tank, 0.0, false, seed);
        let id = stage.client(0).spawn(&Runner::default()).unwrap();
        stage.run_with(600.0, |stage, turn| {
            if turn == Turn::Player(0) {
                mover.tick();
                let [at, velocity] = [mover.pose.position, mover.pose.velocity]
                    .map(|vector| (vector * 12.0 / 11.667).as_vec3());
                stage
                    .client(0)
                    .set(id, &Runner { x: at.x, y: at.y, vx: velocity.x, vy: velocity.y })
                    .unwrap();
            }
        });
        assert_eq!(stage.server.stats().speed_corrections, 0, "seed {seed}");
    }
}
