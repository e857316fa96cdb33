//! Small stories on the virtual network: some clients, a link, an outcome.

mod admission;
mod convergence;
mod harness;
mod hostile;
mod interest;
mod lifecycle;
mod movement;
mod replication;
mod rewind;
mod rogue;
mod soak;
