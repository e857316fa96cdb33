//! ENet on the virtual network, with nothing of Panzer's protocol above it.

mod commands;
mod traps;
