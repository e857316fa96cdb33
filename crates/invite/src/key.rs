//! A server's key, its hash, and the short code that starts that.

use std::fmt;
use std::sync::LazyLock;

use data_encoding::{Encoding, HEXLOWER, Specification};
use sha2::{Digest, Sha256};

/// Crockford's base 32, which can be read aloud and typed in either case.
pub(crate) static BASE32: LazyLock<Encoding> = LazyLock::new(|| {
    let mut it = Specification::new();
    it.symbols.push_str("0123456789ABCDEFGHJKMNPQRSTVWXYZ");
    it.translate.from.push_str("abcdefghjkmnpqrstvwxyzOoIiLl");
    it.translate.to.push_str("ABCDEFGHJKMNPQRSTVWXYZ001111");
    it.encoding().expect("the alphabet has 32 different symbols")
});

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
        const GENERATOR: &[u8] =
            b"6b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296\
            4fe342e2fe1a7f9b8ee7eb4a7c0f9e162bce33576b315ececbb6406837bf51f5";
        let mut key = Self([0; 64]);
        HEXLOWER.decode_mut(GENERATOR, &mut key.0).expect("it is 64 bytes in hex");
        key
    }

    /// The key in a DER SubjectPublicKeyInfo, if it is one of these.
    pub fn from_info(info: &[u8]) -> Option<Self> {
        info.strip_prefix(INFO_START)?.try_into().ok().map(Self)
    }

    pub(crate) fn info(&self) -> Vec<u8> {
        [INFO_START, &self.0].concat()
    }

    pub(crate) fn read(text: &str) -> Option<Self> {
        BASE32.decode(text.as_bytes()).ok()?.try_into().ok().map(Self)
    }

    /// Its hash.
    pub fn pin(&self) -> Pin {
        Pin::of(&self.info())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        BASE32.encode_write(&self.0, f)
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
        let bytes = BASE32.decode(format!("{text}00").as_bytes()).ok()?;
        (text.len() == Self::LETTERS).then(|| Self::starting(&bytes))
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&BASE32.encode(&self.0)[..Self::LETTERS])
    }
}
