//! What a schema's packets mean to the gateway.

use panzer_core::time::Seconds;
use panzer_schema::model::{Leaf, LeafType, PacketRole, Role, StructDef};

use super::convert::convert;
use crate::{Error, Schema};

/// A packet that carries some of an entity's fields.
pub(super) struct PacketMap {
    /// Its index in the schema.
    pub packet: usize,
    /// Each field that they share: its leaf in the packet, and in the entity.
    pub fields: Vec<(usize, usize)>,
    /// The entity's groups that those fields are in.
    pub groups: Vec<usize>,
    /// The time between steady sends. Text alone has none.
    pub period: Option<Seconds>,
}

/// The packets that tell of one kind of entity. Numbers are indices in the schema.
pub(super) struct Kind {
    pub entity: usize,
    pub spawn: PacketMap,
    pub updates: Vec<PacketMap>,
    /// The packet for a leave, and the leaf and value that mark it as one.
    pub leave: (usize, usize, i64),
}

pub(super) struct Dialect {
    pub schema: Schema,
    pub welcome: usize,
    /// Each peer gets an entity of the first.
    pub kinds: Vec<Kind>,
    /// The greatest id that every packet can hold.
    pub greatest_id: u16,
}

impl Dialect {
    pub fn new(schema: Schema) -> Result<Self, Error> {
        let structs = &schema.model().structs;
        let welcome = roles(structs).find(|(_, role)| **role == PacketRole::Welcome);
        let (welcome, _) = welcome.ok_or_else(|| missing("@welcome"))?;

        let mut kinds: Vec<Kind> = Vec::new();
        for (packet, role) in roles(structs) {
            if let PacketRole::Spawns { entity } = *role
                && kinds.iter().all(|kind| kind.entity != entity)
            {
                kinds.push(Kind::new(structs, entity, packet)?);
            }
        }
        if kinds.is_empty() {
            return Err(missing("@spawns ENTITY"));
        }
        for (_, role) in roles(structs) {
            if let PacketRole::Updates { entity } = *role
                && kinds.iter().all(|kind| kind.entity != entity)
            {
                return Err(missing(&format!("@spawns {}", structs[entity].name)));
            }
        }

        let ids = structs.iter().filter(|def| def.packet.is_some()).filter_map(id_leaf);
        let greatest = ids.map(|id| id.integer_bounds().1).fold(u16::MAX.into(), i128::min);
        Ok(Self { welcome, kinds, greatest_id: greatest as u16, schema })
    }

    pub fn def(&self, index: usize) -> &StructDef {
        &self.schema.model().structs[index]
    }

    /// The packet that a peer's bytes hold, if they hold a whole one that it could have meant.
    pub fn identify(&self, bytes: &[u8]) -> Option<usize> {
        let type_byte = *bytes.first()?;
        let has_type =
            |def: &StructDef| def.packet.as_ref().is_some_and(|it| it.type_byte == type_byte);
        let packet = self.schema.model().structs.iter().position(has_type)?;
        let def = self.def(packet);
        let is_finite = |leaf: &Leaf| !leaf.is_float() || leaf.number(bytes).is_finite();
        (bytes.len() >= def.size && def.leaves.iter().all(is_finite)).then_some(packet)
    }

    /// The packet with its defaults, about the entity with this id.
    pub fn blank(&self, packet: usize, id: u16) -> Vec<u8> {
        let def = self.def(packet);
        let mut bytes = def.defaults.clone();
        id_leaf(def).inspect(|leaf| leaf.set_integer(&mut bytes, id.into()));
        bytes
    }

    /// An event's contents, from the entity with this id. `None` if it is no event for plain peers,
    /// or would read as a leave.
    pub fn event(&self, packet: usize, contents: &[u8], id: u16) -> Option<Vec<u8>> {
        let def = self.def(packet);
        if def.packet.is_none() || !matches!(def.role, Role::Event { .. }) {
            return None;
        }
        let mut bytes = self.blank(packet, id);
        for leaf in def.leaves.iter().filter(|leaf| is_content(leaf)) {
            convert((leaf, contents), (leaf, &mut bytes));
        }
        (!self.reads_as_leave(packet, &bytes)).then_some(bytes)
    }

    pub fn reads_as_leave(&self, packet: usize, bytes: &[u8]) -> bool {
        let def = self.def(packet);
        def.packet.iter().flat_map(|packet| &packet.roles).any(|role| match *role {
            PacketRole::Leaves { leaf, value, .. } => {
                def.leaves[leaf].integer(bytes) == value.into()
            }
            _ => false,
        })
    }
}

impl Kind {
    fn new(structs: &[StructDef], entity: usize, spawn: usize) -> Result<Self, Error> {
        let leave = roles(structs).find_map(|(packet, role)| match *role {
            PacketRole::Leaves { entity: of, leaf, value } if of == entity => {
                Some((packet, leaf, value))
            }
            _ => None,
        });
        let packet_map = |packet| PacketMap::new(structs, packet, &structs[entity]);
        let updates = roles(structs).filter(|(_, role)| **role == PacketRole::Updates { entity });
        Ok(Self {
            entity,
            spawn: packet_map(spawn),
            updates: updates.map(|(packet, _)| packet_map(packet)).collect(),
            leave: leave.ok_or_else(|| missing(&format!("@leaves {}", structs[entity].name)))?,
        })
    }
}

impl PacketMap {
    fn new(structs: &[StructDef], packet: usize, entity: &StructDef) -> Self {
        let twin = |leaf: &Leaf| entity.leaves.iter().position(|other| other.path == leaf.path);
        let leaves = structs[packet].leaves.iter().enumerate().filter(|(_, leaf)| is_content(leaf));
        let fields: Vec<_> =
            leaves.filter_map(|(index, leaf)| Some((index, twin(leaf)?))).collect();

        let carries = |leaf: &usize| fields.iter().any(|(_, shared)| shared == leaf);
        let groups: Vec<_> = (0..entity.groups.len())
            .filter(|&group| entity.groups[group].leaves.iter().any(carries))
            .collect();
        let numbers = groups.iter().map(|&group| &entity.groups[group]);
        let numbers = numbers.filter(|group| !is_text(&entity.leaves[group.leaves[0]]));
        let period = numbers.map(|group| 1.0 / group.rate_hz).reduce(f64::min);
        Self { packet, fields, groups, period }
    }
}

pub(super) fn is_text(leaf: &Leaf) -> bool {
    matches!(leaf.ty, LeafType::Text(_))
}

fn is_content(leaf: &Leaf) -> bool {
    !matches!(&*leaf.path, "type" | "id")
}

fn id_leaf(def: &StructDef) -> Option<&Leaf> {
    def.leaves.iter().find(|leaf| leaf.path == "id")
}

/// Each role of each packet, with the packet's index.
fn roles(structs: &[StructDef]) -> impl Iterator<Item = (usize, &PacketRole)> {
    structs.iter().enumerate().flat_map(|(index, def)| {
        def.packet.iter().flat_map(|packet| &packet.roles).map(move |role| (index, role))
    })
}

fn missing(role: &str) -> Error {
    Error::Invalid(format!(
        "plain clients need a struct marked `@packet N {role}`, and this schema has none: \
         add one, as docs/plain.md shows"
    ))
}
