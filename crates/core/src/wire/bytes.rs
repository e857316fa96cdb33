//! Whole bytes: fixed little-endian integers, varints and counted strings.

use super::Malformed;
use crate::EntityId;
use crate::time::{Seconds, from_jiffies, to_jiffies};

pub(super) const SHORT: Malformed = Malformed("a packet that ends too soon");

pub(super) fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

pub(super) fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

pub(crate) fn varint_len(value: u64) -> usize {
    (value | 1).ilog2() as usize / 7 + 1
}

pub(crate) trait Put {
    fn put_varint(&mut self, value: u64);
    fn put_counted(&mut self, bytes: &[u8]);

    fn put_signed(&mut self, value: i64) {
        self.put_varint(zigzag(value));
    }

    fn put_time(&mut self, time: Seconds) {
        self.put_signed(to_jiffies(time));
    }
}

impl Put for Vec<u8> {
    fn put_varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    fn put_counted(&mut self, bytes: &[u8]) {
        self.put_varint(bytes.len() as u64);
        self.extend_from_slice(bytes);
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..count).ok_or(SHORT)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (head, rest) = self.0.split_first_chunk().ok_or(SHORT)?;
        self.0 = rest;
        Ok(*head)
    }

    pub fn byte(&mut self) -> Result<u8, Malformed> {
        Ok(self.array::<1>()?[0])
    }

    /// A byte that is 0 or 1.
    pub fn flag(&mut self) -> Result<bool, Malformed> {
        Ok(self.count(1)? == 1)
    }

    /// A flag, and then a time if the flag is set.
    pub fn optional_time(&mut self) -> Result<Option<Seconds>, Malformed> {
        self.flag()?.then(|| self.time()).transpose()
    }

    /// All that is left.
    pub fn rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.0)
    }

    /// Fails unless everything has been read.
    pub fn finish(&self) -> Result<(), Malformed> {
        self.is_empty().then_some(()).ok_or(Malformed("bytes after the last field"))
    }

    pub fn u16(&mut self) -> Result<u16, Malformed> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn f64(&mut self) -> Result<f64, Malformed> {
        let value = f64::from_le_bytes(self.array()?);
        value.is_finite().then_some(value).ok_or(Malformed("a number that is not finite"))
    }

    /// Nothing needs more than 63 bits, and refusing more keeps sums from overflowing.
    pub fn varint(&mut self) -> Result<u64, Malformed> {
        let mut value = 0;
        for shift in (0..63).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Malformed("an overlong varint"))
    }

    pub fn signed(&mut self) -> Result<i64, Malformed> {
        self.varint().map(unzigzag)
    }

    pub fn time(&mut self) -> Result<Seconds, Malformed> {
        // Some 9,000 years, and exact as a float.
        let jiffies = Some(self.signed()?).filter(|jiffies| jiffies.abs() < 1 << 50);
        jiffies.map(from_jiffies).ok_or(Malformed("an absurd time"))
    }

    pub fn entity(&mut self) -> Result<EntityId, Malformed> {
        let entity = EntityId::new(self.varint()?);
        entity.is_valid().then_some(entity).ok_or(Malformed("an impossible entity id"))
    }

    /// A varint that counts something of which there may be at most `most`.
    pub fn count(&mut self, most: usize) -> Result<usize, Malformed> {
        let count = Some(self.varint()?).filter(|&count| count <= most as u64);
        count.map(|count| count as usize).ok_or(Malformed("a count beyond its limit"))
    }

    pub fn counted(&mut self, most: usize) -> Result<&'a [u8], Malformed> {
        let length = self.count(most)?;
        self.take(length)
    }

    pub fn text(&mut self, most: usize) -> Result<&'a str, Malformed> {
        str::from_utf8(self.counted(most)?).map_err(|_| Malformed("text that is not UTF-8"))
    }
}

/// The number nearest to `near` whose lowest `bits` bits are `low`.
pub(crate) fn unwrap(low: u32, bits: u32, near: i64) -> i64 {
    let shift = 64 - bits;
    near + ((i64::from(low) - near) << shift >> shift)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_varint_comes_back_and_has_its_stated_length(value in 0..1u64 << 63, shift in 0..63) {
            let (value, mut bytes) = (value >> shift, Vec::new());
            bytes.put_varint(value);
            prop_assert_eq!(bytes.len(), varint_len(value));
            prop_assert_eq!(Reader(&bytes).varint(), Ok(value));
        }

        #[test]
        fn a_wrapped_counter_is_recovered(near in 0..1i64 << 40, ahead in -32_000..32_000i64) {
            let value = near + ahead;
            prop_assert_eq!(unwrap(value as u16 as u32, 16, near), value);
        }
    }
}
