//! A third game for the stories: things that push each other along a line.

use panzer::{Client, GameEvent, Struct, Tick, World};

use crate::harness::*;

panzer::schema!(pub mod structs = "tests/stories/pitch.h");
pub use structs::{Ball, Bang, Car, Gunner, Honked, Lift, Note, Pressed, Snail, Tourist};

pub const TOGETHER: [&str; 2] = [Car::NAME, Ball::NAME];
pub const SPEED: f32 = 5.0;
pub const WALL: f32 = 20.0;
/// Everything is this wide.
pub const WIDTH: f32 = 1.0;

/// A car knocks a ball ahead of itself, which then rolls to a stop.
pub fn drive(world: &mut World, tick: &Tick) {
    let (dt, mut cars) = (tick.dt() as f32, world.entities::<Car>());
    for (id, car) in &mut cars {
        car.vx = SPEED * f32::from(car.run);
        car.x = (car.x + car.vx * dt).clamp(-WALL + 2.0 * WIDTH, WALL - 2.0 * WIDTH);
        if car.honk {
            car.honks += 1;
            tick.emit(&Honked { car: id.get(), count: car.honks });
        }
        world.set(*id, car);
    }
    for (id, mut ball) in world.entities::<Ball>() {
        ball.vx -= ball.vx.clamp(-8.0 * dt, 8.0 * dt);
        ball.x = (ball.x + ball.vx * dt).clamp(-WALL, WALL);
        for (_, car) in &cars {
            if (car.x - ball.x).abs() < WIDTH {
                ball.x = car.x + WIDTH * (ball.x - car.x).signum();
                ball.vx = 1.5 * car.vx;
            }
        }
        world.set(id, &ball);
    }
}

/// Gunners in one lane give way to each other, each by half of their overlap.
pub fn walk(it: &mut Gunner, tick: &Tick) {
    it.vx = SPEED * it.push;
    it.x += it.vx * tick.dt() as f32;
    for (_, other) in tick.entities::<Gunner>().filter(|&(id, _)| id != tick.id()) {
        let gap = it.x - other.x;
        if gap.abs() < WIDTH && (it.y - other.y).abs() < WIDTH {
            it.x += gap.signum() * (WIDTH - gap.abs()) / 2.0;
        }
    }
    it.x = if it.blink { -it.x } else { it.x }.clamp(-WALL, WALL);
    for _ in 0..(it.keys & !it.held).count_ones() {
        it.presses += 1;
        tick.emit(&Pressed { presses: it.presses });
    }
    it.held = it.keys;
    if it.fire && it.ammo > 0 {
        it.ammo -= 1;
        tick.emit(&Bang { gunner: tick.id().get(), ammo: it.ammo, yaw: it.yaw });
    }
}

pub fn teach(client: &mut Client) {
    client.simulate_together(&TOGETHER, drive).unwrap();
    client.simulate(walk).unwrap();
}

/// A server and a player on each link, all with the functions.
pub fn pitch(links: &[LinkProfile], seed: u64) -> Stage {
    let mut stage = empty(structs::schema(), config(), seed);
    stage.server.simulate_together(&TOGETHER, drive).unwrap();
    stage.server.simulate(walk).unwrap();
    for &link in links {
        let player = stage.add(link, ClientConfig::default()).unwrap();
        teach(stage.client(player));
    }
    seated(stage, 0, LAN)
}

/// Has the rules spawn an entity for a player, and waits until the player has it.
pub fn deploy<T: Struct>(stage: &mut Stage, player: usize, state: &T) -> EntityId {
    let (owner, room) =
        (stage.client(player).id(), stage.client(player).room().unwrap().to_owned());
    let id = stage.server.spawn(&room, state).unwrap();
    stage.server.transfer(id, owner).unwrap();
    stage.until(5.0, |stage| stage.sees::<T>(player, id).is_some());
    stage.run(0.5);
    id
}

/// The events of one kind that the rules have had.
pub fn ruled<T: Struct>(stage: &Stage) -> Vec<(T, &GameEvent)> {
    let events = stage.events.iter().filter_map(|event| match event {
        ServerEvent::Game(event) => Some((event.get()?, event)),
        _ => None,
    });
    events.collect()
}

/// What the rules have been told of their functions' mistakes.
pub fn failures(stage: &Stage) -> Vec<&str> {
    let reasons = stage.events.iter().filter_map(|event| match event {
        ServerEvent::SimulationFailed { reason, .. } => Some(reason.as_str()),
        _ => None,
    });
    reasons.collect()
}

pub fn corrections(stage: &Stage, player: usize) -> usize {
    stage.count(player, |event| matches!(event, ClientEvent::Corrected { .. }))
}
