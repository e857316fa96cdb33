//! One number or text inside a struct, and how to read and write it in the struct's bytes.

/// A version of a schema, as `@since` gives it.
pub type Version = u16;
/// The version of all that has no `@since`.
pub const FIRST_VERSION: Version = 1;

/// A C arithmetic type. `char` is signed, and an enum is an integer of four bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Scalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    /// `sizeof`, which is also its alignment.
    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Whether it is `float` or `double`.
    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether it is a signed integer.
    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }
}

/// What a leaf holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LeafType {
    /// A number or a `bool`.
    Number(Scalar),
    /// An array of `char` or `unsigned char` of this length.
    Text(usize),
}

/// The place of a bit-field, counted from the lowest bit of the byte at its offset.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BitField {
    /// Bits to skip: 0 to 7.
    pub shift: u32,
    /// Bits it has: 1 to 64.
    pub width: u32,
}

/// One number or text. The accessors take the bytes of the whole struct, little-endian.
#[derive(Debug, Clone)]
pub struct Leaf {
    /// Its name as C would spell it: `hp`, `position.x`, `wheels[2].spin`.
    pub path: String,
    /// Its first byte.
    pub offset: usize,
    /// What it holds.
    pub ty: LeafType,
    /// Where its bits are, if it is a bit-field.
    pub bits: Option<BitField>,
    /// Its precision on the wire, defaults included. For an angle, it divides the turn evenly.
    pub step: Option<f64>,
    /// Its bounds on the wire. For an angle, the one turn into which it is wrapped.
    pub range: Option<(f64, f64)>,
    /// Whether it is an angle, which wraps into `range` instead of being clamped to it.
    pub wraps: bool,
    /// The version of the schema that added it.
    pub since: Version,
}

impl Leaf {
    /// A leaf that travels exactly.
    #[inline]
    pub(crate) fn plain(path: String, offset: usize, ty: LeafType, bits: Option<BitField>) -> Self {
        Self { path, offset, ty, bits, step: None, range: None, wraps: false, since: FIRST_VERSION }
    }

    /// Its path without indices: `wheels[2].spin` is `wheels.spin`, so that an array is named once.
    pub fn field(&self) -> String {
        self.path.split(['[', ']']).step_by(2).collect()
    }

    /// The bytes of the struct that it touches.
    #[inline]
    pub fn span(&self) -> std::ops::Range<usize> {
        let size = match (self.bits, self.ty) {
            (Some(bits), _) => (bits.shift + bits.width).div_ceil(8) as usize,
            (None, LeafType::Number(scalar)) => scalar.size(),
            (None, LeafType::Text(length)) => length,
        };
        self.offset..self.offset + size
    }

    /// Whether it is a `float` or `double`.
    #[inline]
    pub fn is_float(&self) -> bool {
        matches!(self.ty, LeafType::Number(scalar) if scalar.is_float())
    }

    /// The least and greatest value of an integer or `bool`.
    #[inline]
    pub fn integer_bounds(&self) -> (i128, i128) {
        let width = self.place().width;
        match self.ty {
            LeafType::Number(Scalar::Bool) => (0, 1),
            _ if self.is_signed() => (-(1 << (width - 1)), (1 << (width - 1)) - 1),
            _ => (0, (1 << width) - 1),
        }
    }

    /// The value of an integer or `bool`; of a float, its bit pattern.
    #[inline]
    pub fn integer(&self, record: &[u8]) -> i128 {
        let BitField { shift, width } = self.place();
        let top_aligned = self.word(record) << (128 - shift - width);
        if self.is_signed() {
            top_aligned as i128 >> (128 - width)
        } else {
            (top_aligned >> (128 - width)) as i128
        }
    }

    /// Stores the low bits of `value`, leaving neighbouring bit-fields alone.
    #[inline]
    pub fn set_integer(&self, record: &mut [u8], value: i128) {
        let BitField { shift, width } = self.place();
        let mask = ((1u128 << width) - 1) << shift;
        let word = self.word(record) & !mask | (value as u128) << shift & mask;
        let bytes = &mut record[self.span()];
        bytes.copy_from_slice(&word.to_le_bytes()[..bytes.len()]);
    }

    /// The value of any number.
    #[inline]
    pub fn number(&self, record: &[u8]) -> f64 {
        match self.ty {
            LeafType::Number(Scalar::F32) => f32::from_le_bytes(self.array(record)).into(),
            LeafType::Number(Scalar::F64) => f64::from_le_bytes(self.array(record)),
            _ => self.integer(record) as f64,
        }
    }

    /// Stores the nearest value that the type can hold.
    #[inline]
    pub fn set_number(&self, record: &mut [u8], value: f64) {
        let bytes = &mut record[self.offset..];
        match self.ty {
            LeafType::Number(Scalar::F32) => {
                bytes[..4].copy_from_slice(&(value as f32).to_le_bytes());
            }
            LeafType::Number(Scalar::F64) => bytes[..8].copy_from_slice(&value.to_le_bytes()),
            _ => {
                let (least, greatest) = self.integer_bounds();
                self.set_integer(record, (value.round() as i128).clamp(least, greatest));
            }
        }
    }

    /// Copies this leaf between two records of its struct.
    #[inline]
    pub fn copy(&self, from: &[u8], to: &mut [u8]) {
        match self.bits {
            Some(_) => self.set_integer(to, self.integer(from)),
            None => to[self.span()].copy_from_slice(&from[self.span()]),
        }
    }

    /// Whether this leaf is the same, bit for bit, in two records of its struct.
    #[inline]
    pub fn same(&self, a: &[u8], b: &[u8]) -> bool {
        match self.bits {
            Some(_) => self.integer(a) == self.integer(b),
            None => a[self.span()] == b[self.span()],
        }
    }

    #[inline]
    fn is_signed(&self) -> bool {
        matches!(self.ty, LeafType::Number(scalar) if scalar.is_signed())
    }

    #[inline]
    fn place(&self) -> BitField {
        self.bits.unwrap_or(BitField { shift: 0, width: 8 * self.span().len() as u32 })
    }

    #[inline]
    fn word(&self, record: &[u8]) -> u128 {
        record[self.span()].iter().rev().fold(0, |word, &byte| word << 8 | u128::from(byte))
    }

    #[inline]
    fn array<const N: usize>(&self, record: &[u8]) -> [u8; N] {
        *record[self.offset..].first_chunk().expect("a leaf lies inside its struct")
    }
}
