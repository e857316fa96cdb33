//! When rooms open and close, whoever has put things in them.

use panzer::Error;

use crate::camp::*;
use crate::harness::*;

/// The server's events about rooms so far.
fn history(stage: &Stage) -> Vec<String> {
    let line = |event: &ServerEvent| match event {
        ServerEvent::RoomOpened { room, .. } => Some(format!("open {room}")),
        ServerEvent::RoomClosed { room, .. } => Some(format!("close {room}")),
        ServerEvent::Joined { room, .. } => Some(format!("join {room}")),
        _ => None,
    };
    stage.events.iter().filter_map(line).collect()
}

#[test]
fn a_room_that_the_rules_furnish_closes_with_its_last_client() {
    let mut stage = camp(config().max_rooms(2), 1, LAN, 1);
    stage.events.clear();
    for room in ["a", "b", "c"] {
        stage.server.change_room(id_of(&stage, 0), room).unwrap();
        stage.server.spawn(room, &Crate::default()).unwrap();
        stage.run(0.5);
        assert_eq!(stage.client(0).entities::<Crate>().count(), 1);
    }
    let expected = ["open a", "close lobby", "join a", "open b", "close a", "join b", "open c"];
    assert_eq!(history(&stage)[..7], expected);
    assert_eq!((stage.server.stats().rooms, stage.server.stats().entities), (1, 1));
}

#[test]
fn a_room_from_before_the_first_update_stays_and_a_later_one_waits_for_the_timeout() {
    let mut stage = empty(structs::schema(), config(), 1);
    let fixture = stage.server.spawn("lobby", &Crate::default()).unwrap();
    stage.run(1.0);
    stage.server.spawn("attic", &Crate::default()).unwrap();
    let player = stage.join(LAN, ClientConfig::default());
    stage.client(player).close();
    stage.run(9.0);
    assert_eq!(stage.server.rooms().collect::<Vec<_>>(), ["attic", "lobby"]);
    stage.server.despawn(fixture).unwrap();
    stage.run(20.0);
    assert_eq!(stage.server.rooms().collect::<Vec<_>>(), ["lobby"]);
    assert_eq!(history(&stage), ["open attic", "join lobby", "close attic"]);
}

#[test]
fn a_room_stays_open_for_a_client_that_is_on_its_way_there() {
    let mut stage = camp(config(), 1, LAN, 1);
    let visitor = stage.join(LAN, ClientConfig::default().room("cave"));
    let id = placed(&mut stage, &Crate::default());
    stage.server.kick(id_of(&stage, 0), "out").unwrap();
    stage.server.change_room(id_of(&stage, visitor), "lobby").unwrap();
    stage.run(1.0);
    assert!(stage.sees::<Crate>(visitor, id).is_some());
}

#[test]
fn the_rules_spawns_obey_the_most_rooms_and_that_is_counted() {
    let mut stage = camp(config().max_rooms(2), 1, LAN, 1);
    stage.server.spawn("attic", &Crate::default()).unwrap();
    let refused = stage.server.spawn("cellar", &Crate::default());
    assert!(matches!(refused, Err(Error::Limit(text)) if text.contains("max_rooms")));
    stage.join(LAN, ClientConfig::default().room("cellar"));
    stage.client(0).change_room("cellar").unwrap();
    stage.run(0.5);
    let dropped = stage.server.stats().dropped;
    assert_eq!(["spawns", "joins", "room_changes", "steps"].map(|it| dropped[it]), [1, 1, 1, 0]);
}
