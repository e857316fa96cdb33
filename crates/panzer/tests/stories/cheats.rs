//! What a client that ignores its own library's checks still cannot do to the authority.

use panzer::{Error, Schema};

use crate::harness::*;
use crate::rogue::{Rogue, varints};

const HEADER: &str = "
    // @entity @simulated 60 @authoritative @shared
    typedef struct { uint8_t fuel; /* @carried @range 0 255 @default 10 */ bool go; /* @input */ } car;";

/// A spawn of a car with this much fuel, not going, and with no script.
fn spawn_car(rogue: &mut Rogue, serial: u64, fuel: u8) {
    rogue.send_message(&[varints(&[1, rogue.entity(serial), 0, 0]), vec![fuel, 0]].concat());
}

fn garage(config: ServerConfig, players: usize) -> Stage {
    seated(empty(Schema::parse(HEADER).unwrap(), config, 1), players, LAN)
}

fn car(stage: &Stage) -> panzer::Record {
    stage.server.schema().record("car").unwrap()
}

#[test]
fn an_authoritative_spawn_starts_with_the_default_of_each_carried_field() {
    let mut stage = garage(config(), 1);
    let mut rogue = Rogue::join(&mut stage);
    spawn_car(&mut rogue, 1, 200);
    let mut full = car(&stage);
    let id = stage.client(0).spawn(full.set("fuel", 200).unwrap()).unwrap();
    assert_eq!(stage.client(0).entity(id).unwrap().bytes(), [10, 0]);
    rogue.run(&mut stage, 0.2);
    let cars: Vec<_> = stage.server.all_entities("lobby").map(|it| it.bytes().to_vec()).collect();
    assert_eq!(cars, [[10, 0]; 2]);
}

#[test]
fn a_client_has_sixteen_entities_with_inputs_unless_the_server_allows_more() {
    for (config, most) in [(config(), 16), (config().max_controlled_per_owner(40), 40)] {
        let mut stage = garage(config, 1);
        let (car, mut rogue) = (car(&stage), Rogue::join(&mut stage));
        let parked = stage.server.spawn("lobby", &car).unwrap();
        (1..=100).for_each(|serial| spawn_car(&mut rogue, serial, 10));
        (0..most).for_each(|_| _ = stage.client(0).spawn(&car).unwrap());
        assert!(matches!(stage.client(0).spawn(&car), Err(Error::Limit(_))));
        rogue.run(&mut stage, 0.2);
        assert!(!stage.client(0).take(parked).unwrap());

        rogue.send_message(&varints(&[7, parked.get(), 1, 1 << 20, 0]));
        rogue.run(&mut stage, 0.2);
        assert!(stage.server.clients().all(|client| client.owned().count() == most));
    }
}

#[test]
fn an_owner_cannot_despawn_the_body_that_the_rules_gave_it() {
    let mut stage = garage(config(), 1);
    let (car, mut rogue) = (car(&stage), Rogue::join(&mut stage));
    let clients: Vec<_> = stage.server.clients().map(|client| client.id()).collect();
    let bodies = [0, 1].map(|index| {
        let body = stage.server.spawn("lobby", &car).unwrap();
        stage.server.transfer(body, Some(clients[index])).unwrap();
        body
    });
    rogue.run(&mut stage, 0.2);
    let refusal = stage.client(0).despawn(bodies[0]).unwrap_err().to_string();
    assert!(refusal.contains("only the rules can despawn it"), "{refusal}");
    rogue.send_message(&varints(&[2, bodies[1].get(), 0]));
    let own = stage.client(0).spawn(&car).unwrap();
    stage.client(0).despawn(own).unwrap();
    rogue.run(&mut stage, 0.2);
    assert_eq!(stage.server.all_entities("lobby").map(|it| it.id()).collect::<Vec<_>>(), bodies);
}
