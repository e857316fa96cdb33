//! One field's value, and the checks on its way into a record.

use std::fmt;

use crate::RecordError;
use crate::model::{Leaf, LeafType, Scalar};
use crate::text::{store, until_nul};

/// The value of one number or text in a [`Record`](crate::Record).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A `bool`.
    Bool(bool),
    /// Any integer or enum.
    Integer(i128),
    /// A `float` or `double`.
    Float(f64),
    /// An array of `char`, up to its first NUL. Bytes that are not UTF-8 read as U+FFFD.
    Text(String),
}

impl Value {
    /// The value of `leaf` in its struct's bytes.
    #[doc(hidden)]
    pub fn read(leaf: &Leaf, record: &[u8]) -> Self {
        match leaf.ty {
            LeafType::Text(_) => {
                Self::Text(String::from_utf8_lossy(until_nul(&record[leaf.span()])).into())
            }
            LeafType::Number(Scalar::Bool) => Self::Bool(leaf.integer(record) != 0),
            _ if leaf.is_float() => Self::Float(leaf.number(record)),
            _ => Self::Integer(leaf.integer(record)),
        }
    }

    /// Stores this value as `leaf` of a struct's bytes, if it fits.
    #[doc(hidden)]
    pub fn write(&self, leaf: &Leaf, record: &mut [u8]) -> Result<(), RecordError> {
        match (self, leaf.ty) {
            (Self::Text(text), LeafType::Text(_)) => {
                store(text, &mut record[leaf.span()], &leaf.path)?
            }
            (Self::Bool(flag), LeafType::Number(Scalar::Bool)) => {
                leaf.set_integer(record, (*flag).into())
            }
            (Self::Text(_) | Self::Bool(_), _) | (_, LeafType::Text(_)) => {
                return Err(self.wrong_type(leaf));
            }
            (&Self::Integer(number), _) if leaf.is_float() => {
                leaf.set_number(record, number as f64)
            }
            (&Self::Float(number), LeafType::Number(scalar)) if scalar.is_float() => {
                if scalar == Scalar::F32 && number.is_finite() && (number as f32).is_infinite() {
                    return Err(self.does_not_fit(leaf, format!("numbers up to ±{:e}", f32::MAX)));
                }
                leaf.set_number(record, number);
            }
            _ => leaf.set_integer(record, self.integer_for(leaf)?),
        }
        Ok(())
    }

    fn integer_for(&self, leaf: &Leaf) -> Result<i128, RecordError> {
        let (least, greatest) = leaf.integer_bounds();
        let whole = match *self {
            Self::Integer(number) => Some(number),
            Self::Float(number) if number.fract() == 0.0 => Some(number as i128),
            _ => None,
        };
        whole.filter(|number| (least..=greatest).contains(number)).ok_or_else(|| {
            self.does_not_fit(leaf, format!("whole numbers from {least} to {greatest}"))
        })
    }

    fn does_not_fit(&self, leaf: &Leaf, holds: String) -> RecordError {
        RecordError::DoesNotFit { field: leaf.path.clone(), value: self.to_string(), holds }
    }

    fn wrong_type(&self, leaf: &Leaf) -> RecordError {
        let expected = match leaf.ty {
            LeafType::Text(_) => "text",
            LeafType::Number(Scalar::Bool) => "a bool",
            LeafType::Number(_) => "a number",
        };
        let found = match self {
            Self::Text(_) => "text",
            Self::Bool(_) => "a bool",
            Self::Integer(_) | Self::Float(_) => "a number",
        };
        RecordError::WrongType { field: leaf.path.clone(), expected, found }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => flag.fmt(f),
            Self::Integer(number) => number.fmt(f),
            // Debug switches to an exponent where Display would print hundreds of digits.
            Self::Float(number) => fmt::Debug::fmt(number, f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

macro_rules! convert {
    ($variant:ident: $($source:ty),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

convert!(Bool: bool);
convert!(Integer: i8, u8, i16, u16, i32, u32, i64, u64, i128);
convert!(Float: f32, f64);
convert!(Text: &str, &String, String);

impl From<usize> for Value {
    fn from(value: usize) -> Self {
        Self::Integer(value as i128)
    }
}
