//! Ownership requests: the messages by which a client takes an entity and gives it back.
//!
//! ```text
//! client → server   take    = 7 entity serial seen sequence count leaf… [digest:64, unless the count is 0]
//!                   release = 8 entity serial
//! server → client   answer  = 7 entity serial result
//!                   revoke  = 8 entity taker
//! ```

use panzer_schema::model::StructDef;
use panzer_schema::sorting::sort_by_key;

use super::Malformed;
use super::bits::BitWriter;
use super::bytes::{Put, Reader};
use super::leaf::encode_leaf;
use crate::EntityId;
use crate::groups::{Groups, leaf_number, numbered_leaf, same_group};

pub(crate) const TAKE_TAG: u8 = 7;
/// The most fields that a take lists as overwritten.
const MAX_OVERWRITTEN: usize = 64;

/// A client writes under this epoch from its take until it is told the real one.
pub(crate) const PROVISIONAL_EPOCH: u32 = u32::MAX;

/// Identifies a take or a release, in both the request and its answer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct OwnershipRequest {
    pub entity: EntityId,
    pub serial: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Take {
    pub request: OwnershipRequest,
    /// How many bytes of the server's stream the client had. The take fails if those lack a change
    /// of owner.
    pub seen: u64,
    /// The client's state packets up to this one are older than the take.
    pub sequence: i64,
    /// What the client has overwritten already. A steal fails if the owner has changed that meanwhile.
    pub overwritten: Option<Overwritten>,
}

/// Some fields of an entity, and the values that a taker found in them.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Overwritten {
    /// Each by its [number](leaf_number). A list's length stands for the whole list.
    pub leaves: Vec<usize>,
    pub digest: u64,
}

impl Overwritten {
    /// The fields of these groups that differ between what was `found` and what has been `written`. Those that move or
    /// are secret do not count, since the taker could not know their values.
    pub fn between(def: &StructDef, groups: Groups, found: &[u8], written: &[u8]) -> Option<Self> {
        let mut leaves = Vec::new();
        for group in Groups::still(def).intersection(groups).iter() {
            let it = &def.groups[group];
            match it.lists.first() {
                Some(list) => {
                    leaves.extend((!same_group(def, group, found, written)).then_some(list.length))
                }
                None => leaves.extend(
                    it.leaves.iter().filter(|&&leaf| !def.leaves[leaf].same(found, written)),
                ),
            }
        }
        leaves.retain(|&leaf| !def.is_secret(leaf));
        leaves.truncate(MAX_OVERWRITTEN);
        leaves.iter_mut().for_each(|leaf| *leaf = leaf_number(def, *leaf));
        (!leaves.is_empty()).then(|| Self { digest: digest(def, &leaves, found), leaves })
    }

    /// The same fields, with their values in a record.
    pub fn in_record(&self, def: &StructDef, record: &[u8]) -> Self {
        Self { leaves: self.leaves.clone(), digest: digest(def, &self.leaves, record) }
    }
}

/// Leaves that do not exist or are secret count for nothing, so a take cannot guess at a secret.
fn digest(def: &StructDef, leaves: &[usize], record: &[u8]) -> u64 {
    let (mut bits, mut numbers) = (BitWriter::default(), leaves.to_vec());
    sort_by_key(&mut numbers, |&number| number);
    numbers.dedup();
    for (group, leaf) in numbers.into_iter().filter_map(|number| numbered_leaf(def, number)) {
        let group = &def.groups[group];
        let mut put = |leaf: usize| encode_leaf(&def.leaves[leaf], group, record, &mut bits);
        match group.lists.first() {
            _ if group.server || def.is_secret(leaf) => {}
            Some(list) if leaf == list.length => {
                list.leaves_in_use(&def.leaves, record).for_each(put)
            }
            _ => put(leaf),
        }
    }
    panzer_schema::fnv(bits.finish().into_iter())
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
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        self.request.write(TAKE_TAG, out);
        out.put_varint(self.seen);
        out.put_varint(self.sequence as u64);
        out.put_varint(self.overwritten.as_ref().map_or(0, |it| it.leaves.len() as u64));
        if let Some(Overwritten { leaves, digest }) = &self.overwritten {
            leaves.iter().for_each(|&leaf| out.put_varint(leaf as u64));
            out.extend(digest.to_le_bytes());
        }
    }

    pub(super) fn read(reader: &mut Reader) -> Result<Self, Malformed> {
        let (request, seen) = (OwnershipRequest::read(reader)?, reader.varint()?);
        let (sequence, count) = (reader.varint()? as i64, reader.count(MAX_OVERWRITTEN)?);
        let leaves =
            (0..count).map(|_| Ok(reader.varint()? as usize)).collect::<Result<_, Malformed>>()?;
        let digest = (count > 0).then(|| reader.array().map(u64::from_le_bytes)).transpose()?;
        Ok(Self {
            request,
            seen,
            sequence,
            overwritten: digest.map(|digest| Overwritten { leaves, digest }),
        })
    }
}
