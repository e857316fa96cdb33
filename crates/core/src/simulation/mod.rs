//! Entities that a function of the game's moves, tick by tick.
//!
//! Nothing here calls that function. Each part says which [`Track`] needs a tick next, a [`Ticker`]
//! hands those out in order of time, and whoever drives it brings back the result. So a binding needs
//! no callback, and the function may use the endpoint.
//!
//! | file | job |
//! |---|---|
//! | `track`, `input_log` | One entity's recent states and inputs |
//! | `author`, `sampling` | The end that has authority over an entity, and the samples that it publishes |
//! | `follower`, `rollback` | An end that replays from those samples, and what else a replay takes with it |
//! | `predictor` | Client-side prediction of one's own `@authoritative` entity |
//! | `rerun` | What a client drew, worked out again for lag compensation |
//! | `input_buffer`, `input_queue` | Inputs as a game writes them, and as a server receives them |
//! | `functions`, `ticker`, `tick`, `entities` | The game's functions, and what they are given |

mod author;
mod entities;
mod follower;
mod functions;
mod input_buffer;
mod input_log;
mod input_queue;
mod kind;
mod predictor;
mod rerun;
mod rollback;
mod sampling;
mod tick;
mod ticker;
mod track;

pub(crate) use author::{Author, MAX_STALL};
pub(crate) use entities::{PastStates, SimulatedEntities, rebase_write};
pub(crate) use follower::Follower;
pub(crate) use functions::{Coupling, Functions};
pub(crate) use input_buffer::InputBuffer;
pub(crate) use input_queue::{InputQueue, MAX_LAG};
pub(crate) use kind::{SimulatedKind, has_buttons};
pub(crate) use predictor::{Predictor, REPORT_PERIOD};
pub(crate) use rerun::{ReceivedSamples, Rerun};
pub(crate) use rollback::roll_back;
pub use tick::{Tick, TickEntity, TickScope};
pub(crate) use ticker::{Emitted, Ticker};
pub(crate) use track::{DueTick, Track};
