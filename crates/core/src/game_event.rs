//! An `@event` as the game reads it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use panzer_schema::model::StructDef;
use panzer_schema::{Record, Schema, Struct};

use crate::entity_ref::typed;
use crate::time::Seconds;
use crate::wire::catalog::{Catalog, Kind};
use crate::wire::message::ViewState;
use crate::{ClientId, EntityId};

/// On the server: what the sender of an event had on screen.
#[derive(Debug)]
pub(crate) struct SenderView {
    pub state: Arc<ViewState>,
    /// The time of that frame, as far as the server believes it.
    pub time: Seconds,
    /// A time in the tick that has the inputs which the sender had given by then.
    pub inputs_at: Seconds,
    /// The simulated entities that have been worked out so far. Those that are stepped together all
    /// come from one run.
    pub reruns: Mutex<BTreeMap<EntityId, Vec<u8>>>,
}

impl SenderView {
    pub fn new(state: Arc<ViewState>, time: Seconds, inputs_at: Seconds) -> Self {
        Self { state, time, inputs_at, reruns: Mutex::default() }
    }
}

/// One of the schema's `@event` structs, as it was received.
#[derive(Clone)]
pub struct GameEvent {
    schema: Schema,
    struct_index: usize,
    bytes: Vec<u8>,
    sender: Option<ClientId>,
    time: Seconds,
    pub(crate) room: Option<String>,
    /// On the server: the number by which the rules can drop or answer it.
    pub(crate) serial: Option<u64>,
    pub(crate) view: Option<Arc<SenderView>>,
}

impl GameEvent {
    pub(crate) fn new(
        catalog: &Catalog,
        kind: Kind,
        bytes: Vec<u8>,
        sender: Option<ClientId>,
        time: Seconds,
    ) -> Self {
        let (schema, struct_index) = (catalog.schema.clone(), catalog.struct_index(kind));
        Self { schema, struct_index, bytes, sender, time, room: None, serial: None, view: None }
    }

    /// The name of its struct.
    pub fn kind(&self) -> &str {
        &self.def().name
    }

    /// If it is a request, the name of the struct that answers it.
    pub fn reply_kind(&self) -> Option<&str> {
        self.def().traits.reply.as_deref()
    }

    /// The client that sent it or whose entity emitted it, or `None` if the server did.
    pub fn sender(&self) -> Option<ClientId> {
        self.sender
    }

    /// On a server, the room in which it was sent or emitted.
    pub fn room(&self) -> Option<&str> {
        self.room.as_deref()
    }

    /// When it was sent or its tick began, in server time. What a client claims is clamped to the last second.
    pub fn time(&self) -> Duration {
        Duration::try_from_secs_f64(self.time).unwrap_or_default()
    }

    /// Its contents, if it is a `T`.
    pub fn get<T: Struct>(&self) -> Option<T> {
        typed(self.def(), &self.bytes)
    }

    /// Its contents, to read by field name.
    pub fn record(&self) -> Record {
        self.schema.record_at(self.struct_index, &self.bytes)
    }

    /// Its contents, as C lays them out.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn def(&self) -> &StructDef {
        &self.schema.model().structs[self.struct_index]
    }
}

impl fmt::Debug for GameEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GameEvent")
            .field("sender", &self.sender)
            .field("contents", &self.record())
            .finish()
    }
}
