//! One connection with no socket, for fuzzing.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};

use panzer_core::transport::{ConnectionId, Incoming, Traffic};

use super::handshake::{Handshake, Progress};
use super::link::{Link, Outcome};
use super::stream::Stream;
use crate::origins::{LONGEST, Origins};

/// Reads what a browser has sent, as a host would. Returns whether it was let in to play.
pub fn replay(
    request: &[u8],
    frames: &[u8],
    origins: Origins,
    handle: &mut dyn FnMut(Incoming),
) -> bool {
    let peer = Peer([request, frames].map(|bytes| bytes.to_vec().into()).into());
    let handshake = Handshake::new(Stream::over(Box::new(peer), LONGEST), origins);
    let Progress::Done(socket, visitor) = handshake.advance() else { return false };
    let mut link = Link::new(ConnectionId { index: 0, generation: 0 }, socket);
    while !visitor.is_probe && link.read(&mut Traffic::default(), handle) == Outcome::Unfinished {}
    !visitor.is_probe
}

/// It sends each part of its bytes once it has been answered, and then falls silent.
struct Peer(VecDeque<VecDeque<u8>>);

impl Read for Peer {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let part = self.0.front_mut().filter(|part| !part.is_empty());
        part.ok_or(ErrorKind::WouldBlock)?.read(buffer)
    }
}

impl Write for Peer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.pop_front_if(|part| part.is_empty());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
