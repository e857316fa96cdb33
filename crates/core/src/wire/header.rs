//! The header of a state packet: its sequence number, its time, and acknowledgements.
//!
//! ```text
//! header = sequence:14 ack:14 time:24 ack_delay:9 flags:3 [earlier:16] [received:16]
//! ```

use super::Malformed;
use super::bits::{BitReader, BitWriter};
use super::bytes::Reader;

pub(crate) const SEQUENCE_BITS: u32 = 14;
pub(crate) const TIME_BITS: u32 = 24;
/// Stands for this or longer, and for "nothing received yet".
pub(crate) const MAX_ACK_DELAY_JIFFIES: usize = 2000;
pub(crate) const MAX_HEADER_LEN: usize = FIXED_LEN + 4;

/// The bytes before the two fields that may be left out.
const FIXED_LEN: usize = 8;
const DELAY_BITS: u32 = 9;
/// The delay is sent in milliseconds.
const JIFFIES_PER_MS: usize = 4;
/// The flag of [`Header::ack_can_wait`] is this bit of the last fixed byte.
const ACK_CAN_WAIT_BIT: u8 = 0x80;

/// Each counter is given by its lowest bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Header {
    pub sequence: u16,
    /// Server time when it was sent, in jiffies.
    pub time: u32,
    /// The newest of the peer's packets that was accepted.
    pub ack: u16,
    /// Bit n is set if packet `ack - 1 - n` was accepted too. It is left out when all are set.
    pub earlier: u16,
    /// Bytes of the reliable stream received, unless the peer knows that count already.
    pub received: Option<u16>,
    /// Jiffies since packet `ack` arrived.
    pub ack_delay: usize,
    /// Whether the receiver may delay its acknowledgement until it sends a packet anyway.
    pub ack_can_wait: bool,
}

/// Sets [`Header::ack_can_wait`] in a packet that has been written.
pub(crate) fn mark_ack_can_wait(packet: &mut [u8]) {
    packet[FIXED_LEN - 1] |= ACK_CAN_WAIT_BIT;
}

impl Header {
    pub fn write(&self, out: &mut Vec<u8>) {
        let delay_ms = (self.ack_delay + JIFFIES_PER_MS / 2) / JIFFIES_PER_MS;
        let optional = [Some(self.earlier).filter(|&bits| bits != u16::MAX), self.received];
        let mut bits = BitWriter::default();
        bits.put(self.sequence.into(), SEQUENCE_BITS);
        bits.put(self.ack.into(), SEQUENCE_BITS);
        bits.put(self.time.into(), TIME_BITS);
        bits.put(delay_ms as u64, DELAY_BITS);
        optional.iter().for_each(|field| bits.put(field.is_some().into(), 1));
        bits.put(self.ack_can_wait.into(), 1);
        optional.into_iter().flatten().for_each(|field| bits.put(field.into(), 16));
        out.extend_from_slice(&bits.finish());
    }

    pub fn read(reader: &mut Reader) -> Result<Self, Malformed> {
        let mut bits = BitReader::new(reader.take(FIXED_LEN)?);
        let (sequence, ack) = (bits.take(SEQUENCE_BITS)?, bits.take(SEQUENCE_BITS)?);
        let (time, delay_ms) = (bits.take(TIME_BITS)?, bits.take(DELAY_BITS)?);
        let mut optional = || (bits.take(1)? == 1).then(|| reader.u16()).transpose();
        Ok(Self {
            sequence: sequence as u16,
            time: time as u32,
            ack: ack as u16,
            earlier: optional()?.unwrap_or(u16::MAX),
            received: optional()?,
            ack_delay: (delay_ms as usize * JIFFIES_PER_MS).min(MAX_ACK_DELAY_JIFFIES),
            ack_can_wait: bits.take(1)? == 1,
        })
    }
}
