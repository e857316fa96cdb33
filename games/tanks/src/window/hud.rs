//! Health, minimap, scores, the kill feed, key help and notices.

use macroquad::prelude::*;
use panzer::{Client, EntityId};
use panzer_tanks::arena::HALF_SIZE;
use panzer_tanks::game::{FULL_HP, KILLS_TO_WIN, Kill, Score, Tank};
use panzer_tanks::player::{Player, Status};

use super::chat::Feed;
use super::paint::{
    self, Align, DANGER, FAINT, GOLD, INK, LARGE, MARGIN, NORMAL, SMALL, Span, fade, health_colour,
    identify, screen, text,
};

const MINIMAP_WIDTH: f32 = 204.0;
const LEADERS: usize = 6;
const KEYS: [(&str, &str); 9] = [
    ("W S", "drive"),
    ("A D", "steer"),
    ("Mouse", "aim"),
    ("Click / Space", "fire"),
    ("Tab", "scores"),
    ("Enter", "chat"),
    ("O", "overlay"),
    ("H", "help"),
    ("Esc", "quit"),
];

#[derive(Default)]
pub struct Hud {
    pub help_hidden: bool,
    kills: Feed,
    killer: String,
}

impl Hud {
    pub fn note_kill(&mut self, kill: Kill, scores: &[Score], player: &Player) {
        let (shooter, target) = (identify(scores, kill.shooter), identify(scores, kill.target));
        if is_own(player, kill.target) {
            self.killer.clone_from(&shooter.0);
        }
        self.kills.push(vec![shooter, ("  destroyed  ".into(), FAINT), target]);
    }

    pub fn draw(&self, client: &Client, player: &Player, scores: &[Score], all_scores: bool) {
        if player.id().is_some() {
            leaders(minimap(client, player, scores), player, scores);
            gauges(player);
        }
        for (row, line) in self.kills.recent(6.0, 4).enumerate() {
            let at = vec2(screen().x / 2.0, MARGIN + 15.0 + 25.0 * row as f32);
            paint::caption(line, at, SMALL, Align::Centre);
        }
        if !self.help_hidden {
            help();
        }
        match &player.status {
            Status::Lost(reason) => {
                notice("Disconnected", DANGER, &[&reason.to_string(), "R joins again, Esc quits"]);
            }
            Status::Joining => notice("Joining…", INK, &[]),
            Status::Reconnecting => notice("Reconnecting…", GOLD, &["The server has gone quiet"]),
            Status::Playing if all_scores => scoreboard(player, scores),
            Status::Playing if !player.tank().is_alive() && !self.killer.is_empty() => {
                notice(&format!("Destroyed by {}", self.killer), DANGER, &["Back in a moment"]);
            }
            Status::Playing => {}
        }
    }
}

fn is_own(player: &Player, tank: u64) -> bool {
    player.id() == Some(EntityId::new(tank))
}

/// Shows the tanks in view, since the server tells of no others. Returns the area that it took.
fn minimap(client: &Client, player: &Player, scores: &[Score]) -> Rect {
    let scale = (MINIMAP_WIDTH - 18.0) / (2.0 * HALF_SIZE.x);
    let height = 2.0 * HALF_SIZE.y * scale + 18.0;
    let area = Rect::new(screen().x - MARGIN - MINIMAP_WIDTH, MARGIN, MINIMAP_WIDTH, height);
    let place = |point: Vec2| area.center() + point * scale;
    paint::panel(area);
    for cover in &player.covers {
        let (corner, size) = (place(cover.centre() - cover.size() / 2.0), cover.size() * scale);
        paint::fill(Rect::new(corner.x, corner.y, size.x, size.y), fade(FAINT, 0.5));
    }
    for (id, tank) in client.entities::<Tank>().filter(|(_, tank)| tank.is_alive()) {
        let at = place(tank.position());
        if Some(id) == player.id() {
            paint::line(at, at + Vec2::from_angle(tank.turret) * 10.0, 2.0, INK);
            paint::disc(at, 5.0, INK);
        }
        paint::disc(at, 3.4, identify(scores, id.get()).1);
    }
    area
}

/// The best `count` scores with their ranks, but always the player's own.
fn ranked<'a>(player: &Player, scores: &'a [Score], count: usize) -> Vec<(usize, &'a Score)> {
    let mut rows: Vec<_> = (1..).zip(scores).collect();
    rows.retain(|(rank, score)| *rank <= count || is_own(player, score.tank));
    rows
}

fn leaders(minimap: Rect, player: &Player, scores: &[Score]) {
    let rows = ranked(player, scores, LEADERS);
    let area = Rect { y: minimap.bottom() + 6.0, h: 20.0 * rows.len() as f32 + 12.0, ..minimap };
    paint::panel(area);
    for (row, (_, score)) in rows.into_iter().enumerate() {
        let (y, (name, paint)) = (area.y + 21.0 + 20.0 * row as f32, identify(scores, score.tank));
        let ink = if is_own(player, score.tank) { GOLD } else { INK };
        paint::disc(vec2(area.x + 16.0, y - 5.0), 4.0, paint);
        text(&name, vec2(area.x + 28.0, y), SMALL, Align::Left, ink);
        text(&score.kills.to_string(), vec2(area.right() - 12.0, y), SMALL, Align::Right, ink);
    }
}

fn scoreboard(player: &Player, scores: &[Score]) {
    let rows = ranked(player, scores, 14);
    let area = centred(vec2(460.0, 112.0 + 28.0 * rows.len() as f32), 0.45);
    // Twice, to be darker than the other panels.
    (0..2).for_each(|_| paint::panel(area));
    let title = format!("First to {KILLS_TO_WIN}");
    text(&title, vec2(area.center().x, area.y + 46.0), LARGE, Align::Centre, INK);
    let write = |y: f32, size: u16, [rank, name, kills, deaths]: [&str; 4], colour: Color| {
        text(rank, vec2(area.x + 44.0, y), size, Align::Right, FAINT);
        text(name, vec2(area.x + 62.0, y), size, Align::Left, colour);
        text(kills, vec2(area.right() - 112.0, y), size, Align::Right, INK);
        text(deaths, vec2(area.right() - 30.0, y), size, Align::Right, FAINT);
    };
    write(area.y + 80.0, SMALL, ["", "", "KILLS", "DEATHS"], FAINT);
    for (row, (rank, score)) in rows.into_iter().enumerate() {
        let (y, (name, paint)) = (area.y + 110.0 + 28.0 * row as f32, identify(scores, score.tank));
        if is_own(player, score.tank) {
            paint::fill(Rect::new(area.x + 14.0, y - 19.0, area.w - 28.0, 26.0), fade(INK, 0.12));
        }
        let (kills, deaths) = (score.kills.to_string(), score.deaths.to_string());
        write(y, NORMAL, [&rank.to_string(), &name, &kills, &deaths], paint);
    }
}

fn gauges(player: &Player) {
    let area = Rect::new(screen().x - MARGIN - 270.0, screen().y - MARGIN - 58.0, 270.0, 58.0);
    let (hp, loaded) = (player.tank().hp, player.loaded());
    let health = f32::from(hp) / FULL_HP as f32;
    paint::panel(area);
    text(&hp.to_string(), area.point() + vec2(42.0, 41.0), LARGE, Align::Centre, INK);
    let bar = Rect::new(area.x + 84.0, area.y + 14.0, 172.0, 16.0);
    paint::gauge(bar, health, health_colour(health));
    let reload = Rect { y: area.y + 38.0, h: 6.0, ..bar };
    paint::gauge(reload, loaded, if loaded < 1.0 { FAINT } else { GOLD });
}

fn help() {
    let entry = |(key, what): (&str, &str)| [(key.into(), GOLD), (format!(" {what}    "), INK)];
    let spans: Vec<Span> = KEYS.into_iter().flat_map(entry).collect();
    paint::caption(&spans, vec2(MARGIN + 8.0, screen().y - MARGIN - 7.0), SMALL, Align::Left);
}

fn notice(title: &str, colour: Color, paragraphs: &[&str]) {
    let width = 560.0;
    let body = macroquad::text::wrap_text(&paragraphs.join("\n"), None, NORMAL, 1.0, width - 40.0);
    let area = centred(vec2(width, 68.0 + 26.0 * body.lines().count() as f32), 0.28);
    paint::panel(area);
    text(title, vec2(area.center().x, area.y + 45.0), LARGE, Align::Centre, colour);
    for (row, line) in body.lines().enumerate() {
        let at = vec2(area.center().x, area.y + 76.0 + 26.0 * row as f32);
        text(line, at, NORMAL, Align::Centre, INK);
    }
}

/// An area whose middle is this share of the way down the window.
fn centred(size: Vec2, down: f32) -> Rect {
    let corner = screen() * vec2(0.5, down) - size / 2.0;
    Rect::new(corner.x, corner.y, size.x, size.y)
}
