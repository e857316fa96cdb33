//! The datagrams of a relay, as docs/protocol.md lists them. The first byte is the kind.

use std::net::{IpAddr, SocketAddr};

use crate::Code;

/// Set in the first byte of every QUIC datagram. It tells them from a relay's own messages.
const FIXED_BIT: u8 = 0x40;

pub(crate) fn is_quic(datagram: &[u8]) -> bool {
    datagram.first().is_some_and(|first| first & FIXED_BIT != 0)
}

/// Known only to a relay and one host, so that nobody else can speak for either.
pub(crate) type Token = [u8; 8];
/// Only one who receives at an address can know its cookie.
pub(crate) type Cookie = [u8; 16];

/// A message to a player lacks QUIC's fixed bit, which tells it from the host's bare datagrams.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Message<'a> {
    /// From a player, for the host with this code.
    Visit(Code, &'a [u8]),
    /// From a host, every second. It is padded to the length of the longest answer.
    KeepAlive(Token),
    /// From a host: its public key, and its signature of the cookie.
    Register(Cookie, &'a [u8; 65], &'a [u8]),
    /// From a host, for one of its players.
    Answer(Token, SocketAddr, &'a [u8]),
    /// From a host that is stopping.
    Leave(Token),
    /// To a player.
    NoSuchHost,
    /// To a player.
    HostIsFull,
    /// To a host that the relay does not know.
    Challenge(Cookie),
    /// To a host that it does.
    Registered(Token),
    /// To a host, from one of its players.
    Forward(Token, SocketAddr, &'a [u8]),
    /// To a host for which there is no place.
    RelayIsFull,
    /// To a host: how many datagrams have been dropped as over its quota since the last such message.
    OverQuota(Token, u32),
    /// To a host: half of a `Forward` that is too long for some paths. The first half has an even
    /// number, and the second the next.
    Fragment(Token, u16, &'a [u8]),
}

impl<'a> Message<'a> {
    pub fn read(datagram: &'a [u8]) -> Option<Self> {
        let (kind, mut rest) = datagram.split_first()?;
        let rest = &mut rest;
        Some(match kind {
            0x01 => Self::Visit(Code(*take(rest)?), quic(rest)?),
            0x02 => Self::KeepAlive(*take(rest).filter(|_| rest.len() >= PADDING.len())?),
            0x03 => Self::Register(*take(rest)?, take(rest)?, rest),
            0x04 => Self::Answer(*take(rest)?, read_address(rest)?, quic(rest)?),
            0x05 => Self::Leave(*take(rest)?),
            0x11 => Self::NoSuchHost,
            0x12 => Self::HostIsFull,
            0x41 => Self::Challenge(*take(rest)?),
            0x42 => Self::Registered(*take(rest)?),
            0x43 => Self::Forward(*take(rest)?, read_address(rest)?, quic(rest)?),
            0x44 => Self::RelayIsFull,
            0x45 => Self::OverQuota(*take(rest)?, u32::from_be_bytes(*take(rest)?)),
            0x46 => Self::Fragment(*take(rest)?, u16::from_be_bytes(*take(rest)?), rest),
            _ => return None,
        })
    }

    /// Writes it over whatever `buffer` holds.
    pub fn write<'b>(&self, buffer: &'b mut Vec<u8>) -> &'b [u8] {
        buffer.clear();
        let mut put = |kind: u8, parts: &[&[u8]]| {
            buffer.push(kind);
            parts.iter().for_each(|part| buffer.extend_from_slice(part));
        };
        let mut carry = |kind, token: &Token, player: &SocketAddr, datagram: &[u8]| {
            let port = player.port().to_be_bytes();
            match player.ip().to_canonical() {
                IpAddr::V4(ip) => put(kind, &[token, &[4], &ip.octets(), &port, datagram]),
                IpAddr::V6(ip) => put(kind, &[token, &[6], &ip.octets(), &port, datagram]),
            }
        };
        match self {
            Self::Answer(token, player, datagram) => carry(0x04, token, player, datagram),
            Self::Forward(token, player, datagram) => carry(0x43, token, player, datagram),
            Self::Visit(code, datagram) => put(0x01, &[&code.0, datagram]),
            Self::KeepAlive(token) => put(0x02, &[token, &PADDING]),
            Self::Register(cookie, key, signature) => put(0x03, &[cookie, *key, signature]),
            Self::Leave(token) => put(0x05, &[token]),
            Self::NoSuchHost => put(0x11, &[]),
            Self::HostIsFull => put(0x12, &[]),
            Self::Challenge(cookie) => put(0x41, &[cookie]),
            Self::Registered(token) => put(0x42, &[token]),
            Self::RelayIsFull => put(0x44, &[]),
            Self::OverQuota(token, count) => put(0x45, &[token, &count.to_be_bytes()]),
            Self::Fragment(token, number, half) => put(0x46, &[token, &number.to_be_bytes(), half]),
        }
        buffer
    }
}

const PADDING: [u8; 8] = [0; 8];

fn take<'a, const N: usize>(rest: &mut &'a [u8]) -> Option<&'a [u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}

/// A relay forwards only QUIC, so that it cannot be used to attack other services.
fn quic(datagram: &[u8]) -> Option<&[u8]> {
    is_quic(datagram).then_some(datagram)
}

fn read_address(rest: &mut &[u8]) -> Option<SocketAddr> {
    let ip = match take(rest)? {
        [4] => IpAddr::from(*take::<4>(rest)?),
        [6] => IpAddr::from(*take::<16>(rest)?),
        _ => return None,
    };
    Some((ip, u16::from_be_bytes(*take(rest)?)).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_message_has_its_bytes_for_good() {
        let (token, v4, v6) =
            ([7; 8], "192.0.2.1:258".parse().unwrap(), "[::1]:3".parse().unwrap());
        let (t, c) = ("07".repeat(8), "09".repeat(16));
        for (message, hex) in [
            (Message::Visit(Code([1; 7]), b"@"), "010101010101010140".into()),
            (Message::KeepAlive(token), format!("02{t}0000000000000000")),
            (Message::Register([9; 16], &[4; 65], &[5]), format!("03{c}{}05", "04".repeat(65))),
            (Message::Answer(token, v4, b"@"), format!("04{t}04c0000201010240")),
            (Message::Leave(token), format!("05{t}")),
            (Message::NoSuchHost, "11".into()),
            (Message::HostIsFull, "12".into()),
            (Message::Challenge([9; 16]), format!("41{c}")),
            (Message::Registered(token), format!("42{t}")),
            (Message::Forward(token, v6, b"@"), format!("43{t}06{}01000340", "00".repeat(15))),
            (Message::RelayIsFull, "44".into()),
            (Message::OverQuota(token, 258), format!("45{t}00000102")),
            (Message::Fragment(token, 3, b"@"), format!("46{t}000340")),
        ] {
            let bytes = message.write(&mut Vec::new()).to_vec();
            assert_eq!(data_encoding::HEXLOWER.encode(&bytes), hex);
            assert_eq!(Message::read(&bytes), Some(message));
            assert_eq!(Message::read(&bytes[..bytes.len().saturating_sub(2)]), None);
        }
    }
}
