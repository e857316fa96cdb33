//! Schemas.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr;

use panzer::internal::schema::model::Role;
use panzer::{EntityRef, Error};

use crate::memory::{Outcome, StructOut, Text, bytes, c_string, need};
use crate::status::{Status, free, handle, status};

/// A game's structs, read from a C header.
#[derive(Clone)]
pub struct Schema {
    pub(crate) inner: panzer::Schema,
    /// The name of each struct, for handing to C.
    names: Vec<CString>,
}

impl Schema {
    fn new(inner: panzer::Schema) -> Self {
        crate::warnings::start();
        inner
            .warnings()
            .for_each(|warning| tracing::warn!("{}", warning.trim_start_matches("warning: ")));
        Self::silent(inner)
    }

    /// One whose warnings have been given already.
    pub(crate) fn silent(inner: panzer::Schema) -> Self {
        let names = inner.model().structs.iter().map(|def| c_string(&def.name)).collect();
        Self { inner, names }
    }

    pub(crate) fn name(&self, index: usize) -> &CStr {
        &self.names[index]
    }

    /// The name of an entity's struct, which lasts as long as this schema.
    pub(crate) fn kind_of(&self, entity: &EntityRef<'_>) -> *const c_char {
        let index = self.inner.model().index_of(entity.kind());
        index.map_or(ptr::null(), |index| self.names[index].as_ptr())
    }

    fn check_entity_kind(&self, kind: &str) -> Outcome<()> {
        match self.inner.model().structs[self.inner.struct_index(kind)?].role {
            Role::Entity { .. } => Ok(()),
            _ => Err(Error::Invalid(format!("`{kind}` is not an @entity"))),
        }
    }

    /// The name of a kind of entity, or `None` for NULL, which stands for all.
    pub(crate) fn optional_kind<'a>(&self, kind: &'a Text) -> Outcome<Option<&'a str>> {
        let kind = kind.optional("kind")?;
        kind.map(|kind| self.check_entity_kind(kind)).transpose()?;
        Ok(kind)
    }
}

/// Reads the header at `path`. NULL on failure.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_schema_load(path: Text) -> Option<Box<Schema>> {
    handle(|| Ok(Schema::new(panzer::Schema::load(path.get("path")?)?)))
}

/// Reads a header of `size` bytes from memory. Errors call it `name`, or "schema.h" if that is
/// NULL. NULL on failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_schema_parse(
    name: Text,
    header: *const c_void,
    size: usize,
) -> Option<Box<Schema>> {
    handle(|| {
        // SAFETY: the header asks for `size` bytes.
        let header = unsafe { bytes(header, size, "header") }?;
        let name = name.optional("name")?.unwrap_or("schema.h");
        Ok(Schema::new(panzer::Schema::from_bytes(name, header)?))
    })
}

/// The built-in schema, which `panzer serve` uses when it is given none.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_schema_tanks() -> Option<Box<Schema>> {
    handle(|| Ok(Schema::new(panzer::Schema::tanks())))
}

/// Fills a struct with each field's @default, or else 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_schema_defaults(
    schema: Option<&Schema>,
    kind: Text,
    state: *mut c_void,
    size: usize,
) -> Status {
    status(|| {
        // SAFETY: the header asks for `size` bytes.
        let out = unsafe { StructOut::new(&kind, state, size) }?;
        let record = need(schema, "schema")?.inner.record(out.kind)?;
        out.fill(record.name(), record.bytes())
    })
}

/// Frees a schema. Clients and servers keep their own copy.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_schema_free(schema: Option<Box<Schema>>) {
    free(schema);
}
