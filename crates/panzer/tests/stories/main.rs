//! Small stories on the virtual network: some clients, a link, an outcome.

mod admission;
mod arcade;
mod arcade_programs;
mod authority;
mod convergence;
mod departures;
mod harness;
mod hostile;
mod interest;
mod lifecycle;
mod movement;
mod moving;
mod order;
mod overload;
mod programs;
mod replication;
mod rewind;
mod riding;
mod rogue;
mod simulated;
mod soak;
mod spawns;
mod stalls;
mod timed;
