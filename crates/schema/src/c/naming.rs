//! Settles the name of every struct, once the whole header is read.

use std::collections::HashSet;

use super::structure::defined_twice;
use super::{Parser, Structure};
use crate::error::{Checked, Fault};
use crate::model::Element;

impl Parser<'_> {
    /// Names each struct that was declared in place after its field, drops those that nothing can
    /// name, and checks that some are left and that no names clash.
    pub(super) fn settle_names(&mut self) -> Checked<()> {
        let structs = &mut self.header.structs;
        name_after_fields(structs);
        let mut nameless = structs.iter().filter(|structure| structure.name.is_empty());
        if let Some(annotated) = nameless.clone().find(|found| !found.annotations.is_empty()) {
            return Err(no_name(annotated));
        }
        if nameless.clone().count() == structs.len() {
            let fix = "declare one, as in `typedef struct { float x, y; } player;`";
            let none = self.cursor.peek().span.fault("this header declares no struct", fix);
            let cause = self.header.set_aside.first.take().or(nameless.next_back().map(no_name));
            return Err(cause.unwrap_or(none));
        }
        drop_nameless(structs);
        let mut seen = HashSet::new();
        match structs.iter().find(|structure| !seen.insert(&structure.name)) {
            Some(second) => defined_twice(&second.name, second.span),
            None => Ok(()),
        }
    }
}

fn no_name(structure: &Structure) -> Fault {
    structure.span.fault("this struct has no name", "write `typedef struct { … } name;`")
}

fn name_after_fields(structs: &mut [Structure]) {
    for index in (0..structs.len()).rev() {
        let (earlier, later) = structs.split_at_mut(index);
        let outer = &later[0];
        for field in outer.fields.iter().filter(|_| !outer.name.is_empty()) {
            if let Element::Struct(inner) = field.element
                && earlier[inner].name.is_empty()
            {
                earlier[inner].name = format!("{}_{}", outer.name, field.name);
            }
        }
    }
}

/// They are the types of variables, and parts of what was set aside. No other struct holds one.
fn drop_nameless(structs: &mut Vec<Structure>) {
    let kept: Vec<_> = (0..structs.len()).filter(|&old| !structs[old].name.is_empty()).collect();
    structs.retain(|structure| !structure.name.is_empty());
    for field in structs.iter_mut().flat_map(|structure| &mut structure.fields) {
        if let Element::Struct(index) = &mut field.element {
            *index = kept.partition_point(|old| old < index);
        }
    }
}
