//! The netcode made visible: keys for the smoothing and the link, and the overlay.

use std::collections::VecDeque;

use macroquad::prelude::*;
use panzer::{Client, Error, LinkProfile, LinkStats, Smoothing, Struct};
use panzer_tanks::TANK_RADIUS;
use panzer_tanks::game::Tank;
use panzer_tanks::player::Player;

use super::paint::{
    self, Align, DANGER, FAINT, GOLD, GOOD, INK, MARGIN, NORMAL, SKY, SMALL, fade, text,
};
use super::scene::Scene;

const MODES: [(KeyCode, &str, Smoothing); 3] = [
    (KeyCode::Key1, "classic", Smoothing::Classic),
    (KeyCode::Key2, "interpolated", Smoothing::Adaptive),
    (KeyCode::Key3, "extrapolated", Smoothing::Extrapolated),
];
const LINKS: [LinkProfile; 4] =
    [LinkProfile::LAN, LinkProfile::BROADBAND, LinkProfile::FAR, LinkProfile::BAD];

const SAMPLE_PERIOD: f64 = 0.2;
const SAMPLES: usize = 100;
const WIDTH: f32 = 236.0;
const GRAPH_HEIGHT: f32 = 54.0;

struct Graph {
    name: &'static str,
    unit: &'static str,
    colour: Color,
    /// The top of its scale, unless a value is higher.
    top: f64,
    value: fn(&LinkStats) -> f64,
}

#[rustfmt::skip]
const GRAPHS: [Graph; 4] = [
    Graph { name: "round trip", unit: "ms", colour: GOLD, top: 150.0, value: |s| s.rtt.as_secs_f64() * 1e3 },
    Graph { name: "loss", unit: "%", colour: DANGER, top: 5.0, value: |s| s.loss * 100.0 },
    Graph { name: "down", unit: "kB/s", colour: SKY, top: 4.0, value: |s| s.down_bytes_per_s / 1e3 },
    Graph { name: "up", unit: "kB/s", colour: GOOD, top: 4.0, value: |s| s.up_bytes_per_s / 1e3 },
];

pub struct Netcode {
    /// Whether the overlay is on.
    pub shown: bool,
    mode: usize,
    link: Option<LinkProfile>,
    /// The newest first.
    history: VecDeque<LinkStats>,
    sampled_at: f64,
}

impl Netcode {
    pub fn new(link: Option<LinkProfile>) -> Self {
        Self {
            shown: false,
            mode: MODES.len() - 1,
            link,
            history: VecDeque::new(),
            sampled_at: 0.0,
        }
    }

    pub fn read_keys(&mut self, client: &mut Client) -> Result<(), Error> {
        self.shown ^= is_key_pressed(KeyCode::O);
        let before = (self.mode, self.link);
        self.mode = MODES.iter().position(|&(key, ..)| is_key_pressed(key)).unwrap_or(self.mode);
        if is_key_pressed(KeyCode::L) {
            let present = LINKS.iter().position(|&link| Some(link) == self.link);
            self.link = LINKS.get(present.map_or(0, |index| index + 1)).copied();
        }
        if before == (self.mode, self.link) { Ok(()) } else { self.apply(client) }
    }

    /// These two calls are all that it takes to change either while playing.
    pub fn apply(&self, client: &mut Client) -> Result<(), Error> {
        client.set_link(self.link);
        client.set_smoothing(Tank::NAME, MODES[self.mode].2)
    }

    pub fn sample(&mut self, client: &Client) {
        if get_time() - self.sampled_at >= SAMPLE_PERIOD {
            self.sampled_at = get_time();
            self.history.push_front(client.stats());
            self.history.truncate(SAMPLES);
        }
    }

    pub fn draw(&self, client: &Client, player: &Player, scene: &Scene, caption: &str) {
        let settings = Rect::new(MARGIN, MARGIN, WIDTH, 92.0);
        if self.shown {
            markers(client, player, scene);
            self.draw_graphs(settings.bottom() + 6.0);
        }
        paint::panel(settings);
        let at = settings.point() + vec2(12.0, 23.0);
        text("PANZER TANKS", at, NORMAL, Align::Left, INK);
        text(caption, at + vec2(0.0, 18.0), SMALL, Align::Left, FAINT);
        let link = self.link.map_or("real link".into(), |link| format!("{link} link"));
        let link = format!("{link}, {} ms", client.stats().rtt.as_millis());
        for (y, keys, value) in [(39.0, "1 2 3", MODES[self.mode].1), (57.0, "L", &link)] {
            text(keys, at + vec2(0.0, y), SMALL, Align::Left, GOLD);
            text(value, at + vec2(44.0, y), SMALL, Align::Left, INK);
        }
    }

    fn draw_graphs(&self, top: f32) {
        let area = Rect::new(MARGIN, top, WIDTH, GRAPH_HEIGHT * GRAPHS.len() as f32 + 36.0);
        paint::panel(area);
        for (row, graph) in GRAPHS.iter().enumerate() {
            let y = area.y + 26.0 + GRAPH_HEIGHT * row as f32;
            graph.draw(&self.history, Rect::new(area.x + 12.0, y, WIDTH - 24.0, 30.0));
        }
        for (x, name, colour) in [(18.0, "drawn", INK), (104.0, "last received", SKY)] {
            let at = vec2(area.x + x, area.bottom() - 17.0);
            paint::ring(at, 5.0, 2.0, colour);
            text(name, at + vec2(11.0, 5.0), SMALL, Align::Left, colour);
        }
    }
}

impl Graph {
    fn draw(&self, history: &VecDeque<LinkStats>, area: Rect) {
        let values: Vec<f64> = history.iter().map(self.value).collect();
        let top = values.iter().copied().fold(self.top, f64::max);
        let latest = format!("{:.1} {}", values.first().unwrap_or(&0.0), self.unit);
        text(self.name, area.point() - vec2(0.0, 5.0), SMALL, Align::Left, FAINT);
        text(&latest, vec2(area.right(), area.y - 5.0), SMALL, Align::Right, self.colour);
        paint::fill(area, fade(INK, 0.07));
        let step = area.w / SAMPLES as f32;
        for (age, value) in values.into_iter().enumerate() {
            let (x, height) =
                (area.right() - step * (age + 1) as f32, (value / top) as f32 * area.h);
            let bar = Rect::new(x, area.bottom() - height, step, height);
            paint::fill(bar, fade(self.colour, 0.3));
            paint::fill(Rect { y: bar.y - 0.75, h: 1.5, ..bar }, self.colour);
        }
    }
}

/// The view radius, and each tank's last received position beside the one that is drawn.
fn markers(client: &Client, player: &Player, scene: &Scene) {
    let (scale, me) = (scene.pixels_per_metre(), scene.to_screen(player.tank().position()));
    if let Some(radius) = client.view_radius() {
        paint::ring(me, radius as f32 * scale, 1.5, fade(INK, 0.6));
        let at = me + Vec2::from_angle(0.3) * radius as f32 * scale;
        paint::caption(&[(format!("view radius {radius} m"), INK)], at, SMALL, Align::Centre);
    }
    for (id, tank) in player.enemies(client) {
        let Some(newest) = client.newest(id).and_then(|entity| entity.get::<Tank>()) else {
            continue;
        };
        let [drawn, received] = [tank, newest].map(|tank| scene.to_screen(tank.position()));
        paint::line(drawn, received, 1.5, SKY);
        for (at, colour) in [(drawn, INK), (received, SKY)] {
            paint::ring(at, TANK_RADIUS * scale, 1.6, colour);
            paint::disc(at, 2.5, colour);
        }
    }
}
