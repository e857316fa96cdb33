//! Signed tokens: JWTs that any backend can issue.

mod claims;
mod envelope;
#[cfg(test)]
mod tests;

use std::time::{Duration, UNIX_EPOCH};

use panzer_core::checks::{check_range, check_room_name};
use panzer_core::limits::MAX_CREDENTIAL;
use panzer_core::server::Authenticator;
use serde::Serialize;

use self::envelope::Key;
use crate::Error;

/// The longest audience, in bytes.
const MAX_AUDIENCE: usize = 256;
/// The end of the year 9999. A much later `exp` would be read as milliseconds.
const LATEST_EXPIRY: u64 = 253_402_300_799;

#[derive(Serialize)]
struct Issued<'a> {
    sub: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    room: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    aud: Option<&'a str>,
    exp: u64,
}

/// Signs a token that lets `player` join until `lifetime` is over: any room, or only `room`.
///
/// It is a JWT signed with HS256, whose claims are `sub`, `room` and `exp`, so a backend in any
/// language can issue the same. It has no `aud`, so it is for a server with no
/// [`token_audience`](crate::ServerConfig::token_audience). One that would be longer than a client
/// can present, 4,096 bytes, is an error.
///
/// ```
/// # use std::time::Duration;
/// let secret = b"thirty-two bytes or more, and random";
/// let token = panzer::issue_token(secret, "alice", Some("duel"), Duration::from_secs(60))?;
/// let config = panzer::ClientConfig::default().token(token);
/// # Ok::<(), panzer::Error>(())
/// ```
pub fn issue_token(
    secret: &[u8],
    player: &str,
    room: Option<&str>,
    lifetime: Duration,
) -> Result<String, Error> {
    issue_token_for(None, secret, player, room, lifetime)
}

/// [`issue_token`], with `audience` as its `aud`.
pub fn issue_token_for(
    audience: Option<&str>,
    secret: &[u8],
    player: &str,
    room: Option<&str>,
    lifetime: Duration,
) -> Result<String, Error> {
    let key = Key::new(secret)?;
    room.map(check_room_name).transpose()?;
    audience.map(check_audience).transpose()?;
    let exp = now().saturating_add(lifetime.as_secs()).min(LATEST_EXPIRY);
    let claims = Issued { sub: player, room, aud: audience, exp };
    let token = key.sign(&serde_json::to_string(&claims).expect("text and a number make JSON"));
    if token.len() > MAX_CREDENTIAL {
        return Err(Error::Invalid(format!(
            "the token would take {} bytes, and the limit is {MAX_CREDENTIAL}: shorten the player's name",
            token.len()
        )));
    }
    Ok(token)
}

pub(crate) fn authenticator(
    secret: &[u8],
    audience: Option<String>,
) -> Result<Authenticator, Error> {
    let key = Key::new(secret)?;
    audience.as_deref().map(check_audience).transpose()?;
    Ok(Box::new(move |given| {
        // It may have come straight from a file or an HTTP header.
        let given = given.trim_start_matches('\u{FEFF}').trim();
        match given.strip_prefix("Bearer ").unwrap_or(given) {
            "" => Err("this server needs a token".into()),
            token => claims::judge(&key.open(token)?, audience.as_deref(), now() as f64),
        }
    }))
}

fn check_audience(audience: &str) -> Result<(), Error> {
    check_range("the token audience's length", audience.len(), 1..=MAX_AUDIENCE)
}

/// Whole seconds since 1970.
fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
