//! C's `char name[N]` as a Rust value.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};

use crate::RecordError;

/// Text of up to `N` bytes, stored as C stores it: ended by a NUL unless it fills the array.
#[derive(Clone, Copy)]
pub struct Text<const N: usize>(pub(crate) [u8; N]);

impl<const N: usize> Text<N> {
    /// All of `text`, or an error if it is too long or holds a NUL.
    pub fn new(text: &str) -> Result<Self, RecordError> {
        let mut bytes = [0; N];
        store(text, &mut bytes, "Text")?;
        Ok(Self(bytes))
    }

    /// As many whole characters of `text` as fit, up to its first NUL.
    pub fn truncated(text: &str) -> Self {
        let kept = until_nul(&text.as_bytes()[..text.floor_char_boundary(N)]);
        let mut bytes = [0; N];
        bytes[..kept.len()].copy_from_slice(kept);
        Self(bytes)
    }

    /// Its bytes, without the NUL. Those from a C program need not be UTF-8.
    pub fn as_bytes(&self) -> &[u8] {
        until_nul(&self.0)
    }

    /// Its characters, with U+FFFD for bytes that are not UTF-8.
    pub fn to_str(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.as_bytes())
    }
}

#[cfg(feature = "serde")]
impl<const N: usize> serde::Serialize for Text<N> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_str())
    }
}

#[cfg(feature = "serde")]
impl<'de, const N: usize> serde::Deserialize<'de> for Text<N> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// The bytes before the first NUL.
pub(crate) fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len())]
}

/// Fills the array of `field` with `text` and then zeros.
pub(crate) fn store(text: &str, array: &mut [u8], field: &str) -> Result<(), RecordError> {
    let (length, capacity) = (text.len(), array.len());
    if length > capacity {
        return Err(RecordError::TextTooLong { field: field.into(), length, capacity });
    }
    if text.contains('\0') {
        let (expected, found) = ("C text", "text with a NUL inside it");
        return Err(RecordError::WrongType { field: field.into(), expected, found });
    }
    array[..length].copy_from_slice(text.as_bytes());
    array[length..].fill(0);
    Ok(())
}

impl<const N: usize> Default for Text<N> {
    fn default() -> Self {
        Self([0; N])
    }
}

impl<const N: usize> PartialEq for Text<N> {
    fn eq(&self, other: &Self) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl<const N: usize> Eq for Text<N> {}

impl<const N: usize> Hash for Text<N> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_bytes().hash(state);
    }
}

impl<const N: usize> PartialEq<&str> for Text<N> {
    fn eq(&self, other: &&str) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl<const N: usize> TryFrom<&str> for Text<N> {
    type Error = RecordError;

    fn try_from(text: &str) -> Result<Self, RecordError> {
        Self::new(text)
    }
}

impl<const N: usize> fmt::Display for Text<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_str())
    }
}

impl<const N: usize> fmt::Debug for Text<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_str(), f)
    }
}
