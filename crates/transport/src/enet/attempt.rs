//! Telling the answer to a client's present attempt to connect from answers to its earlier ones.
//!
//! ENet gives up an attempt that gets the wrong answer. The next attempt would then get the answer
//! to that one, and so on for ever.

use super::sieve::{VERIFY_CONNECT, header_length};

const CONNECT: u8 = 2;
/// Where both commands have the random number that names an attempt.
const ID_AT: usize = 40;

#[derive(Debug, Default)]
pub(super) struct Attempt(Option<[u8; 4]>);

impl Attempt {
    pub fn note_sent(&mut self, datagram: &[u8]) {
        self.0 = id_in(datagram, CONNECT).or(self.0);
    }

    pub fn is_stray(&self, datagram: &[u8]) -> bool {
        id_in(datagram, VERIFY_CONNECT).is_some_and(|id| Some(id) != self.0)
    }
}

fn id_in(datagram: &[u8], command: u8) -> Option<[u8; 4]> {
    let first = datagram
        .get(header_length(datagram)..)
        .filter(|it| it.first().is_some_and(|it| it & 0x0f == command))?;
    first.get(ID_AT..)?.first_chunk().copied()
}
