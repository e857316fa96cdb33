//! Entities that are taken, given back and left behind, and the room's leader.

use panzer::Error;

use crate::camp::*;
use crate::harness::*;

#[test]
fn a_take_counts_at_once_and_keeps_what_is_written_before_the_grant() {
    let mut stage = camp(config(), 2, FAR, 1);
    let id = placed(&mut stage, &Crate { x: 5.0, code: 77, ..Crate::default() });
    assert!(stage.client(0).take(id).unwrap());
    edit(&mut stage, 0, id, |it: &mut Crate| (it.x, it.dents) = (6.0, 1));
    stage.run_with(2.0, |stage, _| assert_eq!(stage.sees::<Crate>(0, id).unwrap().x, 6.0));

    assert_eq!(owner(&stage, id), Some(id_of(&stage, 0)));
    let truth = Crate { x: 6.0, dents: 1, code: 77, ..Crate::default() };
    assert_eq!([stage.server.get(id), stage.sees(0, id)], [Some(truth); 2]);
    assert_eq!(stage.sees(1, id), Some(Crate { code: 0, ..truth }));
    assert_eq!(stage.count(0, |event| matches!(event, ClientEvent::Transferred { .. })), 1);
    assert_eq!(stage.server.stats().refused_writes, 0);
}

#[test]
fn of_two_who_take_at_once_one_is_refused_and_sees_it_fade_back() {
    let mut stage = camp(config(), 2, FAR, 1);
    stage.tick = Duration::from_millis(50);
    let id = placed(&mut stage, &Crate::default());
    for player in 0..2 {
        stage.client(player).take(id).unwrap();
        edit(&mut stage, player, id, |it: &mut Crate| it.x = [-0.5, 0.5][player]);
    }
    let mut paths = [Vec::new(), Vec::new()];
    stage.run_with(2.0, |stage, turn| {
        if let Turn::Player(player) = turn {
            paths[player].push((stage.now(), stage.sees::<Crate>(player, id).unwrap()));
        }
    });
    let winner = usize::from(owner(&stage, id) == Some(id_of(&stage, 1)));
    assert_eq!([refusals(&stage, winner), refusals(&stage, 1 - winner)], [0, 1]);
    assert_eq!(stage.sees::<Crate>(0, id), stage.sees(1, id));
    assert!(largest(rates(&paths[1 - winner], |it| it.x)) < 20.0);
    let asked =
        stage.events.iter().filter(|event| matches!(event, ServerEvent::TakeRequest { .. }));
    assert_eq!(asked.count(), 1);
}

#[test]
fn only_what_may_be_stolen_is_taken_from_its_holder() {
    let mut stage = camp(config(), 3, BROADBAND, 1);
    let (held, ball) =
        (placed(&mut stage, &Crate::default()), placed(&mut stage, &Ball::default()));
    [held, ball].into_iter().for_each(|id| _ = stage.client(0).take(id).unwrap());
    stage.run(1.0);
    assert!(!stage.client(1).take(held).unwrap());
    assert!(stage.client(1).take(ball).unwrap() && stage.client(2).take(ball).unwrap());
    stage.run(1.0);
    assert_eq!(owner(&stage, held), Some(id_of(&stage, 0)));
    assert_ne!(owner(&stage, ball), Some(id_of(&stage, 0)));
    assert_eq!(refusals(&stage, 1) + refusals(&stage, 2), 2);

    let camper = placed(&mut stage, &Camper::default());
    assert!(
        matches!(stage.client(0).take(camper), Err(Error::Invalid(text)) if text.contains("@shared"))
    );
    assert!(matches!(stage.client(1).release(held), Err(Error::NotOwner(_))));
}

#[test]
fn a_take_a_write_and_a_release_or_a_despawn_in_one_frame_all_count() {
    let mut stage = camp(config(), 2, BAD, 1);
    let (thrown, coin) =
        (placed(&mut stage, &Crate::default()), placed(&mut stage, &Ball::default()));
    stage.client(0).take(thrown).unwrap();
    edit(&mut stage, 0, thrown, |it: &mut Crate| (it.x, it.count, it.loot[0]) = (3.0, 1, 9));
    stage.client(0).release(thrown).unwrap();
    stage.client(0).take(coin).and_then(|_| stage.client(0).despawn(coin)).unwrap();
    stage.run(3.0);
    assert_eq!(owner(&stage, thrown), None);
    for seen in [stage.server.get::<Crate>(thrown), stage.sees(0, thrown), stage.sees(1, thrown)] {
        assert_eq!(seen.map(|it| (it.x, it.loot[0])), Some((3.0, 9)));
    }
    assert!(stage.server.entity(coin).is_none() && stage.sees::<Ball>(1, coin).is_none());
}

#[test]
fn the_rules_refuse_a_take_or_write_to_what_is_taken() {
    let mut stage = camp(config(), 2, BROADBAND, 1);
    stage.tick = Duration::from_millis(100);
    let (id, barred) = (placed(&mut stage, &Crate::default()), id_of(&stage, 0));
    for player in 0..2 {
        stage.client(player).take(id).unwrap();
        edit(&mut stage, player, id, |it: &mut Crate| it.dents = 1 + player as u16);
    }
    stage.rule(2.0, |server, event| match event {
        ServerEvent::TakeRequest { entity, client, .. } if client == barred => {
            server.refuse_take(entity, client)
        }
        ServerEvent::TakeRequest { .. } => {
            server.set(id, &Crate { paint: 4, ..server.get(id).unwrap() }).unwrap()
        }
        _ => {}
    });
    assert_eq!((owner(&stage, id), refusals(&stage, 0)), (Some(id_of(&stage, 1)), 1));
    assert_eq!(stage.sees(0, id), Some(Crate { dents: 2, paint: 4, ..Crate::default() }));
}

#[test]
fn an_owner_that_releases_and_takes_in_one_frame_keeps_the_entity_and_all_its_edits() {
    let mut stage = camp(config(), 1, FAR, 1);
    let id = placed(&mut stage, &Crate::default());
    stage.client(0).take(id).unwrap();
    stage.run(1.0);
    stage.client(0).release(id).and_then(|()| stage.client(0).take(id)).unwrap();
    for count in 1..=12 {
        edit(&mut stage, 0, id, |it: &mut Crate| {
            (it.count, it.loot[count as usize - 1]) = (count, 7)
        });
        stage.rule(0.07, |server, event| {
            if let ServerEvent::TakeRequest { entity, client, .. } = event {
                server.refuse_take(entity, client);
            }
        });
    }
    stage.run(1.0);
    assert_eq!((owner(&stage, id), refusals(&stage, 0)), (Some(id_of(&stage, 0)), 0));
    assert_eq!(stage.server.get::<Crate>(id).map(|it| it.loot), Some([7; 12]));
}

#[test]
fn what_is_written_to_a_simulated_entity_as_it_is_taken_reaches_the_others() {
    let mut stage = camp(config(), 2, FAR, 1);
    (0..2).for_each(|player| stage.client(player).simulate(|_: &mut Sack, _| {}).unwrap());
    let (id, lifted) =
        (placed(&mut stage, &Sack::default()), Sack { x: 0.0, y: 1.0, carried: true });
    stage.client(0).take(id).and_then(|_| stage.client(0).set(id, &lifted)).unwrap();
    let took = stage.until(1.0, |stage| stage.server.get(id) == Some(lifted));
    stage.run(2.0);
    assert!(took < 0.25 && [stage.sees(0, id), stage.sees(1, id)] == [Some(lifted); 2], "{took}");
}

fn put_in(stage: &mut Stage, player: usize, id: EntityId, what: u16) {
    stage.client(player).take(id).unwrap();
    edit(stage, player, id, |it: &mut Crate| {
        (it.loot[usize::from(it.count)], it.count) = (what, it.count + 1)
    });
    stage.client(player).release(id).unwrap();
}

#[test]
fn one_who_takes_what_has_changed_hands_behind_its_back_is_refused_and_undoes_nothing() {
    for gap in [0.0, 0.02, 0.05, 0.1] {
        let mut stage = camp(config(), 2, FAR, 1);
        let id = placed(&mut stage, &Crate::default());
        put_in(&mut stage, 0, id, 1);
        stage.run(0.02);
        put_in(&mut stage, 0, id, 2);
        stage.run(0.02 + gap);
        let knew = stage.client(1).entity(id).unwrap().owner().is_some();
        if !knew {
            put_in(&mut stage, 1, id, 3);
        }
        stage.run(2.0);
        let grants = |player| grants(&stage, player);
        let truth: Crate = stage.server.get(id).unwrap();
        assert_eq!((grants(0), grants(1) + refusals(&stage, 1)), (2, usize::from(!knew)), "{gap}");
        assert_eq!(truth.loot[..truth.count.into()], [1, 2, 3][..2 + grants(1)], "{gap}");
    }
}

#[test]
fn the_rules_list_is_merged_with_one_that_was_written_before_the_grant() {
    let mut stage = camp(config(), 2, FAR, 1);
    let id = placed(&mut stage, &Crate::default());
    let theirs = Crate { count: 2, ..Crate::default() };
    stage.client(0).take(id).unwrap();
    edit(&mut stage, 0, id, |it: &mut Crate| it.count = 1);
    stage.rule(2.0, |server, event| {
        if let ServerEvent::TakeRequest { .. } = event {
            server.set(id, &theirs).unwrap();
        }
    });
    let both = Crate { count: 3, ..theirs };
    assert_eq!([stage.server.get(id), stage.sees(0, id), stage.sees(1, id)], [Some(both); 3]);
    assert_eq!(stage.count(0, |event| matches!(event, ClientEvent::Corrected { .. })), 1);
}

#[test]
fn a_taken_crate_never_becomes_the_centre_of_a_view() {
    let mut stage = camp(config().view_radius(10.0), 1, LAN, 1);
    let first = stage.client(0).spawn(&Camper::default()).unwrap();
    let id = placed(&mut stage, &Crate { x: 5.0, ..Crate::default() });
    stage.client(0).take(id).and_then(|_| stage.client(0).despawn(first)).unwrap();
    stage.client(0).spawn(&Camper { x: -100.0, ..Camper::default() }).unwrap();
    stage.run(1.0);
    assert_eq!(stage.server.clients().next().unwrap().view_centre(), Some([-100.0, 0.0, 0.0]));
}

#[test]
fn what_is_persistent_stops_and_stays_for_as_long_as_its_room() {
    let mut stage = camp(config(), 3, BROADBAND, 1);
    let carts =
        [0, 1].map(|it| stage.client(it).spawn(&Cart { vx: 1.0, ..Cart::default() }).unwrap());
    stage.run(1.0);
    stage.client(0).close();
    stage.server.kick(id_of(&stage, 1), "out").unwrap();
    assert_eq!(
        (stage.server.stats().entities, stage.server.entities::<Cart>("lobby").count()),
        (2, 2)
    );
    stage.run(3.0);
    for id in carts {
        let seen = stage.sees::<Cart>(2, id).unwrap();
        assert!(
            owner(&stage, id).is_none() && seen.vx == 0.0 && (seen.x - 1.0).abs() < 0.2,
            "{seen:?}"
        );
    }
    stage.client(2).close();
    stage.run(1.0);
    assert_eq!((stage.server.stats().rooms, stage.server.stats().entities), (0, 0));
}

#[test]
fn what_is_left_behind_is_limited() {
    let limits = config().max_entities_per_owner(2).max_persistent_per_room(3);
    let mut stage = empty(structs::schema(), limits, 1);
    stage.server.spawn("lobby", &Camper::default()).unwrap();
    for _ in 0..3 {
        let player = stage.join(LAN, ClientConfig::default());
        (0..2).for_each(|_| _ = stage.client(player).spawn(&Cart::default()).unwrap());
        stage.run(0.5);
        stage.client(player).close();
        stage.run(0.5);
    }
    assert_eq!([0, 1, 2].map(|player| refusals(&stage, player)), [0, 1, 2]);
    assert_eq!(stage.server.entities::<Cart>("lobby").count(), 3);
}

#[test]
fn takes_beyond_their_rate_are_refused() {
    let mut stage = camp(config(), 1, LAN, 1);
    let ids: Vec<_> =
        (0..1000).map(|_| stage.server.spawn("lobby", &Ball::default()).unwrap()).collect();
    stage.run(2.0);
    ids.iter().for_each(|&id| _ = stage.client(0).take(id).unwrap());
    stage.run(4.0);
    let held = ids.iter().filter(|&&id| owner(&stage, id).is_some()).count();
    assert!((850..1000).contains(&held) && held + refusals(&stage, 0) == 1000, "{held}");
}

#[test]
fn the_longest_standing_client_leads() {
    let mut stage = camp(config(), 0, LAN, 1);
    let ids = [0, 1, 2].map(|_| {
        let player = stage.join(BROADBAND, ClientConfig::default());
        assert_eq!(stage.client(player).leader(), Some(id_of(&stage, 0)));
        id_of(&stage, player)
    });
    stage.server.kick(ids[0], "out").unwrap();
    assert_eq!(stage.server.leader("lobby"), Some(ids[1]));
    let mut told = Vec::new();
    stage.react(1.0, 2, |_, event| {
        if let ClientEvent::Leader { client, .. } = event {
            told.push(client);
        }
    });
    assert_eq!(told, [ids[1]]);
    assert_eq!((stage.client(0).leader(), stage.server.leader("nowhere")), (None, None));
}
