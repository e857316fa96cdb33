//! One group of fields, quantised and packed.
//!
//! ```text
//! payload = [motion header] leaf… [tail, in the simulated group] padding to a byte
//! ```

use panzer_schema::model::{Group, LeafType, StructDef};

use super::Malformed;
pub(crate) use super::bits::Payload;
use super::bits::{BitReader, BitWriter};
use super::bytes::Reader;
use super::code::{Code, bits_for};
pub use super::leaf::magnitude_limit;
use super::leaf::{decode_leaf, encode_leaf};
use super::list;
use super::motion_header::MotionHeader;
use super::tail::{self, Tail};
use crate::Error;

/// Refuses numbers that cannot travel, and clamps the rest to their `@range`.
pub(crate) fn prepare(def: &StructDef, record: &mut [u8]) -> Result<(), Error> {
    for group in &def.groups {
        let prepare = |index: usize, record: &mut [u8]| match def.leaves[index].ty {
            LeafType::Text(_) => Ok(()),
            _ => prepare_leaf(def, group, index, record),
        };
        list::unlisted(group).try_for_each(|index| prepare(index, record))?;
        for it in &group.lists {
            list::prepare(def, it, record)?;
            it.leaves_in_use(&def.leaves, record)
                .skip(1)
                .try_for_each(|index| prepare(index, record))?;
        }
    }
    Ok(())
}

/// Like [`prepare`], for one number.
#[inline]
pub(crate) fn prepare_leaf(
    def: &StructDef,
    group: &Group,
    index: usize,
    record: &mut [u8],
) -> Result<(), Error> {
    let leaf = &def.leaves[index];
    let given = leaf.number(record);
    let range = leaf.range.filter(|_| !leaf.wraps && given.is_finite());
    let value = range.map_or(given, |(low, high)| given.clamp(low, high));
    let limit = magnitude_limit(leaf, group);
    if !value.is_finite() || value.abs() > limit {
        let (name, path) = (&def.name, &leaf.path);
        let rule = if value.is_finite() { format!("within ±{limit:e}") } else { "finite".into() };
        return Err(Error::Invalid(format!("`{name}.{path}` is {value:e}; it must be {rule}")));
    }
    if value != given {
        leaf.set_number(record, value);
    }
    Ok(())
}

/// Packs one group of `record`.
pub(crate) fn encode(
    def: &StructDef,
    group: usize,
    record: &[u8],
    header: MotionHeader,
) -> Payload {
    encode_with_tail(def, group, record, header, &Tail::default()).0
}

/// Like [`encode`], with the tail of a simulated group. Also returns how many of its changes fitted.
pub(crate) fn encode_with_tail(
    def: &StructDef,
    group: usize,
    record: &[u8],
    header: MotionHeader,
    tail: &Tail,
) -> (Payload, usize) {
    let (simulated, group, mut writer) =
        (tail::of_group(def, group), &def.groups[group], BitWriter::default());
    header.write(group, &mut writer);
    let write = |leaf: usize, writer: &mut _| encode_leaf(&def.leaves[leaf], group, record, writer);
    match group.is_list() {
        true => list::write(def, group, record, &mut writer, write),
        false => group.leaves.iter().for_each(|&leaf| write(leaf, &mut writer)),
    }
    let count = simulated.map_or(0, |simulated| tail.write(def, simulated, record, &mut writer));
    (writer.finish(), count)
}

/// Unpacks one group from the front of `reader` into `record`, and returns the bytes that it took.
/// After an error, `record` holds rubbish.
pub(crate) fn decode<'a>(
    def: &StructDef,
    group: usize,
    reader: &mut Reader<'a>,
    record: &mut [u8],
) -> Result<&'a [u8], Malformed> {
    let mut bits = BitReader::new(reader.0);
    unpack(def, group, &mut bits, record)?;
    reader.take(bits.bytes_read())
}

/// Like [`apply`], and returns the tail of a simulated group.
pub(crate) fn apply_with_tail(
    def: &StructDef,
    group: usize,
    payload: &[u8],
    record: &mut [u8],
) -> Tail {
    unpack(def, group, &mut BitReader::new(payload), record).unwrap_or_default()
}

#[inline]
fn unpack(
    def: &StructDef,
    group: usize,
    bits: &mut BitReader,
    record: &mut [u8],
) -> Result<Tail, Malformed> {
    let (simulated, group) = (tail::of_group(def, group), &def.groups[group]);
    MotionHeader::read(group, bits)?;
    let read = |leaf: usize, bits: &mut BitReader, record: &mut [u8]| {
        decode_leaf(&def.leaves[leaf], group, bits, record)
    };
    match group.is_list() {
        true => list::read(def, group, bits, record, read)?,
        false => group.leaves.iter().try_for_each(|&leaf| read(leaf, bits, record))?,
    }
    simulated.map_or(Ok(Tail::default()), |simulated| Tail::read(def, simulated, bits, record))
}

/// Unpacks a payload that is known to be valid.
pub(crate) fn apply(def: &StructDef, group: usize, payload: &[u8], record: &mut [u8]) {
    let outcome = decode(def, group, &mut Reader(payload), record);
    debug_assert!(outcome.is_ok(), "a checked payload failed to decode: {outcome:?}");
}

/// The fewest and the most bytes that a group's payload can take, with an empty tail.
pub fn size_bounds(def: &StructDef, group: usize) -> (usize, usize) {
    let (tail_bits, group) = (u32::from(tail::of_group(def, group).is_some()), &def.groups[group]);
    let sized = |largest: u64| match bits_for(largest) {
        length @ ..=31 => 5 + length,
        length => 11 + length,
    };
    let bounds = |leaf: usize| {
        let leaf = &def.leaves[leaf];
        match Code::of(leaf) {
            Code::Text => (1, sized(leaf.span().len() as u64) + 8 * leaf.span().len() as u32),
            Code::Flag => (1, 1),
            Code::Exact { bits } => (1, 1 + bits),
            Code::Angle { count, .. } => (1, 1 + bits_for(count as u64 - 1)),
            Code::Ranged { last, .. } => (bits_for(last), bits_for(last)),
            Code::Stepped { step } => {
                (1, sized((2.0 * magnitude_limit(leaf, group) / step) as u64))
            }
            Code::Integer { .. } => {
                let (least, greatest) = leaf.integer_bounds();
                (1, sized((greatest - least) as u64))
            }
        }
    };
    let (mut fewest, mut most) = MotionHeader::bit_bounds(group);
    for (least, greatest) in list::unlisted(group).map(bounds) {
        fewest += least;
        most += greatest;
    }
    for list in &group.lists {
        let padded = |bits: u32| bits.next_multiple_of(if list::is_padded(def) { 8 } else { 1 });
        let element = padded(list.element(0).map(|leaf| bounds(leaf).1).sum());
        fewest += 1;
        most += padded(sized(list.capacity as u64)) + element * list.capacity as u32;
    }
    ((fewest + tail_bits).div_ceil(8) as usize, (most + tail_bits).div_ceil(8) as usize)
}

/// The bytes that a group's payload takes for the values in `record`.
pub fn size_of(def: &StructDef, group: usize, record: &[u8]) -> usize {
    encode(def, group, record, MotionHeader::default()).len()
}

#[cfg(test)]
mod tests {
    use panzer_schema::Schema;
    use proptest::prelude::*;

    use super::*;

    const HEADER: &str = "
        // @event
        typedef struct {
            float exact; double wide;
            float stepped;   // @step 0.01
            float ranged;    // @step 0.3 @range -1 1
            float angle;     // @angle
            float compass;   // @angle degrees
            int8_t small; uint64_t big; int64_t negative;
            uint8_t level;   // @range 10 13
            bool flag; int bits : 5;
            char text[5];
        } all;";

    fn round_trip(values: &[(&str, f64)]) -> Vec<f64> {
        let schema = Schema::parse(HEADER).unwrap();
        let def = &schema.model().structs[0];
        let leaf = |path| def.leaves.iter().find(|leaf| leaf.path == path).unwrap();
        let (mut sent, mut received) = (def.defaults.clone(), def.defaults.clone());
        values.iter().for_each(|&(path, value)| leaf(path).set_number(&mut sent, value));
        prepare(def, &mut sent).unwrap();
        apply(def, 0, &encode(def, 0, &sent, MotionHeader::default()), &mut received);
        values.iter().map(|&(path, _)| leaf(path).number(&received)).collect()
    }

    #[test]
    fn numbers_are_rounded_clamped_and_wrapped_as_annotated() {
        let sent = [("stepped", -1.234), ("ranged", 7.0), ("compass", -90.0), ("level", 200.0)];
        assert_eq!(round_trip(&sent), [f64::from(-1.23f32), 1.0, 270.0, 13.0]);
        assert!((round_trip(&[("angle", 100.0)])[0] + 0.531).abs() < 0.001);
    }

    #[test]
    fn unannotated_numbers_travel_exactly() {
        let sent = [("wide", 0.1), ("small", -128.0), ("negative", -9e18), ("bits", -16.0)];
        assert_eq!(round_trip(&sent), sent.map(|(_, value)| value));
    }

    proptest! {
        #[test]
        fn what_decodes_can_be_sent_on_unchanged(bytes in prop::collection::vec(any::<u8>(), 80), sparse: u8) {
            let schema = Schema::parse(HEADER).unwrap();
            let def = &schema.model().structs[0];
            let bytes: Vec<u8> = bytes.iter().map(|byte| byte & sparse).collect();
            let (mut first, mut second) = (def.defaults.clone(), def.defaults.clone());
            if decode(def, 0, &mut Reader(&bytes), &mut first).is_ok() {
                prop_assert!(prepare(def, &mut first.clone()).is_ok());
                let payload = encode(def, 0, &first, MotionHeader::default());
                let (fewest, most) = size_bounds(def, 0);
                prop_assert!((fewest..=most).contains(&payload.len()));
                apply(def, 0, &payload, &mut second);
                prop_assert_eq!(first, second);
            }
        }
    }
}
