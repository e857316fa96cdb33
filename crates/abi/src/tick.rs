//! Ticks of simulated entities, which the program polls for and runs itself.

use std::ffi::{c_char, c_void};

use panzer::Error;
use panzer::internal::core;

use crate::client::Client;
use crate::event::{Event, game};
use crate::memory::{Outcome, RawStruct, StructOut, Text, need};
use crate::schema::Schema;
use crate::server::Server;
use crate::status::{Status, free, handle, status, value_or};
use crate::{EntityId, entity};

/// Room for one tick of one entity, which polling fills. Get its struct, change that by one tick,
/// and set it again. The next poll takes the result.
#[derive(Default)]
pub struct Tick {
    pub(crate) tick: core::Tick,
    /// Whether it has been handed out and not yet taken back.
    is_out: bool,
    kind: Option<(usize, std::ffi::CString)>,
}

impl Tick {
    /// The state to hand back, if one is out.
    fn take(&mut self) -> Option<&[u8]> {
        std::mem::take(&mut self.is_out).then_some(&self.tick.state)
    }

    fn fill(&mut self, next: Option<&core::Tick>, schema: &Schema) -> bool {
        let Some(next) = next else { return false };
        self.tick.copy_from(next);
        if self.kind.as_ref().is_none_or(|(index, _)| *index != next.struct_index) {
            self.kind = Some((next.struct_index, schema.name(next.struct_index).into()));
        }
        self.is_out = true;
        true
    }

    fn kind(&self) -> Outcome<&str> {
        let kind =
            self.kind.as_ref().filter(|_| self.is_out).and_then(|(_, name)| name.to_str().ok());
        kind.ok_or_else(|| Error::Invalid("no tick has been polled into this handle".into()))
    }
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

/// Takes back the last tick, and fills `tick` with the next, or returns false if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_client_poll_tick(
    client: Option<&mut Client>,
    tick: Option<&mut Tick>,
) -> bool {
    value_or(false, || {
        let (Client { inner, schema, .. }, tick) = (need(client, "client")?, need(tick, "tick")?);
        tick.take().inspect(|state| inner.finish_tick(Some(state)));
        Ok(tick.fill(inner.next_tick(), schema))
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

/// Like panzer_client_poll_tick. After panzer_server_rewind, it gives the ticks of that instead.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_poll_tick(
    server: Option<&mut Server>,
    tick: Option<&mut Tick>,
) -> bool {
    value_or(false, || {
        let (Server { inner, schema, rewinding, .. }, tick) =
            (need(server, "server")?, need(tick, "tick")?);
        let next = match rewinding.get_mut() {
            Some((_, rewinding)) => {
                tick.take().inspect(|state| rewinding.finish_tick(Some(state)));
                rewinding.next_tick()
            }
            None => {
                tick.take().inspect(|state| inner.finish_tick(Some(state)));
                inner.next_tick()
            }
        };
        Ok(tick.fill(next, schema))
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
        let rewinding =
            server.inner.rewind(game(event)?, entity(id)).ok_or(Error::NoSuchEntity(entity(id)))?;
        server.rewinding.set(Some((id, rewinding)));
        Ok(())
    })
}

/// Its entity, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_tick_entity(tick: Option<&Tick>) -> EntityId {
    tick.map_or(0, |tick| tick.tick.id.get())
}

/// The name of its entity's struct, which lasts until the tick is filled again or freed, or NULL.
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

/// Whether this end has run it before. Play a sound only if not.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_tick_is_replay(tick: Option<&Tick>) -> bool {
    tick.is_some_and(|tick| tick.tick.replay)
}

/// Copies out the entity, as it is when the tick begins.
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
        unsafe { StructOut::new(&kind, state, size) }?.fill(tick.kind()?, &tick.tick.state)
    })
}

/// Says what the entity is like when the tick ends. Only motion and @carried fields may differ.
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
        let state = unsafe { RawStruct::new(&kind, state, size) }?
            .expect(tick.kind()?, tick.tick.state.len())?;
        tick.tick.state.copy_from_slice(state);
        Ok(())
    })
}

/// Frees a tick.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_tick_free(tick: Option<Box<Tick>>) {
    free(tick);
}
