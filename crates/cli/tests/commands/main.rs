//! The real `panzer` binary, run as a user would, on loopback.

mod access;
mod agones;
mod bots;
mod check;
mod harness;
mod invites;
mod monitor;
mod new;
mod pack;
mod relay;
mod rules;
mod saves;
mod serve;
mod sim;
