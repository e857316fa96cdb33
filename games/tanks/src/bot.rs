//! Bots. Each is a real client, and knows only what a player in its place would see.

use glam::{Vec2, vec2};
use panzer::{Client, Error};

use crate::TANK_RADIUS;
use crate::arena::{self, HALF_SIZE};
use crate::driving::{Controls, wrap};
use crate::game::{SHELL_SPEED, Tank};
use crate::player::Player;

const NAMES: [&str; 12] = [
    "Badger", "Mamba", "Rook", "Vixen", "Bison", "Hornet", "Otter", "Lynx", "Gecko", "Yak", "Wren",
    "Moose",
];
/// Seconds between decisions, which is also how slowly a bot reacts.
const THINK_PERIOD: f32 = 0.12;
/// It holds its fire beyond this, so that a player is not shot from off the screen.
const FIRING_RANGE: f32 = 23.0;
/// Nearer than this, it circles its enemy instead of closing in.
const FIGHTING_RANGE: f32 = 15.0;
/// How far ahead it looks for cover in its way.
const LOOKAHEAD: f32 = 6.0;
/// The most that it aims off, in radians, so that a player can win.
const AIM_ERROR: f32 = 0.2;

/// A player that drives itself.
#[derive(Debug)]
pub struct Bot {
    /// Its side of the match.
    pub player: Player,
    rng: fastrand::Rng,
    controls: Controls,
    course: f32,
    waypoint: Vec2,
    /// 1 or −1: the way that it goes round enemies and cover.
    side: f32,
    aim_error: f32,
    since_thought: f32,
    stuck_for: f32,
}

impl Bot {
    /// The bot with this number, which gives it its name.
    pub fn new(number: usize, seed: u64) -> Self {
        let name = match (NAMES[number % NAMES.len()], number / NAMES.len()) {
            (name, 0) => name.to_owned(),
            (name, round) => format!("{name} {}", round + 1),
        };
        Self {
            player: Player::new(&name),
            rng: fastrand::Rng::with_seed(seed.wrapping_add(number as u64)),
            controls: Controls::default(),
            course: 0.0,
            waypoint: Vec2::ZERO,
            side: 1.0,
            aim_error: 0.0,
            since_thought: 0.0,
            stuck_for: 0.0,
        }
    }

    /// Plays one frame, `dt` seconds after the last.
    pub fn frame(&mut self, client: &mut Client, dt: f32) -> Result<(), Error> {
        self.since_thought += dt;
        if self.since_thought >= THINK_PERIOD {
            self.since_thought = 0.0;
            self.think(client);
        }
        self.controls.steer = 2.5 * wrap(self.course - self.player.tank().heading);
        self.player.news.clear();
        self.player.frame(client, self.controls, dt)
    }

    fn think(&mut self, client: &Client) {
        let me = *self.player.tank();
        let distance = |tank: &Tank| tank.position().distance(me.position());
        let enemies = self.player.enemies(client).map(|(_, tank)| tank);
        let enemy = enemies.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let exposed = enemy.filter(|enemy| self.can_hit(enemy));
        self.vary(&me);

        let towards = enemy.map_or(self.waypoint, |enemy| enemy.position()) - me.position();
        let circling = exposed.is_some() && towards.length() < FIGHTING_RANGE;
        let wanted = towards.to_angle() + if circling { 1.5 * self.side } else { 0.0 };
        self.course = self.way_round_cover(wanted);

        let aim = enemy.map_or(me.heading, |enemy| lead(&me, &enemy) + self.aim_error);
        self.controls.aim = Some(aim);
        self.controls.trigger = exposed.is_some() && wrap(aim - me.turret).abs() < 0.15;
        self.controls.throttle = self.throttle(&me);
    }

    /// Changes its mind now and then, so that it neither repeats itself nor stays trapped.
    fn vary(&mut self, me: &Tank) {
        let rng = &mut self.rng;
        let mut spread = || 2.0 * rng.f32() - 1.0;
        self.aim_error = AIM_ERROR * spread();
        if me.position().distance(self.waypoint) < 8.0 || spread() > 0.98 {
            self.waypoint = 0.6 * HALF_SIZE * vec2(spread(), spread());
        }
        if spread() > 0.95 {
            self.side = -self.side;
        }
    }

    fn can_hit(&self, enemy: &Tank) -> bool {
        let (from, to) = (self.player.tank().position(), enemy.position());
        let clear = arena::clearance(&self.player.covers, from, to, 0.0);
        clear.min(FIRING_RANGE) >= from.distance(to)
    }

    /// The open course that is nearest to `wanted`.
    fn way_round_cover(&self, wanted: f32) -> f32 {
        let from = self.player.tank().position();
        let is_open = |course: &f32| {
            let to = from + Vec2::from_angle(*course) * LOOKAHEAD;
            arena::clearance(&self.player.covers, from, to, 0.9 * TANK_RADIUS) > 0.99 * LOOKAHEAD
        };
        let turns = [0.0, 0.4, -0.4, 0.8, 1.2, 1.6, -0.8, -1.2, -1.6, 2.2, -2.2, 3.1];
        turns.map(|turn| wanted + turn * self.side).into_iter().find(is_open).unwrap_or(wanted)
    }

    /// Slows for sharp turns, and backs away when it has been blocked for a while.
    fn throttle(&mut self, me: &Tank) -> f32 {
        let blocked = me.is_alive() && me.velocity().length() < 1.0;
        let backing = (1.0..1.7).contains(&self.stuck_for);
        self.stuck_for =
            if blocked || backing { (self.stuck_for + THINK_PERIOD) % 1.8 } else { 0.0 };
        if backing { -1.0 } else { wrap(self.course - me.heading).cos().clamp(0.25, 0.85) }
    }
}

/// The angle at which a shell meets `enemy`, if it keeps its velocity.
fn lead(me: &Tank, enemy: &Tank) -> f32 {
    let offset = enemy.position() - me.position();
    (offset + enemy.velocity() * offset.length() / SHELL_SPEED as f32).to_angle()
}
