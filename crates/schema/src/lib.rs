//! Internal to Panzer: C headers as schemas. Only what the `panzer` crate re-exports is stable.
//!
//! Text flows one way: `encoding` → `c` (tokens, declarations, layout) → `resolve` (what the
//! annotations mean) → [`model::Model`].

mod annotation;
mod c;
#[doc(hidden)]
pub mod codec;
mod encoding;
mod error;
mod leaf;
mod limits;
mod list;
pub mod model;
mod number;
mod outline;
mod protection;
mod record;
mod report;
mod resolve;
mod schema;
pub mod sorting;
mod text;
mod typed;
mod value;
mod vocabulary;

#[doc(hidden)]
pub use encoding::decode as decode_text;
#[doc(hidden)]
pub use error::closest;
pub use error::{RecordError, SchemaError};
#[doc(hidden)]
pub use outline::{FieldOutline, Outline, StructOutline};
pub use record::Record;
#[doc(hidden)]
pub use resolve::fnv;
pub use schema::{Schema, TANKS};
pub use text::Text;
pub use typed::{Encode, Struct};
pub use value::Value;
