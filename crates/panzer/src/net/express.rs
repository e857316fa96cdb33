//! A client's unreliable packets, carried past ENet in ENet's own format.
//!
//! ENet allocates several times for each packet, and a steady frame must not allocate. These
//! packets need nothing of it but eight bytes of header, since our protocol numbers them itself.

use std::net::SocketAddr;
use std::ops::Range;

/// An unsequenced send on channel 1, with no reliable sequence number.
const COMMAND: [u8; 4] = [0x49, 1, 0, 0];

/// The session and peer numbers at the front of a datagram, which name its connection.
fn connection_of(datagram: &[u8]) -> Option<u16> {
    Some(u16::from_be_bytes(*datagram.first_chunk()?) & 0x3fff)
}

#[derive(Debug)]
pub(super) struct Express {
    pub server: SocketAddr,
    /// The connection named by the last datagram that ENet read.
    last_read: Option<u16>,
    /// While connected, what the server's datagrams name, and what ours do once ENet has shown it.
    incoming: Option<u16>,
    outgoing: Option<u16>,
    /// ENet's number for each unsequenced packet, by which the server drops duplicates.
    group: u16,
    received: Vec<u8>,
    packets: Vec<Range<usize>>,
}

impl Express {
    pub fn new(server: SocketAddr) -> Self {
        let (last_read, incoming, outgoing, received, packets) = Default::default();
        Self { server, last_read, incoming, outgoing, group: 0, received, packets }
    }

    /// ENet's connection has begun, with the datagram that it read last, or has ended.
    pub fn set_connected(&mut self, connected: bool) {
        (self.incoming, self.outgoing, self.group) =
            (self.last_read.filter(|_| connected), None, 0);
    }

    /// Whether ENet must send something before we can.
    pub fn needs_example(&self) -> bool {
        self.incoming.is_some() && self.outgoing.is_none()
    }

    pub fn note_sent(&mut self, datagram: &[u8]) {
        if self.needs_example() {
            self.outgoing = connection_of(datagram);
        }
    }

    /// Notes a datagram on its way to ENet, and returns whether it is of our connection.
    pub fn note_read(&mut self, from: SocketAddr, datagram: &[u8]) -> bool {
        self.last_read = connection_of(datagram);
        from == self.server && self.incoming.is_some() && self.last_read == self.incoming
    }

    pub fn keep(&mut self, packet: &[u8]) {
        self.packets.push(self.received.len()..self.received.len() + packet.len());
        self.received.extend_from_slice(packet);
    }

    pub fn drain(&mut self, mut handle: impl FnMut(&[u8])) {
        self.packets.drain(..).for_each(|packet| handle(&self.received[packet]));
        self.received.clear();
    }

    /// Writes a packet's datagram into `buffer`, if there is a connection and room.
    pub fn wrap<'a>(&mut self, packet: &[u8], buffer: &'a mut [u8]) -> Option<&'a [u8]> {
        self.group = self.group.wrapping_add(1);
        let [connection, group, length] =
            [self.outgoing?, self.group, packet.len() as u16].map(u16::to_be_bytes);
        let mut end = 0;
        for part in [&connection[..], &COMMAND, &group, &length, packet] {
            buffer.get_mut(end..end + part.len())?.copy_from_slice(part);
            end += part.len();
        }
        Some(&buffer[..end])
    }
}
