//! Colours, shapes and text that all the drawing shares.

use macroquad::prelude::*;
use macroquad::text::set_default_font;
use panzer_tanks::game::Score;

/// The gap between a panel and the edge of the screen.
pub const MARGIN: f32 = 14.0;

pub const INK: Color = rgb(0xf4f1e6);
pub const FAINT: Color = rgb(0xaab2a8);
pub const GOLD: Color = rgb(0xffcf5c);
pub const GOOD: Color = rgb(0x8fdc6a);
pub const DANGER: Color = rgb(0xff6b57);
pub const SKY: Color = rgb(0x6fdcff);
pub const NIGHT: Color = rgb(0x0e1514);
pub const SHADOW: Color = Color::new(0.03, 0.05, 0.06, 0.34);
/// Where the shadow of something a metre high falls.
pub const SUN: Vec2 = vec2(0.42, 0.55);

pub const SMALL: u16 = 13;
pub const NORMAL: u16 = 16;
pub const LARGE: u16 = 32;

const PAINTS: [u32; 12] = [
    0xe2654f, 0x4f9fe6, 0xe8b647, 0xad7fe0, 0x45c2ae, 0xe87fb4, 0xa9cc52, 0xd9dde0, 0xf29440,
    0x7f88f0, 0xbf9a78, 0x52c46a,
];

pub const fn rgb(hex: u32) -> Color {
    let [_, r, g, b] = hex.to_be_bytes();
    Color::from_rgba(r, g, b, 255)
}

/// Darker below 1, lighter above.
pub fn shade(colour: Color, light: f32) -> Color {
    let [r, g, b] = [colour.r, colour.g, colour.b].map(|channel| (channel * light).min(1.0));
    Color { r, g, b, ..colour }
}

pub fn mix(from: Color, to: Color, share: f32) -> Color {
    Color::from_vec(from.to_vec().lerp(to.to_vec(), share.clamp(0.0, 1.0)))
}

pub fn fade(colour: Color, opacity: f32) -> Color {
    Color { a: colour.a * opacity.clamp(0.0, 1.0), ..colour }
}

/// Some text and its colour.
pub type Span = (String, Color);

/// The name and colour of a tank's player.
pub fn identify(scores: &[Score], tank: u64) -> Span {
    match scores.iter().find(|score| score.tank == tank) {
        Some(score) => {
            (score.name.to_string(), rgb(PAINTS[usize::from(score.paint) % PAINTS.len()]))
        }
        None => ("Someone".into(), FAINT),
    }
}

/// A place and a direction to draw at. Its own x runs forwards.
#[derive(Debug, Clone, Copy)]
pub struct Pose {
    origin: Vec2,
    forward: Vec2,
}

impl Pose {
    pub fn new(origin: Vec2, angle: f32) -> Self {
        Self { origin, forward: Vec2::from_angle(angle) }
    }

    pub fn shifted(self, by: Vec2) -> Self {
        Self { origin: self.origin + by, ..self }
    }

    pub fn point(self, local: [f32; 2]) -> Vec2 {
        self.origin + self.forward.rotate(local.into())
    }

    /// A convex polygon.
    pub fn polygon(self, corners: &[[f32; 2]], colour: Color) {
        for edge in corners[1..].windows(2) {
            draw_triangle(self.point(corners[0]), self.point(edge[0]), self.point(edge[1]), colour);
        }
    }

    pub fn block(self, [x, y]: [f32; 2], [length, width]: [f32; 2], colour: Color) {
        let (l, w) = (length / 2.0, width / 2.0);
        self.polygon(&[[x - l, y - w], [x + l, y - w], [x + l, y + w], [x - l, y + w]], colour);
    }

    pub fn disc(self, centre: [f32; 2], radius: f32, colour: Color) {
        disc(self.point(centre), radius, colour);
    }
}

pub fn disc(centre: Vec2, radius: f32, colour: Color) {
    draw_circle(centre.x, centre.y, radius, colour);
}

pub fn ring(centre: Vec2, radius: f32, thickness: f32, colour: Color) {
    gradient(centre, 64, &[(radius - thickness / 2.0, colour), (radius + thickness / 2.0, colour)]);
}

pub fn line(from: Vec2, to: Vec2, thickness: f32, colour: Color) {
    draw_line(from.x, from.y, to.x, to.y, thickness, colour);
}

pub fn fill(area: Rect, colour: Color) {
    draw_rectangle(area.x, area.y, area.w, area.h, colour);
}

/// A disc with a soft edge.
pub fn glow(centre: Vec2, radius: f32, colour: Color) {
    let stops = [(0.0, 1.0), (0.45, 0.7), (0.75, 0.22), (1.0, 0.0)];
    gradient(centre, 14, &stops.map(|(at, opacity)| (at * radius, fade(colour, opacity))));
}

/// Rings whose colour blends from each radius to the next.
pub fn gradient(centre: Vec2, sides: u16, stops: &[(f32, Color)]) {
    let mut mesh = Mesh { vertices: Vec::new(), indices: Vec::new(), texture: None };
    let count = stops.len() as u16;
    for side in 0..sides {
        let out = Vec2::from_angle(std::f32::consts::TAU * f32::from(side) / f32::from(sides));
        let vertex = |&(radius, colour): &(f32, Color)| {
            Vertex::new2((centre + out * radius).extend(0.0), Vec2::ZERO, colour)
        };
        mesh.vertices.extend(stops.iter().map(vertex));
        for stop in 0..count - 1 {
            let (here, next) = (side * count + stop, (side + 1) % sides * count + stop);
            mesh.indices.extend([here, here + 1, next + 1, here, next + 1, next]);
        }
    }
    draw_mesh(&mesh);
}

/// A dark plate with cut corners, for text to stand on.
pub fn panel(area: Rect) {
    let (Rect { w, h, .. }, c) = (area, 5.0);
    let corners =
        [[c, 0.], [w - c, 0.], [w, c], [w, h - c], [w - c, h], [c, h], [0., h - c], [0., c]];
    Pose::new(area.point(), 0.0).polygon(&corners, fade(NIGHT, 0.78));
}

/// A bar that is filled to `share`.
pub fn gauge(area: Rect, share: f32, colour: Color) {
    fill(Rect::new(area.x - 1.0, area.y - 1.0, area.w + 2.0, area.h + 2.0), fade(BLACK, 0.6));
    fill(Rect { w: area.w * share.clamp(0.0, 1.0), ..area }, colour);
}

pub fn load_font() {
    let font = load_ttf_font_from_bytes(dejavu::sans_condensed::bold());
    set_default_font(font.expect("the built-in font is valid"));
}

/// Which part of a text stands at its x.
#[derive(Debug, Clone, Copy)]
pub enum Align {
    Left,
    Centre,
    Right,
}

impl Align {
    fn start(self, x: f32, width: f32) -> f32 {
        match self {
            Self::Left => x,
            Self::Centre => x - width / 2.0,
            Self::Right => x - width,
        }
    }
}

pub fn width(words: &str, size: u16) -> f32 {
    measure_text(words, None, size, 1.0).width
}

/// Writes on the baseline at `at`, with a shadow.
pub fn text(words: &str, at: Vec2, size: u16, align: Align, colour: Color) {
    let at = vec2(align.start(at.x, width(words, size)), at.y).round();
    draw_text(words, at.x + 1.0, at.y + 1.0, size.into(), fade(BLACK, 0.7 * colour.a));
    draw_text(words, at.x, at.y, size.into(), colour);
}

/// A line of several colours, on a panel of its own.
pub fn caption(spans: &[Span], at: Vec2, size: u16, align: Align) {
    let (total, height) =
        (spans.iter().map(|(words, _)| width(words, size)).sum(), f32::from(size));
    let mut x = align.start(at.x, total);
    panel(Rect::new(x - 8.0, at.y - height - 2.0, total + 16.0, height + 9.0));
    for (words, colour) in spans {
        text(words, vec2(x, at.y), size, Align::Left, *colour);
        x += width(words, size);
    }
}

pub fn screen() -> Vec2 {
    vec2(screen_width(), screen_height()).max(Vec2::ONE)
}

pub fn health_colour(share: f32) -> Color {
    match share {
        0.7.. => GOOD,
        0.4.. => GOLD,
        _ => DANGER,
    }
}
