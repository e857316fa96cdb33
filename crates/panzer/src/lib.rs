//! Real-time networking for multiplayer games.
//!
//! Describe your game's state once, as C structs:
//!
//! ```c
#![doc = include_str!("../examples/game.h")]
//! ```
//!
//! Run `panzer serve game.h`, and each [`Client`] sees the others move, smoothly and where they
//! really are. A game with rules embeds a [`Server`] instead.
//!
//! ```no_run
//! use panzer::{Client, ClientConfig, ClientEvent};
//!
//! panzer::schema!(mod game = "examples/game.h");
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mut client = Client::connect("127.0.0.1:2809", game::schema(), ClientConfig::default())?;
//! let (mut me, mut player) = (None, game::Player { vx: 60.0, ..Default::default() });
//! loop {
//!     player.x += player.vx / 60.0;
//!     if let Some(me) = me {
//!         client.set(me, &player)?;
//!     }
//!     client.update();
//!     while let Some(event) = client.poll_event() {
//!         match event {
//!             ClientEvent::Joined => me = Some(client.spawn(&player)?),
//!             ClientEvent::Disconnected(reason) => return Err(reason.into()),
//!             _ => {}
//!         }
//!     }
//!     for (id, player) in client.entities::<game::Player>() {
//!         println!("{id} is at {}, {}", player.x, player.y);
//!     }
//! #   std::thread::sleep(std::time::Duration::from_millis(16));
//! }
//! # }
//! ```
//!
//! # Features
//!
//! - `monitor`: a server can show a live map, Prometheus metrics and its health over HTTP.
//! - `tokens`: a server can check and issue signed tokens.

mod access;
mod client;
mod client_config;
mod link_profile;
#[cfg(feature = "monitor")]
mod monitor;
mod net;
mod plain;
mod server;
mod server_config;
mod server_stats;
mod sweep;
#[cfg(feature = "tokens")]
mod token;

pub use client::Client;
pub use client_config::ClientConfig;
pub use link_profile::LinkProfile;
#[cfg(feature = "monitor")]
pub use monitor::Monitor;
pub use panzer_core::client::{ClientEvent, Smoothing};
pub use panzer_core::server::{ClientRef, JoinRequest, ServerEvent, Sight, To};
pub use panzer_core::{
    Cause, ClientId, EntityId, EntityRef, Error, GameEvent, LinkStats, Reason, View,
};
pub use panzer_macros::schema;
pub use panzer_schema::{Encode, Record, RecordError, Schema, SchemaError, Struct, Text, Value};
pub use server::Server;
pub use server_config::ServerConfig;
pub use server_stats::ServerStats;
pub use sweep::Sweep;
#[cfg(feature = "tokens")]
pub use token::issue_token;

/// The UDP port that an address with none stands for.
pub const DEFAULT_PORT: u16 = 2809;

/// For Panzer's own crates and macros. Anything here may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use panzer_core as core;
    pub use panzer_schema as schema;

    pub use crate::link_profile::Lane;
    pub use crate::net::{Host, HostEvent, HostOptions, Socket, Traffic, Udp, resolve};
    pub use crate::plain::{Gateway, GatewayStats};
    pub use crate::server::tick_period;
}
