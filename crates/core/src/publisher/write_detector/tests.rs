use super::*;
use crate::testing::{MOTION, RUNNER, catalog, runner};

const FRAME: Seconds = 1.0 / 60.0;

/// Plays two seconds with a runner that goes at 100 a second. In each frame `game` is given the
/// frame's number and x as it reads, and may write an x. Returns each x that it read.
fn play(as_client: bool, mut game: impl FnMut(u32, f64) -> Option<f64>) -> Vec<f64> {
    let (catalog, at) = (catalog(), |x| runner(&[("x", x), ("vx", 100.0)]));
    let def = catalog.def(RUNNER);
    let (mut publisher, mut write_detector) =
        (Publisher::new(def, &at(0.0), 0.0), WriteDetector::new(def, &at(0.0)));
    let frame = |frame| {
        let (now, mut record) = (f64::from(frame) * FRAME, at(0.0));
        let read_time = ReadTime { now, before: (f64::from(frame) - 1.0) * FRAME };
        publisher.read(def, MOTION, now, &mut record);
        write_detector.overlay(def, read_time, &mut record);
        let (x, time) = (def.leaves[0].number(&record), if as_client { now + FRAME } else { now });
        if let Some(x) = game(frame, x) {
            write_detector.write(
                def,
                &mut publisher,
                Groups::only(MOTION),
                &mut at(x),
                WriteTime { read_time, step_time: time, time },
            );
        }
        x
    };
    (0..=120).map(frame).collect()
}

#[test]
fn the_speed_is_the_same_whoever_moves_it_and_at_whatever_step() {
    for as_client in [false, true] {
        for every in [1, 2, 3, 6] {
            let step = 100.0 * FRAME * f64::from(every);
            for idle in [|_| None, Some] {
                let xs = play(
                    as_client,
                    |frame, x| if frame % every == 0 { Some(x + step) } else { idle(x) },
                );
                assert!((xs[120] - 200.0).abs() < 2.0, "{} at every {every} frames", xs[120]);
            }
        }
        assert!((play(as_client, |_, x| Some(x))[120] - 200.0).abs() < 0.01);
    }
}

#[test]
fn what_the_game_lets_go_of_carries_on_though_it_still_writes() {
    for as_client in [false, true] {
        let xs = play(as_client, |frame, x| Some(if frame < 60 { x + 100.0 * FRAME } else { x }));
        assert!((xs[120] - 200.0).abs() < 4.0, "{}", xs[120]);
    }
}

#[test]
fn what_the_game_pushes_against_a_wall_stays_there() {
    for as_client in [false, true] {
        let xs = play(as_client, |_, x| Some((x + 100.0 * FRAME).min(50.5)));
        assert!(xs.iter().all(|&x| x < 50.7) && xs[60..].iter().all(|&x| x == 50.5), "{xs:?}");
    }
}

#[test]
fn a_game_that_keeps_its_own_slow_copy_reads_even_movement() {
    for (as_client, ahead) in [(false, 0), (true, 1)] {
        let xs = play(as_client, |frame, _| {
            (frame % 6 == 0).then(|| 100.001 * FRAME * f64::from(frame + ahead))
        });
        assert!(
            xs.windows(2).all(|pair| (pair[1] - pair[0] - 100.0 * FRAME).abs() < 0.01),
            "{xs:?}"
        );
    }
}
