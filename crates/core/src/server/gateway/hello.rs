//! Authentication: checks a hello's credential, room and schema.

use crate::checks::check_room_name;
use crate::wire::catalog::Catalog;
use crate::wire::control::{Hello, Secret};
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
pub type Authenticator = Box<dyn Fn(&str) -> Result<Pass, String> + Send>;

/// A client whose hello is in order.
#[derive(Debug, Clone)]
pub(crate) struct PendingClient {
    pub room: String,
    /// The only room that its token opens.
    pub only_room: Option<String>,
    pub player: Option<String>,
    pub credential: String,
    /// The same in each of its hellos.
    pub nonce: Secret,
}

pub(super) fn check(
    hello: &Hello,
    nonce: Secret,
    authenticator: &Authenticator,
    catalog: &Catalog,
) -> Result<PendingClient, Reason> {
    let denied = |text: String| Reason::new(Cause::Denied, text);
    let pass = authenticator(hello.credential).map_err(denied)?;
    let room = match (pass.room.as_deref(), hello.room) {
        (Some(only), asked) if asked.is_empty() || asked == only => only,
        (Some(only), _) => return Err(denied(format!("the token is for room {only:?}"))),
        (None, "") => DEFAULT_ROOM,
        (None, asked) => asked,
    };
    check_room_name(room).map_err(|error| denied(error.to_string()))?;
    compare_schemas(catalog, &hello.kinds)?;
    Ok(PendingClient {
        room: room.to_owned(),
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
