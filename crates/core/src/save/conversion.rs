//! Brings saved entities to another schema. Kinds and fields are matched by name, and new fields get their defaults.

use std::collections::BTreeMap;

use panzer_schema::model::{Leaf, LeafType, Role, Scalar, StructDef};
use panzer_schema::{Schema, Value};

use super::room::SavedEntity;
use crate::Error;
use crate::wire::catalog::{Catalog, Kind};
use crate::wire::payload;

/// Converts entities that have been checked. It fails if any value would be lost or changed.
pub(crate) fn convert(
    entities: &mut [SavedEntity],
    from: &Catalog,
    to: &Catalog,
) -> Result<(), Error> {
    let mut by_kind = BTreeMap::new();
    for entity in entities {
        let old = from.def(entity.kind.into());
        let conversion = by_kind.entry(entity.kind).or_insert_with(|| Conversion::new(old, to));
        let converted = match conversion {
            Some(conversion) => conversion.apply(entity, to),
            None => Err(format!("the schema has no entity `{}`", old.name)),
        };
        converted.map_err(|why| {
            Error::Invalid(format!("entity {} would lose data: {why}", entity.id))
        })?;
    }
    Ok(())
}

/// All that a save made under one schema could hold, and the other could not.
pub fn losses(from: &Schema, to: &Schema) -> Vec<String> {
    let (from, to, mut losses) = (Catalog::new(from.clone()), Catalog::new(to.clone()), Vec::new());
    for old in from.defs().filter(|def| matches!(def.role, Role::Entity { .. })) {
        let Some(conversion) = Conversion::new(old, &to) else {
            losses.push(format!("`{}`", old.name));
            continue;
        };
        let new = to.def(conversion.kind);
        for (leaf, place) in old.leaves.iter().zip(conversion.places) {
            let name = format!("`{}.{}`", old.name, leaf.field());
            if !place.is_some_and(|it| holds_all(&new.leaves[it], leaf)) && !losses.contains(&name)
            {
                losses.push(name);
            }
        }
    }
    losses
}

struct Conversion<'a> {
    old: &'a StructDef,
    kind: Kind,
    /// For each old leaf, the new one with its path.
    places: Vec<Option<usize>>,
}

impl<'a> Conversion<'a> {
    fn new(old: &'a StructDef, to: &Catalog) -> Option<Self> {
        let kind = to.entity_kind(&old.name).ok()?;
        let by_path: BTreeMap<_, _> =
            to.def(kind).leaves.iter().map(|it| &it.path).zip(0..).collect();
        let places = old.leaves.iter().map(|leaf| by_path.get(&leaf.path).copied()).collect();
        Some(Self { old, kind, places })
    }

    fn apply(&self, entity: &mut SavedEntity, to: &Catalog) -> Result<(), String> {
        let (old, new) = (self.old, to.def(self.kind));
        entity.kind = self.kind as u16;
        if old.fingerprint != new.fingerprint {
            let mut record = new.defaults.clone();
            for (leaf, place) in old.leaves.iter().zip(&self.places) {
                let copied = match place {
                    Some(place) => copy(leaf, &entity.record, &new.leaves[*place], &mut record),
                    None => leaf.same(&entity.record, &old.defaults),
                };
                if !copied {
                    let (value, lack) = (
                        Value::read(leaf, &entity.record),
                        place.map_or("lacks", |_| "cannot hold it in"),
                    );
                    let value = value.to_string().escape_debug().take(40).collect::<String>();
                    return Err(format!(
                        "its `{}.{}` is {value}, and the schema {lack} that field",
                        old.name, leaf.path
                    ));
                }
            }
            payload::prepare(new, &mut record).map_err(|error| error.to_string())?;
            entity.record = record;
        }
        to.check_size(self.kind, &entity.record).map_err(|error| error.to_string())
    }
}

/// Returns whether the new leaf can hold the value.
fn copy(old: &Leaf, from: &[u8], new: &Leaf, to: &mut [u8]) -> bool {
    if let (LeafType::Text(_), LeafType::Text(capacity)) = (old.ty, new.ty) {
        let text = &from[old.span()];
        let (kept, rest) = text.split_at(capacity.min(text.len()));
        to[new.span()].fill(0);
        to[new.span()][..kept.len()].copy_from_slice(kept);
        return rest.iter().all(|&byte| byte == 0);
    }
    let value = match Value::read(old, from) {
        Value::Bool(flag) => Value::Integer(flag.into()),
        value => value,
    };
    if value.write(new, to).is_err() {
        return false;
    }
    let number = new.number(to);
    let is_exact = old.is_float() || !new.is_float() || number as i128 == old.integer(from);
    let is_in_range =
        new.wraps || new.range.is_none_or(|(low, high)| (low..=high).contains(&number));
    // A float may have been rounded to just outside a range that has not changed.
    is_exact && (is_in_range || new.range == old.range)
}

/// Whether a leaf can hold every value of an old one.
fn holds_all(new: &Leaf, old: &Leaf) -> bool {
    let bounds = |leaf: &Leaf| {
        let (least, greatest) = leaf.integer_bounds();
        let (least, greatest) = match leaf.ty {
            LeafType::Number(Scalar::F32) if !old.is_float() => {
                (-(1 << 24) as f64, (1 << 24) as f64)
            }
            LeafType::Number(Scalar::F64) if !old.is_float() => {
                (-(1i64 << 53) as f64, (1i64 << 53) as f64)
            }
            _ if leaf.is_float() => (f64::MIN, f64::MAX),
            _ => (least as f64, greatest as f64),
        };
        let range = leaf.range.filter(|_| !leaf.wraps);
        range.map_or((least, greatest), |(low, high)| (low.max(least), high.min(greatest)))
    };
    match (old.ty, new.ty) {
        (LeafType::Text(had), LeafType::Text(has)) => has >= had,
        (LeafType::Number(_), LeafType::Number(_)) => {
            let (had, has) = (bounds(old), bounds(new));
            (new.is_float() || !old.is_float()) && has.0 <= had.0 && has.1 >= had.1
        }
        _ => false,
    }
}
