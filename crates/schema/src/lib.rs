//! Internal to Panzer: C headers as schemas. Only what the `panzer` crate re-exports is stable.

mod leaf;
pub mod model;
