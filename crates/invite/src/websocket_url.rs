//! Where a browser that cannot use UDP reaches a server.

use std::net::IpAddr;

use base32::Alphabet::Crockford;
use panzer_core::Error;

use crate::address::HostPort;

/// How its part of an invite starts. The rest is its length in a byte and its text, in base 32.
const MARK: &str = "WS";
const LONGEST: usize = 200;

/// A `wss://` URL, or a `ws://` one on loopback.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WebSocketUrl(String);

impl WebSocketUrl {
    /// Checks a URL.
    pub fn read(text: &str) -> Result<Self, Error> {
        let refusal =
            |rule: &str| Error::Invalid(format!("the WebSocket's URL {rule}, not {text:?}"));
        let malformed = || refusal("must be like wss://game.example.com/play");
        let (scheme, rest) = text.trim().split_once("://").ok_or_else(malformed)?;
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "-._~:/[]".contains(it);
        let place = HostPort::read(rest.split('/').next().unwrap_or_default(), 443)
            .map_err(|_| malformed())?;
        let is_loopback = place.host == "localhost"
            || place.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        match scheme.to_ascii_lowercase().as_str() {
            _ if text.len() > LONGEST => Err(refusal(&format!("has at most {LONGEST} bytes"))),
            _ if !rest.chars().all(is_plain) || rest.starts_with([':', '/']) => Err(malformed()),
            "ws" if !is_loopback => {
                Err(refusal("must start with wss://, unless it is on loopback"))
            }
            scheme @ ("ws" | "wss") => Ok(Self(format!("{scheme}://{rest}"))),
            _ => Err(malformed()),
        }
    }

    /// Its text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it has TLS.
    pub fn is_secure(&self) -> bool {
        self.0.starts_with("wss:")
    }

    pub(crate) fn to_invite_part(&self) -> String {
        format!(
            "{MARK}{}",
            base32::encode(Crockford, &[&[self.0.len() as u8], self.0.as_bytes()].concat())
        )
    }

    /// Whether a part of an invite is one of these, or the start of one.
    pub(crate) fn is_invite_part(part: &str) -> bool {
        part.get(..MARK.len()).is_some_and(|start| start.eq_ignore_ascii_case(MARK))
    }

    /// `None` if it is cut short or damaged. Whatever follows it is ignored.
    pub(crate) fn from_invite_part(part: &str) -> Option<Self> {
        let letters = part.get(MARK.len()..)?;
        let length = usize::from(*base32::decode(Crockford, letters.get(..8)?)?.first()?);
        let bytes = base32::decode(Crockford, letters.get(..(8 * (1 + length)).div_ceil(5))?)?;
        Self::read(str::from_utf8(&bytes[1..]).ok()?).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_may_go_without_tls() {
        for good in [
            "wss://game.example/play",
            " WSS://[2001:db8::1]:8443\n",
            "ws://127.0.0.1:7",
            "ws://localhost",
        ] {
            assert_eq!(
                WebSocketUrl::read(good).unwrap().as_str(),
                good.trim().replace("WSS", "wss")
            );
        }
        for bad in [
            "ws://game.example",
            "ws://localhost@game.example",
            "https://a.example",
            "a.example",
            "wss://",
            "wss://a/?b",
        ] {
            assert!(WebSocketUrl::read(bad).unwrap_err().to_string().contains(bad));
        }
    }
}
