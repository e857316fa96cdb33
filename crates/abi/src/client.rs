//! A client's connection.

use std::ffi::{c_char, c_void};

use panzer::internal::core::bindings::{look_up, smoothing};
use panzer::{Error, View};

use crate::config::{self, Config};
use crate::event::{Event, deliver};
use crate::memory::{Outcome, RawStruct, Text, need, write_text};
use crate::schema::Schema;
use crate::status::{Status, count, free, handle, status, value_or};
use crate::{ClientId, EntityId, client_number, entity, stats};

/// One player's connection to a server. Each frame: set what you own, update, poll until there
/// are no events, and draw. None of these blocks.
pub struct Client {
    pub(crate) inner: panzer::Client,
    pub(crate) schema: Schema,
    /// Whether an update stays open until the program has polled for its ticks.
    pub(crate) polls_ticks: bool,
}

/// Runs a call that changes a client and returns a status.
pub(crate) fn change(
    client: Option<&mut Client>,
    body: impl FnOnce(&mut panzer::Client) -> Outcome<()>,
) -> Status {
    status(|| body(&mut need(client, "client")?.inner))
}

/// Starts to join the server at `address`, a name or number with an optional port. It returns at
/// once; a JOINED or DISCONNECTED event tells how it went. `config` may be NULL. NULL on failure.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_connect(
    address: Text,
    schema: Option<&Schema>,
    config: Option<&Config>,
) -> Option<Box<Client>> {
    handle(|| {
        let (schema, config) = (need(schema, "schema")?.clone(), config::for_client(config)?);
        let inner = panzer::Client::connect(address.get("address")?, schema.inner.clone(), config)?;
        Ok(Client { inner, schema, polls_ticks: false })
    })
}

/// Receives, brings every entity to this instant, and sends any updates.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_update(client: Option<&mut Client>) -> Status {
    status(|| {
        let Client { inner, polls_ticks, .. } = need(client, "client")?;
        if *polls_ticks {
            inner.begin_update()
        } else {
            inner.update()
        }
        Ok(())
    })
}

/// Fills `event` with the next thing that happened, or returns false if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_poll_event(
    client: Option<&mut Client>,
    event: Option<&mut Event>,
) -> bool {
    value_or(false, || {
        let client = &mut need(client, "client")?.inner;
        deliver(|| client.poll_event(), event)
    })
}

/// Sends an @event. It is dated to the frame last drawn, for panzer_server_as_seen.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_client_send(
    client: Option<&mut Client>,
    kind: Text,
    contents: *const c_void,
    size: usize,
) -> Status {
    // SAFETY: the header asks for `size` bytes.
    change(client, |client| client.send(&unsafe { RawStruct::new(&kind, contents, size) }?))
}

/// Chooses how entities of a kind are drawn: "extrapolated", "interpolated", "adaptive" or
/// "classic". Only "interpolated" takes a `delay`, in seconds; give the others 0.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_set_smoothing(
    client: Option<&mut Client>,
    kind: Text,
    mode: Text,
    delay: f64,
) -> Status {
    change(client, |client| {
        client.set_smoothing(kind.get("kind")?, smoothing(mode.get("mode")?, delay)?)
    })
}

/// Centres the client's view on any entity in its room, or with 0 on its own, as at the start.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_set_view_entity(
    client: Option<&mut Client>,
    id: EntityId,
) -> Status {
    let view = if id == 0 { View::Own } else { View::Entity(entity(id)) };
    change(client, |client| client.set_view(view))
}

/// Centres the client's view on a point. In two dimensions, z is 0.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_set_view_point(
    client: Option<&mut Client>,
    x: f64,
    y: f64,
    z: f64,
) -> Status {
    change(client, |client| client.set_view(View::Point([x, y, z])))
}

/// Changes the pretend link, as the setting "link" gives it, or with NULL removes it.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_set_link(client: Option<&mut Client>, link: Text) -> Status {
    change(client, |client| {
        client.set_link(link.optional("link")?.map(str::parse).transpose()?);
        Ok(())
    })
}

/// Writes its "status", which is "connecting", "joined", "reconnecting" or "disconnected", or
/// the "reason" or "cause" of its disconnect, which are empty until then. Returns the length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_client_text(
    client: Option<&Client>,
    name: Text,
    text: *mut c_char,
    capacity: usize,
) -> i32 {
    count(|| {
        let status = need(client, "client")?.inner.status();
        let (reason, cause) = match &status {
            panzer::Status::Disconnected(reason) => (reason.to_string(), reason.cause().name()),
            _ => Default::default(),
        };
        let texts = [("status", status.name()), ("reason", &reason), ("cause", cause)];
        let found = look_up(&texts, name.get("name")?, "a client has no text")?;
        // SAFETY: the header asks for `capacity` bytes.
        Ok(unsafe { write_text(found, text, capacity) })
    })
}

/// Its id from the join until it disconnects, and otherwise 0.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_id(client: Option<&Client>) -> ClientId {
    client_number(client.and_then(|client| client.inner.id()))
}

/// Writes the name of its room, and returns the length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_client_room(
    client: Option<&Client>,
    text: *mut c_char,
    capacity: usize,
) -> i32 {
    count(|| {
        let room = need(client, "client")?.inner.room().ok_or(Error::NotJoined)?;
        // SAFETY: the header asks for `capacity` bytes.
        Ok(unsafe { write_text(room, text, capacity) })
    })
}

/// The version of the schema that it plays at, which is the lower of its own and the server's. It is 0 before the join.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_schema_version(client: Option<&Client>) -> u16 {
    client.and_then(|client| client.inner.schema_version()).unwrap_or(0)
}

/// How far the server lets it see, or 0 if there is no limit.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_view_radius(client: Option<&Client>) -> f64 {
    client.and_then(|client| client.inner.view_radius()).unwrap_or(0.0)
}

/// The server's time in this frame, in seconds. It is 0 before the join.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_server_time(client: Option<&Client>) -> f64 {
    client.map_or(0.0, |client| client.inner.server_time().as_secs_f64())
}

/// Its link's "rtt" or "jitter" in seconds, "loss" from 0 to 1, "down_bytes_per_s" or
/// "up_bytes_per_s". NaN on failure.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_stat(client: Option<&Client>, name: Text) -> f64 {
    value_or(f64::NAN, || stats::of_link(&need(client, "client")?.inner.stats(), name.get("name")?))
}

/// Starts to leave, without waiting. Keep updating until the DISCONNECTED event, or free it.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_close(client: Option<&mut Client>) -> Status {
    change(client, |client| {
        client.close();
        Ok(())
    })
}

/// Leaves, and returns whether the server has all the writes and reliable events so far. It waits up to 3 s
/// for that. It does not wait for a server in this process or on a virtual network.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_close_and_wait(client: Option<&mut Client>) -> bool {
    value_or(false, || Ok(need(client, "client")?.inner.close_and_wait()))
}

/// Closes a client as panzer_client_close_and_wait does, and frees it. But one whose ticket has been read keeps
/// its place, unless it has been closed.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_free(client: Option<Box<Client>>) {
    free(client);
}
