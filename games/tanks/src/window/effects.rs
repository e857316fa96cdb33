//! Fire, smoke and the marks that a battle leaves. None of it crosses the network.

use std::collections::VecDeque;
use std::f32::consts::TAU;

use macroquad::prelude::*;

use super::paint::{Pose, fade, glow, line, mix, rgb};
use super::tanks::{MUZZLE, TRACK_OFFSET};

const MOST_MARKS: usize = 2500;
/// The seconds over which a mark fades.
const MARK_LIFE: f64 = 16.0;

/// A kind of particle. Each pair is its value at birth and at death.
struct Kind {
    colour: [Color; 2],
    radius: [f32; 2],
    life: f32,
    streak: bool,
}

const fn puff(colour: [u32; 2], opacity: f32, radius: [f32; 2], life: f32) -> Kind {
    let colour = [Color { a: opacity, ..rgb(colour[0]) }, Color { a: opacity, ..rgb(colour[1]) }];
    Kind { colour, radius, life, streak: false }
}

const FLASH: Kind = puff([0xffffff, 0xffd060], 1.0, [1.3, 1.9], 0.16);
const BLAST: Kind = puff([0xfff6d0, 0xff8a30], 0.8, [4.0, 8.0], 0.4);
const FLAME: Kind = puff([0xffe680, 0xe0320a], 1.0, [0.7, 1.6], 0.5);
const JET: Kind = puff([0xffeea0, 0xff7a20], 1.0, [0.7, 0.4], 0.22);
const SMOKE: Kind = puff([0x1f1c1a, 0x5c5a58], 0.55, [0.7, 2.4], 1.8);
const DUST: Kind = puff([0xe0d6bc, 0xc4bca8], 0.5, [0.5, 1.6], 0.9);
const SPARK: Kind = Kind { streak: true, ..puff([0xfff6c0, 0xff8a30], 1.0, [0.12, 0.06], 0.5) };

struct Particle {
    kind: &'static Kind,
    at: Vec2,
    velocity: Vec2,
    /// From 0 at birth to 1 at death.
    age: f32,
    life: f32,
}

enum Mark {
    Tracks(Pose),
    Scorch(Vec2, f32),
}

#[derive(Default)]
pub struct Effects {
    particles: Vec<Particle>,
    marks: VecDeque<(f64, Mark)>,
}

impl Effects {
    pub fn muzzle(&mut self, tank: Vec2, angle: f32) {
        let ahead = Vec2::from_angle(angle);
        let at = tank + ahead * (MUZZLE + 0.3);
        self.burst(&DUST, 5, at, ahead * 3.0, 3.5);
        (1..6).for_each(|step| self.burst(&JET, 1, at, ahead * 4.0 * step as f32, 2.0));
        self.burst(&FLASH, 1, at, Vec2::ZERO, 0.0);
    }

    pub fn impact(&mut self, at: Vec2) {
        self.mark(Mark::Scorch(at, 1.0));
        self.burst(&DUST, 7, at, Vec2::ZERO, 5.0);
        self.burst(&SPARK, 8, at, Vec2::ZERO, 18.0);
        self.burst(&FLASH, 1, at, Vec2::ZERO, 0.0);
    }

    pub fn hit(&mut self, at: Vec2) {
        self.burst(&SMOKE, 4, at, Vec2::ZERO, 4.0);
        self.burst(&FLAME, 7, at, Vec2::ZERO, 6.0);
        self.burst(&SPARK, 12, at, Vec2::ZERO, 24.0);
    }

    pub fn explosion(&mut self, at: Vec2) {
        self.mark(Mark::Scorch(at, 4.2));
        self.burst(&SMOKE, 22, at, Vec2::ZERO, 14.0);
        self.burst(&BLAST, 1, at, Vec2::ZERO, 0.0);
        self.burst(&FLAME, 34, at, Vec2::ZERO, 15.0);
        self.burst(&SPARK, 34, at, Vec2::ZERO, 42.0);
    }

    /// One puff from a damaged tank, or with flames from a wreck.
    pub fn smoulder(&mut self, at: Vec2, burning: bool) {
        self.burst(&SMOKE, 1, at, vec2(4.0, -5.0), 2.5);
        self.burst(&FLAME, burning.into(), at, vec2(1.0, -2.0), 2.5);
    }

    pub fn tracks(&mut self, at: Vec2, heading: f32) {
        self.mark(Mark::Tracks(Pose::new(at, heading)));
    }

    fn mark(&mut self, mark: Mark) {
        if self.marks.len() == MOST_MARKS {
            self.marks.pop_front();
        }
        self.marks.push_back((get_time(), mark));
    }

    fn burst(&mut self, kind: &'static Kind, count: u8, at: Vec2, drift: Vec2, spread: f32) {
        self.particles.extend((0..count).map(|_| {
            let velocity =
                drift + Vec2::from_angle(fastrand::f32() * TAU) * spread * fastrand::f32();
            Particle {
                kind,
                at,
                velocity,
                age: 0.0,
                life: kind.life * (0.7 + 0.6 * fastrand::f32()),
            }
        }));
    }

    pub fn advance(&mut self, dt: f32) {
        while self.marks.pop_front_if(|(made, _)| get_time() - *made > MARK_LIFE).is_some() {}
        self.particles.retain_mut(|particle| {
            particle.velocity *= (-2.8 * dt).exp();
            particle.at += particle.velocity * dt;
            particle.age += dt / particle.life;
            particle.age < 1.0
        });
    }

    pub fn draw_marks(&self) {
        let now = get_time();
        for (made, mark) in &self.marks {
            let soot = fade(rgb(0x1e180e), 1.0 - ((now - made) / MARK_LIFE) as f32);
            match *mark {
                Mark::Scorch(at, radius) => glow(at, radius, fade(soot, 0.75)),
                Mark::Tracks(pose) => {
                    for y in [-TRACK_OFFSET, TRACK_OFFSET] {
                        pose.block([0.0, y], [0.26, 0.56], fade(soot, 0.26));
                    }
                }
            }
        }
    }

    pub fn draw_particles(&self) {
        for &Particle { kind, at, velocity, age, .. } in &self.particles {
            let colour = fade(mix(kind.colour[0], kind.colour[1], age), 1.0 - age * age);
            let radius = kind.radius[0].lerp(kind.radius[1], age.sqrt());
            match kind.streak {
                true => line(at, at - velocity * 0.04, radius, colour),
                false => glow(at, radius, colour),
            }
        }
    }
}
