//! The numbers by which a schema's structs and groups go on the wire.

use std::sync::Arc;

use panzer_schema::model::{Role, StructDef};
use panzer_schema::{Encode, Schema};

use super::delta::DeltaCodec;
use super::{Malformed, payload};
use crate::Error;
use crate::limits::{MAX_EVENT, MAX_ITEM};

/// An entity or event struct's place among them all, sorted by name.
pub(crate) type Kind = usize;

/// A clone shares everything.
#[derive(Debug, Clone)]
pub(crate) struct Catalog {
    pub schema: Schema,
    /// For each kind, its index in the schema and the number of its first group.
    kinds: Arc<[(usize, usize)]>,
    /// For each group of each entity kind, that kind and the group's place in it.
    groups: Arc<[(Kind, usize)]>,
    /// The groups, of any kind, that some values would make too large to send.
    bulky: Arc<[(Kind, usize)]>,
    /// One for each of `groups`.
    delta_codecs: Arc<[Option<DeltaCodec>]>,
}

impl Catalog {
    pub fn new(schema: Schema) -> Self {
        let structs = &schema.model().structs;
        let mut indices: Vec<usize> =
            (0..structs.len()).filter(|&index| structs[index].role != Role::Record).collect();
        indices.sort_by_key(|&index| &structs[index].name);

        let (mut kinds, mut groups, mut bulky) = (Vec::new(), Vec::new(), Vec::new());
        for (kind, index) in indices.into_iter().enumerate() {
            kinds.push((index, groups.len()));
            let def = &structs[index];
            let own = (0..def.groups.len()).map(|group| (kind, group));
            groups.extend(own.clone().filter(|_| is_entity(def)));
            bulky.extend(own.filter(|&(_, group)| {
                payload::size_bounds(def, group).1 > largest_payload(def, group)
            }));
        }
        let delta_codec =
            |&(kind, group): &(Kind, usize)| DeltaCodec::new(&structs[kinds[kind].0], group);
        let delta_codecs = groups.iter().map(delta_codec).collect();
        Self {
            schema,
            kinds: kinds.into(),
            groups: groups.into(),
            bulky: bulky.into(),
            delta_codecs,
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
        self.groups.len() as u64
    }

    pub fn group_number(&self, kind: Kind, group: usize) -> u64 {
        (self.kinds[kind].1 + group) as u64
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
        let fits = number < self.kinds.len() as u64 && is_entity(self.def(kind)) == entity;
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
        match def.traits.server_only {
            true => {
                Err(Error::Invalid(format!("`{}` is @server: only the server {verb} it", def.name)))
            }
            false => Ok(kind),
        }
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

    fn check_size(&self, kind: Kind, record: &[u8]) -> Result<(), Error> {
        let (def, groups) = (self.def(kind), self.bulky.iter().filter(|bulky| bulky.0 == kind));
        let mut sizes = groups
            .map(|&(_, group)| (payload::size_of(def, group, record), largest_payload(def, group)));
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
