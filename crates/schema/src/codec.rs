//! What the code from `schema!` calls to read and write its fields.

use crate::model::{BitField, Leaf, LeafType, Scalar};
use crate::{RecordError, Struct, Text, Value};

/// A type that a generated struct's field can have. Both methods use the first `BYTES` bytes.
pub trait Member: Sized {
    /// Its `sizeof` in C.
    const BYTES: usize;

    /// Reads its C bytes.
    fn read(bytes: &[u8]) -> Self;

    /// Writes its C bytes over zeros.
    fn write(&self, bytes: &mut [u8]) -> Result<(), RecordError>;
}

fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    *bytes.first_chunk().expect("a field lies inside its struct")
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Member for $number {
            const BYTES: usize = size_of::<Self>();

            #[inline]
            fn read(bytes: &[u8]) -> Self {
                Self::from_le_bytes(first(bytes))
            }

            #[inline]
            fn write(&self, bytes: &mut [u8]) -> Result<(), RecordError> {
                bytes[..Self::BYTES].copy_from_slice(&self.to_le_bytes());
                Ok(())
            }
        }
    )*};
}

numbers!(i8, u8, i16, u16, i32, u32, i64, u64, f32, f64);

impl Member for bool {
    const BYTES: usize = 1;

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }

    #[inline]
    fn write(&self, bytes: &mut [u8]) -> Result<(), RecordError> {
        u8::from(*self).write(bytes)
    }
}

impl<const N: usize> Member for Text<N> {
    const BYTES: usize = N;

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        Self(first(bytes))
    }

    #[inline]
    fn write(&self, bytes: &mut [u8]) -> Result<(), RecordError> {
        bytes[..N].copy_from_slice(&self.0);
        Ok(())
    }
}

impl<T: Member, const N: usize> Member for [T; N] {
    const BYTES: usize = N * T::BYTES;

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        std::array::from_fn(|index| T::read(&bytes[index * T::BYTES..]))
    }

    #[inline]
    fn write(&self, bytes: &mut [u8]) -> Result<(), RecordError> {
        self.iter().zip(bytes.chunks_mut(T::BYTES)).try_for_each(|(item, place)| item.write(place))
    }
}

impl<T: Struct> Member for T {
    const BYTES: usize = T::SIZE;

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        T::read_bytes(&bytes[..T::SIZE])
    }

    #[inline]
    fn write(&self, bytes: &mut [u8]) -> Result<(), RecordError> {
        self.write_bytes(&mut bytes[..T::SIZE])
    }
}

/// A bit-field that starts in the first of the bytes that it is given.
pub struct Bits(Leaf);

impl Bits {
    /// A bit-field of the declared type `scalar`.
    #[inline]
    pub fn new(scalar: Scalar, shift: u32, width: u32) -> Self {
        Self(Leaf::plain(
            String::new(),
            0,
            LeafType::Number(scalar),
            Some(BitField { shift, width }),
        ))
    }

    /// Its value.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> i128 {
        self.0.integer(bytes)
    }

    /// Stores `value`, or says that it does not fit `field`.
    #[inline]
    pub fn write(self, field: &str, value: i128, bytes: &mut [u8]) -> Result<(), RecordError> {
        let value = Value::Integer(value);
        // A path needs an allocation, so the leaf gets one only for the sake of the error.
        value
            .write(&self.0, bytes)
            .or_else(|_| value.write(&Leaf { path: field.into(), ..self.0 }, bytes))
    }
}
