//! The items of a state packet that can be written without the schema. [`super::items`] reads
//! every kind of item.

use super::bytes::{Put, varint_len};

/// The first number of each item says what it is.
pub(super) const EVENT: u64 = 0;
pub(super) const SEGMENT: u64 = 1;
pub(super) const FIRST_UPDATE: u64 = 2;

/// An unreliable event, which the receiver holds until it has `barrier` bytes of the stream.
pub(crate) fn event_item(barrier: u64, message: &[u8]) -> Vec<u8> {
    let mut item = vec![EVENT as u8];
    item.put_varint(barrier);
    item.put_counted(message);
    item
}

/// The most bytes that a segment at this offset takes besides its contents.
pub(crate) fn segment_overhead(offset: u64) -> usize {
    3 + varint_len(offset)
}

pub(crate) fn write_segment(offset: u64, bytes: &[u8], out: &mut Vec<u8>) {
    out.put_varint(SEGMENT);
    out.put_varint(offset);
    out.put_counted(bytes);
}
