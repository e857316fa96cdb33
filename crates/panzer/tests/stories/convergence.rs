//! Whatever happens, once it stops happening everyone agrees.

use std::time::Duration;

use panzer::{ClientId, EntityRef};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::harness::*;

const PLAYERS: usize = 4;

/// A tank at rest, on values that the wire holds exactly.
pub fn any_tank(rng: &mut fastrand::Rng) -> Tank {
    let name = Text::new(&"n".repeat(rng.usize(..=16))).unwrap();
    Tank { ammo: rng.i32(0..3), name, ..tank_at(rng.i8(-60..60).into(), rng.i8(-60..60).into()) }
}

/// One random act. Many are refused, as a race would have them be.
pub fn act(stage: &mut Stage, rng: &mut fastrand::Rng) {
    let (player, tank) = (rng.usize(..stage.players.len()), any_tank(rng));
    let client = &stage.players[player].client;
    let own = rng.choice(
        client
            .all_entities()
            .filter(|entity| entity.owner() == client.id())
            .map(|entity| entity.id())
            .collect::<Vec<_>>(),
    );
    let any = rng
        .choice(stage.server.all_entities("lobby").map(|entity| entity.id()).collect::<Vec<_>>());
    let (heir, crowded) = (client.id().filter(|_| rng.bool()), stage.server.stats().entities > 24);
    let outcome = match (rng.u8(..12), own, any) {
        (0, ..) if !crowded => stage.client(player).spawn(&tank).map(drop),
        (1, ..) if !crowded => stage.server.spawn("lobby", &tank).map(drop),
        (2, Some(id), _) => stage.client(player).despawn(id),
        (3, _, Some(id)) => stage.server.despawn(id),
        (4, _, Some(id)) => stage.server.set(id, &Tank { hp: rng.u16(..), ..tank }),
        (5 | 6, _, Some(id)) => stage.server.transfer(id, heir),
        (_, Some(id), _) => stage.client(player).set(id, &tank),
        _ => Ok(()),
    };
    assert!(
        matches!(outcome, Ok(()) | Err(panzer::Error::NotJoined | panzer::Error::NoSuchClient(_))),
        "{outcome:?}"
    );
}

/// Checks that a player has what the server says that it sees, owners and all.
pub fn assert_agrees(stage: &Stage, player: usize) {
    let summary = |entity: EntityRef| -> (EntityId, Option<ClientId>, Tank) {
        (entity.id(), entity.owner(), entity.get().unwrap())
    };
    let client = &stage.players[player].client;
    let seat = stage
        .server
        .client(client.id().unwrap_or_else(|| {
            panic!("it is out at {:.0} s: {:?}", stage.now(), stage.reason(player))
        }))
        .unwrap();
    let mut expected: Vec<_> =
        seat.in_view().map(|id| summary(stage.server.entity(id).unwrap())).collect();
    expected.sort_by_key(|entity| entity.0);
    assert_eq!(client.all_entities().map(summary).collect::<Vec<_>>(), expected);

    for entity in stage.server.all_entities("lobby") {
        let distance =
            |[x, y, _]: [f64; 3]| entity.position().map(|at| (at[0] - x).hypot(at[1] - y));
        let near = stage
            .server
            .view_radius()
            .is_none_or(|radius| seat.view_centre().and_then(distance).is_some_and(|d| d < radius));
        assert!(client.entity(entity.id()).is_some() || !(near || entity.owner() == client.id()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, failure_persistence: None, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, ..Default::default() })]

    #[test]
    fn state_converges_after_any_loss_reordering_or_duplication(
        seed: u64, rtt_ms in 0..400u64, jitter_ms in 0..100u64, loss in 0.0..0.3, limited_view: bool,
    ) {
        let config = if limited_view { config().view_radius(50.0) } else { config() };
        let (mut stage, mut rng) = (seeded(config, PLAYERS, LAN, seed), fastrand::Rng::with_seed(seed));
        stage.tick = Duration::from_millis(4);
        let link = LinkProfile::new(Duration::from_millis(rtt_ms), Duration::from_millis(jitter_ms), loss).unwrap();
        for player in &stage.players {
            player.line.set_link(link);
            player.line.duplicate(0.2);
        }
        for _ in 0..400 {
            act(&mut stage, &mut rng);
            if rng.u8(..20) == 0 {
                stage.players.iter().for_each(|player| player.line.cut(rng.u8(..6) == 0, rng.u8(..6) == 0));
            }
            stage.run(rng.f64() * 0.03);
        }
        for player in &stage.players {
            player.line.cut(false, false);
            player.line.set_link(BROADBAND);
        }
        stage.run(20.0);
        (0..PLAYERS).for_each(|player| assert_agrees(&stage, player));
    }
}
