//! `@since`: the version of the schema that added a struct or a field.
//!
//! Doxygen has a tag of the same name, so a `@since` without a whole number up to the limit is prose.

use super::flatten::Flat;
use super::marks::Marks;
use super::motion::Part;
use crate::annotation::{Remark, Tag, unbracketed};
use crate::c::Structure;
use crate::error::Fault;
use crate::limits;
use crate::model::{FIRST_VERSION, Role, Version};

/// The version that a struct's own `@since` gives, or else the first.
pub fn of_struct(structure: &Structure) -> Version {
    structure.remarks.iter().filter_map(stated).max().unwrap_or(FIRST_VERSION)
}

/// Gives each leaf of a struct its version, which is no lower than the struct's `since`. A `@since`
/// that cannot apply is ignored, with a warning.
pub fn mark_leaves(
    flat: &mut Flat,
    (role, since): (Role, Version),
    parts: &[Part],
    marks: &Marks,
    warnings: &mut Vec<Fault>,
) {
    let stated: Vec<_> = flat
        .sites
        .iter()
        .filter(|_| role != Role::Record)
        .flat_map(|site| site.remarks.iter().map(|remark| (remark, site.leaves.clone())))
        .filter_map(|(remark, leaves)| Some((stated(remark)?, remark.span, leaves)))
        .filter(|&(version, ..)| version > since)
        .collect();
    let mut versions = vec![since; flat.leaves.len()];
    let predicted: Vec<usize> = marks.steering().chain(marks.traits.parent).collect();
    for (version, span, leaves) in stated.clone() {
        if leaves.clone().any(|leaf| parts[leaf] != Part::None || predicted.contains(&leaf)) {
            warnings.push(span.fault(
                "`@since` is ignored: motion and simulated state cannot grow, since the two ends would predict differently",
                "add a new entity instead, or have all players update",
            ));
        } else {
            leaves.for_each(|leaf| versions[leaf] = version.max(versions[leaf]));
        }
    }
    for list in &marks.lists {
        let oldest = list.leaves().map(|leaf| versions[leaf]).min().unwrap_or(since);
        let newer = stated.iter().filter(|(version, _, leaves)| {
            *version > oldest && leaves.clone().any(|leaf| list.contains(leaf))
        });
        warnings.extend(newer.map(|(_, span, _)| {
            span.fault(
                "`@since` is ignored: a list, its elements and its length are all of one version",
                "for a new list, mark its length too. To say more of each element, add a second list",
            )
        }));
        list.leaves().for_each(|leaf| versions[leaf] = oldest);
    }
    for (leaf, version) in flat.leaves.iter_mut().zip(versions) {
        leaf.since = version;
    }
}

fn stated(remark: &Remark) -> Option<Version> {
    let word = remark.words.first().filter(|_| remark.tag == Some(Tag::Since))?;
    unbracketed(word.text).parse().ok().filter(|it| (FIRST_VERSION..=limits::VERSION).contains(it))
}
