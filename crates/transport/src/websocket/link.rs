//! One open WebSocket.

use std::io::ErrorKind;

use panzer_core::transport::{ConnectionId, Delivery, Incoming, Path, Traffic, exit_packet};
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::{Error, Message, WebSocket};

use super::stream::Stream;
use crate::transport::LARGEST_DATAGRAM;

/// What a WebSocket carries. The overhead is that of IPv4, TCP with timestamps, TLS, a frame and our own byte.
pub const PATH: Path =
    Path { datagram_space: 1120, datagram_overhead: 20 + 32 + 22 + 4 + 1, is_lossless: true };
/// The most that one poll reads of one link, so that it cannot keep us from the others.
const BYTES_A_POLL: usize = 16 << 10;

pub(super) struct Link {
    id: ConnectionId,
    socket: Box<WebSocket<Stream>>,
    /// Whether the system had no room for all that the last flush gave it.
    is_backed_up: bool,
    /// Whether the page's closing of it would mean that the game has ended. An empty packet says that it would not.
    is_closing_final: bool,
}

/// How a read or a flush has ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Done,
    /// It must be tried again.
    Unfinished,
    Over,
}

impl Link {
    pub fn new(id: ConnectionId, socket: Box<WebSocket<Stream>>) -> Self {
        Self { id, socket, is_backed_up: false, is_closing_final: false }
    }

    pub fn read(&mut self, traffic: &mut Traffic, handle: &mut dyn FnMut(Incoming)) -> Outcome {
        self.socket.get_mut().allowance = BYTES_A_POLL;
        loop {
            let message = match self.socket.read() {
                Ok(Message::Binary(message)) => message,
                Ok(Message::Ping(_) | Message::Pong(_)) => continue,
                // A page that is being closed gets no chance to say goodbye.
                Ok(Message::Close(Some(frame)))
                    if frame.code == CloseCode::Away && self.is_closing_final =>
                {
                    handle(Incoming::Packet(self.id, Delivery::Reliable, &exit_packet()));
                    return Outcome::Over;
                }
                Err(error) if would_block(&error) && self.socket.get_ref().allowance == 0 => {
                    return Outcome::Unfinished;
                }
                Err(error) if would_block(&error) => return Outcome::Done,
                _ => return Outcome::Over,
            };
            traffic.datagrams_in += 1;
            traffic.bytes_in += (message.len() + PATH.datagram_overhead) as u64;
            match &message[..] {
                [0, packet @ ..] if packet.len() <= LARGEST_DATAGRAM => {
                    handle(Incoming::Packet(self.id, Delivery::Unreliable, packet))
                }
                [1] => self.is_closing_final = false,
                [1, packet @ ..] => {
                    self.is_closing_final = true;
                    handle(Incoming::Packet(self.id, Delivery::Reliable, packet));
                }
                _ => return Outcome::Over,
            }
        }
    }

    /// An unreliable packet is dropped while earlier ones wait, since a later one will have newer state.
    pub fn send(&mut self, delivery: Delivery, packet: &[u8], traffic: &mut Traffic) -> Outcome {
        let is_reliable = delivery == Delivery::Reliable;
        if self.is_backed_up && !is_reliable {
            traffic.send_errors += 1;
            return Outcome::Unfinished;
        }
        traffic.datagrams_out += 1;
        traffic.bytes_out += (packet.len() + PATH.datagram_overhead) as u64;
        match self.socket.write(Message::binary([&[is_reliable.into()], packet].concat())) {
            Err(error) if !would_block(&error) => Outcome::Over,
            _ => Outcome::Unfinished,
        }
    }

    pub fn flush(&mut self) -> Outcome {
        let flushed = self.socket.flush();
        self.is_backed_up = flushed.is_err();
        match flushed {
            Ok(()) => Outcome::Done,
            Err(error) if would_block(&error) => Outcome::Unfinished,
            Err(_) => Outcome::Over,
        }
    }
}

/// The peer is told once, if the system has room for that.
impl Drop for Link {
    fn drop(&mut self) {
        self.socket.close(None).ok();
    }
}

fn would_block(error: &Error) -> bool {
    matches!(error, Error::Io(error) if error.kind() == ErrorKind::WouldBlock)
}
