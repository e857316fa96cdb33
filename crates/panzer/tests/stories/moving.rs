//! Who moves an entity between writes, and how evenly the others see it.

use panzer::Smoothing;

use crate::harness::*;

const SPEED: f32 = 10.0;

fn rolling() -> Tank {
    Tank { vx: SPEED, ..Tank::default() }
}

/// How far each frame's speed is from the true one, as a share of it.
fn unevenness(frames: &[(f64, f32)]) -> f64 {
    largest(rates(frames, |&x| x).into_iter().map(|speed| speed / f64::from(SPEED) - 1.0))
}

/// The time and x of each of player 1's frames, while `each` runs after every turn.
fn watch(
    stage: &mut Stage,
    seconds: f64,
    id: EntityId,
    mut each: impl FnMut(&mut Stage, Turn),
) -> Vec<(f64, f32)> {
    let mut frames = Vec::new();
    stage.run_with(seconds, |stage, turn| {
        each(stage, turn);
        let at = stage.players[1].client.entity(id).and_then(|entity| entity.position());
        frames.extend(at.filter(|_| turn == Turn::Player(1)).map(|at| (stage.now(), at[0] as f32)));
    });
    frames
}

#[test]
fn an_entity_goes_equally_far_whether_it_is_stepped_written_or_left_at_either_end() {
    type Write = fn(Tank, f32) -> Option<Tank>;
    let ways: [Write; 3] = [
        |tank, dt| Some(Tank { x: tank.x + tank.vx * dt, ..tank }),
        |tank, _| Some(Tank { ammo: tank.ammo + 1, ..tank }),
        |_, _| None,
    ];
    for (write, hz) in
        ways.into_iter().flat_map(|way| [20.0, 50.0, 60.0, 125.0].map(|hz| (way, hz)))
    {
        let mut stage = stage(config(), 1, LAN);
        let ids = [
            stage.client(0).spawn(&rolling()).unwrap(),
            stage.server.spawn("lobby", &rolling()).unwrap(),
        ];
        let (began, mut steps) = (stage.now(), [0.0; 2]);
        stage.run_with(4.0, |stage, turn| {
            let end = usize::from(turn == Turn::Server);
            while steps[end] + 1.0 <= (stage.now() - began) * hz {
                steps[end] += 1.0;
                let tank =
                    if end == 0 { stage.client(0).get(ids[0]) } else { stage.server.get(ids[1]) };
                match write(tank.unwrap(), 1.0 / hz as f32) {
                    Some(tank) if end == 0 => stage.client(0).set(ids[0], &tank).unwrap(),
                    Some(tank) => stage.server.set(ids[1], &tank).unwrap(),
                    None => {}
                }
            }
        });
        let xs = ids.map(|id| stage.server.get::<Tank>(id).unwrap().x);
        assert!(xs.iter().all(|x| (x - 4.0 * SPEED).abs() < 0.8), "{xs:?} at {hz} Hz");
    }
}

#[test]
fn rules_that_set_only_velocities_and_bounce_leave_the_moving_to_the_library() {
    let mut stage = stage(config(), 0, LAN);
    stage.tick = Duration::from_millis(20);
    let (id, mut bounces) = (stage.server.spawn("lobby", &rolling()).unwrap(), 0);
    stage.run_with(2.01, |stage, _| {
        let mut ball: Tank = stage.server.get(id).unwrap();
        ball.vy += 0.2;
        if ball.x >= 10.1 {
            (ball.x, ball.vx, bounces) = (10.1, -ball.vx, bounces + 1);
        }
        stage.server.set(id, &ball).unwrap();
    });
    let ball: Tank = stage.server.get(id).unwrap();
    assert!(
        bounces == 1 && (ball.x - 0.3).abs() < 0.01 && (ball.y - 20.2).abs() < 0.01,
        "{ball:?}"
    );
}

#[test]
fn a_fixed_step_that_is_dated_looks_even_at_another_frame_rate_with_or_without_a_velocity() {
    for (has_velocity, by_server) in [(true, false), (false, false), (true, true), (false, true)] {
        let mut stage = stage(config(), 2, LAN);
        stage.players.iter_mut().for_each(|player| player.frame = Duration::from_secs(1) / 144);
        stage.tick = Duration::from_millis(7);
        let mut state =
            game::schema().record(if has_velocity { "tank" } else { "cursor" }).unwrap();
        state.set("vx", SPEED).ok();
        let id = if by_server {
            stage.server.spawn("lobby", &state)
        } else {
            stage.client(0).spawn(&state)
        };
        let (id, began) = (id.unwrap(), stage.now());
        let frames = watch(&mut stage, 5.0, id, |stage, turn| {
            // A client's writes are as of its next frame.
            let time = stage.now() - began + if by_server { 0.0 } else { 1.0 / 144.0 };
            let spare = Duration::from_secs_f64(time % 0.02);
            state.set("x", f64::from(SPEED) * (time - spare.as_secs_f64())).unwrap();
            match (turn, by_server) {
                (Turn::Server, true) => {
                    stage.server.as_of(spare).and(stage.server.set(id, &state)).unwrap()
                }
                (Turn::Player(0), false) => {
                    stage.client(0).as_of(spare).and(stage.client(0).set(id, &state)).unwrap()
                }
                _ => {}
            }
        });
        let unevenness = unevenness(&frames[250..]);
        assert!(unevenness < 0.1, "{unevenness} with {has_velocity} and {by_server}");
    }
}

#[test]
fn a_thrown_thing_moves_evenly_from_its_first_frame_and_through_changes_of_owner() {
    for mode in [
        Smoothing::Extrapolated,
        Smoothing::Adaptive,
        Smoothing::Interpolated(Duration::from_millis(150)),
    ] {
        let mut stage = stage(config(), 2, BROADBAND);
        stage.client(1).set_smoothing("tank", mode).unwrap();
        let id = stage.server.spawn("lobby", &rolling()).unwrap();
        let mut frames = watch(&mut stage, 2.0, id, |_, _| {});
        for owner in [Some(0), Some(1), None, Some(1), Some(0)] {
            stage
                .server
                .transfer(id, owner.and_then(|player| stage.players[player].client.id()))
                .unwrap();
            frames.extend(watch(&mut stage, 2.0, id, |_, _| {}));
        }
        assert!(unevenness(&frames) < 0.25, "{} when {mode:?}", unevenness(&frames));
    }
}

#[test]
fn a_dash_within_the_credit_stands_and_an_endless_one_does_not() {
    for (seconds, stands) in [(0.25, true), (9.0, false)] {
        let mut stage = stage(config(), 2, FAR);
        let id = stage.client(0).spawn(&Runner::default()).unwrap();
        stage.run(3.0);
        let dash = |t: f64| Runner {
            x: 42.0 * t.min(seconds) as f32,
            vx: if t < seconds { 42.0 } else { 0.0 },
            ..Runner::default()
        };
        stage.film(3.0, id, dash);
        assert_eq!(stage.server.stats().speed_corrections == 0, stands);
        assert!(stage.server.get::<Runner>(id).unwrap().x < 12.0 * 1.06 * 4.6);
    }
}

#[test]
fn holding_one_axis_to_a_floor_does_not_slow_the_other() {
    let mut stage = stage(config(), 1, LAN);
    let id = stage.client(0).spawn(&Tank { vy: -3.0, ..rolling() }).unwrap();
    stage.run_with(2.0, |stage, turn| {
        if let (Turn::Player(0), Some(ball)) = (turn, stage.sees::<Tank>(0, id)) {
            stage.client(0).set(id, &Tank { y: ball.y.max(0.0), ..ball }).unwrap();
        }
    });
    assert!((stage.sees::<Tank>(0, id).unwrap().x - 2.0 * SPEED).abs() < 0.3);
}

#[test]
fn a_game_with_a_slow_step_that_starts_and_stops_goes_as_far_as_its_steps() {
    let mut stage = stage(config(), 1, LAN);
    let (id, mut frame, mut xs) = (stage.client(0).spawn(&Tank::default()).unwrap(), 0, Vec::new());
    stage.run_with(6.01, |stage, turn| {
        let (Turn::Player(0), Some(mut me)) = (turn, stage.sees::<Tank>(0, id)) else { return };
        (frame, me.vx) = (frame + 1, if (1..31).contains(&(frame % 60)) { SPEED } else { 0.0 });
        me.x += if frame % 6 == 0 { me.vx / 10.0 } else { 0.0 };
        stage.client(0).set(id, &me).unwrap();
        xs.extend((frame % 60 == 0).then_some(me.x));
    });
    assert!(xs.windows(2).all(|pair| (pair[1] - pair[0] - 5.0).abs() < 0.01), "{xs:?}");
}

#[test]
fn a_position_that_the_game_clamps_is_never_sent_beyond_the_clamp() {
    for (frames_a_step, bounces) in [(1, true), (1, false), (3, true), (3, false)] {
        let mut stage = stage(config(), 1, LAN);
        let id = stage.client(0).spawn(&Tank { x: 30.0, vx: -60.0, ..Tank::default() }).unwrap();
        let (mut frame, mut least) = (0, f32::INFINITY);
        stage.run_with(2.0, |stage, turn| {
            if turn == Turn::Player(0) {
                let mut tank: Tank = stage.sees(0, id).unwrap();
                frame += 1;
                if frame % frames_a_step == 0 {
                    let x = tank.x + tank.vx * frames_a_step as f32 / 60.0;
                    tank.vx = if bounces && tank.x == 0.0 && x < 0.0 { 60.0 } else { tank.vx };
                    tank.x = x.max(0.0);
                }
                stage.client(0).set(id, &tank).unwrap();
            }
            least =
                stage.server.newest(id).map_or(least, |it| least.min(it.get::<Tank>().unwrap().x));
        });
        assert!((0.0..3.0).contains(&least), "{least} at {frames_a_step} {bounces}");
    }
}
