//! Changes of owner lose nothing, double nothing, and are answered once.

use panzer::Smoothing;

use crate::camp::*;
use crate::harness::*;

/// A slow player who holds a sled with one item, and a quick one.
fn holder_and_thief() -> (Stage, EntityId) {
    let mut stage = camp(config(), 1, FAR, 1);
    stage.join(LAN, ClientConfig::default());
    let id = placed(&mut stage, &Sled { gold: 5, ..Sled::of(&[7]) });
    stage.client(0).take(id).unwrap();
    stage.run(1.0);
    (stage, id)
}

#[test]
fn a_thief_finds_the_last_writes_of_the_owner() {
    for gap in [0.0, 0.03, 0.06] {
        let (mut stage, id) = holder_and_thief();
        stage.client(1).take(id).unwrap();
        stage.run(gap);
        stage.client(0).set(id, &Sled::default()).unwrap();
        stage.until(1.0, |stage| grants(stage, 1) == 1);
        assert_eq!(stage.sees(1, id), Some(Sled::default()), "{gap}");
        stage.run(1.0);
        assert_eq!(owner(&stage, id), Some(id_of(&stage, 1)));
        assert_eq!(stage.count(0, |event| matches!(event, ClientEvent::Transferred { .. })), 2);
    }
}

#[test]
fn a_thief_who_has_overwritten_what_the_owner_changed_meanwhile_is_refused() {
    let changes: [fn(&mut Sled); 2] = [|it| it.gold = 0, |it| it.count = 0];
    for (owners, thiefs, is_granted) in [(0, 0, false), (1, 1, false), (0, 1, true)] {
        let (mut stage, id) = holder_and_thief();
        edit(&mut stage, 0, id, changes[owners]);
        stage.client(1).take(id).unwrap();
        edit(&mut stage, 1, id, changes[thiefs]);
        stage.run(2.0);
        assert_eq!(
            [grants(&stage, 1), refusals(&stage, 1)],
            [is_granted, !is_granted].map(usize::from)
        );
        assert_eq!(stage.server.get(id) == Some(Sled::default()), is_granted);
    }
}

#[test]
fn a_silent_owner_keeps_its_writes_and_the_thief_is_answered() {
    for silence_before in [0.0, 1.0] {
        let (mut stage, id) = holder_and_thief();
        stage.players[0].line.cut(true, true);
        stage.client(0).set(id, &Sled::default()).unwrap();
        stage.run(silence_before);
        stage.client(1).take(id).unwrap();
        stage.until(1.6, |stage| refusals(stage, 1) == 1);
        stage.players[0].line.cut(false, false);
        stage.run(4.0);
        assert_eq!(
            (stage.server.get(id), stage.server.stats().dropped["takes"]),
            (Some(Sled::default()), 1)
        );
    }
}

#[test]
fn two_who_steal_from_each_other_are_both_answered_at_once() {
    let mut stage = camp(config(), 2, FAR, 1);
    let sleds = [0, 1].map(|player| stage.client(player).spawn(&Sled::default()).unwrap());
    stage.run(1.0);
    (0..2).for_each(|player| _ = stage.client(player).take(sleds[1 - player]).unwrap());
    stage.run(0.6);
    assert_eq!([0, 1].map(|player| grants(&stage, player) + refusals(&stage, player)), [1, 1]);
}

#[test]
fn a_take_soon_after_ones_own_release_has_one_answer() {
    for gap in [0.0, 0.02, 0.1, 0.3] {
        let (mut stage, id) = holder_and_thief();
        stage.client(0).release(id).unwrap();
        stage.run(gap);
        stage.client(0).take(id).unwrap();
        stage.run(1.0);
        assert_eq!([grants(&stage, 0), refusals(&stage, 0)], [2, 0], "{gap}");
    }
}

#[test]
fn a_change_of_owner_moves_nothing_backwards_on_any_screen() {
    let delayed = Smoothing::Interpolated(Duration::from_millis(100));
    for smoothing in [Smoothing::Extrapolated, delayed, Smoothing::Adaptive, Smoothing::Classic] {
        for is_stepped in [false, true] {
            let mut stage = camp(config(), 3, FAR, 1);
            (0..3).for_each(|it| stage.client(it).set_smoothing("puck", smoothing).unwrap());
            let id = placed(&mut stage, &Puck { vx: 100.0, ..Puck::default() });
            let mut last = [f32::MIN; 3];
            for change in ["take", "steal", "release", "transfer", "withdraw"] {
                match change {
                    "take" => _ = stage.client(0).take(id).unwrap(),
                    "steal" => _ = stage.client(1).take(id).unwrap(),
                    "release" => stage.client(1).release(id).unwrap(),
                    "transfer" => stage.server.transfer(id, Some(id_of(&stage, 0))).unwrap(),
                    _ => stage.server.transfer(id, None).unwrap(),
                }
                stage.run_with(2.0, |stage, turn| {
                    let Turn::Player(player) = turn else { return };
                    let puck: Puck = stage.sees(player, id).unwrap();
                    let moved = puck.x - std::mem::replace(&mut last[player], puck.x);
                    assert!(
                        moved >= 0.0,
                        "{moved} for {player} at a {change}, {smoothing:?} {is_stepped}"
                    );
                    if is_stepped {
                        stage
                            .client(player)
                            .set(id, &Puck { x: puck.x + puck.vx / 60.0, ..puck })
                            .ok();
                    }
                });
            }
        }
    }
}

#[test]
fn the_newest_state_stays_one_that_an_owner_had() {
    for change in ["transfer", "leave"] {
        let mut stage = camp(config(), 2, FAR, 1);
        let id = stage.client(0).spawn(&Puck { vx: 100.0, ..Puck::default() }).unwrap();
        stage.run(1.0);
        let reached = stage.sees::<Puck>(0, id).unwrap().x;
        match change {
            "transfer" => stage.server.transfer(id, None).unwrap(),
            _ => stage.client(0).close(),
        }
        stage.run(0.3);
        let newest = stage.server.newest(id).unwrap().get::<Puck>().unwrap().x;
        assert!(newest <= reached + 4.0, "{newest} after {reached} at a {change}");
    }
}
