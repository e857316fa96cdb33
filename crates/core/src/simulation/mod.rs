//! Entities that a function of the game's moves, tick by tick.
//!
//! Nothing here calls that function. Each part says which [`Track`] needs a tick next, the endpoint
//! hands that out as a [`Tick`], and whoever drives it brings back the result. So a binding needs no
//! callback, and the function may use the endpoint.

mod author;
mod follower;
mod input_buffer;
mod kind;
mod predictor;
mod rerun;
mod tick;
mod ticker;
mod track;

pub(crate) use author::Author;
pub(crate) use follower::Follower;
pub(crate) use input_buffer::InputBuffer;
pub(crate) use kind::SimulatedKind;
pub(crate) use predictor::{INPUT_WINDOW, Predictor};
pub(crate) use rerun::Rerun;
pub use tick::Tick;
pub(crate) use ticker::{SimulatedEntities, Ticker};
pub(crate) use track::{DueTick, Track};
