//! Recordings: a room's changes over time, with a keyframe now and then from which a seek starts.
//!
//! These files are users' data. The types in `change` are version 1 of the format as `postcard` encodes
//! them, and their payloads are as the wire has them. Neither may change without a migration.

mod change;
mod reader;
mod snapshot;
mod writer;

pub(crate) use self::change::{Change, Jiffies, RecordedEntity, RecordedSample};
pub use self::reader::Recording;
pub(crate) use self::snapshot::Snapshot;
pub(crate) use self::writer::Writer;
