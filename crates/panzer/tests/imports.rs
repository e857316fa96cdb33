//! No two modules of a crate import each other, directly or through others.
//!
//! A folder counts as one module with all that it holds. A file may import from the folders that it
//! is in, since that is how Rust splits a type's methods over files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::{Item, UseTree};
use walkdir::WalkDir;

/// A module or an item, from the crate's root.
type ItemPath = Vec<String>;
/// What each module imports.
type Imports = BTreeMap<ItemPath, Vec<ItemPath>>;

/// Adds each item that a `use` names. `path` is where the tree starts.
fn flatten(tree: &UseTree, mut path: ItemPath, items: &mut Vec<ItemPath>) {
    let (name, rest) = match tree {
        UseTree::Group(group) => {
            return group.items.iter().for_each(|tree| flatten(tree, path.clone(), items));
        }
        UseTree::Glob(_) => return items.push(path),
        UseTree::Path(step) => (&step.ident, Some(&step.tree)),
        UseTree::Name(last) => (&last.ident, None),
        UseTree::Rename(last) => (&last.ident, None),
    };
    match name.to_string().as_str() {
        "crate" => path.clear(),
        "super" => _ = path.pop(),
        "self" => {}
        name => path.push(name.into()),
    }
    match rest {
        Some(rest) => flatten(rest, path, items),
        None => items.push(path),
    }
}

fn read_imports(source: &Path) -> Imports {
    let mut imports = Imports::new();
    for file in WalkDir::new(source).into_iter().map(|entry| entry.unwrap().into_path()) {
        if file.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let stem = file.strip_prefix(source).unwrap().with_extension("");
        let mut module: ItemPath = stem.iter().map(|name| name.to_str().unwrap().into()).collect();
        module.pop_if(|name| ["mod", "lib", "main"].contains(&name.as_str()));
        let items = imports.entry(module.clone()).or_default();
        for item in syn::parse_file(&fs::read_to_string(&file).unwrap()).unwrap().items {
            if let Item::Use(import) = item {
                flatten(&import.tree, module.clone(), items);
            }
        }
    }
    imports.retain(|module, _| module.last().is_none_or(|name| !name.starts_with("test")));
    imports
}

/// The module that defines an item, through any that only pass it on.
fn home<'a>(item: &'a [String], imports: &'a Imports) -> &'a [String] {
    let depth = (0..=item.len()).rfind(|&depth| imports.contains_key(&item[..depth])).unwrap();
    let (module, name) = (&item[..depth], item.get(depth));
    let original = imports[module].iter().find(|import| import.last() == name && *import != item);
    original.map_or(module, |original| home(original, imports))
}

/// The imports between modules of one folder that are part of a circle.
fn circles(imports: &Imports) -> BTreeSet<(String, String)> {
    let mut edges = BTreeSet::new();
    for (from, items) in imports {
        for to in items.iter().map(|item| home(item, imports)) {
            if let Some(depth) = from.iter().zip(to).position(|(from, to)| from != to) {
                edges.insert((from[..=depth].join("::"), to[..=depth].join("::")));
            }
        }
    }
    // An import of a module that imports nothing is in no circle. Nor is one by a module that nothing imports.
    loop {
        let before = edges.clone();
        edges.retain(|(from, to)| {
            before.iter().any(|edge| edge.0 == *to) && before.iter().any(|edge| edge.1 == *from)
        });
        if edges.len() == before.len() {
            return edges;
        }
    }
}

#[test]
fn no_crate_has_an_import_circle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let crates = fs::read_dir(root.join("crates")).unwrap().map(|entry| entry.unwrap().path());
    for folder in crates.chain([root.join("games/tanks")]) {
        let circles = circles(&read_imports(&folder.join("src")));
        assert!(circles.is_empty(), "in {}: {circles:#?}", folder.display());
    }
}

#[test]
fn a_circle_is_found_through_folders_and_exports() {
    let path = |text: &str| text.split_terminator("::").map(String::from).collect::<ItemPath>();
    let files =
        [("", "a::A"), ("a", "b::inner::B"), ("b", "c::C"), ("b::inner", "A"), ("c", "c::std")];
    let imports = files.map(|(module, item)| (path(module), vec![path(item)])).into();
    let expected = [("a", "b"), ("b", "a")].map(|(from, to)| (from.into(), to.into()));
    assert_eq!(circles(&imports), expected.into());
}
