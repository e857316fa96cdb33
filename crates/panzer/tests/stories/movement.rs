//! What a viewer draws, whatever the owner and the link do.

use std::f64::consts::{PI, TAU};
use std::time::Duration;

use panzer::Smoothing;

use crate::harness::*;

fn driving(speed: f64) -> impl Fn(f64) -> Tank {
    move |t| Tank { x: (speed * t) as f32, vx: speed as f32, ..Tank::default() }
}

fn circling(t: f64) -> Tank {
    let (sin, cos) = (t as f32).sin_cos();
    Tank { x: 10.0 * sin, y: 10.0 - 10.0 * cos, vx: 10.0 * cos, vy: 10.0 * sin, ..Tank::default() }
}

fn two_with_tank(link: LinkProfile) -> (Stage, EntityId) {
    let mut stage = stage(config(), 2, link);
    let id = stage.client(0).spawn(&Tank::default()).unwrap();
    stage.run(2.0);
    (stage, id)
}

fn short_way(angle: f64) -> f64 {
    (angle + PI).rem_euclid(TAU) - PI
}

#[test]
fn an_angle_that_passes_pi_and_many_turns_never_spins() {
    for told_its_rate in [true, false] {
        let (mut stage, id) = two_with_tank(BROADBAND);
        let turn_rate = if told_its_rate { 3.0 } else { 0.0 };
        let frames = stage.film(10.0, id, |t| Tank {
            heading: 3.0 * t as f32,
            turn_rate,
            ..Tank::default()
        });
        let steps =
            rates(&frames, |tank| tank.heading).into_iter().map(|rate| short_way(rate / 60.0));
        assert!(largest(steps) < 0.2);
        assert!(
            largest(
                frames[60..].iter().map(|(t, tank)| short_way(f64::from(tank.heading) - 3.0 * t))
            ) < 0.7
        );
    }
}

#[test]
fn a_lost_last_update_still_ends_at_the_exact_resting_place() {
    let (mut stage, id) = two_with_tank(BROADBAND);
    stage.film(1.0, id, driving(10.0));
    stage.players[0].line.cut(true, true);
    stage.film(0.3, id, |_| tank_at(10.01, 0.0));
    stage.players[0].line.cut(false, false);
    stage.film(1.0, id, |_| tank_at(10.02, 0.0));
    stage.run(1.0);
    assert_eq!(stage.sees(1, id), Some(tank_at(10.02, 0.0)));
}

#[test]
fn when_either_link_goes_silent_extrapolation_rests_and_then_recovers_smoothly() {
    for silent in [0, 1] {
        let (mut stage, id) = two_with_tank(BROADBAND);
        stage.film(1.0, id, driving(10.0));
        stage.players[silent].line.cut(true, true);
        let outage = stage.film(1.8, id, |t| driving(10.0)(1.0 + t));
        assert!(outage.last().unwrap().1.x < 20.0);
        assert!(rates(&outage, |tank| tank.x).last().unwrap().abs() < 0.1);

        stage.players[silent].line.cut(false, false);
        let recovery = stage.film(3.0, id, |t| driving(10.0)(2.8 + t));
        assert!(largest(rates(&recovery, |tank| tank.x)) / 60.0 < 3.5, "it snapped");
        let (t, tank) = recovery.last().unwrap();
        assert!((f64::from(tank.x) - 10.0 * (2.8 + t)).abs() < 0.1);
    }
}

#[test]
fn an_idle_player_who_teleports_snaps_in_every_mode() {
    let interpolated = Smoothing::Interpolated(Duration::from_millis(100));
    for smoothing in
        [Smoothing::Extrapolated, interpolated, Smoothing::Adaptive, Smoothing::Classic]
    {
        let (mut stage, id) = two_with_tank(FAR);
        stage.client(1).set_smoothing("tank", smoothing).unwrap();
        stage.film(20.0, id, |_| Tank::default());
        let frames = stage.film(1.0, id, |_| tank_at(90.0, 0.0));
        assert!(frames.iter().all(|(_, tank)| tank.x == 0.0 || tank.x == 90.0), "{smoothing:?}");
        assert_eq!(frames.last().unwrap().1.x, 90.0);
    }
}

#[test]
fn a_short_hop_snaps_only_if_it_is_called_a_teleport() {
    let slides = |teleport: bool| {
        let (mut stage, id) = two_with_tank(LAN);
        if teleport {
            stage.client(0).teleport(id, &tank_at(1.0, 0.0)).unwrap();
        }
        stage
            .film(0.5, id, |_| tank_at(1.0, 0.0))
            .iter()
            .any(|(_, tank)| 0.0 < tank.x && tank.x < 1.0)
    };
    assert_eq!((slides(false), slides(true)), (true, false));
}

#[test]
fn drawn_speed_stays_steady_through_clumps_and_a_step_in_the_round_trip() {
    let link =
        |ms| LinkProfile::new(Duration::from_millis(ms), Duration::from_millis(2), 0.0).unwrap();
    let (mut stage, id) = two_with_tank(link(50));
    stage.film(3.0, id, driving(10.0));
    stage.players.iter().for_each(|player| player.line.set_link(link(200)));
    let mut frames = stage.film(10.0, id, |t| driving(10.0)(3.0 + t));
    assert!((stage.client(1).stats().rtt.as_secs_f64() - 0.2).abs() < 0.01);
    assert!(largest(rates(&frames, |tank| tank.x).iter().map(|speed| speed - 10.0)) < 1.0);

    stage.players[1].line.clump(Duration::from_millis(100));
    frames = stage.film(10.0, id, |t| driving(10.0)(13.0 + t));
    assert!(largest(rates(&frames, |tank| tank.x).iter().map(|speed| speed - 10.0)) < 1.0);
}

#[test]
fn server_time_is_usable_at_the_join_and_never_runs_backwards() {
    for (link, at_join, mean, worst) in [(BROADBAND, 0.03, 0.001, 0.003), (BAD, 0.4, 0.01, 0.025)] {
        let mut stage = empty(game::schema(), config(), 3);
        stage.join(link, ClientConfig::default());
        let mut last = stage.client(0).server_time().as_secs_f64();
        assert!((last - stage.now()).abs() < at_join, "{last} at {}", stage.now());
        let mut errors = Vec::new();
        stage.run_with(120.0, |stage, turn| {
            let time = stage.client(0).server_time().as_secs_f64();
            assert!(time >= last);
            if turn != Turn::Server && stage.now() >= 5.0 {
                errors.push((time - stage.now()).abs());
            }
            last = time;
        });
        let (sum, most) = (errors.iter().sum::<f64>(), errors.iter().copied().fold(0.0, f64::max));
        assert!(sum / (errors.len() as f64) < mean, "{sum} over {} frames", errors.len());
        assert!(most < worst, "{most}");
    }
}

#[test]
fn a_client_knows_its_round_trip_jitter_loss_and_traffic() {
    let link =
        LinkProfile::new(Duration::from_millis(120), Duration::from_millis(10), 0.1).unwrap();
    let (mut stage, id) = two_with_tank(link);
    stage.film(20.0, id, circling);
    let before = stage.client(1).traffic().bytes_in;
    stage.film(10.0, id, |t| circling(20.0 + t));
    let (stats, bytes_per_s) =
        (stage.client(1).stats(), (stage.client(1).traffic().bytes_in - before) as f64 / 10.0);
    assert!((stats.rtt.as_secs_f64() - 0.12).abs() < 0.012, "{stats:?}");
    assert!((0.005..0.02).contains(&stats.jitter.as_secs_f64()), "{stats:?}");
    assert!((0.02..0.2).contains(&stats.loss), "{stats:?}");
    assert!((stats.down_bytes_per_s / bytes_per_s - 1.0).abs() < 0.35, "{stats:?}");
}

#[test]
fn a_correction_fades_by_its_half_life_at_any_frame_rate() {
    for fps in [30, 60, 144] {
        let (mut stage, id) = two_with_tank(LAN);
        stage.players[1].frame = Duration::from_secs(1) / fps;
        let frames = stage.film(0.3, id, |_| tank_at(1.0, 0.0));
        let [(early, first), (late, last)] =
            [frames.iter().find(|(_, tank)| tank.x > 0.0), frames.last()].map(Option::unwrap);
        let half_life = (late - early) / f64::from((1.0 - first.x) / (1.0 - last.x)).log2();
        assert!((half_life - 0.05).abs() < 0.001, "{half_life} at {fps} fps");
    }
}

#[test]
fn a_ship_is_followed_in_three_dimensions_as_it_rolls() {
    let mut stage = stage(config(), 2, BROADBAND);
    let flying = |t: f64| {
        let (t, (sin, cos)) = (t as f32, (t as f32).sin_cos());
        let rotation = [0.6 * sin, 0.0, 0.8 * sin, cos];
        Ship {
            position: [t, -2.0 * t, 3.0 * t],
            velocity: [1.0, -2.0, 3.0],
            rotation,
            spin: [1.2, 0.0, 1.6],
        }
    };
    let id = stage.client(0).spawn(&flying(0.0)).unwrap();
    for (t, drawn) in &stage.film(8.0, id, flying)[30..] {
        let dot: f32 = drawn.rotation.iter().zip(flying(*t).rotation).map(|(a, b)| a * b).sum();
        assert!(2.0 * dot.abs().min(1.0).acos() < 1f32.to_radians());
        assert!((drawn.position[2] - flying(*t).position[2]).abs() < 0.03);
    }
}

#[test]
fn movement_with_no_velocity_field_is_smooth_by_default() {
    let mut stage = stage(config(), 2, "40,3,0".parse().unwrap());
    let id = stage.client(0).spawn(&Cursor::default()).unwrap();
    let frames = stage.film(8.0, id, |t| Cursor { x: 300.0 * t as f32, y: 0.0 });
    assert!(
        largest(rates(&frames[180..], |cursor| cursor.x).iter().map(|speed| speed - 300.0)) < 30.0
    );
    assert!(
        frames[180..]
            .iter()
            .all(|(t, cursor)| (0.05..0.2).contains(&(t - f64::from(cursor.x) / 300.0)))
    );
}

#[test]
fn each_mode_is_as_far_behind_as_its_method_makes_it() {
    let interpolated = Smoothing::Interpolated(Duration::from_millis(100));
    for (smoothing, behind) in [
        (Smoothing::Extrapolated, 0.0..0.08),
        (Smoothing::Classic, 0.1..0.25),
        (interpolated, 1.35..1.6),
    ] {
        let (mut stage, id) = two_with_tank(BROADBAND);
        stage.client(1).set_smoothing("tank", smoothing).unwrap();
        let frames = &stage.film(10.0, id, circling)[240..];
        let errors =
            frames.iter().map(|(t, tank)| (tank.x - circling(*t).x).hypot(tank.y - circling(*t).y));
        let mean = errors.sum::<f32>() / frames.len() as f32;
        assert!(behind.contains(&mean), "{smoothing:?}: {mean}");
    }
}

/// How many times a second a viewer gets a new x and a new ammo.
fn update_rates(owner: ClientConfig, script: impl Fn(f64) -> Tank) -> (f64, f64) {
    let mut stage = stage(config(), 0, LAN);
    stage.join(LAN, owner);
    stage.join(LAN, ClientConfig::default());
    let (id, mut received) = (stage.client(0).spawn(&script(0.0)).unwrap(), Vec::new());
    let began = stage.now();
    stage.run_with(10.0, |stage, turn| {
        if turn == Turn::Player(0) {
            let tank = script(stage.now() + 1.0 / 60.0 - began);
            stage.client(0).set(id, &tank).unwrap();
        }
        received.extend(stage.client(1).newest(id).and_then(|tank| tank.get::<Tank>()));
    });
    let changes = |differ: fn(&Tank, &Tank) -> bool| {
        received.windows(2).filter(|pair| differ(&pair[0], &pair[1])).count() as f64 / 10.0
    };
    (changes(|a, b| a.x != b.x), changes(|a, b| a.ammo != b.ammo))
}

#[test]
fn only_changes_are_sent_at_no_more_than_their_rate_unless_the_tick_is_fixed() {
    let erratic =
        |t: f64| Tank { x: (t * 9973.0).sin() as f32, ammo: (t * 100.0) as i32, ..Tank::default() };
    let (motion, rest) = update_rates(ClientConfig::default(), erratic);
    assert!((19.0..=20.3).contains(&motion) && (4.8..=5.1).contains(&rest), "{motion} {rest}");
    assert!(update_rates(ClientConfig::default(), driving(10.0)).0 < 0.5);
    let (fixed, _) = update_rates(ClientConfig::default().fixed_tick(true), driving(10.0));
    assert!((19.7..=20.3).contains(&fixed), "{fixed}");
}

#[test]
fn a_pretend_link_adds_its_round_trip_until_it_is_removed() {
    let mut stage = stage(config(), 0, LAN);
    stage.join(LAN, ClientConfig::default().link(FAR));
    stage.run(10.0);
    assert!((stage.client(0).stats().rtt.as_secs_f64() - 0.122).abs() < 0.015);
    stage.client(0).set_link(None);
    stage.run(15.0);
    assert!(stage.client(0).stats().rtt < Duration::from_millis(8));
}
