//! Unreliable packets, carried past ENet in ENet's own format.
//!
//! ENet allocates several times for each packet: a fifth of a busy server's time, and more than
//! a client's steady frame may. These packets need nothing of it but their connection's numbers
//! and eight bytes of header, since our protocol does its own sequencing.

use std::net::SocketAddr;
use std::ops::Range;

use super::sieve::{VERIFY_CONNECT, header_length};

/// An unsequenced send on channel 1, with no reliable sequence number.
const COMMAND: [u8; 4] = [0x49, 1, 0, 0];
/// With this much received, it should be drained before more is read.
const FULL: usize = 256 << 10;

/// The session and slot numbers at the front of a datagram, which name its receiver's end.
fn end_of(datagram: &[u8]) -> Option<u16> {
    Some(u16::from_be_bytes(*datagram.first_chunk()?) & 0x3fff)
}

fn slot_of(end: u16) -> usize {
    usize::from(end & 0x0fff)
}

/// The client's end and the server's, if this is a server's answer to a connection request.
fn ends_in_answer(datagram: &[u8]) -> Option<(u16, u16)> {
    let &[command, _, _, _, high, low, _, session] =
        datagram.get(header_length(datagram)..)?.first_chunk()?;
    let server_end = u16::from_be_bytes([high, low]) & 0x0fff | u16::from(session & 3) << 12;
    (command & 0x0f == VERIFY_CONNECT).then_some((end_of(datagram)?, server_end))
}

#[derive(Debug, Clone, Copy)]
struct Route {
    address: SocketAddr,
    our_end: u16,
    their_end: u16,
    /// ENet's number for each unsequenced packet, by which a receiver may drop duplicates.
    group: u16,
    connected: bool,
}

/// Packets, each with its slot, in buffers that are reused.
#[derive(Debug, Default)]
struct Batch {
    bytes: Vec<u8>,
    packets: Vec<(usize, Range<usize>)>,
}

impl Batch {
    fn push(&mut self, slot: usize, parts: &[&[u8]]) {
        let start = self.bytes.len();
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.packets.push((slot, start..self.bytes.len()));
    }

    fn drain(&mut self, mut each: impl FnMut(usize, &[u8])) {
        self.packets.drain(..).for_each(|(slot, packet)| each(slot, &self.bytes[packet]));
        self.bytes.clear();
    }
}

#[derive(Debug, Default)]
pub(super) struct Express {
    /// By our slot.
    routes: Vec<Option<Route>>,
    received: Batch,
    /// Whole datagrams.
    unsent: Batch,
}

impl Express {
    /// Learns a connection's numbers from the handshake, on the server as it is sent and on the
    /// client as it is read.
    pub fn overhear(&mut self, address: SocketAddr, datagram: &[u8], at_server: bool) {
        let Some((client_end, server_end)) = ends_in_answer(datagram) else { return };
        let (our_end, their_end) =
            if at_server { (server_end, client_end) } else { (client_end, server_end) };
        let slot = slot_of(our_end);
        self.routes.resize(self.routes.len().max(slot + 1), None);
        if self.route(slot).is_none() {
            self.routes[slot] =
                Some(Route { address, our_end, their_end, group: 0, connected: false });
        }
    }

    pub fn set_connected(&mut self, slot: usize, connected: bool) {
        if let Some(Some(route)) = self.routes.get_mut(slot) {
            route.connected = connected;
        }
    }

    /// The slot of the connection that a datagram belongs to, if it is up.
    pub fn slot_for(&self, from: SocketAddr, datagram: &[u8]) -> Option<usize> {
        let end = end_of(datagram)?;
        self.route(slot_of(end))
            .filter(|route| (route.address, route.our_end) == (from, end))
            .map(|_| slot_of(end))
    }

    pub fn keep(&mut self, slot: usize, packet: &[u8]) {
        self.received.push(slot, &[packet]);
    }

    pub fn is_full(&self) -> bool {
        self.received.bytes.len() >= FULL
    }

    pub fn drain_received(&mut self, each: impl FnMut(usize, &[u8])) {
        self.received.drain(each);
    }

    pub fn queue(&mut self, slot: usize, packet: &[u8]) {
        let Some(Some(route @ Route { connected: true, .. })) = self.routes.get_mut(slot) else {
            return;
        };
        route.group = route.group.wrapping_add(1);
        let [end, group, length] =
            [route.their_end, route.group, packet.len() as u16].map(u16::to_be_bytes);
        self.unsent.push(slot, &[&end, &COMMAND, &group, &length, packet]);
    }

    /// Copies a datagram of ENet's into `buffer` together with a queued packet for the same
    /// connection, if there is one and it fits.
    pub fn join<'a>(
        &mut self,
        to: SocketAddr,
        datagram: &[u8],
        buffer: &'a mut [u8],
    ) -> Option<&'a [u8]> {
        let (end, Batch { bytes, packets }) = (end_of(datagram)?, &self.unsent);
        let same_way = |(slot, packet): &(usize, Range<usize>)| {
            end_of(&bytes[packet.clone()]) == Some(end)
                && self.route(*slot).is_some_and(|route| route.address == to)
        };
        let index = packets.iter().position(same_way)?;
        let command = &bytes[packets[index].1.clone()][2..];
        let joined = buffer.get_mut(..datagram.len() + command.len())?;
        joined[..datagram.len()].copy_from_slice(datagram);
        joined[datagram.len()..].copy_from_slice(command);
        self.unsent.packets.remove(index);
        Some(joined)
    }

    pub fn drain_unsent(&mut self, mut send: impl FnMut(SocketAddr, &[u8])) {
        self.unsent.drain(|slot, datagram| {
            _ = self.routes[slot].inspect(|route| send(route.address, datagram))
        });
    }

    fn route(&self, slot: usize) -> Option<&Route> {
        self.routes.get(slot)?.as_ref().filter(|route| route.connected)
    }
}
