//! Predicted spawns: `refused`, `@lifetime` and `@server`.

use crate::arcade::*;
use crate::harness::*;
use crate::stalls::stall;

fn refusals(stage: &Stage) -> usize {
    stage.count(0, |event| matches!(event, ClientEvent::Refused { .. }))
}

fn bullet() -> Bullet {
    Bullet { vx: 20.0, ..Bullet::default() }
}

#[test]
fn a_spawn_that_the_rules_undo_is_refused_and_nobody_else_sees_it() {
    let mut stage = bare(config(), 2, FAR, 1);
    let [first, second] = [(); 2].map(|()| stage.client(0).spawn(&bullet()).unwrap());
    stage.rule(1.0, |server, event| {
        if matches!(event, ServerEvent::Spawned { entity, .. } if entity == second) {
            server.despawn(second).unwrap();
        }
    });
    assert!(stage.sees::<Bullet>(0, second).is_none());
    assert_eq!(stage.count(1, |event| matches!(event, ClientEvent::Entered { .. })), 1);

    stage.server.despawn(first).unwrap();
    stage.run(0.5);
    assert_eq!(refusals(&stage), 1, "one that was seen is only despawned");
}

#[test]
fn bullets_end_at_one_instant_on_every_screen_and_free_their_places() {
    let mut stage = bare(config().max_entities_per_owner(30), 2, FAR, 1);
    let (id, began) = (stage.client(0).spawn(&bullet()).unwrap(), stage.now());
    stage.run(1.0);
    let late = stage.join(FAR, ClientConfig::default());
    stage.run(began + 1.96 - stage.now());
    stage.players.iter().for_each(|player| player.line.cut(true, true));
    assert!((0..=late).all(|player| stage.sees::<Bullet>(player, id).is_some()));
    stage.run(0.08);
    assert!((0..=late).all(|player| stage.sees::<Bullet>(player, id).is_none()));
    assert!(stage.server.get::<Bullet>(id).is_none());

    stage.players.iter().for_each(|player| player.line.cut(false, false));
    for _ in 0..100 {
        stage.client(0).spawn(&bullet()).unwrap();
        stage.run(0.1);
    }
    stage.run(3.0);
    assert_eq!(stage.count(1, |event| matches!(event, ClientEvent::Despawned { .. })), 101);
    assert_eq!((refusals(&stage), stage.server.stats().entities), (0, 0));
}

#[test]
fn a_bullet_of_a_long_frame_starts_at_its_muzzle_and_lives_its_life() {
    for (seconds, way) in [0.4, 3.0].into_iter().flat_map(|it| (0..8).map(move |way| (it, way))) {
        let (by_rules, stalls_first, is_written) = (way & 1 != 0, way & 2 != 0, way & 4 != 0);
        let mut stage = bare(config(), 2, LAN, 1);
        let [before, after] = if stalls_first { [seconds, 0.0] } else { [0.0, seconds] };
        stall(&mut stage, by_rules, before);
        let id = match by_rules {
            true => stage.server.spawn("lobby", &bullet()).unwrap(),
            false => stage.client(0).spawn(&bullet()).unwrap(),
        };
        let rising = Bullet { vy: 1.0, ..bullet() };
        match by_rules {
            _ if !is_written => {}
            true => stage.server.set(id, &rising).unwrap(),
            false => stage.client(0).set(id, &rising).unwrap(),
        }
        stall(&mut stage, by_rules, after);

        stage.run(0.1);
        let places = |stage: &Stage| {
            [stage.sees::<Bullet>(0, id), stage.sees(1, id), stage.server.get(id)]
                .map(|it| it.map(|it| it.x))
        };
        let are_within = |stage: &Stage, range: std::ops::Range<f32>| {
            places(stage).iter().all(|x| x.is_some_and(|x| range.contains(&x)))
        };
        // After the server's stall, screens are still catching up.
        assert!(are_within(&stage, 0.0..4.5), "{seconds} s, way {way}: {:?}", places(&stage));
        stage.run(1.7);
        assert!(are_within(&stage, 35.0..38.5), "{seconds} s, way {way}: {:?}", places(&stage));
        stage.run(0.3);
        assert_eq!(places(&stage), [None; 3], "{seconds} s, way {way}");
    }
}

#[test]
fn a_bullet_that_has_just_ended_is_still_there_as_the_shooter_saw_it() {
    let mut stage = bare(config(), 1, FAR, 1);
    let id = stage.client(0).spawn(&bullet()).unwrap();
    stage.run(1.97);
    let drawn = stage.sees::<Bullet>(0, id).unwrap();
    stage.client(0).send(&Shot::default()).unwrap();
    let shot = next_shot(&mut stage);
    assert!(stage.server.get::<Bullet>(id).is_none());
    let seen = stage.server.as_seen(&shot, id).unwrap().get::<Bullet>().unwrap();
    assert!((seen.x - drawn.x).abs() < 0.05, "{seen:?} {drawn:?}");
}

#[test]
fn a_point_blank_bullet_is_there_as_the_shooter_saw_it() {
    let mut stage = bare(config(), 1, FAR, 1);
    let id = stage.client(0).spawn(&Bullet { x: 3.0, ..bullet() }).unwrap();
    stage.client(0).send(&Shot::default()).unwrap();
    stage.client(0).despawn(id).unwrap();
    let mut seen = None;
    stage.rule(1.0, |server, event| {
        if let ServerEvent::Game(shot) = event {
            seen = server.as_seen(&shot, id).and_then(|it| it.get::<Bullet>());
        }
    });
    assert!(seen.is_some_and(|it| (it.x - 3.0).abs() < 0.05), "{seen:?}");
}

#[test]
fn only_the_server_makes_its_own_kinds_and_may_give_them_a_driver() {
    let mut stage = bare(config(), 2, LAN, 1);
    let errors = [
        stage.client(0).spawn(&Raft::default()).unwrap_err(),
        stage.client(0).send(&Verdict::default()).unwrap_err(),
    ];
    assert!(errors.iter().all(|error| error.to_string().contains("@server")), "{errors:?}");

    let (id, driver) =
        (stage.server.spawn("lobby", &Raft::default()).unwrap(), stage.client(0).id());
    stage.server.transfer(id, driver).unwrap();
    stage.server.send(To::Room("lobby"), &Verdict { winner: 1 }).unwrap();
    stage.run(0.5);
    edit(&mut stage, 0, id, |it: &mut Raft| it.x = 4.0);
    stage.run(1.0);
    assert_eq!(stage.sees::<Raft>(1, id).unwrap().x, 4.0);
    assert_eq!(stage.heard::<Verdict>(1).len(), 1);
}

#[test]
fn a_spawn_has_the_time_at_which_it_was_made_however_late_it_comes() {
    let mut stage = bare(config(), 1, BAD, 1);
    let mut made = Vec::new();
    for _ in 0..40 {
        stage.client(0).spawn(&Bullet::default()).unwrap();
        made.push(stage.client(0).server_time().as_secs_f64());
        stage.run(0.1);
    }
    stage.run(2.0);
    let told = stage.events.iter().filter_map(|event| match event {
        ServerEvent::Spawned { time, .. } => Some(time.as_secs_f64()),
        _ => None,
    });
    let errors: Vec<_> = told.zip(made).map(|(told, made)| told - made).collect();
    assert!(errors.len() == 40 && largest(errors) < 0.02);
}

#[test]
fn a_hit_that_was_made_while_its_bullet_lived_finds_the_bullet_once() {
    let mut stage = bare(config(), 1, FAR, 1);
    let id = stage.client(0).spawn(&Bullet::default()).unwrap();
    stage.run(1.96);
    for _ in 0..2 {
        stage.client(0).send(&Shot { target: id.get() }).unwrap();
    }
    let mut verdicts = Vec::new();
    stage.rule(1.0, |server, event| match event {
        ServerEvent::Game(event) => {
            let is_senders = server.entity(id).is_some_and(|it| it.owner() == event.sender());
            let was_seen = server.as_seen(&event, id).is_some();
            verdicts.push(is_senders && was_seen && server.despawn(id).is_ok());
        }
        ServerEvent::Despawned { .. } => {
            assert!(verdicts.is_empty() && server.entity(id).is_none())
        }
        _ => {}
    });
    assert_eq!(verdicts, [true, false]);
}

#[test]
fn whatever_enters_a_view_is_there_for_a_frame() {
    let mut stage = bare(config(), 2, BAD, 1);
    let (mut spawned, mut drawn) = (Vec::new(), std::collections::BTreeSet::new());
    for round in 0..33 {
        if round < 30 {
            let brief = stage.client(0).spawn(&Dancer::default()).unwrap();
            stage.client(0).despawn(brief).unwrap();
            spawned.extend([brief, stage.client(0).spawn(&Swing::default()).unwrap()]);
        }
        stage.run_with(0.4, |stage, _| {
            drawn.extend(stage.client(1).all_entities().map(|it| it.id()))
        });
    }
    assert_eq!(Vec::from_iter(drawn), spawned);
    assert_eq!(stage.client(1).all_entities().count(), 0);
}
