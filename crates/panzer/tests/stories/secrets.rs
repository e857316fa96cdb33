//! `@owner-only`, judged by the bytes of the packets.

use panzer::View;

use crate::camp::*;
use crate::harness::*;
use crate::tap::Tap;

fn text<const N: usize>(text: &str) -> Text<N> {
    Text::new(text).unwrap()
}

/// The owner and the rules write secrets that end in `mark`, and an event hurries them along.
fn confide(stage: &mut Stage, owner: usize, id: EntityId, mark: char) -> [String; 3] {
    let secrets = ["diary", "orders", "card"].map(|name| format!("{name}-{mark}"));
    edit(stage, owner, id, |it: &mut Spy| {
        (it.diary, it.held, it.cards[0], it.mood) =
            (text(&secrets[0]), 1, text(&secrets[2]), mark as u8);
    });
    stage.client(owner).send(&Trail::default()).unwrap();
    stage
        .server
        .set(id, &Spy { orders: text(&secrets[1]), ..stage.server.get(id).unwrap() })
        .unwrap();
    stage.server.send(To::Near(id), &Trail::default()).unwrap();
    stage.run(3.0);
    secrets
}

#[test]
fn a_secret_reaches_only_the_owner_through_transfers_resumes_and_late_joins() {
    for seed in 0..5 {
        let mut stage = camp(config(), 0, LAN, seed);
        let [first, heir, bystander] = [(); 3].map(|()| Tap::join(&mut stage, BAD));
        let id = stage.client(0).spawn(&Spy { diary: text("at-birth"), ..Spy::default() }).unwrap();
        stage.run(3.0);
        let early = confide(&mut stage, 0, id, 'a');
        let passed_on = confide(&mut stage, 0, id, 'b');
        stage.server.transfer(id, Some(id_of(&stage, 1))).unwrap();
        stage.run(3.0);
        assert_eq!(stage.sees(0, id), Some(Spy { mood: b'b', ..Spy::default() }));
        assert_eq!(stage.sees::<Spy>(1, id), stage.server.get(id));

        stage.players.iter().for_each(|player| player.line.cut(true, true));
        let late = confide(&mut stage, 1, id, 'c');
        stage.players.iter().for_each(|player| player.line.cut(false, false));
        stage.run(6.0);
        let newcomer = Tap::join(&mut stage, BAD);
        stage.client(1).despawn(id).unwrap();
        stage.run(3.0);

        assert_eq!(stage.count(2, |event| matches!(event, ClientEvent::Reconnected)), 1);
        let heard = |tap: &Tap, secrets: &[String; 3]| {
            secrets.each_ref().map(|it| tap.has_received(it.as_bytes()))
        };
        assert_eq!((heard(&heir, &passed_on), heard(&heir, &early)), ([true; 3], [false; 3]));
        assert_eq!((heard(&first, &late), heard(&heir, &late)[1]), ([false; 3], true));
        for tap in [&bystander, &newcomer] {
            assert_eq!([&early, &passed_on, &late].map(|it| heard(tap, it)), [[false; 3]; 3]);
            assert!(!tap.has_received(b"at-birth"));
        }
    }
}

#[test]
fn a_secret_among_simulated_fields_is_left_out_and_the_rest_still_moves() {
    let mut stage = camp(config(), 0, LAN, 1);
    let [owner, other] = [(); 2].map(|()| Tap::join(&mut stage, BAD));
    for player in 0..2 {
        stage
            .client(player)
            .simulate(|it: &mut Diver, _| it.x += f32::from(it.run) / 64.0)
            .unwrap();
    }
    let breath = 0xc0ff_ee42u32;
    let id = stage.client(0).spawn(&Diver { breath, run: 1, ..Diver::default() }).unwrap();
    stage.run(3.0);
    edit(&mut stage, 0, id, |it: &mut Diver| it.run = 0);
    stage.run(3.0);
    let (truth, seen) = (stage.sees::<Diver>(0, id).unwrap(), stage.sees::<Diver>(1, id).unwrap());
    assert!(
        truth.x > 2.0 && (truth.x - seen.x).abs() < 0.01 && seen.breath == 0,
        "{truth:?} {seen:?}"
    );
    assert_eq!(
        [owner, other].map(|tap| tap.has_received(&breath.to_le_bytes()[..3])),
        [true, false]
    );
}

#[test]
fn a_refused_taker_learns_nothing_and_a_former_holder_forgets() {
    let mut stage = camp(config(), 2, FAR, 1);
    let id = placed(&mut stage, &Crate { code: 77, ..Crate::default() });
    let code = |stage: &Stage, player| stage.sees::<Crate>(player, id).unwrap().code;
    stage.client(0).take(id).unwrap();
    stage.run(0.03);
    stage.client(1).take(id).unwrap();
    stage.run_with(2.0, |stage, _| assert_eq!(code(stage, 1), 0));
    assert_eq!(code(&stage, 0), 77);
    stage.client(0).release(id).unwrap();
    stage.run(1.0);
    assert_eq!((code(&stage, 0), stage.server.get::<Crate>(id).unwrap().code), (0, 77));
}

#[test]
fn a_secret_position_decides_nothing_that_another_client_sees() {
    let seen_with_the_mine_at = |x: f32| {
        let mut stage = camp(config().view_radius(100.0), 2, LAN, 1);
        let mine = stage.client(0).spawn(&Mine { x, y: 0.0 }).unwrap();
        stage.run(0.5);
        stage.client(0).spawn(&Limpet { x, y: 0.0, on: mine.get() }).unwrap();
        placed(&mut stage, &Cart::default());
        let views = [View::Point([900.0, 0.0, 0.0]), View::Entity(mine), View::Point([0.0; 3])];
        views.map(|view| {
            stage.client(1).set_view(view).unwrap();
            stage.run(0.5);
            stage.client(1).all_entities().map(|it| (it.id(), it.position())).collect::<Vec<_>>()
        })
    };
    let near = seen_with_the_mine_at(32.0);
    assert_eq!(near.each_ref().map(Vec::len), [2, 2, 3]);
    assert_eq!(near, seen_with_the_mine_at(5000.0));
}
