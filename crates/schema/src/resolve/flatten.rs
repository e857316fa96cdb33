//! Opens a struct's arrays and nested structs into one list of leaves.

use std::ops::Range;

use crate::annotation::{Annotation, Remark, Tag, Word, find};
use crate::c::{Header, Structure};
use crate::error::{Checked, suggest};
use crate::limits;
use crate::model::{Element, Field, Leaf};

/// A struct's leaves, and the annotations that reach them.
#[derive(Default)]
pub struct Flat<'h> {
    pub leaves: Vec<Leaf>,
    /// Inner declarations come before those that hold them.
    pub sites: Vec<Site<'h>>,
    scopes: Vec<Scope<'h>>,
}

/// One annotated declaration. It has a site for each time that its struct is nested.
pub struct Site<'h> {
    /// The struct in which its names are looked up; 0 is the outermost.
    pub scope: usize,
    pub leaves: Range<usize>,
    /// Its fields, each with its leaves.
    pub fields: Vec<(&'h Field, Range<usize>)>,
    pub annotations: &'h [Annotation<'h>],
    pub remarks: &'h [Remark<'h>],
}

/// One occurrence of a struct.
struct Scope<'h> {
    structure: &'h Structure<'h>,
    /// The length of the part of a path that leads here.
    prefix: usize,
    /// The first leaf of each field, and then the end of the last.
    starts: Vec<usize>,
}

/// Flattens one of the header's structs.
pub fn flatten<'h>(header: &'h Header, structure: &'h Structure) -> Checked<Flat<'h>> {
    let mut flat = Flat::default();
    flat.add_struct(header, structure, "", 0);
    if flat.leaves.iter().any(|leaf| leaf.path.len() > limits::PATH_BYTES) {
        let message =
            format!("a path to a field of this struct is longer than {} bytes", limits::PATH_BYTES);
        return structure.span.fail(message, "shorten the names, or nest less");
    }
    Ok(flat)
}

impl<'h> Flat<'h> {
    fn add_struct(
        &mut self,
        header: &'h Header,
        structure: &'h Structure,
        prefix: &str,
        offset: usize,
    ) {
        let scope = self.scopes.len();
        self.scopes.push(Scope {
            structure,
            prefix: prefix.len(),
            starts: vec![self.leaves.len()],
        });
        for declaration in &structure.declarations {
            let (first, mut fields) = (self.leaves.len(), Vec::new());
            for field in &structure.fields[declaration.fields.clone()] {
                let start = self.leaves.len();
                self.add_field(header, field, prefix, offset + field.offset);
                fields.push((field, start..self.leaves.len()));
                self.scopes[scope].starts.push(self.leaves.len());
            }
            if !(declaration.annotations.is_empty() && declaration.remarks.is_empty()) {
                self.sites.push(Site {
                    scope,
                    leaves: first..self.leaves.len(),
                    fields,
                    annotations: &declaration.annotations,
                    remarks: &declaration.remarks,
                });
            }
        }
    }

    fn add_field(&mut self, header: &'h Header, field: &Field, prefix: &str, offset: usize) {
        let mut paths = vec![format!("{prefix}{}", field.name)];
        for &length in &field.lengths {
            paths = paths
                .iter()
                .flat_map(|path| (0..length).map(move |index| format!("{path}[{index}]")))
                .collect();
        }
        let stride = field.size / paths.len();
        for (path, offset) in paths.into_iter().zip((offset..).step_by(stride)) {
            match field.element {
                Element::Leaf(ty) => self.leaves.push(Leaf::plain(path, offset, ty, field.bits)),
                Element::Struct(index) => {
                    self.add_struct(header, &header.structs[index], &(path + "."), offset)
                }
            }
        }
    }

    /// Each use of `tag`, with its site.
    pub fn tagged(&self, tag: Tag) -> impl Iterator<Item = (&Site<'h>, &'h Annotation<'h>)> {
        self.sites.iter().filter_map(move |site| Some((site, find(site.annotations, tag)?)))
    }

    /// The leaves that `name` means in a scope: a field, a part of one, or a run of fields.
    pub fn named(&self, scope: usize, name: Word) -> Checked<Vec<usize>> {
        let scope = &self.scopes[scope];
        let mut leaves = self.reached_by(scope, name.text);
        if leaves.is_empty() {
            for axis in ["x", "y", "z", "w"] {
                leaves.extend(self.reached_by(scope, &format!("{}_{axis}", name.text)));
            }
        }
        if leaves.is_empty() {
            let fields = scope.structure.fields.iter().map(|field| field.name.as_str());
            let names = fields.map(|field| field.strip_suffix("_x").unwrap_or(field));
            let fix = suggest(
                name.text,
                names,
                "name a field of the same struct; `float x, y` goes by `x`",
            );
            return name
                .span
                .fail(format!("`{}` has no field `{}`", scope.structure.name, name.text), fix);
        }
        Ok(leaves)
    }

    /// The path of one of a site's fields.
    pub fn path(&self, site: &Site, field: &Field) -> String {
        self.leaves[site.leaves.start].path[..self.scopes[site.scope].prefix].to_owned()
            + &field.name
    }

    /// Up to `count` leaves from `first` on, within a scope.
    pub fn run(&self, scope: usize, first: usize, count: usize) -> Vec<usize> {
        let end = self.scopes[scope].starts.last().copied().unwrap_or(first);
        (first..end).take(count).collect()
    }

    fn reached_by(&self, scope: &Scope, path: &str) -> Vec<usize> {
        let head = path.split(['.', '[']).next().unwrap_or(path);
        let Some(&field) = scope.structure.by_name.get(head) else { return Vec::new() };
        let reached = |&leaf: &usize| {
            let rest = self.leaves[leaf].path[scope.prefix..].strip_prefix(path);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        (scope.starts[field]..scope.starts[field + 1]).filter(reached).collect()
    }
}
