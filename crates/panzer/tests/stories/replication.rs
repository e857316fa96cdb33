//! Entities and events, from their owner to everyone else.

use panzer::{Error, To};

use crate::harness::*;

#[test]
fn a_spawn_an_update_and_a_despawn_reach_the_others() {
    let mut stage = stage(config(), 2, BROADBAND);
    let tank = Tank { name: Text::new("Alice").unwrap(), ..tank_at(1.0, 2.0) };
    let id = stage.client(0).spawn(&tank).unwrap();
    stage.run(0.2);
    assert_eq!(stage.sees(1, id), Some(tank));
    assert_eq!(stage.client(1).entity(id).unwrap().owner(), stage.players[0].client.id());

    let moved = Tank { x: 1.5, ammo: -7, ..tank };
    stage.client(0).set(id, &moved).unwrap();
    stage.run(2.0);
    assert_eq!(stage.sees(1, id), Some(moved));
    assert_eq!(stage.server.get(id), Some(moved));

    stage.client(0).despawn(id).unwrap();
    stage.run(0.2);
    assert!(matches!(
        &stage.players[1].events[..],
        [ClientEvent::Joined, ClientEvent::Entered { .. }, ClientEvent::Despawned { entity, kind, .. }]
            if *entity == id && kind == "tank"
    ));
    assert_eq!(stage.players[0].events.len(), 1);
}

#[test]
fn an_entity_that_is_set_once_coasts_everywhere_without_updates() {
    let mut stage = stage(config(), 2, BROADBAND);
    let id = stage.server.spawn("lobby", &Tank { vx: 10.0, ..Tank::default() }).unwrap();
    stage.run(5.0);
    assert!((stage.server.get::<Tank>(id).unwrap().x - 50.0).abs() < 0.02);
    assert!((stage.sees::<Tank>(1, id).unwrap().x - 50.0).abs() < 0.2);
    assert_eq!(stage.client(1).newest(id).unwrap().position(), Some([0.0; 3]));
}

#[test]
fn only_the_server_writes_server_fields_and_only_the_owner_the_rest() {
    let mut stage = stage(config(), 2, BROADBAND);
    let id = stage.client(0).spawn(&Tank { hp: 9999, ..Tank::default() }).unwrap();
    stage.run(0.5);
    assert_eq!(stage.sees::<Tank>(1, id).unwrap().hp, 100);
    assert!(matches!(stage.client(1).set(id, &Tank::default()), Err(Error::NotOwner(_))));
    assert!(matches!(stage.client(1).despawn(id), Err(Error::NotOwner(_))));

    stage.film(0.5, id, |t| Tank { x: t as f32, vx: 1.0, hp: 1, ..Tank::default() });
    let tank: Tank = stage.server.get(id).unwrap();
    stage.server.set(id, &Tank { hp: 40, ..tank }).unwrap();
    stage.film(0.5, id, |t| Tank { x: 0.5 + t as f32, vx: 1.0, hp: 1, ..Tank::default() });
    assert_eq!([0, 1].map(|player| stage.sees::<Tank>(player, id).unwrap().hp), [40, 40]);
    assert_eq!(stage.count(0, |event| matches!(event, ClientEvent::Corrected { .. })), 0);
}

#[test]
fn a_transfer_beats_the_old_owners_updates_in_flight() {
    let mut stage = stage(config(), 3, FAR);
    let id = stage.client(0).spawn(&tank_at(1.0, 0.0)).unwrap();
    stage.run(1.0);
    stage.client(0).set(id, &tank_at(-50.0, 0.0)).unwrap();
    stage.run(0.02);
    stage.server.transfer(id, stage.players[1].client.id()).unwrap();
    stage.run(1.0);
    assert_eq!([0, 1, 2].map(|player| stage.sees::<Tank>(player, id).unwrap().x), [1.0; 3]);
    assert!(matches!(stage.client(0).set(id, &Tank::default()), Err(Error::NotOwner(_))));

    stage.client(1).set(id, &tank_at(7.0, 0.0)).unwrap();
    stage.client(0).close();
    stage.run(2.0);
    assert_eq!(stage.sees(2, id), Some(tank_at(7.0, 0.0)));
    assert_eq!(stage.count(2, |event| matches!(event, ClientEvent::Transferred { .. })), 1);
}

#[test]
fn reliable_events_arrive_once_and_in_order_on_a_bad_link() {
    let mut stage = stage(config(), 2, BAD);
    stage.players[0].line.duplicate(0.2);
    let long = Text::new(&"x".repeat(4000)).unwrap();
    for number in 0..300 {
        let text = if number % 50 == 0 { long } else { Text::default() };
        stage.client(0).send(&Chat { number, text }).unwrap();
        stage.run(0.01);
    }
    stage.run(15.0);
    let heard = stage.heard::<Chat>(1);
    assert_eq!(
        heard.iter().map(|chat| chat.number).collect::<Vec<_>>(),
        (0..300).collect::<Vec<_>>()
    );
    assert_eq!(heard[50].text, long);
    assert!(stage.heard::<Chat>(0).is_empty());
}

#[test]
fn unreliable_events_arrive_at_most_once() {
    let mut stage = stage(config(), 2, BAD);
    stage.players[1].line.duplicate(0.5);
    for number in 0..500 {
        stage.client(0).send(&Ping { number }).unwrap();
        stage.run(0.02);
    }
    stage.run(1.0);
    let mut numbers: Vec<u32> = stage.heard::<Ping>(1).iter().map(|ping| ping.number).collect();
    numbers.sort_unstable();
    assert!((300..500).contains(&numbers.len()), "{}", numbers.len());
    assert!(numbers.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn the_rules_see_an_event_first_and_may_drop_it() {
    let mut stage = stage(config(), 2, LAN);
    (0..4).for_each(|number| stage.client(0).send(&chat(number)).unwrap());
    stage.client(0).send(&Order { target: 5 }).unwrap();
    let mut orders = 0;
    stage.run_with(0.5, |stage, _| {
        for event in stage.events.drain(..) {
            let ServerEvent::Game(event) = event else { continue };
            orders += usize::from(event.get::<Order>().is_some());
            if event.get::<Chat>().is_some_and(|chat| chat.number % 2 == 1) {
                stage.server.drop_event(&event);
            }
        }
    });
    stage.server.send(To::Client(stage.players[1].client.id().unwrap()), &chat(9)).unwrap();
    stage.run(0.1);
    assert_eq!(stage.heard::<Chat>(1), [0, 2, 9].map(chat));
    assert_eq!((orders, stage.heard::<Order>(1).len()), (1, 0));
}

#[test]
fn a_spawn_that_the_rules_undo_is_seen_by_nobody() {
    let mut stage = stage(config(), 2, LAN);
    let id = stage.client(0).spawn(&Flag::default()).unwrap();
    stage.until(1.0, |stage| stage.server.entity(id).is_some());
    stage.server.despawn(id).unwrap();
    stage.run(0.5);
    assert!(stage.sees::<Flag>(0, id).is_none());
    assert_eq!(stage.players[1].events.len(), 1);
}

#[test]
fn an_event_follows_every_one_of_many_spawns_before_it() {
    let mut stage = stage(config(), 1, BROADBAND);
    (0..500).for_each(|_| _ = stage.server.spawn("lobby", &Tank::default()).unwrap());
    stage.server.send(To::Room("lobby"), &chat(1)).unwrap();
    stage.until(3.0, |stage| !stage.heard::<Chat>(0).is_empty());
    assert!(matches!(stage.players[0].events[501], ClientEvent::Game(_)));
}

#[test]
fn an_owner_who_is_corrected_at_every_tick_stays_and_ends_at_the_last_correction() {
    let mut stage = stage(config().budget_bytes_per_s(4000), 1, BROADBAND);
    let (id, mut ammo) = (stage.client(0).spawn(&Tank::default()).unwrap(), 0);
    stage.run(0.5);
    stage.run_with(40.0, |stage, _| {
        ammo += 1;
        stage.server.set(id, &Tank { ammo, ..Tank::default() }).unwrap();
    });
    stage.run(3.0);
    assert_eq!(stage.sees::<Tank>(0, id).unwrap().ammo, ammo);
}

#[test]
fn misuse_is_an_error_that_names_its_cause() {
    let mut stage = stage(config().max_entities_per_owner(1), 1, LAN);
    let client = stage.client(0);
    let id = client.spawn(&Tank::default()).unwrap();
    for (error, cause) in [
        (client.set(id, &tank_at(f32::NAN, 0.0)).unwrap_err(), "`tank.x` is NaN"),
        (client.set(id, &tank_at(0.0, 1e30)).unwrap_err(), "`tank.y`"),
        (client.set(id, &Cursor::default()).unwrap_err(), "is a `tank`, not a `cursor`"),
        (client.send(&Tank::default()).unwrap_err(), "`tank` is not an @event"),
        (client.spawn(&Tank::default()).unwrap_err(), "at most 1 entities"),
        (client.despawn(EntityId::new(77)).unwrap_err(), "no entity 77"),
    ] {
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn the_same_seed_gives_the_same_traffic() {
    let digest = |seed| {
        let mut stage = seated(empty(game::schema(), config(), seed), 3, BAD);
        let id = stage.client(0).spawn(&Tank::default()).unwrap();
        stage.film(3.0, id, |t| tank_at(t.sin() as f32, 0.0));
        stage.network.digest()
    };
    assert_eq!(digest(5), digest(5));
    assert_ne!(digest(5), digest(6));
}
