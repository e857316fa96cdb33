//! Signed tokens: JWTs that any backend can issue.

use std::time::Duration;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use panzer_core::checks::check_room_name;
use panzer_core::server::{Doorman, Pass};
use serde::{Deserialize, Serialize};

use crate::Error;

/// HS256 is only as strong as its key, and a captured token can be attacked offline.
const LEAST_SECRET: usize = 32;
/// Seconds by which the issuer's clock may differ from ours.
const LEEWAY: u64 = 2;

#[derive(Clone, Serialize, Deserialize)]
struct Claims {
    sub: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    room: Option<String>,
}

#[derive(Serialize)]
struct Issued {
    #[serde(flatten)]
    claims: Claims,
    exp: u64,
}

/// Signs a token that lets `player` join until `lifetime` is over: any room, or only `room`.
///
/// It is a JWT signed with HS256, whose claims are `sub`, `room` and `exp`, so a backend in any
/// language can issue the same.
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
    check_secret(secret)?;
    room.map(check_room_name).transpose()?;
    let claims = Claims { sub: Some(player.to_owned()), room: room.map(str::to_owned) };
    let exp = jsonwebtoken::get_current_timestamp().saturating_add(lifetime.as_secs());
    EncodingKey::from_secret(secret)
        .and_then(|key| {
            jsonwebtoken::encode(&Header::new(Algorithm::HS256), &Issued { claims, exp }, &key)
        })
        .map_err(|error| Error::Invalid(format!("cannot sign the token: {error}")))
}

pub(crate) fn doorman(secret: &[u8]) -> Result<Doorman, Error> {
    check_secret(secret)?;
    let key =
        DecodingKey::from_secret(secret).map_err(|error| Error::Invalid(error.to_string()))?;
    let mut validation = Validation::new(Algorithm::HS256);
    validation.set_required_spec_claims(&["exp", "sub"]);
    (validation.leeway, validation.validate_nbf) = (LEEWAY, true);
    Ok(Box::new(move |token| match jsonwebtoken::decode::<Claims>(token, &key, &validation) {
        Ok(token) => Ok(Pass { player: token.claims.sub, room: token.claims.room }),
        Err(_) if token.is_empty() => Err("this server needs a token".into()),
        Err(error) => Err(match error.kind() {
            ErrorKind::ExpiredSignature => "the token has expired".into(),
            ErrorKind::ImmatureSignature => "the token is not valid yet".into(),
            ErrorKind::InvalidSignature => "the token was not signed for this server".into(),
            ErrorKind::InvalidAudience => {
                "the token has an `aud` claim, so it is for another service".into()
            }
            ErrorKind::MissingRequiredClaim(claim) => format!("the token has no `{claim}` claim"),
            _ => "the token is not an HS256 JWT with text for `sub` and `room`".into(),
        }),
    }))
}

fn check_secret(secret: &[u8]) -> Result<(), Error> {
    if secret.len() >= LEAST_SECRET {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "a token secret needs at least {LEAST_SECRET} bytes; `openssl rand -hex 32` makes a good one"
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &[u8] = b"0123456789abcdef0123456789abcdef";

    fn refusal(algorithm: Algorithm, secret: &[u8], sub: Option<&str>, exp: u64) -> String {
        let claims = Issued { claims: Claims { sub: sub.map(Into::into), room: None }, exp };
        let token = jsonwebtoken::encode(
            &Header::new(algorithm),
            &claims,
            &EncodingKey::from_secret(secret).unwrap(),
        );
        doorman(SECRET).unwrap()(&token.unwrap()).unwrap_err()
    }

    #[test]
    fn an_issued_token_names_its_player_and_room() {
        let token = issue_token(SECRET, "alice", Some("duel"), Duration::from_secs(600)).unwrap();
        let pass = doorman(SECRET).unwrap()(&token).unwrap();
        assert_eq!((pass.player.as_deref(), pass.room.as_deref()), (Some("alice"), Some("duel")));
    }

    #[test]
    fn each_bad_token_is_refused_with_its_fault() {
        let (far, hs256) = (1 << 40, Algorithm::HS256);
        assert!(refusal(hs256, SECRET, Some("a"), 1000).contains("expired"));
        assert!(refusal(hs256, &[7; 32], Some("a"), far).contains("not signed for"));
        assert!(refusal(hs256, SECRET, None, far).contains("`sub`"));
        assert!(refusal(Algorithm::HS384, &[7; 64], Some("a"), far).contains("HS256"));
        let unsigned = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIiwiZXhwIjo5OTk5OTk5OTk5fQ.";
        assert!(doorman(SECRET).unwrap()(unsigned).is_err());
        assert!(doorman(b"short").is_err());
    }
}
