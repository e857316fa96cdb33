//! Games other than tanks.

use panzer_sim::Stage;

use crate::harness::*;

const HEADER: &str = "
    // @entity
    typedef struct { double x, y; /* @position */
                     int32_t score; char name[16]; } ship;
    // @entity
    typedef struct { double mass; } rock;
    // @packet 1 @welcome
    typedef struct { uint8_t type; uint8_t id; } hello;
    // @packet 2 @spawns ship @updates ship
    typedef struct { uint8_t type; int8_t id; int16_t x; float y; uint8_t score; char name[4]; } state;
    // @packet 3 @leaves ship
    typedef struct { uint8_t type; uint32_t id; } gone;
    // @packet 4 @spawns rock
    typedef struct { uint8_t type; uint8_t id; float mass; } new_rock;
    // @packet 5 @leaves rock
    typedef struct { uint8_t type; uint8_t id; } no_rock;";

fn ships() -> (Schema, PlainStage) {
    let schema = Schema::parse(HEADER).unwrap();
    let mut stage = stage_for(schema.clone(), ServerConfig::default());
    stage.add(LAN, None);
    stage.run(0.5);
    (schema, stage)
}

#[test]
fn fields_are_matched_by_name_and_take_the_nearest_value_that_fits() {
    let (schema, mut stage) = ships();
    let mut ship = record(&schema, "ship", &[("x", 1e6), ("y", 2.5), ("score", -4.0)]);
    stage.native().spawn(ship.set("name", "Alice").unwrap()).unwrap();
    stage.native().spawn(&record(&schema, "rock", &[("mass", 1e300)])).unwrap();
    stage.peers[0].send(record(&schema, "state", &[("x", -7.0), ("score", 200.0)]).bytes());
    stage.run(1.0);

    let mut state = record(&schema, "state", &[("id", 2.0), ("x", 32767.0), ("y", 2.5)]);
    assert_eq!(stage.packets(0, 2).pop().unwrap(), state.set("name", "Ali").unwrap().bytes());
    let rock = record(&schema, "new_rock", &[("id", 3.0), ("mass", f32::MAX.into())]);
    assert_eq!(stage.packets(0, 4), [rock.bytes()]);
    assert_eq!(stage.other().1, record(&schema, "ship", &[("x", -7.0), ("score", 200.0)]));
}

#[test]
fn a_secret_is_in_none_of_the_packets_that_a_peer_gets() {
    let schema =
        Schema::parse(&HEADER.replace("char name[16];", "char name[16]; /* @owner-only */"))
            .unwrap();
    let mut stage = stage_for(schema.clone(), ServerConfig::default());
    stage.add(LAN, None);
    stage.run(0.5);
    let mut ship = record(&schema, "ship", &[("score", 4.0)]);
    let id = stage.native().spawn(ship.set("name", "Ann").unwrap()).unwrap();
    stage.run(1.0);
    stage.native().set(id, ship.set("name", "Bo").unwrap()).unwrap();
    stage.add(LAN, None);
    stage.run(1.0);
    for peer in 0..2 {
        let states =
            stage.packets(peer, 2).into_iter().map(|it| schema.decode("state", &it).unwrap());
        let (names, scores): (Vec<_>, Vec<_>) =
            states.map(|it| (it.get("name").unwrap(), it.get("score").unwrap())).unzip();
        assert!(scores.contains(&4.into()) && names.iter().all(|name| *name == "".into()));
    }
}

#[test]
fn an_entity_waits_unseen_while_no_id_fits_every_packet() {
    let (schema, mut stage) = ships();
    let rock = schema.record("rock").unwrap();
    let rocks: Vec<_> =
        (0..127).map(|_| stage.stage.server.spawn("lobby", &rock).unwrap()).collect();
    stage.run(1.0);
    assert_eq!(stage.packets(0, 4).len(), 126);

    stage.stage.server.despawn(rocks[0]).unwrap();
    stage.run(1.0);
    assert_eq!((stage.packets(0, 5), stage.packets(0, 4)[126][1]), (vec![vec![5, 2]], 2));
}

#[test]
fn a_schema_that_lacks_a_packet_is_refused_with_its_role() {
    for (removed, named) in [
        ("@packet 1 @welcome", "@welcome"),
        ("@packet 5 @leaves rock", "@leaves rock"),
        ("@spawns ship", "@spawns ship"),
    ] {
        let schema = Schema::parse(&HEADER.replace(removed, "")).unwrap();
        let stage = Stage::new(schema, ServerConfig::default(), 1).unwrap();
        let error = PlainStage::new(stage, ClientConfig::default()).err().unwrap().to_string();
        assert!(error.contains(named), "{error}");
    }
}
