//! The items of the unreliable packet, which follow its header: updates, events and the stream.
//!
//! ```text
//! item = 0 barrier length message                                       an unreliable event
//!      | 1 offset length bytes…                                         a segment of the stream
//!      | 2 + handle × groups + group, epoch, age, payload|report        an update from a client
//!      | 2 + handle × groups + group, age × 8 + flags, payload|delta    an update to a client
//!      | 2 + handle × groups + group, age, payload                      the same, in the stream
//! ```

use super::Malformed;
use super::baselines::{DeltaFlags, ReceivedBaselines};
use super::bytes::{Put, Reader, unzigzag, varint_len, zigzag};
use super::catalog::{Catalog, Kind};
use super::input_report::{self, InputReport};
use super::packet::{EVENT, FIRST_UPDATE, SEGMENT};
use super::payload::{self, Payload};
use super::sample::Sample;
use crate::limits::MAX_MESSAGE;
use crate::time::{Seconds, from_jiffies, to_jiffies, to_wire_time};

/// The newest sample of one group of one entity.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Update<'a> {
    /// The entity's handle on this channel.
    pub handle: u64,
    pub kind: Kind,
    pub group: usize,
    /// From a client: the epoch under which it wrote this.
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
    Segment {
        offset: u64,
        bytes: &'a [u8],
    },
    /// A delta whose baseline has been overwritten by a later packet, which brought a newer update.
    Superseded,
}

impl Update<'_> {
    /// Its length on the wire. Only updates in the server's state packets have `flags`.
    pub fn len(&self, flags: Option<DeltaFlags>, catalog: &Catalog, packet_time: Seconds) -> usize {
        self.varints(flags, catalog, packet_time).map(varint_len).sum::<usize>()
            + self.payload.len()
    }

    pub fn write(
        &self,
        flags: Option<DeltaFlags>,
        catalog: &Catalog,
        packet_time: Seconds,
        out: &mut Vec<u8>,
    ) {
        self.varints(flags, catalog, packet_time).for_each(|value| out.put_varint(value));
        out.extend_from_slice(self.payload);
    }

    fn varints(
        &self,
        flags: Option<DeltaFlags>,
        catalog: &Catalog,
        packet_time: Seconds,
    ) -> impl Iterator<Item = u64> {
        let head =
            self.handle * catalog.group_count() + catalog.group_number(self.kind, self.group);
        let age = zigzag(to_jiffies(packet_time) - to_jiffies(self.time));
        let stamp = flags.map_or(age, |flags| age << DeltaFlags::BITS | flags.to_bits());
        [Some(FIRST_UPDATE + head), self.epoch.map(u64::from), Some(stamp)].into_iter().flatten()
    }
}

/// The items of one packet, after its header.
pub(crate) struct Items<'a> {
    reader: Reader<'a>,
    pub packet_time: Seconds,
    from_client: bool,
    /// The payload that the last delta was decoded to.
    restored: Payload,
}

impl<'a> Items<'a> {
    pub fn new(reader: Reader<'a>, packet_time: Seconds, from_client: bool) -> Self {
        Self { reader, packet_time, from_client, restored: Payload::new() }
    }

    /// Reads one item. An update's fields are left in `record`, which takes its struct's size, unless
    /// the update is a report of inputs.
    /// Updates in the server's state packets need the `baselines`, and the packet's number.
    pub fn next(
        &mut self,
        catalog: &Catalog,
        baselines: Option<(&mut ReceivedBaselines, i64)>,
        record: &mut Vec<u8>,
    ) -> Result<Option<Item<'_>>, Malformed> {
        let reader = &mut self.reader;
        if reader.is_empty() {
            return Ok(None);
        }
        let head = match reader.varint()? {
            EVENT => {
                let (barrier, message) = (reader.varint()?, reader.counted(MAX_MESSAGE)?);
                return Ok(Some(Item::Event { barrier, message }));
            }
            SEGMENT => {
                let (offset, bytes) = (reader.varint()?, reader.counted(MAX_MESSAGE)?);
                return Ok(Some(Item::Segment { offset, bytes }));
            }
            head => head - FIRST_UPDATE,
        };
        let handle = head.checked_div(catalog.group_count()).ok_or(Malformed("an unknown kind"))?;
        let (kind, group) = catalog.group_at(head % catalog.group_count());
        let epoch = if self.from_client { Some(reader.varint()? as u32) } else { None };
        let (age, flags) = match baselines {
            Some(_) => read_stamp(reader)?,
            None => (reader.time()?, DeltaFlags::default()),
        };
        let (def, time) = (catalog.def(kind), to_wire_time(self.packet_time - age));
        let key = (handle, kind, group);
        record.resize(def.size, 0);
        let payload = if let Some((baselines, sequence)) =
            baselines.as_ref().filter(|_| flags.is_delta)
        {
            let delta_codec =
                catalog.delta_codec(kind, group).ok_or(Malformed("a delta of a text or list"))?;
            let delta = delta_codec.read(def, reader)?;
            let Some(base) = baselines.base(key, !flags.buffer, *sequence) else {
                return Ok(Some(Item::Superseded));
            };
            self.restored = delta_codec.apply(def, base, delta, time)?;
            payload::decode(def, group, &mut Reader(&self.restored), record)?
        } else if let Some(simulated) =
            input_report::of_group(def, group).filter(|_| self.from_client)
        {
            InputReport::read(def, simulated, reader)?.1
        } else {
            payload::decode(def, group, reader, record)?
        };
        if let Some((baselines, sequence)) = baselines.filter(|_| flags.is_stored) {
            let sample = Sample { time, payload: Payload::from_slice(payload) };
            baselines.store_update(key, flags.buffer, sequence, sample);
        }
        Ok(Some(Item::Update(Update { handle, kind, group, epoch, time, payload })))
    }

    /// Like [`Self::next`], for reliable updates, among which there is no other item.
    pub fn next_update(
        &mut self,
        catalog: &Catalog,
        record: &mut Vec<u8>,
    ) -> Result<Option<Update<'_>>, Malformed> {
        match self.next(catalog, None, record)? {
            Some(Item::Update(update)) => Ok(Some(update)),
            Some(_) => Err(Malformed("an event among reliable updates")),
            None => Ok(None),
        }
    }
}

fn read_stamp(reader: &mut Reader) -> Result<(Seconds, DeltaFlags), Malformed> {
    let stamp = Some(reader.varint()?).filter(|&stamp| stamp < 1 << 54);
    let stamp = stamp.ok_or(Malformed("an absurd time"))?;
    Ok((from_jiffies(unzigzag(stamp >> DeltaFlags::BITS)), DeltaFlags::from_bits(stamp)))
}
