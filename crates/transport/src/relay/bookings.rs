//! How a browser gets through a relay, although it cannot put a code ahead of its datagrams.
//!
//! It first opens a session with the relay itself, names the code, and is told the host's key. That
//! books its IP address: while the session lasts, that address's new connections go to the host.
//! Neighbours who want another host wait their turn. One whose connection is sent to the wrong place
//! finds the wrong key there, and tries again.

use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use panzer_core::transport::{Command, ConnectionId, Delivery, Incoming};

use crate::identity::Identity;
use crate::relay_protocol::message::Message;
use crate::socket::Socket;
use crate::throttle::subscriber;
use crate::{Code, Key, quic};

/// The most sessions with the relay itself.
const MAX_CALLS: usize = 512;
/// The most addresses that it remembers to be talking to it.
const MAX_CALLERS: usize = 8192;
/// How long a session may wait for its answer, and then how long its booking lasts.
const TIMEOUT: Duration = Duration::from_secs(4);

/// A session with the relay itself.
struct Call {
    from: IpAddr,
    until: Duration,
    code: Option<Code>,
    is_answered: bool,
}

pub(super) struct Bookings {
    quic: quic::Host,
    /// With when each last wrote.
    callers: HashMap<SocketAddr, Duration>,
    calls: Calls,
}

#[derive(Default)]
struct Calls {
    open: BTreeMap<ConnectionId, Call>,
    /// The code that each address has booked, and how many of its calls have.
    bookings: HashMap<IpAddr, (Code, usize)>,
}

impl Calls {
    fn receive(&mut self, incoming: Incoming, now: Duration) {
        match incoming {
            Incoming::Connected(it) => {
                let from = subscriber(it.address.ip());
                self.open.insert(
                    it.id,
                    Call { from, until: now + TIMEOUT, code: None, is_answered: false },
                );
            }
            Incoming::Packet(id, _, packet) => {
                if let Some(call) = self.open.get_mut(&id).filter(|call| !call.is_answered) {
                    call.code = call.code.or(packet.try_into().ok().map(Code));
                }
            }
            Incoming::Disconnected(id) => self.end(id),
        }
    }

    fn end(&mut self, id: ConnectionId) {
        if let Some(Call { from, code: Some(_), is_answered: true, .. }) = self.open.remove(&id)
            && let Some((_, count)) = self.bookings.get_mut(&from)
        {
            *count -= 1;
            (*count == 0).then(|| self.bookings.remove(&from));
        }
    }
}

impl Bookings {
    pub fn new(socket: &mut dyn Socket) -> Self {
        let quic =
            quic::Host::new(&Identity::of_any_relay(), Default::default(), MAX_CALLS, socket);
        Self { quic, callers: HashMap::new(), calls: Calls::default() }
    }

    /// Takes a QUIC datagram from an address that is no host's player, unless it is for a host.
    /// It then returns that host's code.
    pub fn receive(
        &mut self,
        from: SocketAddr,
        datagram: &[u8],
        socket: &mut dyn Socket,
    ) -> Option<Code> {
        let (now, is_caller) = (socket.now(), self.callers.contains_key(&from));
        if let Some(&(code, _)) =
            self.calls.bookings.get(&subscriber(from.ip())).filter(|_| !is_caller)
        {
            return Some(code);
        }
        if is_caller || self.callers.len() < MAX_CALLERS {
            self.callers.insert(from, now);
        }
        self.quic.begin_poll(now);
        let answer = self.quic.receive(from, datagram, now, &mut |it| self.calls.receive(it, now));
        answer.map(|answer| socket.send(from, answer));
        None
    }

    /// Answers those whose turn it is. `find` gives the key of a host that has a place, or the refusal.
    pub fn update(
        &mut self,
        socket: &mut dyn Socket,
        mut find: impl FnMut(Code) -> Result<Key, Message<'static>>,
    ) {
        let now = socket.now();
        self.quic.begin_poll(now);
        self.quic.end_poll(socket, &mut |it| self.calls.receive(it, now));
        let Calls { open, bookings } = &mut self.calls;
        for (&id, call) in open.iter_mut().filter(|(_, call)| !call.is_answered) {
            let Some(code) = call.code else { continue };
            let answer = match find(code) {
                Ok(key) => {
                    let (booked, count) = bookings.entry(call.from).or_insert((code, 0));
                    if *booked != code {
                        continue;
                    }
                    (*count, call.until) = (*count + 1, now + TIMEOUT);
                    [&[0], &key.0[..]].concat()
                }
                Err(refusal) => {
                    call.code = None;
                    refusal.write(&mut Vec::new()).to_vec()
                }
            };
            call.is_answered = true;
            self.quic.run(&Command::Send(id, Delivery::Reliable, &answer));
        }
        let overdue = open.iter().filter(|(_, call)| now > call.until).map(|(&id, _)| id);
        for id in overdue.collect::<Vec<_>>() {
            self.calls.end(id);
            self.quic.run(&Command::HangUp(id));
        }
        self.quic.flush(now, &mut |to, datagram| _ = socket.send(to, datagram));
    }

    /// How many browsers' attempts a limit has deferred since the last call.
    pub fn take_throttled(&mut self) -> u64 {
        std::mem::take(&mut self.quic.throttled)
    }

    /// Forgets the addresses that have fallen silent.
    pub fn sweep(&mut self, now: Duration) {
        self.callers.retain(|_, heard_at| now < *heard_at + 2 * TIMEOUT);
    }
}
