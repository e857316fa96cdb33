//! C names as Rust names.

use std::collections::HashMap;

use heck::ToUpperCamelCase;
use proc_macro2::{Ident, Span};

/// The names taken in one Rust namespace, and the C name that took each.
#[derive(Default)]
pub struct Namespace(HashMap<String, String>);

impl Namespace {
    /// A field or constant, which keeps its name.
    pub fn value(&mut self, c_name: &str) -> Result<Ident, String> {
        self.claim(c_name, c_name.into())
    }

    /// A struct, in CamelCase.
    pub fn structure(&mut self, c_name: &str) -> Result<Ident, String> {
        let camel = c_name.to_upper_camel_case();
        let starts_well = camel.starts_with(|c: char| c.is_ascii_alphabetic());
        self.claim(c_name, if starts_well { camel } else { c_name.into() })
    }

    /// Takes `name` for something that is described as `owner`.
    pub fn claim(&mut self, owner: &str, mut name: String) -> Result<Ident, String> {
        // These are the keywords that `r#` cannot escape.
        if matches!(&*name, "self" | "Self" | "super" | "crate" | "_") {
            name.push('_');
        }
        if let Some(other) = self.0.insert(name.clone(), owner.into()) {
            return Err(format!(
                "`{other}` and `{owner}` would both be `{name}` in Rust: rename one in the header"
            ));
        }
        let is_keyword = name == "gen" || syn::parse_str::<Ident>(&name).is_err();
        Ok(if is_keyword {
            Ident::new_raw(&name, Span::call_site())
        } else {
            Ident::new(&name, Span::call_site())
        })
    }
}
