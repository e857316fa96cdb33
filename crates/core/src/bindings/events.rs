//! Events in the one flat shape that every binding hands out.
//!
//! The public events are `non_exhaustive`, so no other crate can be made to handle each. This one can.
//! A new event needs an [`EventName`], and then each binding fails its check until it handles that:
//! the C ABI matches on it, and the types of Lua's and JavaScript's tables are generated from it.

use panzer_schema::Record;

use crate::client::ClientEvent;
use crate::server::{ServerEvent, TimerId};
use crate::{ClientId, EntityId, GameEvent, Reason, RequestId};

const CLIENT: u8 = 1;
const SERVER: u8 = 2;

macro_rules! event_names {
    ($($variant:ident = $name:literal on $ends:expr,)*) => {
        /// Which event it is. Each is a variant of [`ClientEvent`], of [`ServerEvent`] or of both.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum EventName {
            $($variant,)*
        }

        /// Each event's name in the bindings, and the ends that have it.
        const EVENTS: &[(&str, u8)] = &[$(($name, $ends),)*];
    };
}

event_names! {
    Game = "GAME" on CLIENT | SERVER,
    Joined = "JOINED" on CLIENT | SERVER,
    Despawned = "DESPAWNED" on CLIENT | SERVER,
    Entered = "ENTERED" on CLIENT,
    Exited = "EXITED" on CLIENT,
    Transferred = "TRANSFERRED" on CLIENT,
    Corrected = "CORRECTED" on CLIENT,
    Reconnecting = "RECONNECTING" on CLIENT,
    Reconnected = "RECONNECTED" on CLIENT,
    Disconnected = "DISCONNECTED" on CLIENT,
    JoinRequest = "JOIN_REQUEST" on SERVER,
    Left = "LEFT" on SERVER,
    Spawned = "SPAWNED" on SERVER,
    TooFast = "TOO_FAST" on SERVER,
    RoomOpened = "ROOM_OPENED" on SERVER,
    RoomClosed = "ROOM_CLOSED" on SERVER,
    Leaving = "LEAVING" on SERVER,
    Refused = "REFUSED" on CLIENT,
    SimulationFailed = "SIMULATION_FAILED" on CLIENT | SERVER,
    Leader = "LEADER" on CLIENT | SERVER,
    TakeRequest = "TAKE_REQUEST" on SERVER,
    Step = "STEP" on SERVER,
    RoomChanged = "ROOM_CHANGED" on CLIENT,
    RoomRefused = "ROOM_REFUSED" on CLIENT,
    Rejoined = "REJOINED" on CLIENT | SERVER,
    Replied = "REPLIED" on CLIENT,
    RoomLoaded = "ROOM_LOADED" on SERVER,
}

impl EventName {
    /// Its name in the bindings. C's constant is this, after `PANZER_EVENT_`.
    pub fn as_str(self) -> &'static str {
        EVENTS[self as usize].0
    }

    /// The names of a client's events.
    pub fn of_client() -> impl Iterator<Item = &'static str> {
        EVENTS.iter().filter(|(_, ends)| ends & CLIENT != 0).map(|&(name, _)| name)
    }

    /// The names of a server's events.
    pub fn of_server() -> impl Iterator<Item = &'static str> {
        EVENTS.iter().filter(|(_, ends)| ends & SERVER != 0).map(|&(name, _)| name)
    }
}

/// An event of a client or a server.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct FlatEvent {
    pub name: EventName,
    pub entity: Option<EntityId>,
    pub client: Option<ClientId>,
    pub timer: Option<TimerId>,
    pub request: Option<RequestId>,
    /// In seconds.
    pub time: Option<f64>,
    /// Each under one of the names in [`Self::TEXTS`].
    pub texts: Vec<(&'static str, String)>,
    pub game: Option<GameEvent>,
    /// The last state of an entity that has gone.
    pub last: Option<Record>,
}

impl FlatEvent {
    /// The names of the texts that an event may have.
    pub const TEXTS: [&str; 9] =
        ["kind", "room", "cause", "reason", "address", "player", "credential", "why", "reply"];

    fn new(name: EventName) -> Self {
        Self {
            name,
            entity: None,
            client: None,
            timer: None,
            request: None,
            time: None,
            texts: Vec::new(),
            game: None,
            last: None,
        }
    }

    fn entity(self, entity: EntityId) -> Self {
        Self { entity: Some(entity), ..self }
    }

    fn client(self, client: impl Into<Option<ClientId>>) -> Self {
        Self { client: client.into(), ..self }
    }

    fn text(mut self, name: &'static str, text: impl Into<String>) -> Self {
        self.texts.push((name, text.into()));
        self
    }

    fn reason(self, reason: &Reason) -> Self {
        self.text("cause", reason.cause().name()).text("reason", reason.to_string())
    }

    fn last(self, last: Record) -> Self {
        Self { last: Some(last), ..self }
    }

    fn about(name: EventName, entity: EntityId, kind: String) -> Self {
        Self::new(name).entity(entity).text("kind", kind)
    }

    fn of_game(game: GameEvent) -> Self {
        let mut event = Self::new(EventName::Game).client(game.sender()).text("kind", game.kind());
        if let Some(room) = game.room() {
            event = event.text("room", room);
        }
        if let Some(reply) = game.reply_kind() {
            event = event.text("reply", reply);
        }
        Self { time: Some(game.time().as_secs_f64()), game: Some(game), ..event }
    }
}

impl From<ClientEvent> for FlatEvent {
    fn from(event: ClientEvent) -> Self {
        use {ClientEvent as E, EventName as N};
        match event {
            E::Game(game) => Self::of_game(game),
            E::Joined => Self::new(N::Joined),
            E::Rejoined => Self::new(N::Rejoined),
            E::Replied { request, reply } => {
                let event = reply
                    .map_or_else(|reason| Self::new(N::Replied).reason(&reason), Self::of_game);
                Self { name: N::Replied, request: Some(request), ..event }
            }
            E::Despawned { entity, kind, last } => {
                Self::about(N::Despawned, entity, kind).last(last)
            }
            E::Entered { entity, kind } => Self::about(N::Entered, entity, kind),
            E::Exited { entity, kind, last } => Self::about(N::Exited, entity, kind).last(last),
            E::Transferred { entity, owner } => {
                Self::new(N::Transferred).entity(entity).client(owner)
            }
            E::Corrected { entity, why } => {
                Self::new(N::Corrected).entity(entity).text("why", why.name())
            }
            E::Refused { entity } => Self::new(N::Refused).entity(entity),
            E::SimulationFailed { entity, reason } => {
                Self::new(N::SimulationFailed).entity(entity).text("reason", reason)
            }
            E::RoomChanged { room } => Self::new(N::RoomChanged).text("room", room),
            E::RoomRefused { room, reason } => {
                Self::new(N::RoomRefused).text("room", room).reason(&reason)
            }
            E::Leader { client } => Self::new(N::Leader).client(client),
            E::Reconnecting => Self::new(N::Reconnecting),
            E::Reconnected => Self::new(N::Reconnected),
            E::Disconnected(reason) => Self::new(N::Disconnected).reason(&reason),
        }
    }
}

impl From<ServerEvent> for FlatEvent {
    fn from(event: ServerEvent) -> Self {
        use {EventName as N, ServerEvent as E};
        let in_room = |name, room: String| Self::new(name).text("room", room);
        match event {
            E::Game(game) => Self::of_game(game),
            E::JoinRequest(request) => in_room(N::JoinRequest, request.room().into())
                .client(request.client())
                .text("address", request.address().to_string())
                .text("player", request.player().unwrap_or_default())
                .text("credential", request.credential()),
            E::Joined { client, room } => in_room(N::Joined, room).client(client),
            E::Rejoined { client, room } => in_room(N::Rejoined, room).client(client),
            E::Leaving { client, room, reason } => {
                in_room(N::Leaving, room).client(client).reason(&reason)
            }
            E::Left { client, room, reason } => {
                in_room(N::Left, room).client(client).reason(&reason)
            }
            E::Spawned { entity, kind, owner, time } => Self {
                time: Some(time.as_secs_f64()),
                ..Self::about(N::Spawned, entity, kind).client(owner)
            },
            E::Despawned { entity, kind, last } => {
                Self::about(N::Despawned, entity, kind).last(last)
            }
            E::TooFast { entity, owner } => Self::new(N::TooFast).entity(entity).client(owner),
            E::SimulationFailed { entity, reason } => {
                Self::new(N::SimulationFailed).entity(entity).text("reason", reason)
            }
            E::Leader { client, room } => in_room(N::Leader, room).client(client),
            E::TakeRequest { entity, client } => {
                Self::new(N::TakeRequest).entity(entity).client(client)
            }
            E::Step { timer } => Self { timer: Some(timer), ..Self::new(N::Step) },
            E::RoomOpened { room } => in_room(N::RoomOpened, room),
            E::RoomLoaded { room, seconds } => {
                Self { time: Some(seconds), ..in_room(N::RoomLoaded, room) }
            }
            E::RoomClosed { room } => in_room(N::RoomClosed, room),
        }
    }
}
