//! Panzer Tanks without its window: the rules, a player's side of them, and bots.
//!
//! It uses only the public API of `panzer`, and draws nothing. Start with `tanks.h`, then read
//! [`player`] for the client and [`rules`] for the server. This is an example to read and copy,
//! not a library to depend on: nothing here is stable.

pub mod arena;
pub mod bot;
pub mod driving;
pub mod host;
pub mod player;
pub mod rules;
pub mod shell;

use glam::{Vec2, vec2};

panzer::schema!(pub mod game = "tanks.h");

/// A tank is a disc of this radius, to shells and to whatever it drives into.
pub const TANK_RADIUS: f32 = game::TANK_RADIUS_CM as f32 / 100.0;
/// The seconds between a tank's shots.
pub const RELOAD: f64 = game::RELOAD_MS as f64 / 1000.0;

/// What has been fired, and what came of it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Totals {
    /// Shells fired.
    pub shots: u32,
    /// Hits that the server upheld.
    pub hits: u32,
    /// Hits that destroyed a tank.
    pub kills: u32,
}

impl game::Tank {
    /// Its centre.
    pub fn position(&self) -> Vec2 {
        vec2(self.x, self.y)
    }

    /// Its velocity.
    pub fn velocity(&self) -> Vec2 {
        vec2(self.vx, self.vy)
    }

    /// Whether it is in the fight, rather than a wreck.
    pub fn is_alive(&self) -> bool {
        self.hp > 0
    }
}
