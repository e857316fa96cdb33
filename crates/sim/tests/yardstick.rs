//! The accuracy and byte targets. Virtual time makes every figure exact for its seed.

use panzer::LinkProfile;
use panzer_sim::Motion;
use panzer_sim::yardstick::{
    Method, Score, Simulation, Trial, comparison, football, hit_agreement, measure_all, shooter,
};

const ANY: f64 = f64::INFINITY;

fn scores(runs: &[(Trial, Method)]) -> Vec<Score> {
    measure_all(runs, &Default::default()).unwrap()
}

/// Checks mean and p99 error in centimetres, roughness and bytes a second, on two seeds.
#[track_caller]
fn assert_within(trial: Trial, targets: [f64; 4]) -> Score {
    let mut scores = scores(&[1, 2].map(|seed| (Trial { seed, ..trial.clone() }, Method::Panzer)));
    for score in &scores {
        let figures = [
            score.mean_error * 100.0,
            score.p99_error * 100.0,
            score.roughness,
            score.down_bytes_per_s,
        ];
        assert!(
            figures.iter().zip(targets).all(|(&figure, target)| figure <= target),
            "{figures:?}"
        );
    }
    scores.remove(0)
}

fn broadband(motion: Motion) -> Trial {
    Trial::new(motion, LinkProfile::BROADBAND)
}

#[test]
fn tanks_on_broadband_at_any_frame_rate() {
    let at_60 = assert_within(broadband(Motion::Tank), [2.4, 41.0, 1.7, 1600.0]);
    assert!(at_60.mean_angle_error_degrees < 0.13);
    let others = scores(
        &[30.0, 144.0].map(|fps| (Trial { fps, ..broadband(Motion::Tank) }, Method::Panzer)),
    );
    assert!(others.iter().all(|score| score.mean_error < 1.5 * at_60.mean_error));
}

#[test]
fn tanks_on_the_far_link() {
    assert_within(Trial::new(Motion::Tank, LinkProfile::FAR), [9.0, 165.0, 3.1, 1750.0]);
}

#[test]
fn tanks_on_the_bad_link() {
    assert_within(Trial::new(Motion::Tank, LinkProfile::BAD), [31.0, 475.0, 5.8, 2500.0]);
}

#[test]
fn tanks_over_a_websocket() {
    assert_within(
        Trial { websocket: true, duration: 20.0, ..broadband(Motion::Tank) },
        [2.8, 47.0, 1.8, 2350.0],
    );
}

#[test]
fn tanks_at_twenty_flushes_a_second() {
    assert_within(Trial { flush_hz: 20.0, ..broadband(Motion::Tank) }, [3.7, ANY, ANY, 1300.0]);
}

#[test]
fn tanks_on_analogue_sticks() {
    assert_within(broadband(Motion::Stick), [3.1, 14.0, 1.9, 6300.0]);
    assert_within(Trial::new(Motion::Stick, LinkProfile::BAD), [24.5, 226.0, 5.7, 7500.0]);
}

#[test]
fn agile_players() {
    assert_within(broadband(Motion::Agile), [2.75, 14.0, 1.8, 5350.0]);
}

/// Shorter than the others, since every end runs every player's function.
fn simulated(motion: Motion, link: LinkProfile, authoritative: bool, input_delay: f64) -> Trial {
    let simulation = Some(Simulation { authoritative, input_delay });
    Trial { simulation, duration: 20.0, ..Trial::new(motion, link) }
}

#[test]
fn jumpers_are_as_true_when_the_server_judges_them_and_stay_out_of_the_floor() {
    for (link, targets, sunk) in [
        (LinkProfile::BROADBAND, [4.0, 55.0, 1.4, 4700.0], 0.001),
        (LinkProfile::FAR, [16.0, 135.0, 1.8, ANY], 0.005),
    ] {
        let trusted = assert_within(simulated(Motion::Jumper, link, false, 0.0), targets);
        let judged =
            assert_within(simulated(Motion::Jumper, link, true, 0.0), targets.map(|it| 1.25 * it));
        assert!(trusted.sunk_share < sunk && judged.sunk_share < sunk);
        assert!(judged.mean_error < 1.25 * trusted.mean_error && judged.up_bytes_per_s < 2000.0);
    }
}

#[test]
fn every_method_is_filmed_on_the_journeys_that_the_simulated_players_make() {
    for motion in [Motion::Jumper, Motion::Tank] {
        let trial = Trial { players: 3, ..simulated(motion, LinkProfile::FAR, true, 0.0) };
        let scores = scores(&comparison(&trial));
        for other in &scores[1..] {
            for (ours, theirs) in scores[0].films.iter().zip(&other.films) {
                let gap = |frame: &[f32; 7]| {
                    let same = ours.iter().find(|it| (it[0] - frame[0]).abs() < 0.001)?;
                    Some((same[1] - frame[1]).hypot(same[2] - frame[2]))
                };
                let gaps: Vec<_> = theirs.iter().filter_map(gap).collect();
                assert!(gaps.len() > 1000 && gaps.iter().all(|&gap| gap < 0.001), "{gaps:?}");
            }
        }
    }
}

#[test]
fn an_input_delay_buys_a_nearly_exact_picture() {
    let delayed = |motion| simulated(motion, LinkProfile::BROADBAND, false, 0.05);
    assert_within(delayed(Motion::Jumper), [1.2, 15.0, 1.2, ANY]);
    assert_within(delayed(Motion::Tank), [1.2, 18.0, 1.3, ANY]);
}

#[test]
fn the_servers_verdict_on_a_shot_at_a_jumper_is_the_shooters() {
    for authoritative in [false, true] {
        let trial =
            Trial { players: 8, ..simulated(Motion::Jumper, LinkProfile::FAR, authoritative, 0.0) };
        let agreement = hit_agreement(&trial, Method::Panzer).unwrap();
        assert!(
            agreement.shots > 600 && agreement.as_seen > 0.99 && agreement.present < 0.9,
            "{agreement:?}"
        );
    }
}

#[test]
fn a_ball_among_four_cars_is_drawn_where_the_server_has_it() {
    use LinkProfile as Link;
    for (links, most_mean, most_p99) in [
        ([Link::BROADBAND; 4], 0.5, 6.0),
        ([Link::FAR; 4], 1.0, 15.0),
        ([Link::LAN, Link::BROADBAND, Link::FAR, Link::FAR], 1.0, 15.0),
    ] {
        for score in [1, 2].map(|seed| football(&links, seed).unwrap()) {
            assert!(score.touches > 30 && score.down_bytes_per_s <= 5000.0, "{score:?}");
            assert!(score.mean_error <= most_mean && score.p99_error <= most_p99, "{score:?}");
            assert!(score.sink <= 2.0 && score.jumps_per_minute <= 3.0, "{score:?}");
        }
    }
}

#[test]
fn mouse_look_is_cheap_and_the_servers_own_ray_gives_the_shooters_verdict() {
    for score in [LinkProfile::BROADBAND, LinkProfile::FAR].map(|link| shooter(link, 1).unwrap()) {
        assert!(score.up_bytes_per_s <= 3500.0 && score.down_bytes_per_s <= 9000.0, "{score:?}");
        assert!(score.hits > 100 && score.agreement >= 0.99, "{score:?}");
    }
}

#[test]
fn nearby_tanks_in_a_crowded_world_are_as_true_as_thirty_two() {
    let crowd = Trial {
        players: 300,
        duration: 8.0,
        crowd: Some((542.0, 100.0)),
        ..broadband(Motion::Tank)
    };
    assert_within(crowd, [2.6, 50.0, 1.8, 1900.0]);
}

#[test]
fn the_baselines_are_within_fifteen_percent_of_their_numerical_models() {
    let short = Trial { players: 16, ..broadband(Motion::Tank) };
    let scores =
        scores(&[(broadband(Motion::Tank), Method::Classic), (short, Method::Interpolated)]);
    let (classic, interpolated) = (&scores[0], &scores[1]);
    for (measured, modelled) in
        [(classic.mean_error, 0.25), (classic.roughness, 11.0), (interpolated.mean_error, 1.28)]
    {
        assert!((measured / modelled - 1.0).abs() < 0.15, "{measured} against {modelled}");
    }
    // A baseline that wasted bytes would flatter Panzer. One that became cheaper would not.
    assert!(classic.down_bytes_per_s < 1.15 * 52_000.0, "{}", classic.down_bytes_per_s);
}

#[test]
fn the_servers_verdict_on_a_shot_is_the_shooters() {
    for method in [Method::Panzer, Method::Interpolated] {
        let trial = Trial { players: 8, ..Trial::new(Motion::Agile, LinkProfile::FAR) };
        let agreement = hit_agreement(&trial, method).unwrap();
        assert!(
            agreement.shots > 2000 && agreement.as_seen > 0.999 && agreement.present < 0.8,
            "{agreement:?}"
        );
    }
}
