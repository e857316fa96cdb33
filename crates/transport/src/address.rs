//! From what a user types to a socket address.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::thread::JoinHandle;

use panzer_core::Error;

/// The UDP port that an address with none stands for.
pub const DEFAULT_PORT: u16 = 2809;

/// A server's address, which may still be on its way from the name service.
#[allow(missing_docs)]
pub enum Lookup {
    Literal(SocketAddr),
    Name(JoinHandle<io::Result<Vec<SocketAddr>>>),
}

impl Lookup {
    /// Reads an address, and starts to look up its name if it has one.
    pub fn start(address: &str) -> Result<Self, Error> {
        let (host, port) = split(address, DEFAULT_PORT)?;
        Ok(match host.parse() {
            // A server's own address, as it prints it, should do for reaching it.
            Ok(IpAddr::V4(Ipv4Addr::UNSPECIFIED)) => {
                Self::Literal((Ipv4Addr::LOCALHOST, port).into())
            }
            Ok(IpAddr::V6(Ipv6Addr::UNSPECIFIED)) => {
                Self::Literal((Ipv6Addr::LOCALHOST, port).into())
            }
            Ok(ip) => Self::Literal((ip, port).into()),
            Err(_) => {
                let (thread, host) =
                    (std::thread::Builder::new().name("panzer-dns".into()), host.to_owned());
                Self::Name(thread.spawn(move || look_up(&host, port))?)
            }
        })
    }
}

/// Turns `host`, `host:port`, `:port` or `port` into an address, blocking on the name service.
pub fn resolve(address: &str, default_port: u16) -> Result<SocketAddr, Error> {
    Ok(resolve_all(address, default_port)?[0])
}

/// Like [`resolve`], with every address that the name has. There is at least one.
pub fn resolve_all(address: &str, default_port: u16) -> Result<Vec<SocketAddr>, Error> {
    let (host, port) = split(address, default_port)?;
    Ok(look_up(host, port)?)
}

fn look_up(host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    let failed = |why: String| io::Error::other(format!("cannot find {host:?}: {why}"));
    let found = (host, port).to_socket_addrs().map_err(|error| failed(error.to_string()))?;
    Some(in_turn(found))
        .filter(|all| !all.is_empty())
        .ok_or_else(|| failed("it has no address".into()))
}

/// The two families alternate. IPv4 is first, since a server listens there unless told otherwise.
fn in_turn(found: impl Iterator<Item = SocketAddr>) -> Vec<SocketAddr> {
    let (v4, v6): (Vec<_>, Vec<_>) = found.partition(SocketAddr::is_ipv4);
    let pairs = (0..v4.len().max(v6.len())).flat_map(|index| [v4.get(index), v6.get(index)]);
    pairs.flatten().copied().collect()
}

fn split(address: &str, default_port: u16) -> Result<(&str, u16), Error> {
    let address = address.trim();
    let bare = |host| str::trim_matches(host, ['[', ']']);
    let invalid = || {
        Error::Invalid(format!("{address:?} is not an address such as 127.0.0.1:{default_port}"))
    };
    let (host, port) = match address.rsplit_once(':') {
        _ if bare(address).parse::<IpAddr>().is_ok() => return Ok((bare(address), default_port)),
        Some((host, port)) => (bare(host), port),
        None if address.bytes().all(|byte| byte.is_ascii_digit()) => ("", address),
        None => return Ok((address, default_port)),
    };
    Ok((if host.is_empty() { "0.0.0.0" } else { host }, port.parse().map_err(|_| invalid())?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_people_type_them() {
        for (typed, expected) in [
            ("127.0.0.1", ("127.0.0.1", 9)),
            (" localhost:80\n", ("localhost", 80)),
            ("::1", ("::1", 9)),
            ("[::1]:80", ("::1", 80)),
            (":80", ("0.0.0.0", 80)),
            ("80", ("0.0.0.0", 80)),
        ] {
            assert_eq!(split(typed, 9).unwrap(), expected);
        }
        for typed in ["", "localhost:", "localhost:99999", "udp://localhost"] {
            assert!(split(typed, 9).is_err(), "{typed}");
        }
    }
}
