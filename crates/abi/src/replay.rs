//! A replay, which is a client with no connection.

use std::ffi::c_void;

use panzer::Replay;

use crate::bytes::Bytes;
use crate::client::{Client, change};
use crate::memory::{self, need};
use crate::schema::Schema;
use crate::status::{Status, handle, value_or};

fn as_client(replay: Replay, schema: Schema) -> Client {
    Client { inner: replay.into_client(), schema, polls_ticks: false }
}

/// Checks a recording, and opens it at its start. The replay is a client, which is updated, polled, read and
/// freed like any other, and can write nothing. NULL on failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_replay_open(
    recording: *const c_void,
    size: usize,
    schema: Option<&Schema>,
) -> Option<Box<Client>> {
    handle(|| {
        // SAFETY: the header asks for `size` bytes.
        let recording = unsafe { memory::bytes(recording, size, "recording") }?;
        let schema = need(schema, "schema")?.clone();
        Ok(as_client(Replay::open(recording, schema.inner.clone())?, schema))
    })
}

/// A replay of the last seconds as a client received them, to be freed. It needs the setting "history". NULL on failure.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_replay(client: Option<&Client>) -> Option<Box<Client>> {
    handle(|| {
        let client = need(client, "client")?;
        Ok(as_client(client.inner.replay()?, client.schema.clone()))
    })
}

/// Has the next update show a time from its start, or the nearer end. The events between are skipped.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_replay_seek(replay: Option<&mut Client>, seconds: f64) -> Status {
    change(replay, |replay| replay.core_mut().seek(seconds))
}

/// How fast it plays: 1 at first, 0 to pause, and at most 64.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_replay_set_speed(replay: Option<&mut Client>, factor: f64) -> Status {
    change(replay, |replay| replay.core_mut().set_speed(factor))
}

/// Has the next update count as this long, whatever the clock says.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_replay_set_step(replay: Option<&mut Client>, seconds: f64) -> Status {
    change(replay, |replay| replay.core_mut().set_step(seconds))
}

/// Where it is, in seconds from its start. NaN on failure.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_replay_time(replay: Option<&Client>) -> f64 {
    value_or(f64::NAN, || need(replay, "replay")?.inner.core().replay_time())
}

/// How long it is, in seconds. NaN on failure.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_replay_duration(replay: Option<&Client>) -> f64 {
    value_or(f64::NAN, || need(replay, "replay")?.inner.core().replay_duration())
}

/// This instant as a save for panzer_server_load, to be freed. NULL on failure.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_replay_save(replay: Option<&Client>) -> Option<Box<Bytes>> {
    handle(|| need(replay, "replay")?.inner.core().replay_save().map(Bytes))
}
