//! Replies from the local address that a peer sent to.
//!
//! By default, a socket on the wildcard address replies from whichever address the route prefers. A
//! peer that sent to another would drop that reply.

use std::collections::HashMap;
use std::io::{self, IoSliceMut};
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use quinn_udp::{RecvMeta, Transmit, UdpSocketState};

/// The system may hand over several of one peer's datagrams at once, up to this much.
const LARGEST_READ: usize = 64 << 10;
/// A peer is forgotten once this many others, or up to twice as many, have written since.
const PEERS: usize = 1 << 15;
/// After this long a silence, the route chooses again, since this machine's address may have changed.
const MAX_AGE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) struct Wildcard {
    state: UdpSocketState,
    /// Where and when each peer last wrote: the newer generation, then the older.
    written_to: [HashMap<SocketAddr, (IpAddr, Instant)>; 2],
    read: Vec<u8>,
    meta: RecvMeta,
    /// How much of what was read has been handed on.
    taken: usize,
}

impl Wildcard {
    pub fn new(socket: &UdpSocket) -> io::Result<Self> {
        let (state, read) = (UdpSocketState::new(socket.into())?, vec![0; LARGEST_READ]);
        Ok(Self {
            state,
            written_to: Default::default(),
            read,
            meta: RecvMeta::default(),
            taken: 0,
        })
    }

    pub fn send(
        &self,
        socket: &UdpSocket,
        destination: SocketAddr,
        contents: &[u8],
    ) -> io::Result<()> {
        let written_to = self.written_to.iter().find_map(|peers| peers.get(&destination));
        let src_ip = written_to.filter(|(_, at)| at.elapsed() < MAX_AGE).map(|&(ours, _)| ours);
        let transmit = Transmit { destination, ecn: None, contents, segment_size: None, src_ip };
        self.state.try_send(socket.into(), &transmit)
    }

    pub fn receive(
        &mut self,
        socket: &UdpSocket,
        buffer: &mut [u8],
    ) -> io::Result<(usize, SocketAddr)> {
        if self.taken >= self.meta.len {
            let into = &mut [IoSliceMut::new(&mut self.read)];
            self.state.recv(socket.into(), into, std::slice::from_mut(&mut self.meta))?;
            self.taken = 0;
            self.remember();
        }
        let end = self.meta.len.min(self.taken + self.meta.stride.max(1));
        let datagram = &self.read[std::mem::replace(&mut self.taken, end)..end];
        let length = datagram.len().min(buffer.len());
        buffer[..length].copy_from_slice(&datagram[..length]);
        Ok((length, self.meta.addr))
    }

    fn remember(&mut self) {
        let [newer, older] = &mut self.written_to;
        if newer.len() == PEERS {
            *older = std::mem::take(newer);
        }
        newer.extend(self.meta.dst_ip.map(|ours| (self.meta.addr, (ours, Instant::now()))));
    }
}
