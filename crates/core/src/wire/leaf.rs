//! One number or text of a payload, quantised and packed.

use panzer_schema::model::{Group, Leaf};

use super::Malformed;
use super::bits::{BitReader, BitWriter};
use super::code::Code;
use crate::limits::{MAX_MAGNITUDE, stepped_limit};

const OUT_OF_RANGE: Malformed = Malformed("a number outside its range");

/// The largest magnitude that a leaf may have on the wire.
pub fn magnitude_limit(leaf: &Leaf, group: &Group) -> f64 {
    match Code::of(leaf) {
        Code::Stepped { step } => stepped_limit(Some(step)),
        _ if group.quantities.is_empty() => f64::MAX,
        _ => MAX_MAGNITUDE,
    }
}

pub(super) fn encode_leaf(leaf: &Leaf, group: &Group, record: &[u8], writer: &mut BitWriter) {
    // Prediction can carry a value past the limit that `prepare` checked.
    let limited = || {
        let limit = magnitude_limit(leaf, group);
        leaf.number(record).clamp(-limit, limit)
    };
    let code = Code::of(leaf);
    let number = match code {
        Code::Text => {
            let text = &record[leaf.span()];
            let length = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            writer.put_sized(length as u64);
            return text[..length].iter().for_each(|&byte| writer.put(byte.into(), 8));
        }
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
    };
    code.put(number, writer);
}

pub(super) fn decode_leaf(
    leaf: &Leaf,
    group: &Group,
    bits: &mut BitReader,
    record: &mut [u8],
) -> Result<(), Malformed> {
    let check = |fits: bool| fits.then_some(()).ok_or(OUT_OF_RANGE);
    let code = Code::of(leaf);
    let number = code.take(bits)?;
    match code {
        Code::Text => {
            let (text, length) = (&mut record[leaf.span()], bits.take_sized()?);
            check(length <= text.len() as u64)?;
            text.fill(0);
            for byte in &mut text[..length as usize] {
                *byte = bits.take(8)? as u8;
            }
        }
        Code::Flag => leaf.set_integer(record, number.into()),
        Code::Exact { .. } => {
            leaf.set_integer(record, number.into());
            let value = leaf.number(record);
            check(value.abs() <= magnitude_limit(leaf, group))?;
            if let Some((low, high)) = leaf.range {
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
