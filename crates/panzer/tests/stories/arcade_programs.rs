//! Random programs with simulated entities, riders and lifetimes. In the end everyone agrees.

use fastrand::Rng;
use panzer::{EntityRef, Error, Record};

use crate::arcade::*;
use crate::harness::*;

const KINDS: [&str; 7] = ["hopper", "rival", "sailor", "bullet", "rider", "dancer", "raft"];
const PLAYERS: usize = 3;

fn record_of(entity: EntityRef) -> Record {
    static SCHEMA: std::sync::LazyLock<panzer::Schema> = std::sync::LazyLock::new(structs::schema);
    SCHEMA.decode(entity.kind(), entity.bytes()).unwrap()
}

/// Writes a field or two, of those that the kind has.
fn scribble(rng: &mut Rng, mut record: Record, ids: &[EntityId]) -> Record {
    for _ in 0..2 {
        _ = match rng.u8(..9) {
            0 | 1 => record.set("run", rng.i8(-1..=1)),
            2 => record.set("jump", rng.bool()),
            3 => record.set("x", rng.f64() * 18.0 - 9.0),
            4 => record.set("vx", rng.f64() * 4.0 - 2.0),
            5 => record.set("turn", rng.f64() - 0.5),
            6 => record.set("pose", rng.u8(..)),
            7 => record.set("on", rng.choice(ids).map_or(0, |id| id.get())),
            _ => record.set("on", 0),
        };
    }
    record
}

fn at_rest(entity: EntityRef) -> (EntityId, Record) {
    let (id, mut record) = (entity.id(), record_of(entity));
    ["run", "vx", "turn"].into_iter().for_each(|field| _ = record.set(field, 0));
    _ = record.set("jump", false);
    (id, record)
}

fn act(stage: &mut Stage, turn: Turn, rng: &mut Rng, ids: &mut Vec<EntityId>) {
    let id = rng.choice(&*ids).copied().unwrap_or(EntityId::new(0));
    let kind = KINDS[rng.usize(..KINDS.len() - usize::from(turn != Turn::Server))];
    let fresh = scribble(rng, stage.server.schema().record(kind).unwrap(), ids);
    let heir = rng.choice(&stage.players).and_then(|it| it.client.id()).filter(|_| rng.bool());
    let outcome = match turn {
        Turn::Server => {
            let server = &mut stage.server;
            let changed = server.entity(id).map(|it| scribble(rng, record_of(it), ids));
            match (rng.u8(..20), changed) {
                (0, _) => server.despawn(id),
                (1..6, Some(_)) => server.transfer(id, heir),
                (6..9, Some(changed)) => server.teleport(id, &changed),
                (9..18, Some(changed)) => server.set(id, &changed),
                _ => server.spawn("lobby", &fresh).map(|id| ids.push(id)),
            }
        }
        Turn::Player(player) => {
            let client = stage.client(player);
            let changed = client.entity(id).map(|it| scribble(rng, record_of(it), ids));
            match (rng.u8(..60), changed) {
                (0..2, _) => client.despawn(id),
                (2..4, _) => client.spawn(&fresh).map(|id| ids.push(id)),
                (4..8, _) => client.send(&Shot::default()).and(client.send(&Stamp::default())),
                (8..12, Some(changed)) => client.teleport(id, &changed),
                (_, changed) => changed.map_or(Ok(()), |it| client.set(id, &it)),
            }
        }
    };
    match outcome {
        Ok(()) | Err(Error::NotOwner(_) | Error::NoSuchEntity(_)) => {}
        Err(error) => {
            let refusals = ["cycle", "only the rules can despawn it"];
            assert!(refusals.iter().any(|text| error.to_string().contains(text)), "{error}");
        }
    }
    ids.drain(..ids.len().saturating_sub(10));
}

/// Returns how many entities were left to compare.
fn play_a_program(seed: u64) -> usize {
    let (mut rng, mut ids) = (Rng::with_seed(seed), Vec::new());
    let mut stage = arcade(PLAYERS, [BROADBAND, FAR, BAD][rng.usize(..3)], seed);
    stage.tick = Duration::from_millis(rng.u64(4..34));
    for _ in 0..12 {
        let stalled = rng.usize(..4 * PLAYERS);
        (0..PLAYERS).for_each(|player| stage.players[player].frozen = player == stalled);
        stage.run_with(rng.f64() * 1.5, |stage, turn| {
            if rng.u8(..if turn == Turn::Server { 20 } else { 3 }) == 0 {
                act(stage, turn, &mut rng, &mut ids);
            }
            for event in std::mem::take(&mut stage.events) {
                let ServerEvent::Game(event) = event else { continue };
                let mut places = stage.server.all_as_seen(&event).flat_map(|it| it.position());
                assert!(places.all(|at| at.iter().all(|axis| axis.is_finite())));
            }
        });
    }

    for player in &mut stage.players {
        player.frozen = false;
        player.line.set_link(BROADBAND);
    }
    stage.run(4.0);
    let own = stage.server.all_entities("lobby").filter(|it| it.owner().is_none());
    for (id, record) in own.map(at_rest).collect::<Vec<_>>() {
        stage.server.set(id, &record).unwrap();
    }
    for client in stage.players.iter_mut().map(|it| &mut it.client) {
        let own = client.all_entities().filter(|it| it.owner() == client.id());
        for (id, record) in own.map(at_rest).collect::<Vec<_>>() {
            client.set(id, &record).unwrap();
        }
    }
    stage.run(5.0);

    for client in stage.players.iter().map(|it| &it.client) {
        assert_eq!(client.all_entities().count(), stage.server.all_entities("lobby").count());
        for truth in stage.server.all_entities("lobby") {
            let seen = client.entity(truth.id()).unwrap();
            let [[x, y, _], [true_x, true_y, _]] = [&seen, &truth].map(|it| it.position().unwrap());
            let is_near = (x - true_x).hypot(y - true_y) < 0.1 && seen.owner() == truth.owner();
            let context = (client.id(), truth.id(), truth.owner());
            let [seen, truth] = [seen, truth].map(record_of);
            let is_alike =
                ["on", "jumps", "pose"].iter().all(|it| seen.get(it).ok() == truth.get(it).ok());
            assert!(is_near && is_alike, "seed {seed} {context:?}: {seen:?} {truth:?}");
        }
    }
    stage.server.stats().entities
}

#[test]
fn no_program_breaks_a_simulation_and_all_converge() {
    let programs = std::env::var("PANZER_PROGRAMS").map_or(20, |count| count.parse().unwrap());
    let outcomes =
        (0..programs).map(|seed| (seed, std::panic::catch_unwind(|| play_a_program(seed))));
    let (mut failed, mut compared) = (Vec::new(), 0);
    for (seed, outcome) in outcomes {
        match outcome {
            Ok(entities) => compared += entities as u64,
            Err(_) => failed.push(seed),
        }
    }
    assert_eq!(failed, [0; 0], "these seeds fail");
    // Spawns and despawns are random, so one program in a thousand leaves 3 entities or fewer, which
    // is no fault. The usual number is 18.
    assert!(compared > 10 * programs, "only {compared} entities were compared");
}
