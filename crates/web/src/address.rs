//! From an invite to what a browser needs for a session.

use std::net::IpAddr;

use panzer_core::Error;
use panzer_invite::{Key, Target, Trust, WebSocketUrl, certificate};

use crate::values::Results;

/// Gives the URL, any WebSocket's, any code, and the hash of each certificate to expect on this `date`, in
/// Unix time. For a code, these are the relay's until that has told the `host_key`.
pub fn resolve(
    invite: &str,
    date: i64,
    host_key: Option<&[u8]>,
    out: &mut Results,
) -> Result<(), Error> {
    let Target { mut place, trust, websocket } = Target::read(invite)?;
    let (key, code) = match trust {
        Trust::Key(key) => (Some(key), None),
        Trust::Authority(_) => (None, None),
        Trust::Code(code) if host_key.is_none() => (Some(Key::of_any_relay()), Some(code.0)),
        Trust::Code(code) => {
            let key = host_key
                .and_then(|key| key.try_into().ok())
                .map(Key)
                .filter(|key| key.pin().code() == code);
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
    out.text(&*format!("https://{place}"));
    out.text(websocket.as_ref().map(WebSocketUrl::as_str));
    out.bytes(code.as_ref().map(|code| &code[..]));
    for hash in key.iter().flat_map(|key| certificate::hashes_around(key, date)) {
        out.bytes(&hash[..]);
    }
    Ok(())
}
