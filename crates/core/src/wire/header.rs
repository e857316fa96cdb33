//! What every state packet starts with: its number, its time, and what has come the other way.
//!
//! ```text
//! long  = sequence:16 time:24 ack:16 earlier:16 received:16 ack_delay
//! short = sequence:14 ack:14 time:24 ack_delay:9 flags:3 [earlier:16] [received:16]
//! ```

use super::Malformed;
use super::bits::{BitReader, BitWriter};
use super::bytes::{Put, Reader};
use super::terms::Terms;

pub(crate) const TIME_BITS: u32 = 24;
/// Stands for this or longer, and for "nothing received yet".
pub(crate) const MAX_ACK_DELAY_JIFFIES: usize = 2000;
pub(crate) const MAX_HEADER_LEN: usize = 13;

const SHORT_SEQUENCE_BITS: u32 = 14;
const SHORT_DELAY_BITS: u32 = 9;
/// The short form counts the delay in milliseconds.
const SHORT_DELAY_JIFFIES: usize = 4;
/// Where the short form has the flag of [`Header::is_patient`]: a byte, and a bit of it.
const PATIENT: (usize, u8) = (7, 0x80);

/// Each counter is given by its lowest bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Header {
    pub sequence: u16,
    /// Server time when it was sent, in jiffies.
    pub time: u32,
    /// The newest packet that was taken in whole.
    pub ack: u16,
    /// Bit n is set if packet `ack - 1 - n` was too.
    pub earlier: u16,
    /// Bytes of the reliable stream received. The short form leaves out what the peer knows.
    pub received: Option<u16>,
    /// Jiffies since packet `ack` arrived.
    pub ack_delay: usize,
    /// Whether its acknowledgement can wait for a packet that goes anyway. Only in the short form.
    pub is_patient: bool,
}

/// How many bits of a packet's number a header has.
pub(crate) fn sequence_bits(terms: Terms) -> u32 {
    if terms.has(Terms::COMPACT) { SHORT_SEQUENCE_BITS } else { 16 }
}

/// Makes a packet that has been written with the short form a patient one.
pub(crate) fn make_patient(packet: &mut [u8]) {
    packet[PATIENT.0] |= PATIENT.1;
}

impl Header {
    pub fn write(&self, terms: Terms, out: &mut Vec<u8>) {
        if terms.has(Terms::COMPACT) { self.write_short(out) } else { self.write_long(out) }
    }

    pub fn read(terms: Terms, reader: &mut Reader) -> Result<Self, Malformed> {
        if terms.has(Terms::COMPACT) { Self::read_short(reader) } else { Self::read_long(reader) }
    }

    fn write_long(&self, out: &mut Vec<u8>) {
        out.extend(self.sequence.to_le_bytes());
        out.extend_from_slice(&self.time.to_le_bytes()[..3]);
        for field in [self.ack, self.earlier, self.received.unwrap_or(0)] {
            out.extend(field.to_le_bytes());
        }
        out.put_varint(self.ack_delay as u64);
    }

    fn read_long(reader: &mut Reader) -> Result<Self, Malformed> {
        Ok(Self {
            sequence: reader.u16()?,
            time: reader.array().map(|[a, b, c]| u32::from_le_bytes([a, b, c, 0]))?,
            ack: reader.u16()?,
            earlier: reader.u16()?,
            received: Some(reader.u16()?),
            ack_delay: reader.count(MAX_ACK_DELAY_JIFFIES)?,
            is_patient: false,
        })
    }

    fn write_short(&self, out: &mut Vec<u8>) {
        let delay = (self.ack_delay + SHORT_DELAY_JIFFIES / 2) / SHORT_DELAY_JIFFIES;
        let optional = [Some(self.earlier).filter(|&bits| bits != u16::MAX), self.received];
        let mut bits = BitWriter::default();
        bits.put(self.sequence.into(), SHORT_SEQUENCE_BITS);
        bits.put(self.ack.into(), SHORT_SEQUENCE_BITS);
        bits.put(self.time.into(), TIME_BITS);
        bits.put(delay as u64, SHORT_DELAY_BITS);
        optional.iter().for_each(|field| bits.put(field.is_some().into(), 1));
        bits.put(self.is_patient.into(), 1);
        optional.into_iter().flatten().for_each(|field| bits.put(field.into(), 16));
        out.extend_from_slice(&bits.finish());
    }

    fn read_short(reader: &mut Reader) -> Result<Self, Malformed> {
        let mut bits = BitReader::new(reader.take(8)?);
        let (sequence, ack) = (bits.take(SHORT_SEQUENCE_BITS)?, bits.take(SHORT_SEQUENCE_BITS)?);
        let (time, delay) = (bits.take(TIME_BITS)?, bits.take(SHORT_DELAY_BITS)?);
        let mut optional = || (bits.take(1)? == 1).then(|| reader.u16()).transpose();
        Ok(Self {
            sequence: sequence as u16,
            time: time as u32,
            ack: ack as u16,
            earlier: optional()?.unwrap_or(u16::MAX),
            received: optional()?,
            ack_delay: (delay as usize * SHORT_DELAY_JIFFIES).min(MAX_ACK_DELAY_JIFFIES),
            is_patient: bits.take(1)? == 1,
        })
    }
}
