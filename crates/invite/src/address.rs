//! Addresses, as people type them.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use panzer_core::Error;

/// The UDP port that an address with none stands for.
pub const DEFAULT_PORT: u16 = 2809;
/// Likewise for a relay's.
pub const DEFAULT_RELAY_PORT: u16 = 2811;

/// A name or a number, and a port.
#[derive(Debug, Clone, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct HostPort {
    pub host: String,
    pub port: u16,
}

impl HostPort {
    /// Reads `host`, `host:port`, `:port` or `port`.
    pub fn read(address: &str, default_port: u16) -> Result<Self, Error> {
        split(address, default_port).map(|(host, port)| Self { host: host.into(), port })
    }

    /// Whether an address is `:port` or `port`.
    pub fn is_port_only(address: &str) -> bool {
        address.trim().trim_start_matches(':').parse::<u16>().is_ok() && !address.contains("::")
    }

    /// Whether it could name another machine, unlike a wildcard or the start of a number.
    pub fn is_whole(&self) -> bool {
        let is_name = || {
            self.host.contains(|it: char| it.is_ascii_alphabetic())
                && !self.host.contains([':', '[', '/', '@', '#', ' '])
        };
        self.host.parse().map_or_else(|_| is_name(), |ip: IpAddr| !ip.is_unspecified())
    }

    /// Its address on a virtual network, where every name and every wildcard is loopback.
    pub fn on_virtual_network(&self) -> SocketAddr {
        let ip = self.host.parse().ok().filter(|ip: &IpAddr| !ip.is_unspecified());
        (ip.unwrap_or(Ipv4Addr::LOCALHOST.into()), self.port).into()
    }
}

impl From<SocketAddr> for HostPort {
    fn from(address: SocketAddr) -> Self {
        Self { host: address.ip().to_string(), port: address.port() }
    }
}

impl fmt::Display for HostPort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.contains(':') {
            true => write!(f, "[{}]:{}", self.host, self.port),
            false => write!(f, "{}:{}", self.host, self.port),
        }
    }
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
        let is_port_only = [" :80", "80", "::80", "0.0.0.0:80"].map(HostPort::is_port_only);
        assert_eq!(is_port_only, [true, true, false, false]);
        for typed in ["", "localhost:", "localhost:99999", "udp://localhost"] {
            assert!(split(typed, 9).is_err(), "{typed}");
        }
    }
}
