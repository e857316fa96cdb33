//! The unreliable packet: acknowledgements, a timestamp, updates, events and the stream.
//!
//! ```text
//! state  = sequence:16 time:24 ack:16 earlier:16 received:16 ack_delay item…
//! item   = 0 barrier length message
//!        | 0 offset length 0 bytes…         a piece of the stream, in place of a message
//!        | 1 + handle × groups + group, [epoch, from a client], age, payload
//! ```

use super::Malformed;
use super::bytes::{Put, Reader, varint_len, zigzag};
use super::payload;
use crate::catalog::{Catalog, Kind};
use crate::limits::MAX_MESSAGE;
use crate::time::{Seconds, to_jiffies, to_wire_time};

pub(crate) const TIME_BITS: u32 = 24;
/// Stands for this or longer, and for "nothing received yet".
pub(crate) const MAX_ACK_DELAY_JIFFIES: usize = 2000;
pub(crate) const MAX_HEADER_LEN: usize = 13;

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
    /// Bytes of the reliable stream received.
    pub received: u16,
    /// Jiffies since packet `ack` arrived.
    pub ack_delay: usize,
}

impl Header {
    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.sequence.to_le_bytes());
        out.extend_from_slice(&self.time.to_le_bytes()[..3]);
        for field in [self.ack, self.earlier, self.received] {
            out.extend(field.to_le_bytes());
        }
        out.put_varint(self.ack_delay as u64);
    }

    pub fn read(reader: &mut Reader) -> Result<Self, Malformed> {
        Ok(Self {
            sequence: reader.u16()?,
            time: reader.array().map(|[a, b, c]| u32::from_le_bytes([a, b, c, 0]))?,
            ack: reader.u16()?,
            earlier: reader.u16()?,
            received: reader.u16()?,
            ack_delay: reader.count(MAX_ACK_DELAY_JIFFIES)?,
        })
    }
}

/// The newest sample of one group of one entity.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Update<'a> {
    /// What this link calls the entity.
    pub handle: u64,
    pub kind: Kind,
    pub group: usize,
    /// From a client: the authority under which it writes.
    pub epoch: Option<u32>,
    pub time: Seconds,
    pub payload: &'a [u8],
}

#[derive(Debug, PartialEq)]
pub(crate) enum Item<'a> {
    Update(Update<'a>),
    /// A message that must wait until `barrier` bytes of the stream have come.
    Event {
        barrier: u64,
        message: &'a [u8],
    },
    Piece {
        offset: u64,
        bytes: &'a [u8],
    },
}

impl Update<'_> {
    pub fn len(&self, catalog: &Catalog, packet_time: Seconds) -> usize {
        self.varints(catalog, packet_time).map(varint_len).sum::<usize>() + self.payload.len()
    }

    pub fn write(&self, catalog: &Catalog, packet_time: Seconds, out: &mut Vec<u8>) {
        self.varints(catalog, packet_time).for_each(|value| out.put_varint(value));
        out.extend_from_slice(self.payload);
    }

    fn varints(&self, catalog: &Catalog, packet_time: Seconds) -> impl Iterator<Item = u64> {
        let head =
            self.handle * catalog.group_count() + catalog.group_number(self.kind, self.group);
        let age = zigzag(to_jiffies(packet_time) - to_jiffies(self.time));
        [Some(1 + head), self.epoch.map(u64::from), Some(age)].into_iter().flatten()
    }
}

pub(crate) fn event_item(barrier: u64, message: &[u8]) -> Vec<u8> {
    let mut item = vec![0];
    item.put_varint(barrier);
    item.put_counted(message);
    item
}

/// The most bytes that a piece at this offset takes besides its own.
pub(crate) fn piece_overhead(offset: u64) -> usize {
    4 + varint_len(offset)
}

pub(crate) fn write_piece(offset: u64, bytes: &[u8], out: &mut Vec<u8>) {
    [0, offset, 1 + bytes.len() as u64, 0].into_iter().for_each(|value| out.put_varint(value));
    out.extend_from_slice(bytes);
}

/// The items of one packet, after its header.
pub(crate) struct Items<'a> {
    pub reader: Reader<'a>,
    pub packet_time: Seconds,
    pub from_client: bool,
}

impl<'a> Items<'a> {
    /// Reads one item. An update's fields are left in `record`, which takes its struct's size.
    pub fn next(
        &mut self,
        catalog: &Catalog,
        record: &mut Vec<u8>,
    ) -> Result<Option<Item<'a>>, Malformed> {
        let reader = &mut self.reader;
        if reader.is_empty() {
            return Ok(None);
        }
        let Some(head) = reader.varint()?.checked_sub(1) else {
            return Ok(Some(match (reader.varint()?, reader.counted(MAX_MESSAGE)?) {
                (offset, [0, bytes @ ..]) => Item::Piece { offset, bytes },
                (barrier, message) => Item::Event { barrier, message },
            }));
        };
        let handle = head.checked_div(catalog.group_count()).ok_or(Malformed("an unknown kind"))?;
        let (kind, group) = catalog.group_at(head % catalog.group_count());
        let epoch = if self.from_client { Some(reader.varint()? as u32) } else { None };
        let time = to_wire_time(self.packet_time - reader.time()?);
        let def = catalog.def(kind);
        record.resize(def.size, 0);
        let payload = payload::decode(def, group, reader, record)?;
        Ok(Some(Item::Update(Update { handle, kind, group, epoch, time, payload })))
    }
}
