//! All that the state machines know of a transport: what it tells them, and what they ask of it.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::ops::Range;
use std::time::Duration;

use crate::Reason;
use crate::wire::control::Control;

/// One connection. A transport never gives the same id to another, so a stale one names nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub struct ConnectionId {
    pub index: u32,
    /// Tells apart the connections that have had this index.
    pub generation: u32,
}

/// What a connection can carry, and at what cost, in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Path {
    /// Our share of the largest datagram. The schema's limits count on 1,120 or more.
    pub datagram_space: usize,
    /// The headers below ours on a datagram with an unreliable packet, down to IP's.
    pub datagram_overhead: usize,
    /// Whether all that is sent arrives, in order, as over TCP. A redundant copy would then only wait behind the first.
    pub is_lossless: bool,
}

/// A connection that has just been made.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs)]
pub struct Connection {
    pub id: ConnectionId,
    pub path: Path,
    pub address: SocketAddr,
    /// Bytes that nobody else can guess.
    pub secret: [u8; 16],
    /// Whether the handshake checked who the other end is. Only a client with an invite or a code can.
    pub is_verified: bool,
}

/// How a packet travels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    /// Once and in order, for as long as the connection lasts.
    Reliable,
    /// At most once, in any order, and never in fragments.
    Unreliable,
}

/// What a transport reports.
#[derive(Debug, Clone, Copy)]
pub enum Incoming<'a> {
    /// A connection is up.
    Connected(Connection),
    /// A connection, or the attempt to dial one, has ended from the other side.
    Disconnected(ConnectionId),
    /// A packet has come.
    Packet(ConnectionId, Delivery, &'a [u8]),
}

/// One request to a transport.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Command<Bytes> {
    /// Send a packet.
    Send(ConnectionId, Delivery, Bytes),
    /// Close a connection now, telling the other end once.
    HangUp(ConnectionId),
    /// Drop any connection to the server and make a new one.
    Dial,
    /// Hang up on the server, or stop dialling it.
    Quit,
}

/// One end of any number of connections, each of which carries reliable and unreliable packets.
/// Only [`wait`](Self::wait) blocks.
pub trait Transport: Send {
    /// Its socket's time.
    fn now(&self) -> Duration;
    /// Reports all that has come, within a bound, and resends what is overdue.
    fn poll(&mut self, handle: &mut dyn FnMut(Incoming));
    /// Why a client should stop dialling, once a poll has found a reason.
    fn failure(&mut self) -> Option<Reason> {
        None
    }
    /// Queues a command. One for a connection that has gone does nothing.
    fn run(&mut self, command: Command<&[u8]>);
    /// Sends what has been queued, in as few datagrams as it fits.
    fn flush(&mut self);

    /// Like [`Self::flush`], without pacing, for a transport that is about to be dropped.
    fn flush_all(&mut self) {
        self.flush();
    }

    /// Sleeps until a datagram comes, for at most this long. Returns false if it cannot sleep.
    fn wait(&mut self, _most: Duration) -> bool {
        false
    }
    /// What has passed through its socket.
    fn traffic(&self) -> Traffic {
        Traffic::default()
    }
}

/// What has passed through a socket. Bytes include 28 a datagram for UDP and IP.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Traffic {
    pub datagrams_in: u64,
    pub datagrams_out: u64,
    pub bytes_in: u64,
    pub bytes_out: u64,
    pub send_errors: u64,
    pub throttled_connections: u64,
    pub dropped_by_relay: u64,
}

/// The reliable packet with which a client says that its game has ended.
pub fn exit_packet() -> Vec<u8> {
    let mut packet = Vec::new();
    Control::Exit.write(&mut packet);
    packet
}

/// Commands in order, in buffers that are reused.
#[derive(Debug, Default)]
pub struct Outgoing {
    bytes: Vec<u8>,
    commands: Vec<Command<Range<usize>>>,
}

impl Outgoing {
    /// Hands each command to `run`, and forgets them.
    pub fn drain(&mut self, mut run: impl FnMut(Command<&[u8]>)) {
        for command in self.commands.drain(..) {
            run(match command {
                Command::Send(to, delivery, range) => {
                    Command::Send(to, delivery, &self.bytes[range])
                }
                Command::HangUp(connection) => Command::HangUp(connection),
                Command::Dial => Command::Dial,
                Command::Quit => Command::Quit,
            });
        }
        self.bytes.clear();
    }

    /// Queues the packet that `write` appends, and returns its length.
    pub(crate) fn send(
        &mut self,
        to: ConnectionId,
        delivery: Delivery,
        write: impl FnOnce(&mut Vec<u8>),
    ) -> usize {
        let start = self.bytes.len();
        write(&mut self.bytes);
        self.commands.push(Command::Send(to, delivery, start..self.bytes.len()));
        self.bytes.len() - start
    }

    pub(crate) fn send_control(&mut self, to: ConnectionId, control: &Control) {
        self.send(to, Delivery::Reliable, |packet| control.write(packet));
    }

    pub(crate) fn hang_up(&mut self, connection: ConnectionId) {
        self.commands.push(Command::HangUp(connection));
    }

    pub(crate) fn dial(&mut self) {
        self.commands.push(Command::Dial);
    }

    pub(crate) fn quit(&mut self) {
        self.commands.push(Command::Quit);
    }
}

/// What counts as one address for a limit: an IPv4 address, or an IPv6 /64.
pub fn subscriber(ip: IpAddr) -> IpAddr {
    match ip.to_canonical() {
        IpAddr::V6(ip) if !ip.is_loopback() => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        ip => ip,
    }
}
