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
//! - `serde`: a `Text` can be serialized, for structs that derive that.
//! - `service`: a dedicated server gets the flags, logs, signals, monitor and Agones of `panzer serve`.
//! - `tokens`: a server can check and issue signed tokens.

mod access;
mod certificate_files;
mod client;
mod client_config;
mod files;
mod hosting;
mod key_file;
mod local_servers;
#[cfg(feature = "monitor")]
mod monitor;
mod network;
#[cfg(feature = "plain")]
mod plain;
mod server;
mod server_config;
mod server_stats;
#[cfg(feature = "service")]
mod service;
mod text;
mod tick;
#[cfg(feature = "tokens")]
mod token;

pub use client::{Client, Replay};
pub use client_config::ClientConfig;
#[cfg(feature = "monitor")]
pub use monitor::Monitor;
pub use network::Network;
/// ```
/// let shot = panzer::Sweep::ray([0.0, 0.0, 0.0], [100.0, 0.0, 0.0]);
/// assert_eq!(shot.hits_sphere([52.0, 0.0, 0.0], 2.0), Some(0.5));
/// assert_eq!(shot.hits_sphere([52.0, 3.0, 0.0], 2.0), None);
/// ```
pub use panzer_core::Sweep;
pub use panzer_core::client::{ClientEvent, Correction, Smoothing, Status};
pub use panzer_core::server::{
    ClientRef, DEFAULT_LAYER, JoinRequest, RoomOptions, ServerEvent, Sight, TimerId, To,
};
pub use panzer_core::{
    Cause, ClientId, EntityId, EntityRef, Error, GameEvent, LinkStats, Reason, RequestId, RoomInfo,
    View,
};
pub use panzer_macros::schema;
pub use panzer_schema::{Encode, Record, RecordError, Schema, SchemaError, Struct, Text, Value};
pub use panzer_transport::DEFAULT_PORT;
/// ```
/// # use panzer::LinkProfile;
/// assert_eq!("far".parse::<LinkProfile>()?, LinkProfile::FAR);
/// assert_eq!("120,10,2".parse::<LinkProfile>()?, LinkProfile::FAR);
/// # Ok::<(), panzer::Error>(())
/// ```
pub use panzer_transport::LinkProfile;
pub use server::Server;
pub use server_config::ServerConfig;
pub use server_stats::ServerStats;
#[cfg(feature = "service")]
pub use service::{Service, ServiceArgs};
pub use text::text;
pub use tick::{Tick, World};
#[cfg(feature = "tokens")]
pub use token::issue_token;

/// For Panzer's own crates and macros. Anything here may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use panzer_core as core;
    pub use panzer_schema as schema;
    pub use panzer_transport as transport;

    pub use crate::files::read as read_file;
    #[cfg(feature = "plain")]
    pub use crate::plain::{Gateway, GatewayStats};
    pub use crate::server::tick_period;
    #[cfg(feature = "service")]
    pub use crate::service::parts as service;
    #[cfg(feature = "tokens")]
    pub use crate::token::issue_token_for;
}
