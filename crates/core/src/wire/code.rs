//! The integer that stands for a leaf on the wire, and its bits.

use panzer_schema::model::{Leaf, LeafType, Scalar};

use super::Malformed;
use super::bits::{BitReader, BitWriter};
use super::bytes::{unzigzag, zigzag};

/// How a leaf becomes bits.
#[derive(Debug, Clone, Copy)]
pub(super) enum Code {
    /// Its length without trailing zeros, then its bytes.
    Text,
    Flag,
    /// A float's own bits.
    Exact {
        bits: u32,
    },
    /// Steps from the start of a turn, counted so that an angle of 0 is step 0 where it can be.
    Angle {
        start: f64,
        step: f64,
        count: i64,
        first: i64,
    },
    /// Steps from the low end of a range.
    Ranged {
        low: f64,
        high: f64,
        step: f64,
        last: u64,
    },
    /// Steps from zero.
    Stepped {
        step: f64,
    },
    /// An integer as it is.
    Integer {
        signed: bool,
    },
}

impl Code {
    pub fn of(leaf: &Leaf) -> Self {
        let LeafType::Number(scalar) = leaf.ty else { return Self::Text };
        let step = leaf.step.or((!scalar.is_float() && leaf.range.is_some()).then_some(1.0));
        match (step, leaf.range) {
            _ if scalar == Scalar::Bool => Self::Flag,
            (Some(step), Some((start, end))) if leaf.wraps => {
                let count = (((end - start) / step).round() as i64).max(1);
                Self::Angle { start, step, count, first: (start / step - 1e-6).ceil() as i64 }
            }
            (Some(step), Some((low, high))) => {
                Self::Ranged { low, high, step, last: ((high - low) / step - 1e-6).ceil() as u64 }
            }
            (Some(step), None) => Self::Stepped { step },
            (None, _) if scalar.is_float() => Self::Exact { bits: 8 * scalar.size() as u32 },
            (None, _) => Self::Integer { signed: scalar.is_signed() },
        }
    }

    /// How many bits its number can have. A text has no number.
    pub fn width(self) -> u32 {
        match self {
            Self::Text => 0,
            Self::Flag => 1,
            Self::Exact { bits } => bits,
            Self::Angle { count, .. } => bits_for(count as u64 - 1),
            Self::Ranged { last, .. } => bits_for(last),
            Self::Stepped { .. } | Self::Integer { .. } => 64,
        }
    }

    /// If its number counts steps: the steps that 0 stands for, and the size of one.
    pub fn scale(self) -> Option<(i64, f64)> {
        match self {
            Self::Angle { step, .. } | Self::Stepped { step } => Some((0, step)),
            Self::Ranged { low, step, .. } => Some(((low / step).round() as i64, step)),
            Self::Integer { .. } => Some((0, 1.0)),
            Self::Text | Self::Flag | Self::Exact { .. } => None,
        }
    }

    pub fn put(self, number: i64, bits: &mut BitWriter) {
        match self {
            Self::Text | Self::Flag | Self::Ranged { .. } => bits.put(number as u64, self.width()),
            Self::Exact { .. } | Self::Angle { .. } => {
                bits.put_unless_zero(number as u64, self.width())
            }
            Self::Stepped { .. } | Self::Integer { signed: true } => bits.put_sized(zigzag(number)),
            Self::Integer { signed: false } => bits.put_sized(number as u64),
        }
    }

    #[inline]
    pub fn take(self, bits: &mut BitReader) -> Result<i64, Malformed> {
        Ok(match self {
            Self::Text | Self::Flag | Self::Ranged { .. } => bits.take(self.width())? as i64,
            Self::Exact { .. } | Self::Angle { .. } => bits.take_unless_zero(self.width())? as i64,
            Self::Stepped { .. } | Self::Integer { signed: true } => unzigzag(bits.take_sized()?),
            Self::Integer { signed: false } => bits.take_sized()? as i64,
        })
    }

    /// What [`Self::sum`] must add to `from` to make `number`. An angle takes the short way.
    pub fn difference(self, number: i64, from: i64) -> i64 {
        match self {
            Self::Angle { count, .. } => {
                (number - from.rem_euclid(count) + count / 2).rem_euclid(count) - count / 2
            }
            _ => number.wrapping_sub(from),
        }
    }

    pub fn sum(self, from: i64, difference: i64) -> i64 {
        match self {
            Self::Angle { count, .. } => {
                (from.rem_euclid(count) + difference.rem_euclid(count)) % count
            }
            _ => from.wrapping_add(difference),
        }
    }
}

pub(super) fn bits_for(largest: u64) -> u32 {
    64 - largest.leading_zeros()
}
