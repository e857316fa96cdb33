//! What a call can refuse.

use panzer_schema::{RecordError, SchemaError};

use crate::{ClientId, EntityId};

/// Why a call did nothing. What happens on the network arrives as events instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A header could not be read as a schema.
    #[error(transparent)]
    Schema(#[from] SchemaError),
    /// A value does not fit its struct.
    #[error(transparent)]
    Record(#[from] RecordError),
    /// An argument or setting is out of place; the text says which, and what would do.
    #[error("{0}")]
    Invalid(String),
    /// A limit has been reached; the text names it.
    #[error("{0}")]
    Limit(String),
    /// The client has not joined yet, or has left.
    #[error("the client is not in a room: wait until it has joined")]
    NotJoined,
    /// The entity has despawned, is out of view, or never was.
    #[error("there is no entity {0}")]
    NoSuchEntity(EntityId),
    /// The client has left, or never was.
    #[error("there is no client {0}")]
    NoSuchClient(ClientId),
    /// The room has closed, or never was.
    #[error("there is no room {0:?}")]
    NoSuchRoom(String),
    /// Someone else owns the entity.
    #[error("entity {0} belongs to someone else")]
    NotOwner(EntityId),
    /// The other end plays at a version of the schema that does not have this struct.
    #[error("the other end's schema is of version {version}, which has no `{kind}`")]
    #[allow(missing_docs)]
    TooNew { kind: String, version: u16 },
    /// The system refused a socket or a file.
    #[error("{0}")]
    Io(#[from] std::io::Error),
}
