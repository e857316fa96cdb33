//! What JavaScript can ask of one client.

use std::time::Duration;

use panzer_core::client::Smoothing;
use panzer_core::{Cause, Error};
use serde::Deserialize;

/// `web/src/panzer.d.ts` explains each.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object of settings")]
pub struct Settings {
    pub room: Option<String>,
    pub password: Option<String>,
    pub token: Option<String>,
    pub timeout: Option<f64>,
    pub half_life: Option<f64>,
    pub input_delay: Option<f64>,
    pub fixed_tick: Option<bool>,
    pub link: Option<String>,
}

/// A number is an entity's id, unless it is a time. A text is a struct's name, whose bytes follow.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Call {
    // From the transport.
    Connected,
    Packet(bool),
    Disconnected,
    Fail(Why, String),
    // A frame.
    BeginFrame(f64),
    NextTick,
    FinishTick(bool),
    EndFrame(Option<String>),
    Changed,
    PollEvent,
    /// A last frame, with a goodbye.
    Part(f64),
    // What the game does.
    Spawn(String),
    Set(u64, String),
    Teleport(u64, String),
    Send(String),
    Despawn(u64),
    Take(u64),
    Release(u64),
    ChangeRoom(String),
    AsOf(f64),
    Simulate(String),
    SetSmoothing(String, Mode, f64),
    ViewPoint([f64; 3]),
    ViewEntity(Option<u64>),
    SetLink(Option<String>),
    Leave,
    // What it reads.
    Entities(Option<String>),
    Read(Vec<u64>),
    Newest(u64),
    Owner(u64),
    Position(u64),
    Rooms,
    Facts,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Why {
    Unreachable,
    Denied,
    Full,
    Identity,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    Extrapolated,
    Interpolated,
    Adaptive,
    Classic,
}

impl Why {
    pub fn cause(self) -> Cause {
        match self {
            Self::Unreachable => Cause::Unreachable,
            Self::Denied => Cause::Denied,
            Self::Full => Cause::Full,
            Self::Identity => Cause::Identity,
        }
    }
}

impl Mode {
    pub fn with(self, delay: f64) -> Result<Smoothing, Error> {
        match (self, Duration::try_from_secs_f64(delay)) {
            (Self::Interpolated, Ok(delay)) => Ok(Smoothing::Interpolated(delay)),
            (Self::Extrapolated, Ok(Duration::ZERO)) => Ok(Smoothing::Extrapolated),
            (Self::Adaptive, Ok(Duration::ZERO)) => Ok(Smoothing::Adaptive),
            (Self::Classic, Ok(Duration::ZERO)) => Ok(Smoothing::Classic),
            _ => Err(Error::Invalid(
                "only `interpolated` smoothing takes a delay, of 0 or more".into(),
            )),
        }
    }
}
