//! Repeats the datagram that ends a client's ENet handshake and carries its hello.
//!
//! If it is lost, ENet sends its two halves again on separate timers, and the hello is thrown
//! away whenever it comes first. That takes seconds, which a client that is resuming may not have.

use std::net::SocketAddr;
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(350);
const REPEATS: u32 = 4;

#[derive(Debug, Default)]
pub(super) enum Greeting {
    /// Answered, or not begun.
    #[default]
    Done,
    /// It is the next datagram.
    Next,
    Sent {
        to: SocketAddr,
        datagram: Vec<u8>,
        at: Duration,
        repeats: u32,
    },
}

impl Greeting {
    pub fn note_sent(&mut self, to: SocketAddr, datagram: &[u8], now: impl FnOnce() -> Duration) {
        if matches!(self, Self::Next) {
            *self = Self::Sent { to, datagram: datagram.to_vec(), at: now(), repeats: 0 };
        }
    }

    /// The datagram, if it is time to send it again.
    pub fn due(&mut self, now: Duration) -> Option<(SocketAddr, &[u8])> {
        match self {
            Self::Sent { to, datagram, at, repeats }
                if *repeats < REPEATS && now - *at >= PERIOD =>
            {
                (*at, *repeats) = (now, *repeats + 1);
                Some((*to, datagram))
            }
            _ => None,
        }
    }
}
