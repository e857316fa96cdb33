//! Internal to Panzer: the real client, server and transport on a virtual network, the bots, and the
//! measurements that are made with them. Nothing here is stable.

pub mod classic;
mod jumper;
mod motion;
pub mod plain;
mod pose;
mod pose_writer;
mod spline;
mod stage;
mod swarm;
mod trace;
pub mod yardstick;

pub use motion::{Motion, Mover};
pub use panzer::internal::transport::socket::{Line, Network, VirtualSocket};
pub use pose::Pose;
pub use pose_writer::PoseWriter;
pub use stage::{Player, Stage, Turn};
pub use swarm::{Swarm, SwarmConfig, SwarmReport};
pub use trace::Trace;

/// Why a simulation or a swarm could not run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The library refused something.
    #[error(transparent)]
    Panzer(#[from] panzer::Error),
    /// A file or an option is at fault.
    #[error("{0}")]
    Input(String),
}
