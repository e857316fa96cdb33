//! Small stories on the virtual network: some clients, a link, an outcome.

mod harness;
mod replication;
