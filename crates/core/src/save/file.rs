//! What saves and recordings share: a heading, and blocks that each have a checksum.
//!
//! ```text
//! file  = "panzer\r\n" version:16 kind:8 block…      the first block has the schema's text
//! block = length:32 crc32(length) crc32(body) body
//! ```
//!
//! The length has a checksum of its own, so that a damaged one is not taken for a file that was cut short.

use panzer_schema::Schema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::limits::{MAX_RECORDING, MAX_SAVE};

/// It ends with a line break, so that a file which has been through a text mode is seen to be damaged.
const MAGIC: &[u8; 8] = b"panzer\r\n";
const VERSION: u16 = 1;
const BLOCK_HEAD: usize = 12;

/// What a file holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// One room.
    Save = 1,
    /// One room, over time.
    Recording = 2,
    /// All of a server's rooms and sessions.
    State = 3,
}

impl FileKind {
    /// How many bytes [`Self::of`] needs.
    pub const HEADING: usize = MAGIC.len() + 3;

    /// Tells it from the start of a file.
    pub fn of(bytes: &[u8]) -> Result<Self, Error> {
        let (version, kind) = match bytes.strip_prefix(MAGIC) {
            Some(&[low, high, kind, ..]) => (u16::from_le_bytes([low, high]), kind),
            _ if bytes.is_empty() => return Err(Error::Invalid("the file is empty".into())),
            _ if MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) => {
                return Err(cut_short());
            }
            _ if bytes.starts_with(b"panzer\r") || bytes.starts_with(b"panzer\n") => {
                return Err(damaged("it has been read or written as text, and not as binary"));
            }
            _ => {
                let is_name =
                    bytes.len() < 256 && !bytes.contains(&b'\n') && str::from_utf8(bytes).is_ok();
                let hint = if is_name { ": give the file's bytes, and not its name" } else { "" };
                return Err(Error::Invalid(format!(
                    "this is neither a save nor a recording{hint}"
                )));
            }
        };
        if version != VERSION {
            return Err(Error::Invalid(format!(
                "the file is of version {version}, and this release reads version {VERSION}: use a newer Panzer"
            )));
        }
        let mut kinds = [Self::Save, Self::Recording, Self::State].into_iter();
        kinds.find(|&it| it as u8 == kind).ok_or_else(|| damaged("it is of no known kind"))
    }

    /// What it is called.
    pub fn name(self) -> &'static str {
        match self {
            Self::Save => "save",
            Self::Recording => "recording",
            Self::State => "state",
        }
    }

    /// Refuses a file that is too large.
    pub fn check_size(self, bytes: u64) -> Result<(), Error> {
        let most = if self == Self::Recording { MAX_RECORDING } else { MAX_SAVE };
        let refusal =
            || format!("the {} is larger than {} MiB, the limit", self.name(), most >> 20);
        (bytes <= most as u64).then_some(()).ok_or_else(|| Error::Limit(refusal()))
    }
}

/// The heading and the first block.
pub(crate) fn start(kind: FileKind, schema: &Schema) -> Vec<u8> {
    let mut bytes = [MAGIC, &VERSION.to_le_bytes()[..], &[kind as u8]].concat();
    append(&mut bytes, &(kind as u8, schema.source()));
    bytes
}

pub(crate) fn append(bytes: &mut Vec<u8>, value: &impl Serialize) {
    let start = bytes.len();
    bytes.resize(start + BLOCK_HEAD, 0);
    *bytes = postcard::to_extend(value, std::mem::take(bytes)).expect("any value can be encoded");
    let (head, body) = bytes[start..].split_at_mut(BLOCK_HEAD);
    let length = body.len() as u32;
    let numbers = [length, crc32fast::hash(&length.to_le_bytes()), crc32fast::hash(body)];
    head.copy_from_slice(numbers.map(u32::to_le_bytes).as_flattened());
}

/// A place between two of a file's blocks.
#[derive(Debug, Clone)]
pub(crate) struct Blocks<'a> {
    pub bytes: &'a [u8],
    pub offset: usize,
}

impl<'a> Blocks<'a> {
    /// Checks a file's size and every checksum, and reads its schema.
    pub fn open(bytes: &'a [u8]) -> Result<(Schema, Self), Error> {
        let kind = FileKind::of(bytes)?;
        kind.check_size(bytes.len() as u64)?;
        let mut blocks = Self { bytes, offset: FileKind::HEADING };
        let mut all = blocks.clone();
        while all.next_body()?.is_some() {}
        let (checked_kind, header): (u8, String) = blocks.decode_next()?;
        if checked_kind != kind as u8 {
            return Err(damaged("its heading is wrong"));
        }
        Ok((Schema::from_bytes("the file's schema", header.as_bytes())?, blocks))
    }

    pub fn is_at_end(&self) -> bool {
        self.offset == self.bytes.len()
    }

    /// A block that must be there.
    pub fn decode_next<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        self.decode_next_if_whole()?.ok_or_else(cut_short)
    }

    /// `None` at the end of the file, or at a block that a crash has cut short.
    pub fn decode_next_if_whole<T: DeserializeOwned>(&mut self) -> Result<Option<T>, Error> {
        match self.next_body()?.map(postcard::take_from_bytes) {
            None => Ok(None),
            Some(Ok((value, []))) => Ok(Some(value)),
            Some(_) => Err(damaged("a block cannot be decoded")),
        }
    }

    fn next_body(&mut self) -> Result<Option<&'a [u8]>, Error> {
        let rest = &self.bytes[self.offset..];
        let Some((head, after)) = rest.split_first_chunk::<BLOCK_HEAD>() else { return Ok(None) };
        let [length, length_sum, body_sum] =
            std::array::from_fn(|index| u32::from_le_bytes(head.as_chunks().0[index]));
        let has_length = crc32fast::hash(&length.to_le_bytes()) == length_sum;
        match after.get(..length as usize) {
            Some(body) if has_length && crc32fast::hash(body) == body_sum => {
                self.offset += BLOCK_HEAD + body.len();
                Ok(Some(body))
            }
            None if has_length => Ok(None),
            // After a power cut, a file system may leave zeros where it had yet to write.
            _ if rest.iter().all(|&byte| byte == 0) => Ok(None),
            _ => Err(damaged(&format!("the checksum at byte {} is wrong", self.offset))),
        }
    }
}

pub(crate) fn damaged(how: &str) -> Error {
    Error::Invalid(format!("the file is damaged: {how}"))
}

pub(crate) fn cut_short() -> Error {
    damaged("it ends too soon")
}

/// Fails unless a file has something as it must.
pub(crate) fn require(holds: bool, otherwise: &str) -> Result<(), Error> {
    holds.then_some(()).ok_or_else(|| damaged(otherwise))
}
