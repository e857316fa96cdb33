//! The ground: grass and dirt roads, painted from noise when the game starts.

use macroquad::prelude::*;
use panzer_tanks::arena::HALF_SIZE;

use super::paint::{SHADOW, disc, line, mix, rgb, shade};

/// The ground goes on beyond the walls, as far as a screen shows.
pub const EXTENT: Vec2 = vec2(HALF_SIZE.x + 50.0, HALF_SIZE.y + 36.0);
const PIXELS_PER_METRE: f32 = 5.0;
/// Each square of this side has one tuft or stone.
const CELL: f32 = 1.9;

pub struct Ground(Texture2D);

impl Ground {
    pub fn new() -> Self {
        let size = (2.0 * EXTENT * PIXELS_PER_METRE).as_uvec2();
        let pixels = (0..size.y).flat_map(|y| (0..size.x).map(move |x| uvec2(x, y).as_vec2()));
        let bytes = pixels.flat_map(|at| <[u8; 4]>::from(colour(at / PIXELS_PER_METRE - EXTENT)));
        Self(Texture2D::from_rgba8(size.x as u16, size.y as u16, &bytes.collect::<Vec<_>>()))
    }

    pub fn draw(&self, visible: Rect) {
        let whole = DrawTextureParams { dest_size: Some(2.0 * EXTENT), ..Default::default() };
        draw_texture_ex(&self.0, -EXTENT.x, -EXTENT.y, WHITE, whole);
        for (at, luck) in scatter(visible, CELL) {
            match dirt(at) {
                0.0 if luck < 0.7 => tuft(at, luck),
                _ if luck > 0.86 => stone(at, 0.08 + (luck - 0.86)),
                _ => {}
            }
        }
    }
}

/// One point in each square of a grid over `area`, with a number from 0 to 1. Both stay the same.
pub fn scatter(area: Rect, side: f32) -> impl Iterator<Item = (Vec2, f32)> {
    let first = (area.point() / side).floor().as_ivec2() - 1;
    let last = ((area.point() + area.size()) / side).ceil().as_ivec2();
    let cells = (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| ivec2(x, y)));
    cells.map(move |cell| {
        let offset = vec2(hash(cell + 911), hash(cell - 577));
        ((cell.as_vec2() + offset) * side, hash(cell))
    })
}

fn tuft(at: Vec2, luck: f32) {
    let green = shade(rgb(0x64803f), 0.72 + 0.85 * luck);
    for blade in [vec2(-0.2, -0.26), vec2(0.0, -0.4), vec2(0.22, -0.3)] {
        line(at + vec2(blade.x / 3.0, 0.0), at + blade, 0.07, green);
    }
    if luck < 0.03 {
        disc(at - vec2(0.0, 0.4), 0.1, rgb(0xf2e6b0));
    }
}

fn stone(at: Vec2, radius: f32) {
    draw_poly(at.x + 0.06, at.y + 0.08, 5, radius, at.x * 90.0, SHADOW);
    draw_poly(at.x, at.y, 5, radius, at.x * 90.0, rgb(0xb3ac98));
}

fn colour(at: Vec2) -> Color {
    let grass = mix(rgb(0x56733c), rgb(0x87994f), 0.65 * noise(at / 13.0) + 0.35 * noise(at / 3.1));
    let earth = mix(rgb(0x9c8660), rgb(0xbba67a), noise(at / 2.3));
    let grain = hash((at * PIXELS_PER_METRE).round().as_ivec2());
    shade(mix(grass, earth, dirt(at)), 0.93 + 0.07 * grain + 0.07 * noise(at * 1.3))
}

/// How bare the ground is, from 0 to 1: two winding roads, and a yard where they cross.
fn dirt(at: Vec2) -> f32 {
    let across = (at.y - 2.5 * (at.x / 11.0).sin()).abs();
    let down = (at.x + 2.5 * (at.y / 9.0).sin()).abs();
    let from_road = across.min(down).min(at.length() - 7.0);
    ((1.6 + 1.8 * noise(at / 2.6) + 0.9 * noise(at * 1.4) - from_road) / 0.9).clamp(0.0, 1.0)
}

/// Smooth noise from 0 to 1, with about one feature a unit.
fn noise(at: Vec2) -> f32 {
    let (cell, within) = (at.floor().as_ivec2(), at - at.floor());
    let ease = within * within * (3.0 - 2.0 * within);
    let row = |y| hash(cell + ivec2(0, y)).lerp(hash(cell + ivec2(1, y)), ease.x);
    row(0).lerp(row(1), ease.y)
}

fn hash(cell: IVec2) -> f32 {
    let seed = (u64::from(cell.x as u32) << 32) | u64::from(cell.y as u32);
    fastrand::Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)).f32()
}
