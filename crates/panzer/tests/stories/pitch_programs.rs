//! Random programs with entities that push each other. In the end everyone agrees, and each press and
//! each emitted event has counted once.

use fastrand::Rng;
use panzer::Struct;

use crate::arcade::edit;
use crate::harness::*;
use crate::pitch::*;

const PLAYERS: usize = 3;

/// A player's entities, and what it has done with them.
struct Contestant {
    car: EntityId,
    gunner: EntityId,
    honks: u16,
    shots: u16,
    presses: u16,
}

impl Contestant {
    /// One frame. A key is only ever tapped, since the server releases the keys of a silent player.
    fn play(&mut self, stage: &mut Stage, player: usize, rng: &mut Rng) {
        edit(stage, player, self.gunner, |it: &mut Gunner| it.yaw += 0.1 * (rng.f32() - 0.4));
        match rng.u8(..60) {
            0..3 => edit(stage, player, self.car, |it: &mut Car| it.run = rng.i8(-1..=1)),
            3..6 => {
                edit(stage, player, self.gunner, |it: &mut Gunner| it.push = 2.0 * rng.f32() - 1.0)
            }
            6..9 => {
                edit(stage, player, self.car, |it: &mut Car| it.honk = true);
                self.honks += 1;
            }
            9..12 => {
                edit(stage, player, self.gunner, |it: &mut Gunner| it.fire = true);
                self.shots += 1;
            }
            12 => {
                for keys in [1 << rng.u8(..8), 0] {
                    edit(stage, player, self.gunner, |it: &mut Gunner| it.keys = keys);
                }
                self.presses += 1;
            }
            13 => edit(stage, player, self.gunner, |it: &mut Gunner| it.blink = rng.u8(..4) == 0),
            14 => stage.client(player).send(&Note::default()).unwrap(),
            _ => {}
        }
    }
}

/// The rules knock things about, add and remove balls, and look at what players saw.
fn rule(stage: &mut Stage, contestants: &[Contestant], rng: &mut Rng) {
    let (server, one) = (&mut stage.server, &contestants[rng.usize(..PLAYERS)]);
    let (x, balls) =
        (30.0 * rng.f32() - 15.0, server.entities::<Ball>("lobby").collect::<Vec<_>>());
    let outcome = match (rng.u8(..6), rng.choice(balls)) {
        (0, Some((id, _))) => server.despawn(id),
        (1, Some((id, ball))) => server.set(id, &Ball { vx: x, ..ball }),
        (2, _) => server.teleport(one.car, &Car { x, ..server.get(one.car).unwrap() }),
        (3, _) => {
            let gunner: Gunner = server.get(one.gunner).unwrap();
            server.set(one.gunner, &Gunner { x: gunner.x + x / 30.0, ..gunner })
        }
        _ => server.spawn("lobby", &Ball { x, ..Ball::default() }).map(drop),
    };
    outcome.unwrap();
    if let Some((_, note)) = ruled::<Note>(stage).last() {
        let mut places = stage.server.all_as_seen(note).flat_map(|it| it.position());
        assert!(places.all(|at| at[0].abs() < 3.0 * f64::from(WALL)));
    }
}

/// How many events of a kind there are in each place: the rules, and then each player.
fn counts<T: Struct>(stage: &Stage, test: impl Fn(&T) -> bool) -> Vec<usize> {
    let rules = ruled::<T>(stage).iter().filter(|(it, _)| test(it)).count();
    let players = (0..PLAYERS).map(|it| stage.heard::<T>(it).iter().filter(|it| test(it)).count());
    [rules].into_iter().chain(players).collect()
}

fn play_a_program(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let links = [(); PLAYERS].map(|()| [LAN, BROADBAND, FAR, BAD][rng.usize(..4)]);
    let mut stage = pitch(&links, seed);
    stage.tick = Duration::from_millis(rng.u64(2..34));
    let mut contestants = Vec::new();
    for player in 0..PLAYERS {
        stage.players[player].frame = Duration::from_secs(1) / rng.u32(30..=144);
        let x = 3.0 * player as f32;
        let car = deploy(&mut stage, player, &Car { x, ..Car::default() });
        let gunner = deploy(&mut stage, player, &Gunner { x, ammo: 9999, ..Gunner::default() });
        contestants.push(Contestant { car, gunner, honks: 0, shots: 0, presses: 0 });
    }
    for _ in 0..12 {
        let (stalled, cut) = (rng.usize(..4 * PLAYERS), rng.usize(..4 * PLAYERS));
        for (index, player) in stage.players.iter_mut().enumerate() {
            player.frozen = index == stalled;
            player.line.cut(index == cut && rng.bool(), index == cut && rng.bool());
        }
        stage.run_with(rng.f64() * 1.2, |stage, turn| match turn {
            Turn::Player(player) => contestants[player].play(stage, player, &mut rng),
            Turn::Server if rng.f64() < 2.0 * stage.tick.as_secs_f64() => {
                rule(stage, &contestants, &mut rng)
            }
            Turn::Server => {}
        });
    }

    for (player, one) in contestants.iter().enumerate() {
        stage.players[player].frozen = false;
        stage.players[player].line.cut(false, false);
        stage.players[player].line.set_link(BROADBAND);
        edit(&mut stage, player, one.car, |it: &mut Car| it.run = 0);
        edit(&mut stage, player, one.gunner, |it: &mut Gunner| it.push = 0.0);
    }
    stage.run(6.0);

    for (player, one) in contestants.iter().enumerate() {
        let (car, gunner): (Car, Gunner) =
            (stage.server.get(one.car).unwrap(), stage.server.get(one.gunner).unwrap());
        let counted = [car.honks, 9999 - gunner.ammo, gunner.presses];
        assert_eq!(counted, [one.honks, one.shots, one.presses], "seed {seed}");
        let honks = counts(&stage, |it: &Honked| it.car == one.car.get());
        assert_eq!(honks, [usize::from(one.honks); 1 + PLAYERS], "seed {seed}");
        let bangs = counts(&stage, |it: &Bang| it.gunner == one.gunner.get());
        assert_eq!(bangs, [usize::from(one.shots); 1 + PLAYERS], "seed {seed}, player {player}");

        let client = &stage.players[player].client;
        assert_eq!(client.all_entities().count(), stage.server.all_entities("lobby").count());
        for truth in stage.server.all_entities("lobby") {
            let seen = client.entity(truth.id()).unwrap();
            let [x, true_x] = [&seen, &truth].map(|it| it.position().unwrap()[0]);
            assert!((x - true_x).abs() < 0.02, "seed {seed}, player {player}: {seen:?} {truth:?}");
        }
    }
    assert_eq!(failures(&stage), [""; 0]);
}

#[test]
fn all_ends_converge_and_every_press_and_event_counts_once() {
    let programs = std::env::var("PANZER_PROGRAMS").map_or(20, |count| count.parse().unwrap());
    let fails = |&seed: &u64| std::panic::catch_unwind(|| play_a_program(seed)).is_err();
    assert_eq!((0..programs).filter(fails).collect::<Vec<_>>(), [0; 0], "these seeds fail");
}
