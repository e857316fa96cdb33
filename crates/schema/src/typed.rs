//! The traits that let records and `schema!`'s structs stand in for each other.

use crate::RecordError;
use crate::error::exact;

/// A value of one of a schema's structs: a [`Record`](crate::Record), or a struct from `schema!`.
///
/// It is not meant to be implemented by hand.
pub trait Encode {
    /// The struct's name in the header.
    #[doc(hidden)]
    fn struct_name(&self) -> &str;

    /// The struct's `sizeof`.
    #[doc(hidden)]
    fn struct_size(&self) -> usize;

    /// Writes the C bytes into `struct_size` zeros.
    #[doc(hidden)]
    fn write_bytes(&self, zeroed: &mut [u8]) -> Result<(), RecordError>;

    /// Its exact C bytes. Fails if a bit-field holds more than its bits can.
    fn to_bytes(&self) -> Result<Vec<u8>, RecordError> {
        let mut bytes = vec![0; self.struct_size()];
        self.write_bytes(&mut bytes)?;
        Ok(bytes)
    }
}

/// A Rust struct that `schema!` made from a C struct.
///
/// It is not meant to be implemented by hand.
pub trait Struct: Encode + Sized {
    /// The struct's name in the header.
    const NAME: &'static str;

    /// The C struct's `sizeof`.
    const SIZE: usize;

    /// Reads exactly `SIZE` bytes.
    #[doc(hidden)]
    fn read_bytes(exact: &[u8]) -> Self;

    /// Reads the C bytes. Bytes beyond [`SIZE`](Self::SIZE) are ignored.
    fn from_bytes(bytes: &[u8]) -> Result<Self, RecordError> {
        exact(Self::NAME, Self::SIZE, bytes).map(Self::read_bytes)
    }
}
