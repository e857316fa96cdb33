//! Invites and codes: an address, with whom to expect there.

use std::net::IpAddr;

use panzer_core::Error;

use crate::address::{DEFAULT_PORT, DEFAULT_RELAY_PORT, HostPort};
use crate::key::{Code, Key, Pin};
use crate::websocket_url::WebSocketUrl;

const SCHEME: &str = "panzer://";
const VERSION: &str = "1";
/// The most bytes of an address, an invite or a code.
const LONGEST: usize = 1024;

/// Whom a client expects at the other end of its connection.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Trust {
    /// Whoever answers at a bare address.
    #[default]
    Unverified,
    /// The holder of this key.
    Key(Key),
    /// The holder of a key with this hash. It has no text, being for a server's own bots.
    Pin(Pin),
    /// The holder of a key with this code, behind a relay.
    Code(Code),
    /// The holder of an authority's certificate for this name.
    Authority(String),
}

impl Trust {
    /// One name for the server, however it is reached. `None` if it could be anyone.
    pub fn server_name(&self) -> Option<String> {
        match self {
            Self::Unverified => None,
            Self::Key(key) => Some(key.pin().code().to_string()),
            Self::Pin(pin) => Some(pin.code().to_string()),
            Self::Code(code) => Some(code.to_string()),
            Self::Authority(name) => Some(name.to_ascii_lowercase()),
        }
    }
}

/// Where a client is to connect, and how.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    /// The server, or its relay.
    pub place: HostPort,
    /// Whom to expect there.
    pub trust: Trust,
    /// Where a browser goes if it cannot use UDP.
    pub websocket: Option<WebSocketUrl>,
}

impl Target {
    /// Reads an address, an invite or a code, as people paste them: words before or after do no harm.
    pub fn read(text: &str) -> Result<Self, Error> {
        if text.len() > LONGEST {
            return Err(Error::Invalid(format!(
                "an address or invite has at most {LONGEST} bytes"
            )));
        }
        let tidy = tidy(text);
        let invite = tidy.to_ascii_lowercase().find(SCHEME).map(|at| &tidy[at + SCHEME.len()..]);
        let rest = invite.unwrap_or(&tidy);
        match (rest.split_once('#'), rest.split_once('@'), invite) {
            (Some((place, seal)), ..) => {
                let (place, websocket) = (place.trim_end_matches('/'), read_websocket(seal)?);
                if websocket.is_some() && seal.starts_with(&format!("{VERSION}..")) {
                    return Ok(Self { websocket, ..read_certified(place)? });
                }
                let trust = Trust::Key(read_seal(seal)?);
                Ok(Self { place: HostPort::read(place, DEFAULT_PORT)?, trust, websocket })
            }
            (None, Some((code, relay)), _) => read_code(code, relay),
            (None, None, Some(place)) => read_certified(place.trim_end_matches('/')),
            _ if tidy.contains("://") => Err(Error::Invalid(format!(
                "{:?} is not an address or an invite, which starts with {SCHEME}",
                text.trim()
            ))),
            _ => Ok(Self {
                place: HostPort::read(text, DEFAULT_PORT)?,
                trust: Trust::Unverified,
                websocket: None,
            }),
        }
    }

    /// The name by which a browser knows the server, and to which it binds its tickets. Anyone can put a
    /// WebSocket of their own into an invite with another's key, so that is part of the name.
    pub fn server_name_for_browsers(&self) -> Option<String> {
        let websocket = self.websocket.as_ref().map(|url| format!("+{}", url.as_str()));
        Some(self.trust.server_name()? + &websocket.unwrap_or_default())
    }

    /// Whether `text` is an invite or a code exactly as a server writes it, and nothing else.
    pub fn is_invite_or_code(text: &str) -> bool {
        Self::read(text).is_ok_and(|it| it.trust != Trust::Unverified && it.to_string() == text)
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let place = &self.place;
        let websocket = self
            .websocket
            .as_ref()
            .map(|url| format!(".{}", url.to_invite_part()))
            .unwrap_or_default();
        match &self.trust {
            Trust::Unverified | Trust::Pin(_) => write!(f, "{place}"),
            Trust::Key(key) => write!(f, "{SCHEME}{place}#{VERSION}.{key}{websocket}"),
            Trust::Code(code) => write!(f, "{code}@{place}"),
            Trust::Authority(_) if websocket.is_empty() => write!(f, "{SCHEME}{place}"),
            Trust::Authority(_) => write!(f, "{SCHEME}{place}#{VERSION}.{websocket}"),
        }
    }
}

/// Leaves out what chats, mail and editors put in and around a link.
fn tidy(text: &str) -> String {
    let is_unseen = |it: char| matches!(it, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{feff}');
    let seen: String = text.chars().filter(|&it| !it.is_whitespace() && !is_unseen(it)).collect();
    seen.trim_matches(|it| "\"'`<>()“”‘’.,;!".contains(it)).to_owned()
}

fn cut_short(what: &str, detail: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the {what} is cut short: {detail}. Copy all of it again"))
}

/// What follows the `#`. Later releases may add parts, each after a dot.
fn read_seal(seal: &str) -> Result<Key, Error> {
    let mut parts = seal.split('.');
    let (version, key) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    if version != VERSION && version.parse::<u16>().is_ok() {
        return Err(Error::Invalid(format!(
            "the invite is of version {version}, and this game reads version {VERSION}: update it"
        )));
    }
    if VERSION.starts_with(version) && key.len() < Key::LETTERS {
        let detail = format!("its key has {} of {} letters", key.len(), Key::LETTERS);
        return Err(cut_short("invite", detail));
    }
    key.get(..Key::LETTERS).and_then(Key::read).filter(|_| version == VERSION).ok_or_else(|| {
        Error::Invalid("the invite is damaged after its #. Copy it again, with nothing else".into())
    })
}

/// The part after the key, which is empty in the invite of a server with a certificate.
fn read_websocket(seal: &str) -> Result<Option<WebSocketUrl>, Error> {
    let Some(part) = seal.split('.').nth(2).filter(|it| WebSocketUrl::is_invite_part(it)) else {
        return Ok(None);
    };
    let cut = || cut_short("invite", "the address of its WebSocket is not whole");
    WebSocketUrl::from_invite_part(part).map(Some).ok_or_else(cut)
}

fn read_code(code: &str, relay: &str) -> Result<Target, Error> {
    let code = code.replace('-', "");
    if code.len() < Code::LETTERS {
        let detail = format!("it has {} of {} letters before its @", code.len(), Code::LETTERS);
        return Err(cut_short("code", detail));
    }
    let code = code.get(code.len() - Code::LETTERS..).and_then(Code::read).ok_or_else(|| {
        Error::Invalid(format!("{code:?} is not a code, which has ten letters and digits"))
    })?;
    let place =
        HostPort::read(up_to_port(relay), DEFAULT_RELAY_PORT).ok().filter(HostPort::is_whole);
    let place = place.ok_or_else(|| cut_short("code", "a relay's address must follow its @"))?;
    Ok(Target { place, trust: Trust::Code(code), websocket: None })
}

/// Leaves out whatever follows a port's digits.
fn up_to_port(text: &str) -> &str {
    let host_end = text.find(']').unwrap_or(0);
    let Some(port) = text[host_end..].find(':').map(|at| host_end + at + 1) else { return text };
    &text[..text[port..].find(|it: char| !it.is_ascii_digit()).map_or(text.len(), |at| port + at)]
}

/// An invite with no `#` is whole only if it has a name that an authority could certify.
fn read_certified(place: &str) -> Result<Target, Error> {
    let is_name = |it: &HostPort| it.is_whole() && it.host.parse::<IpAddr>().is_err();
    let place = HostPort::read(place, DEFAULT_PORT).ok().filter(is_name);
    let place = place.ok_or_else(|| cut_short("invite", "its # and key are missing"))?;
    Ok(Target { trust: Trust::Authority(place.host.clone()), place, websocket: None })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Version 1, which every release must read.
    const INVITE: &str = "panzer://192.0.2.7:2809#1.DCBX3WQ15H14FY5WWVJP7920Y9VG6ZC15QNK787MM4WMBP4RRAB4ZRT2WBZ1MZWVHVKYPJKW1YF1CAYE6DBPPCAYSV5VCG386YZN3X8";
    const CODE: &str = "WERC8GMRZG@relay.example:2811";

    #[test]
    fn each_form_reads_as_it_is_written() {
        for text in [INVITE, CODE, "panzer://game.example:2809", "[::1]:7", "WERC8GMRZG@[::1]:7"] {
            assert_eq!(Target::read(text).unwrap().to_string(), text);
        }
        assert_eq!(Target::read(INVITE).unwrap().trust, Trust::Key(Key::of_any_relay()));
        assert_eq!(Target::read(CODE).unwrap().trust, Trust::Code(Pin::of(b"").code()));
    }

    #[test]
    fn an_invite_or_a_code_survives_being_pasted() {
        for whole in [INVITE, CODE] {
            let (start, end) = whole.split_at(17);
            for pasted in [
                format!("  {whole}\r\n"),
                format!("\u{feff}{start}\n  {end}"),
                format!("<{start}\u{200b}{end}>."),
                format!("Join me at: {whole} thanks: Zoë"),
                format!("`{}`", whole.to_lowercase()),
            ] {
                assert_eq!(Target::read(&pasted).unwrap().to_string(), whole, "{pasted:?}");
            }
        }
        assert_eq!(Target::read("WERC8-GMRZG@relay.example").unwrap().to_string(), CODE);
        assert_eq!(Target::read(&format!("{INVITE}.LATER")).unwrap().to_string(), INVITE);
        assert_eq!(Target::read(&INVITE[SCHEME.len()..]).unwrap().to_string(), INVITE);
    }

    #[test]
    fn one_that_is_cut_short_says_so_and_never_means_a_bare_address() {
        let invites = (SCHEME.len()..INVITE.len()).map(|length| &INVITE[..length]);
        for cut in invites.chain([&CODE[1..], &CODE[..11], "WERC8GMRZG@192.0.2"]) {
            let error = Target::read(cut).unwrap_err().to_string();
            assert!(error.contains("cut short"), "{cut}: {error}");
        }
    }

    #[test]
    fn an_invite_carries_a_websocket_whole_or_says_that_it_is_cut_short() {
        let websocket = WebSocketUrl::read("wss://game.example/Play").ok();
        for plain in [INVITE, "panzer://game.example:2809"] {
            let without = Target::read(plain).unwrap();
            let target = Target { websocket: websocket.clone(), ..without.clone() };
            let whole = target.to_string();
            for pasted in [whole.to_lowercase(), format!("Join: {whole} thanks. Zoë")] {
                assert_eq!(Target::read(&pasted).unwrap(), target);
            }
            assert!(
                Target::read(&whole[..whole.len() - 1])
                    .unwrap_err()
                    .to_string()
                    .contains("cut short")
            );
            assert_ne!(target.server_name_for_browsers(), without.server_name_for_browsers());
        }
        assert_eq!(Target::read(&format!("{INVITE}. Welcome!")).unwrap().to_string(), INVITE);
    }

    #[test]
    fn other_faults_are_named() {
        for (text, fault) in [
            (INVITE.replace("#1.", "#2."), "version 2"),
            (INVITE.replace("DCBX", "DCB?"), "damaged"),
            (CODE.replace("WERC", "WEéC"), "not a code"),
            (INVITE.repeat(20), "at most 1024"),
        ] {
            let error = Target::read(&text).unwrap_err().to_string();
            assert!(error.contains(fault), "{text}: {error}");
        }
    }
}
