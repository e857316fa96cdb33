//! Whole matches: on the virtual network, and through the command.

mod cheats;
mod command;
mod field;
#[cfg(unix)]
mod love;
mod play;
