//! What JavaScript is told of a schema, from which it builds its codec.

use panzer_core::wire::payload::magnitude_limit;
use panzer_schema::model::{LeafType, Model, Role, Scalar, StructDef};
use serde_json::{Value, json};

pub fn of_schema(handle: usize, model: &Model) -> Value {
    let events = model.structs.iter().filter(|def| matches!(def.role, Role::Event { .. }));
    let events: Vec<_> = events.map(|def| &def.name).collect();
    json!({ "handle": handle, "constants": model.constants, "events": events })
}

pub fn of_struct(def: &StructDef) -> Value {
    let lists = def.groups.iter().flat_map(|group| &group.lists);
    let lists = lists.map(|it| json!({ "length": def.leaves[it.length].path, "arrays": it.paths }));
    let leaves = (0..def.leaves.len()).map(|index| of_leaf(def, index));
    json!({ "leaves": leaves.collect::<Value>(), "lists": lists.collect::<Value>() })
}

fn of_leaf(def: &StructDef, index: usize) -> Value {
    let (leaf, size) = (&def.leaves[index], def.leaves[index].span().len());
    let ty = match leaf.ty {
        LeafType::Text(_) => "text",
        LeafType::Number(Scalar::Bool) => "bool",
        LeafType::Number(scalar) if scalar.is_float() => "float",
        LeafType::Number(scalar) if scalar.is_signed() => "signed",
        LeafType::Number(_) => "unsigned",
    };
    let (shift, width) = leaf.bits.map_or((0, 8 * size as u32), |bits| (bits.shift, bits.width));
    let group = def.groups.iter().find(|group| group.leaves.binary_search(&index).is_ok());
    // What has a range is clamped to it.
    let limited = group.filter(|_| leaf.range.is_none() || leaf.wraps);
    let most = limited.map_or(f64::MAX, |group| magnitude_limit(leaf, group));
    let most =
        if leaf.ty == LeafType::Number(Scalar::F32) { most.min(f32::MAX.into()) } else { most };
    // What has a lifetime, such as a bullet, flies on without its game.
    let group = group.filter(|group| !group.server && def.traits.lifetime.is_none());
    let drives = group.and_then(|group| match &def.traits.simulated {
        Some(simulated) if simulated.inputs.contains(&index) => Some("input"),
        Some(simulated) if simulated.state.contains(&index) => None,
        _ => group.quantities.iter().any(|it| it.rate.contains(&Some(index))).then_some("rate"),
    });
    json!({
        "path": leaf.path, "type": ty, "offset": leaf.offset, "size": size,
        "shift": shift, "width": width, "most": most, "drives": drives,
    })
}
