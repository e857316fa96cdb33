//! The fields of a group that has lists.
//!
//! ```text
//! fields = other leaf… (length element…)…
//! ```
//!
//! An entity's elements each start on a byte, so that a patch finds them wherever they have moved.

use panzer_schema::model::{Group, List, Role, StructDef};

use super::Malformed;
use super::bits::{BitReader, BitWriter, Payload};
use super::leaf::decode_leaf;
use crate::Error;

/// Refuses an impossible length, and gives the elements beyond it their defaults.
pub(super) fn prepare(def: &StructDef, list: &List, record: &mut [u8]) -> Result<(), Error> {
    let length = &def.leaves[list.length];
    let count = list.count(&def.leaves, record).ok_or_else(|| {
        let (name, path, given) = (&def.name, &length.path, length.integer(record));
        Error::Invalid(format!(
            "`{name}.{path}` is {given}, but its list holds 0 to {}",
            list.capacity
        ))
    })?;
    clear_from(def, list, count, record);
    Ok(())
}

/// The leaves of a group that are in no list.
pub(super) fn unlisted(group: &Group) -> impl Iterator<Item = usize> {
    let listed: usize = group
        .lists
        .iter()
        .map(|it| 1 + it.arrays.iter().map(|array| array.len()).sum::<usize>())
        .sum();
    let is_unlisted = |&leaf: &usize| !group.lists.iter().any(|list| list.contains(leaf));
    group.leaves.iter().copied().filter(is_unlisted).take(group.leaves.len() - listed)
}

pub(super) fn is_padded(def: &StructDef) -> bool {
    matches!(def.role, Role::Entity { .. })
}

pub(super) fn write(
    def: &StructDef,
    group: &Group,
    record: &[u8],
    writer: &mut BitWriter,
    write_leaf: impl Fn(usize, &mut BitWriter),
) {
    unlisted(group).for_each(|leaf| write_leaf(leaf, writer));
    for list in &group.lists {
        let count = list.count(&def.leaves, record).unwrap_or(0);
        writer.put_sized(count as u64);
        for index in 0..count {
            if is_padded(def) {
                writer.pad();
            }
            list.element(index).for_each(|leaf| write_leaf(leaf, writer));
        }
    }
}

pub(super) fn read(
    def: &StructDef,
    group: &Group,
    bits: &mut BitReader,
    record: &mut [u8],
    read_leaf: impl Fn(usize, &mut BitReader, &mut [u8]) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    unlisted(group).try_for_each(|leaf| read_leaf(leaf, bits, record))?;
    for list in &group.lists {
        let (count, length) = (bits.take_sized()?, &def.leaves[list.length]);
        if count > list.capacity as u64 || i128::from(count) > length.integer_bounds().1 {
            return Err(Malformed("a list that is too long"));
        }
        length.set_integer(record, count.into());
        for index in 0..count as usize {
            if is_padded(def) {
                bits.skip_padding();
            }
            list.element(index).try_for_each(|leaf| read_leaf(leaf, bits, record))?;
        }
        clear_from(def, list, count as usize, record);
    }
    Ok(())
}

fn clear_from(def: &StructDef, list: &List, count: usize, record: &mut [u8]) {
    for bytes in list.bytes_from(&def.leaves, count) {
        record[bytes.clone()].copy_from_slice(&def.defaults[bytes]);
    }
}

/// The packed elements of an entity's list, whose payload is known to be valid.
pub(crate) fn split<'a>(def: &StructDef, group: usize, payload: &'a [u8]) -> Vec<&'a [u8]> {
    let (group, bits) = (&def.groups[group], &mut BitReader::new(payload));
    let (count, mut record) = (bits.take_sized().unwrap_or(0), def.defaults.clone());
    let element = |index| {
        bits.skip_padding();
        let start = bits.bytes_read();
        for leaf in group.lists[0].element(index) {
            decode_leaf(&def.leaves[leaf], group, bits, &mut record).ok();
        }
        &payload[start..bits.bytes_read()]
    };
    (0..count as usize).map(element).collect()
}

/// The payload of an entity's list that has these packed elements.
pub(crate) fn join(elements: &[&[u8]]) -> Payload {
    let mut length = BitWriter::default();
    length.put_sized(elements.len() as u64);
    let mut payload = length.finish();
    elements.iter().for_each(|element| payload.extend_from_slice(element));
    payload
}
