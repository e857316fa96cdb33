//! Takes, releases, writes, transfers, moves and leaves, racing over bad links.
//!
//! The server never has two owners, nobody is disconnected for it, and in the end all agree. The same
//! programs are also saved, recorded and restarted at random moments.

use fastrand::Rng;
use panzer::{Client, ClientId, Error, Replay, RoomOptions, Server, Status};

use crate::camp::*;
use crate::harness::*;
use crate::replaying::studio;
use crate::restarting::Keeper;
use crate::saving::contents;

const ROOMS: [&str; 2] = ["lobby", "cave"];

fn scribble(it: &mut Crate, rng: &mut Rng) {
    match rng.u8(..6) {
        0 => (it.x, it.vx) = (rng.f32() * 9.0, 0.0),
        1 => it.dents = rng.u16(..),
        2 => it.paint = rng.u16(..),
        3 => it.code = rng.u16(..),
        4 => it.count = rng.u8(..=12),
        _ => it.loot[rng.usize(..12)] = rng.u16(..),
    }
}

#[track_caller]
fn allow(outcome: Result<(), Error>) {
    use Error::{Limit, NoSuchClient, NoSuchEntity, NotJoined, NotOwner};
    let is_foreseen = matches!(
        outcome,
        Ok(()) | Err(NotJoined | NotOwner(_) | NoSuchEntity(_) | NoSuchClient(_) | Limit(_))
    );
    assert!(is_foreseen, "{outcome:?}");
}

fn play(client: &mut Client, rng: &mut Rng) {
    let ids: Vec<_> = client.all_entities().map(|entity| entity.id()).collect();
    let id = rng.choice(ids).unwrap_or(EntityId::new(0));
    allow(match (rng.u16(..1000), client.get::<Crate>(id)) {
        (0, _) if client.id().is_some() => return client.close(),
        (0..6, _) => client.change_room(ROOMS[rng.usize(..2)]),
        (6..12, _) => client.spawn(&Crate::default()).map(drop),
        (12..18, _) => client.spawn(&Ball::default()).map(drop),
        (18..30, _) => client.despawn(id),
        (30..60, _) => client.send(&Trail::default()),
        (60..350, _) => client.take(id).map(drop),
        (350..550, _) => client.release(id),
        (_, Some(mut it)) => {
            scribble(&mut it, rng);
            client.set(id, &it)
        }
        (_, None) => client.set(id, &Ball { x: rng.f32(), y: 0.0, kicks: rng.u16(..) }),
    });
}

fn rule(server: &mut Server, rng: &mut Rng) {
    let room = ROOMS[rng.usize(..2)];
    let ids: Vec<_> = server.all_entities(room).map(|entity| entity.id()).collect();
    let clients: Vec<_> =
        server.clients().filter(|it| it.room() == room).map(|it| it.id()).collect();
    let (id, client) = (rng.choice(ids).unwrap_or(EntityId::new(0)), rng.choice(clients));
    allow(match (rng.u8(..100), server.get::<Crate>(id)) {
        (0..3, _) => server.change_room(client.unwrap_or(ClientId::new(0)), ROOMS[rng.usize(..2)]),
        (3..8, _) => server.spawn(room, &Crate::default()).map(drop),
        (8..30, _) => server.transfer(id, client.filter(|_| rng.bool())),
        (30..40, _) => client.map_or(Ok(()), |it| server.set_visibility(it, id, Some(rng.bool()))),
        (_, Some(mut it)) => {
            scribble(&mut it, rng);
            server.set(id, &Crate { stamp: rng.u16(..), ..it })
        }
        _ => Ok(()),
    });
}

fn assert_one_owner(server: &Server) {
    for entity in ROOMS.iter().flat_map(|room| server.all_entities(room)) {
        let holders = server.clients().filter(|client| client.owned().any(|id| id == entity.id()));
        assert!(holders.map(|client| Some(client.id())).all(|holder| holder == entity.owner()));
    }
}

fn assert_agreement(stage: &Stage) {
    for client in stage.players.iter().map(|player| &player.client) {
        let Some(me) = client.id().map(|id| stage.server.client(id).unwrap()) else { continue };
        let mut in_view: Vec<_> = me.in_view().collect();
        in_view.sort();
        assert_eq!(
            (client.room(), client.leader()),
            (Some(me.room()), stage.server.leader(me.room()))
        );
        assert_eq!(client.all_entities().map(|entity| entity.id()).collect::<Vec<_>>(), in_view);
        for (seen, truth) in
            client.all_entities().map(|it| (it.clone(), stage.server.entity(it.id()).unwrap()))
        {
            let known = |it: Crate| Crate {
                code: if truth.owner() == client.id() { it.code } else { 0 },
                ..it
            };
            assert_eq!(
                (seen.owner(), seen.get::<Ball>(), seen.get::<Crate>()),
                (truth.owner(), truth.get(), truth.get().map(known)),
                "entity {} at client {}",
                seen.id(),
                me.id()
            );
        }
    }
}

fn set_up(mut stage: Stage, seed: u64) -> (Stage, Rng) {
    stage.tick = Duration::from_millis([1, 16, 50][seed as usize % 3]);
    stage
        .server
        .spawn("lobby", &Crate::default())
        .and(stage.server.spawn("lobby", &Ball::default()))
        .unwrap();
    (stage, Rng::with_seed(seed))
}

fn race(stage: &mut Stage, rng: &mut Rng, seconds: f64) {
    let end = stage.now() + seconds;
    while let Some(turn) = stage.next_turn(end) {
        if let Turn::Player(player) = turn {
            stage.play(turn);
            while rng.u8(..3) == 0 {
                play(stage.client(player), rng);
            }
            continue;
        }
        stage.server.update();
        while let Some(event) = stage.server.poll_event() {
            match event {
                ServerEvent::TakeRequest { entity, client, .. } if rng.u8(..5) == 0 => {
                    stage.server.refuse_take(entity, client)
                }
                _ if rng.u8(..8) == 0 => rule(&mut stage.server, rng),
                _ => {}
            }
        }
        assert_one_owner(&stage.server);
    }
}

fn settle(stage: &mut Stage) {
    stage.run(8.0);
    assert!(
        (0..4)
            .filter_map(|player| stage.reason(player))
            .all(|reason| reason.cause() == Cause::Left),
        "{:?}",
        (0..4).map(|player| stage.reason(player)).collect::<Vec<_>>()
    );
    assert_agreement(stage);
}

fn seeds(usually: u64) -> impl Iterator<Item = u64> {
    let count = std::env::var("PANZER_PROGRAMS").map_or(usually, |count| count.parse().unwrap());
    (0..count).inspect(|seed| println!("program {seed}"))
}

/// All that the rules can read of the lobby.
fn lobby(server: &Server) -> impl PartialEq + std::fmt::Debug + use<> {
    let clients = server.clients().filter(|it| it.room() == "lobby");
    let owned: Vec<_> = clients.map(|it| (it.id(), it.owned().collect::<Vec<_>>())).collect();
    (contents(server, "lobby"), owned, server.leader("lobby"), server.room("lobby"))
}

/// Lets the commands that wait for an update take effect, since a save counts some of them as done.
fn pause(stage: &mut Stage) {
    for _ in 0..4 {
        stage.play(Turn::Server);
    }
}

#[test]
fn whatever_races_there_is_one_owner_and_all_end_with_the_same_values() {
    for seed in seeds(30) {
        let (mut stage, mut rng) = set_up(camp(config(), 4, BAD, seed), seed);
        race(&mut stage, &mut rng, 12.0);
        settle(&mut stage);
    }
}

#[test]
fn a_save_at_any_moment_loads_elsewhere_as_it_was_and_so_does_a_recording_of_that_moment() {
    for seed in seeds(10) {
        let (stage, path, _folder) = studio(structs::schema(), seed);
        let (mut stage, mut rng) = set_up(seated(stage, 4, BAD), seed);
        stage.server.set_room("lobby", RoomOptions::default().keep(true)).unwrap();
        stage.server.record("lobby", &path).unwrap();
        let (began, mut moments) = (stage.server.time(), Vec::new());
        for _ in 0..8 {
            let seconds = rng.f64();
            race(&mut stage, &mut rng, seconds);
            pause(&mut stage);
            let mut other = camp(config(), 0, LAN, 0).server;
            let save = stage.server.save("lobby").unwrap();
            other.load("lobby", &save).unwrap();
            assert_eq!(lobby(&other), lobby(&stage.server));

            // The recorder takes a frame at the flush rate, so nothing may arrive for that long.
            stage.players.iter_mut().for_each(|player| player.frozen = true);
            stage.run(0.45);
            moments.push((stage.server.time() - began, lobby(&stage.server)));
            stage.players.iter_mut().for_each(|player| player.frozen = false);
        }
        stage.run(1.1);
        let mut replay = Replay::open(std::fs::read(&path).unwrap(), structs::schema()).unwrap();
        rng.shuffle(&mut moments);
        for (time, truth) in moments {
            replay.seek(time);
            let mut other = camp(config(), 0, LAN, 0).server;
            other.load("lobby", &replay.save().unwrap()).unwrap();
            assert_eq!(lobby(&other), truth, "at {time:?}");
        }
    }
}

#[test]
fn stops_and_crashes_at_any_moment_disconnect_nobody_and_all_end_with_the_same_values() {
    for seed in seeds(20) {
        // On this link a handshake can take several seconds, and a restart makes it begin again.
        let patience = Duration::from_secs(40);
        let (keeper, mut stage) = Keeper::new(structs::schema(), config().timeout(patience), seed);
        for _ in 0..4 {
            stage.add(BAD, ClientConfig::default().timeout(patience)).unwrap();
        }
        stage.until(40.0, |stage| stage.players.iter().all(|it| it.client.id().is_some()));
        let (mut stage, mut rng) = set_up(stage, seed);
        race(&mut stage, &mut rng, 4.0);
        for _ in 0..3 {
            if rng.bool() {
                keeper.stop(&mut stage)
            } else {
                keeper.kill(&mut stage)
            }
            let [down, up] = [rng.f64(), 3.0 + 2.0 * rng.f64()];
            // Nobody's rules may touch the server that stands in meanwhile.
            stage.run_with(down, |stage, turn| {
                if let Turn::Player(player) = turn {
                    play(stage.client(player), &mut rng);
                }
            });
            keeper.start(&mut stage, structs::schema()).unwrap();
            stage.run(0.05);
            race(&mut stage, &mut rng, up);
        }
        stage.run(2.0);
        stage.until(40.0, |stage| {
            stage.players.iter().all(|it| it.client.status() != Status::Reconnecting)
        });
        settle(&mut stage);
    }
}
