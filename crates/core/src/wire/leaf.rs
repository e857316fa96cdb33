//! One number or text of a payload, quantised and packed.

use panzer_schema::model::{Group, Leaf};

use super::Malformed;
use super::bits::{BitReader, BitWriter};
use super::code::Code;
use crate::limits::{MAX_MAGNITUDE, stepped_limit};

/// The largest magnitude that a leaf may have on the wire.
pub fn magnitude_limit(leaf: &Leaf, group: &Group) -> f64 {
    match Code::of(leaf) {
        Code::Stepped { step } => stepped_limit(Some(step)),
        _ if group.quantities.is_empty() => f64::MAX,
        _ => MAX_MAGNITUDE,
    }
}

pub(super) fn encode_leaf(leaf: &Leaf, group: &Group, record: &[u8], writer: &mut BitWriter) {
    let code = Code::of(leaf);
    if let Code::Text = code {
        let text = &record[leaf.span()];
        let length = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        writer.put_sized(length as u64);
        return text[..length].iter().for_each(|&byte| writer.put(byte.into(), 8));
    }
    code.put(quantise_as(code, leaf, group, record), writer);
}

pub(super) fn decode_leaf(
    leaf: &Leaf,
    group: &Group,
    bits: &mut BitReader,
    record: &mut [u8],
) -> Result<(), Malformed> {
    let code = Code::of(leaf);
    let Code::Text = code else { return store(code, leaf, group, code.take(bits)?, record) };
    let (text, length) = (&mut record[leaf.span()], bits.take_sized()?);
    check(length <= text.len() as u64)?;
    text.fill(0);
    for byte in &mut text[..length as usize] {
        *byte = bits.take(8)? as u8;
    }
    Ok(())
}

/// The integer that stands for a number on the wire.
pub(crate) fn quantise(leaf: &Leaf, group: &Group, record: &[u8]) -> i64 {
    quantise_as(Code::of(leaf), leaf, group, record)
}

/// Rounds a number to the value that it would have at the other end.
pub(crate) fn round(leaf: &Leaf, group: &Group, record: &mut [u8]) {
    let code = Code::of(leaf);
    let outcome = store(code, leaf, group, quantise_as(code, leaf, group, record), record);
    debug_assert!(outcome.is_ok(), "`{}` was quantised to outside its range", leaf.path);
}

#[inline]
fn quantise_as(code: Code, leaf: &Leaf, group: &Group, record: &[u8]) -> i64 {
    // Prediction can carry a value past the limit that `prepare` checked.
    let limited = || {
        let limit = magnitude_limit(leaf, group);
        leaf.number(record).clamp(-limit, limit)
    };
    match code {
        Code::Text => 0,
        Code::Flag => (leaf.integer(record) != 0).into(),
        Code::Exact { bits: 32 } => (limited() as f32).to_bits().into(),
        Code::Exact { .. } => limited().to_bits() as i64,
        Code::Angle { step, count, .. } => {
            ((leaf.number(record) / step).round() as i64).rem_euclid(count)
        }
        Code::Ranged { low, step, last, .. } => {
            last.min(((leaf.number(record) - low) / step).round() as u64) as i64
        }
        Code::Stepped { step } => (limited() / step).round() as i64,
        Code::Integer { .. } => {
            let limit = magnitude_limit(leaf, group) as i128;
            leaf.integer(record).clamp(-limit, limit) as i64
        }
    }
}

/// Checks an integer from the wire, and stores the number that it stands for.
#[inline]
pub(super) fn store(
    code: Code,
    leaf: &Leaf,
    group: &Group,
    number: i64,
    record: &mut [u8],
) -> Result<(), Malformed> {
    match code {
        Code::Text => {}
        Code::Flag => leaf.set_integer(record, (number & 1).into()),
        Code::Exact { .. } => {
            leaf.set_integer(record, number.into());
            let value = leaf.number(record);
            check(value.abs() <= magnitude_limit(leaf, group))?;
            if let Some((low, high)) = leaf.range.filter(|_| !leaf.wraps) {
                leaf.set_number(record, value.clamp(low, high));
            }
        }
        Code::Angle { start, step, count, first } => {
            check(number < count)?;
            let steps = first.wrapping_add(number.wrapping_sub(first).rem_euclid(count));
            leaf.set_number(record, start.max(steps as f64 * step));
        }
        Code::Ranged { low, high, step, last } => {
            check(number as u64 <= last)?;
            leaf.set_number(record, high.min(low + number as f64 * step));
        }
        Code::Stepped { step } => {
            let value = number as f64 * step;
            let limit = magnitude_limit(leaf, group);
            check(value.abs() <= limit + step)?;
            leaf.set_number(record, value.clamp(-limit, limit));
        }
        Code::Integer { signed } => {
            let value = if signed { number.into() } else { i128::from(number as u64) };
            let (least, greatest) = leaf.integer_bounds();
            check((least..=greatest).contains(&value))?;
            check(value.abs() as f64 <= magnitude_limit(leaf, group))?;
            leaf.set_integer(record, value);
        }
    }
    Ok(())
}

fn check(fits: bool) -> Result<(), Malformed> {
    fits.then_some(()).ok_or(Malformed("a number outside its range"))
}
