//! A schema's layout as text, from which the Lua module builds its codec.

use std::ffi::c_char;

use panzer::internal::schema::model::{Leaf, LeafType, Model, Role, StructDef};

use crate::memory::write_text;
use crate::schema::Schema;
use crate::status::{count, need};

/// Only for the Lua module of the same version, and so not in the C header.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_internal_layout(
    schema: Option<&Schema>,
    text: *mut c_char,
    capacity: usize,
) -> i32 {
    count(|| {
        let layout = describe(need(schema, "schema")?.inner.model());
        // SAFETY: the module passes room for `capacity` bytes.
        Ok(unsafe { write_text(&layout, text, capacity) })
    })
}

/// A line for each constant and struct, and after a struct one for each of its leaves.
fn describe(model: &Model) -> String {
    let constants =
        model.constants.iter().map(|(name, value)| format!("constant {name} {value}\n"));
    let structs = model
        .structs
        .iter()
        .flat_map(|def| std::iter::once(struct_line(def)).chain(def.leaves.iter().map(leaf_line)));
    constants.chain(structs).collect()
}

fn struct_line(def: &StructDef) -> String {
    let role = match def.role {
        Role::Record => "record",
        Role::Entity { .. } => "entity",
        Role::Event { .. } => "event",
    };
    format!("struct {} {role} {}\n", def.name, def.size)
}

fn leaf_line(leaf: &Leaf) -> String {
    let ty = match leaf.ty {
        LeafType::Text(_) => "text".into(),
        LeafType::Number(scalar) => format!("{scalar:?}").to_lowercase(),
    };
    let (shift, width) = leaf.bits.map_or((0, 0), |bits| (bits.shift, bits.width));
    format!("leaf {} {ty} {} {} {shift} {width}\n", leaf.path, leaf.offset, leaf.span().len())
}
