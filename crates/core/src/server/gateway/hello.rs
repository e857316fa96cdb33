//! Authentication: checks a hello's credential, room and schema.

use crate::checks::check_room_name;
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
    /// The only room that its token opens.
    pub only_room: Option<String>,
    pub player: Option<String>,
    pub credential: String,
    /// The same in each of its hellos.
    pub nonce: Secret,
}

/// A hello from a new run of a game.
#[derive(Debug)]
pub(crate) struct Newcomer {
    pub nonce: Secret,
    pub ticket: Option<Secret>,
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
    catalog: &Catalog,
) -> Result<Newcomer, Reason> {
    let join = authenticate(hello, nonce, authenticator);
    match (compare_schemas(catalog, &hello.kinds), join) {
        // A stranger learns nothing about the schema.
        (Err(_), Err(reason)) | (Err(reason), Ok(_)) => Err(reason),
        (Ok(()), join) => Ok(Newcomer { nonce, ticket, join }),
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
        only_room: pass.room,
        player: pass.player,
        credential: hello.credential.to_owned(),
        nonce,
    })
}

/// Names the first struct on which a client and the server disagree.
fn compare_schemas(catalog: &Catalog, theirs: &[(&str, u64)]) -> Result<(), Reason> {
    let ours: Vec<(&str, u64)> =
        catalog.defs().map(|def| (def.name.as_str(), def.fingerprint)).collect();
    if ours == theirs {
        return Ok(());
    }
    let has = |kinds: &[(&str, u64)], name: &str| kinds.iter().any(|kind| kind.0 == name);
    let difference = match ours.iter().find(|kind| !theirs.contains(kind)) {
        Some((name, _)) if has(theirs, name) => format!("struct `{name}` differs"),
        Some((name, _)) => format!("the client has no `{name}`"),
        None => match theirs.iter().find(|kind| !has(&ours, kind.0)) {
            Some((name, _)) => format!("the server has no `{name}`"),
            None => "the client lists its structs out of order".to_owned(),
        },
    };
    Err(Reason::new(Cause::Schema, format!("the schemas do not match: {difference}")))
}
