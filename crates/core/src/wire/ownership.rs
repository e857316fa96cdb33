//! Ownership requests: the messages by which a client takes an entity and gives it back.
//!
//! ```text
//! client → server   take    = 7 entity serial seen sequence
//!                   release = 8 entity serial
//! server → client   answer  = 7 entity serial result
//! ```

use super::Malformed;
use super::bytes::{Put, Reader};
use crate::EntityId;

/// A client writes under this epoch from its take until it is told the real one.
pub(crate) const PROVISIONAL_EPOCH: u32 = u32::MAX;

/// Identifies a take or a release, in both the request and its answer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct OwnershipRequest {
    pub entity: EntityId,
    pub serial: u64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Take {
    pub request: OwnershipRequest,
    /// How many bytes of the server's stream the client had. The take fails if those lack a change
    /// of owner.
    pub seen: u64,
    /// The client's state packets up to this one are older than the take.
    pub sequence: i64,
}

/// The answer to a take or a release.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum OwnershipResult {
    Refused,
    Granted,
    Released,
}

impl OwnershipResult {
    pub(super) fn read(reader: &mut Reader) -> Result<Self, Malformed> {
        let result = [Self::Refused, Self::Granted, Self::Released]
            .get(usize::from(reader.byte()?))
            .copied();
        result.ok_or(Malformed("an unknown answer"))
    }
}

impl OwnershipRequest {
    pub(super) fn write(self, tag: u8, out: &mut Vec<u8>) {
        out.push(tag);
        out.put_varint(self.entity.get());
        out.put_varint(self.serial);
    }

    pub(super) fn read(reader: &mut Reader) -> Result<Self, Malformed> {
        Ok(Self { entity: reader.entity()?, serial: reader.varint()? })
    }
}

impl Take {
    pub(super) fn write(self, tag: u8, out: &mut Vec<u8>) {
        self.request.write(tag, out);
        out.put_varint(self.seen);
        out.put_varint(self.sequence as u64);
    }

    pub(super) fn read(reader: &mut Reader) -> Result<Self, Malformed> {
        let (request, seen) = (OwnershipRequest::read(reader)?, reader.varint()?);
        Ok(Self { request, seen, sequence: reader.varint()? as i64 })
    }
}
