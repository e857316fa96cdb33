//! The addresses by which a host's QUIC knows the players behind its relay.
//!
//! An alias must never be a real address, or it would be answered directly. So it is the player's
//! address as IPv6 with the second bit flipped, which lands in the unassigned 4000:: to bfff::.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

const SECOND_BIT: u128 = 1 << 126;

/// `None` for an address that is itself unassigned.
pub(crate) fn alias_of(player: SocketAddr) -> Option<SocketAddr> {
    let alias =
        (Ipv6Addr::from_bits(as_v6(player.ip()).to_bits() ^ SECOND_BIT), player.port()).into();
    player_behind(alias).map(|_| alias)
}

/// `None` for an address that is no alias.
pub(crate) fn player_behind(alias: SocketAddr) -> Option<SocketAddr> {
    let bits =
        Some(as_v6(alias.ip()).to_bits()).filter(|bits| matches!(bits >> 126, 0b01 | 0b10))?;
    Some((Ipv6Addr::from_bits(bits ^ SECOND_BIT).to_canonical(), alias.port()).into())
}

/// Where a peer really is, whether or not it comes through a relay.
pub(crate) fn true_address(peer: SocketAddr) -> SocketAddr {
    player_behind(peer).unwrap_or((peer.ip().to_canonical(), peer.port()).into())
}

pub(crate) fn as_v6(ip: IpAddr) -> Ipv6Addr {
    match ip {
        IpAddr::V4(ip) => ip.to_ipv6_mapped(),
        IpAddr::V6(ip) => ip,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alias_leads_back_to_its_player_and_is_no_real_address() {
        for player in ["192.0.2.1:5", "[2001:db8::1]:5", "[fd00::1]:5", "[::1]:5"] {
            let player = player.parse().unwrap();
            assert_eq!(
                (alias_of(player).and_then(player_behind), player_behind(player)),
                (Some(player), None)
            );
        }
        assert_eq!(alias_of("[6001:db8::1]:5".parse().unwrap()), None);
    }
}
