//! Tanks, wrecks and shells.

use macroquad::prelude::*;
use panzer_tanks::game::Tank;
use panzer_tanks::shell::Trajectory;

use super::paint::{GOLD, Pose, SHADOW, SUN, fade, glow, mix, rgb, shade};

/// From a tank's centre to the end of its barrel.
pub const MUZZLE: f32 = 2.9;
/// From its centre line to the middle of a track.
pub const TRACK_OFFSET: f32 = 1.12;

const STEEL: Color = rgb(0x2b2e30);
const TRACK_LENGTH: f32 = 3.6;
const LINKS: u8 = 9;
const HULL: [[f32; 2]; 6] =
    [[1.7, -0.62], [1.7, 0.62], [1.25, 1.0], [-1.62, 1.0], [-1.62, -1.0], [1.25, -1.0]];
const TURRET: [[f32; 2]; 8] = [
    [0.92, -0.36],
    [0.92, 0.36],
    [0.38, 0.78],
    [-0.6, 0.78],
    [-1.0, 0.46],
    [-1.0, -0.46],
    [-0.6, -0.78],
    [0.38, -0.78],
];

/// What a tank's picture needs besides its state.
#[derive(Debug, Clone, Copy, Default)]
pub struct Animation {
    /// How far its left and right tracks have run.
    pub tracks: [f32; 2],
    /// 1 as it fires, fading to 0.
    pub recoil: f32,
    /// 1 as it is hit, fading to 0.
    pub flash: f32,
}

pub fn draw(tank: &Tank, paint: Color, animation: &Animation) {
    let (at, alive) = (tank.position(), tank.is_alive());
    let paint = if alive { mix(paint, WHITE, animation.flash) } else { rgb(0x45403c) };
    let hull = Pose::new(at, tank.heading);
    hull.shifted(SUN * 0.6).block([0.0; 2], [TRACK_LENGTH + 0.1, 3.0], SHADOW);
    track(hull, -TRACK_OFFSET, animation.tracks[0]);
    track(hull, TRACK_OFFSET, animation.tracks[1]);
    body(hull, paint);
    if alive {
        turret(Pose::new(at, tank.turret), paint, animation.recoil);
    } else {
        // The blast has thrown the turret off its ring.
        hull.disc([0.0; 2], 0.7, rgb(0x15110f));
        glow(at, 0.9 + 0.15 * (get_time() * 17.0).sin() as f32, rgb(0xff7a2b));
        turret(Pose::new(hull.point([-0.9, 1.3]), tank.turret + 0.9), paint, 2.0);
    }
}

fn track(hull: Pose, y: f32, run: f32) {
    hull.block([0.0, y], [TRACK_LENGTH, 0.66], shade(STEEL, 0.7));
    let span = TRACK_LENGTH - 0.2;
    for link in 0..LINKS {
        let x = (f32::from(link) * span / f32::from(LINKS) + run).rem_euclid(span) - span / 2.0;
        hull.block([x, y], [0.2, 0.58], shade(STEEL, 1.9));
    }
}

/// A slab of armour: a dark edge, and a face that is lit from the sun's side.
fn plate(pose: Pose, outline: &[[f32; 2]], paint: Color) {
    let scaled = |by: f32| outline.iter().map(|corner| corner.map(|x| x * by)).collect::<Vec<_>>();
    pose.polygon(&scaled(1.07), shade(paint, 0.4));
    pose.polygon(outline, shade(paint, 0.76));
    pose.shifted(SUN * -0.13).polygon(&scaled(0.88), shade(paint, 1.22));
    pose.polygon(&scaled(0.82), paint);
}

fn body(hull: Pose, paint: Color) {
    let paint = shade(paint, 0.82);
    plate(hull, &HULL, paint);
    for x in [-1.3, -1.14, -0.98] {
        hull.block([x, 0.0], [0.08, 1.1], shade(paint, 0.45));
    }
    for side in [-1.0, 1.0] {
        hull.block([1.55, side * 0.48], [0.16, 0.22], shade(mix(paint, GOLD, 0.4), 1.7));
        hull.block([-1.72, side * 0.5], [0.24, 0.26], STEEL);
    }
}

fn turret(pose: Pose, paint: Color, recoil: f32) {
    let end = MUZZLE - 0.45 * recoil;
    let shadow = pose.shifted(SUN * 0.35);
    shadow.polygon(&TURRET, SHADOW);
    shadow.block([end / 2.0 + 0.45, 0.0], [end - 0.9, 0.28], SHADOW);
    pose.block([end / 2.0, 0.0], [end, 0.34], shade(paint, 0.36));
    pose.block([end / 2.0, 0.0], [end, 0.18], shade(paint, 0.95));
    pose.block([end - 0.2, 0.0], [0.44, 0.46], STEEL);
    pose.block([1.0, 0.0], [0.4, 0.6], shade(paint, 0.55));
    plate(pose, &TURRET, paint);
    pose.disc([-0.25, -0.2], 0.33, shade(paint, 0.55));
    pose.disc([-0.25, -0.2], 0.24, shade(paint, 1.2));
    pose.block([0.3, 0.3], [0.26, 0.2], shade(paint, 0.5));
}

/// A shell with its tracer, once it has left the barrel.
pub fn draw_shell(trajectory: &Trajectory, time: f64) {
    let tail = (trajectory.flown(time) - MUZZLE).min(6.0);
    if tail < 0.0 {
        return;
    }
    let pose = Pose::new(trajectory.position(time), trajectory.direction.to_angle());
    pose.polygon(&[[0.0, -0.24], [0.0, 0.24], [-tail, 0.0]], fade(rgb(0xffa63d), 0.55));
    pose.polygon(&[[0.0, -0.11], [0.0, 0.11], [-tail * 0.6, 0.0]], rgb(0xfff0b8));
    glow(pose.point([0.0; 2]), 0.8, fade(GOLD, 0.7));
    pose.disc([0.0; 2], 0.19, WHITE);
}
