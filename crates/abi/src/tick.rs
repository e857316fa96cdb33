//! Ticks of simulated entities, which the program polls for and runs itself.

use std::cell::OnceCell;
use std::ffi::{CString, c_char, c_void};
use std::ops::Range;
use std::ptr::NonNull;

use panzer::Error;
use panzer::internal::core;

use crate::client::Client;
use crate::event::{Event, game};
use crate::memory::{Outcome, RawStruct, StructOut, Text, need, write_ids};
use crate::schema::Schema;
use crate::server::Server;
use crate::status::{Status, count, free, handle, status, value_or};
use crate::{EntityId, entity};

/// Room for one tick, which polling fills. Get its struct, change that by one tick, and set it again.
/// The next poll takes the result. Kinds that are simulated together have all their entities in one tick.
#[derive(Default)]
pub struct Tick {
    pub(crate) tick: core::Tick,
    /// Whether it has been handed out and not yet taken back.
    is_out: bool,
    /// Whether its result is to be dropped.
    pub(crate) has_failed: bool,
    kind: Option<(usize, CString)>,
    room: OnceCell<CString>,
}

impl Tick {
    /// Hands back the tick that is out, if any, and fills this with the next.
    fn poll<T>(
        &mut self,
        source: &mut T,
        finish: impl FnOnce(&mut T, Option<&core::Tick>),
        next: impl FnOnce(&mut T, &mut core::Tick) -> bool,
        schema: &Schema,
    ) -> bool {
        let has_failed = std::mem::take(&mut self.has_failed);
        if self.is_out {
            finish(source, Some(&self.tick).filter(|_| !has_failed));
        }
        self.is_out = next(source, &mut self.tick);
        let index = self.tick.function_index;
        if self.is_out && self.kind.as_ref().is_none_or(|(known, _)| *known != index) {
            self.kind = Some((index, schema.name(index).into()));
        }
        if self.room.get().is_some_and(|room| room.to_bytes() != self.tick.room().as_bytes()) {
            self.room.take();
        }
        self.is_out
    }

    fn running(&self) -> Outcome<&core::Tick> {
        let tick = Some(&self.tick).filter(|_| self.is_out);
        tick.ok_or_else(|| Error::Invalid("no tick has been polled into this handle".into()))
    }

    /// The id of its one entity.
    fn only_entity(&self) -> Outcome<EntityId> {
        let id = self.running()?.id().map(|id| id.get());
        id.ok_or_else(|| {
            Error::Invalid("this tick has several entities: use panzer_tick_get_entity and panzer_tick_set_entity".into())
        })
    }

    /// The name of an entity's struct, and where its state is.
    fn find(&self, id: EntityId) -> Outcome<(&str, Range<usize>)> {
        let tick = self.running()?;
        let found =
            tick.find(entity(id)).and_then(|it| Some((&*tick.def(it)?.name, it.span.clone())));
        found.ok_or(Error::NoSuchEntity(entity(id)))
    }

    fn get(&self, id: EntityId, out: StructOut) -> Outcome<()> {
        let (kind, span) = self.find(id)?;
        out.fill(kind, &self.tick.states[span])
    }

    fn set(&mut self, id: EntityId, state: RawStruct) -> Outcome<()> {
        let (kind, span) = self.find(id)?;
        let state = state.expect(kind, span.len())?;
        self.tick.states[span].copy_from_slice(state);
        Ok(())
    }
}

/// Reads `count` names of kinds.
///
/// # Safety
///
/// `kinds` must point to so many texts, unless it is NULL.
unsafe fn kind_names<'a>(kinds: *const Text, count: usize) -> Outcome<Vec<&'a str>> {
    let first = need(NonNull::new(kinds.cast_mut()), "list of kinds")?;
    // SAFETY: the caller promises `count` texts.
    let kinds = unsafe { std::slice::from_raw_parts(first.as_ptr(), count) };
    kinds.iter().map(|kind| kind.get("kind")).collect()
}

/// An empty tick, to poll into as often as you like.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_tick_new() -> Option<Box<Tick>> {
    handle(|| Ok(Tick::default()))
}

/// Says that the program moves a @simulated kind. From then on, poll for ticks after each update
/// until there are none: only that ends the update.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_simulate(client: Option<&mut Client>, kind: Text) -> Status {
    status(|| {
        let client = need(client, "client")?;
        client.inner.simulate_by_polling(kind.get("kind")?).map(|()| client.polls_ticks = true)
    })
}

/// Like panzer_client_simulate, for `count` kinds that push each other. Each tick has all of their
/// entities. The kinds must be @authoritative, at one rate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_client_simulate_together(
    client: Option<&mut Client>,
    kinds: *const Text,
    count: usize,
) -> Status {
    status(|| {
        // SAFETY: the header asks for `count` kinds.
        let (client, kinds) = (need(client, "client")?, unsafe { kind_names(kinds, count) }?);
        client.inner.simulate_together_by_polling(&kinds).map(|()| client.polls_ticks = true)
    })
}

/// Takes back the last tick, and fills `tick` with the next, or returns false if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_poll_tick(
    client: Option<&mut Client>,
    tick: Option<&mut Tick>,
) -> bool {
    value_or(false, || {
        let (Client { inner, schema, .. }, tick) = (need(client, "client")?, need(tick, "tick")?);
        Ok(tick.poll(inner, panzer::Client::finish_tick, panzer::Client::next_tick, schema))
    })
}

/// Like panzer_client_simulate.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_simulate(server: Option<&mut Server>, kind: Text) -> Status {
    status(|| {
        let server = need(server, "server")?;
        server.inner.simulate_by_polling(kind.get("kind")?).map(|()| server.polls_ticks = true)
    })
}

/// Like panzer_client_simulate_together. Each tick is for one room.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_simulate_together(
    server: Option<&mut Server>,
    kinds: *const Text,
    count: usize,
) -> Status {
    status(|| {
        // SAFETY: the header asks for `count` kinds.
        let (server, kinds) = (need(server, "server")?, unsafe { kind_names(kinds, count) }?);
        server.inner.simulate_together_by_polling(&kinds).map(|()| server.polls_ticks = true)
    })
}

/// Like panzer_client_poll_tick. After panzer_server_rewind, it gives the ticks of that instead.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_poll_tick(
    server: Option<&mut Server>,
    tick: Option<&mut Tick>,
) -> bool {
    value_or(false, || {
        let (Server { inner, schema, rewinding, rewound_tick, .. }, tick) =
            (need(server, "server")?, need(tick, "tick")?);
        let Some(rewinding) = rewinding.get_mut() else {
            *rewound_tick = None;
            return Ok(tick.poll(
                inner,
                panzer::Server::finish_tick,
                panzer::Server::next_tick,
                schema,
            ));
        };
        let finish = |it: &mut _, result: Option<&_>| inner.core().finish_rewound_tick(it, result);
        let has_tick = tick.poll(
            rewinding,
            finish,
            |it, next| inner.core().next_rewound_tick(it, next),
            schema,
        );
        *rewound_tick = has_tick.then(|| tick.tick.scope());
        Ok(has_tick)
    })
}

/// Starts to run again what the sender of a game event saw of a simulated entity. Poll for ticks
/// until there are none, and then call panzer_server_as_seen, which otherwise dead reckons it.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_rewind(
    server: Option<&mut Server>,
    event: Option<&Event>,
    id: EntityId,
) -> Status {
    status(|| {
        let server = need(server, "server")?;
        let rewinding = server
            .inner
            .core()
            .rewind(game(event)?, entity(id))
            .ok_or(Error::NoSuchEntity(entity(id)))?;
        server.rewinding.set(Some(rewinding));
        Ok(())
    })
}

/// Its entity. 0 if it has several kinds.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_tick_entity(tick: Option<&Tick>) -> EntityId {
    tick.and_then(|tick| tick.tick.id()).map_or(0, |id| id.get())
}

/// The name of its entity's struct, or of the first kind that is simulated together. It lasts until the
/// tick is filled again or freed. NULL if it has never been filled.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_tick_kind(tick: Option<&Tick>) -> *const c_char {
    tick.and_then(|tick| tick.kind.as_ref()).map_or(std::ptr::null(), |(_, name)| name.as_ptr())
}

/// When it begins, in seconds of server time. It is the same at every end that runs it.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_tick_time(tick: Option<&Tick>) -> f64 {
    tick.map_or(0.0, |tick| tick.tick.time)
}

/// Its length in seconds.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_tick_dt(tick: Option<&Tick>) -> f64 {
    tick.map_or(0.0, |tick| tick.tick.dt)
}

/// Whether this end has run it before.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_tick_is_replay(tick: Option<&Tick>) -> bool {
    tick.is_some_and(|tick| tick.tick.replay)
}

/// False only if its entities are exactly as the last tick for this room left them, but for their inputs.
/// Otherwise a physics engine must be given their state again.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_tick_is_rewound(tick: Option<&Tick>) -> bool {
    tick.is_none_or(|tick| tick.tick.rewound)
}

/// The name of its room, or NULL if it has been taken back. It lasts until the next poll.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_tick_room(tick: Option<&Tick>) -> *const c_char {
    tick.filter(|tick| tick.is_out).map_or(std::ptr::null(), |Tick { tick, room, .. }| {
        room.get_or_init(|| CString::new(tick.room()).unwrap_or_default()).as_ptr()
    })
}

/// Copies out its one entity, as it is when the tick begins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_tick_get(
    tick: Option<&Tick>,
    kind: Text,
    state: *mut c_void,
    size: usize,
) -> Status {
    status(|| {
        let tick = need(tick, "tick")?;
        // SAFETY: the header asks for `size` bytes.
        tick.get(tick.only_entity()?, unsafe { StructOut::new(&kind, state, size) }?)
    })
}

/// Says what its one entity is like when the tick ends. Only motion and @carried fields may differ.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_tick_set(
    tick: Option<&mut Tick>,
    kind: Text,
    state: *const c_void,
    size: usize,
) -> Status {
    status(|| {
        let tick = need(tick, "tick")?;
        // SAFETY: the header asks for `size` bytes.
        tick.set(tick.only_entity()?, unsafe { RawStruct::new(&kind, state, size) }?)
    })
}

/// Lists its entities in order of id: those of one kind, or all if `kind` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_tick_entities(
    tick: Option<&Tick>,
    kind: Text,
    ids: *mut EntityId,
    capacity: usize,
) -> i32 {
    count(|| {
        let (tick, kind) = (need(tick, "tick")?.running()?, kind.optional("kind")?);
        let chosen = tick.entities_of(kind)?.map(|entity| entity.id);
        // SAFETY: the header asks for `capacity` ids.
        Ok(unsafe { write_ids(chosen, ids, capacity) })
    })
}

/// Like panzer_tick_get, for any of its entities.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_tick_get_entity(
    tick: Option<&Tick>,
    id: EntityId,
    kind: Text,
    state: *mut c_void,
    size: usize,
) -> Status {
    // SAFETY: the header asks for `size` bytes.
    status(|| need(tick, "tick")?.get(id, unsafe { StructOut::new(&kind, state, size) }?))
}

/// Like panzer_tick_set, for any of its entities.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_tick_set_entity(
    tick: Option<&mut Tick>,
    id: EntityId,
    kind: Text,
    state: *const c_void,
    size: usize,
) -> Status {
    // SAFETY: the header asks for `size` bytes.
    status(|| need(tick, "tick")?.set(id, unsafe { RawStruct::new(&kind, state, size) }?))
}

/// Emits a @server event. The rules and the event's audience get it exactly once, however often the tick
/// is replayed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_tick_emit(
    tick: Option<&mut Tick>,
    kind: Text,
    event: *const c_void,
    size: usize,
) -> Status {
    status(|| {
        let tick = need(tick, "tick")?;
        tick.running()?;
        // SAFETY: the header asks for `size` bytes.
        tick.tick.emit(&unsafe { RawStruct::new(&kind, event, size) }?)
    })
}

/// Frees a tick.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_tick_free(tick: Option<Box<Tick>>) {
    free(tick);
}
