//! A parsed header, ready to share.

use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use crate::error::closest;
use crate::model::Model;
use crate::sorting::sort_by_key;
use crate::{Outline, RecordError, SchemaError, c, encoding, limits, resolve};

/// The header of the built-in schema, [`Schema::tanks`].
pub const TANKS: &str = include_str!("tanks.h");

/// A game's structs, read from a C header. Clones are cheap and share their data.
#[derive(Clone)]
pub struct Schema(Arc<Shared>);

struct Shared {
    model: Model,
    /// For each struct, its leaves by path. Only records need them, so they are made on demand.
    paths: Vec<OnceLock<HashMap<String, usize>>>,
    outline: OnceLock<Outline>,
    set_aside: c::SetAside,
    warnings: Vec<String>,
    /// The header's name and text, to report a struct that was set aside when it is asked for.
    file: String,
    source: String,
}

impl Schema {
    /// Reads a header's text. Errors call it `schema.h`.
    pub fn parse(header: &str) -> Result<Self, SchemaError> {
        Self::from_bytes("schema.h", header.as_bytes())
    }

    /// Reads a header saved as UTF-8, UTF-16 or Latin-1. Errors call it `name`.
    pub fn from_bytes(name: &str, header: &[u8]) -> Result<Self, SchemaError> {
        if header.len() > limits::HEADER_BYTES {
            let message = format!("{name} is larger than 1 MiB, the limit for a schema");
            return Err(SchemaError::of_file(&message, "keep only the structs that travel"));
        }
        let source = encoding::normalise(&encoding::decode(header));
        let mut problems = Vec::new();
        let (model, set_aside) = c::parse(&source)
            .and_then(|header| Ok((resolve::model(&header, &mut problems)?, header.set_aside)))
            .map_err(|fault| fault.render(name, &source))?;
        sort_by_key(&mut problems, |problem| problem.span().start);
        problems.dedup_by_key(|problem| problem.span());
        let warnings = problems
            .iter()
            .take(limits::WARNINGS)
            .map(|problem| problem.warning(name, &source))
            .collect();
        let paths = model.structs.iter().map(|_| OnceLock::new()).collect();
        let outline = OnceLock::new();
        Ok(Self(Arc::new(Shared {
            model,
            paths,
            outline,
            set_aside,
            warnings,
            file: name.into(),
            source,
        })))
    }

    /// Reads a header from a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SchemaError> {
        let name = path.as_ref().display().to_string();
        let mut header = Vec::new();
        File::open(path)
            .and_then(|file| file.take(limits::HEADER_BYTES as u64 + 1).read_to_end(&mut header))
            .map_err(|cause| {
                let message = format!("cannot read {name}: {cause}");
                SchemaError::of_file(&message, "give the path of a C header")
            })?;
        Self::from_bytes(&name, &header)
    }

    /// The built-in schema: a `tank` entity, and the packets that plain clients drive it with.
    pub fn tanks() -> Self {
        static PARSED: LazyLock<Schema> =
            LazyLock::new(|| Schema::parse(TANKS).expect("the built-in schema is valid"));
        PARSED.clone()
    }

    /// What the header means.
    #[doc(hidden)]
    #[inline]
    pub fn model(&self) -> &Model {
        &self.0.model
    }

    /// Its highest `@since`, or 1.
    pub fn version(&self) -> u16 {
        self.outline().version()
    }

    /// What a peer's schema must agree with.
    #[doc(hidden)]
    pub fn outline(&self) -> &Outline {
        self.0.outline.get_or_init(|| Outline::of(self.model()))
    }

    /// The header's text.
    #[doc(hidden)]
    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// The index of the struct `name`.
    #[doc(hidden)]
    pub fn struct_index(&self, name: &str) -> Result<usize, RecordError> {
        let Shared { model, set_aside, file, source, .. } = &*self.0;
        model.index_of(name).ok_or_else(|| match set_aside.fault(name) {
            Some(fault) => {
                RecordError::UnusableStruct { name: name.into(), cause: fault.render(file, source) }
            }
            None => RecordError::UnknownStruct {
                name: name.into(),
                suggestion: closest(name, self.names()).map(Into::into),
            },
        })
    }

    /// What the header says that is being ignored, each with its line and its fix.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.0.warnings.iter().map(String::as_str)
    }

    /// The name of each type that cannot travel, and the reason in one line.
    #[doc(hidden)]
    pub fn set_aside(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.set_aside.declarations().map(|(name, fault)| (name, fault.message()))
    }

    /// The index of a struct's leaf at `path`.
    #[doc(hidden)]
    pub fn leaf_index(&self, struct_index: usize, path: &str) -> Result<usize, RecordError> {
        let def = &self.model().structs[struct_index];
        let paths = || def.leaves.iter().map(|leaf| leaf.path.as_str());
        let by_path =
            self.0.paths[struct_index].get_or_init(|| paths().map(String::from).zip(0..).collect());
        by_path.get(path).copied().ok_or_else(|| {
            let inside = |leaf: &&str| {
                leaf.strip_prefix(path).is_some_and(|rest| rest.starts_with(['.', '[', '_']))
            };
            RecordError::UnknownField {
                record: def.name.clone(),
                field: path.into(),
                suggestion: paths().find(inside).or_else(|| closest(path, paths())).map(Into::into),
            }
        })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.model().structs.iter().map(|def| def.name.as_str())
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Schema ")?;
        f.debug_list().entries(self.names()).finish()
    }
}
