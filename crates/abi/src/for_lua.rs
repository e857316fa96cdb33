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

/// Writes the index of its function's first struct, its time, its length, whether it is a replay,
/// whether it is rewound, and the number of its entities. Then it writes each entity's id, its struct's
/// index and where its state is, as far as `capacity` numbers go. Returns the states, which may be changed.
///
/// Doubles spare LuaJIT the boxing that 64-bit integers would cost it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_internal_tick(
    tick: Option<&mut Tick>,
    numbers: *mut f64,
    capacity: usize,
) -> *mut u8 {
    let Some(Tick { tick, .. }) = tick else { return std::ptr::null_mut() };
    let [replay, rewound] = [tick.replay, tick.rewound].map(|flag| u8::from(flag).into());
    let facts = [
        tick.function_index as f64,
        tick.time,
        tick.dt,
        replay,
        rewound,
        tick.entities.len() as f64,
    ];
    let entities = tick
        .entities
        .iter()
        .flat_map(|it| [it.id.get() as f64, it.struct_index as f64, it.span.start as f64]);
    // SAFETY: the module passes room for `capacity` numbers.
    unsafe { write_items(facts.into_iter().chain(entities), numbers, capacity) };
    tick.states.as_mut_ptr()
}

/// Has the next poll drop a tick's result, since its function has raised an error.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_internal_tick_fail(tick: Option<&mut Tick>) {
    if let Some(tick) = tick {
        tick.has_failed = true;
    }
}

/// The struct of the entity that is being rewound, whose lifetime may be over, or else "".
#[unsafe(no_mangle)]
pub extern "C" fn panzer_internal_rewound_kind(server: Option<&mut Server>) -> *const c_char {
    let name = |Server { schema, rewinding, .. }: &mut Server| {
        Some(schema.name(rewinding.get_mut().as_ref()?.struct_index()).as_ptr())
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
