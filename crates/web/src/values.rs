//! The values that pass between JavaScript and the core. `web/src/core.js` has the other side.
//!
//! A call's arguments and its results are each a series of values: a tag of one byte, and then nothing,
//! an `f64`, or a `u32` length and that many bytes. All are little-endian.

use panzer_core::{EntityId, Error};

const UNDEFINED: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const NUMBER: u8 = 3;
const TEXT: u8 = 4;
const BYTES: u8 = 5;
const ENTRIES: u8 = 6;

#[derive(Debug, Clone, Copy)]
pub enum Value<'a> {
    Undefined,
    Bool(bool),
    Number(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    /// Starts a table of texts.
    Entries,
}

/// A call's arguments. Each method reads the next, and its error calls that `what`.
pub struct Arguments<'a>(pub &'a [u8]);

impl<'a> Arguments<'a> {
    pub fn number(&mut self, what: &str) -> Result<f64, Error> {
        match self.next() {
            Some(Value::Number(number)) if number.is_finite() => Ok(number),
            _ => Err(must_be(what, "a finite number")),
        }
    }

    pub fn numbers<const N: usize>(&mut self, what: &str) -> Result<[f64; N], Error> {
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = self.number(what)?;
        }
        Ok(numbers)
    }

    pub fn handle(&mut self) -> Result<usize, Error> {
        Ok(self.number("a handle")? as usize)
    }

    pub fn entity(&mut self) -> Result<EntityId, Error> {
        Ok(EntityId::new(self.number("an entity's id")? as u64))
    }

    pub fn optional_text(&mut self, what: &str) -> Result<Option<&'a str>, Error> {
        match self.next() {
            Some(Value::Text(text)) => Ok(Some(text)),
            Some(Value::Undefined) | None => Ok(None),
            Some(_) => Err(must_be(what, "text")),
        }
    }

    pub fn text(&mut self, what: &str) -> Result<&'a str, Error> {
        self.optional_text(what)?.ok_or_else(|| must_be(what, "text"))
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        if let Value::Bytes(bytes) = self.next()? { Some(bytes) } else { None }
    }

    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn take_counted(&mut self) -> Option<&'a [u8]> {
        let length = u32::from_le_bytes(self.take()?);
        self.0.split_off(..length as usize)
    }
}

impl<'a> Iterator for Arguments<'a> {
    type Item = Value<'a>;

    fn next(&mut self) -> Option<Value<'a>> {
        Some(match self.take()? {
            [FALSE] => Value::Bool(false),
            [TRUE] => Value::Bool(true),
            [NUMBER] => Value::Number(f64::from_le_bytes(self.take()?)),
            [TEXT] => Value::Text(str::from_utf8(self.take_counted()?).ok()?),
            [BYTES] => Value::Bytes(self.take_counted()?),
            [ENTRIES] => Value::Entries,
            _ => Value::Undefined,
        })
    }
}

fn must_be(what: &str, expected: &str) -> Error {
    Error::Invalid(format!("{what} must be {expected}"))
}

/// A call's results. `None` becomes `undefined`.
#[derive(Default)]
pub struct Results(pub Vec<u8>);

impl Results {
    pub fn bool(&mut self, value: bool) {
        self.0.push(if value { TRUE } else { FALSE });
    }

    pub fn number(&mut self, number: impl Into<Option<f64>>) {
        let Some(number) = number.into() else { return self.0.push(UNDEFINED) };
        self.0.push(NUMBER);
        self.0.extend(number.to_le_bytes());
    }

    pub fn text<'a>(&mut self, text: impl Into<Option<&'a str>>) {
        self.counted(TEXT, text.into().map(str::as_bytes));
    }

    pub fn bytes<'a>(&mut self, bytes: impl Into<Option<&'a [u8]>>) {
        self.counted(BYTES, bytes.into());
    }

    fn counted(&mut self, tag: u8, bytes: Option<&[u8]>) {
        let Some(bytes) = bytes else { return self.0.push(UNDEFINED) };
        self.0.push(tag);
        self.0.extend((bytes.len() as u32).to_le_bytes());
        self.0.extend(bytes);
    }
}
