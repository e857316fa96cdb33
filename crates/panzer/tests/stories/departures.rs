//! A handler finds the world as it was at its event, whatever has gone since.

use panzer::{Error, Struct};

use crate::harness::*;

#[test]
fn the_rules_can_save_and_keep_what_a_leaving_client_had_however_it_goes() {
    let ways: [fn(&mut Stage); 3] = [
        |stage| stage.client(0).close(),
        |stage| stage.server.kick(stage.players[0].client.id().unwrap(), "out").unwrap(),
        |stage| stage.players[0].line.cut(true, true),
    ];
    for go in ways {
        let mut stage = stage(config(), 2, BROADBAND);
        let [kept, lost] =
            [7, 8].map(|ammo| stage.client(0).spawn(&Tank { ammo, ..Tank::default() }).unwrap());
        stage.run(0.5);
        go(&mut stage);
        let mut story = Vec::new();
        stage.rule(12.0, |server, event| match event {
            ServerEvent::Leaving { client, .. } => {
                story.push(format!(
                    "leaving with {}",
                    server.client(client).unwrap().owned().count()
                ));
                server.transfer(kept, None).unwrap();
            }
            ServerEvent::Despawned { last, .. } => {
                story.push(format!("lost {}", Tank::from_bytes(last.bytes()).unwrap().ammo));
            }
            ServerEvent::Left { client, .. } => {
                story.push(format!("left: {}", server.client(client).is_none()))
            }
            _ => {}
        });
        assert_eq!(story, ["leaving with 2", "lost 8", "left: true"]);
        assert!(stage.sees::<Tank>(1, kept).is_some() && stage.sees::<Tank>(1, lost).is_none());
    }
}

#[test]
fn a_kicked_client_is_gone_at_once_for_the_rule_that_kicked_it_but_not_for_its_earlier_events() {
    let mut stage = stage(config(), 2, LAN);
    let tank = stage.client(0).spawn(&Tank::default()).unwrap();
    (0..2).for_each(|number| stage.client(0).send(&chat(number)).unwrap());
    let mut kicks = Vec::new();
    stage.rule(0.5, |server, event| {
        let ServerEvent::Game(event) = event else { return };
        let (sender, state) = (event.sender().unwrap(), server.get::<Tank>(tank).unwrap());
        server.set(tank, &Tank { hp: 0, ..state }).unwrap();
        kicks.push(server.kick(sender, "no").is_ok());
        assert!(matches!(server.send(To::Client(sender), &chat(0)), Err(Error::NoSuchClient(_))));
        assert!(
            kicks.len() > 1 || (server.client(sender).is_none() && server.entity(tank).is_none())
        );
    });
    assert_eq!(kicks, [true, false]);
    assert!(stage.heard::<Chat>(1).is_empty() && stage.reason(1).is_none());
}

#[test]
fn a_client_that_is_kicked_as_it_joins_can_still_handle_its_join() {
    let mut stage = stage(config(), 0, LAN);
    stage.add(LAN, ClientConfig::default()).unwrap();
    stage.players[0].frame = Duration::from_millis(100);
    let (mut spawned, mut events) = (None, Vec::new());
    while let Some(turn) = stage.next_turn(3.0) {
        match turn {
            Turn::Server => stage.play(turn),
            Turn::Player(_) => stage.client(0).update(),
        }
        for client in stage.server.clients().map(|client| client.id()).collect::<Vec<_>>() {
            stage.server.kick(client, "banned").unwrap();
        }
        while let Some(event) = stage.client(0).poll_event() {
            if matches!(event, ClientEvent::Joined) {
                spawned = Some(stage.client(0).spawn(&Tank::default()).is_ok());
            }
            events.push(event);
        }
    }
    assert_eq!((spawned, stage.client(0).all_entities().count()), (Some(true), 0));
    use ClientEvent::{Disconnected, Joined, Leader};
    assert!(matches!(events[..], [Joined, Leader { .. }, Disconnected(_)]), "{events:?}");
}

#[test]
fn an_entity_that_comes_and_goes_in_one_frame_can_be_read_at_each_event() {
    let mut stage = stage(config(), 2, LAN);
    let id = stage.client(0).spawn(&Tank { ammo: 1, ..Tank::default() }).unwrap();
    stage.client(0).send(&chat(0)).unwrap();
    stage.client(0).set(id, &Tank { ammo: 2, ..Tank::default() }).unwrap();
    stage.client(0).despawn(id).unwrap();
    let mut found = Vec::new();
    stage.react(0.5, 1, |client, event| match event {
        ClientEvent::Despawned { last, .. } => {
            found.push(Tank::from_bytes(last.bytes()).ok().map(|it| it.ammo))
        }
        _ => found.push(client.get::<Tank>(id).map(|tank| tank.ammo)),
    });
    assert_eq!((found, stage.client(1).all_entities().count()), (vec![Some(2); 3], 0));
}

#[test]
fn a_room_that_closes_before_the_rules_have_furnished_it_does_not_stay() {
    let mut stage = stage(config().approve_joins(true), 0, LAN);
    stage.add(LAN, ClientConfig::default().room("a")).unwrap();
    stage.rule(3.0, |server, event| match event {
        ServerEvent::JoinRequest(request) => {
            server.accept(request.client()).and(server.kick(request.client(), "bye")).unwrap();
        }
        ServerEvent::RoomOpened { room, .. } | ServerEvent::Left { room, .. } => {
            server.spawn(&room, &Flag::default()).unwrap();
        }
        _ => {}
    });
    let stats = stage.server.stats();
    assert_eq!((stats.joins, stats.rooms, stats.entities), (1, 0, 0));
}

#[test]
fn clients_come_and_go_on_a_server_that_never_polls() {
    let mut stage = stage(config(), 2, LAN);
    let id = stage.client(0).spawn(&Tank::default()).unwrap();
    stage.run(0.2);
    stage.client(0).close();
    let end = stage.now() + 0.2;
    while let Some(turn) = stage.next_turn(end) {
        if turn == Turn::Server { stage.server.update() } else { stage.play(turn) }
    }
    assert!(stage.server.stats().clients == 1 && stage.sees::<Tank>(1, id).is_none());
}

#[test]
fn a_thing_is_passed_from_one_leaver_to_the_next_until_someone_stays() {
    let mut stage = stage(config(), 3, LAN);
    let ball = stage.client(0).spawn(&Tank::default()).unwrap();
    stage.run(0.5);
    (0..2).for_each(|player| {
        stage.server.kick(stage.players[player].client.id().unwrap(), "out").unwrap()
    });
    stage.rule(1.0, |server, event| {
        let ServerEvent::Leaving { client, .. } = event else { return };
        let heir = server.clients().map(|it| it.id()).filter(|&other| other != client).min();
        server.transfer(ball, heir).unwrap();
    });
    assert_eq!(stage.server.entity(ball).unwrap().owner(), stage.players[2].client.id());
}

#[test]
fn a_moving_entity_ends_where_its_owner_last_had_it_on_every_screen() {
    let mut stage = stage(config(), 2, FAR);
    stage.client(1).set_smoothing("tank", panzer::Smoothing::Adaptive).unwrap();
    let id = stage.client(0).spawn(&Tank { vx: 100.0, ..Tank::default() }).unwrap();
    stage.run(1.0);
    let x = stage.sees::<Tank>(0, id).unwrap().x;
    stage.client(0).despawn(id).unwrap();
    stage.run(1.0);
    let Some(ClientEvent::Despawned { last: seen, .. }) = stage.players[1].events.last() else {
        panic!("it lives")
    };
    let Some(ServerEvent::Despawned { last: ruled, .. }) = stage.events.last() else {
        panic!("it lives")
    };
    assert!(
        [seen, ruled]
            .iter()
            .all(|last| (Tank::from_bytes(last.bytes()).unwrap().x - x).abs() < 0.05),
        "{x} {seen:?} {ruled:?}"
    );
}
