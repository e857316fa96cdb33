//! Calls that are only for the Lua module, and so not in the C header.

use std::ffi::c_char;

use panzer::internal::core::bindings::describe_layout;
use panzer::internal::schema::closest;

use crate::client::Client;
use crate::memory::{Text, need, write_items, write_text};
use crate::schema::Schema;
use crate::server::Server;
use crate::status::count;
use crate::tick::Tick;

/// Writes the one of `names`, which have spaces between them, that `word` is likely a slip for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_internal_closest(
    word: Text,
    names: Text,
    text: *mut c_char,
    capacity: usize,
) -> i32 {
    count(|| {
        let found = closest(word.get("word")?, names.get("names")?.split(' ')).unwrap_or_default();
        // SAFETY: the module passes room for `capacity` bytes.
        Ok(unsafe { write_text(found, text, capacity) })
    })
}

/// Writes a schema's layout, from which the module builds its codec.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_internal_layout(
    schema: Option<&Schema>,
    text: *mut c_char,
    capacity: usize,
) -> i32 {
    count(|| {
        let layout = describe_layout(need(schema, "schema")?.inner.model());
        // SAFETY: the module passes room for `capacity` bytes.
        Ok(unsafe { write_text(&layout, text, capacity) })
    })
}

/// Writes its struct's index, its entity, its time and its length, without the boxing that
/// pointers and 64-bit integers would cost LuaJIT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_internal_tick(tick: Option<&Tick>, numbers: *mut f64) {
    let facts = tick.map(|Tick { tick, .. }| {
        [tick.struct_index as f64, tick.id.get() as f64, tick.time, tick.dt]
    });
    // SAFETY: the module passes room for four numbers.
    unsafe { write_items(facts.unwrap_or_default(), numbers, 4) };
}

/// The struct of the entity that is being rewound, whose lifetime may be over, or else "".
#[unsafe(no_mangle)]
pub extern "C" fn panzer_internal_rewound_kind(server: Option<&mut Server>) -> *const c_char {
    let name = |Server { schema, rewinding, .. }: &mut Server| {
        Some(schema.name(rewinding.get_mut().as_ref()?.1.struct_index()).as_ptr())
    };
    server.and_then(name).unwrap_or(c"".as_ptr())
}

/// An entity that may have changed or gone since it was last given, or else 0.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_internal_client_changed(client: Option<&mut Client>) -> f64 {
    client.and_then(|it| it.inner.take_changed()).map_or(0.0, |id| id.get() as f64)
}

/// Likewise.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_internal_server_changed(server: Option<&mut Server>) -> f64 {
    server.and_then(|it| it.inner.take_changed()).map_or(0.0, |id| id.get() as f64)
}

/// Says whether the rules have a handler for join requests.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_internal_handle_join_requests(server: Option<&mut Server>, handles: bool) {
    if let Some(server) = server {
        server.inner.set_handles_join_requests(handles);
    }
}
