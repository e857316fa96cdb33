//! The C library and the Lua module, used as their users would.

mod generated;
