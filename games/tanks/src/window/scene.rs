//! The battlefield as the camera sees it.

use std::collections::BTreeMap;

use macroquad::prelude::*;
use panzer::{Client, EntityId};
use panzer_tanks::game::{FULL_HP, Score, Tank};
use panzer_tanks::player::{News, Player, Status};
use panzer_tanks::rules::DAMAGE;

use super::effects::Effects;
use super::ground::Ground;
use super::paint::{self, Align, INK, NIGHT, SMALL, fade, health_colour, screen};
use super::scenery;
use super::tanks::{self, Animation, TRACK_OFFSET};

/// The metres across the window's diagonal: in play, and when the overlay shows the view's edge.
const DIAGONAL: [f32; 2] = [82.0, 104.0];
const TRACK_MARK_SPACING: f32 = 0.45;
const PUFFS_PER_S: f32 = 12.0;

/// What is remembered of a tank while it is in view.
struct Actor {
    animation: Animation,
    last_mark: Vec2,
}

pub struct Scene {
    ground: Ground,
    effects: Effects,
    actors: BTreeMap<EntityId, Actor>,
    centre: Vec2,
    diagonal: f32,
    shake: f32,
}

impl Scene {
    pub fn new() -> Self {
        Self {
            ground: Ground::new(),
            effects: Effects::default(),
            actors: BTreeMap::new(),
            centre: Vec2::ZERO,
            diagonal: DIAGONAL[0],
            shake: 0.0,
        }
    }

    pub fn pixels_per_metre(&self) -> f32 {
        screen().length() / self.diagonal
    }

    pub fn to_screen(&self, point: Vec2) -> Vec2 {
        (point - self.centre) * self.pixels_per_metre() + screen() / 2.0
    }

    pub fn show(&mut self, news: News, client: &Client, player: &Player) {
        match news {
            News::Fired(shooter, fire) => {
                let tank = client.get::<Tank>(shooter);
                self.effects
                    .muzzle(tank.map_or(vec2(fire.x, fire.y), |t| t.position()), fire.angle);
                self.actors.entry(shooter).and_modify(|actor| actor.animation.recoil = 1.0);
            }
            News::Landed(at) | News::Struck(at) => self.effects.impact(at),
            News::Hit(hit) => {
                let (target, at) = (EntityId::new(hit.target), vec2(hit.x, hit.y));
                self.effects.hit(at);
                self.actors.entry(target).and_modify(|actor| actor.animation.flash = 1.0);
                if let Some(wreck) = client.get::<Tank>(target).filter(|_| hit.hp == 0) {
                    self.effects.explosion(wreck.position());
                }
                if Some(target) == player.id() {
                    self.shake = 1.0;
                }
            }
            News::Kill(_) | News::Chat(_) => {}
        }
    }

    pub fn advance(&mut self, client: &Client, player: &Player, zoomed_out: bool, dt: f32) {
        let ease = 1.0 - (-9.0 * dt).exp();
        let jolt = Vec2::from_angle(get_time() as f32 * 70.0) * self.shake * 0.35;
        self.centre = self.centre.lerp(player.tank().position(), ease) + jolt;
        self.diagonal = self.diagonal.lerp(DIAGONAL[usize::from(zoomed_out)], ease);
        self.shake *= 1.0 - ease;
        self.effects.advance(dt);

        self.actors.retain(|&id, _| client.entity(id).is_some());
        for (id, tank) in client.entities::<Tank>() {
            let new = || Actor { animation: Animation::default(), last_mark: tank.position() };
            self.actors.entry(id).or_insert_with(new).advance(&tank, &mut self.effects, dt, ease);
        }
    }

    pub fn draw(&self, client: &Client, player: &Player, scores: &[Score]) {
        let size = screen() / self.pixels_per_metre();
        let corner = self.centre - size / 2.0;
        let visible = Rect::new(corner.x, corner.y, size.x, size.y);
        let mut tanks: Vec<_> = client.entities::<Tank>().collect();
        tanks.retain(|_| player.status != Status::Joining);
        tanks.sort_by_key(|(_, tank)| tank.is_alive());

        clear_background(NIGHT);
        set_camera(&Camera2D { target: self.centre, zoom: 2.0 / size, ..Default::default() });
        self.ground.draw(visible);
        self.effects.draw_marks();
        for (id, tank) in &tanks {
            let animation = self.actors.get(id).map(|actor| actor.animation).unwrap_or_default();
            tanks::draw(tank, paint::identify(scores, id.get()).1, &animation);
        }
        scenery::draw(&player.covers, visible);
        for shell in &player.shells {
            tanks::draw_shell(&shell.trajectory, client.server_time().as_secs_f64());
        }
        self.effects.draw_particles();
        if let Some(radius) = client.view_radius() {
            fog(player.tank().position(), radius as f32);
        }

        set_default_camera();
        for (id, tank) in tanks.iter().filter(|(_, tank)| tank.is_alive()) {
            self.label(tank, &paint::identify(scores, id.get()).0);
        }
    }

    fn label(&self, tank: &Tank, name: &str) {
        let at = self.to_screen(tank.position() - vec2(0.0, 3.1));
        let health = f32::from(tank.hp) / FULL_HP as f32;
        paint::gauge(Rect::new(at.x - 24.0, at.y, 48.0, 4.0), health, health_colour(health));
        paint::text(name, at - vec2(0.0, 5.0), SMALL, Align::Centre, INK);
    }
}

impl Actor {
    fn advance(&mut self, tank: &Tank, effects: &mut Effects, dt: f32, ease: f32) {
        let Animation { tracks, recoil, flash } = &mut self.animation;
        let speed = tank.velocity().dot(Vec2::from_angle(tank.heading));
        tracks[0] += (speed + tank.turn_rate * TRACK_OFFSET) * dt;
        tracks[1] += (speed - tank.turn_rate * TRACK_OFFSET) * dt;
        *recoil *= 1.0 - ease;
        *flash *= 1.0 - ease;

        let at = tank.position();
        // A respawn leaves no tracks.
        if at.distance(self.last_mark) > 4.0 {
            self.last_mark = at;
        }
        while at.distance(self.last_mark) >= TRACK_MARK_SPACING {
            self.last_mark += (at - self.last_mark).normalize() * TRACK_MARK_SPACING;
            effects.tracks(self.last_mark, tank.heading);
        }
        if tank.hp <= DAMAGE && fastrand::f32() < PUFFS_PER_S * dt {
            effects.smoulder(at, !tank.is_alive());
        }
    }
}

/// Darkens what is beyond the view radius, where the server sends no tanks.
fn fog(centre: Vec2, radius: f32) {
    let stops = [(0.72, 0.0), (0.92, 0.16), (1.04, 0.5), (5.0, 0.8)];
    paint::gradient(centre, 64, &stops.map(|(at, dark)| (at * radius, fade(NIGHT, dark))));
}
