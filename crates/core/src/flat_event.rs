//! Events in the one flat shape that every binding hands out.
//!
//! The public events are `non_exhaustive`, so no other crate can be made to handle each. This one
//! can, and [`EventName`] is exhaustive: a new event compiles only once every binding has it.

use panzer_schema::Record;

use crate::client::ClientEvent;
use crate::server::{ServerEvent, TimerId};
use crate::{ClientId, EntityId, GameEvent, Reason};

/// Which event it is. Each is a variant of [`ClientEvent`], of [`ServerEvent`] or of both.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum EventName {
    Game,
    Joined,
    Despawned,
    Entered,
    Exited,
    Transferred,
    Corrected,
    Reconnecting,
    Reconnected,
    Disconnected,
    JoinRequest,
    Left,
    Spawned,
    TooFast,
    RoomOpened,
    RoomClosed,
    Leaving,
    Refused,
    SimulationFailed,
    Leader,
    TakeRequest,
    Step,
    RoomChanged,
    RoomRefused,
}

/// An event of a client or a server.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct FlatEvent {
    pub name: EventName,
    pub entity: Option<EntityId>,
    pub client: Option<ClientId>,
    pub timer: Option<TimerId>,
    /// Each under one of the names in [`Self::TEXTS`].
    pub texts: Vec<(&'static str, String)>,
    pub game: Option<GameEvent>,
    /// The last state of an entity that has gone.
    pub last: Option<Record>,
}

impl FlatEvent {
    /// The names of the texts that an event may have.
    pub const TEXTS: [&str; 8] =
        ["kind", "room", "cause", "reason", "address", "player", "credential", "why"];

    fn new(name: EventName) -> Self {
        Self {
            name,
            entity: None,
            client: None,
            timer: None,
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
        let event = Self::new(EventName::Game).client(game.sender()).text("kind", game.kind());
        Self { game: Some(game), ..event }
    }
}

impl From<ClientEvent> for FlatEvent {
    fn from(event: ClientEvent) -> Self {
        use {ClientEvent as E, EventName as N};
        match event {
            E::Game(game) => Self::of_game(game),
            E::Joined => Self::new(N::Joined),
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
            E::Leaving { client, room, reason } => {
                in_room(N::Leaving, room).client(client).reason(&reason)
            }
            E::Left { client, room, reason } => {
                in_room(N::Left, room).client(client).reason(&reason)
            }
            E::Spawned { entity, kind, owner } => {
                Self::about(N::Spawned, entity, kind).client(owner)
            }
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
            E::RoomClosed { room } => in_room(N::RoomClosed, room),
        }
    }
}
