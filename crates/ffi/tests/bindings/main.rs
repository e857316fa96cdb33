//! The C library and the Lua module, used as their users would.

#[cfg(target_os = "linux")]
mod c;
mod games;
mod generated;
mod harness;
mod lua;
mod tutorials;
