//! A player's side of a relay.

use std::time::Duration;

use panzer_core::{Cause, Reason};

use super::message::{Message, is_quic};
use crate::Code;

/// A relay that has restarted knows no host for a second or so, so a refusal must last this long.
const TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) struct Visit {
    code: Code,
    refused_since: Option<Duration>,
    /// Once the host has answered, only the client's timeout ends the trying.
    has_met_host: bool,
    buffer: Vec<u8>,
}

impl Visit {
    pub fn new(code: Code) -> Self {
        Self { code, refused_since: None, has_met_host: false, buffer: Vec::new() }
    }

    pub fn wrap(&mut self, datagram: &[u8]) -> &[u8] {
        Message::Visit(self.code, datagram).write(&mut self.buffer)
    }

    /// Notes a datagram from the relay, and returns why to give up, if it is time to.
    pub fn receive(&mut self, datagram: &[u8], now: Duration) -> Option<Reason> {
        self.has_met_host |= is_quic(datagram);
        let (cause, text) = match Message::read(datagram).filter(|_| !self.has_met_host)? {
            Message::NoSuchHost => (
                Cause::Unreachable,
                "the relay has no host with this code: is it mistyped, or has the game ended?",
            ),
            Message::HostIsFull => (Cause::Full, "the relay takes no more players for this host"),
            _ => return None,
        };
        (now - *self.refused_since.get_or_insert(now) >= TIMEOUT).then(|| Reason::new(cause, text))
    }
}
