//! The operating system's socket.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use socket2::{Domain, Type};

use super::contract::Socket;

/// With the system's default, most of a thousand clients' updates are dropped between ticks.
const SERVER_BUFFER: usize = 4 << 20;
/// Errors about earlier sends that one `receive` reads past.
const MAX_STALE_ERRORS: usize = 64;

/// A non-blocking UDP socket, with the system's clock and randomness.
#[derive(Debug)]
pub struct Udp {
    socket: UdpSocket,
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
            socket.set_only_v6(false).ok();
        }
        socket.bind(&address.into()).map_err(|error| {
            let hint = match error.kind() {
                ErrorKind::AddrInUse => {
                    ": is another server running? Stop it, or choose another port"
                }
                _ => "",
            };
            io::Error::new(error.kind(), format!("cannot listen on UDP {address}: {error}{hint}"))
        })?;
        let granted = socket.recv_buffer_size()?;
        if granted < SERVER_BUFFER / 2 {
            tracing::warn!(
                granted,
                "the receive buffer is too small for more than a few hundred clients; \
                 on Linux, run: sysctl -w net.core.rmem_max={SERVER_BUFFER}"
            );
        }
        Self::new(socket.into())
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
        Ok(Self { socket, epoch: Instant::now() })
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
        self.socket.send_to(datagram, to).is_ok()
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)> {
        // Windows reports a peer's closed port here, as a reset. Other datagrams wait behind it.
        for _ in 0..MAX_STALE_ERRORS {
            match self.socket.recv_from(buffer) {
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
    fn a_port_in_use_is_named() {
        let first = Udp::listen(([127, 0, 0, 1], 0).into()).unwrap();
        let address = first.local_addr().unwrap();
        let error = Udp::listen(address).unwrap_err().to_string();
        assert!(error.contains(&address.to_string()) && error.contains("another port"), "{error}");
    }
}
