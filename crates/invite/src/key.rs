//! A server's key, its hash, and the short code that starts that.
//!
//! As text they are in Crockford's base 32, which can be read aloud and typed in either case.

use std::fmt;

use base32::Alphabet::Crockford;
use sha2::{Digest, Sha256};

/// What comes before a P-256 point's coordinates in a DER SubjectPublicKeyInfo.
const INFO_START: &[u8] =
    b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00\x04";

/// A server's public P-256 key, as its x and y.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Key(pub [u8; 64]);

impl Key {
    /// Its length as text.
    pub(crate) const LETTERS: usize = 103;

    /// The curve's generator, whose private half is the number 1. A relay shows it to browsers,
    /// which insist on a key, although nothing that a relay says is secret or is trusted.
    pub fn of_any_relay() -> Self {
        Self(
            *b"\x6b\x17\xd1\xf2\xe1\x2c\x42\x47\xf8\xbc\xe6\xe5\x63\xa4\x40\xf2\
            \x77\x03\x7d\x81\x2d\xeb\x33\xa0\xf4\xa1\x39\x45\xd8\x98\xc2\x96\
            \x4f\xe3\x42\xe2\xfe\x1a\x7f\x9b\x8e\xe7\xeb\x4a\x7c\x0f\x9e\x16\
            \x2b\xce\x33\x57\x6b\x31\x5e\xce\xcb\xb6\x40\x68\x37\xbf\x51\xf5",
        )
    }

    /// The key in a DER SubjectPublicKeyInfo, if it is one of these.
    pub fn from_info(info: &[u8]) -> Option<Self> {
        info.strip_prefix(INFO_START)?.try_into().ok().map(Self)
    }

    pub(crate) fn info(&self) -> Vec<u8> {
        [INFO_START, &self.0].concat()
    }

    pub(crate) fn read(text: &str) -> Option<Self> {
        base32::decode(Crockford, text)?.try_into().ok().map(Self)
    }

    /// Its hash.
    pub fn pin(&self) -> Pin {
        Pin::of(&self.info())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&base32::encode(Crockford, &self.0))
    }
}

/// The SHA-256 hash of a public key of any kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pin([u8; 32]);

impl Pin {
    /// `info` is a DER SubjectPublicKeyInfo.
    pub fn of(info: &[u8]) -> Self {
        Self(Sha256::digest(info).into())
    }

    /// Its start.
    pub fn code(&self) -> Code {
        Code::starting(&self.0)
    }
}

/// The first 50 bits of a [`Pin`], under which a relay lists its server. Zeros fill its bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Code(pub [u8; 7]);

impl Code {
    /// Its length as text.
    pub(crate) const LETTERS: usize = 10;

    fn starting(pin: &[u8]) -> Self {
        Self(std::array::from_fn(|at| pin[at] & if at == 6 { 0b1100_0000 } else { 0xff }))
    }

    pub(crate) fn read(text: &str) -> Option<Self> {
        let bytes = base32::decode(Crockford, &format!("{text}00"))?;
        (text.len() == Self::LETTERS).then(|| Self::starting(&bytes))
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&base32::encode(Crockford, &self.0)[..Self::LETTERS])
    }
}
