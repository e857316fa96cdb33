//! The text with which a game that has restarted is the same client again.
//!
//! Version 1 is `panzer-ticket.1.SECRET.SERVER`. The secret is the nonce of the client's first hello, as 32
//! hexadecimal digits.

use std::fmt;

use crate::Error;
use crate::wire::control::Secret;

const PREFIX: &str = "panzer-ticket.";
const VERSION: &str = "1";
const MAX_BYTES: usize = 1024;
/// The server's name in a ticket that was got at a bare address. Such a one is never sent.
pub(super) const UNVERIFIED: &str = "-";

#[derive(Clone, PartialEq)]
pub(super) struct Ticket {
    pub secret: Secret,
    pub server_name: String,
}

impl Ticket {
    /// `None` for an empty text. No error repeats the text, which may be a secret.
    pub fn read(text: &str) -> Result<Option<Self>, Error> {
        let text = text.trim_matches(|it: char| it.is_whitespace() || it == '\u{feff}');
        if text.is_empty() {
            return Ok(None);
        }
        let damaged = || {
            Error::Invalid(
                "the ticket is damaged, or is not one that `ticket` gave: leave it out".into(),
            )
        };
        let rest = text.strip_prefix(PREFIX).filter(|_| text.len() <= MAX_BYTES);
        let (version, rest) = rest.and_then(|it| it.split_once('.')).ok_or_else(damaged)?;
        if version != VERSION {
            let version: u16 = version.parse().map_err(|_| damaged())?;
            return Err(Error::Invalid(format!(
                "the ticket is of version {version}, and this release reads version {VERSION}"
            )));
        }
        let (digits, server_name) =
            rest.split_once('.').filter(|(digits, _)| digits.len() == 32).ok_or_else(damaged)?;
        let secret = u128::from_str_radix(digits, 16).map_err(|_| damaged())?.to_be_bytes();
        Ok(Some(Self { secret, server_name: server_name.into() }))
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{PREFIX}{VERSION}.{:032x}.{}",
            u128::from_be_bytes(self.secret),
            self.server_name
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every release must read this.
    const VERSION_1: &str = "panzer-ticket.1.000102030405060708090a0b0c0d0e0f.game.example.com";

    #[test]
    fn version_1_reads_the_same_however_it_was_saved() {
        for saved in
            [VERSION_1.into(), format!("\u{feff}{VERSION_1}\r\n"), format!(" {VERSION_1}\n\n")]
        {
            let ticket = Ticket::read(&saved).unwrap().unwrap();
            assert_eq!(ticket.secret, std::array::from_fn(|index| index as u8));
            assert_eq!(ticket.to_string(), VERSION_1);
        }
        assert!(Ticket::read("\n").unwrap().is_none());
    }

    #[test]
    fn a_damaged_or_newer_one_is_refused_without_being_repeated() {
        let newer = VERSION_1.replace(".1.", ".2.");
        for (text, fault) in
            [(&VERSION_1[..40], "damaged"), (&VERSION_1[1..], "damaged"), (&newer, "version 2")]
        {
            let error = Ticket::read(text).err().unwrap().to_string();
            assert!(error.contains(fault) && !error.contains("0102"), "{error}");
        }
    }

    proptest::proptest! {
        #[test]
        fn any_ticket_comes_back_and_no_text_panics(secret: [u8; 16], name in "[a-z.]{0,9}", end: String) {
            let ticket = Ticket { secret, server_name: name };
            assert!(Ticket::read(&ticket.to_string()).unwrap() == Some(ticket));
            Ticket::read(&format!("{PREFIX}1.{end}")).ok();
        }
    }
}
