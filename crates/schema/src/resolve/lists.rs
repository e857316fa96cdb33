//! `@length`: which arrays are lists, and what counts them.

use super::flatten::{Flat, Site};
use super::marks::Problem;
use super::notes::is_number;
use crate::annotation::Remark;
use crate::model::List;

const USAGE: &str = "write it like `int items[8]; // @length count`";

/// The list that a remark describes, in a struct with these `defaults`.
pub fn read(flat: &Flat, site: &Site, remark: &Remark, defaults: &[u8]) -> Result<List, Problem> {
    let lengths: Option<Vec<usize>> =
        site.fields.iter().map(|(field, _)| field.lengths.first().copied()).collect();
    let lengths =
        lengths.ok_or(("this is no array, or is a text, which knows its length".into(), USAGE))?;
    let named = remark.words.first().and_then(|&word| flat.named(site.scope, word).ok());
    let is_count = |leaf: usize| {
        is_number(&flat.leaves[leaf])
            && !flat.leaves[leaf].is_float()
            && !site.leaves.contains(&leaf)
    };
    let (length, capacity) = match (named.as_deref(), lengths.first()) {
        (Some(&[length]), Some(&capacity)) if is_count(length) => (length, capacity),
        _ => return Err(("it needs the name of an integer field beside it".into(), USAGE)),
    };
    let arrays = site.fields.iter().map(|(_, leaves)| leaves.clone()).collect();
    let paths = site.fields.iter().map(|(field, _)| flat.path(site, field)).collect();
    let list = List { length, capacity, arrays, paths };
    if lengths.iter().any(|&other| other != capacity) {
        return Err(unequal());
    }
    match list.count(&flat.leaves, defaults) {
        Some(_) => Ok(list),
        None => {
            Err(("the length's default does not fit the array".into(), "change the `@default`"))
        }
    }
}

/// Adds a list to the others, or its arrays to the one with the same length.
pub fn add(lists: &mut Vec<List>, list: List) -> Result<(), Problem> {
    let overlaps = |other: &List| {
        let is_twin = |leaf| leaf == list.length && leaf == other.length;
        other.leaves().any(|leaf| list.contains(leaf) && !is_twin(leaf))
    };
    if lists.iter().any(overlaps) {
        return Err(("a list cannot hold another".into(), "keep one `@length`"));
    }
    match lists.iter_mut().find(|other| other.length == list.length) {
        Some(other) if other.capacity != list.capacity => return Err(unequal()),
        Some(other) => {
            other.arrays.extend(list.arrays);
            other.paths.extend(list.paths);
        }
        None => lists.push(list),
    }
    Ok(())
}

fn unequal() -> Problem {
    ("arrays with one length must have one size".into(), "make them alike, or give each its own")
}
