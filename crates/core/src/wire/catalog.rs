//! The numbers by which a schema's structs and groups go on the wire.
//!
//! They are counted oldest version first, so a peer with an older schema has the same numbers for all that it knows.

use std::ops::Range;
use std::sync::Arc;

use panzer_schema::model::{Role, StructDef, Version};
use panzer_schema::sorting::sort_by_key;
use panzer_schema::{Encode, Schema};

use super::bytes::Reader;
use super::delta::DeltaCodec;
use super::payload::Payload;
use super::{Malformed, payload};
use crate::Error;
use crate::limits::{MAX_EVENT, MAX_ITEM};

/// An entity or event struct's place among them all, sorted by version and name.
pub(crate) type Kind = usize;

/// A schema, as it is spoken with one peer. A clone shares everything.
#[derive(Debug, Clone)]
pub(crate) struct Catalog {
    pub schema: Schema,
    /// The lower of the two ends' versions.
    version: Version,
    /// How many of `groups` that version has.
    group_count: u64,
    /// For each kind, its index in the schema and the numbers of its groups.
    kinds: Arc<[(usize, Vec<u64>)]>,
    /// For each group of each entity kind, that kind and the group's place in it.
    groups: Arc<[(Kind, usize)]>,
    /// The groups that some values would make too large to send. All those of an event count together.
    bulky: Arc<[(Kind, Range<usize>)]>,
    /// One for each of `groups`.
    delta_codecs: Arc<[Option<DeltaCodec>]>,
}

impl Catalog {
    pub fn new(schema: Schema) -> Self {
        let structs = &schema.model().structs;
        let mut indices: Vec<usize> =
            (0..structs.len()).filter(|&index| structs[index].role != Role::Record).collect();
        sort_by_key(&mut indices, |&index| (structs[index].since, &structs[index].name));
        let (mut groups, mut bulky) = (Vec::new(), Vec::new());
        for (kind, def) in indices.iter().map(|&index| &structs[index]).enumerate() {
            let own = 0..def.groups.len();
            groups.extend(own.clone().filter(|_| is_entity(def)).map(|group| (kind, group)));
            let pieces = match is_entity(def) {
                true => own.map(|group| group..group + 1).collect(),
                false => vec![own],
            };
            let is_bulky = |piece: &Range<usize>| {
                let most: usize = piece.clone().map(|it| payload::size_bounds(def, it).1).sum();
                most > largest_payload(def, piece.start)
            };
            bulky.extend(pieces.into_iter().filter(is_bulky).map(|piece| (kind, piece)));
        }
        sort_by_key(&mut groups, |&(kind, group)| structs[indices[kind]].groups[group].since);
        let mut kinds: Vec<_> = indices.into_iter().map(|index| (index, Vec::new())).collect();
        for (number, &(kind, _)) in (0..).zip(&groups) {
            kinds[kind].1.push(number);
        }
        let delta_codec =
            |&(kind, group): &(Kind, usize)| DeltaCodec::new(&structs[kinds[kind].0], group);
        let delta_codecs = groups.iter().map(delta_codec).collect();
        Self {
            version: schema.version(),
            group_count: groups.len() as u64,
            schema,
            kinds: kinds.into(),
            groups: groups.into(),
            bulky: bulky.into(),
            delta_codecs,
        }
    }

    /// The same schema, for a peer with which it agrees up to this version.
    pub fn at(&self, version: Version) -> Self {
        let is_known =
            |&(kind, group): &(Kind, usize)| self.def(kind).groups[group].since <= version;
        Self { version, group_count: self.groups.partition_point(is_known) as u64, ..self.clone() }
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// Whether the peer has this kind.
    pub fn knows(&self, kind: Kind) -> bool {
        self.def(kind).since <= self.version
    }

    /// How many of a kind's groups the peer has. They are the first.
    pub fn known_groups(&self, kind: Kind) -> usize {
        self.def(kind).groups.partition_point(|group| group.since <= self.version)
    }

    /// Reads a group's payload. For one that the peer does not have, it reads nothing and gives the defaults.
    pub fn read_payload(
        &self,
        kind: Kind,
        group: usize,
        reader: &mut Reader,
    ) -> Result<Payload, Malformed> {
        let def = self.def(kind);
        match group < self.known_groups(kind) {
            true => {
                payload::decode(def, group, reader, &mut vec![0; def.size]).map(Payload::from_slice)
            }
            false => Ok(payload::encode(def, group, &def.defaults, Default::default())),
        }
    }

    pub fn def(&self, kind: Kind) -> &StructDef {
        &self.schema.model().structs[self.struct_index(kind)]
    }

    pub fn struct_index(&self, kind: Kind) -> usize {
        self.kinds[kind].0
    }

    pub fn defs(&self) -> impl ExactSizeIterator<Item = &StructDef> {
        (0..self.kinds.len()).map(|kind| self.def(kind))
    }

    pub fn group_count(&self) -> u64 {
        self.group_count
    }

    pub fn group_number(&self, kind: Kind, group: usize) -> u64 {
        self.kinds[kind].1[group]
    }

    /// The inverse of [`Self::group_number`], for a number below [`Self::group_count`].
    pub fn group_at(&self, number: u64) -> (Kind, usize) {
        self.groups[number as usize]
    }

    /// The codec for a group's deltas, if it can have any.
    pub fn delta_codec(&self, kind: Kind, group: usize) -> Option<&DeltaCodec> {
        self.delta_codecs[self.group_number(kind, group) as usize].as_ref()
    }

    /// Checks a kind that came from the network.
    pub fn kind_from_wire(&self, number: u64, entity: bool) -> Result<Kind, Malformed> {
        let kind = number as Kind;
        let fits = number < self.kinds.len() as u64
            && self.knows(kind)
            && is_entity(self.def(kind)) == entity;
        fits.then_some(kind).ok_or(Malformed("an unknown kind"))
    }

    pub fn entity_kind(&self, name: &str) -> Result<Kind, Error> {
        self.kind_named(name, true)
    }

    /// The kind that answers a request of this kind.
    pub fn reply_kind(&self, request: Kind) -> Option<Kind> {
        self.kind_named(self.def(request).traits.reply.as_ref()?, false).ok()
    }

    /// Turns a value into checked C bytes in `record`, and returns its kind.
    pub fn encode(
        &self,
        value: &dyn Encode,
        entity: bool,
        record: &mut Vec<u8>,
    ) -> Result<Kind, Error> {
        let kind = self.kind_named(value.struct_name(), entity)?;
        let def = self.def(kind);
        if value.struct_size() != def.size {
            let (name, given, size) = (&def.name, value.struct_size(), def.size);
            return Err(Error::Invalid(format!(
                "this `{name}` has {given} bytes but the schema's has {size}: \
                 build both from the same header"
            )));
        }
        record.clear();
        record.resize(def.size, 0);
        value.write_bytes(record)?;
        payload::prepare(def, record)?;
        self.check_size(kind, record).map(|()| kind)
    }

    /// Like [`Self::encode`], for what a client spawns or sends.
    pub fn encode_for_client(
        &self,
        value: &dyn Encode,
        entity: bool,
        record: &mut Vec<u8>,
    ) -> Result<Kind, Error> {
        let kind = self.encode(value, entity, record)?;
        let (def, verb) = (self.def(kind), if entity { "spawns" } else { "sends" });
        if def.traits.server_only {
            Err(Error::Invalid(format!("`{}` is @server: only the server {verb} it", def.name)))
        } else {
            self.check_known(kind).map(|()| kind)
        }
    }

    pub fn check_known(&self, kind: Kind) -> Result<(), Error> {
        let refusal = || Error::TooNew { kind: self.def(kind).name.clone(), version: self.version };
        self.knows(kind).then_some(()).ok_or_else(refusal)
    }

    /// Like [`Self::encode`], for a value that must be of the kind that an entity already has.
    pub fn encode_as(
        &self,
        value: &dyn Encode,
        kind: Kind,
        record: &mut Vec<u8>,
    ) -> Result<(), Error> {
        if self.encode(value, true, record)? == kind {
            return Ok(());
        }
        let (is, given) = (&self.def(kind).name, value.struct_name());
        Err(Error::Invalid(format!("the entity is a `{is}`, not a `{given}`")))
    }

    /// Fails if any part of a record is too large to send.
    pub fn check_size(&self, kind: Kind, record: &[u8]) -> Result<(), Error> {
        let (def, groups) = (self.def(kind), self.bulky.iter().filter(|bulky| bulky.0 == kind));
        let mut sizes = groups.map(|(_, piece)| {
            let size: usize = piece.clone().map(|group| payload::size_of(def, group, record)).sum();
            (size, largest_payload(def, piece.start))
        });
        let Some((size, most)) = sizes.find(|(size, most)| size > most) else { return Ok(()) };
        let name = &def.name;
        Err(Error::Limit(format!(
            "this `{name}` packs into {size} bytes, and at most {most} can be sent in one piece: \
             give its numbers a @range, or split it"
        )))
    }

    fn kind_named(&self, name: &str, entity: bool) -> Result<Kind, Error> {
        let found = self.defs().position(|def| def.name == name && is_entity(def) == entity);
        found.ok_or_else(|| {
            let role = if entity { "@entity" } else { "@event" };
            let known = self.defs().filter(|def| is_entity(def) == entity);
            let known: Vec<&str> = known.map(|def| def.name.as_str()).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            Error::Invalid(format!("`{name}` is not an {role} of this schema, which has: {known}"))
        })
    }
}

fn is_entity(def: &StructDef) -> bool {
    matches!(def.role, Role::Entity { .. })
}

pub(crate) fn is_reliable(def: &StructDef) -> bool {
    matches!(def.role, Role::Event { reliable: true, .. })
}

fn largest_payload(def: &StructDef, group: usize) -> usize {
    if is_reliable(def) || (is_entity(def) && def.groups[group].is_list()) {
        MAX_EVENT
    } else {
        MAX_ITEM
    }
}
