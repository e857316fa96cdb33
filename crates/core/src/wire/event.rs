//! An event's payload: that of each of its groups in turn. It has a group for each version of the schema
//! that added fields to it, and a peer is sent only those that it knows.

use panzer_schema::model::StructDef;

use super::Malformed;
use super::bytes::Reader;
use super::catalog::{Catalog, Kind};
use super::payload::{self, Payload};

pub(crate) fn encode(def: &StructDef, record: &[u8]) -> Payload {
    let group = |group| payload::encode(def, group, record, Default::default());
    (0..def.groups.len()).flat_map(group).collect()
}

/// The record of a payload that is known to be valid.
pub(crate) fn decode(def: &StructDef, payload: &[u8]) -> Vec<u8> {
    let (mut reader, mut record) = (Reader(payload), vec![0; def.size]);
    for group in 0..def.groups.len() {
        payload::decode(def, group, &mut reader, &mut record).ok();
    }
    record
}

/// Reads what a peer has sent. The fields that it does not know get their defaults.
pub(crate) fn read(
    catalog: &Catalog,
    kind: Kind,
    reader: &mut Reader,
) -> Result<Payload, Malformed> {
    let mut whole = Payload::new();
    for group in 0..catalog.def(kind).groups.len() {
        whole.extend_from_slice(&catalog.read_payload(kind, group, reader)?);
    }
    Ok(whole)
}

/// The part of a valid payload that a peer knows.
pub(crate) fn known_part(catalog: &Catalog, kind: Kind, payload: &[u8]) -> Payload {
    let mut reader = Reader(payload);
    read(catalog, kind, &mut reader).ok();
    payload[..payload.len() - reader.0.len()].into()
}
