//! Sending little: deltas, updates that wait to share a datagram, and worlds at rest.

use panzer::View;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::harness::*;
use crate::tap::Tap;

panzer::schema!(mod structs = "tests/stories/bandwidth.h");
use structs::{Board, Turret};

fn board(seed: u8) -> Board {
    Board { cells: std::array::from_fn(|at| (at as u8).wrapping_mul(37).wrapping_add(seed)) }
}

/// The largest packet that a player gets in a second.
fn largest_packet(stage: &mut Stage, tap: &Tap) -> usize {
    tap.take();
    stage.run(1.0);
    tap.take().received.iter().map(Vec::len).max().unwrap()
}

#[test]
fn one_element_of_a_large_array_costs_at_most_a_packet_of_26_bytes_from_the_first_change_on() {
    let (mut stage, mut board) = (empty(structs::schema(), config(), 1), board(1));
    let tap = Tap::join(&mut stage, LAN);
    stage.run(2.0);
    let id = stage.server.spawn("lobby", &board).unwrap();
    assert!(largest_packet(&mut stage, &tap) > 200);
    for at in [199, 0, 77] {
        board.cells[at] ^= 0xa5;
        stage.server.set(id, &board).unwrap();
        assert!((12..=26).contains(&largest_packet(&mut stage, &tap)));
        assert_eq!(stage.sees(0, id), Some(board));
    }
}

/// One viewer of forty turrets at rest.
fn battery() -> (Stage, EntityId) {
    let mut stage = seated(empty(structs::schema(), config(), 1), 1, LAN);
    let link = LinkProfile::new(Duration::from_millis(40), Duration::ZERO, 0.0).unwrap();
    stage.players[0].line.set_link(link);
    stage.players[0].frame = Duration::from_millis(1);
    let ids = [(); 40].map(|()| stage.server.spawn("lobby", &Turret::default()).unwrap());
    stage.run(5.0);
    (stage, ids[0])
}

/// For how long the server sends nothing after a change, which is made just after a keep-alive.
fn wait_after(change: impl FnOnce(&mut Turret)) -> f64 {
    let (mut stage, id) = battery();
    let next_datagram = |stage: &mut Stage| {
        let sent = stage.server.stats().datagrams_out;
        stage.until(1.0, |stage| stage.server.stats().datagrams_out > sent)
    };
    next_datagram(&mut stage);
    stage.run(0.05);
    let mut turret = Turret::default();
    change(&mut turret);
    stage.server.set(id, &turret).unwrap();
    next_datagram(&mut stage)
}

#[test]
fn a_slow_turn_waits_to_share_a_datagram_but_a_dash_and_a_plain_field_do_not() {
    let waits =
        [wait_after(|it| it.spin = 0.3), wait_after(|it| it.vx = 10.0), wait_after(|it| it.hp = 1)];
    assert!((0.04..0.06).contains(&waits[0]) && waits[1] < 0.003 && waits[2] < 0.003, "{waits:?}");
}

#[test]
fn the_last_update_before_a_silence_is_sent_again_if_it_is_lost() {
    let (mut stage, id) = battery();
    stage.players[0].line.cut(true, true);
    stage.server.set(id, &Turret { spin: 0.3, ..Turret::default() }).unwrap();
    stage.run(0.1);
    stage.players[0].line.cut(false, false);
    stage.until(0.4, |stage| stage.sees::<Turret>(0, id).is_some_and(|it| it.spin > 0.0));
}

#[test]
fn what_has_long_rested_comes_into_view_when_it_is_moved_or_sets_off() {
    let mut stage = seated(empty(structs::schema(), config().view_radius(10.0), 1), 1, LAN);
    stage.client(0).set_view(View::Point([0.0; 3])).unwrap();
    let far = Turret { x: 30.0, ..Turret::default() };
    let [moved, driven] = [(); 2].map(|()| stage.server.spawn("lobby", &far).unwrap());
    stage.run(3.0);
    stage.server.set(moved, &Turret::default()).unwrap();
    stage.server.set(driven, &Turret { vx: -10.0, ..far }).unwrap();
    stage.until(0.2, |stage| stage.sees::<Turret>(0, moved).is_some());
    let took = stage.until(2.2, |stage| stage.sees::<Turret>(0, driven).is_some());
    assert!(took > 1.7, "{took}");
}

#[test]
fn a_full_view_holds_the_nearest() {
    let config = config().budget_bytes_per_s(10_000_000);
    let mut stage = seated(empty(structs::schema(), config, 1), 1, LAN);
    stage.tick = Duration::from_millis(16);
    stage.client(0).set_view(View::Point([0.0; 3])).unwrap();
    let mut spawn = |x| stage.server.spawn("lobby", &Turret { x, ..Turret::default() }).unwrap();
    let farthest = spawn(2000.0);
    (1..65_536).for_each(|_| _ = spawn(1000.0));
    stage.run(0.3);
    let near = stage.server.spawn("lobby", &Turret::default()).unwrap();
    stage.until(5.0, |stage| stage.sees::<Turret>(0, near).is_some());
    stage.run(2.0);
    assert!(stage.sees::<Turret>(0, farthest).is_none());
    assert_eq!(stage.client(0).all_entities().count(), 65_536);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, failure_persistence: None, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, ..Default::default() })]

    /// Boards come and go, so that slots are used again, and an outage forces a resume.
    #[test]
    fn no_delta_is_ever_read_against_the_wrong_base(seed: u64, rtt_ms in 0..300u64, jitter_ms in 0..150u64, loss in 0.0..0.3) {
        let (mut stage, mut rng) = (seated(empty(structs::schema(), config(), seed), 1, LAN), fastrand::Rng::with_seed(seed));
        stage.tick = Duration::from_millis(4);
        let link = LinkProfile::new(Duration::from_millis(rtt_ms), Duration::from_millis(jitter_ms), loss).unwrap();
        stage.players[0].line.set_link(link);
        stage.players[0].line.duplicate(0.2);
        let mut written = std::collections::HashSet::new();
        let mut boards = [0, 1, 2].map(|seed| (stage.server.spawn("lobby", &board(seed)).unwrap(), board(seed)));
        written.extend(boards.map(|(id, it)| (id, it.cells)));
        for step in 0..500 {
            let (id, it) = &mut boards[rng.usize(..3)];
            it.cells[rng.usize(..200)] = rng.u8(..);
            if rng.u8(..30) == 0 {
                stage.server.despawn(*id).unwrap();
                *id = stage.server.spawn("lobby", it).unwrap();
            }
            stage.server.set(*id, it).unwrap();
            written.insert((*id, it.cells));
            let is_out = (200..330).contains(&step);
            stage.players[0].line.cut(is_out, is_out);
            stage.run(0.02);
            for entity in stage.players[0].client.all_entities() {
                prop_assert!(written.contains(&(entity.id(), entity.get::<Board>().unwrap().cells)));
            }
        }
        stage.players[0].line.set_link(BROADBAND);
        stage.until(20.0, |stage| boards.iter().all(|&(id, it)| stage.sees(0, id) == Some(it)));
    }
}
