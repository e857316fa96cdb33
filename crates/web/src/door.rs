//! From an invite to what a browser needs for a session.

use std::net::IpAddr;

use panzer_core::Error;
use panzer_invite::{Key, Target, Trust, certificate};
use serde_json::json;

use crate::Outcome;

/// Its URL, and the hashes of the certificates to expect on this `date`, in Unix time. For a code
/// these are the relay's, and come with the code to ask it, until it has `told` the host's key.
pub fn open(invite: &str, date: i64, told: &[u8]) -> Outcome {
    let Target { mut place, trust } = Target::read(invite)?;
    let (key, code) = match trust {
        Trust::Key(key) => (Some(key), None),
        Trust::Authority(_) => (None, None),
        Trust::Code(code) if told.is_empty() => (Some(Key::of_any_relay()), Some(code.0)),
        Trust::Code(code) => {
            let key = told.try_into().ok().map(Key).filter(|key| key.pin().code() == code);
            let wrong = || {
                Error::Invalid("the host's key does not match the code: ask for a new code".into())
            };
            (Some(key.ok_or_else(wrong)?), None)
        }
        Trust::Unverified | Trust::Pin(_) => {
            let rule =
                "a browser needs the server's invite, which starts with panzer://, or its code";
            return Err(Error::Invalid(format!(
                "{:?} is a bare address, and {rule}",
                invite.trim()
            )));
        }
    };
    if place.host.parse().is_ok_and(|ip: IpAddr| ip.is_unspecified()) {
        place.host = "localhost".into();
    }
    let hashes = key.iter().flat_map(|key| certificate::hashes_around(key, date));
    Ok(
        json!({ "url": format!("https://{place}"), "hashes": hashes.collect::<Vec<_>>(), "code": code }),
    )
}
