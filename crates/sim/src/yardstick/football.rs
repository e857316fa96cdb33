//! Car football: four cars and a ball that push each other. `docs/results.md` defines it.

use std::collections::BTreeMap;
use std::f32::consts::{PI, TAU};
use std::sync::{Arc, Mutex, PoisonError};

use glam::Vec2;
use panzer::{Client, ClientConfig, EntityId, LinkProfile, ServerConfig, Struct, Tick, World};

use crate::{Error, Stage, Turn};

panzer::schema!(mod wire = "src/yardstick/football.h");
use wire::{Ball, Car};

const KINDS: [&str; 2] = [Car::NAME, Ball::NAME];
const CAR_RADIUS: f32 = 18.0;
const BALL_RADIUS: f32 = 16.0;
const ARENA_RADIUS: f32 = 380.0;
const HZ: f64 = 60.0;
const WARM_UP: f64 = 3.0;
const DURATION: f64 = 60.0;
/// A car jumps if a frame moves it this far from where its velocity would.
const JUMP: f32 = 6.0;

/// How true a minute of car football looks to its players. Lengths are in pixels.
#[derive(Debug, Clone, Copy)]
pub struct FootballScore {
    /// The ball's distance from the server's ball at the drawn instant.
    pub mean_error: f64,
    /// The same, at the 99th percentile.
    pub p99_error: f64,
    /// The mean depth to which one's own car is drawn inside the ball, over the touches that show any.
    pub sink: f64,
    /// How often one's own car jumps.
    pub jumps_per_minute: f64,
    /// To each player.
    pub down_bytes_per_s: f64,
    /// How often a car has hit the ball.
    pub touches: usize,
}

#[derive(Clone, Copy)]
struct Disc {
    at: Vec2,
    velocity: Vec2,
}

impl Disc {
    fn of_car(car: &Car) -> Self {
        Self { at: Vec2::new(car.x, car.y), velocity: Vec2::new(car.vx, car.vy) }
    }

    fn of_ball(ball: &Ball) -> Self {
        Self { at: Vec2::new(ball.x, ball.y), velocity: Vec2::new(ball.vx, ball.vy) }
    }

    /// Moves on by a tick. It leaves the wall at `least_bounce` or faster.
    fn slide(&mut self, radius: f32, drag: f32, least_bounce: f32, dt: f32) {
        self.at += self.velocity * dt;
        self.velocity *= 1.0 - drag * dt;
        if self.at.length() > ARENA_RADIUS - radius {
            let normal = self.at.normalize();
            let outward = self.velocity.dot(normal);
            self.at = normal * (ARENA_RADIUS - radius);
            self.velocity -= normal * (outward + (0.7 * outward.abs()).max(least_bounce));
        }
    }

    /// Parts two discs that are nearer than `reach`. This one takes a `share` of the push. Returns
    /// whether they were closing.
    fn collide(&mut self, other: &mut Self, reach: f32, share: f32) -> bool {
        let (normal, distance) = (self.at - other.at).normalize_and_length();
        if distance >= reach || distance == 0.0 {
            return false;
        }
        let push = 1.6 * (other.velocity - self.velocity).dot(normal).max(0.0);
        for (disc, part) in [(self, share), (other, share - 1.0)] {
            disc.at += normal * (reach - distance) * part;
            disc.velocity += normal * push * part;
        }
        push > 0.0
    }
}

fn wrap(angle: f32) -> f32 {
    (angle + PI).rem_euclid(TAU) - PI
}

/// One tick. Returns how many cars have hit the ball.
fn step(world: &mut World, tick: &Tick) -> usize {
    let (dt, mut cars, mut discs) = (tick.dt() as f32, world.entities::<Car>(), Vec::new());
    for (_, car) in &mut cars {
        car.heading = wrap(car.heading + 4.0 * f32::from(car.steer) * dt);
        let mut disc = Disc::of_car(car);
        disc.velocity += Vec2::from_angle(car.heading) * 900.0 * f32::from(car.gas) * dt;
        disc.slide(CAR_RADIUS, 3.0, 0.0, dt);
        discs.iter_mut().for_each(|other| _ = disc.collide(other, 2.0 * CAR_RADIUS, 0.5));
        discs.push(disc);
    }
    let mut touches = 0;
    for (id, ball) in world.entities::<Ball>() {
        let mut ball = Disc::of_ball(&ball);
        ball.slide(BALL_RADIUS, 1.0, 250.0, dt);
        for car in &mut discs {
            touches += usize::from(ball.collide(car, CAR_RADIUS + BALL_RADIUS, 1.0));
        }
        world.set(
            id,
            &Ball { x: ball.at.x, y: ball.at.y, vx: ball.velocity.x, vy: ball.velocity.y },
        );
    }
    for ((id, car), Disc { at, velocity }) in cars.into_iter().zip(discs) {
        world.set(id, &Car { x: at.x, y: at.y, vx: velocity.x, vy: velocity.y, ..car });
    }
    touches
}

/// What the server's function has seen.
#[derive(Default)]
struct Truth {
    /// The ball at the start of each tick.
    balls: BTreeMap<i64, Vec2>,
    touches: usize,
}

impl Truth {
    fn ball_at(&self, time: f64) -> Option<Vec2> {
        let (tick, share) = ((time * HZ).floor() as i64, (time * HZ).fract() as f32);
        Some(self.balls.get(&tick)?.lerp(*self.balls.get(&(tick + 1))?, share))
    }
}

/// One player, and what it has seen of its own car.
struct Driver {
    car: EntityId,
    home: Vec2,
    frames: usize,
    last: Option<Disc>,
    is_jumping: bool,
    /// How deep it has been in the ball, during the present touch.
    depth: Option<f32>,
}

#[derive(Default)]
struct Sightings {
    balls: Vec<(f64, Vec2)>,
    sinks: Vec<f64>,
    jumps: usize,
    down_bytes_per_s: f64,
}

impl Driver {
    /// Chooses its inputs in every fourth frame. It chases the ball, but retreats for one second in three.
    fn steer(
        &mut self,
        client: &mut Client,
        ball: EntityId,
        rng: &mut fastrand::Rng,
    ) -> Option<()> {
        self.frames += 1;
        let (car, ball) = (client.get::<Car>(self.car)?, Disc::of_ball(&client.get(ball)?));
        let goal = if self.frames % 180 < 60 { self.home } else { ball.at };
        let turn =
            wrap((goal - Disc::of_car(&car).at).to_angle() - car.heading + 0.1 * (rng.f32() - 0.5));
        let steer = if turn.abs() < 0.2 { 0 } else { turn.signum() as i8 };
        let steered = Car { steer, gas: (turn.abs() < 1.5).into(), ..car };
        self.frames.is_multiple_of(4).then(|| client.set(self.car, &steered).ok())?
    }

    fn look(&mut self, client: &Client, ball: EntityId, seen: &mut Sightings) -> Option<()> {
        let (car, ball) = (Disc::of_car(&client.get(self.car)?), Disc::of_ball(&client.get(ball)?));
        seen.balls.push((client.server_time().as_secs_f64(), ball.at));
        seen.down_bytes_per_s += client.stats().down_bytes_per_s;
        let depth = CAR_RADIUS + BALL_RADIUS - ball.at.distance(car.at);
        match depth > 0.0 {
            true => self.depth = Some(depth.max(self.depth.unwrap_or(0.0))),
            false => seen.sinks.extend(self.depth.take().map(f64::from)),
        }
        let last = self.last.replace(car)?;
        let miss = |velocity: Vec2| (car.at - last.at).distance(velocity / HZ as f32);
        let is_jumping = miss(car.velocity).min(miss(last.velocity)) > JUMP;
        seen.jumps += usize::from(is_jumping && !self.is_jumping);
        self.is_jumping = is_jumping;
        Some(())
    }
}

/// Plays a minute, with one player on each of these links.
pub fn football(links: &[LinkProfile], seed: u64) -> Result<FootballScore, Error> {
    let mut stage = Stage::new(wire::schema(), ServerConfig::default(), seed)?;
    let ball = stage.server.spawn("lobby", &Ball::default())?;
    let truth = Arc::new(Mutex::new(Truth::default()));
    let noted = truth.clone();
    stage.server.simulate_together(&KINDS, move |world, tick| {
        let mut truth = noted.lock().unwrap_or_else(PoisonError::into_inner);
        let number = (tick.time().as_secs_f64() * HZ).round() as i64;
        truth.balls.extend(world.get(ball).map(|ball| (number, Disc::of_ball(&ball).at)));
        truth.touches += step(world, tick);
    })?;
    for &link in links {
        let player = stage.add(link, ClientConfig::default())?;
        stage.players[player]
            .client
            .simulate_together(&KINDS, |world, tick| _ = step(world, tick))?;
    }
    stage.run(WARM_UP);
    let mut drivers = Vec::new();
    for (index, player) in stage.players.iter_mut().enumerate() {
        let home = Vec2::from_angle(TAU * index as f32 / links.len() as f32) * 200.0;
        let car = player.client.spawn(&Car { x: home.x, y: home.y, ..Car::default() })?;
        drivers.push(Driver {
            car,
            home,
            frames: 45 * index,
            last: None,
            is_jumping: false,
            depth: None,
        });
    }
    stage.run(1.0);

    let (mut rng, mut seen) = (fastrand::Rng::with_seed(seed), Sightings::default());
    stage.run_with(DURATION, |stage, turn| {
        if let Turn::Player(index) = turn {
            let client = &mut stage.players[index].client;
            drivers[index].look(client, ball, &mut seen);
            drivers[index].steer(client, ball, &mut rng);
        }
    });
    stage.run(1.0);

    let truth = truth.lock().unwrap_or_else(PoisonError::into_inner);
    let error =
        |&(time, drawn): &(f64, Vec2)| Some(f64::from(truth.ball_at(time)?.distance(drawn)));
    let errors: Option<Vec<f64>> = seen.balls.iter().map(error).collect();
    let mut errors = errors
        .filter(|it| !it.is_empty())
        .ok_or(Error::Input("the ball was not in play".into()))?;
    errors.sort_unstable_by(f64::total_cmp);
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len().max(1) as f64;
    Ok(FootballScore {
        mean_error: mean(&errors),
        p99_error: errors[errors.len() * 99 / 100],
        sink: mean(&seen.sinks),
        jumps_per_minute: seen.jumps as f64 / links.len() as f64 * 60.0 / DURATION,
        down_bytes_per_s: seen.down_bytes_per_s / errors.len() as f64,
        touches: truth.touches,
    })
}
