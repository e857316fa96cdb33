//! What users have stored with an earlier release still works.
//!
//! The files in `tests/released` are version 1 of each format. Never edit them or write them anew.

use panzer::internal::transport::relay::{Quotas, Relay};
use panzer::{Client, ClientId, Replay, Server, Status};

use self::voyage::{Buoy, Sailor, Ship, Shout};
use crate::harness::*;
use crate::restarting::Keeper;

panzer::schema!(mod voyage = "tests/released/voyage.h");

const KEY_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/server.key");
const INVITE: &str = include_str!("../released/invite.txt");
const CODE: &str = include_str!("../released/code.txt");
const TICKET: &str = include_str!("../released/voyage.ticket");
const SAVE: &[u8] = include_bytes!("../released/voyage.save");
const RECORDING: &[u8] = include_bytes!("../released/voyage.recording");
const STATE: &[u8] = include_bytes!("../released/voyage.state");
const RELAY: &str = "127.0.0.1:2811";

#[test]
fn a_released_key_file_gives_the_same_invite_and_code_and_both_join() {
    let network = panzer_sim::Network::new(1);
    let listen = |address: &str| Box::new(network.listen(address.parse().unwrap()).unwrap().0);
    let mut relay = Relay::new(listen(RELAY), Quotas::default());
    let (address, config) = ("127.0.0.1:2809", config().key_file(KEY_FILE).relay(RELAY));
    let mut server =
        Server::on_socket(listen(address), address.parse().unwrap(), game::schema(), config)
            .unwrap();
    let mut clients = [INVITE, CODE].map(|stored| {
        let target = panzer::internal::transport::Target::read(stored).unwrap();
        let (socket, place) = (network.socket(Some(LAN)).0, target.place.on_virtual_network());
        let config = ClientConfig::default().trust(target.trust);
        Client::on_socket(Box::new(socket), place, game::schema(), config).unwrap()
    });

    for frame in 1..=100 {
        network.advance_to(frame * Duration::from_millis(10));
        relay.update();
        server.update();
        if server.code().is_some() {
            clients.iter_mut().for_each(Client::update);
        }
    }
    assert_eq!(server.invite(), INVITE.trim());
    assert_eq!(server.code().as_deref(), Some(CODE.trim()));
    assert_eq!(clients.each_ref().map(Client::status), [Status::Joined, Status::Joined]);
}

const SHIP: EntityId = EntityId::new(1);
const BUOY: EntityId = EntityId::new(2);
const SAILOR: EntityId = EntityId::new(134_217_729);

/// Checks all that the voyage had at its end, through the player that comes back with the stored ticket.
fn assert_voyage_goes_on(mut stage: Stage) {
    let room = stage.server.room("lobby").unwrap();
    assert_eq!((room.max_clients, room.info["sea"].as_str()), (Some(6), "north"));
    stage.add(LAN, ClientConfig::default().ticket(TICKET)).unwrap();
    stage.run(1.0);
    let client = stage.client(0);
    assert_eq!(client.id(), Some(ClientId::new(1)));
    let (ship, sailor) = (client.get::<Ship>(SHIP).unwrap(), client.get::<Sailor>(SAILOR).unwrap());
    assert_eq!((ship.x, ship.count, &ship.cargo[..3], ship.flag), (16.0, 3, &[7, 8, 9][..], 5));
    assert_eq!((sailor.name.to_string(), sailor.pin, sailor.gold), ("Zoë".into(), 1234, 40));
    assert!(sailor.aboard == SHIP.get() && (sailor.x - 5.02).abs() < 0.01, "{sailor:?}");

    assert_eq!(client.get::<Buoy>(BUOY), None);
    let charted = stage.server.layer("charted").unwrap();
    stage.server.set_client_layers(ClientId::new(1), charted).unwrap();
    stage.run(1.0);
    assert_eq!(stage.sees(0, BUOY), Some(Buoy { x: 3.0, y: 0.0 }));
}

#[test]
fn a_released_save_and_recording_load_whole() {
    for file in [SAVE, RECORDING] {
        let mut stage = empty(voyage::schema(), config().key_file(KEY_FILE), 1);
        stage.server.load("lobby", file).unwrap();
        assert_voyage_goes_on(stage);
    }
}

#[test]
fn a_released_state_is_carried_on_from() {
    let (keeper, mut stage) = Keeper::new(voyage::schema(), config().key_file(KEY_FILE), 1);
    keeper.stop(&mut stage);
    std::fs::write(keeper.file(), STATE).unwrap();
    keeper.start(&mut stage, voyage::schema()).unwrap();
    assert_voyage_goes_on(stage);
}

#[test]
fn a_released_recording_plays() {
    let (mut replay, mut shouts) = (Replay::open(RECORDING, voyage::schema()).unwrap(), Vec::new());
    while replay.time() < replay.duration() {
        replay.update_by(Duration::from_millis(100)).unwrap();
        while let Some(event) = replay.poll_event() {
            if let ClientEvent::Game(event) = event {
                shouts.extend(event.get::<Shout>().map(|it| it.words.to_string()));
            }
        }
    }
    assert_eq!((replay.duration().as_secs_f64().round(), shouts), (35.0, vec!["land ho".into()]));
    replay.seek(Duration::from_secs(2));
    let ship = replay.get::<Ship>(SHIP).unwrap();
    assert!((ship.x - 14.0).abs() < 0.05 && ship.count == 2, "{ship:?}");
}
