//! Walls, containers, houses, and the wood around the arena.

use std::f32::consts::FRAC_PI_2;

use macroquad::prelude::*;
use panzer_tanks::arena::HALF_SIZE;
use panzer_tanks::game::{CONTAINER, Cover, HOUSE};

use super::ground::scatter;
use super::paint::{Pose, SHADOW, SUN, disc, fade, mix, rgb, shade};

pub fn draw(covers: &[Cover], visible: Rect) {
    covers.iter().for_each(shadow);
    for cover in covers {
        // Each is drawn lying along x, with its sunny side at −y.
        let size = [cover.size().max_element(), cover.size().min_element()];
        let pose =
            Pose::new(cover.centre(), if cover.height > cover.width { -FRAC_PI_2 } else { 0.0 });
        let variant = (cover.x * 1.7 + cover.y).abs() as usize;
        match cover.look.into() {
            HOUSE => house(pose, size, rgb([0xb5573e, 0x66788a][variant % 2])),
            CONTAINER => container(pose, size, rgb([0x3f7f9c, 0xc27a35, 0xa5483c][variant % 3])),
            _ => wall(pose, size),
        }
    }
    let outside = |(at, _): &(Vec2, f32)| (at.abs() - HALF_SIZE).max_element() > 4.5;
    scatter(visible, 4.6).filter(outside).for_each(|(at, luck)| tree(at, luck));
}

fn shadow(cover: &Cover) {
    let height = match cover.look.into() {
        HOUSE => 3.2,
        CONTAINER => 1.9,
        _ => 1.3,
    };
    let (Vec2 { x, y }, Vec2 { x: dx, y: dy }) = (cover.size() / 2.0, SUN * height);
    let outline = [[x, -y], [x + dx, dy - y], [x + dx, y + dy], [dx - x, y + dy], [-x, y]];
    Pose::new(cover.centre(), 0.0).polygon(&outline, SHADOW);
}

/// The middles of equal parts of `length`, each about `pitch` long, and their exact length.
fn divide(length: f32, pitch: f32) -> impl Iterator<Item = (f32, f32)> {
    let count = (length / pitch).round().clamp(1.0, 200.0);
    let part = length / count;
    (0..count as u32).map(move |index| ((index as f32 + 0.5) * part - length / 2.0, part))
}

fn wall(pose: Pose, [length, width]: [f32; 2]) {
    pose.block([0.0; 2], [length, width], rgb(0x4f534f));
    for (x, slab) in divide(length, 2.4) {
        let concrete = shade(rgb(0xa9aaa0), 1.0 + 0.05 * (x * 7.0).sin());
        pose.block([x, 0.0], [slab - 0.12, width - 0.14], shade(concrete, 0.76));
        pose.block([x, -0.22], [slab - 0.12, width - 0.58], shade(concrete, 1.12));
        pose.block([x, 0.0], [slab - 0.12, width - 1.0], concrete);
        for hook in [-0.6, 0.6] {
            pose.block([x + hook, 0.0], [0.1, 0.34], shade(concrete, 0.62));
        }
    }
}

fn container(pose: Pose, [length, width]: [f32; 2], paint: Color) {
    pose.block([0.0; 2], [length, width], shade(paint, 0.5));
    pose.block([0.0; 2], [length - 0.24, width - 0.24], paint);
    for (x, rib) in divide(length - 0.7, 0.48) {
        pose.block([x - rib / 4.0, 0.0], [rib / 4.0, width - 0.6], shade(paint, 1.2));
        pose.block([x + rib / 8.0, 0.0], [rib / 3.0, width - 0.6], shade(paint, 0.76));
    }
    for [x, y] in [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]] {
        let corner = [x * (length / 2.0 - 0.17), y * (width / 2.0 - 0.17)];
        pose.block(corner, [0.34; 2], shade(paint, 0.42));
    }
}

/// A hipped roof, as courses of tiles that step inwards.
fn house(pose: Pose, [length, width]: [f32; 2], tiles: Color) {
    pose.block([0.0; 2], [length, width], shade(tiles, 0.42));
    let courses = 7;
    for course in 0..courses {
        let inset = 0.1 + (width / 2.0 - 0.1) * course as f32 / courses as f32;
        let (x, y) = (length / 2.0 - inset, width / 2.0 - inset);
        let (ridge, tiles) = (x - y, shade(tiles, [1.0, 0.92][course % 2]));
        pose.polygon(&[[-x, -y], [x, -y], [ridge, 0.0], [-ridge, 0.0]], shade(tiles, 1.16));
        pose.polygon(&[[-x, y], [x, y], [ridge, 0.0], [-ridge, 0.0]], shade(tiles, 0.72));
        pose.polygon(&[[-x, -y], [-x, y], [-ridge, 0.0]], tiles);
        pose.polygon(&[[x, -y], [x, y], [ridge, 0.0]], shade(tiles, 0.86));
    }
    pose.block([0.0; 2], [length - width + 0.3, 0.26], shade(tiles, 1.35));
    let chimney = [length * 0.16, -width * 0.22];
    pose.shifted(SUN * 0.7).block(chimney, [1.0; 2], SHADOW);
    pose.block(chimney, [1.0; 2], rgb(0xc9c0b0));
    pose.block(chimney, [0.56; 2], rgb(0x2a2624));
}

fn tree(at: Vec2, luck: f32) {
    let (radius, leaves) = (1.7 + luck, mix(rgb(0x2c5233), rgb(0x4d6f33), (luck * 7.0).fract()));
    disc(at + SUN * 2.0, radius, fade(SHADOW, 0.8));
    for (height, share, light) in [(0.0, 1.0, 0.85), (0.5, 0.72, 1.05), (1.0, 0.4, 1.28)] {
        let (centre, leaves) = (at - SUN * height, shade(leaves, light));
        for turn in [0.0, 36.0] {
            draw_poly(centre.x, centre.y, 5, radius * share, luck * 360.0 + turn, leaves);
        }
    }
}
