//! Arrays with a `@length`.

use panzer::Error;

use crate::camp::*;
use crate::harness::*;
use crate::tap::Tap;

fn laden(count: u8) -> Camper {
    let bag = std::array::from_fn(|at| Item { what: 1000 + 37 * at as u16, many: at as u8 });
    let mut camper = Camper { count, bag, ..Camper::default() };
    camper.bag[count.into()..].fill(Item::default());
    camper
}

/// Two players on a perfect link, with their clocks set.
fn tapped_pair() -> (Stage, [Tap; 2]) {
    let mut stage = empty(structs::schema(), config(), 1);
    let taps = [(); 2].map(|()| Tap::join(&mut stage, LinkProfile::PERFECT));
    stage.run(2.0);
    (stage, taps)
}

/// The bytes, up and down, that follow the state packets' headers in half a second after `act`.
fn cost(stage: &mut Stage, taps: &[Tap; 2], act: impl FnOnce(&mut Stage)) -> [usize; 2] {
    taps.iter().for_each(|tap| _ = tap.take());
    act(stage);
    stage.run(0.5);
    let [first, second] = taps.each_ref().map(Tap::take);
    let bytes = |packets: [Vec<Vec<u8>>; 2]| packets.concat().iter().map(|it| it.len() - 8).sum();
    [bytes([first.sent, second.sent]), bytes([first.received, second.received])]
}

#[test]
fn one_element_costs_about_one_element_wherever_it_is() {
    let (mut stage, taps) = tapped_pair();
    let id = stage.client(0).spawn(&laden(199)).unwrap();
    stage.run(1.0);
    let changes: [fn(&mut Camper); 4] = [
        |it| it.bag[100].many = 7,
        |it| (it.bag.rotate_right(1), it.bag[0].what = 5, it.count += 1).0,
        |it| (it.bag[50..].rotate_left(1), it.count -= 1).0,
        |it| (it.bag[..199].rotate_left(1), it.bag[198].what = 6).0,
    ];
    let idle = cost(&mut stage, &taps, |_| {});
    for change in changes {
        let [up, down] = cost(&mut stage, &taps, |stage| edit(stage, 0, id, change));
        assert!(
            (12..=40).contains(&(up - idle[0])) && (12..=40).contains(&(down - idle[1])),
            "{up} {down} {idle:?}"
        );
        assert_eq!(stage.sees::<Camper>(1, id), stage.sees(0, id));
    }
}

#[test]
fn a_list_is_never_torn_and_an_event_follows_it() {
    let mut stage = camp(config(), 2, BAD, 1);
    let (id, mut count, mut heard) = (stage.client(0).spawn(&laden(0)).unwrap(), 0, 0);
    stage.run_with(6.0, |stage, turn| {
        if turn == Turn::Player(0) && count < 200 {
            count += 1;
            stage.client(0).set(id, &laden(count)).unwrap();
            if count % 10 == 0 {
                stage.client(0).send(&Trail { count: count.into(), ..Trail::default() }).unwrap();
            }
        }
        let Some(seen) = stage.sees::<Camper>(1, id) else { return };
        assert_eq!(seen, laden(seen.count));
        heard = stage.heard::<Trail>(1).last().map_or(0, |trail| trail.count);
        assert!(heard <= seen.count.into());
    });
    assert_eq!(heard, 200);
}

#[test]
fn the_owner_goes_on_from_a_list_that_it_and_the_rules_have_both_changed() {
    let mut stage = camp(config(), 2, FAR, 1);
    let id = stage.client(0).spawn(&laden(3)).unwrap();
    stage.run(1.0);
    edit(&mut stage, 0, id, |it: &mut Camper| it.bag[0].many = 99);
    stage.server.set(id, &laden(4)).unwrap();
    stage.run(1.0);
    let mut merged = laden(4);
    merged.bag[0].many = 99;
    assert_eq!([stage.sees(0, id), stage.sees(1, id)], [Some(merged); 2]);
    stage.client(0).set(id, &laden(5)).unwrap();
    stage.run(1.0);
    assert_eq!(stage.sees(1, id), Some(laden(5)));
}

#[test]
fn an_event_sends_only_what_counts_and_an_impossible_length_is_refused() {
    let (mut stage, taps) = tapped_pair();
    let mut trail = Trail { count: 2, xs: [1.5; 1000], ys: [f32::NAN; 1000] };
    trail.ys[..2].fill(2.5);
    let [up, _] = cost(&mut stage, &taps, |stage| stage.client(0).send(&trail).unwrap());
    let heard = stage.heard::<Trail>(1)[0];
    assert_eq!((&heard.xs[..3], &heard.ys[..3]), (&[1.5, 1.5, 0.0][..], &[2.5, 2.5, 0.0][..]));
    assert!(up < 80, "{up}");

    let refusal = stage.client(0).spawn(&Camper { count: 201, ..Camper::default() });
    assert!(
        matches!(refusal, Err(Error::Invalid(text)) if text == "`camper.count` is 201, but its list holds 0 to 200")
    );
}

#[test]
fn a_slow_link_skips_to_the_newest_value() {
    let mut stage = camp(config().budget_bytes_per_s(3000), 1, BROADBAND, 1);
    let ids = [(); 8].map(|()| placed(&mut stage, &laden(200)));
    let mut rng = fastrand::Rng::with_seed(1);
    stage.run_with(20.0, |stage, turn| {
        let bag = std::array::from_fn(|_| Item { what: rng.u16(..), many: 0 });
        if turn == Turn::Player(0) {
            stage.server.set(ids[rng.usize(..8)], &Camper { bag, ..laden(200) }).unwrap();
        }
    });
    stage.until(6.0, |stage| {
        ids.iter().all(|&id| stage.sees::<Camper>(0, id) == stage.server.get(id))
    });
}
