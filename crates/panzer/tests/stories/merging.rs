//! Lists that their owner and the rules change at once.

use crate::camp::*;
use crate::harness::*;

type Change = fn(&mut Vec<u16>);

fn by_rules(stage: &mut Stage, id: EntityId, change: impl FnOnce(&mut Vec<u16>)) {
    let changed = stage.server.get::<Sled>(id).unwrap().with(change);
    stage.server.set(id, &changed).unwrap();
}

/// The items, on which the server and both players must agree.
#[track_caller]
fn agreed(stage: &Stage, id: EntityId) -> Vec<u16> {
    let truth = stage.server.get::<Sled>(id);
    assert_eq!([stage.sees(0, id), stage.sees(1, id)], [truth; 2]);
    truth.unwrap().items()
}

#[test]
fn changes_of_different_elements_both_stand_and_in_a_conflict_the_rules_win() {
    let cases: [(Change, Change, &[u16]); 4] = [
        (|it| _ = it.pop(), |it| it.push(8), &[1, 2, 8]),
        (|it| it[0] = 7, |it| _ = it.remove(1), &[7, 3]),
        (|it| it.push(7), |it| it.push(8), &[1, 2, 3, 8, 7]),
        (|it| it[1] = 7, |it| it[1] = 8, &[1, 8, 3]),
    ];
    for (owners, rules, expected) in cases {
        for how in ["owned", "taken", "taken and released"] {
            let mut stage = camp(config(), 2, FAR, 1);
            let id = placed(&mut stage, &Sled::of(&[1, 2, 3]));
            stage.client(0).take(id).unwrap();
            stage.run(if how == "owned" { 1.0 } else { 0.0 });
            edit(&mut stage, 0, id, |it: &mut Sled| *it = it.with(owners));
            if how == "taken and released" {
                stage.client(0).release(id).unwrap();
            }
            by_rules(&mut stage, id, rules);
            stage.run(2.0);
            assert_eq!(agreed(&stage, id), expected, "{how}");
            let corrections =
                stage.count(0, |event| matches!(event, ClientEvent::Corrected { .. }));
            assert!(corrections == 1 || expected != [1, 8, 3], "{corrections} when {how}");
        }
    }
}

#[test]
fn an_owner_that_never_stops_editing_still_gets_all_that_the_rules_add() {
    for (link, seed) in [(FAR, 1), (BAD, 2), (BAD, 3)] {
        let mut stage = camp(config(), 2, link, seed);
        let id = stage.client(0).spawn(&Sled::of(&[1000])).unwrap();
        stage.run(1.0);
        for number in 1..=30 {
            for _ in 0..4 {
                edit(&mut stage, 0, id, |it: &mut Sled| it.loot[0] += 1);
                stage.client(0).send(&Trail::default()).unwrap();
                stage.run(0.05);
            }
            by_rules(&mut stage, id, |it| it.push(number));
        }
        assert!(stage.sees::<Sled>(0, id).unwrap().count > 22);
        stage.run(3.0);
        assert_eq!(agreed(&stage, id), Vec::from_iter([1120].into_iter().chain(1..=30)));
    }
}

#[test]
fn no_rate_of_writes_to_lists_gets_their_owner_disconnected() {
    for (count, sends) in [(1, false), (1000, false), (1000, true)] {
        let mut stage = camp(config().budget_bytes_per_s(1_000_000), 1, LAN, 1);
        let mut ledger = Ledger { count, marks: [u32::MAX; 1000] };
        let ids = [(); 12].map(|()| stage.client(0).spawn(&ledger).unwrap());
        stage.run_with(12.0, |stage, turn| {
            if turn == Turn::Player(0) {
                ledger.marks[0] -= 1;
                ids.iter().for_each(|&id| stage.client(0).set(id, &ledger).unwrap());
                if sends {
                    stage.client(0).send(&Trail::default()).unwrap();
                }
            }
        });
        stage.run(1.0);
        assert!(
            ids.iter()
                .all(|&id| stage.server.get::<Ledger>(id).unwrap().marks[0] == ledger.marks[0])
        );
    }
}
