//! What is legal to send arrives, or its sender is told. No bystander pays for it.

use panzer::{Error, Schema};

use crate::harness::*;

/// A tank on a tight circle, which needs updates at its full rate.
fn swinging(now: f64, index: usize) -> Tank {
    let (sin, cos) = (3.0 * now as f32 + index as f32).sin_cos();
    Tank { vx: -30.0 * sin, vy: 30.0 * cos, ..tank_at(10.0 * cos + index as f32, 10.0 * sin) }
}

/// Has the server swing these tanks about.
fn swing(stage: &mut Stage, ids: &[EntityId]) {
    for (index, &id) in ids.iter().enumerate() {
        stage.server.set(id, &swinging(stage.now(), index)).unwrap();
    }
}

fn crowd(stage: &mut Stage, count: usize) -> Vec<EntityId> {
    stage.tick = Duration::from_secs(1) / 60;
    (0..count).map(|_| stage.server.spawn("lobby", &Tank::default()).unwrap()).collect()
}

#[test]
fn a_roomful_who_each_send_a_large_event_all_stay_and_all_hear() {
    let mut stage = stage(config(), 40, BROADBAND);
    stage.tick = Duration::from_millis(8);
    (0..39).for_each(|player| {
        (0..8).for_each(|_| stage.client(player).send(&long_chat(0, 4000)).unwrap())
    });
    stage.until(40.0, |stage| stage.players[39].events.len() > 39 * 8);
    assert_eq!(stage.server.stats().clients, 40);
}

#[test]
fn those_who_send_more_than_the_room_can_take_are_slowed_and_then_refused_at_the_call() {
    let mut stage = stage(config(), 10, BROADBAND);
    stage.tick = Duration::from_millis(4);
    let (mut sent, mut refused) = (0, 0);
    for _ in 0..150 {
        for player in 0..8 {
            match stage
                .client(player)
                .send(&long_chat(0, 4000))
                .and(stage.client(player).send(&long_chat(0, 4000)))
            {
                Ok(()) => sent += 1,
                Err(error) => refused += i32::from(matches!(error, Error::Limit(_))),
            }
        }
        stage.run(0.02);
    }
    stage.run(40.0);
    assert!(sent > 1000 && refused > 0, "{sent} and {refused}");
    assert_eq!(stage.server.stats().clients, 10);
    assert!(stage.players[9].events.len() > 500);
}

#[test]
fn a_level_of_some_megabytes_reaches_a_joiner_and_more_is_refused_at_the_call() {
    let mut stage = stage(config().budget_bytes_per_s(1_000_000), 2, BROADBAND);
    let joiner = To::Client(stage.client(0).id().unwrap());
    (0..1000).for_each(|number| stage.server.send(joiner, &long_chat(number, 4000)).unwrap());
    stage.until(30.0, |stage| stage.players[0].events.len() > 1000);
    assert!(stage.heard::<Chat>(0).iter().map(|chat| chat.number).eq(0..1000));

    let refusal = (0..5000).find_map(|_| stage.server.send(joiner, &long_chat(0, 4000)).err());
    assert!(matches!(refusal, Some(Error::Limit(_))));
    stage.run(1.0);
    assert_eq!(stage.server.stats().clients, 2);
}

#[test]
fn an_event_that_packs_too_large_is_refused_at_the_call() {
    let header = "typedef struct { uint8_t a:4, b:4; } cell;\ntypedef struct { cell t[16384]; } map; // @event";
    let mut stage = empty(Schema::parse(header).unwrap(), config(), 1);
    stage.join(LAN, ClientConfig::default());
    let [light, heavy] =
        [0, 255].map(|byte| stage.server.schema().decode("map", &[byte; 16384]).unwrap());
    assert!(matches!(stage.client(0).send(&heavy), Err(Error::Limit(_))));
    assert!(matches!(stage.server.send(To::Room("lobby"), &heavy), Err(Error::Limit(_))));
    stage.server.send(To::Room("lobby"), &light).unwrap();
    stage.until(1.0, |stage| matches!(stage.players[0].events.last(), Some(ClientEvent::Game(_))));
}

#[test]
fn a_large_budget_is_used_at_a_low_flush_rate() {
    let mut stage = stage(config().budget_bytes_per_s(150_000).flush_hz(20.0), 1, BROADBAND);
    let ids = crowd(&mut stage, 800);
    stage.run_with(5.0, |stage, turn| swing(stage, if turn == Turn::Server { &ids } else { &[] }));
    let used = stage.client(0).stats().down_bytes_per_s;
    assert!((135_000.0..160_000.0).contains(&used), "{used}");
}

#[test]
fn a_hail_of_far_spawns_holds_up_neither_events_nor_what_matters() {
    let mut stage = stage(config().flush_hz(20.0), 0, BROADBAND);
    stage.tick = Duration::from_millis(10);
    (0..500).for_each(|_| _ = stage.server.spawn("lobby", &Flag::default()).unwrap());
    stage.join(BROADBAND, ClientConfig::default());
    let mut bullets = std::collections::VecDeque::new();
    for tick in 0..500 {
        bullets.extend((0..20).map(|_| {
            stage.server.spawn("lobby", &Tank { vx: 9.0, ..tank_at(500.0, 0.0) }).unwrap()
        }));
        bullets
            .drain(..bullets.len().saturating_sub(2000))
            .for_each(|id| stage.server.despawn(id).unwrap());
        stage.server.send(To::Room("lobby"), &Shout { number: tick }).unwrap();
        stage.run(0.01);
    }
    assert_eq!(stage.client(0).entities::<Flag>().count(), 500);
    assert!(stage.heard::<Shout>(0).len() > 400, "{}", stage.heard::<Shout>(0).len());
}

#[test]
fn a_slow_downlink_is_mostly_used_loses_little_and_keeps_events_timely() {
    const LINK: f64 = 20_000.0;
    for (queue_ms, link, seed) in [
        (50, BROADBAND, 1),
        (250, BROADBAND, 2),
        (2000, BROADBAND, 3),
        (100, LAN, 4),
        (200, FAR, 5),
        (20, BROADBAND, 6),
    ] {
        let mut stage = seeded(config(), 1, link, seed);
        stage.players[0].line.limit_downlink(LINK, Duration::from_millis(queue_ms));
        let (ids, began) = (crowd(&mut stage, 300), stage.now());
        let (mut ticks, mut latest) = (0, 0.0f64);
        stage.run_with(40.0, |stage, turn| {
            if turn == Turn::Server {
                swing(stage, &ids);
                ticks += 1;
                if ticks % 10 == 0 {
                    stage.server.send(To::Room("lobby"), &Shout::default()).unwrap();
                }
            }
            let now = stage.now();
            for event in stage.players[0].events.drain(..) {
                match event {
                    ClientEvent::Game(event) if now > began + 5.0 => {
                        latest = latest.max(now - event.time().as_secs_f64())
                    }
                    ClientEvent::Game(_) | ClientEvent::Entered { .. } | ClientEvent::Joined => {}
                    other => panic!("{other:?}"),
                }
            }
        });
        let [sent, passed] = stage.players[0].line.downlink_bytes().map(|bytes| bytes as f64);
        let (lost, used) = (1.0 - passed / sent, passed / 40.0 / LINK);
        println!(
            "a queue of {queue_ms} ms: {lost:.3} lost, {used:.2} used, events up to {latest:.2} s late"
        );
        assert!(lost < 0.1 && used > 0.7 && latest < 1.0, "{lost} {used} {latest}");
    }
}

/// The bytes a second that a client is sent in 40 s, while there is more to say than its budget.
fn sent_per_s(link: LinkProfile, seed: u64) -> u64 {
    let mut stage = seeded(config(), 1, link, seed);
    let (ids, before) = (crowd(&mut stage, 300), stage.server.stats().bytes_out);
    stage.run_with(40.0, |stage, turn| swing(stage, if turn == Turn::Server { &ids } else { &[] }));
    (stage.server.stats().bytes_out - before) / 40
}

#[test]
fn loss_that_is_the_links_own_does_not_cut_the_budget() {
    let on_far = sent_per_s(FAR, 1);
    assert!(on_far > 55_000, "{on_far}");
    // A run of losses close together looks like a full link, so one seed says little.
    for (link, least) in [("60,5,15".parse().unwrap(), 55_000), (BAD, 50_000)] {
        let per_s = [1, 2, 3].map(|seed| sent_per_s(link, seed));
        assert!(per_s.iter().sum::<u64>() / 3 > least, "{per_s:?} on {link:?}");
    }
}

#[test]
fn a_slow_uplink_is_mostly_used_loses_little_and_keeps_events_timely() {
    const LINK: f64 = 15_000.0;
    for (queue_ms, seed) in [(50, 1), (250, 2), (2000, 3)] {
        let mut stage = seeded(config(), 1, BROADBAND, seed);
        stage.server_line.limit_downlink(LINK, Duration::from_millis(queue_ms));
        let ids: Vec<_> =
            (0..200).map(|_| stage.client(0).spawn(&Tank::default()).unwrap()).collect();
        let (began, mut latest) = (stage.now(), 0.0f64);
        stage.run_with(40.0, |stage, turn| {
            let now = stage.now();
            if turn == Turn::Player(0) {
                for (index, &id) in ids.iter().enumerate() {
                    stage.client(0).set(id, &swinging(now, index)).unwrap();
                }
                stage.client(0).send(&Order { target: (now * 1e3) as u64 }).unwrap();
            }
            for event in stage.events.drain(..).filter(|_| now > began + 10.0) {
                let ServerEvent::Game(event) = event else { panic!("{event:?}") };
                latest = latest.max(now - event.get::<Order>().unwrap().target as f64 / 1e3);
            }
        });
        let [sent, passed] = stage.server_line.downlink_bytes().map(|bytes| bytes as f64);
        let (lost, used) = (1.0 - passed / sent, passed / 40.0 / LINK);
        println!(
            "a queue of {queue_ms} ms: {lost:.3} lost, {used:.2} used, events up to {latest:.2} s late"
        );
        assert!(lost < 0.1 && used > 0.7 && latest > 0.0 && latest < 1.0, "{lost} {used} {latest}");
    }
}
