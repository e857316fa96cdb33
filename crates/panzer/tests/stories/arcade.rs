//! A second game for the stories: things that are simulated, ride, and end by themselves.

use panzer::{Struct, Tick};

use crate::harness::*;

panzer::schema!(pub mod structs = "tests/stories/arcade.h");
pub use structs::{
    Bullet, Dancer, Hopper, Raft, Rider, Rival, Sailor, Shot, Stamp, Swing, Verdict, Walker,
};

pub const SPEED: f32 = 6.0;
pub const WALL: f32 = 10.0;

/// The function for `Hopper` or `Rival`, which differ only in who judges them.
macro_rules! hopping {
    ($kind:ty, $speed:expr) => {
        |it: &mut $kind, tick: &panzer::Tick| {
            let dt = tick.dt() as f32;
            if it.jump && it.y == 0.0 {
                (it.vy, it.jumps) = (10.0, it.jumps.wrapping_add(1));
            }
            (it.vx, it.vy) = (f32::from(it.run) * $speed, it.vy - 30.0 * dt);
            (it.x, it.y) = ((it.x + it.vx * dt).clamp(-WALL, WALL), (it.y + it.vy * dt).max(0.0));
            if it.y == 0.0 {
                it.vy = 0.0;
            }
            if it.x.abs() == WALL {
                it.vx = 0.0;
            }
        }
    };
}
pub(crate) use hopping;

pub fn hop(it: &mut Hopper, tick: &Tick) {
    hopping!(Hopper, SPEED)(it, tick);
}

pub fn compete(it: &mut Rival, tick: &Tick) {
    hopping!(Rival, SPEED)(it, tick);
}

pub fn pace(it: &mut Sailor, tick: &Tick) {
    it.x += f32::from(it.run) * tick.dt() as f32;
}

/// A server and its players, none with a function.
pub fn bare(config: ServerConfig, players: usize, link: LinkProfile, seed: u64) -> Stage {
    seated(empty(structs::schema(), config, seed), players, link)
}

/// The same, all with every one.
pub fn arcade(players: usize, link: LinkProfile, seed: u64) -> Stage {
    let mut stage = bare(config(), players, link, seed);
    stage.server.simulate(hop).unwrap();
    stage.server.simulate(compete).unwrap();
    stage.server.simulate(pace).unwrap();
    for player in &mut stage.players {
        player.client.simulate(hop).unwrap();
        player.client.simulate(compete).unwrap();
        player.client.simulate(pace).unwrap();
    }
    stage
}

/// Has a player read, change and set an entity, as a game does each frame.
pub fn edit<T: Struct>(
    stage: &mut Stage,
    player: usize,
    id: EntityId,
    change: impl FnOnce(&mut T),
) {
    let mut state = stage.sees(player, id).unwrap();
    change(&mut state);
    stage.client(player).set(id, &state).unwrap();
}

/// What a restless player holds at a time: run, and jump.
pub fn keys(time: f64) -> (i8, bool) {
    (
        (2.0 * (time * 2.3).sin() + (time * 7.1).sin()).clamp(-1.0, 1.0) as i8,
        (time * 3.7).sin() > 0.6,
    )
}

/// The server's next game event.
pub fn next_shot(stage: &mut Stage) -> panzer::GameEvent {
    stage.events.clear();
    let find = |stage: &Stage| {
        stage.events.iter().find_map(|event| match event {
            ServerEvent::Game(event) => Some(event.clone()),
            _ => None,
        })
    };
    stage.until(2.0, |stage| find(stage).is_some());
    find(stage).unwrap()
}
