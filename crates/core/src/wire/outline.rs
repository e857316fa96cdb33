//! A schema's outline, as a hello has it.
//!
//! ```text
//! outline = count (version hash:64)… count struct…
//! struct  = name since annotations:16 count field…
//! field   = name since is_predicted aspect:16 × 5
//! ```

use panzer_schema::model::Version;
use panzer_schema::{FieldOutline, Outline, StructOutline};

use super::Malformed;
use super::bytes::{Put, Reader};
use crate::limits::MAX_PACKET;

/// Structs that would take more than this are left out. A refusal then cannot name the difference.
const MAX_STRUCT_BYTES: usize = 16 << 10;
const MAX_NAME: usize = 255;

pub(super) fn write(outline: &Outline, out: &mut Vec<u8>) {
    out.put_varint(outline.hashes.len() as u64);
    for &(version, hash) in &outline.hashes {
        out.put_varint(version.into());
        out.extend(hash.to_le_bytes());
    }
    let start = out.len();
    out.put_varint(outline.structs.len() as u64);
    for StructOutline { name, since, annotations, fields } in &outline.structs {
        out.put_counted(name.as_bytes());
        out.put_varint((*since).into());
        out.extend(annotations.to_le_bytes());
        out.put_varint(fields.len() as u64);
        for FieldOutline { name, since, is_predicted, aspects } in fields {
            out.put_counted(name.as_bytes());
            out.put_varint((*since).into());
            out.push((*is_predicted).into());
            out.extend(aspects.iter().flat_map(|hash| hash.to_le_bytes()));
        }
    }
    if out.len() - start > MAX_STRUCT_BYTES {
        out.truncate(start);
        out.put_varint(0);
    }
}

pub(super) fn read(reader: &mut Reader) -> Result<Outline, Malformed> {
    let hashes = list(reader, |it| Ok((read_version(it)?, u64::from_le_bytes(it.array()?))))?;
    Ok(Outline { hashes, structs: list(reader, read_struct)? })
}

pub(super) fn read_version(reader: &mut Reader) -> Result<Version, Malformed> {
    Ok(reader.count(Version::MAX.into())? as Version)
}

fn read_struct(reader: &mut Reader) -> Result<StructOutline, Malformed> {
    Ok(StructOutline {
        name: reader.text(MAX_NAME)?.into(),
        since: read_version(reader)?,
        annotations: reader.u16()?,
        fields: list(reader, read_field)?,
    })
}

fn read_field(reader: &mut Reader) -> Result<FieldOutline, Malformed> {
    Ok(FieldOutline {
        name: reader.text(MAX_NAME)?.into(),
        since: read_version(reader)?,
        is_predicted: reader.flag()?,
        aspects: [reader.u16()?, reader.u16()?, reader.u16()?, reader.u16()?, reader.u16()?],
    })
}

fn list<T>(
    reader: &mut Reader,
    read: impl Fn(&mut Reader) -> Result<T, Malformed>,
) -> Result<Vec<T>, Malformed> {
    (0..reader.count(MAX_PACKET)?).map(|_| read(reader)).collect()
}
