//! The description of a schema's structs from which Lua and JavaScript build their codecs.
//!
//! ```text
//! constant NAME VALUE
//! struct NAME ROLE SIZE                                       record, entity or event
//! leaf PATH TYPE OFFSET SIZE SHIFT WIDTH LIMIT MOVES PRESS    each number or text of the last struct
//! list LENGTH_PATH ARRAY_PATH                                 each array of the last struct that is a list
//! ```
//!
//! - TYPE is `text`, `bool`, or a number's type as Rust spells it.
//! - SHIFT and WIDTH are 0 unless the leaf is a bit-field.
//! - LIMIT is the largest magnitude that can be sent.
//! - MOVES is `rate` or `input` if the leaf keeps an owner's entity moving, and otherwise `-`.
//! - PRESS is `press` for an input of which every write counts, not only a frame's last, and otherwise `-`.

use std::fmt::{self, Write};

use panzer_schema::model::{Group, LeafType, Model, Role, Scalar, StructDef};

use crate::simulation::has_buttons;
use crate::wire::payload::magnitude_limit;

/// Describes every struct and constant of a schema.
pub fn describe_layout(model: &Model) -> String {
    let mut text = String::new();
    write_model(model, &mut text).expect("a String takes any text");
    text
}

fn write_model(model: &Model, out: &mut String) -> fmt::Result {
    for constant in &model.constants {
        writeln!(out, "constant {} {}", constant.name, constant.literal)?;
    }
    for def in &model.structs {
        let role = match def.role {
            Role::Record => "record",
            Role::Entity { .. } => "entity",
            Role::Event { .. } => "event",
        };
        writeln!(out, "struct {} {role} {}", def.name, def.size)?;
        for index in 0..def.leaves.len() {
            write_leaf(def, index, out)?;
        }
        for list in def.groups.iter().flat_map(|group| &group.lists) {
            for array in &list.paths {
                writeln!(out, "list {} {array}", def.leaves[list.length].path)?;
            }
        }
    }
    Ok(())
}

fn write_leaf(def: &StructDef, index: usize, out: &mut String) -> fmt::Result {
    let leaf = &def.leaves[index];
    let ty = match leaf.ty {
        LeafType::Text(_) => "text".into(),
        LeafType::Number(scalar) => format!("{scalar:?}").to_ascii_lowercase(),
    };
    let (shift, width) = leaf.bits.map_or((0, 0), |bits| (bits.shift, bits.width));
    let group = def.groups.iter().find(|group| group.leaves.binary_search(&index).is_ok());
    // A value with a range is clamped to that, so any magnitude will do.
    let is_clamped = leaf.range.is_some() && !leaf.wraps;
    let mut limit = group.filter(|_| !is_clamped).map_or(f64::MAX, |it| magnitude_limit(leaf, it));
    if leaf.ty == LeafType::Number(Scalar::F32) {
        limit = limit.min(f32::MAX.into());
    }
    let moves = group.and_then(|group| how_it_moves(def, group, index)).unwrap_or("-");
    let is_press = def.traits.simulated.as_ref().is_some_and(|simulated| {
        simulated.pulses.contains(&index) || simulated.inputs.contains(&index) && has_buttons(leaf)
    });
    let press = if is_press { "press" } else { "-" };
    let (path, offset, size) = (&leaf.path, leaf.offset, leaf.span().len());
    writeln!(out, "leaf {path} {ty} {offset} {size} {shift} {width} {limit:e} {moves} {press}")
}

fn how_it_moves(def: &StructDef, group: &Group, leaf: usize) -> Option<&'static str> {
    // What has a lifetime, such as a bullet, flies on without its game.
    if group.server || def.traits.lifetime.is_some() {
        return None;
    }
    match &def.traits.simulated {
        // An angle that was reset would spin the player round.
        Some(simulated) if simulated.inputs.contains(&leaf) => {
            (!def.leaves[leaf].wraps).then_some("input")
        }
        Some(simulated) if simulated.state.contains(&leaf) => None,
        _ => group.quantities.iter().any(|it| it.rate.contains(&Some(leaf))).then_some("rate"),
    }
}

#[cfg(test)]
mod tests {
    use panzer_schema::Schema;

    use super::*;

    #[test]
    fn each_leaf_and_list_has_its_line() {
        let header = "#define N 2
            // @entity
            typedef struct {
                float x, y; // @position
                float vx;   // @velocity x
                int8_t bits : 3, count;
                char name[4];
                bool bag[N]; // @length count
            } p;";
        let text = describe_layout(Schema::parse(header).unwrap().model());
        for line in [
            "constant N 2",
            "struct p entity 20",
            "leaf vx f32 8 4 0 0 1e12 rate -",
            "list count bag",
        ] {
            assert!(text.lines().any(|it| it == line), "{line} is not in {text}");
        }
        assert!(
            text.contains("leaf bits i8 12 1 0 3 ") && text.contains("leaf name text 14 4 0 0 "),
            "{text}"
        );
    }
}
