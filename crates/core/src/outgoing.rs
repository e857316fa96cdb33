//! What a state machine asks of its transport.

use std::ops::Range;

/// How a packet travels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    /// Once and in order, for as long as the connection lasts.
    Reliable,
    /// At most once, in any order, and never in fragments.
    Unreliable,
}

/// One request to the transport, about one peer. A client's only peer is number 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Command<Bytes> {
    /// Send a packet.
    Send(Delivery, Bytes),
    /// Drop any connection to the server and make a new one.
    Dial,
    /// Close the connection now, telling the other end once.
    HangUp,
}

/// Commands in order, in buffers that are reused.
#[derive(Debug, Default)]
pub struct Outgoing {
    bytes: Vec<u8>,
    commands: Vec<(usize, Command<Range<usize>>)>,
}

impl Outgoing {
    /// Hands each command, with its peer, to `run`, and forgets them.
    pub fn drain(&mut self, mut run: impl FnMut(usize, Command<&[u8]>)) {
        for (peer, command) in self.commands.drain(..) {
            let command = match command {
                Command::Send(delivery, range) => Command::Send(delivery, &self.bytes[range]),
                Command::Dial => Command::Dial,
                Command::HangUp => Command::HangUp,
            };
            run(peer, command);
        }
        self.bytes.clear();
    }

    /// Queues the packet that `write` appends, and returns its length.
    pub(crate) fn send(
        &mut self,
        peer: usize,
        delivery: Delivery,
        write: impl FnOnce(&mut Vec<u8>),
    ) -> usize {
        let start = self.bytes.len();
        write(&mut self.bytes);
        self.commands.push((peer, Command::Send(delivery, start..self.bytes.len())));
        self.bytes.len() - start
    }

    pub(crate) fn dial(&mut self) {
        self.commands.push((0, Command::Dial));
    }

    pub(crate) fn hang_up(&mut self, peer: usize) {
        self.commands.push((peer, Command::HangUp));
    }
}
