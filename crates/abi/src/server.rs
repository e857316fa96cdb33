//! A server's life, and the events that it takes and sends.

use std::cell::Cell;
use std::ffi::{c_char, c_void};

use panzer::To;
use panzer::internal::core::TickScope;
use panzer::internal::core::server::Rewinding;

use crate::config::{self, Config};
use crate::event::{Event, deliver, game};
use crate::memory::{Outcome, RawStruct, Text, bytes, need, write_text};
use crate::schema::Schema;
use crate::status::{Status, count, duration, free, handle, status, value_or};
use crate::{ClientId, EntityId, TimerId, entity, stats};

/// A relay between clients that also runs the game's rules. Each tick: update, poll until there
/// are no events, apply your rules, and wait.
pub struct Server {
    pub(crate) inner: panzer::Server,
    pub(crate) schema: Schema,
    /// Whether an update stays open until the program has polled for its ticks.
    pub(crate) polls_ticks: bool,
    /// The entity whose ticks are being run again, until panzer_server_as_seen takes it.
    pub(crate) rewinding: Cell<Option<Rewinding>>,
    /// The one of those ticks that is out.
    pub(crate) rewound_tick: Option<TickScope>,
}

impl Server {
    pub(crate) fn new(inner: panzer::Server, schema: Schema) -> Self {
        Self { inner, schema, polls_ticks: false, rewinding: Cell::default(), rewound_tick: None }
    }
}

/// Runs a call that changes a server and returns a status.
pub(crate) fn change(
    server: Option<&mut Server>,
    body: impl FnOnce(&mut panzer::Server) -> Outcome<()>,
) -> Status {
    status(|| body(&mut need(server, "server")?.inner))
}

/// Listens on `address`, such as ":2809". Port 0 takes any that is free. `config` may be
/// NULL. NULL on failure.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_bind(
    address: Text,
    schema: Option<&Schema>,
    config: Option<&Config>,
) -> Option<Box<Server>> {
    handle(|| {
        let (schema, config) = (need(schema, "schema")?.clone(), config::for_server(config)?);
        let inner = panzer::Server::bind(address.get("address")?, schema.inner.clone(), config)?;
        Ok(Server::new(inner, schema))
    })
}

/// Receives, passes on what clients did before the last call, and sends. It never blocks.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_update(server: Option<&mut Server>) -> Status {
    status(|| {
        let Server { inner, polls_ticks, rewinding, rewound_tick, .. } = need(server, "server")?;
        rewinding.set(None);
        *rewound_tick = None;
        if *polls_ticks {
            inner.begin_update()
        } else {
            inner.update()
        }
        Ok(())
    })
}

/// Sleeps until the next update is worth it: 1 to 13 ms, or up to 50 ms while there are no clients.
/// It wakes for a STEP. On a virtual network it lets that time pass instead.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_wait(server: Option<&mut Server>) -> Status {
    change(server, |server| {
        server.wait();
        Ok(())
    })
}

/// Asks for a STEP event every so many seconds, from 0.001 to a day, and returns the timer that
/// those name. After a stall, at most a quarter of a second is made up. 0 on failure.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_every(server: Option<&mut Server>, seconds: f64) -> TimerId {
    value_or(0, || {
        Ok(need(server, "server")?.inner.every(duration(seconds, "a step's length")?)?.get())
    })
}

/// Ends a timer's steps at once.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_cancel(server: Option<&mut Server>, timer: TimerId) -> Status {
    change(server, |server| {
        server.cancel(panzer::TimerId::new(timer));
        Ok(())
    })
}

/// Keeps a client from getting the entity of its TAKE_REQUEST, if called before the next poll.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_refuse_take(
    server: Option<&mut Server>,
    id: EntityId,
    client: ClientId,
) -> Status {
    change(server, |server| {
        server.refuse_take(entity(id), panzer::ClientId::new(client));
        Ok(())
    })
}

/// Fills `event` with the next thing that happened, or returns false if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_poll_event(
    server: Option<&mut Server>,
    event: Option<&mut Event>,
) -> bool {
    value_or(false, || {
        let server = &mut need(server, "server")?.inner;
        deliver(|| server.poll_event(), event)
    })
}

/// Keeps a client's game event from the other clients, if called before the next update.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_drop_event(
    server: Option<&mut Server>,
    event: Option<&Event>,
) -> Status {
    change(server, |server| game(event).map(|event| server.drop_event(event)))
}

/// Sends an @event to one client.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_send_to_client(
    server: Option<&mut Server>,
    client: ClientId,
    kind: Text,
    contents: *const c_void,
    size: usize,
) -> Status {
    let to = To::Client(panzer::ClientId::new(client));
    // SAFETY: the header asks for `size` bytes.
    change(server, |server| server.send(to, &unsafe { RawStruct::new(&kind, contents, size) }?))
}

/// Sends an @event to everyone in a room.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_send_to_room(
    server: Option<&mut Server>,
    room: Text,
    kind: Text,
    contents: *const c_void,
    size: usize,
) -> Status {
    change(server, |server| {
        // SAFETY: the header asks for `size` bytes.
        server.send(To::Room(&need(room.lossy(), "room")?), &unsafe {
            RawStruct::new(&kind, contents, size)
        }?)
    })
}

/// Sends an @event to everyone who has an entity in view, its owner included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_send_near(
    server: Option<&mut Server>,
    id: EntityId,
    kind: Text,
    contents: *const c_void,
    size: usize,
) -> Status {
    let to = To::Near(entity(id));
    // SAFETY: the header asks for `size` bytes.
    change(server, |server| server.send(to, &unsafe { RawStruct::new(&kind, contents, size) }?))
}

/// Writes the name of the room at `index`, from 0 to below the figure "rooms", and returns the
/// length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_room(
    server: Option<&Server>,
    index: usize,
    text: *mut c_char,
    capacity: usize,
) -> i32 {
    count(|| {
        let room = need(server, "server")?.inner.rooms().nth(index);
        let room =
            room.ok_or_else(|| panzer::Error::Invalid(format!("there is no room {index}")))?;
        // SAFETY: the header asks for `capacity` bytes.
        Ok(unsafe { write_text(room, text, capacity) })
    })
}

/// Writes the address that it listens on, with its port, and returns the length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_address(
    server: Option<&Server>,
    text: *mut c_char,
    capacity: usize,
) -> i32 {
    count(|| {
        let address = need(server, "server")?.inner.local_addr().to_string();
        // SAFETY: the header asks for `capacity` bytes.
        Ok(unsafe { write_text(&address, text, capacity) })
    })
}

/// Writes what players connect to, which names the server's key, and returns the length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_invite(
    server: Option<&Server>,
    text: *mut c_char,
    capacity: usize,
) -> i32 {
    count(|| {
        let invite = need(server, "server")?.inner.invite();
        // SAFETY: the header asks for `capacity` bytes.
        Ok(unsafe { write_text(&invite, text, capacity) })
    })
}

/// Writes what players connect to through its "relay", which is empty until the relay has answered,
/// and returns the length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_code(
    server: Option<&Server>,
    text: *mut c_char,
    capacity: usize,
) -> i32 {
    count(|| {
        let code = need(server, "server")?.inner.code();
        // SAFETY: the header asks for `capacity` bytes.
        Ok(unsafe { write_text(&code.unwrap_or_default(), text, capacity) })
    })
}

/// Writes the address of its "monitor", which is empty if it has none, and returns the length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_monitor_address(
    server: Option<&Server>,
    text: *mut c_char,
    capacity: usize,
) -> i32 {
    count(|| {
        let address = need(server, "server")?.inner.monitor_addr().map(|it| it.to_string());
        // SAFETY: the header asks for `capacity` bytes.
        Ok(unsafe { write_text(&address.unwrap_or_default(), text, capacity) })
    })
}

/// Seconds of server time at the last update.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_time(server: Option<&Server>) -> f64 {
    server.map_or(0.0, |server| server.inner.time().as_secs_f64())
}

/// How far clients see, or 0 if there is no limit.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_view_radius(server: Option<&Server>) -> f64 {
    server.and_then(|server| server.inner.view_radius()).unwrap_or(0.0)
}

/// One of its figures, such as "clients" or "bytes_out". NaN on failure.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_stat(server: Option<&Server>, name: Text) -> f64 {
    value_or(f64::NAN, || {
        stats::of_server(&need(server, "server")?.inner.stats(), name.get("name")?)
    })
}

/// Stops admitting clients, and disconnects all with this reason. Keep updating until it is
/// empty, which takes at most two seconds, or free it.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_shut_down(server: Option<&mut Server>, reason: Text) -> Status {
    change(server, |server| need(reason.lossy(), "reason").map(|reason| server.shut_down(&reason)))
}

/// Whether nobody is in the server, or on the way in or out.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_is_empty(server: Option<&Server>) -> bool {
    server.is_none_or(|server| server.inner.is_empty())
}

/// Shuts a server down, waits up to 0.4 s for clients in other processes to hear, and frees it.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_free(server: Option<Box<Server>>) {
    free(server);
}

/// Signs a token that lets `player` join a server with this "token_secret" for `lifetime` seconds:
/// only `room`, or any if that is NULL. It writes the token, and returns the length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_issue_token(
    secret: *const c_void,
    secret_size: usize,
    player: Text,
    room: Text,
    lifetime: f64,
    text: *mut c_char,
    capacity: usize,
) -> i32 {
    count(|| {
        // SAFETY: the header asks for `secret_size` bytes.
        let secret = unsafe { bytes(secret, secret_size, "secret") }?;
        let (player, room) = (player.get("player")?, room.optional("room")?);
        let token = panzer::issue_token(secret, player, room, duration(lifetime, "the lifetime")?)?;
        // SAFETY: the header asks for `capacity` bytes.
        Ok(unsafe { write_text(&token, text, capacity) })
    })
}
