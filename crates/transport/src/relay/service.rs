//! The relay itself.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::time::Duration;

use panzer_core::dropped::DropCounter;
use panzer_core::time::TokenBucket;
use subtle::ConstantTimeEq;

use super::bookings::Bookings;
use super::proof::{Cookies, proven_key};
use super::quotas::{Quotas, RelayStats};
use super::seniority::{Rank, Seniority};
use crate::relay_protocol::fragments::Splitter;
use crate::relay_protocol::message::{Cookie, Message, Token, is_quic};
use crate::socket::Socket;
use crate::throttle::{AddressThrottle, subscriber};
use crate::transport::{LARGEST_DATAGRAM, READ_QUOTA};
use crate::{Code, Key};

/// A host or a player that has been silent for this long is forgotten.
const EXPIRY: Duration = Duration::from_secs(10);
/// A player who writes less often than this gives way to a newcomer when the host is full.
const IDLE: Duration = Duration::from_secs(2);
const SWEEP_PERIOD: Duration = Duration::from_secs(1);

struct Host {
    key: Key,
    code: Code,
    token: Token,
    heard_at: Duration,
    sending: TokenBucket,
    receiving: TokenBucket,
    /// Datagrams over its quota, of which it has not been told.
    unreported_drops: u32,
    splitter: Splitter,
    /// By their addresses as the host is told them.
    players: HashMap<SocketAddr, Player>,
}

struct Player {
    /// As the socket has it, which may be IPv4 in IPv6's form.
    address: SocketAddr,
    heard_at: Duration,
    sending: TokenBucket,
}

/// Forwards datagrams between each host and those who have written to it first.
pub struct Relay {
    socket: Box<dyn Socket>,
    quotas: Quotas,
    cookies: Cookies,
    throttle: AddressThrottle,
    hosts: HashMap<SocketAddr, Host>,
    by_code: HashMap<Code, SocketAddr>,
    seniority: Seniority,
    /// Made when the first browser comes.
    bookings: Option<Bookings>,
    /// The players whose datagrams name no code, each with its host's.
    browsers: HashMap<SocketAddr, Code>,
    now: Duration,
    swept_at: Duration,
    stats: RelayStats,
    dropped: DropCounter,
    buffer: Vec<u8>,
}

impl Relay {
    /// A relay with no hosts yet.
    pub fn new(mut socket: Box<dyn Socket>, quotas: Quotas) -> Self {
        let mut secret = [0; 32];
        socket.random(&mut secret);
        Self {
            quotas,
            cookies: Cookies::new(&secret),
            throttle: AddressThrottle::default(),
            hosts: HashMap::new(),
            by_code: HashMap::new(),
            seniority: Seniority::new(socket.now()),
            bookings: None,
            browsers: HashMap::new(),
            now: Duration::ZERO,
            swept_at: Duration::ZERO,
            stats: RelayStats::default(),
            dropped: DropCounter::default(),
            buffer: Vec::new(),
            socket,
        }
    }

    /// Handles all that has come, within a bound.
    pub fn update(&mut self) {
        self.now = self.socket.now();
        let buffer = &mut [0; LARGEST_DATAGRAM];
        for _ in 0..READ_QUOTA {
            let Some((from, length)) = self.socket.receive(buffer) else { break };
            match Message::read(&buffer[..length]) {
                _ if is_quic(&buffer[..length]) => {
                    self.receive_from_browser(from, &buffer[..length])
                }
                Some(Message::KeepAlive(token)) => self.keep(from, token),
                Some(Message::Leave(token)) => self.remove_host(from, token),
                Some(Message::Register(cookie, key, signed)) => {
                    self.register(from, &cookie, key, signed)
                }
                Some(Message::Visit(code, datagram)) => self.forward_to_host(from, code, datagram),
                Some(Message::Answer(token, to, datagram)) => {
                    self.forward_to_player(from, token, to, datagram)
                }
                _ => {}
            }
        }
        if let Some(bookings) = &mut self.bookings {
            bookings.update(&mut *self.socket, |code| {
                let host = self.by_code.get(&code).and_then(|at| self.hosts.get(at));
                let host = host.ok_or(Message::NoSuchHost)?;
                let has_place = host.players.len() < self.quotas.players_per_host
                    || host.players.values().any(|player| self.now - player.heard_at > IDLE);
                self.stats.players_refused += u64::from(!has_place);
                has_place.then_some(host.key).ok_or(Message::HostIsFull)
            });
            self.stats.throttled_connections += bookings.take_throttled();
        }
        if self.now - self.swept_at >= SWEEP_PERIOD {
            self.sweep();
        }
    }

    /// Blocks for up to `most`, or until a datagram comes.
    pub fn wait(&mut self, most: Duration) {
        self.socket.wait(most);
    }

    /// What it holds, and what it has done.
    pub fn stats(&self) -> RelayStats {
        let players = self.hosts.values().map(|host| host.players.len()).sum();
        RelayStats { hosts: self.hosts.len(), players, ..self.stats }
    }

    fn send(&mut self, to: SocketAddr, message: Message) {
        self.stats.send_errors += u64::from(!self.socket.send(to, message.write(&mut self.buffer)));
    }

    fn keep(&mut self, from: SocketAddr, token: Token) {
        match self.hosts.get_mut(&from).filter(|host| host.token.ct_eq(&token).into()) {
            Some(host) => {
                host.heard_at = self.now;
                let drops = std::mem::take(&mut host.unreported_drops);
                self.send(from, Message::Registered(token));
                if drops > 0 {
                    self.send(from, Message::OverQuota(token, drops));
                }
            }
            None => {
                let rank = if token == Token::default() { Rank::New } else { Rank::Returning };
                self.seniority.note(from, rank, self.now);
                self.send(from, Message::Challenge(self.cookies.make(from, self.now)));
            }
        }
    }

    /// Registers a host. One whose address has changed keeps its code, and one that has restarted
    /// replaces the old entry for its address.
    fn register(&mut self, from: SocketAddr, cookie: &Cookie, key: &[u8; 65], signature: &[u8]) {
        if !self.cookies.is_fresh(cookie, from, self.now) {
            return;
        }
        if !self.throttle.allows(from.ip(), self.now.as_secs_f64()) {
            self.stats.throttled_connections += 1;
            return;
        }
        let Some(key) = proven_key(cookie, key, signature) else { return };
        let code = key.pin().code();
        let former = self.by_code.get(&code).copied().and_then(|address| self.remove(address));
        self.remove(from);
        if !self.make_place_for(from) {
            self.stats.hosts_refused += 1;
            return self.send(from, Message::RelayIsFull);
        }
        let host = former.unwrap_or_else(|| {
            let (mut token, rate) = (Token::default(), self.quotas.bytes_per_s.into());
            self.socket.random(&mut token);
            tracing::info!(address = %from, "a host has come");
            let (sending, receiving) = (TokenBucket::new(rate, rate), TokenBucket::new(rate, rate));
            Host {
                key,
                code,
                token,
                heard_at: self.now,
                sending,
                receiving,
                unreported_drops: 0,
                splitter: Splitter::default(),
                players: HashMap::new(),
            }
        });
        self.send(from, Message::Registered(host.token));
        self.by_code.insert(code, from);
        self.hosts.insert(from, Host { heard_at: self.now, ..host });
        self.stats.hosts_peak = self.stats.hosts_peak.max(self.hosts.len());
    }

    /// Whether the quotas leave a place for a host at this address, if need be that of a junior one.
    fn make_place_for(&mut self, newcomer: SocketAddr) -> bool {
        let is_neighbour = |host: &SocketAddr| subscriber(host.ip()) == subscriber(newcomer.ip());
        let hosts = self.hosts.keys().copied();
        let neighbours = hosts.clone().filter(is_neighbour);
        let junior = if neighbours.clone().count() >= self.quotas.hosts_per_address {
            self.seniority.displaced_by(newcomer, neighbours)
        } else if self.hosts.len() >= self.quotas.hosts {
            self.seniority.displaced_by(newcomer, hosts)
        } else {
            return true;
        };
        junior.and_then(|junior| self.remove(junior)).is_some()
    }

    fn remove_host(&mut self, address: SocketAddr, token: Token) {
        if self.hosts.get(&address).is_some_and(|host| host.token.ct_eq(&token).into()) {
            tracing::info!(%address, "a host has gone");
            self.remove(address);
        }
    }

    fn remove(&mut self, address: SocketAddr) -> Option<Host> {
        self.hosts.remove(&address).inspect(|host| _ = self.by_code.remove(&host.code))
    }

    fn receive_from_browser(&mut self, from: SocketAddr, datagram: &[u8]) {
        let code = self.browsers.get(&from).copied().or_else(|| {
            let socket = &mut *self.socket;
            self.bookings
                .get_or_insert_with(|| Bookings::new(socket))
                .receive(from, datagram, socket)
        });
        let Some(code) = code else { return };
        self.forward_to_host(from, code, datagram);
        if is_player(&self.hosts, self.by_code.get(&code), from) {
            self.browsers.insert(from, code);
        }
    }

    fn forward_to_host(&mut self, from: SocketAddr, code: Code, datagram: &[u8]) {
        let found = self.by_code.get(&code).and_then(|&at| Some((at, self.hosts.get_mut(&at)?)));
        let Some((address, host)) = found else { return self.send(from, Message::NoSuchHost) };
        let (now, name) = (self.now, name_of(from));
        if host.players.len() >= self.quotas.players_per_host && !host.players.contains_key(&name) {
            let idle = host.players.iter().find(|(_, player)| now - player.heard_at > IDLE);
            let Some((&idle, _)) = idle else {
                self.stats.players_refused += 1;
                return self.send(from, Message::HostIsFull);
            };
            host.players.remove(&idle);
        }
        let rate = f64::from(self.quotas.bytes_per_s) / 8.0;
        let newcomer =
            Player { address: from, heard_at: now, sending: TokenBucket::new(rate, rate) };
        let player = host.players.entry(name).or_insert(newcomer);
        player.heard_at = now;
        let token = host.token;
        if !self.stats.charge([&mut player.sending, &mut host.receiving], now, datagram) {
            host.unreported_drops = host.unreported_drops.saturating_add(1);
            return;
        }
        let message = Message::Forward(token, name, datagram).write(&mut self.buffer);
        let is_sent = match host.splitter.split(message) {
            None => self.socket.send(address, message),
            Some(halves) => halves.into_iter().all(|(number, half)| {
                self.socket
                    .send(address, Message::Fragment(token, number, half).write(&mut Vec::new()))
            }),
        };
        self.stats.send_errors += u64::from(!is_sent);
    }

    fn forward_to_player(
        &mut self,
        from: SocketAddr,
        token: Token,
        to: SocketAddr,
        datagram: &[u8],
    ) {
        let Some(host) = self.hosts.get_mut(&from).filter(|host| host.token.ct_eq(&token).into())
        else {
            return self.seniority.note(from, Rank::Playing, self.now);
        };
        let Some(player) = host.players.get(&to) else { return };
        if self.stats.charge([&mut host.sending], self.now, datagram) {
            self.stats.send_errors += u64::from(!self.socket.send(player.address, datagram));
        } else {
            host.unreported_drops = host.unreported_drops.saturating_add(1);
        }
    }

    fn sweep(&mut self) {
        let now = self.now;
        self.swept_at = now;
        for (address, host) in self.hosts.extract_if(|_, host| now - host.heard_at > EXPIRY) {
            tracing::info!(%address, "a host has gone");
            self.by_code.remove(&host.code);
        }
        for host in self.hosts.values_mut() {
            host.players.retain(|_, player| now - player.heard_at <= EXPIRY);
        }
        self.browsers.retain(|&from, code| is_player(&self.hosts, self.by_code.get(code), from));
        if let Some(bookings) = &mut self.bookings {
            bookings.sweep(now);
        }
        self.seniority.sweep(now);
        for (what, total) in self.stats.dropped() {
            self.dropped.set(what, total);
        }
        self.dropped.log(now.as_secs_f64());
    }
}

/// A player's address as its host is told it.
fn name_of(player: SocketAddr) -> SocketAddr {
    SocketAddr::new(player.ip().to_canonical(), player.port())
}

fn is_player(
    hosts: &HashMap<SocketAddr, Host>,
    host: Option<&SocketAddr>,
    from: SocketAddr,
) -> bool {
    host.and_then(|at| hosts.get(at)).is_some_and(|host| host.players.contains_key(&name_of(from)))
}

/// Whether a relay at `address` answers as it would a new host, within two seconds.
pub fn is_answering(socket: &mut dyn Socket, address: SocketAddr) -> bool {
    let buffer = &mut [0; LARGEST_DATAGRAM];
    (0..8).any(|_| {
        socket.send(address, Message::KeepAlive(Token::default()).write(&mut Vec::new()));
        socket.wait(Duration::from_millis(250));
        let answer = socket.receive(buffer).filter(|&(from, _)| from == address);
        answer.is_some_and(|(_, length)| {
            matches!(Message::read(&buffer[..length]), Some(Message::Challenge(_)))
        })
    })
}
