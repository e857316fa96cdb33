//! Why a client is not, or is no longer, in a server.

use std::fmt;

use crate::limits::MAX_REASON;

/// The kind of a [`Reason`], for programs to act on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// A cause that this version does not know.
    Other,
    /// The client chose to leave.
    Left,
    /// The other end fell silent and did not come back.
    TimedOut,
    /// The server's name did not resolve, or nothing answered there.
    Unreachable,
    /// The two ends speak different versions of the protocol.
    Version,
    /// The two ends have different schemas.
    Schema,
    /// The password or token was refused, or the rules denied the join or the change of room.
    Denied,
    /// The server or the room has no place left.
    Full,
    /// The server's rules removed the client.
    Kicked,
    /// The server is stopping.
    Shutdown,
    /// A stated limit was passed.
    Limit,
    /// The other end sent something that the protocol does not allow.
    Protocol,
    /// The client is going to another room of the same server.
    Moved,
    /// The server is not the one that the invite or code names, or a password or token would have
    /// gone to a server that neither names.
    Identity,
    /// The same player has come back in another run of the game.
    Replaced,
}

/// In the order of their numbers on the wire.
const CAUSES: [(Cause, &str); 15] = [
    (Cause::Other, "other"),
    (Cause::Left, "left"),
    (Cause::TimedOut, "timed_out"),
    (Cause::Unreachable, "unreachable"),
    (Cause::Version, "version"),
    (Cause::Schema, "schema"),
    (Cause::Denied, "denied"),
    (Cause::Full, "full"),
    (Cause::Kicked, "kicked"),
    (Cause::Shutdown, "shutdown"),
    (Cause::Limit, "limit"),
    (Cause::Protocol, "protocol"),
    (Cause::Moved, "moved"),
    (Cause::Identity, "identity"),
    (Cause::Replaced, "replaced"),
];

impl Cause {
    /// Its name in Lua, C, logs and metrics, such as `"timed_out"`.
    pub fn name(self) -> &'static str {
        CAUSES[self as usize].1
    }

    pub(crate) fn from_wire(code: u8) -> Self {
        CAUSES.get(usize::from(code)).map_or(Self::Other, |&(cause, _)| cause)
    }
}

/// Why a client was refused or disconnected. It displays as a line that a player can be shown.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reason {
    cause: Cause,
    text: String,
}

impl Reason {
    pub(crate) fn left() -> Self {
        Self::new(Cause::Left, "left the server")
    }

    /// The text may come from a stranger, so it is cut short and kept to one line.
    #[doc(hidden)]
    pub fn new(cause: Cause, text: impl AsRef<str>) -> Self {
        let text = text.as_ref();
        let text = text[..text.floor_char_boundary(MAX_REASON)].replace(char::is_control, " ");
        Self { cause, text }
    }

    /// Its kind.
    pub fn cause(&self) -> Cause {
        self.cause
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl std::error::Error for Reason {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cause_survives_the_wire() {
        for (cause, _) in CAUSES {
            assert_eq!(Cause::from_wire(cause as u8), cause);
        }
        assert_eq!(Cause::from_wire(200), Cause::Other);
    }

    #[test]
    fn a_strangers_text_becomes_one_short_line() {
        let text = Reason::new(Cause::Other, format!("a\n\x1b{}", "é".repeat(999))).to_string();
        assert!(text.starts_with("a  é") && text.len() <= MAX_REASON);
    }
}
