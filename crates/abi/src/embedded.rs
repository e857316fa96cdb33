//! For a Rust program that lends its own server to Lua.

use std::cell::UnsafeCell;
use std::ffi::c_void;

use crate::schema::Schema;
use crate::server::Server;

/// The name and the address of every C function.
pub fn functions() -> Vec<(&'static str, *const c_void)> {
    include!(concat!(env!("OUT_DIR"), "/functions.rs"))
}

/// A server that C functions can be called on, and that Rust can use between those calls.
pub struct EmbeddedServer {
    server: Box<UnsafeCell<Server>>,
    schema: Box<Schema>,
}

impl EmbeddedServer {
    /// Takes the server over.
    pub fn new(server: panzer::Server) -> Self {
        let schema = Schema::silent(server.schema().clone());
        let server = Server::new(server, schema.clone());
        Self { server: Box::new(server.into()), schema: Box::new(schema) }
    }

    /// The server, while no C function is running.
    pub fn server(&mut self) -> &mut panzer::Server {
        &mut self.server.get_mut().inner
    }

    /// Its `panzer_server` and its `panzer_schema`, which last as long as this and must not be freed.
    pub fn handles(&self) -> [*mut c_void; 2] {
        [self.server.get().cast(), std::ptr::from_ref(&*self.schema).cast_mut().cast()]
    }
}
