//! The operating system's socket.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use socket2::{Domain, Type};

use super::contract::Socket;
use super::wildcard::Wildcard;

/// With the system's default, most of a thousand clients' updates are dropped between ticks.
const SERVER_BUFFER: usize = 4 << 20;
/// Errors about earlier sends that one `receive` reads past.
const MAX_STALE_ERRORS: usize = 64;

/// A non-blocking UDP socket, with the system's clock and randomness.
#[derive(Debug)]
pub struct Udp {
    socket: UdpSocket,
    /// For a server that listens on all addresses.
    wildcard: Option<Wildcard>,
    epoch: Instant,
}

impl Udp {
    /// A server's socket, with large buffers.
    pub fn listen(address: SocketAddr) -> io::Result<Self> {
        let socket = socket2::Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
        // Some systems refuse a size that is too large instead of capping it.
        for size in (0..5).map(|halvings| SERVER_BUFFER >> halvings) {
            if socket.set_recv_buffer_size(size).and(socket.set_send_buffer_size(size)).is_ok() {
                break;
            }
        }
        if address.is_ipv6() {
            socket.set_only_v6(false)?;
        }
        #[cfg(windows)]
        super::windows::keep_to_ourselves(&socket)?;
        socket.bind(&address.into()).map_err(|error| {
            // This is how Windows says that another has the port to itself.
            let is_taken = cfg!(windows) && error.kind() == ErrorKind::PermissionDenied;
            let kind = if is_taken { ErrorKind::AddrInUse } else { error.kind() };
            let hint = match kind {
                ErrorKind::AddrInUse => {
                    ": is another server running? Stop it, or choose another port"
                }
                _ => "",
            };
            io::Error::new(kind, format!("cannot listen on UDP {address}: {error}{hint}"))
        })?;
        let granted = socket.recv_buffer_size()?;
        if granted < SERVER_BUFFER / 2 {
            tracing::warn!(
                granted,
                "the receive buffer is too small for more than a few hundred clients; \
                 on Linux, run: sysctl -w net.core.rmem_max={SERVER_BUFFER}"
            );
        }
        let socket = UdpSocket::from(socket);
        // Wine cannot tell which address was written to, which matters only to a machine with several.
        let wildcard = address.ip().is_unspecified().then(|| Wildcard::new(&socket).ok()).flatten();
        Ok(Self { wildcard, ..Self::new(socket)? })
    }

    /// A client's socket, on a free port from which `server` can be reached.
    pub fn towards(server: SocketAddr) -> io::Result<Self> {
        let local: SocketAddr = match (server.is_ipv4(), server.ip().is_loopback()) {
            (true, true) => (Ipv4Addr::LOCALHOST, 0).into(),
            (true, false) => (Ipv4Addr::UNSPECIFIED, 0).into(),
            (false, true) => (Ipv6Addr::LOCALHOST, 0).into(),
            (false, false) => (Ipv6Addr::UNSPECIFIED, 0).into(),
        };
        Self::new(UdpSocket::bind(local)?)
    }

    fn new(socket: UdpSocket) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        // Found out now, so that `random` need not fail later.
        getrandom::u32().map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self { socket, wildcard: None, epoch: Instant::now() })
    }

    /// Where other machines find a socket that is bound to `local`: for a wildcard, at the address
    /// of the default route, or of loopback if there is none. Nothing is sent to find out.
    pub fn outward(local: SocketAddr) -> SocketAddr {
        let probe = |own: IpAddr, far: IpAddr| {
            let socket = UdpSocket::bind((own, 0)).ok()?;
            socket.connect((far, 9)).ok()?;
            Some(socket.local_addr().ok()?.ip())
        };
        if !local.ip().is_unspecified() {
            return local;
        }
        // These addresses are kept for documentation, so only a default route has them.
        let by_v4 = probe(Ipv4Addr::UNSPECIFIED.into(), [203, 0, 113, 1].into());
        let by_v6 = || probe(local.ip(), [0x2001, 0xdb8, 0xffff, 0, 0, 0, 0, 1].into());
        (by_v4.or_else(by_v6).unwrap_or(Ipv4Addr::LOCALHOST.into()), local.port()).into()
    }

    /// Whether an address is one of this machine's own.
    pub fn is_own(address: SocketAddr) -> bool {
        UdpSocket::bind((address.ip(), 0)).is_ok()
    }

    /// The address that it is bound to.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }
}

impl Socket for Udp {
    fn now(&self) -> Duration {
        self.epoch.elapsed()
    }

    fn send(&mut self, to: SocketAddr, datagram: &[u8]) -> bool {
        match &self.wildcard {
            Some(wildcard) => wildcard.send(&self.socket, to, datagram).is_ok(),
            None => self.socket.send_to(datagram, to).is_ok(),
        }
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)> {
        // Windows reports a peer's closed port here, as a reset. Other datagrams wait behind it.
        for _ in 0..MAX_STALE_ERRORS {
            let received = match &mut self.wildcard {
                Some(wildcard) => wildcard.receive(&self.socket, buffer),
                None => self.socket.recv_from(buffer),
            };
            match received {
                Ok((length, from)) => return Some((from, length)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(_) => {}
            }
        }
        None
    }

    fn random(&mut self, bytes: &mut [u8]) {
        getrandom::fill(bytes).expect("the system gave random bytes when the socket was made");
    }

    fn wait(&mut self, most: Duration) -> bool {
        let socket = &self.socket;
        if socket.set_read_timeout(Some(most)).and_then(|()| socket.set_nonblocking(false)).is_ok()
        {
            socket.peek_from(&mut [0]).ok();
            socket.set_nonblocking(true).ok();
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_asks_for_a_larger_receive_buffer_than_a_client_gets() {
        let server = Udp::listen(([127, 0, 0, 1], 0).into()).unwrap();
        let client = Udp::towards(server.local_addr().unwrap()).unwrap();
        let size = |udp: &Udp| socket2::SockRef::from(&udp.socket).recv_buffer_size().unwrap();
        assert!(size(&server) > size(&client));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_server_on_all_addresses_answers_from_the_one_that_was_written_to() {
        let mut server = Udp::listen((Ipv4Addr::UNSPECIFIED, 0).into()).unwrap();
        let address = SocketAddr::from(([127, 0, 0, 2], server.local_addr().unwrap().port()));
        let (mut client, buffer) = (Udp::towards(address).unwrap(), &mut [0; 8]);
        client.send(address, b"ping");
        server.wait(Duration::from_secs(10));
        let (from, _) = server.receive(buffer).unwrap();
        server.send(from, b"pong!");
        client.wait(Duration::from_secs(10));
        assert_eq!(client.receive(buffer), Some((address, 5)));
    }

    #[test]
    fn a_port_in_use_is_named() {
        let first = Udp::listen(([127, 0, 0, 1], 0).into()).unwrap();
        let address = first.local_addr().unwrap();
        let error = Udp::listen(address).unwrap_err().to_string();
        assert!(error.contains(&address.to_string()) && error.contains("another port"), "{error}");
    }
}
