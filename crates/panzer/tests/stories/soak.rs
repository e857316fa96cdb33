//! Hours of joins, leaves and play on the bad link.

use std::time::Duration;

use crate::convergence::{act, assert_agrees};
use crate::harness::*;

const SEATS: usize = 6;

/// Plays rounds of a minute, and returns by how many bytes a minute memory grew after the first
/// half, in which buffers grow to the size that the link's worst moments need. That takes half an
/// hour: they grow by some 2,300 bytes a minute in the first quarter, and by 270 in the second.
/// After that, memory wanders by about 150 bytes a minute either way.
fn soak(minutes: usize) -> i64 {
    let (mut stage, mut rng) =
        (stage(config().view_radius(50.0), SEATS, BAD), fastrand::Rng::with_seed(1));
    stage.tick = Duration::from_millis(8);
    stage.players.iter_mut().for_each(|player| player.frame = Duration::from_secs(1) / 30);
    // The server remembers why its last 64 clients went, which would look like growth.
    for _ in 0..64 {
        replace(&mut stage, 1);
        stage.until(20.0, |stage| stage.players[1].client.id().is_some());
    }
    let mut play = |rounds: usize| {
        let growth = allocation_counter::measure(|| {
            (0..rounds).for_each(|_| play_round(&mut stage, &mut rng));
            clear_the_room(&mut stage);
        });
        growth.bytes_current / rounds as i64
    };
    play(minutes / 2);
    play(minutes / 2)
}

/// Leaves the same things alive every time, so that their number and age do not hide a leak: no
/// entities, and newcomers in every seat but the first, whose player stays throughout.
fn clear_the_room(stage: &mut Stage) {
    let entities: Vec<_> = stage.server.all_entities("lobby").map(|entity| entity.id()).collect();
    entities.into_iter().for_each(|id| stage.server.despawn(id).unwrap());
    (1..SEATS).for_each(|seat| replace(stage, seat));
    come_to_rest(stage);
}

fn replace(stage: &mut Stage, seat: usize) {
    stage.client(seat).close();
    stage.until(20.0, |stage| stage.reason(seat).is_some());
    assert_eq!(stage.reason(seat).unwrap().cause(), Cause::Left);
    let frame = stage.players[seat].frame;
    stage.players[seat] = panzer_sim::Player {
        frame,
        ..stage.player(game::schema(), BAD, ClientConfig::default()).unwrap()
    };
}

fn play_round(stage: &mut Stage, rng: &mut fastrand::Rng) {
    replace(stage, rng.usize(1..SEATS));
    for _ in 0..400 {
        act(stage, rng);
        stage.client(rng.usize(..SEATS)).send(&Shout { number: 1 }).ok();
        stage.run(0.1);
    }
    come_to_rest(stage);
}

fn come_to_rest(stage: &mut Stage) {
    stage.run(20.0);
    for player in 0..SEATS {
        assert_agrees(stage, player);
        stage.players[player].events = Vec::new();
    }
    assert_eq!(stage.server.stats().clients, SEATS);
    stage.events = Vec::new();
}

fn assert_flat(bytes_a_minute: i64, most: i64) {
    println!("memory grew by {bytes_a_minute} bytes a minute");
    assert!(bytes_a_minute < most, "{bytes_a_minute} bytes a minute");
}

#[test]
fn an_hour_has_no_spurious_disconnect_no_divergence_and_flat_memory() {
    assert_flat(soak(60), 500);
}

#[test]
#[ignore = "simulates a day, which takes minutes"]
fn a_whole_day_has_no_spurious_disconnect_no_divergence_and_flat_memory() {
    assert_flat(soak(24 * 60), 50);
}
