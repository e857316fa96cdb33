//! Turns laid-out structs and their annotations into the model.

pub(crate) mod fingerprint;
mod flatten;
mod groups;
mod lists;
mod marks;
mod motion;
mod notes;
mod packets;
mod replies;
mod role;
mod traits;
mod versions;
mod wire;

pub use self::fingerprint::fnv;
use self::replies::Replies;
use crate::c::{Header, Structure};
use crate::error::{Checked, Fault};
use crate::limits;
use crate::model::{Model, Role, StructDef, Traits};

/// Checks every annotation of a header, and works out what each means.
pub fn model(header: &Header, warnings: &mut Vec<Fault>) -> Checked<Model> {
    let mut structs = Vec::new();
    let mut travelling = 0;
    let replies = Replies::read(header, warnings);
    for structure in &header.structs {
        let def = struct_def(header, structure, &replies, warnings)?;
        travelling += usize::from(def.role != Role::Record);
        if travelling > limits::ENTITIES_AND_EVENTS {
            let message = format!(
                "a schema may have at most {} entities and events",
                limits::ENTITIES_AND_EVENTS
            );
            return structure.span.fail(message, "merge some, and tell them apart by a field");
        }
        structs.push(def);
    }
    packets::resolve(header, &mut structs)?;
    for def in &mut structs {
        def.fingerprint = fingerprint::of(def);
    }
    let constants = header.constants.iter().map(|constant| crate::model::Constant {
        name: constant.name.into(),
        literal: match constant.value {
            crate::Value::Integer(number) => number.to_string(),
            ref float => format!("{:?}", crate::c::constant::as_float(float)),
        },
        scalar: constant.scalar,
    });
    Ok(Model { structs, constants: constants.collect() })
}

fn struct_def(
    header: &Header,
    structure: &Structure,
    replies: &Replies,
    warnings: &mut Vec<Fault>,
) -> Checked<StructDef> {
    let role = replies.role_of(structure, role::of(structure, &header.numbers)?);
    let mut flat = flatten::flatten(header, structure)?;
    role::check_size(role, structure, &flat.leaves)?;
    let notes = notes::gather(&flat, &header.numbers)?;
    let motion = motion::resolve(&flat, &notes, role)?;
    wire::apply(&mut flat.leaves, &notes, &motion.quantities)?;
    let defaults = wire::defaults(structure.size, &flat.leaves, &notes)?;
    let reader = traits::Reader {
        role,
        flat: &flat,
        motion: &motion,
        numbers: &header.numbers,
        defaults: &defaults,
    };
    let (mut marks, position) = (reader.read(structure, warnings)?, motion.position());
    let since = replies.since(structure);
    versions::mark_leaves(&mut flat, (role, since), &motion.parts, &marks, warnings);
    let groups = groups::partition(role, structure.span, &flat.leaves, &notes, motion, &mut marks)?;
    Ok(StructDef {
        name: structure.name.clone(),
        size: structure.size,
        align: structure.align,
        role,
        since: flat.leaves.iter().map(|leaf| leaf.since).min().unwrap_or(since),
        traits: Traits { reply: replies.reply_to(structure), ..marks.traits },
        packet: None,
        fields: structure.fields.clone(),
        position,
        groups,
        leaves: flat.leaves,
        defaults,
        fingerprint: 0,
    })
}
