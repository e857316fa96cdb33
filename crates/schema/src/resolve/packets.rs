//! `@packet` and its roles: the structs that plain clients send and receive.

use std::collections::HashMap;

use crate::Value;
use crate::annotation::{Annotation, Tag, find};
use crate::c::Header;
use crate::error::{Checked, suggest};
use crate::model::{Leaf, LeafType, Packet, PacketRole, Role, Scalar, StructDef};
use crate::number::Numbers;
use crate::sorting::sort_by_key;

/// Fills in the `packet` of each struct that is one. An entity may be declared after its packets.
pub fn resolve(header: &Header, structs: &mut [StructDef]) -> Checked<()> {
    let mut owners = HashMap::new();
    for (index, structure) in header.structs.iter().enumerate() {
        let Some(annotation) = find(&structure.annotations, Tag::Packet) else { continue };
        let def = &structs[index];
        let type_byte = type_byte(annotation, def, &header.numbers)?;
        if let Some(other) = owners.insert(type_byte, &structure.name) {
            let message = format!("`{other}` is already packet {type_byte}");
            return annotation.words[0].span.fail(message, "give each packet a number of its own");
        }
        let mut given: Vec<_> = structure
            .annotations
            .iter()
            .filter(|found| (Tag::Welcome..=Tag::Leaves).contains(&found.tag))
            .collect();
        sort_by_key(&mut given, |found| found.tag);
        if given.is_empty() && def.role == Role::Record {
            return annotation.span.fail(
                "this packet has no role",
                "add `@welcome`, `@spawns`, `@updates`, `@leaves` or `@event`",
            );
        }
        let context = Context { def, structs, type_byte, numbers: &header.numbers };
        let roles = given.into_iter().map(|found| context.role(found)).collect::<Checked<_>>()?;
        structs[index].packet = Some(Packet { type_byte, roles });
        structs[index].defaults[0] = type_byte;
    }
    Ok(())
}

fn is_integer(leaf: &Leaf) -> bool {
    super::notes::is_number(leaf) && !leaf.is_float()
}

fn type_byte(annotation: &Annotation, def: &StructDef, numbers: &Numbers) -> Checked<u8> {
    let number = annotation.number_within(0.0, 255.0, numbers)?;
    if number.fract() != 0.0 {
        return annotation.words[0]
            .span
            .fail("a packet's number must be whole", Tag::Packet.usage());
    }
    let first = &def.leaves[0];
    if (&*first.path, first.offset, first.ty, first.bits)
        != ("type", 0, LeafType::Number(Scalar::U8), None)
    {
        return annotation.span.fail(
            "a packet must start with its type byte",
            "make `uint8_t type;` the first field",
        );
    }
    if !def.leaves.iter().any(|leaf| leaf.path == "id" && is_integer(leaf)) {
        return annotation.span.fail("a packet needs an integer `id`", "add `uint16_t id;`");
    }
    if ![0, number as u8].contains(&def.defaults[0]) {
        return annotation.span.fail(
            "the `@default` of `type` is not this packet's number",
            "remove that `@default`",
        );
    }
    Ok(number as u8)
}

/// One packet, and the schema around it.
struct Context<'a> {
    def: &'a StructDef,
    structs: &'a [StructDef],
    type_byte: u8,
    numbers: &'a Numbers<'a>,
}

impl Context<'_> {
    fn role(&self, annotation: &Annotation) -> Checked<PacketRole> {
        if annotation.tag == Tag::Welcome {
            return Ok(PacketRole::Welcome);
        }
        let entity = self.entity(annotation)?;
        let shared = self.shared_fields(annotation, &self.structs[entity])?;
        match annotation.tag {
            Tag::Spawns => Ok(PacketRole::Spawns { entity }),
            Tag::Updates if shared == 0 => {
                let message =
                    format!("this packet shares no field with `{}`", self.structs[entity].name);
                annotation.span.fail(message, "name its fields as the entity does")
            }
            Tag::Updates => Ok(PacketRole::Updates { entity }),
            _ => self.leave_mark(annotation).map(|(leaf, value)| PacketRole::Leaves {
                entity,
                leaf,
                value,
            }),
        }
    }

    fn entity(&self, annotation: &Annotation) -> Checked<usize> {
        let name = annotation.words[0];
        let is_entity = |def: &StructDef| matches!(def.role, Role::Entity { .. });
        self.structs.iter().position(|def| is_entity(def) && def.name == name.text).ok_or_else(
            || {
                let entities =
                    self.structs.iter().filter(|def| is_entity(def)).map(|def| def.name.as_str());
                let fix = suggest(name.text, entities, "name a struct that is marked `@entity`");
                name.span.fault(format!("there is no entity `{}`", name.text), fix)
            },
        )
    }

    /// Counts the fields that the gateway will copy, and checks that it can.
    fn shared_fields(&self, annotation: &Annotation, entity: &StructDef) -> Checked<usize> {
        let is_text = |leaf: &Leaf| matches!(leaf.ty, LeafType::Text(_));
        let theirs: HashMap<_, _> =
            entity.leaves.iter().map(|leaf| (&leaf.path, is_text(leaf))).collect();
        let mut shared = 0;
        for leaf in self.def.leaves.iter().filter(|leaf| !matches!(&*leaf.path, "type" | "id")) {
            let Some(&text) = theirs.get(&leaf.path) else { continue };
            if text != is_text(leaf) {
                let message = format!(
                    "`{}` is text in only one of `{}` and `{}`",
                    leaf.path, self.def.name, entity.name
                );
                return annotation.span.fail(message, "give both the same type, or rename one");
            }
            shared += 1;
        }
        Ok(shared)
    }

    /// The `field=N` of `@leaves`. A packet that means nothing else is marked by its type alone.
    fn leave_mark(&self, annotation: &Annotation) -> Checked<(usize, i64)> {
        let usage = "write it like `@leaves tank action=7`";
        let extra = &annotation.words[1..];
        let Some((word, (path, number))) =
            extra.first().and_then(|word| Some((word, word.text.split_once('=')?)))
        else {
            if self.def.role == Role::Record && !extra.iter().any(|word| word.text.contains('=')) {
                return Ok((0, self.type_byte.into()));
            }
            return annotation
                .span
                .fail("`@leaves` needs the field and value that mean a leave", usage);
        };
        let candidates = self
            .def
            .leaves
            .iter()
            .enumerate()
            .skip(1)
            .filter(|(_, leaf)| is_integer(leaf) && leaf.path != "id");
        let Some((index, leaf)) = candidates.clone().find(|(_, leaf)| leaf.path == path) else {
            let fix = suggest(path, candidates.map(|(_, leaf)| leaf.path.as_str()), usage);
            return word
                .span
                .fail(format!("`{path}` is not an integer field that can mark a leave"), fix);
        };
        let (least, greatest) = leaf.integer_bounds();
        match crate::number::parse(number, self.numbers) {
            Some(Value::Integer(value))
                if (least..=greatest.min(i64::MAX.into())).contains(&value) =>
            {
                Ok((index, value as i64))
            }
            _ => word
                .span
                .fail(format!("`{path}` holds whole numbers from {least} to {greatest}"), usage),
        }
    }
}
