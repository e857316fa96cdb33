//! Unreliable packets, carried past ENet in ENet's own format.
//!
//! ENet allocates several times for each packet: a fifth of a busy server's time, and more than
//! a client's steady frame may. These packets need nothing of it but their connection's numbers
//! and eight bytes of header, since our protocol does its own sequencing.

use std::net::SocketAddr;

use super::sieve::{VERIFY_CONNECT, header_length};
use crate::batch::Batch;

/// An unsequenced send on channel 1, with no reliable sequence number.
const COMMAND: [u8; 4] = [0x49, 1, 0, 0];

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

#[derive(Debug, Default)]
pub(super) struct Express {
    /// By our slot.
    routes: Vec<Option<Route>>,
    /// Packets, by slot.
    pub received: Batch<usize>,
    /// Whole datagrams.
    pub unsent: Batch<SocketAddr>,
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

    pub fn queue(&mut self, slot: usize, packet: &[u8]) {
        let Some(Some(route @ Route { connected: true, .. })) = self.routes.get_mut(slot) else {
            return;
        };
        route.group = route.group.wrapping_add(1);
        let [end, group, length] =
            [route.their_end, route.group, packet.len() as u16].map(u16::to_be_bytes);
        self.unsent.push(route.address, &[&end, &COMMAND, &group, &length, packet]);
    }

    /// Copies a datagram of ENet's into `buffer` together with a queued packet for the same
    /// connection, if there is one and it fits.
    pub fn join<'a>(
        &mut self,
        to: SocketAddr,
        datagram: &[u8],
        buffer: &'a mut [u8],
    ) -> Option<&'a [u8]> {
        let (end, room) = (end_of(datagram)?, buffer.len().checked_sub(datagram.len())?);
        let goes_along = |address, queued: &[u8]| {
            address == to && end_of(queued) == Some(end) && queued.len() <= room
        };
        let command = &self.unsent.take(goes_along)?.1[2..];
        let joined = &mut buffer[..datagram.len() + command.len()];
        joined[..datagram.len()].copy_from_slice(datagram);
        joined[datagram.len()..].copy_from_slice(command);
        Some(joined)
    }

    fn route(&self, slot: usize) -> Option<&Route> {
        self.routes.get(slot)?.as_ref().filter(|route| route.connected)
    }
}
