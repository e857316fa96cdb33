//! Recording a room, replaying and seeking it, playing on from it, and a client's history.

use std::fs;
use std::path::PathBuf;

use panzer::{Error, Network, Replay, Schema};
use tempfile::TempDir;

use crate::arcade::{self, Bullet, Rival, Verdict};
use crate::camp::{self, *};
use crate::growing::{self, numbers, record};
use crate::harness::*;

/// A stage whose files are written at once, with the path of one that does not exist yet.
pub fn studio(schema: Schema, seed: u64) -> (Stage, PathBuf, TempDir) {
    let (mut stage, folder) = (empty(schema.clone(), config(), seed), tempfile::tempdir().unwrap());
    let config = config().network(&Network::around(stage.network.clone()));
    stage.server = panzer::Server::bind("10.9.9.9:2809", schema, config).unwrap();
    (stage, folder.path().join("match"), folder)
}

pub fn finish(stage: &mut Stage, path: &PathBuf) -> Vec<u8> {
    stage.server.close_room("lobby", "over").unwrap();
    stage.run(0.1);
    fs::read(path).unwrap()
}

fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

fn circling(time: f64) -> Puck {
    let (sin, cos) = (time as f32).sin_cos();
    Puck { x: 10.0 * cos, y: 10.0 * sin, vx: -10.0 * sin, vy: 10.0 * cos }
}

fn error(replay: &Replay, id: EntityId, time: f64) -> f32 {
    let (drawn, truth) = (replay.get::<Puck>(id).unwrap(), circling(time));
    (drawn.x - truth.x).hypot(drawn.y - truth.y)
}

/// Has player 0 drive a puck round a circle, by the server's clock.
fn circle(stage: &mut Stage, id: EntityId, length: f64) {
    stage.run_with(length, |stage, turn| {
        if turn == Turn::Player(0) {
            let next_frame = stage.client(0).server_time().as_secs_f64() + 1.0 / 60.0;
            stage.client(0).set(id, &circling(next_frame)).unwrap();
        }
    });
}

/// Half a minute of that from a distant player.
fn circles() -> (Vec<u8>, EntityId) {
    let (stage, path, _folder) = studio(camp::structs::schema(), 1);
    let mut stage = seated(stage, 1, FAR);
    let puck = stage.client(0).spawn(&Puck::default()).unwrap();
    circle(&mut stage, puck, 1.0);
    stage.server.record("lobby", &path).unwrap();
    circle(&mut stage, puck, 30.0);
    (finish(&mut stage, &path), puck)
}

#[test]
fn a_replay_is_true_at_any_speed_and_after_a_seek_in_either_direction() {
    let (bytes, puck) = circles();
    let mut replay = Replay::open(bytes, camp::structs::schema()).unwrap();
    assert!((replay.duration().as_secs_f64() - 30.0).abs() < 0.05 && replay.time().is_zero());
    for (start, speed) in [(0.0, 1.0), (20.0, 0.25), (3.3, 4.0), (28.0, 0.0), (12.5, 1.0)] {
        replay.seek(seconds(start));
        replay.set_speed(speed).unwrap();
        for _ in 0..100 {
            let error = error(&replay, puck, replay.server_time().as_secs_f64());
            assert!(error < 0.2, "{error} at {:?}", replay.time());
            replay.update_by(seconds(0.01)).unwrap();
        }
        assert!((replay.time().as_secs_f64() - start - speed).abs() < 0.001);
    }
    replay.update_by(seconds(1000.0)).unwrap();
    assert_eq!(replay.time(), replay.duration());
    assert!(replay.set_speed(-1.0).is_err() && replay.set_speed(f64::NAN).is_err());
}

#[test]
fn events_come_once_as_it_plays_and_a_seek_only_brings_entities_in_and_out() {
    let (stage, path, _folder) = studio(arcade::structs::schema(), 1);
    let mut stage = seated(stage, 1, LAN);
    stage.server.record("lobby", &path).unwrap();
    stage.run(1.0);
    let bullet = stage.client(0).spawn(&Bullet::default()).unwrap();
    stage.run(0.5);
    stage.server.send(To::Room("lobby"), &Verdict { winner: 4 }).unwrap();
    stage.server.send(To::Client(id_of(&stage, 0)), &Verdict { winner: 5 }).unwrap();
    stage.run(3.0);
    let mut replay = Replay::open(finish(&mut stage, &path), arcade::structs::schema()).unwrap();
    let polled = |replay: &mut Replay| {
        let name = |event| match event {
            ClientEvent::Game(event) => format!("{:?}", event.get::<Verdict>().unwrap().winner),
            event => format!("{event:?}").split(' ').next().unwrap().into(),
        };
        std::iter::from_fn(|| replay.poll_event()).map(name).collect::<Vec<_>>()
    };
    replay.update_by(seconds(9.0)).unwrap();
    assert_eq!(polled(&mut replay), ["Entered", "4", "Despawned"]);
    for (time, events) in [(2.0, &["Entered"][..]), (1.2, &[]), (0.5, &["Exited"]), (4.0, &[])] {
        replay.seek(seconds(time));
        assert_eq!(polled(&mut replay), events);
        assert_eq!(replay.entity(bullet).is_some(), (1.0..3.0).contains(&time));
    }
}

#[test]
fn a_match_is_played_on_from_any_instant_by_the_player_who_was_in_it() {
    let (stage, path, _folder) = studio(arcade::structs::schema(), 1);
    let mut stage = seated(stage, 1, FAR);
    stage.server.simulate(arcade::compete).and(stage.client(0).simulate(arcade::compete)).unwrap();
    let rival = stage.client(0).spawn(&Rival { jump: true, ..Rival::default() }).unwrap();
    stage.run(1.0);
    stage.server.record("lobby", &path).unwrap();
    let truths: Vec<Rival> = (0..12)
        .map(|_| {
            stage.run(0.37);
            stage.server.get(rival).unwrap()
        })
        .collect();
    stage.run(1.1);

    // The file is still being written, and the replay has no function.
    let mut replay = Replay::open(fs::read(&path).unwrap(), arcade::structs::schema()).unwrap();
    for (index, truth) in truths.iter().enumerate() {
        replay.seek(seconds(0.37 * (index + 1) as f64));
        let room = format!("again {index}");
        let id = stage.server.load_renumbered(&room, &replay.save().unwrap()).unwrap()[&rival];
        let loaded = stage.server.get::<Rival>(id).unwrap();
        assert!(
            (loaded.y - truth.y).abs() < 0.7 && truth.jumps - loaded.jumps <= 1,
            "{loaded:?} {truth:?}"
        );
    }
    stage.client(0).change_room("again 5").unwrap();
    stage.run(1.0);
    assert_eq!(stage.client(0).owned::<Rival>().count(), 1);
}

#[test]
fn a_file_that_was_cut_short_opens_up_to_the_cut_and_a_damaged_one_is_refused() {
    let (bytes, _) = circles();
    let open = |bytes: &[u8]| Replay::open(bytes, camp::structs::schema()).map(|it| it.duration());
    let lengths: Vec<_> =
        (1..=20).map(|part| open(&bytes[..bytes.len() * part / 20]).ok()).collect();
    assert!(lengths.is_sorted() && lengths[10] > Some(seconds(5.0)) && lengths[18] < lengths[19]);
    assert_eq!(open(&[&bytes[..], &[0; 4096]].concat()).ok(), lengths[19]);
    for at in (0..bytes.len()).step_by(37) {
        let mut flipped = bytes.clone();
        flipped[at] ^= 0x10;
        assert!(open(&flipped).is_err(), "byte {at}");
    }
    let save = Replay::open(bytes, camp::structs::schema()).unwrap().save().unwrap();
    assert_eq!(open(&save).unwrap_err().to_string(), "the file is a save, and not a recording");
}

#[test]
fn a_recording_plays_under_an_older_or_newer_schema_but_no_other() {
    for (recorded, played) in [(1, 2), (2, 1)] {
        let schema = growing::schema(recorded);
        let (mut stage, path, _folder) = studio(schema.clone(), 1);
        let hero = stage.server.spawn("lobby", &record(&schema, "hero", &[])).unwrap();
        stage.server.record("lobby", &path).unwrap();
        stage.run(1.0);
        stage
            .server
            .set(hero, &record(&schema, "hero", &[("x", 4), ("count", 1), ("item[0]", 5)]))
            .unwrap();
        stage.server.send(To::Room("lobby"), &record(&schema, "say", &[("number", 6)])).unwrap();
        stage.run(1.0);
        let bytes = finish(&mut stage, &path);

        let mut replay = Replay::open(bytes.clone(), growing::schema(played)).unwrap();
        replay.update_by(seconds(1.9)).unwrap();
        assert_eq!(numbers(&replay.entity(hero).unwrap().record(), ["x", "item[0]"]), [4, 5]);
        let Some(ClientEvent::Game(say)) = std::iter::from_fn(|| replay.poll_event()).last() else {
            panic!()
        };
        assert_eq!(say.record(), record(&growing::schema(played), "say", &[("number", 6)]));
        let other = Schema::parse(&growing::header(played).replace("hp, mana", "hp")).unwrap();
        assert!(
            Replay::open(bytes, other)
                .unwrap_err()
                .to_string()
                .contains("the game has no `hero.mana`")
        );
    }
}

#[test]
fn a_file_is_never_replaced_and_one_that_fails_ends_only_its_recording() {
    let (stage, path, _folder) = studio(camp::structs::schema(), 1);
    let mut stage = seated(stage, 1, LAN);
    fs::write(&path, "precious").unwrap();
    assert!(
        stage.server.record("lobby", &path).unwrap_err().to_string().contains("is not replaced")
    );
    assert_eq!(fs::read(&path).unwrap(), b"precious");
    fs::remove_file(&path).unwrap();
    assert!(
        matches!(stage.server.record("nowhere", &path), Err(Error::NoSuchRoom(_)))
            && !path.exists()
    );

    stage.server.record("lobby", &path).unwrap();
    fs::remove_file(&path).unwrap();
    stage.run(3.0);
    assert_eq!((stage.server.stats().dropped["recordings"], stage.reason(0)), (1, None));
}

#[test]
fn every_room_is_recorded_under_a_safe_name() {
    let folder = tempfile::tempdir().unwrap();
    let mut stage = empty(camp::structs::schema(), config().record(folder.path()), 1);
    for room in ["../../up", "..\\up"] {
        stage.join(LAN, ClientConfig::default().room(room));
    }
    stage.run(0.5);
    drop(stage);
    let open = |entry: std::io::Result<fs::DirEntry>| {
        let replay =
            Replay::open(fs::read(entry.unwrap().path()).unwrap(), camp::structs::schema());
        replay.unwrap().room().unwrap().to_owned()
    };
    let mut rooms: Vec<_> = folder.path().read_dir().unwrap().map(open).collect();
    rooms.sort();
    assert_eq!(rooms, ["../../up", "..\\up"]);
}

#[test]
fn a_clients_history_has_its_last_seconds_with_its_own_entities_and_no_secret() {
    let mut stage = camp(config(), 0, FAR, 1);
    for _ in 0..2 {
        stage.join(FAR, ClientConfig::default().history(seconds(3.0)));
    }
    stage.run(2.0);
    let puck = stage.client(0).spawn(&Puck::default()).unwrap();
    let chest = placed(&mut stage, &Crate { code: 9, ..Crate::default() });
    circle(&mut stage, puck, 4.0);
    stage.client(0).send(&Trail::default()).unwrap();
    stage.server.despawn(chest).unwrap();
    circle(&mut stage, puck, 1.0);

    for player in 0..2 {
        let mut replay = stage.client(player).replay().unwrap();
        assert!((replay.duration().as_secs_f64() - 3.0).abs() < 0.02);
        assert_eq!(replay.get::<Crate>(chest).unwrap().code, 0);
        let mut trails = 0;
        while replay.time() < replay.duration() {
            assert!(error(&replay, puck, replay.server_time().as_secs_f64()) < 0.3);
            replay.update_by(seconds(0.02)).unwrap();
            trails += std::iter::from_fn(|| replay.poll_event())
                .filter(|it| matches!(it, ClientEvent::Game(_)))
                .count();
        }
        assert_eq!((trails, replay.get::<Crate>(chest)), (1, None));
    }
    let without = stage.join(LAN, ClientConfig::default());
    assert!(stage.client(without).replay().unwrap_err().to_string().contains("`history`"));
}
