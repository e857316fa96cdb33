//! The C ABI. `ffi/include/panzer.h` and the Lua module's declarations are generated from this source,
//! so the doc comments of exported items are written for C programmers.
//!
//! A handle arrives as an `Option<&T>` or `Option<Box<T>>`, which has the layout of a pointer that
//! may be NULL. All other memory of the caller's is touched only in `memory`.
#![allow(unsafe_code, reason = "this crate is the C boundary")]

mod bytes;
mod client;
mod client_entities;
mod config;
pub mod embedded;
mod event;
mod for_lua;
mod layers;
mod memory;
mod network;
mod replay;
mod requests;
mod room_info;
mod rooms;
mod saving;
mod schema;
mod server;
mod server_clients;
mod server_entities;
mod stats;
mod status;
mod sweep;
mod text;
mod tick;
mod warnings;

use std::ffi::c_char;

/// An entity. It is never 0, is below 2^53, and is the same on every machine.
pub type EntityId = u64;

/// A client. Where an owner or a sender is meant, 0 is the server.
pub type ClientId = u32;

/// One of a server's fixed steps. It is never 0.
pub type TimerId = u32;

/// One of a client's requests. It is never 0, and is below 2^53.
pub type RequestId = u64;

/// The library's version, such as "0.2.0".
#[unsafe(no_mangle)]
pub extern "C" fn panzer_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

fn entity(id: EntityId) -> panzer::EntityId {
    panzer::EntityId::new(id)
}

fn client_number(client: Option<panzer::ClientId>) -> ClientId {
    client.map_or(0, panzer::ClientId::get)
}
