//! Values that several commands take.

use std::path::Path;

pub use panzer::internal::service::seconds;
use panzer::{Schema, SchemaError};

/// The schema at `path`, or else the built-in one.
pub fn schema(path: Option<&Path>) -> Result<Schema, SchemaError> {
    let schema = path.map_or_else(|| Ok(Schema::tanks()), Schema::load)?;
    schema.warnings().for_each(|warning| eprintln!("{warning}\n"));
    Ok(schema)
}

/// Parses a finite number above zero.
pub fn positive(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|&n: &f64| n > 0.0 && n.is_finite());
    number.ok_or_else(|| "give a number above 0".into())
}
