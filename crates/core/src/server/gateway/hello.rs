//! Authentication: checks a hello's credential, room and schema.

use panzer_schema::model::Version;

use crate::checks::check_room_name;
use crate::save::{Identity, hash};
use crate::server::settings::Settings;
use crate::time::Seconds;
use crate::transport::Connection;
use crate::wire::catalog::Catalog;
use crate::wire::control::{Hello, Secret};
use crate::wire::rooms::Destination;
use crate::{Cause, Reason};

/// The room of a client that names none.
const DEFAULT_ROOM: &str = "lobby";

/// What a credential entitles its bearer to.
#[derive(Debug, Default)]
pub struct Pass {
    /// Who it is.
    pub player: Option<String>,
    /// The only room that it may join.
    pub room: Option<String>,
}

/// Checks a password or token. The error is shown to the client.
pub type Authenticator = Box<dyn Fn(&str) -> Result<Pass, String> + Send + Sync>;

/// A client whose hello is in order.
#[derive(Debug, Clone)]
pub(crate) struct PendingClient {
    pub destination: Destination,
    pub identity: Identity,
    pub credential: String,
    /// The same in each of its hellos.
    pub nonce: Secret,
}

/// A hello from a new run of a game.
#[derive(Debug)]
pub(crate) struct Newcomer {
    pub nonce: Secret,
    pub ticket: Option<Secret>,
    pub schema_version: Version,
    /// How it joins as a new client. With a ticket it need not be able to, as when its token has expired.
    pub join: Result<PendingClient, Reason>,
}

/// A hello that has no answer yet. It may have to wait for a new room's options, or to learn whether an
/// earlier run of its game is still there.
pub(crate) struct Arrival {
    pub connection: Connection,
    pub hello: Newcomer,
    pub since: Seconds,
}

pub(super) fn check(
    hello: &Hello,
    nonce: Secret,
    ticket: Option<Secret>,
    authenticator: &Authenticator,
    schema_version: Result<Version, Reason>,
) -> Result<Newcomer, Reason> {
    let join = authenticate(hello, nonce, authenticator);
    match (schema_version, join) {
        // A stranger learns nothing about the schema.
        (Err(_), Err(reason)) | (Err(reason), Ok(_)) => Err(reason),
        (Ok(schema_version), join) => Ok(Newcomer { nonce, ticket, schema_version, join }),
    }
}

fn authenticate(
    hello: &Hello,
    nonce: Secret,
    authenticator: &Authenticator,
) -> Result<PendingClient, Reason> {
    let denied = |text: String| Reason::new(Cause::Denied, text);
    let pass = authenticator(hello.credential).map_err(denied)?;
    let mut destination = hello.destination.clone();
    if let Destination::Named { room, .. } = &mut destination {
        match pass.room.as_deref() {
            only if room.is_empty() => *room = only.unwrap_or(DEFAULT_ROOM).into(),
            Some(only) if room != only => {
                return Err(denied(format!("the token is for room {only:?}")));
            }
            _ => {}
        }
        check_room_name(room).map_err(|error| denied(error.to_string()))?;
    }
    pass.room
        .as_deref()
        .map(check_room_name)
        .transpose()
        .map_err(|error| denied(error.to_string()))?;
    Ok(PendingClient {
        destination,
        identity: Identity {
            ticket: Some(hash(&nonce)),
            player: pass.player,
            only_room: pass.room,
        },
        credential: hello.credential.to_owned(),
        nonce,
    })
}

/// The version of the schema at which a client can play. A refusal names what differs.
pub(super) fn agree_on_schema(
    hello: &Hello,
    settings: &Settings,
    catalog: &Catalog,
) -> Result<Version, Reason> {
    let (theirs, oldest) = (hello.outline.version(), settings.oldest_schema);
    let text = match catalog.schema.outline().compare(&hello.outline, ["the server", "the client"])
    {
        _ if usize::from(theirs) < oldest => format!(
            "update the game: its schema is of version {theirs}, and this server takes {oldest} or later"
        ),
        Ok(version) => return Ok(version),
        Err(differences) => format!("the schemas do not match: {}", differences.join("; ")),
    };
    Err(Reason::new(Cause::Schema, text))
}
