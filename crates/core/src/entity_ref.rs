//! An entity as the game reads it.

use std::borrow::Cow;
use std::fmt;

use panzer_schema::model::StructDef;
use panzer_schema::{Record, Struct};

use crate::wire::catalog::{Catalog, Kind};
use crate::{ClientId, EntityId, motion};

/// An entity of any kind, at one instant.
#[derive(Clone)]
pub struct EntityRef<'a> {
    pub(crate) catalog: &'a Catalog,
    pub(crate) id: EntityId,
    pub(crate) kind: Kind,
    pub(crate) owner: Option<ClientId>,
    pub(crate) bytes: Cow<'a, [u8]>,
}

impl<'a> EntityRef<'a> {
    /// Its id.
    pub fn id(&self) -> EntityId {
        self.id
    }

    /// The name of its struct.
    pub fn kind(&self) -> &'a str {
        &self.def().name
    }

    /// The client that owns it, or `None` if the server does.
    pub fn owner(&self) -> Option<ClientId> {
        self.owner
    }

    /// Its `@position`, if it has one. In two dimensions, z is 0.
    pub fn position(&self) -> Option<[f64; 3]> {
        motion::position(self.def(), &self.bytes).map(Into::into)
    }

    /// Its state, if it is a `T`.
    pub fn get<T: Struct>(&self) -> Option<T> {
        typed(self.def(), &self.bytes)
    }

    /// Its state, to read by field name.
    pub fn record(&self) -> Record {
        self.catalog.schema.record_at(self.catalog.struct_index(self.kind), &self.bytes)
    }

    /// Its state, as C lays it out.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn def(&self) -> &'a StructDef {
        self.catalog.def(self.kind)
    }
}

impl fmt::Debug for EntityRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EntityRef")
            .field("id", &self.id)
            .field("owner", &self.owner)
            .field("state", &self.record())
            .finish()
    }
}

pub(crate) fn typed<T: Struct>(def: &StructDef, bytes: &[u8]) -> Option<T> {
    (def.name == T::NAME && def.size == T::SIZE).then(|| T::read_bytes(bytes))
}
