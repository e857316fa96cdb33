//! Views, filters and budgets.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use panzer::View;

use crate::harness::*;

/// Players who see 100 m, each with a tank at its x.
fn players_at(xs: &[f32]) -> (Stage, Vec<EntityId>) {
    let mut stage = stage(config().view_radius(100.0), xs.len(), BROADBAND);
    let ids = xs
        .iter()
        .enumerate()
        .map(|(player, &x)| stage.client(player).spawn(&tank_at(x, 0.0)).unwrap())
        .collect();
    stage.run(1.0);
    (stage, ids)
}

fn in_view(stage: &Stage, player: usize) -> Vec<EntityId> {
    stage.players[player].client.all_entities().map(|entity| entity.id()).collect()
}

/// The player's events since the join, one letter each.
fn history(stage: &Stage, player: usize) -> String {
    let letter = |event: &ClientEvent| match event {
        ClientEvent::Entered { .. } => '+',
        ClientEvent::Exited { .. } => '-',
        ClientEvent::Despawned { .. } => 'x',
        _ => '?',
    };
    stage.players[player].events[1..].iter().map(letter).collect()
}

#[test]
fn an_entity_that_coasts_with_no_update_enters_whole_and_exits() {
    let (mut stage, _) = players_at(&[0.0]);
    let id =
        stage.server.spawn("lobby", &Tank { vx: 50.0, ammo: 8, ..tank_at(-300.0, 0.0) }).unwrap();
    assert!(stage.until(4.3, |stage| stage.sees::<Tank>(0, id).is_some()) > 4.0);
    let tank: Tank = stage.sees(0, id).unwrap();
    assert!((tank.x - stage.server.get::<Tank>(id).unwrap().x).abs() < 0.2 && tank.ammo == 8);
    stage.run(5.0);
    assert_eq!(history(&stage, 0), "+-");
}

#[test]
fn an_entity_that_hovers_on_the_edge_does_not_flicker() {
    let (mut stage, ids) = players_at(&[100.0, 0.0]);
    stage.film(20.0, ids[0], |t| Tank {
        x: 100.0 + 4.0 * t.sin() as f32,
        vx: 4.0 * t.cos() as f32,
        ..Tank::default()
    });
    assert_eq!(history(&stage, 1), "+");
}

#[test]
fn only_those_who_knew_an_entity_hear_of_its_despawn_or_its_near_events() {
    let (mut stage, ids) = players_at(&[0.0, 90.0, 500.0]);
    stage.client(0).send(&Shout { number: 1 }).unwrap();
    stage.client(0).send(&chat(2)).unwrap();
    stage.client(0).despawn(ids[0]).unwrap();
    stage.run(0.5);
    assert_eq!([history(&stage, 1), history(&stage, 2)], ["+??x", "?"]);
    assert_eq!(stage.heard::<Chat>(2).len(), 1);
}

#[test]
fn a_view_follows_a_point_or_another_entity_and_keeps_what_is_global_or_ones_own() {
    let (mut stage, ids) = players_at(&[0.0, 1e6, -1e6]);
    let flag = stage.server.spawn("lobby", &Flag { x: 5e5, ..Flag::default() }).unwrap();
    for (view, seen) in [
        (View::Point([1e6, 50.0, 0.0]), Some(ids[1])),
        (View::Entity(ids[2]), Some(ids[2])),
        (View::Own, None),
    ] {
        stage.client(0).set_view(view).unwrap();
        stage.run(0.5);
        let mut expected: Vec<_> = [flag, ids[0]].into_iter().chain(seen).collect();
        expected.sort();
        assert_eq!(in_view(&stage, 0), expected);
    }
}

#[test]
fn height_counts_in_three_dimensions() {
    let (mut stage, ids) = players_at(&[0.0]);
    let ship_at = |z| Ship { position: [60.0, 0.0, z], ..Ship::default() };
    let [low, _high] = [70.0, 90.0].map(|z| stage.server.spawn("lobby", &ship_at(z)).unwrap());
    stage.run(0.5);
    assert_eq!(in_view(&stage, 0), [low, ids[0]]);
}

#[test]
fn what_the_filter_forbids_never_reaches_the_client() {
    let (mut stage, ids) = players_at(&[0.0, 10.0]);
    let foggy = Arc::new(AtomicBool::new(false));
    let fog = foggy.clone();
    stage
        .server
        .set_filter(move |sight| !fog.load(Ordering::Relaxed) || sight.entity().kind() != "tank");
    stage.run(0.33);

    foggy.store(true, Ordering::Relaxed);
    stage.server.set(ids[0], &Tank { hp: 1, ..Tank::default() }).unwrap();
    stage.client(0).send(&Shout { number: 1 }).unwrap();
    stage.client(0).spawn(&Tank::default()).unwrap();
    stage.run_with(1.0, |stage, _| {
        assert!(stage.sees::<Tank>(1, ids[0]).is_none_or(|tank| tank.hp == 100))
    });
    assert_eq!((history(&stage, 1).as_str(), in_view(&stage, 1)), ("+-", vec![ids[1]]));
    assert_eq!(stage.sees::<Tank>(0, ids[0]).unwrap().hp, 1);
}

#[test]
fn a_hidden_entity_is_not_given_away_by_following_it_or_by_its_last_event() {
    let (mut stage, ids) = players_at(&[1000.0, 0.0, 990.0]);
    let hidden = ids[0];
    stage.server.set_filter(move |sight| sight.entity_id() != hidden);
    stage.client(1).set_view(View::Entity(hidden)).unwrap();
    stage.run(0.5);
    assert_eq!(in_view(&stage, 1), [ids[1]]);

    stage.client(0).send(&Shout { number: 1 }).unwrap();
    stage.client(0).despawn(hidden).unwrap();
    stage.run(0.5);
    assert!(stage.heard::<Shout>(2).is_empty());
}

#[test]
fn thousands_in_view_at_the_join_arrive_nearest_first_within_the_budget() {
    let mut stage = stage(config().view_radius(5000.0).budget_bytes_per_s(30_000), 0, LAN);
    for place in 0..4000 {
        stage.server.spawn("lobby", &tank_at((place * 7919 % 4000) as f32, 0.0)).unwrap();
    }
    stage.join(BROADBAND, ClientConfig::default());
    stage.client(0).spawn(&Tank::default()).unwrap();
    let seconds = stage.until(9.0, |stage| stage.players[0].events.len() == 4001);

    let bytes = stage.client(0).traffic().bytes_in as f64;
    // The budget's bucket starts full, and QUIC's own packets come on top.
    assert!(bytes <= 30_000.0 * seconds * 1.02 + 3000.0, "{bytes} in {seconds} s");
    assert!(stage.players[0].line.largest_received() <= 1200);
    let x = |event: &ClientEvent| match event {
        ClientEvent::Entered { entity, .. } => stage.sees::<Tank>(0, *entity).unwrap().x,
        other => panic!("{other:?}"),
    };
    assert!(stage.players[0].events[1..].iter().map(x).is_sorted());
}

#[test]
fn under_pressure_far_things_degrade_first_and_nothing_starves() {
    let mut stage = stage(config().view_radius(100.0).budget_bytes_per_s(6000), 1, BROADBAND);
    stage.client(0).spawn(&Tank::default()).unwrap();
    let ids: Vec<_> =
        (0..100).map(|x| stage.server.spawn("lobby", &tank_at(x as f32, 0.0)).unwrap()).collect();
    stage.run(3.0);

    let (mut updates, mut last) = ([0; 100], [0.0; 100]);
    let (before, mut rng) = (stage.client(0).traffic().bytes_in, fastrand::Rng::with_seed(1));
    stage.run_with(10.0, |stage, turn| {
        for (x, &id) in ids.iter().enumerate().filter(|_| turn != Turn::Server) {
            stage.server.set(id, &tank_at(x as f32, rng.f32())).unwrap();
            let y = stage.client(0).newest(id).unwrap().position().unwrap()[1];
            updates[x] += usize::from(std::mem::replace(&mut last[x], y) != y);
        }
    });
    assert!(stage.client(0).traffic().bytes_in - before < 61_500);
    assert!(updates[2] > 5 * updates[98] && updates.iter().all(|&count| count >= 5), "{updates:?}");
    assert!(stage.server.clients().next().unwrap().budget_pressure() > 0.9);
}

#[test]
fn layers_and_exceptions_decide_who_sees_what() {
    let mut stage = stage(config(), 2, LAN);
    let [red, blue] = [0, 1].map(|player| stage.client(player).id().unwrap());
    stage.server.set_kind_layers("tank", 0).unwrap();
    let id = stage.server.spawn("lobby", &Tank::default()).unwrap();
    let seen_by = |stage: &mut Stage| {
        stage.run(0.3);
        [0, 1].map(|player| stage.sees::<Tank>(player, id).is_some())
    };
    assert_eq!(seen_by(&mut stage), [false, false]);

    stage.server.set_entity_layers(id, 0b10).unwrap();
    stage.server.set_client_layers(red, 0b10 | panzer::DEFAULT_LAYER).unwrap();
    assert_eq!(seen_by(&mut stage), [true, false]);

    stage.server.set_visibility(red, id, Some(false)).unwrap();
    stage.server.set_visibility(blue, id, Some(true)).unwrap();
    assert_eq!(seen_by(&mut stage), [false, true]);
    assert!(stage.server.set_kind_layers("chat", 1).is_err());
}
