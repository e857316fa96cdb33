//! An in-memory network on virtual time. The same seed gives the same bytes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::bottleneck::Bottleneck;
use super::contract::Socket;
use panzer_core::emulation::{LinkDirection, LinkProfile};

/// Datagrams that a socket holds before it drops the newest, like a kernel's buffer.
const SOCKET_BUFFER: usize = 16_384;
/// The most that a client's clock gains or loses.
const MAX_DRIFT: f64 = 100e-6;

/// When it is due, a serial number to break ties, its sender, and its bytes.
type InFlight = Reverse<(Duration, u64, SocketAddr, Vec<u8>)>;

/// A machine: its link to the network, its clock and its socket's queue.
#[derive(Default)]
struct Node {
    address: Option<SocketAddr>,
    /// `None` is no delay and no loss, as for the server.
    link: Option<LinkProfile>,
    up: LinkDirection,
    down: LinkDirection,
    cut_up: bool,
    cut_down: bool,
    unroutable: bool,
    duplication: f64,
    /// Datagrams to it are held until the next multiple of this.
    clump: Duration,
    downlink: Option<Bottleneck>,
    clock_offset: Duration,
    /// For how long its clock has stood still.
    slept: Duration,
    drift: f64,
    inbox: BinaryHeap<InFlight>,
    largest_received: usize,
}

struct Shared {
    now: Duration,
    rng: fastrand::Rng,
    nodes: BTreeMap<usize, Node>,
    routes: BTreeMap<SocketAddr, usize>,
    last_address: u32,
    sent: u64,
    digest: u64,
}

impl Shared {
    fn node(&mut self, id: usize) -> &mut Node {
        self.nodes.entry(id).or_default()
    }

    /// Gives a node an address that has never been used, from the range kept for benchmarks.
    fn readdress(&mut self, id: usize) -> SocketAddr {
        self.last_address += 1;
        let ip = Ipv4Addr::from_bits(
            Ipv4Addr::new(198, 18, 0, 0).to_bits() + self.last_address % (1 << 17),
        );
        let address = SocketAddr::from((ip, 2809 + (self.last_address >> 17) as u16));
        self.route(id, address);
        address
    }

    fn route(&mut self, id: usize, address: SocketAddr) {
        if let Some(old) = self.node(id).address.replace(address) {
            self.routes.remove(&old);
        }
        self.routes.insert(address, id);
    }

    fn transmit(&mut self, from: usize, to: usize, datagram: &[u8]) -> Option<()> {
        let cross =
            |link: &Option<LinkProfile>, direction: &mut LinkDirection, at, rng: &mut _| match link
            {
                Some(link) => direction.arrival(link, at, rng),
                None => Some(at),
            };
        let sender = self.nodes.get_mut(&from).filter(|sender| !sender.cut_up)?;
        let (address, midway) =
            (sender.address?, cross(&sender.link, &mut sender.up, self.now, &mut self.rng)?);
        let receiver = self
            .nodes
            .get_mut(&to)
            .filter(|node| !node.cut_down && node.inbox.len() < SOCKET_BUFFER)?;
        let midway = match &mut receiver.downlink {
            Some(downlink) => downlink.pass(self.now, datagram.len())? + (midway - self.now),
            None => midway,
        };
        let mut due = cross(&receiver.link, &mut receiver.down, midway, &mut self.rng)?;
        if !receiver.clump.is_zero() {
            due = receiver.clump * due.div_duration_f64(receiver.clump).ceil() as u32;
        }
        self.sent += 1;
        receiver.largest_received = receiver.largest_received.max(datagram.len());
        receiver.inbox.push(Reverse((due, self.sent, address, datagram.to_vec())));
        Some(())
    }
}

/// The network and its clock. Clones share it.
#[derive(Clone)]
pub struct Network(Arc<Mutex<Shared>>);

impl Network {
    /// An empty network at time 0.
    pub fn new(seed: u64) -> Self {
        let (now, rng) = (Duration::ZERO, fastrand::Rng::with_seed(seed));
        let (nodes, routes) = Default::default();
        Self(Arc::new(Mutex::new(Shared {
            now,
            rng,
            nodes,
            routes,
            last_address: 0,
            sent: 0,
            digest: 0,
        })))
    }

    /// The true time.
    pub fn now(&self) -> Duration {
        self.lock().now
    }

    /// Moves the true time forward to `time`.
    pub fn advance_to(&self, time: Duration) {
        let mut shared = self.lock();
        shared.now = shared.now.max(time);
    }

    /// A hash of the time and length of every datagram sent so far. Their bytes are encrypted, with
    /// keys that no seed decides.
    pub fn digest(&self) -> u64 {
        self.lock().digest
    }

    /// A new machine. One with a link also has a clock with its own offset and drift; one without
    /// keeps the true time.
    pub fn socket(&self, link: Option<LinkProfile>) -> (VirtualSocket, Line) {
        let mut shared = self.lock();
        let id = shared.last_address as usize;
        shared.readdress(id);
        if link.is_some() {
            let clock_offset = Duration::from_secs_f64(1000.0 * shared.rng.f64());
            let drift = MAX_DRIFT * (2.0 * shared.rng.f64() - 1.0);
            let node = shared.node(id);
            (node.link, node.clock_offset, node.drift) = (link, clock_offset, drift);
        }
        let line = Line { network: self.clone(), id };
        (VirtualSocket(line.clone()), line)
    }

    /// A server's machine at a chosen address, with a clock that starts now. Port 0 takes any.
    pub fn listen(&self, mut address: SocketAddr) -> io::Result<(VirtualSocket, Line)> {
        let (socket, line) = self.socket(None);
        let mut shared = self.lock();
        let any = (address.port() == 0).then_some(49_152..=u16::MAX);
        let mut ports = any.unwrap_or(address.port()..=address.port());
        let is_free = |&port: &u16| !shared.routes.contains_key(&(address.ip(), port).into());
        let Some(port) = ports.find(is_free) else {
            drop(shared);
            return Err(io::Error::new(
                io::ErrorKind::AddrInUse,
                format!("{address} is in use on this network"),
            ));
        };
        address.set_port(port);
        shared.route(line.id, address);
        shared.node(line.id).slept = shared.now;
        Ok((socket, line))
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A handle by which a test controls one machine's connection to the network.
#[derive(Clone)]
pub struct Line {
    network: Network,
    id: usize,
}

impl Line {
    /// The machine's address, while its socket lives.
    pub fn address(&self) -> SocketAddr {
        self.with(|node| node.address).unwrap_or((Ipv4Addr::UNSPECIFIED, 0).into())
    }

    /// Whether any machine has this address.
    pub fn reaches(&self, address: SocketAddr) -> bool {
        self.network.lock().routes.contains_key(&address)
    }

    /// Changes its delay, jitter and loss.
    pub fn set_link(&self, link: LinkProfile) {
        self.with(|node| node.link = Some(link));
    }

    /// Loses everything that it sends, everything sent to it, both or neither.
    pub fn cut(&self, up: bool, down: bool) {
        self.with(|node| (node.cut_up, node.cut_down) = (up, down));
    }

    /// Makes every send to it fail with an error.
    pub fn make_unroutable(&self) {
        self.with(|node| node.unroutable = true);
    }

    /// Sends this share of datagrams twice, each way.
    pub fn duplicate(&self, share: f64) {
        self.with(|node| node.duplication = share);
    }

    /// Delivers its datagrams in clumps, this far apart.
    pub fn clump(&self, period: Duration) {
        self.with(|node| node.clump = period);
    }

    /// Limits what it receives, behind a router that queues for this long and then drops.
    pub fn limit_downlink(&self, bytes_per_s: f64, queue: Duration) {
        self.with(|node| node.downlink = Some(Bottleneck::new(bytes_per_s, queue)));
    }

    /// The bytes that have been sent to its limited downlink, and those that got through.
    pub fn downlink_bytes(&self) -> [usize; 2] {
        self.with(|node| node.downlink.as_ref().map_or([0; 2], |downlink| downlink.counts))
    }

    /// Puts its clock back by the time for which it has just been unused, as after a suspend.
    pub fn sleep_clock(&self, slept: Duration) {
        self.with(|node| node.slept += slept);
    }

    /// Moves it to a new address, as a NAT or a change of network does.
    pub fn change_address(&self) {
        self.network.lock().readdress(self.id);
    }

    /// The largest datagram that has been sent to it.
    pub fn largest_received(&self) -> usize {
        self.with(|node| node.largest_received)
    }

    fn with<T>(&self, action: impl FnOnce(&mut Node) -> T) -> T {
        action(self.network.lock().node(self.id))
    }
}

/// A machine's socket.
pub struct VirtualSocket(Line);

impl Socket for VirtualSocket {
    fn now(&self) -> Duration {
        let mut shared = self.0.network.lock();
        let (now, node) = (shared.now, shared.node(self.0.id));
        let elapsed = Duration::from_nanos((now.as_nanos() as f64 * (1.0 + node.drift)) as u64);
        (node.clock_offset + elapsed).saturating_sub(node.slept)
    }

    fn send(&mut self, to: SocketAddr, datagram: &[u8]) -> bool {
        let (mut shared, from) = (self.0.network.lock(), self.0.id);
        let facts = [shared.now.as_nanos() as u64, datagram.len() as u64];
        shared.digest =
            facts.iter().fold(shared.digest, |digest, fact| digest.wrapping_mul(1_000_003) ^ fact);
        let Some(&to) = shared.routes.get(&to) else { return true };
        if shared.node(to).unroutable {
            return false;
        }
        shared.transmit(from, to, datagram);
        let duplication = shared.node(from).duplication.max(shared.node(to).duplication);
        if duplication > 0.0 && shared.rng.f64() < duplication {
            shared.transmit(from, to, datagram);
        }
        true
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)> {
        let mut shared = self.0.network.lock();
        let (now, inbox) = (shared.now, &mut shared.node(self.0.id).inbox);
        inbox.peek().filter(|next| next.0.0 <= now)?;
        let Reverse((_, _, from, datagram)) = inbox.pop()?;
        let length = datagram.len().min(buffer.len());
        buffer[..length].copy_from_slice(&datagram[..length]);
        Some((from, length))
    }

    fn random(&mut self, bytes: &mut [u8]) {
        self.0.network.lock().rng.fill(bytes);
    }

    fn wait(&mut self, _most: Duration) -> bool {
        false
    }
}

impl Drop for VirtualSocket {
    fn drop(&mut self) {
        let mut shared = self.0.network.lock();
        if let Some(address) = shared.nodes.remove(&self.0.id).and_then(|node| node.address) {
            shared.routes.remove(&address);
        }
    }
}
