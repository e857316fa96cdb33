//! Resends the first datagrams of a connection.
//!
//! QUIC doubles its wait after each loss in a handshake, so that on a poor link one join in fifty
//! would take over five seconds. The other end ignores duplicates.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::SendDatagram;

const PERIOD: Duration = Duration::from_millis(250);
const MAX_TIMES: u8 = 8;
const MAX_DATAGRAMS: usize = 6;

#[derive(Default)]
pub(super) struct HandshakeResends {
    datagrams: VecDeque<(SocketAddr, Vec<u8>)>,
    times: u8,
    pub due_at: Option<Instant>,
}

impl HandshakeResends {
    pub fn note_sent(&mut self, to: SocketAddr, datagram: &[u8], now: Instant) {
        if self.times < MAX_TIMES {
            // A peer that has moved may not be where it says, and gets only what QUIC allows it.
            if self.datagrams.back().is_some_and(|last| last.0 != to) {
                return self.end();
            }
            self.datagrams.drain(..self.datagrams.len().saturating_sub(MAX_DATAGRAMS - 1));
            self.datagrams.push_back((to, datagram.into()));
            self.due_at = Some(now + PERIOD);
        }
    }

    pub fn play_if_due(&mut self, now: Instant, wire: SendDatagram) {
        if self.due_at.is_some_and(|due| due <= now) {
            self.datagrams.iter().for_each(|(to, datagram)| wire(*to, datagram));
            (self.times, self.due_at) = (self.times + 1, Some(now + PERIOD));
            if self.times == MAX_TIMES {
                self.end();
            }
        }
    }

    pub fn end(&mut self) {
        *self = Self { times: MAX_TIMES, ..Self::default() };
    }
}
