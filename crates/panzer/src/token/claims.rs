//! What a token says, in the forms that backends write it.

use panzer_core::server::Pass;
use serde::Deserialize;
use serde_json::Value;

/// Seconds by which the issuer's clock may differ from ours.
const LEEWAY: f64 = 2.0;
/// As seconds this is the year 33658, and as milliseconds 2001, so no real time is in doubt.
const MIN_MILLISECONDS: f64 = 1e12;
/// Up to here, a float tells each whole number from the next.
const EXACT: f64 = (1u64 << 53) as f64;

/// A claim that is absent is null.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Claims {
    sub: Value,
    room: Value,
    aud: Value,
    exp: Value,
    nbf: Value,
}

/// Judges signed claims at `now`, in seconds since 1970. The error is shown to the client.
pub(super) fn judge(json: &[u8], audience: Option<&str>, now: f64) -> Result<Pass, String> {
    let Claims { sub, room, aud, exp, nbf } = serde_json::from_slice(json)
        .map_err(|_| "the token's claims are not a JSON object that has each name once")?;
    let expiry = time("exp", &exp)?.ok_or("the token has no `exp` claim")?;
    let player = name("sub", &sub)?.ok_or("the token has no `sub` claim")?;
    if expiry + LEEWAY < now {
        return Err("the token has expired".into());
    }
    if time("nbf", &nbf)?.is_some_and(|start| start - LEEWAY > now) {
        return Err("the token is not valid yet".into());
    }
    check_audience(&aud, audience)?;
    Ok(Pass { player: Some(player), room: name("room", &room)? })
}

/// Seconds since 1970, from a number or its text, in seconds or any thousandth part of them.
fn time(claim: &str, value: &Value) -> Result<Option<f64>, String> {
    let number = match value {
        Value::Null => return Ok(None),
        Value::String(text) => text.trim().parse().ok(),
        other => other.as_f64(),
    };
    let mut time = number
        .filter(|number| number.is_finite())
        .ok_or_else(|| format!("the token's `{claim}` must be a number of seconds since 1970"))?;
    while time >= MIN_MILLISECONDS {
        time /= 1000.0;
    }
    Ok(Some(time))
}

/// Text, or the digits of an id. A number that may have been rounded could be someone else's.
fn name(claim: &str, value: &Value) -> Result<Option<String>, String> {
    match (value, value.as_f64()) {
        (Value::Null, _) => Ok(None),
        (Value::String(text), _) => Ok(Some(text.clone())),
        _ if value.is_i64() || value.is_u64() => Ok(Some(value.to_string())),
        (_, Some(id)) if id.fract() == 0.0 && id.abs() < EXACT => Ok(Some(id.to_string())),
        _ => Err(format!("the token's `{claim}` must be text, or a whole number of 64 bits")),
    }
}

fn check_audience(aud: &Value, ours: Option<&str>) -> Result<(), String> {
    let mut named = Vec::new();
    for entry in aud.as_array().map_or(std::slice::from_ref(aud), Vec::as_slice) {
        named.extend(name("aud", entry)?.filter(|name| !name.is_empty()));
    }
    Err(match ours {
        None if named.is_empty() => return Ok(()),
        Some(ours) if named.iter().any(|name| name == ours) => return Ok(()),
        None => "the token has an `aud` claim, and this server has no `token_audience` to match it",
        Some(_) if named.is_empty() => "the token has no `aud` claim, and this server needs one",
        Some(_) => "the token's `aud` claim is for another service",
    }
    .into())
}
