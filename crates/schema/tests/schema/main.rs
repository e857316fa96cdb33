//! The schema language and records, through the crate's API.

mod c;
mod errors;
mod files;
mod generator;
mod helpers;
mod layouts;
mod meaning;
mod protections;
mod records;
mod released;
mod robustness;
mod warnings;

use panzer_schema::Schema;

const EVERYDAY: &str = include_str!("../headers/everyday.h");
const MINIMAL: &str = include_str!("../headers/minimal.h");
const POSTS: &str = include_str!("../headers/posts.h");

/// A header with one entity, `e`, that has these fields.
fn entity(fields: &str) -> String {
    format!("// @entity\ntypedef struct {{\n{fields}\n}} e;")
}

fn fingerprints(schema: &Schema) -> Vec<u64> {
    schema.model().structs.iter().map(|def| def.fingerprint).collect()
}
