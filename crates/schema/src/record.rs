//! A struct's bytes, with its fields reached by name.

use std::fmt;

use crate::error::exact;
use crate::model::{Leaf, StructDef};
use crate::{Encode, RecordError, Schema, Value};

/// One value of a schema's struct, for when the schema is only known at run time.
///
/// A path is spelt as in C: `hp`, `position.x`, `wheels[2].spin`.
#[derive(Clone)]
pub struct Record {
    schema: Schema,
    index: usize,
    bytes: Vec<u8>,
}

impl Schema {
    /// A record of the struct `name`, with each field at its `@default`, or else 0.
    pub fn record(&self, name: &str) -> Result<Record, RecordError> {
        let index = self.struct_index(name)?;
        Ok(Record::new(self.clone(), index, self.model().structs[index].defaults.clone()))
    }

    /// Reads the C bytes of the struct `name`. Bytes beyond its size are ignored.
    pub fn decode(&self, name: &str, bytes: &[u8]) -> Result<Record, RecordError> {
        let index = self.struct_index(name)?;
        Ok(self.record_at(index, exact(name, self.model().structs[index].size, bytes)?))
    }

    /// A record from at least as many bytes as its struct has, with the padding zeroed.
    #[doc(hidden)]
    pub fn record_at(&self, struct_index: usize, bytes: &[u8]) -> Record {
        let def = &self.model().structs[struct_index];
        let mut clean = vec![0; def.size];
        for leaf in &def.leaves {
            leaf.copy(bytes, &mut clean);
        }
        Record::new(self.clone(), struct_index, clean)
    }
}

impl Record {
    fn new(schema: Schema, index: usize, bytes: Vec<u8>) -> Self {
        Self { schema, index, bytes }
    }

    /// The name of its struct.
    pub fn name(&self) -> &str {
        &self.def().name
    }

    /// Its exact C bytes: little-endian, with zeroed padding.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Writes the number or text at `path`. On an error, the record is unchanged.
    pub fn set(&mut self, path: &str, value: impl Into<Value>) -> Result<&mut Self, RecordError> {
        let leaf = leaf(&self.schema, self.index, path)?;
        value.into().write(leaf, &mut self.bytes)?;
        Ok(self)
    }

    /// Reads the number or text at `path`.
    pub fn get(&self, path: &str) -> Result<Value, RecordError> {
        Ok(Value::read(leaf(&self.schema, self.index, path)?, &self.bytes))
    }

    fn def(&self) -> &StructDef {
        &self.schema.model().structs[self.index]
    }
}

fn leaf<'a>(schema: &'a Schema, index: usize, path: &str) -> Result<&'a Leaf, RecordError> {
    Ok(&schema.model().structs[index].leaves[schema.leaf_index(index, path)?])
}

impl Encode for Record {
    fn struct_name(&self) -> &str {
        self.name()
    }

    fn struct_size(&self) -> usize {
        self.bytes.len()
    }

    fn write_bytes(&self, zeroed: &mut [u8]) -> Result<(), RecordError> {
        zeroed[..self.bytes.len()].copy_from_slice(&self.bytes);
        Ok(())
    }
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.def().fingerprint == other.def().fingerprint && self.bytes == other.bytes
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct(self.name());
        for leaf in &self.def().leaves {
            fields.field(&leaf.path, &Value::read(leaf, &self.bytes));
        }
        fields.finish()
    }
}
