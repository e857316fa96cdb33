//! Changing and listing rooms.

use std::collections::BTreeSet;

use panzer::{Error, issue_token};

use crate::camp::*;
use crate::harness::*;

fn in_room(name: &str) -> ClientConfig {
    ClientConfig::default().room(name)
}

fn ids(stage: &Stage, player: usize) -> BTreeSet<EntityId> {
    stage.players[player].client.all_entities().map(|entity| entity.id()).collect()
}

fn refusal(stage: &Stage, player: usize) -> Option<Cause> {
    stage.players[player].events.iter().rev().find_map(|event| match event {
        ClientEvent::RoomRefused { reason, .. } => Some(reason.cause()),
        _ => None,
    })
}

#[test]
fn a_client_keeps_its_id_and_leaves_no_ghost_in_either_room() {
    let mut stage = camp(config(), 2, BAD, 1);
    let resident = stage.join(BAD, in_room("cave"));
    let [_, stayer, host] =
        [0, 1, resident].map(|it| stage.client(it).spawn(&Camper::default()).unwrap());
    let (cart, me) = (stage.client(0).spawn(&Cart::default()).unwrap(), id_of(&stage, 0));
    stage.run(2.0);
    stage.events.clear();
    stage.client(0).change_room("cave").unwrap();
    let mut sent = 0;
    while stage.client(0).room() == Some("lobby") {
        stage.client(0).spawn(&Camper::default()).unwrap();
        stage.client(0).send(&Trail::default()).unwrap();
        stage.client(1).send(&Trail::default()).unwrap();
        sent += 1;
        stage.run(1.0 / 60.0);
    }
    let (heard, newcomer) =
        (stage.heard::<Trail>(0).len(), stage.client(0).spawn(&Camper::default()).unwrap());
    stage.run(4.0);

    assert_eq!([0, resident].map(|it| ids(&stage, it)), [(); 2].map(|()| [newcomer, host].into()));
    assert_eq!((ids(&stage, 1), id_of(&stage, 0)), ([stayer, cart].into(), me));
    assert_eq!([0, 1, resident].map(|it| stage.heard::<Trail>(it).len()), [heard, sent, 0]);
    assert_eq!(stage.client(0).leader(), Some(id_of(&stage, resident)));
    let steps = stage.events.iter().filter_map(|event| match event {
        ServerEvent::Leaving { room, reason, .. } => {
            Some(format!("leaving {room} {}", reason.cause().name()))
        }
        ServerEvent::Left { room, .. } => Some(format!("left {room}")),
        ServerEvent::Joined { room, .. } => Some(format!("joined {room}")),
        _ => None,
    });
    assert_eq!(steps.collect::<Vec<_>>(), ["leaving lobby moved", "left lobby", "joined cave"]);
}

#[test]
fn the_rules_move_a_client_and_give_it_an_entity_there_at_once() {
    let mut stage = camp(config().max_clients_per_room(2), 0, LAN, 1);
    let clients =
        ["a", "b", "c"].map(|room| stage.join(FAR, in_room(room))).map(|it| id_of(&stage, it));
    let gift = stage.server.spawn("cave", &Camper::default()).unwrap();
    stage.server.change_room(clients[0], "elsewhere").unwrap();
    clients[..2].iter().for_each(|&client| stage.server.change_room(client, "cave").unwrap());
    assert!(matches!(stage.server.change_room(clients[2], "cave"), Err(Error::Limit(_))));
    stage.server.transfer(gift, Some(clients[1])).unwrap();
    stage.run(2.0);
    assert_eq!(stage.server.rooms().collect::<Vec<_>>(), ["c", "cave"]);
    assert_eq!(stage.client(0).entity(gift).unwrap().owner(), Some(clients[1]));
    stage.client(1).despawn(gift).unwrap();
    assert_eq!(stage.count(0, |event| matches!(event, ClientEvent::RoomChanged { .. })), 1);
}

#[test]
fn a_client_that_spawns_wherever_it_comes_has_one_entity_however_it_is_sent_on() {
    let mut stage = camp(config(), 1, LAN, 1);
    stage.players[0].frame = Duration::from_millis(200);
    for room in ["hall", "cave"] {
        stage.server.change_room(id_of(&stage, 0), room).unwrap();
        stage.run(0.02);
    }
    stage.react(2.0, 0, |client, event| {
        if let ClientEvent::RoomChanged { .. } = event {
            client.spawn(&Camper::default()).unwrap();
        }
    });
    assert_eq!((ids(&stage, 0).len(), stage.server.entities::<Camper>("cave").count()), (1, 1));
}

#[test]
fn a_token_a_full_room_and_the_rate_each_refuse_a_change_and_the_client_stays() {
    let secret = [7; 32];
    let mut stage = camp(config().token_secret(secret).max_clients_per_room(1), 0, LAN, 1);
    for only in [Some("cell"), None] {
        let token = issue_token(&secret, "someone", only, Duration::from_secs(600)).unwrap();
        stage.join(LAN, ClientConfig::default().token(token));
    }
    stage.client(0).change_room("yard").and_then(|()| stage.client(1).change_room("cell")).unwrap();
    stage.run(1.0);
    assert_eq!([refusal(&stage, 0), refusal(&stage, 1)], [Some(Cause::Denied), Some(Cause::Full)]);
    assert_eq!(stage.server.rooms().collect::<Vec<_>>(), ["cell", "lobby"]);

    (0..40).for_each(|number| stage.client(1).change_room(&format!("r{number}")).unwrap());
    stage.run(1.0);
    assert_eq!((refusal(&stage, 1), stage.client(1).room()), (Some(Cause::Limit), Some("r15")));
    assert!(matches!(stage.client(1).change_room(""), Err(Error::Invalid(_))));
}

#[test]
fn rules_that_approve_joins_approve_changes_too() {
    let mut stage = camp(config().approve_joins(true), 0, LAN, 1);
    stage.add(LAN, ClientConfig::default().password("friend")).unwrap();
    let mut outcomes = Vec::new();
    for room in ["vault", "limbo", "cave", ""] {
        stage.rule(6.0, |server, event| {
            let ServerEvent::JoinRequest(request) = event else { return };
            assert_eq!(request.credential(), "friend");
            match request.room() {
                "vault" => server.deny(request.client(), "members only").unwrap(),
                "limbo" => {}
                _ => server.accept(request.client()).unwrap(),
            }
        });
        outcomes.push((refusal(&stage, 0), stage.client(0).room().unwrap() == "cave"));
        stage.client(0).change_room(room).ok();
    }
    let [denied, timed_out] = [Cause::Denied, Cause::TimedOut].map(Some);
    assert_eq!(outcomes, [(None, false), (denied, false), (timed_out, false), (timed_out, true)]);
}

#[test]
fn a_kick_disconnects_a_client_whose_change_of_room_waits_and_a_denial_needs_a_request() {
    let mut stage = camp(config().approve_joins(true), 0, LAN, 1);
    stage.add(LAN, ClientConfig::default()).unwrap();
    let accept_the_lobby = |server: &mut panzer::Server, event| match event {
        ServerEvent::JoinRequest(it) if it.room() == "lobby" => server.accept(it.client()).unwrap(),
        _ => {}
    };
    stage.rule(1.0, accept_the_lobby);
    let client = id_of(&stage, 0);
    assert!(matches!(stage.server.deny(client, "no"), Err(Error::NoSuchClient(_))));
    stage.client(0).change_room("cave").unwrap();
    stage.rule(1.0, accept_the_lobby);
    stage.server.kick(client, "cheating").unwrap();
    stage.run(1.0);
    assert_eq!(
        (stage.reason(0).unwrap().cause(), stage.server.stats().clients),
        (Cause::Kicked, 0)
    );
}

#[test]
fn a_client_that_is_kicked_while_moving_leaves_once() {
    let mut stage = camp(config(), 1, LAN, 1);
    stage.client(0).change_room("cave").unwrap();
    let mut leaves = Vec::new();
    stage.rule(1.0, |server, event| match event {
        ServerEvent::Leaving { client, .. } => server.kick(client, "no way out").unwrap(),
        ServerEvent::Left { reason, .. } => leaves.push(reason.cause()),
        _ => {}
    });
    assert_eq!((leaves, stage.server.stats().rooms), (vec![Cause::Kicked], 0));
}

#[test]
fn the_list_of_rooms_stays_fresh_while_it_is_read_if_the_server_gives_one() {
    for (lists, expected) in [(true, vec![("cave", 1), ("lobby", 2)]), (false, vec![])] {
        let mut stage = camp(config().list_rooms(lists), 3, BROADBAND, 1);
        assert_eq!(stage.client(0).rooms(), []);
        stage.run(1.0);
        stage.client(1).change_room("cave").unwrap();
        stage.run_with(1.5, |stage, _| _ = stage.client(0).rooms());
        let rooms = stage.client(0).rooms().iter().map(|room| (room.name.as_str(), room.clients));
        assert_eq!(rooms.collect::<Vec<_>>(), expected);
    }
}
