//! The real `panzer` binary, run as a user would, on loopback.

mod access;
mod agones;
mod bots;
mod check;
mod harness;
mod monitor;
mod new;
mod serve;
mod sim;
