//! Bits, packed from the lowest bit of each byte.

use super::Malformed;
use super::bytes::SHORT;

/// Packed bits. Most groups fit without an allocation.
pub(crate) type Payload = smallvec::SmallVec<[u8; 32]>;

/// A sized number is `0` for zero. Otherwise it is `1`, its bit length less one in five bits, and
/// its bits below the highest. This length code says that six more bits follow, to be added.
const LONG: u64 = 31;
/// The Exp-Golomb order for the length of a run of bits.
const LENGTH_ORDER: u32 = 4;
const TOO_LONG: Malformed = Malformed("a number of more than 64 bits");

#[derive(Default)]
pub(super) struct BitWriter {
    bytes: Payload,
    pending: u128,
    pending_bits: u32,
}

impl BitWriter {
    pub fn put(&mut self, value: u64, bits: u32) {
        self.pending |= (u128::from(value) & ((1 << bits) - 1)) << self.pending_bits;
        self.pending_bits += bits;
        while self.pending_bits >= 8 {
            self.bytes.push(self.pending as u8);
            self.pending >>= 8;
            self.pending_bits -= 8;
        }
    }

    /// Zero in one bit, anything else in `bits` more.
    pub fn put_unless_zero(&mut self, value: u64, bits: u32) {
        self.put((value != 0).into(), 1);
        if value != 0 {
            self.put(value, bits);
        }
    }

    pub fn put_sized(&mut self, value: u64) {
        self.put((value != 0).into(), 1);
        if let Some(low_bits) = value.checked_ilog2() {
            self.put(LONG.min(low_bits.into()), 5);
            if let Some(beyond) = u64::from(low_bits).checked_sub(LONG) {
                self.put(beyond, 6);
            }
            self.put(value, low_bits);
        }
    }

    /// An Exp-Golomb code, which is shortest for numbers below 2 to the `order`.
    pub fn put_golomb(&mut self, value: u64, order: u32) {
        let high = (value >> order) + 1;
        self.put(1 << high.ilog2(), high.ilog2() + 1);
        self.put(high, high.ilog2());
        self.put(value, order);
    }

    /// How many bits it holds.
    pub fn len(&self) -> usize {
        8 * self.bytes.len() + self.pending_bits as usize
    }

    /// Appends all of another's bits.
    pub fn append(&mut self, other: &Self) {
        other.bytes.iter().for_each(|&byte| self.put(byte.into(), 8));
        self.put(other.pending as u64, other.pending_bits);
    }

    /// Appends another's length and then its bits. The length is `0` for none, or else `1` and a code
    /// for one less.
    pub fn put_counted(&mut self, other: &Self) {
        self.put((other.len() > 0).into(), 1);
        if let Some(rest) = other.len().checked_sub(1) {
            self.put_golomb(rest as u64, LENGTH_ORDER);
        }
        self.append(other);
    }

    /// Fills the present byte with zeros.
    pub fn pad(&mut self) {
        self.put(0, (8 - self.pending_bits) % 8);
    }

    pub fn finish(mut self) -> Payload {
        self.pad();
        self.bytes
    }
}

pub(super) struct BitReader<'a> {
    bytes: &'a [u8],
    bytes_read: usize,
    pending: u128,
    pending_bits: u32,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, bytes_read: 0, pending: 0, pending_bits: 0 }
    }

    pub fn bytes_read(&self) -> usize {
        self.bytes_read
    }

    pub fn bits_read(&self) -> usize {
        8 * self.bytes_read - self.pending_bits as usize
    }

    /// Reads a length of at most `most`, and returns the position at which so many bits end.
    pub fn take_length(&mut self, most: usize) -> Result<usize, Malformed> {
        let length =
            if self.take(1)? == 0 { 0 } else { self.take_golomb(LENGTH_ORDER)?.saturating_add(1) };
        let length = Some(length).filter(|&length| length <= most as u64);
        Ok(self.bits_read() + length.ok_or(Malformed("an absurd length"))? as usize)
    }

    /// Reads what [`BitWriter::put_counted`] wrote, of at most `most` bits.
    pub fn take_counted(&mut self, most: usize) -> Result<BitWriter, Malformed> {
        let (end, mut copy) = (self.take_length(most)?, BitWriter::default());
        while self.bits_read() < end {
            let bits = (end - self.bits_read()).min(64) as u32;
            copy.put(self.take(bits)?, bits);
        }
        Ok(copy)
    }

    pub fn take(&mut self, bits: u32) -> Result<u64, Malformed> {
        while self.pending_bits < bits {
            let byte = *self.bytes.get(self.bytes_read).ok_or(SHORT)?;
            self.pending |= u128::from(byte) << self.pending_bits;
            self.pending_bits += 8;
            self.bytes_read += 1;
        }
        let value = self.pending & ((1 << bits) - 1);
        self.pending >>= bits;
        self.pending_bits -= bits;
        Ok(value as u64)
    }

    /// Passes over the rest of the present byte.
    pub fn skip_padding(&mut self) {
        self.pending = 0;
        self.pending_bits = 0;
    }

    pub fn take_unless_zero(&mut self, bits: u32) -> Result<u64, Malformed> {
        if self.take(1)? == 0 { Ok(0) } else { self.take(bits) }
    }

    pub fn take_golomb(&mut self, order: u32) -> Result<u64, Malformed> {
        let mut length = 0;
        while self.take(1)? == 0 {
            length += 1;
            if length > 63 {
                return Err(TOO_LONG);
            }
        }
        let high = 1 << length | self.take(length)?;
        Ok((high - 1) << order | self.take(order)?)
    }

    pub fn take_sized(&mut self) -> Result<u64, Malformed> {
        if self.take(1)? == 0 {
            return Ok(0);
        }
        let mut low_bits = self.take(5)?;
        if low_bits == LONG {
            low_bits += self.take(6)?;
        }
        if low_bits > 63 {
            return Err(TOO_LONG);
        }
        Ok(1 << low_bits | self.take(low_bits as u32)?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn sized_numbers_come_back(numbers in prop::collection::vec((any::<u64>(), 0..64), 0..9)) {
            let mut writer = BitWriter::default();
            numbers.iter().for_each(|(value, shift)| writer.put_sized(value >> shift));
            let bytes = writer.finish();

            let mut reader = BitReader::new(&bytes);
            for (value, shift) in numbers {
                prop_assert_eq!(reader.take_sized(), Ok(value >> shift));
            }
            prop_assert_eq!(reader.bytes_read(), bytes.len());
        }
    }
}
