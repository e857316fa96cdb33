//! Hours of joins, leaves and play on the bad link.

use std::time::Duration;

use crate::convergence::{act, assert_agrees};
use crate::harness::*;

const SEATS: usize = 6;

/// Plays rounds of a minute, and returns the bytes that were allocated and not freed in each.
fn soak(minutes: usize) -> Vec<i64> {
    let (mut stage, mut rng) =
        (stage(config().view_radius(50.0), SEATS, BAD), fastrand::Rng::with_seed(1));
    stage.tick = Duration::from_millis(8);
    stage.players.iter_mut().for_each(|player| player.frame = Duration::from_secs(1) / 30);
    let round = |_| allocation_counter::measure(|| play_round(&mut stage, &mut rng)).bytes_current;
    (0..minutes).map(round).collect()
}

fn play_round(stage: &mut Stage, rng: &mut fastrand::Rng) {
    let seat = rng.usize(..SEATS);
    stage.client(seat).close();
    stage.until(20.0, |stage| stage.reason(seat).is_some());
    assert_eq!(stage.reason(seat).unwrap().cause(), Cause::Left);
    let frame = stage.players[seat].frame;
    stage.players[seat] = panzer_sim::Player {
        frame,
        ..stage.player(game::schema(), BAD, ClientConfig::default()).unwrap()
    };

    for _ in 0..400 {
        act(stage, rng);
        stage.client(rng.usize(..SEATS)).send(&Shout { number: 1 }).ok();
        stage.run(0.1);
    }
    stage.run(20.0);
    for player in 0..SEATS {
        assert_agrees(stage, player);
        stage.players[player].events = Vec::new();
    }
    assert_eq!(stage.server.stats().clients, SEATS);
    stage.events = Vec::new();
}

/// Once buffers have grown to their working size, the rest of the run adds next to nothing.
fn assert_flat(growth: &[i64]) {
    let later: i64 = growth[growth.len() / 3..].iter().sum();
    println!("{} minutes: memory grew by {later} bytes over the last two thirds", growth.len());
    assert!(later < 128 << 10, "{later} bytes");
}

#[test]
fn half_an_hour_has_no_spurious_disconnect_no_divergence_and_flat_memory() {
    assert_flat(&soak(30));
}

#[test]
#[ignore = "simulates a day, which takes minutes"]
fn a_whole_day_has_no_spurious_disconnect_no_divergence_and_flat_memory() {
    assert_flat(&soak(24 * 60));
}
