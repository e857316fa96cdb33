//! Events of clients and servers, behind one handle.

use std::ffi::{CString, c_char, c_void};

use panzer::internal::core::bindings::{EventName, FlatEvent, look_up};
use panzer::{Error, GameEvent, Record};

use crate::memory::{Outcome, StructOut, Text, c_string, need};
use crate::status::{Status, free, handle, status, value_or};
use crate::{ClientId, EntityId, RequestId, TimerId, client_number};

/// What an event is about. Each type lists what it has. Ignore the types that you do not know.
pub type EventType = i32;

/// No event has been polled into this handle.
pub const PANZER_EVENT_NONE: EventType = 0;
/// One of the schema's @event structs: kind, client (its sender), time, and panzer_event_get. On a
/// server also room, and for a request reply, the struct that answers it.
pub const PANZER_EVENT_GAME: EventType = 1;
/// A client is in its room. On a server: client, room.
pub const PANZER_EVENT_JOINED: EventType = 2;
/// An entity is gone for good, and not by this handle's own despawn: entity, kind, and its last
/// state from panzer_event_get.
pub const PANZER_EVENT_DESPAWNED: EventType = 3;
/// On a client, an entity that it did not spawn has come into view: entity, kind.
pub const PANZER_EVENT_ENTERED: EventType = 4;
/// On a client, an entity has left the view, and may enter again: entity, kind, and its last
/// state from panzer_event_get.
pub const PANZER_EVENT_EXITED: EventType = 5;
/// On a client, an entity has a new owner: entity, client.
pub const PANZER_EVENT_TRANSFERRED: EventType = 6;
/// The server has overwritten fields that this client writes; get them before the next set: entity,
/// and why, which is "overruled" or "mispredicted".
pub const PANZER_EVENT_CORRECTED: EventType = 7;
/// A client's link has gone quiet, and it is trying to get it back.
pub const PANZER_EVENT_RECONNECTING: EventType = 8;
/// A client's link is back, with nothing lost.
pub const PANZER_EVENT_RECONNECTED: EventType = 9;
/// A client's last event: cause, reason.
pub const PANZER_EVENT_DISCONNECTED: EventType = 10;
/// On a server with "approve_joins", a client waits five seconds to be accepted or denied:
/// client, room, address, player, credential.
pub const PANZER_EVENT_JOIN_REQUEST: EventType = 11;
/// On a server, a client has gone, and its entities before it: client, room, cause, reason.
pub const PANZER_EVENT_LEFT: EventType = 12;
/// On a server, a client has spawned an entity: entity, kind, client, time.
pub const PANZER_EVENT_SPAWNED: EventType = 13;
/// On a server, an entity has passed its @max-speed and has been put back: entity, client.
pub const PANZER_EVENT_TOO_FAST: EventType = 14;
/// On a server, a room has opened, and this is the time to set its options: room.
pub const PANZER_EVENT_ROOM_OPENED: EventType = 15;
/// On a server, a room is gone: room.
pub const PANZER_EVENT_ROOM_CLOSED: EventType = 16;
/// On a server, a client is going: client, room, cause, reason. Until the next poll, it and its
/// entities can still be read, and an entity that is transferred is kept.
pub const PANZER_EVENT_LEAVING: EventType = 17;
/// On a client, its take has failed, or the rules or a limit stopped its spawn before anyone else
/// saw it: entity. For a spawn, DESPAWNED follows.
pub const PANZER_EVENT_REFUSED: EventType = 18;
/// A tick came back with a mistake in it, or the ticks of one update took too long: entity, reason.
/// It comes at most once a second.
pub const PANZER_EVENT_SIMULATION_FAILED: EventType = 19;
/// A room has a new leader, or this client has come to one: client. On a server also room.
pub const PANZER_EVENT_LEADER: EventType = 20;
/// On a server, a client is taking a @shared entity, and gets it unless refused: entity, client.
pub const PANZER_EVENT_TAKE_REQUEST: EventType = 21;
/// On a server, a fixed step is due: timer. What is set before the next poll is dated to it.
pub const PANZER_EVENT_STEP: EventType = 22;
/// A client is in another room, and all that it saw and owned has gone: room.
pub const PANZER_EVENT_ROOM_CHANGED: EventType = 23;
/// A client's change of room was refused, and it stays where it is: room, cause, reason.
pub const PANZER_EVENT_ROOM_REFUSED: EventType = 24;
/// A restarted game is back by its ticket, and has kept its room and its entities. A client gets this in
/// place of JOINED. On a server, also when a client resumes after the server's restart: client, room.
pub const PANZER_EVENT_REJOINED: EventType = 25;
/// A client's request has ended: request. With a reply: kind, and panzer_event_get. Otherwise the kind
/// is empty: cause, reason.
pub const PANZER_EVENT_REPLIED: EventType = 26;
/// On a server, in place of ROOM_OPENED: a room has been filled from a save or from the state: room, and time,
/// which is how far the clock has moved since the save.
pub const PANZER_EVENT_ROOM_LOADED: EventType = 27;

/// Room for one event, which polling fills. It keeps the event until it is filled again.
#[derive(Default)]
pub struct Event {
    ty: EventType,
    entity: EntityId,
    client: ClientId,
    timer: TimerId,
    request: RequestId,
    time: Option<f64>,
    texts: Vec<(&'static str, CString)>,
    game: Option<GameEvent>,
    last: Option<Record>,
}

impl From<FlatEvent> for Event {
    fn from(
        FlatEvent { name, entity, client, timer, request, time, texts, game, last }: FlatEvent,
    ) -> Self {
        Self {
            ty: type_of(name),
            entity: entity.map_or(0, panzer::EntityId::get),
            client: client_number(client),
            timer: timer.map_or(0, panzer::TimerId::get),
            request: request.map_or(0, panzer::RequestId::get),
            texts: texts.into_iter().map(|(name, text)| (name, c_string(&text))).collect(),
            time,
            game,
            last,
        }
    }
}

fn type_of(name: EventName) -> EventType {
    match name {
        EventName::Game => PANZER_EVENT_GAME,
        EventName::Joined => PANZER_EVENT_JOINED,
        EventName::Despawned => PANZER_EVENT_DESPAWNED,
        EventName::Entered => PANZER_EVENT_ENTERED,
        EventName::Exited => PANZER_EVENT_EXITED,
        EventName::Transferred => PANZER_EVENT_TRANSFERRED,
        EventName::Corrected => PANZER_EVENT_CORRECTED,
        EventName::Reconnecting => PANZER_EVENT_RECONNECTING,
        EventName::Reconnected => PANZER_EVENT_RECONNECTED,
        EventName::Disconnected => PANZER_EVENT_DISCONNECTED,
        EventName::JoinRequest => PANZER_EVENT_JOIN_REQUEST,
        EventName::Left => PANZER_EVENT_LEFT,
        EventName::Spawned => PANZER_EVENT_SPAWNED,
        EventName::TooFast => PANZER_EVENT_TOO_FAST,
        EventName::RoomOpened => PANZER_EVENT_ROOM_OPENED,
        EventName::RoomClosed => PANZER_EVENT_ROOM_CLOSED,
        EventName::Leaving => PANZER_EVENT_LEAVING,
        EventName::Refused => PANZER_EVENT_REFUSED,
        EventName::SimulationFailed => PANZER_EVENT_SIMULATION_FAILED,
        EventName::Leader => PANZER_EVENT_LEADER,
        EventName::TakeRequest => PANZER_EVENT_TAKE_REQUEST,
        EventName::Step => PANZER_EVENT_STEP,
        EventName::RoomChanged => PANZER_EVENT_ROOM_CHANGED,
        EventName::RoomRefused => PANZER_EVENT_ROOM_REFUSED,
        EventName::Rejoined => PANZER_EVENT_REJOINED,
        EventName::RoomLoaded => PANZER_EVENT_ROOM_LOADED,
        EventName::Replied => PANZER_EVENT_REPLIED,
    }
}

/// Fills the caller's handle with the `next` event, and says whether there was one.
pub(crate) fn deliver<E: Into<FlatEvent>>(
    next: impl FnOnce() -> Option<E>,
    event: Option<&mut Event>,
) -> Outcome<bool> {
    let event = need(event, "event")?;
    Ok(next().map(|next| *event = next.into().into()).is_some())
}

/// The game event in a handle that must hold one.
pub(crate) fn game(event: Option<&Event>) -> Outcome<&GameEvent> {
    let game = need(event, "event")?.game.as_ref();
    game.ok_or_else(|| Error::Invalid("the event is not one of the schema's @event structs".into()))
}

/// An empty event, to poll into as often as you like.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_event_new() -> Option<Box<Event>> {
    handle(|| Ok(Event::default()))
}

/// What it is about.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_event_type(event: Option<&Event>) -> EventType {
    event.map_or(PANZER_EVENT_NONE, |event| event.ty)
}

/// Its entity, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_event_entity(event: Option<&Event>) -> EntityId {
    event.map_or(0, |event| event.entity)
}

/// Its client, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_event_client(event: Option<&Event>) -> ClientId {
    event.map_or(0, |event| event.client)
}

/// Its timer, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_event_timer(event: Option<&Event>) -> TimerId {
    event.map_or(0, |event| event.timer)
}

/// Its request, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_event_request(event: Option<&Event>) -> RequestId {
    event.map_or(0, |event| event.request)
}

/// Its "kind", "room", "cause", "reason", "address", "player", "credential", "why" or "reply": empty if it
/// has none, and NULL for any other name. The text lasts until the event is filled again or freed.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_event_text(event: Option<&Event>, name: Text) -> *const c_char {
    value_or(std::ptr::null(), || {
        let name = name.get("text's name")?;
        look_up(&FlatEvent::TEXTS.map(|name| (name, ())), name, "an event has no text")?;
        let found = need(event, "event")?.texts.iter().find(|(known, _)| *known == name);
        Ok(found.map_or(c"".as_ptr(), |(_, text)| text.as_ptr()))
    })
}

/// When a game event was sent or a client's spawn was made, in seconds of server time. For ROOM_LOADED, how far
/// the clock has moved. NaN for any other event.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_event_time(event: Option<&Event>) -> f64 {
    event.and_then(|event| event.time).unwrap_or(f64::NAN)
}

/// Copies out a game event's or a reply's struct, or the last state of an entity that has despawned or exited.
/// It fails if that is of another kind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_event_get(
    event: Option<&Event>,
    kind: Text,
    contents: *mut c_void,
    size: usize,
) -> Status {
    status(|| {
        let (its_kind, bytes) = match &need(event, "event")?.last {
            Some(last) => (last.name(), last.bytes()),
            None => game(event).map(|game| (game.kind(), game.bytes()))?,
        };
        // SAFETY: the header asks for `size` bytes.
        unsafe { StructOut::new(&kind, contents, size) }?.fill(its_kind, bytes)
    })
}

/// Frees an event.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_event_free(event: Option<Box<Event>>) {
    free(event);
}
