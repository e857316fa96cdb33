//! The listening socket and all of its connections.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use mio::net::TcpListener;
use mio::{Events, Interest, Poll, Token};
use panzer_core::transport::{Command, Connection, ConnectionId, Incoming, Traffic};
use socket2::{Domain, Type};

use super::handshake::{Handshake, Progress};
use super::link::{Link, Outcome, PATH};
use super::stream::{Stream, tls_config};
use crate::identity::Identity;
use crate::origins::{LONGEST, Origins};
use crate::socket::Socket;
use crate::throttle::{AddressThrottle, HANDSHAKE_TIMEOUT, HANDSHAKES_A_POLL, MAX_HALF_OPEN};

/// Every connection's id has this index, which none of QUIC's has, and its number as the generation.
const INDEX: u32 = u32::MAX;
const LISTENER: Token = Token(0);

/// What browsers reach first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Front {
    /// This port, with the server's certificate.
    Tls,
    /// A proxy that does the TLS, and names each player in `X-Forwarded-For`.
    Proxy,
    /// This port, from the same machine.
    Loopback,
}

/// The server's end of every WebSocket.
pub struct Host {
    listener: TcpListener,
    poll: Poll,
    events: Events,
    front: Front,
    tls: Option<Arc<rustls::ServerConfig>>,
    origins: Origins,
    slots: usize,
    throttle: AddressThrottle,
    last_number: u32,
    /// By their number, as all below.
    newcomers: BTreeMap<u32, Newcomer>,
    links: BTreeMap<u32, Link>,
    /// Those that may have more to read. The system tells of each only once.
    readable: BTreeSet<u32>,
    unflushed: BTreeSet<u32>,
    /// Those that have failed outside a poll, which has yet to report that.
    failed: Vec<u32>,
    may_accept: bool,
    pub(crate) traffic: Traffic,
    /// Whether newcomers are left waiting.
    pub(crate) is_closed: bool,
}

struct Newcomer {
    handshake: Box<Handshake>,
    address: SocketAddr,
    deadline: Duration,
}

impl Host {
    /// Listens at an address, for up to `slots` connections.
    pub fn bind(
        address: SocketAddr,
        front: Front,
        origins: Origins,
        slots: usize,
    ) -> io::Result<Self> {
        let socket = socket2::Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        if address.is_ipv6() {
            socket.set_only_v6(false)?;
        }
        // A restarted server would otherwise have to wait for its old connections to expire.
        #[cfg(unix)]
        socket.set_reuse_address(true)?;
        socket.bind(&address.into())?;
        socket.listen(2048)?;
        socket.set_nonblocking(true)?;
        let (mut listener, poll) = (TcpListener::from_std(socket.into()), Poll::new()?);
        poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;
        Ok(Self {
            listener,
            poll,
            events: Events::with_capacity(1024),
            front,
            tls: None,
            origins,
            slots,
            throttle: AddressThrottle::default(),
            last_number: 0,
            newcomers: BTreeMap::new(),
            links: BTreeMap::new(),
            readable: BTreeSet::new(),
            unflushed: BTreeSet::new(),
            failed: Vec::new(),
            may_accept: false,
            traffic: Traffic::default(),
            is_closed: false,
        })
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    pub(crate) fn set_identity(&mut self, identity: &Identity) {
        self.tls = (self.front == Front::Tls).then(|| tls_config(identity));
    }

    /// The server's `socket` gives the time, and random bytes.
    pub(crate) fn poll(&mut self, socket: &mut dyn Socket, handle: &mut dyn FnMut(Incoming)) {
        let now = socket.now();
        self.failed.drain(..).for_each(|number| handle(Incoming::Disconnected(id_of(number))));
        self.newcomers.retain(|_, newcomer| now < newcomer.deadline);
        if self.poll.poll(&mut self.events, Some(Duration::ZERO)).is_ok() {
            self.readable.extend(self.events.iter().map(|event| event.token().0 as u32));
            self.may_accept |= self.readable.remove(&(LISTENER.0 as u32));
        }
        self.accept(now);
        for number in std::mem::take(&mut self.readable) {
            if let Some(newcomer) = self.newcomers.remove(&number) {
                self.greet(number, newcomer, socket, handle);
            }
            match self.links.get_mut(&number).map(|link| link.read(&mut self.traffic, handle)) {
                Some(Outcome::Unfinished) => _ = self.readable.insert(number),
                Some(Outcome::Over) => {
                    self.links.remove(&number);
                    handle(Incoming::Disconnected(id_of(number)));
                }
                Some(Outcome::Done) | None => {}
            }
        }
    }

    /// Carries out a command, if it is for one of its connections.
    pub(crate) fn run(&mut self, command: &Command<&[u8]>) -> bool {
        match *command {
            Command::Send(ConnectionId { index: INDEX, generation: number }, delivery, packet) => {
                let outcome = self
                    .links
                    .get_mut(&number)
                    .map(|it| it.send(delivery, packet, &mut self.traffic));
                self.follow(number, outcome);
            }
            Command::HangUp(ConnectionId { index: INDEX, generation: number }) => {
                _ = self.links.remove(&number)
            }
            _ => return false,
        }
        true
    }

    pub(crate) fn flush(&mut self) {
        for number in std::mem::take(&mut self.unflushed) {
            let outcome = self.links.get_mut(&number).map(Link::flush);
            self.follow(number, outcome);
        }
    }

    fn follow(&mut self, number: u32, written: Option<Outcome>) {
        match written {
            Some(Outcome::Unfinished) => _ = self.unflushed.insert(number),
            Some(Outcome::Over) => self.failed.extend(self.links.remove(&number).map(|_| number)),
            Some(Outcome::Done) | None => {}
        }
    }

    /// Those beyond the limits wait in the system's queue.
    fn accept(&mut self, now: Duration) {
        for _ in 0..HANDSHAKES_A_POLL {
            let is_full = self.newcomers.len() >= MAX_HALF_OPEN
                || self.newcomers.len() + self.links.len() >= self.slots;
            if !self.may_accept || self.is_closed || is_full {
                return;
            }
            match self.listener.accept() {
                Ok((tcp, address))
                    if self.is_proxy(address.ip()) || self.allows(address.ip(), now) =>
                {
                    self.traffic.throttled_connections +=
                        u64::from(self.begin(tcp, address, now).is_err());
                }
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.may_accept = false,
                // The process may have run out of descriptors.
                Err(_) => return self.traffic.throttled_connections += 1,
            }
        }
    }

    fn begin(
        &mut self,
        mut tcp: mio::net::TcpStream,
        address: SocketAddr,
        now: Duration,
    ) -> io::Result<()> {
        self.last_number = self.last_number % u32::MAX + 1;
        let token = Token(self.last_number as usize);
        self.poll.registry().register(&mut tcp, token, Interest::READABLE | Interest::WRITABLE)?;
        let stream = Stream::new(tcp, self.tls.clone(), LONGEST)?;
        let handshake = Handshake::new(stream, self.origins.clone()).into();
        let address = SocketAddr::new(address.ip().to_canonical(), address.port());
        self.newcomers.insert(
            self.last_number,
            Newcomer { handshake, address, deadline: now + HANDSHAKE_TIMEOUT },
        );
        self.readable.insert(self.last_number);
        Ok(())
    }

    fn greet(
        &mut self,
        number: u32,
        newcomer: Newcomer,
        socket: &mut dyn Socket,
        handle: &mut dyn FnMut(Incoming),
    ) {
        let Newcomer { handshake, mut address, deadline } = newcomer;
        let (websocket, visitor) = match handshake.advance() {
            Progress::Done(websocket, visitor) => (websocket, visitor),
            Progress::Waiting(handshake) => {
                self.newcomers.insert(number, Newcomer { handshake, address, deadline });
                return;
            }
            Progress::Failed => return,
        };
        let (id, is_proxied) = (id_of(number), self.is_proxy(address.ip()));
        let link = Link::new(id, websocket);
        address.set_ip(visitor.forwarded_for.filter(|_| is_proxied).unwrap_or(address.ip()));
        if !visitor.is_probe && (!is_proxied || self.allows(address.ip(), socket.now())) {
            let mut secret = [0; 16];
            socket.random(&mut secret);
            self.links.insert(number, link);
            handle(Incoming::Connected(Connection {
                id,
                path: PATH,
                address,
                secret,
                is_verified: false,
            }));
        }
    }

    fn allows(&mut self, ip: IpAddr, now: Duration) -> bool {
        let is_allowed = self.throttle.allows(ip, now.as_secs_f64());
        self.traffic.throttled_connections += u64::from(!is_allowed);
        is_allowed
    }

    /// Only a peer on this machine or its private network is believed about whom it speaks for.
    fn is_proxy(&self, ip: IpAddr) -> bool {
        let is_near = match ip.to_canonical() {
            IpAddr::V4(ip) => ip.is_loopback() || ip.is_private(),
            IpAddr::V6(ip) => ip.is_loopback() || ip.is_unique_local(),
        };
        is_near && self.front == Front::Proxy
    }
}

fn id_of(number: u32) -> ConnectionId {
    ConnectionId { index: INDEX, generation: number }
}
