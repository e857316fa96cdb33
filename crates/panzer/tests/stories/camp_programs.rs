//! Takes, releases, writes, transfers, moves and leaves, racing over bad links.
//!
//! The server never has two owners, nobody is disconnected for it, and in the end all agree.

use fastrand::Rng;
use panzer::{Client, ClientId, Error, Server};

use crate::camp::*;
use crate::harness::*;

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

fn run(seed: u64) {
    let (mut stage, mut rng) = (camp(config(), 4, BAD, seed), Rng::with_seed(seed));
    stage.tick = Duration::from_millis([1, 16, 50][seed as usize % 3]);
    stage
        .server
        .spawn("lobby", &Crate::default())
        .and(stage.server.spawn("lobby", &Ball::default()))
        .unwrap();
    let end = stage.now() + 12.0;
    while let Some(turn) = stage.next_turn(end) {
        if let Turn::Player(player) = turn {
            stage.play(turn);
            while rng.u8(..3) == 0 {
                play(stage.client(player), &mut rng);
            }
            continue;
        }
        stage.server.update();
        while let Some(event) = stage.server.poll_event() {
            match event {
                ServerEvent::TakeRequest { entity, client, .. } if rng.u8(..5) == 0 => {
                    stage.server.refuse_take(entity, client)
                }
                _ if rng.u8(..8) == 0 => rule(&mut stage.server, &mut rng),
                _ => {}
            }
        }
        assert_one_owner(&stage.server);
    }
    stage.run(8.0);
    assert!(
        (0..4)
            .filter_map(|player| stage.reason(player))
            .all(|reason| reason.cause() == Cause::Left)
    );
    assert_agreement(&stage);
}

#[test]
fn whatever_races_there_is_one_owner_and_all_end_with_the_same_values() {
    let count = std::env::var("PANZER_PROGRAMS").map_or(30, |count| count.parse().unwrap());
    for seed in 0..count {
        println!("program {seed}");
        run(seed);
    }
}
