//! From a place's name to its socket addresses.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::thread::JoinHandle;

use panzer_core::Error;
use panzer_invite::HostPort;

use crate::socket::Udp;

/// A server's address, which may still be on its way from the name service.
#[allow(missing_docs)]
pub enum Lookup {
    Literal(SocketAddr),
    Name(JoinHandle<io::Result<Vec<SocketAddr>>>),
}

impl Lookup {
    /// Starts to look up a place's name, if it has one.
    pub fn start(place: &HostPort) -> io::Result<Self> {
        let HostPort { host, port } = place.clone();
        Ok(match host.parse::<IpAddr>() {
            // A server's own address, as it prints it, should do for reaching it.
            // Either wildcard takes IPv4, and some machines have no IPv6 loopback.
            Ok(ip) if ip.is_unspecified() => Self::Literal((Ipv4Addr::LOCALHOST, port).into()),
            Ok(ip) => Self::Literal((ip, port).into()),
            Err(_) => {
                let thread = std::thread::Builder::new().name("panzer-dns".into());
                Self::Name(thread.spawn(move || look_up(&host, port))?)
            }
        })
    }

    /// Whether [`Self::finish`] would return at once.
    pub fn is_finished(&self) -> bool {
        !matches!(self, Self::Name(thread) if !thread.is_finished())
    }

    /// Waits for every address that the place has. There is at least one.
    pub fn finish(self) -> io::Result<Vec<SocketAddr>> {
        match self {
            Self::Literal(address) => Ok(vec![address]),
            Self::Name(thread) => {
                thread.join().map_err(|_| io::Error::other("the name service failed"))?
            }
        }
    }
}

/// Turns `host`, `host:port`, `:port` or `port` into an address, blocking on the name service.
pub fn resolve(address: &str, default_port: u16) -> Result<SocketAddr, Error> {
    let HostPort { host, port } = HostPort::read(address, default_port)?;
    Ok(look_up(&host, port)?[0])
}

/// A server's socket at such an address. A port alone takes both IPv4 and IPv6, if the machine has them.
pub fn listen(address: &str, default_port: u16) -> Result<Udp, Error> {
    let resolved = resolve(address, default_port)?;
    if HostPort::is_port_only(address) {
        match Udp::listen((Ipv6Addr::UNSPECIFIED, resolved.port()).into()) {
            Err(error) if error.kind() != io::ErrorKind::AddrInUse => {}
            outcome => return Ok(outcome?),
        }
    }
    Ok(Udp::listen(resolved)?)
}

fn look_up(host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    let failed = |why: String| io::Error::other(format!("cannot find {host:?}: {why}"));
    let found = (host, port).to_socket_addrs().map_err(|error| failed(error.to_string()))?;
    Some(in_turn(found))
        .filter(|all| !all.is_empty())
        .ok_or_else(|| failed("it has no address".into()))
}

/// The two families alternate. IPv4 is first, since more servers can be reached there.
fn in_turn(found: impl Iterator<Item = SocketAddr>) -> Vec<SocketAddr> {
    let (v4, v6): (Vec<_>, Vec<_>) = found.partition(SocketAddr::is_ipv4);
    let pairs = (0..v4.len().max(v6.len())).flat_map(|index| [v4.get(index), v6.get(index)]);
    pairs.flatten().copied().collect()
}
