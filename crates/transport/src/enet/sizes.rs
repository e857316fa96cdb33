//! ENet's numbers, as we set it up.

use panzer_core::transport::Path;

use crate::transport::UDP_OVERHEAD;

/// The most connections of one host: a limit of the wire format.
pub(super) const MAX_CONNECTIONS: usize = 4095;
pub(super) const CHANNELS: usize = 2;
/// Datagrams stay under 1,200 bytes, which every path carries whole.
pub(super) const MTU: u16 = 1196;
/// The rest of the MTU is for ENet's headers and acknowledgements.
pub(super) const PATH: Path =
    Path { datagram_space: 1120, datagram_overhead: UDP_OVERHEAD + 10, is_lossless: false };
